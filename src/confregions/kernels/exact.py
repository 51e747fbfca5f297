"""Scores in float64, for the bundles that a screen lets through.

Every number that leaves a sweep is summed in one order, wherever its column stands: four rows at a time, and then
those sums in turn. Screens only decide which bundles need not be looked at. So results are the same for any screen,
chunk size and number of workers, and with the tables of `signed_sums` or in plain NumPy. Only the refits of a few long
columns take their sums from BLAS, in `sweeps`. No band uses those, and the allowance for ties covers the difference.
"""

import itertools
import math

import numpy as np

from ..arrays import Array, Floats, Ints
from .columns import LEAST_RESIDUAL, LINEAR, RATIO, REFIT, Columns, columns_of, tangent
from .compilation import called, compiled, compiled_in_place, inlined
from .interpreted import Budget
from .lanes import (
    BUNDLE,
    TILE,
    Vector,
    add,
    at_least,
    divide,
    load_bundle,
    multiply,
    multiply_add,
    prefetch,
    root,
    store,
)
from .records import Buffers, Sweep, extend_intervals, let_all_through, list_scores, n_tiles, set_bars
from .signed_sums import AT_ONCE, signed_sums
from .weights import Weights

_ONES = np.ones(BUNDLE)


@inlined
def _dot(bundles: Floats, bundle: int, weights: Array, b: int, at: int) -> Vector:
    n = bundles.shape[1]
    base = bundle * n * BUNDLE
    total = zero = multiply(load_bundle(bundles, base), 0.0)
    for first in range(0, n - 3, 4):
        four = multiply(load_bundle(bundles, base + first * BUNDLE), weights[b, np.uintp(at + first)])
        for i in range(first + 1, first + 4):
            four = add(four, multiply(load_bundle(bundles, base + i * BUNDLE), weights[b, np.uintp(at + i)]))
        total = add(total, four)
    rest = zero
    for i in range(n - n % 4, n):
        rest = add(rest, multiply(load_bundle(bundles, base + i * BUNDLE), weights[b, np.uintp(at + i)]))
    return add(total, rest)


def plain_dot(weights: Array, columns: Floats) -> Floats:
    """`_dot` in NumPy, along the first axis of two arrays that broadcast."""
    fours = (sum(map(np.multiply, weights[at : at + 4], columns[at : at + 4])) for at in range(0, len(weights), 4))
    return np.asarray(sum(fours))


@inlined
def _angle_score(two_sided: bool, x: float, y: float, r: float) -> float:
    slope = tangent(max(x, 0.0) / r, (abs(y) if two_sided else y) / r)
    return r / math.sqrt(1 + 1 / (slope * slope))


@compiled_in_place
def _products(bundles: Floats, bundle: int, buffers: Buffers, resamples: Array, bars: Floats, sums: Floats) -> int:
    """`signed_sums`, for any weights."""
    if len(buffers.signs):
        return signed_sums(bundles[bundle], buffers.signs, resamples, bars, buffers.table, sums)
    width = buffers.weights.shape[1]
    for at in range(len(resamples)):
        following = np.intp(resamples[min(at + 2, len(resamples) - 1)])
        for i in range(0, width, 8):  # a cache line at a time; the resamples are scattered
            prefetch(buffers.weights, np.uintp(following * width + i))
        store(sums, at * BUNDLE, _dot(bundles, bundle, buffers.weights, resamples[at], 0))
    return len(resamples)


