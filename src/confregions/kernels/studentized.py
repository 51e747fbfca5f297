"""The bootstrap's t of every resample and column, in float64, kept only as its extremes or where it passes a cut.

No screen is used, since the data that need a bootstrap are those with ties and with variances near zero. The sums stay
in registers, and leave out the rows that a resample didn't draw. The plain form is `BootstrapT.refit`.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ..arrays import Floats, Ints
from .columns import padded
from .compilation import compiled, inlined
from .interpreted import Budget
from .lanes import (
    BUNDLE,
    Vector,
    add,
    aligned,
    at_least,
    divide,
    lanes_above,
    load_two_bundles,
    magnitude,
    multiply,
    multiply_add,
    peak,
    store,
)
from .weights import Weights

LEAST_VARIANCE = 1e-13  # for residuals of length one, a smaller variance is rounding error
_STRIP = 2 * BUNDLE  # columns
_AT_ONCE = 64  # resamples, whose weights stay in cache


class Strips(NamedTuple):
    errors: Floats  # shaped (strip, row, lane); the last strip is filled up with copies of the last column
    added_variance: Floats


class Draws(NamedTuple):
    weights: Floats  # shaped (resample, direction, row), as in `Bootstrap.refits`
    rank: int
    df: float
    fits_only_effect: bool  # as in one sample, which spares a product
    drawn: Ints  # resample b's rows are at `starts[b]:starts[b + 1]`
    starts: Ints
    order: Ints  # of the resamples by their number of rows, so that the processor foresees where a loop ends

    @classmethod
    def of(cls, weights: Floats, rank: int, df: float) -> "Draws":
        is_drawn = weights[:, -1] != 0
        counts = is_drawn.sum(axis=1)
        starts = np.cumulative_sum(counts, include_initial=True)
        only_effect = weights.shape[1] == 3 and np.allclose(weights[:, 0], weights[:, 1], rtol=1e-14, atol=0)
        drawn = np.nonzero(is_drawn)[1].astype(np.uint32)
        return cls(weights, rank, df, only_effect, drawn, starts, np.argsort(counts))


def strips_of(errors: Floats, added_variance: Floats, keep: Ints) -> Strips:
    keep = padded(keep, _STRIP)
    strips = aligned(len(errors) * len(keep), np.float64).reshape(-1, len(errors), _STRIP)
    strips[:] = errors.take(keep, axis=1).reshape(len(errors), -1, _STRIP).swapaxes(0, 1)
    return Strips(strips, added_variance[keep])


def extend_extremes(errors: Floats, added_variance: Floats, classes: list[Ints], draws: Draws, largest: Floats) -> None:
    """See `BootstrapT.extremes`."""
    squares = aligned(len(errors) * _STRIP, np.float64)
    for row, keep in enumerate(classes):
        _extremes(strips_of(errors, added_variance, keep), squares, draws, largest[row], largest[-1])


def beyond(strips: Strips, draws: Draws, upper: float, lower: float, share: float) -> Floats:
    """Rows of (resample, column, moderated t), where that is above `upper` or below `-lower`. Padding counts too."""
    squares = aligned(strips.errors.shape[1] * _STRIP, np.float64)
    capacity = int((2 * share * len(draws.weights) + 4) * len(strips.added_variance))
    while True:
        rows = np.empty((capacity, 3))
        capacity = _beyond(strips, squares, draws, upper**2, lower**2, rows)
        if capacity <= len(rows):
            return rows[:capacity]


@inlined
def _products(first: Floats, second: Floats, draws: Draws, b: int, i: int, j: int) -> tuple[Vector, Vector]:
    """Of one strip with direction i and of another with j. One sum alone would leave the processor half idle."""
    weights = draws.weights
    ours = theirs = multiply(load_two_bundles(first, 0), 0.0)
    for at in range(draws.starts[np.uintp(b)], draws.starts[np.uintp(b + 1)]):
        row = draws.drawn[np.uintp(at)]
        offset = np.intp(row) * _STRIP
        ours = multiply_add(load_two_bundles(first, offset), weights[np.uintp(b), np.uintp(i), row], ours)
        theirs = multiply_add(load_two_bundles(second, offset), weights[np.uintp(b), np.uintp(j), row], theirs)
    return ours, theirs


@inlined
def _sum_of_squares(errors: Floats, draws: Draws, b: int, start: int, stop: int) -> Vector:
    total = multiply(load_two_bundles(errors, 0), 0.0)
    for direction in range(start, stop, 2):
        first, second = _products(errors, errors, draws, b, direction, direction + 1)
        total = multiply_add(first, first, total)
        total = multiply_add(second, second, total) if direction + 1 < stop else total
    return total


@inlined
def _refit(errors: Floats, squares: Floats, draws: Draws, b: int) -> tuple[Vector, Vector]:
    """The square of the effect, with the effect's sign if it is one number, and its variance."""
    last = draws.weights.shape[1] - 1
    effect, total = _products(errors, squares, draws, b, 0, last)
    if draws.rank == 1:
        square = multiply(effect, magnitude(effect))
    else:
        square = multiply_add(effect, effect, _sum_of_squares(errors, draws, b, 1, draws.rank))
    fitted = magnitude(square) if draws.fits_only_effect else _sum_of_squares(errors, draws, b, draws.rank, last)
    left = multiply_add(fitted, -1.0, total)
    return multiply(square, 1 / draws.rank), at_least(multiply(left, 1 / draws.df), LEAST_VARIANCE)


