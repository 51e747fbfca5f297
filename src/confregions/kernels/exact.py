"""Scores in float64, for the bundles that a screen lets through.

Every number that leaves a sweep is summed in one order, wherever its column stands: four rows at a time, and then
those sums in turn. Screens only decide which bundles need not be looked at. So results are the same for any screen,
chunk size and number of workers, and with the tables of `signed_sums` or in plain NumPy.
"""

import itertools
import math

import numpy as np

from ..arrays import Array, Floats, Ints
from .columns import ANGLE, LEAST_RESIDUAL, LINEAR, RATIO, REFIT, Columns, columns_of, tangent
from .compilation import called, compiled, inlined
from .interpreted import Budget
from .lanes import BUNDLE, TILE, Vector, add, load_bundle, multiply, multiply_add, store
from .records import Buffers, Sweep, extend_intervals, let_all_through, list_scores
from .signed_sums import AT_ONCE, signed_sums
from .weights import Weights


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
def _refitted(
    sums: Vector, bundles: Floats, bundle: int, weights: Array, b: int, rank: int, scores: Floats, left: Floats
) -> Vector:
    """A bundle's REFIT scores, given the `sums` of the first direction. `scores` and `left` are scratch space."""
    n = bundles.shape[1]
    tested = multiply(sums, sums)
    others = multiply(sums, 0.0)
    for j in range(1, weights.shape[1] // n):
        products = _dot(bundles, bundle, weights, b, j * n)
        if j < rank:
            tested = multiply_add(products, products, tested)
        else:
            others = multiply_add(products, products, others)
    store(scores, 0, sums if rank == 1 else tested)
    store(left, 0, others)
    for lane in range(BUNDLE):
        length = scores[lane] if rank == 1 else math.sqrt(scores[lane])
        scores[lane] = length / math.sqrt(max(1 - left[lane], LEAST_RESIDUAL))
    return load_bundle(scores, 0)


@inlined
def _paired_score(form: int, two_sided: bool, x: float, y: float, root: float) -> float:
    if form == RATIO:
        return x / math.sqrt(1 + y)
    slope = tangent(max(x, 0.0) / root, (abs(y) if two_sided else y) / root)
    return root / math.sqrt(1 + 1 / (slope * slope))


@compiled
def _products(bundles: Floats, bundle: int, buffers: Buffers, resamples: Array, bars: Floats, sums: Floats) -> int:
    """`signed_sums`, for any weights."""
    if len(buffers.signs):
        return signed_sums(bundles[bundle], buffers.signs, resamples, bars, buffers.table, sums)
    for at in range(len(resamples)):
        store(sums, at * BUNDLE, _dot(bundles, bundle, buffers.weights, resamples[at], 0))
    return len(resamples)


@compiled
def refine(columns: Columns, tile: int, sweep: Sweep) -> None:
    """Record the bundles of one tile that a screen let through."""
    buffers = sweep.buffers
    bars = sweep.reach if columns.form == LINEAR else sweep.reach[:0]
    for place in range(min(TILE // BUNDLE, len(columns.first) - tile * (TILE // BUNDLE))):
        if not sweep.lists and sweep.n_closed[0] > len(sweep.closed):  # `closed` is full, so the sweep is given up
            break
        bundle = tile * (TILE // BUNDLE) + place
        for at in range(0, buffers.n_hits[place], AT_ONCE):
            resamples = buffers.hits[place, at : min(at + AT_ONCE, buffers.n_hits[place])]
            resamples = resamples[: _products(columns.first, bundle, buffers, resamples, bars, buffers.firsts)]
            if columns.form != LINEAR:
                _scores(columns, bundle, buffers, resamples)
            if sweep.lists:
                list_scores(sweep, bundle * BUNDLE, resamples, columns.two_sided)
            else:
                extend_intervals(sweep, bundle * BUNDLE, resamples, columns.two_sided)
    buffers.n_hits[:] = 0


@called
def _scores(columns: Columns, bundle: int, buffers: Buffers, resamples: Array) -> None:
    """Turn the first sums into scores. Two-sided scores keep the sign of their sum."""
    first, second, roots, form, two_sided, rank = columns
    sums = buffers.firsts
    seconds = buffers.seconds
    if form == REFIT:
        scores = seconds[:BUNDLE]
        left = seconds[BUNDLE:]
        for at in range(len(resamples)):
            first_sums = load_bundle(sums, at * BUNDLE)
            store(
                sums,
                at * BUNDLE,
                _refitted(first_sums, first, bundle, buffers.weights, resamples[at], rank, scores, left),
            )
        return
    _products(second, bundle, buffers, resamples, seconds[:0], seconds)
    for at in range(len(resamples) * BUNDLE):
        x = sums[at]
        root = roots[bundle * BUNDLE + at % BUNDLE] if form == ANGLE else 1.0
        score = _paired_score(form, two_sided, abs(x) if two_sided else x, seconds[at], root)
        sums[at] = math.copysign(score, x) if two_sided else score


def sweep_unscreened(columns: Columns, weights: Weights, sweep: Sweep) -> None:
    for tile in range(-(-len(sweep.observed) // TILE)):
        let_all_through(sweep.buffers)
        refine(columns, tile, sweep)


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


_BUDGET = Budget(refine, 3.0)  # the screens take several times as long to compile


def is_plain_yet(weights: Weights, n_columns: int) -> bool:
    """Whether so small a job should be done in plain NumPy, rather than wait for the compiler."""
    return _BUDGET.allows(lambda: n_columns * (1e-8 * len(weights) + 2e-10 * len(weights) * weights.n))