@compiled_in_place
def refine(columns: Columns, tile: int, sweep: Sweep) -> None:
    """Record the bundles of one tile that a screen let through."""
    first, second, roots, form, two_sided, rank = columns
    buffers = sweep.buffers
    gains = sweep.twin.gains
    if form == REFIT and buffers.weights.shape[1] == rank * first.shape[1]:  # all directions are tested: there is no y
        swept_form = twin_form = LINEAR
    else:
        swept_form = twin_form = form
    if len(sweep.twin.second):
        second = sweep.twin.second
        twin_form = RATIO
    bars = sweep.bars if form == LINEAR else sweep.bars[:0]
    for place in range(min(TILE // BUNDLE, len(first) - tile * (TILE // BUNDLE))):
        if sweep.n_closed[0] > len(sweep.closed):
            break
        bundle = tile * (TILE // BUNDLE) + place
        column = bundle * BUNDLE
        for at in range(0, buffers.n_hits[place], AT_ONCE):
            resamples = buffers.hits[place, at : min(at + AT_ONCE, buffers.n_hits[place])]
            resamples = resamples[: _products(first, bundle, buffers, resamples, bars, buffers.firsts)]
            if len(second):
                _products(second, bundle, buffers, resamples, bars[:0], buffers.seconds)
            if form == REFIT:
                _refit_sums(first, rank, bundle, buffers, resamples)
            for row in range(len(sweep.levels)):
                is_twin = row > 0
                scores = buffers.firsts
                if is_twin or swept_form != LINEAR:
                    own_form = twin_form if is_twin else swept_form
                    own_gains = gains[column:] if is_twin else gains[:0]
                    _scores(own_form, two_sided, roots[column:], own_gains, buffers, len(resamples))
                    scores = buffers.scores
                if sweep.lists:
                    list_scores(sweep, column, resamples, scores, two_sided)
                else:
                    extend_intervals(sweep, row, column, resamples, scores, two_sided)
            if len(gains):
                set_bars(sweep, min(column + BUNDLE, len(gains) - 1), resamples)
    buffers.n_hits[:] = 0


@called
def _refit_sums(first: Floats, rank: int, bundle: int, buffers: Buffers, resamples: Array) -> None:
    """From the sums of the first direction to x and |y|². For an F test, x becomes |x|."""
    n = first.shape[1]
    for at in range(len(resamples)):
        x = load_bundle(buffers.firsts, at * BUNDLE)
        tested = multiply(x, x)
        others = multiply(x, 0.0)
        for j in range(1, buffers.weights.shape[1] // n):
            products = _dot(first, bundle, buffers.weights, resamples[at], j * n)
            if j < rank:
                tested = multiply_add(products, products, tested)
            else:
                others = multiply_add(products, products, others)
        store(buffers.firsts, at * BUNDLE, x if rank == 1 else root(tested))
        store(buffers.seconds, at * BUNDLE, others)


@called
def _scores(form: int, two_sided: bool, roots: Floats, gains: Floats, buffers: Buffers, count: int) -> None:
    """Fill `buffers.scores` for one bundle, from the sums. Two-sided scores keep the sign of their sum."""
    firsts = buffers.firsts
    seconds = buffers.seconds
    scores = buffers.scores
    gain = load_bundle(gains, 0) if len(gains) else load_bundle(_ONES, 0)
    for at in range(0, count * BUNDLE, BUNDLE):
        x = multiply(load_bundle(firsts, at), gain)
        y = multiply(load_bundle(seconds, at), multiply(gain, gain))
        if form == LINEAR:
            store(scores, at, x)
        elif form == RATIO:
            store(scores, at, divide(x, root(add(y, 1.0))))
        elif form == REFIT:
            left = add(multiply(y, -1.0), 1.0)
            store(scores, at, divide(x, root(at_least(left, LEAST_RESIDUAL))))
        else:
            for i in range(at, at + BUNDLE):
                r = roots[i - at]
                score = _angle_score(two_sided, abs(firsts[i]) if two_sided else firsts[i], seconds[i], r)
                scores[i] = math.copysign(score, firsts[i]) if two_sided else score


def sweep_unscreened(columns: Columns, weights: Weights, sweep: Sweep) -> None:
    for tile in range(n_tiles(sweep)):
        let_all_through(sweep.buffers)
        refine(columns, tile, sweep)


def scores_at(columns: Columns, weights: Weights, resamples: Ints, places: Ints) -> Floats:
    """The score of each resample in the column that is beside it in `places`."""
    return _scores_at(columns, Buffers.of(weights), resamples.astype(np.uint32), np.ascontiguousarray(places))


@compiled
def _scores_at(columns: Columns, buffers: Buffers, resamples: Array, places: Ints) -> Floats:
    first, second, roots, form, two_sided, rank = columns
    scores = np.empty(len(places))
    for at in range(len(places)):
        bundle, lane = divmod(places[at], BUNDLE)
        one = resamples[at : at + 1]
        _products(first, bundle, buffers, one, scores[:0], buffers.firsts)
        if len(second):
            _products(second, bundle, buffers, one, scores[:0], buffers.seconds)
        if form == REFIT:
            _refit_sums(first, rank, bundle, buffers, one)
        _scores(form, two_sided, roots[bundle * BUNDLE :], scores[:0], buffers, 1)
        scores[at] = buffers.scores[lane]
    return scores


def products(weights: Weights, matrix: Floats, keep: Ints) -> Floats:
    """`weights @ matrix[:, keep]`, for callers who have made sure that it is small."""
    if is_plain_yet(weights, len(keep) * max(1, len(matrix) // 4)):
        return plain_dot(weights.matrix.T[:, :, None], matrix[:, None, keep])
    bundles = columns_of(matrix, keep).first
    buffers = Buffers.of(weights)
    resamples = np.arange(len(weights), dtype=np.uint32)
    result = np.empty((len(weights), len(bundles), BUNDLE))
    for bundle, at in itertools.product(range(len(bundles)), range(0, len(weights), AT_ONCE)):
        some = resamples[at : at + AT_ONCE]
        _products(bundles, bundle, buffers, some, np.empty(0), buffers.firsts)
        result[at : at + AT_ONCE, bundle] = buffers.firsts.reshape(-1, BUNDLE)[: len(some)]
    return result.reshape(len(weights), -1)[:, : len(keep)]


SCREENS = Budget(refine, 3.0)  # the screens take several times as long to compile


def is_plain_yet(weights: Weights, n_columns: int) -> bool:
    """Whether so small a job should be done in plain NumPy, rather than wait for the compiler."""
    return SCREENS.allows(lambda: n_columns * (1e-8 * len(weights) + 2e-10 * len(weights) * weights.n))
