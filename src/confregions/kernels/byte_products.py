"""The screen for refits: products of columns and directions that are rounded to bytes.

A refit's score is |x| / √(1 − |y|²), for its products x with the tested directions and y with the others. No bound on
y follows from x, so all are needed, but roughly: bytes multiply four times as fast as float32. Sums are exact in int16
over a stage of rows, by Cauchy and Schwarz, and the rounding has a known length.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats
from .columns import Columns, bundle_at
from .compilation import called, compiled, inlined
from .exact import refine
from .lanes import (
    BUNDLE,
    TILE,
    Vector,
    add,
    add_saturating,
    aligned,
    bundles_reaching,
    high_product,
    load_tile,
    pair_products,
    peak,
    shift_right,
    store,
)
from .records import Sweep, let_through
from .weights import Weights

_STAGE = 64  # rows; rounding adds at most √64 / 2 = 4 to a length
_DIRECTION = 150.0
_COLUMN = 208.0  # lengths in a stage: (150 + 4)(208 + 4) < 2¹⁵
_OFFSET = 64  # directions are stored from 1 to 127, so that no two products overflow
_FULL = 2**15 - 2
_USUAL_Y = 0.3  # where the bound on |y|² is tightest


class _Directions(NamedTuple):
    """The last three have a row for each resample, and two columns: for the tested directions, and for the others."""

    pairs: Array  # int16, two rows in each; shaped (resample, direction, pair)
    units: Floats  # the value of one integer step
    lengths: Floats  # of the rounded directions together
    errors: Floats  # of their rounding


def sweep_byte_products(columns: Columns, weights: Weights, sweep: Sweep) -> None:
    n = columns.first.shape[1]
    rank = columns.rank
    directions = weights.derived(
        (_Directions, n, rank), lambda: _rounded(weights.matrix.reshape(len(weights), -1, n), rank)
    )
    rounded = aligned(2 * directions.pairs.shape[2] * TILE, np.int8)
    workspace = rounded, aligned(-(-n // _STAGE) * TILE, np.int16), aligned(3 * TILE, np.int16)
    for buffer in workspace:
        buffer[:] = 0
    _sweep(columns, directions, workspace, sweep)


def _rounded(directions: Floats, rank: int) -> _Directions:
    count, width, n = directions.shape
    rounded = np.full((count, width, n + n % 2), _OFFSET, np.uint8)
    units, lengths, errors = np.zeros((3, count, 2))
    _round_directions(directions, rank, rounded, units, lengths, errors)
    return _Directions(rounded.view(np.int16), units, np.sqrt(lengths), np.sqrt(errors))


@compiled
def _round_directions(
    directions: Floats, rank: int, rounded: Array, units: Floats, lengths: Floats, errors: Floats
) -> None:
    count, width, n = directions.shape
    for b in range(count):
        for j in range(width):
            direction = directions[b, j]
            kind = int(j >= rank)
            for start in range(0, n, _STAGE):
                square = 0.0
                largest = 1e-30
                for i in range(start, min(start + _STAGE, n)):
                    square = square + direction[i] * direction[i]
                    largest = max(largest, abs(direction[i]))
                units[b, kind] = max(units[b, kind], largest / (_OFFSET - 1), math.sqrt(square) / _DIRECTION)
        for j in range(width):
            direction = directions[b, j]
            kind = int(j >= rank)
            unit = units[b, kind]
            length = 0.0
            error = 0.0
            for i in range(n):
                nearest = np.rint(direction[i] / unit)
                rounded[b, j, i] = np.int32(nearest) + _OFFSET
                length += (nearest * unit) ** 2
                error += (nearest * unit - direction[i]) ** 2
            lengths[b, kind] += length
            errors[b, kind] += error


@called
def _round_tile(bundles: Floats, tile: int, rounded: Array, starts: Array) -> tuple[float, float]:
    """Round a tile to int8. Returns the value of one integer step, and the greatest length of a rounding error.

    `starts` receives the initial sums that cancel the directions' offset.
    """
    n = bundles.shape[1]
    unit = 1e-6
    squares = np.zeros(TILE)
    errors = np.zeros(TILE)
    totals = np.zeros(TILE)
    for i in range(n):
        for place in range(TILE // BUNDLE):
            bundle = bundle_at(bundles, tile, place)
            for lane in range(BUNDLE):
                value = bundles[bundle, i, lane]
                squares[place * BUNDLE + lane] += value * value
                totals[place * BUNDLE + lane] = max(totals[place * BUNDLE + lane], abs(value))
        if (i + 1) % _STAGE == 0 or i == n - 1:
            for lane in range(TILE):
                unit = max(unit, math.sqrt(squares[lane]) / _COLUMN, totals[lane] / 127)
                squares[lane] = totals[lane] = 0.0
    for i in range(n):
        for place in range(TILE // BUNDLE):
            bundle = bundle_at(bundles, tile, place)
            for lane in range(BUNDLE):
                column = place * BUNDLE + lane
                value = bundles[bundle, i, lane] * (1 / unit)
                nearest = np.rint(value)
                rounded[np.uintp((i // 2 * TILE + column) * 2 + i % 2)] = np.int32(nearest)
                errors[column] += (value - nearest) ** 2
                totals[column] += nearest
        if (i + 1) % _STAGE == 0 or i == n - 1:
            for lane in range(TILE):
                starts[i // _STAGE * TILE + lane] = np.int32(-_OFFSET * totals[lane])  # may wrap; the sum doesn't
                totals[lane] = 0.0
    error = 0.0
    for lane in range(TILE):
        error = max(error, errors[lane])
    return unit, math.sqrt(error) * unit


@inlined
def _products(workspace: tuple[Array, Array, Array], pairs: Array, b: int, j: int, shift: int) -> Vector:
    """The products of a tile with direction j of resample b, divided by 2^shift."""
    rounded, starts, buffers = workspace
    stage = 0
    while True:
        sums = load_tile(starts, stage * TILE)
        for pair in range(stage * (_STAGE // 2), min((stage + 1) * (_STAGE // 2), pairs.shape[2])):
            sums = add(sums, pair_products(rounded, 2 * pair * TILE, pairs[b, j, np.uintp(pair)]))
        if shift:
            sums = shift_right(sums, shift)
            if stage:
                sums = add(sums, load_tile(buffers, 2 * TILE))
        stage += 1
        if stage * TILE == len(starts):
            return sums
        store(buffers, 2 * TILE, sums)


@called
def _set_tests(
    directions: _Directions, rank: int, unit: float, error: float, lost: float, bars: Floats, tests: Array
) -> None:
    """For each resample: the factors of Σx² and Σy², and the cut that their sum reaches wherever a score is at its bar.

    `unit` and `error` are the tile's, and shifts may have `lost` so many units of the sums.
    """
    pairs, units, lengths, errors = directions
    others = pairs.shape[1] - rank
    for b in range(len(bars)):
        bar = min(max(bars[b], 1e-6), 1e6)
        x_unit = units[b, 0] * unit
        y_unit = units[b, 1] * unit
        x_error = (errors[b, 0] + lengths[b, 0] * error + lost * x_unit) / bar  # no column is longer than 1
        y_error = errors[b, 1] + lengths[b, 1] * error + lost * y_unit
        # The score reaches the bar where x² / bar² + y² ≥ 1, and (a + e)² ≤ (1 + e/c) a² + e (c + e) for any c.
        x_weight = (1 + x_error) * (x_unit / bar) ** 2
        y_weight = (1 + y_error * (1 / _USUAL_Y)) * y_unit**2
        slack = 1e-6 + x_error * (1 + x_error) + y_error * (_USUAL_Y + y_error)
        scale = _FULL / max(x_weight, y_weight)
        x_factor = x_weight * scale + 1
        y_factor = y_weight * scale + 1
        # Each high product has lost less than 1. A sum of over two squares may have stuck at its limit.
        cut = (1 - slack) * scale * 2.0**-32 - (rank * x_factor + others * y_factor) * 2.0**-16 - 2
        cut = min(cut, x_factor / 2 - 3 if rank > 2 else _FULL, y_factor / 2 - 3 if others > 2 else _FULL)
        tests[0, b] = x_factor
        tests[1, b] = y_factor
        tests[2, b] = max(cut, 0.0) if bars[b] > 1e-6 else 0.0


@compiled
def _sweep(columns: Columns, directions: _Directions, workspace: tuple[Array, Array, Array], sweep: Sweep) -> None:
    pairs = directions.pairs
    rounded, starts, buffers = workspace
    rank = columns.rank
    count, width, _ = pairs.shape
    stages = len(starts) // TILE
    shift = math.ceil(math.log2(stages))
    bars = np.empty(count)
    tests = np.empty((3, count), np.int32)
    lost = stages * math.sqrt(width) if shift else 0.0
    for tile in range(-(-len(sweep.observed) // TILE)):
        unit, error = _round_tile(columns.first, tile, rounded, starts)
        for b in range(count):
            bars[b] = max(sweep.reach[b], sweep.observed[tile * TILE])
        _set_tests(directions, rank, unit * (1 << shift), error, lost, bars, tests)
        for b in range(count):
            for j in range(width):
                sums = _products(workspace, pairs, b, j, shift)
                at = TILE if j >= rank else 0
                squares = high_product(sums, sums)
                store(buffers, at, squares if j in (0, rank) else add_saturating(squares, load_tile(buffers, at)))
            total = add(
                high_product(load_tile(buffers, 0), tests[0, b]), high_product(load_tile(buffers, TILE), tests[1, b])
            )
            if peak(total) >= tests[2, b]:
                let_through(sweep.buffers.hits, sweep.buffers.n_hits, b, bundles_reaching(total, tests[2, b]))
        refine(columns, tile, sweep)
