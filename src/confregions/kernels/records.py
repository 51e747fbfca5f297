"""Each resample's record of exact scores during a sweep, and the bar that a score must pass to change it.

A screen passes the bundles that may reach the bar to `let_through`. The exact scores of those bundles then go to
`extend_intervals` or `list_scores`.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable

from ..arrays import Array, Floats, Ints
from .compilation import called, compiled, inlined
from .lanes import BUNDLE, TILE, aligned, lanes_above, load_bundle, magnitude, peak
from .signed_sums import AT_ONCE, new_table
from .weights import Weights


class Buffers(NamedTuple):
    """A batch of weights, and room for their products with a bundle."""

    signs: Array  # packed; empty for other weights
    weights: Array  # float64; empty for signs
    table: Floats
    firsts: Floats  # x, as in `columns`
    seconds: Floats  # y, or a refit's |y|²
    scores: Floats
    hits: Array  # for each bundle of a tile, the resamples that a screen let through
    n_hits: Ints

    @classmethod
    def of(cls, weights: Weights) -> "Buffers":
        stored = weights.stored
        signs = stored if stored.dtype == np.uint8 else np.empty((0, 0), np.uint8)
        others = stored if stored.dtype == np.float64 else np.empty((0, 0), np.float64)
        firsts, seconds, scores = aligned(3 * AT_ONCE * BUNDLE, np.float64).reshape(3, -1)
        hits = np.empty((TILE // BUNDLE, len(weights)), np.uint32)
        return cls(signs, others, new_table(), firsts, seconds, scores, hits, np.zeros(len(hits), np.intp))


class Twin(NamedTuple):
    """A second statistic that shares a sweep. It is that of the swept columns, each times its gain."""

    gains: Floats  # for each column; empty if there is no twin
    second: Floats  # of a RATIO, before the gains' squares; empty if the twin has the swept columns' form
    largest_gain: float = 1.0
    least: float = 1.0  # a RATIO's 1 + y is at least `least` + `curvature` · x²
    curvature: float = 0.0

    @classmethod
    def of(cls, gains: Floats) -> "Twin":
        return cls(gains, np.empty((0, 0, BUNDLE)), float(gains.max(initial=1.0)))


class Sweep(NamedTuple):
    """The state of a pass over columns in rising order of their observed scores, here called levels.

    A column whose score reaches its level covers the interval [level, score]. Each resample has one open interval,
    which grows; one that can't be joined to it goes to `closed`. If all levels are -inf, the end of the open interval
    is the plain maximum. The first four fields have a row for the swept statistic, and one for its twin. With a twin
    the order need not be exact: that only closes more intervals.

    A sweep that `lists` keeps no intervals. Every score above its level and its resample's reach goes to `closed`,
    with the sign of its sum.
    """

    levels: Floats
    floors: Floats  # the least level from each column on
    start: Floats  # of each resample's open interval
    reach: Floats  # the end of that interval
    bars: Floats  # for each resample; no lower swept score changes a record
    closed: Floats  # rows of (resample, start, reach), or of (resample, column, score); the twin's resamples follow on
    n_closed: Ints  # one number; once it exceeds the room in `closed`, the sweep is given up
    buffers: Buffers
    twin: Twin
    lists: bool = False

    @classmethod
    def of(cls, levels: Floats, weights: Weights, capacity: int, twin: Twin | None = None) -> "Sweep":
        """Before any score is known."""
        floors = np.minimum.accumulate(levels[:, ::-1], axis=1)[:, ::-1].copy()
        start, reach = np.full((2, len(levels), len(weights)), -np.inf)
        bars = reach[0] if twin is None else reach[0].copy()  # without a twin, the bar is the reach itself
        closed = np.empty((capacity, 3))
        n_closed = np.zeros(1, np.intp)
        twin = twin or Twin.of(np.empty(0))
        return cls(levels, floors, start, reach, bars, closed, n_closed, Buffers.of(weights), twin)


@register_jitable  # type: ignore[untyped-decorator]
def n_tiles(sweep: Sweep) -> int:
    return -(-len(sweep.levels[0]) // TILE)


@inlined
def _needed(twin: Twin, score: float) -> float:
    """The least swept score at which the twin's may reach `score`. The bound says nothing of negative ones."""
    # Solve x / √(least + curvature · x²) = score for the twin's x, which is the swept one times a gain.
    shrunk = score * math.sqrt(twin.least / max(1 - twin.curvature * score * score, 1e-6)) / twin.largest_gain
    return shrunk if score > 0 else -math.inf


