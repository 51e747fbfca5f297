"""Least squares on every column of a chunk, with the residuals scaled to length one, and their moments."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .compilation import compiled
from .interpreted import interpreted_at_first

_BUDGET = 0.3  # seconds; about what loading compiled code takes


class LeastSquares(NamedTuple):
    """One number per column. A column that is not finite has NaN for `along`, and no residual."""

    along: Floats  # ⟨basis[0], column − anchor⟩
    anchor: Floats
    residual_norm: Floats  # 0 if that is only rounding
    largest: Floats  # the largest absolute value in the column


class Moments(NamedTuple):
    """Of unit residuals e."""

    cubes: Floats  # Σ e³, for each column
    squares: Floats  # square_weights @ e²
    row_squares: Floats  # Σ e² over the columns, for each row
    largest_square: Floats  # each column's largest e²
    largest_row: Ints  # where it is


def project(chunk: Floats, basis: Floats, anchored: bool) -> LeastSquares:
    """Overwrite `chunk` with its unit residuals from the orthonormal rows of `basis`.

    If the basis spans the constants, pass `anchored`: each column's first value is then subtracted beforehand, so
    that an offset costs no digits and a constant column has a residual of exactly zero.
    """
    result = LeastSquares(*np.zeros((4, chunk.shape[1])))
    _project(chunk, basis, anchored, result)
    return result


@interpreted_at_first(lambda chunk, basis, *_: 1e-6 * chunk.size * (3 + len(basis)), _BUDGET)
@compiled
def _project(chunk: Floats, basis: Floats, anchored: bool, result: LeastSquares) -> None:
    n, k = chunk.shape
    strip = 128 if n <= 32 else 512  # columns that stay in cache through all the passes
    coefficients = np.empty((len(basis), strip))
    work = np.empty((4, strip))
    scale = work[0]
    offset = work[1]
    total = work[2]
    residual = work[3]
    first = coefficients[0]
    for start in range(0, k, strip):
        stop = min(start + strip, k)
        width = stop - start
        largest = result.largest[start:stop]
        work[:] = 0.0
        coefficients[:] = 0.0
        for i in range(n):
            row = chunk[i, start:stop]
            for j in range(width):
                largest[j] = np.fmax(largest[j], abs(row[j]))  # `max` doesn't vectorise
        for j in range(width):
            # A power of two is exact, and keeps the squares in range.
            scale[j] = 2.0**-600 if largest[j] > 1e100 else 2.0**600 if largest[j] < 1e-100 else 1.0
            offset[j] = chunk[0, start + j] * scale[j] if anchored else 0.0
        for i in range(n):
            row = chunk[i, start:stop]
            weight = basis[0, i]
            for j in range(width):
                row[j] = value = row[j] * scale[j] - offset[j]
                total[j] += value * value
                first[j] += weight * value
            for r in range(1, len(basis)):
                _add_multiple(coefficients[r], basis[r, i], row)
        for i in range(n):
            row = chunk[i, start:stop]
            weight = basis[0, i]
            for r in range(1, len(basis)):
                _add_multiple(row, -basis[r, i], coefficients[r, :width])
            for j in range(width):
                row[j] = value = row[j] - weight * first[j]
                residual[j] += value * value
        for j in range(width):
            along = first[j]
            rounding = 4e-28 * n * total[j]
            if not math.isfinite(total[j]):
                along = math.nan
                residual[j] = 0.0
            elif residual[j] <= rounding:
                along = 0.0 if along * along <= rounding else along
                residual[j] = 0.0
            result.along[start + j] = along / scale[j]
            result.anchor[start + j] = offset[j] / scale[j]
            result.residual_norm[start + j] = math.sqrt(residual[j]) / scale[j]
            scale[j] = 1 / math.sqrt(residual[j]) if residual[j] else 0.0
        for i in range(n):
            row = chunk[i, start:stop]
            for j in range(width):
                value = row[j] * scale[j]
                row[j] = value if scale[j] else 0.0


def moments(residuals: Floats, square_weights: Floats) -> Moments:
    n, k = residuals.shape
    result = Moments(np.zeros(k), np.zeros((len(square_weights), k)), np.zeros(n), np.zeros(k), np.zeros(k, np.intp))
    _add_moments(residuals, square_weights, result)
    return result


@interpreted_at_first(lambda residuals, *_: 1e-6 * residuals.size, _BUDGET)
@compiled
def _add_moments(residuals: Floats, square_weights: Floats, result: Moments) -> None:
    n, k = residuals.shape
    cubes, squares, row_squares, largest_square, largest_row = result
    for i in range(n):
        total = 0  # of integers, which vectorises where a sum of floats may not be reordered
        for j in range(k):
            square = residuals[i, j] * residuals[i, j]
            cubes[j] += square * residuals[i, j]
            largest_row[j] = i if square > largest_square[j] else largest_row[j]
            largest_square[j] = np.fmax(largest_square[j], square)
            total += int(np.int32(square * 2.0**30))
        row_squares[i] = total / 2.0**30
        for r in range(len(square_weights)):
            weight = square_weights[r, i]
            for j in range(k if weight else 0):
                squares[r, j] += weight * (residuals[i, j] * residuals[i, j])


@interpreted_at_first(lambda _target, _factor, values: 2e-7 * len(values))
@compiled
def _add_multiple(target: Floats, factor: float, values: Floats) -> None:
    if factor:  # indicators of groups and strata are mostly zero
        for j in range(len(values)):
            target[j] += factor * values[j]


@interpreted_at_first(lambda residuals, *_: 6e-7 * residuals.size, _BUDGET)
@compiled
def rotated(residuals: Floats, cosine: Floats, direction: Floats, sine: Floats) -> Floats:
    """cosine · e + sine · direction, for each column e."""
    result = np.empty_like(residuals)
    for i in range(len(residuals)):
        for j in range(len(cosine)):
            result[i, j] = cosine[j] * residuals[i, j] + sine[j] * direction[i]
    return result
