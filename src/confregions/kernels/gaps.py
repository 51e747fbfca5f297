"""Least squares for columns with missing cells, or gaps. Each column is fitted on the rows that it has."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from .compilation import compiled, inlined

_DEPENDENT = 1e-10  # a unit direction depends on the earlier ones if they leave less than this of its square
_STRIP = 64  # resamples that are solved together


class IncompleteFit(NamedTuple):
    """The first four have a row for each column."""

    residuals: Floats  # 0 in the gaps
    direction: Floats  # of length one: g, or with several tested directions, the fitted effect
    leverage: Floats
    share: Floats  # the tested directions' part of it
    along: Floats  # ⟨direction, column⟩
    length: Floats  # that is left of the last tested direction; 0 if some tested direction is lost
    n_fitted: Floats  # the rank of the model on these rows


def fit_incomplete(columns: Floats, observed: Bools, basis: Floats, rank: int) -> IncompleteFit:
    """Each row of `columns` is one column of the data, with 0 in the gaps and no value above 1.

    The first `rank` rows of `basis` are tested.
    """
    fit = IncompleteFit(columns.copy(), *np.zeros((3, *columns.shape)), *np.zeros((3, len(columns))))
    _fit(observed, np.ascontiguousarray(basis[::-1]), len(basis) - rank, fit)
    return fit


@compiled
def _fit(observed: Bools, basis: Floats, n_others: int, fit: IncompleteFit) -> None:
    orthonormal = np.empty(basis.shape)
    for k in range(len(observed)):
        residual = fit.residuals[k]
        direction = fit.direction[k]
        rounding = 4e-28 * len(residual) * _dot(residual, residual)
        least = 1.0
        for j in range(len(basis)):
            vector = orthonormal[j]
            for i in range(len(vector)):
                vector[i] = basis[j, i] if observed[k, i] else 0.0
            for _ in range(2):  # Gram and Schmidt, twice for accuracy
                for earlier in range(j):
                    _subtract(vector, _dot(orthonormal[earlier], vector), orthonormal[earlier])
            square = _dot(vector, vector)
            length = math.sqrt(square) if square > _DEPENDENT else 0.0
            for i in range(len(vector)):
                vector[i] = vector[i] / length if length else 0.0
                fit.leverage[k, i] += vector[i] * vector[i]
            along = _dot(vector, residual)
            _subtract(residual, along, vector)
            fit.n_fitted[k] += length > 0
            if j >= n_others:
                least = length if least else 0.0
                for i in range(len(vector)):
                    fit.share[k, i] += vector[i] * vector[i]
                is_only = n_others + 1 == len(basis)
                _subtract(direction, -1.0 if is_only else -along, vector)
                fit.along[k] = along if is_only else math.hypot(fit.along[k], along)
        if n_others + 1 < len(basis) and fit.along[k]:
            for i in range(len(direction)):
                direction[i] /= fit.along[k]
        if _dot(residual, residual) <= rounding:
            residual[:] = 0.0
            fit.along[k] *= fit.along[k] ** 2 > rounding
        fit.length[k] = least


@compiled
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@compiled
def _subtract(target: Floats, factor: float, values: Floats) -> None:
    for i in range(len(target)):
        target[i] -= factor * values[i]


def explained(directions: Floats, rank: int, fixed: Floats, columns: Floats, observed: Bools) -> tuple[Floats, Floats]:
    """What the tested directions add to the fit of the others, as a length, and the square that the others fit.

    `directions` are shaped (resample, direction, row), the tested ones first. With `fixed` they are orthonormal.
    `columns` have 0 in the gaps, and are orthogonal to `fixed`. With one tested direction the length has a sign.
    """
    count, width, n = directions.shape
    by_row = np.ascontiguousarray(directions[:, ::-1].T)
    products = (columns.T @ by_row.reshape(n, -1)).reshape(-1, width, count)
    tested, others = np.zeros((2, columns.shape[1], count))
    _explain(by_row, rank, fixed, np.ascontiguousarray(observed.T), products, tested, others)
    return (tested if rank == 1 else np.sqrt(tested)).T, others.T


@compiled
def _explain(
    by_row: Floats, rank: int, fixed: Floats, observed: Bools, products: Floats, tested: Floats, others: Floats
) -> None:
    """The rows that are left have the Gram matrix I − Σ d dᵀ over the gaps. Eliminate on it, many resamples at once."""
    _, width, count = by_row.shape
    size = len(fixed) + width
    gram = np.empty((size + 1, size, _STRIP))
    row = np.empty((size, _STRIP))
    factor = np.empty(_STRIP)
    for k in range(len(observed)):
        gaps = np.flatnonzero(~observed[k])
        for start in range(0, count, _STRIP):
            strip = min(_STRIP, count - start)
            for j in range(size):
                for later in range(j, size + 1):
                    _fill(gram[later, j], 1.0 if later == j else 0.0)
            for j in range(width):
                _copy(gram[size, len(fixed) + j], products[k, j, start : start + strip])
            for i in gaps:
                for j in range(size):
                    if j < len(fixed):
                        _fill(row[j], fixed[j, i])
                    else:
                        _copy(row[j], by_row[i, j - len(fixed), start : start + strip])
                    for earlier in range(j + 1):
                        _subtract_products(gram[j, earlier, :strip], row[j], row[earlier])
            for j in range(size):
                pivot = gram[j, j]
                product = gram[size, j]
                for b in range(strip):
                    pivot[b] = 1 / pivot[b] if pivot[b] > _DEPENDENT else 0.0
                target = (others if j < size - rank else tested)[k, start : start + strip]
                if j == size - 1 and rank == 1:
                    for b in range(strip):
                        target[b] = product[b] * math.sqrt(pivot[b])
                else:
                    for b in range(strip):
                        target[b] += product[b] * product[b] * pivot[b]
                for column in range(j + 1, size):
                    below = gram[column, j]
                    for b in range(strip):
                        factor[b] = below[b] * pivot[b]
                    for later in range(column, size + 1):
                        _subtract_products(gram[later, column, :strip], factor, gram[later, j])


@inlined
def _fill(target: Floats, value: float) -> None:
    for b in range(len(target)):
        target[b] = value


@inlined
def _copy(target: Floats, values: Floats) -> None:
    for b in range(len(values)):
        target[b] = values[b]


@inlined
def _subtract_products(target: Floats, first: Floats, second: Floats) -> None:
    for b in range(len(target)):
        target[b] -= first[b] * second[b]