@inlined
def span(sweep: Sweep, tile: int) -> tuple[float, float]:
    """The least score that can matter in a tile, and the reach beyond which only the tile's largest does."""
    lowest = sweep.floors[0, tile * TILE]
    if len(sweep.levels) > 1:
        return min(lowest, _needed(sweep.twin, sweep.floors[1, tile * TILE])), math.inf
    return lowest, math.inf if sweep.lists else sweep.levels[0, min(sweep.levels.shape[1], (tile + 1) * TILE) - 1]


@inlined
def set_bars(sweep: Sweep, column: int, resamples: Array) -> None:
    """For the columns from this one on, in a sweep with a twin.

    There is no bar while one of their levels is below the open interval, since any score may then add an interval.
    """
    floors = sweep.floors
    start = sweep.start
    reach = sweep.reach
    for at in range(len(resamples)):
        b = resamples[at]
        own = reach[0, b] if start[0, b] <= floors[0, column] else -math.inf
        twins = reach[1, b] if start[1, b] <= floors[1, column] else -math.inf
        sweep.bars[b] = min(own, _needed(sweep.twin, twins))


@compiled
def set_all_bars(sweep: Sweep) -> None:
    """Once the first bundle is done."""
    set_bars(sweep, BUNDLE, np.arange(len(sweep.bars)))


@inlined
def let_through(hits: Array, n_hits: Ints, b: int, bundles: int) -> None:
    """Note for `refine` the bundles of a tile, one bit each, that may change resample b's record."""
    while bundles:
        place = trailing_zeros(bundles)
        hits[np.uintp(place), np.uintp(n_hits[np.uintp(place)])] = b
        n_hits[np.uintp(place)] += 1
        bundles &= bundles - 1


@compiled
def let_all_through(buffers: Buffers) -> None:
    hits = buffers.hits
    n_hits = buffers.n_hits
    for place in range(len(hits)):
        n_hits[place] = hits.shape[1]
        for b in range(hits.shape[1]):
            hits[place, b] = b


@inlined
def _close(closed: Floats, n_closed: Ints, b: int, first: float, second: float) -> None:
    if n_closed[0] < len(closed):
        closed[n_closed[0], 0] = b
        closed[n_closed[0], 1] = first
        closed[n_closed[0], 2] = second
    n_closed[0] += 1


@called
def list_scores(sweep: Sweep, column: int, resamples: Array, scores: Floats, two_sided: bool) -> None:
    """List the scores above the level, for the bundle that starts at `column`."""
    levels = sweep.levels[0]
    reach = sweep.bars
    closed = sweep.closed
    n_closed = sweep.n_closed
    real = (1 << min(BUNDLE, len(levels) - column)) - 1  # the lanes that are not padding
    for at in range(len(resamples)):
        values = load_bundle(scores, at * BUNDLE)
        bar = max(levels[column], reach[resamples[at]])
        beyond = lanes_above(magnitude(values) if two_sided else values, bar) & real
        while beyond:
            lane = trailing_zeros(beyond)
            _close(closed, n_closed, resamples[at], column + lane, scores[at * BUNDLE + lane])
            beyond &= beyond - 1


@called
def extend_intervals(sweep: Sweep, row: int, column: int, resamples: Array, scores: Floats, two_sided: bool) -> None:
    """Update one statistic's intervals from the bundle that starts at `column`."""
    levels = sweep.levels[row]
    floors = sweep.floors[row]
    start = sweep.start[row]
    reach = sweep.reach[row]
    closed = sweep.closed
    n_closed = sweep.n_closed
    offset = row * len(reach)
    lowest = floors[column]
    just_below = np.nextafter(lowest, -np.inf)
    highest = peak(load_bundle(levels, column))
    for at in range(len(resamples)):
        b = resamples[at]
        values = load_bundle(scores, at * BUNDLE)
        values = magnitude(values) if two_sided else values
        if start[b] <= lowest and reach[b] >= highest:
            if lanes_above(values, reach[b]):
                reach[b] = peak(values)
            continue
        beyond = lanes_above(values, max(reach[b], just_below) if start[b] <= lowest else just_below)
        while beyond:
            lane = trailing_zeros(beyond)
            beyond &= beyond - 1
            level = levels[column + lane]
            score = scores[at * BUNDLE + lane]
            score = abs(score) if two_sided else score
            if score < level:
                continue
            if floors[column + lane] > reach[b] or reach[b] == -math.inf:  # no later column can extend the open one
                if reach[b] > -math.inf:
                    _close(closed, n_closed, offset + b, start[b], reach[b])
                start[b] = level
                reach[b] = score
            elif score < start[b] or level > reach[b]:  # apart from the open one, which may yet grow
                _close(closed, n_closed, offset + b, level, score)
            else:
                start[b] = min(start[b], level)
                reach[b] = max(reach[b], score)