@inlined
def _square(errors: Floats, squares: Floats) -> None:
    for at in range(0, len(squares), _STRIP):
        store(squares, at, multiply(load_two_bundles(errors, at), load_two_bundles(errors, at)))


@inlined
def _passing(square: Vector, variance: Vector, upper: float, lower: float) -> int:
    """The lanes whose ratio may be above `upper` or below `-lower`. It spares nearly all the slow divisions."""
    above = multiply_add(variance, -upper * (1 - 1e-12), square)
    below = multiply_add(variance, -lower * (1 - 1e-12), multiply(square, -1.0))
    return np.intp(lanes_above(at_least(above, below), 0.0))  # type: ignore[return-value]


@inlined
def _extend(largest: Floats, b: int, square: Vector, variance: Vector) -> None:
    upper = largest[0, np.uintp(b)]
    lower = largest[1, np.uintp(b)]
    if _passing(square, variance, upper, lower):
        ratios = divide(square, variance)
        largest[0, np.uintp(b)] = max(upper, peak(ratios))
        largest[1, np.uintp(b)] = max(lower, peak(multiply(ratios, -1.0)))


@compiled
def _extremes(strips: Strips, squares: Floats, draws: Draws, classical: Floats, moderated: Floats) -> None:
    for start in range(0, len(draws.order), _AT_ONCE):
        for strip in range(len(strips.errors)):
            errors = strips.errors[strip]
            _square(errors, squares)
            for b in draws.order[start : start + _AT_ONCE]:
                square, variance = _refit(errors, squares, draws, b)
                _extend(classical, b, square, variance)
                _extend(moderated, b, square, add(variance, load_two_bundles(strips.added_variance, strip * _STRIP)))


@compiled
def _beyond(strips: Strips, squares: Floats, draws: Draws, upper: float, lower: float, rows: Floats) -> int:
    signed = np.empty(_STRIP)
    count = 0
    for start in range(0, len(draws.order), _AT_ONCE):
        for strip in range(len(strips.errors)):
            errors = strips.errors[strip]
            _square(errors, squares)
            for b in draws.order[start : start + _AT_ONCE]:
                square, variance = _refit(errors, squares, draws, b)
                variance = add(variance, load_two_bundles(strips.added_variance, strip * _STRIP))
                lanes = _passing(square, variance, upper, lower)
                if lanes:
                    store(signed, 0, divide(square, variance))
                while lanes:
                    lane = trailing_zeros(lanes)
                    lanes &= lanes - 1
                    if count < len(rows):
                        rows[count, 0] = b
                        rows[count, 1] = strip * _STRIP + lane
                        rows[count, 2] = math.copysign(math.sqrt(abs(signed[lane])), signed[lane])
                    count += 1
    return count


_BUDGET = Budget(_extremes)


def is_plain_yet(weights: Weights, n_columns: int) -> bool:
    """Whether so small a job should be done in plain NumPy, rather than wait for the compiler."""
    return _BUDGET.allows(lambda: n_columns * len(weights) * (5e-9 + 5e-11 * weights.n))
