"""The screen for refits and rotations: products of columns and directions that are rounded to bytes.

A refit's score is |x| / √(1 − |y|²), for its products x with the tested directions and y with the others. No bound on
y follows from x, so all are needed, but roughly: bytes multiply four times as fast as float32. Sums are exact in int16
over a stage of rows, by Cauchy and Schwarz, and the rounding has a known length. A linear score is the case of no y.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats
from .columns import Columns, bundle_at
from .compilation import compiled, inlined
from .exact import refine
from .lanes import (
    BUNDLE,
    TILE,
    Vector,
    add,
    add_saturating,
    aligned,
    any_above,
    as_int16,
    at_least,
    bundles_reaching,
    high_product,
    load_bundle,
    load_tile,
    magnitude,
    multiply,
    multiply_add,
    nearest,
    pair_products,
    peak,
    shift_right,
    store,
)
from .records import Buffers, Sweep, let_through, n_tiles, span
from .weights import Weights

_STAGE = 64  # rows; rounding adds at most √64 / 2 = 4 to a length
_DIRECTION = 150.0
_COLUMN = 208.0  # lengths in a stage: (150 + 4)(208 + 4) < 2¹⁵
_OFFSET = 128  # columns are stored from 1 to 255
_LARGEST = 63  # and directions up to this, so that no two products overflow
_FULL = 2**15 - 2
_USUAL_Y = 0.3  # where the bound on |y|² is tightest


class _Directions(NamedTuple):
    """The last three have a row for each resample, and two columns: for the tested directions, and for the others."""

    pairs: Array  # uint32, which hold the bytes of two rows, twice; shaped (resample, direction, pair)
    starts: Array  # int16; each stage's initial sum, which cancels the columns' offset
    units: Floats  # the value of one integer step
    lengths: Floats  # of the rounded directions together
    errors: Floats  # of their rounding


def suits_bytes(columns: Columns) -> bool:
    """Whether the columns are about of length one. With many rows, scores are too near the rounding."""
    if columns.first.shape[1] > 8 * _STAGE:
        return False
    longest, _ = _sizes(columns.first)
    return 0.1 < longest < 10


def sweep_byte_products(columns: Columns, weights: Weights, sweep: Sweep) -> None:
    n = columns.first.shape[1]
    rank = columns.rank
    directions = weights.derived(
        (_Directions, n, rank), lambda: _rounded(weights.matrix.reshape(len(weights), -1, n), rank)
    )
    longest, unit = _sizes(columns.first)
    tiles = aligned(n_tiles(sweep) * directions.pairs.shape[2] * TILE, np.int16).reshape(n_tiles(sweep), -1)
    error = _round_columns(columns.first, unit, tiles)
    # A twin's gain stretches y too. So the test is of columns that are all stretched by the largest.
    gain = sweep.twin.largest_gain
    _sweep(columns, directions, tiles, (gain * longest, gain * unit, gain * error), sweep)


def _rounded(directions: Floats, rank: int) -> _Directions:
    count, width, n = directions.shape
    rounded = np.zeros((count, width, n + n % 2), np.int8)
    starts = np.zeros((count, width, -(-n // _STAGE)), np.int16)
    units, lengths, errors = np.zeros((3, count, 2))
    _round_directions(directions, rank, rounded, starts, units, lengths, errors)
    pairs = np.multiply(rounded.view(np.uint16), 0x10001, dtype=np.uint32)
    return _Directions(pairs, starts, units, np.sqrt(lengths), np.sqrt(errors))


@compiled
def _round_directions(
    directions: Floats, rank: int, rounded: Array, starts: Array, units: Floats, lengths: Floats, errors: Floats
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
                units[b, kind] = max(units[b, kind], largest / _LARGEST, math.sqrt(square) / _DIRECTION)
        for j in range(width):
            direction = directions[b, j]
            kind = int(j >= rank)
            unit = units[b, kind]
            length = 0.0
            error = 0.0
            for start in range(0, n, _STAGE):
                total = 0.0
                for i in range(start, min(start + _STAGE, n)):
                    whole = np.rint(direction[i] * (1 / unit))
                    rounded[b, j, i] = np.int32(whole)
                    total += whole
                    length += (whole * unit) ** 2
                    error += (whole * unit - direction[i]) ** 2
                starts[b, j, start // _STAGE] = np.int32(-_OFFSET * total)  # may wrap; the sum doesn't
            lengths[b, kind] += length
            errors[b, kind] += error


@compiled
def _sizes(bundles: Floats) -> tuple[float, float]:
    """The greatest length of a column, and the least value of one integer step at which all of them fit."""
    n = bundles.shape[1]
    zero = whole = stage = largest = multiply(load_bundle(bundles, 0), 0.0)
    for bundle in range(len(bundles)):
        square = zero
        for start in range(0, n, _STAGE):
            stage_square = zero
            for i in range(start, min(start + _STAGE, n)):
                values = load_bundle(bundles, (bundle * n + i) * BUNDLE)
                stage_square = multiply_add(values, values, stage_square)
                largest = at_least(magnitude(values), largest)
            stage = at_least(stage_square, stage)
            square = add(square, stage_square)
        whole = at_least(square, whole)
    return math.sqrt(peak(whole)), max(math.sqrt(peak(stage)) / _COLUMN, peak(largest) / (_OFFSET - 1), 1e-6)


@compiled
def _round_columns(bundles: Floats, unit: float, tiles: Array) -> float:
    """Fill the `tiles` with pairs of rows as bytes. Returns the greatest length of a column's rounding error."""
    n = bundles.shape[1]
    zero = worst = multiply(load_bundle(bundles, 0), 0.0)
    for tile in range(len(tiles)):
        for place in range(TILE // BUNDLE):
            bundle = bundle_at(bundles, tile, place)
            errors = zero
            for pair in range((n + 1) // 2):
                both = add(zero, 257 * _OFFSET)  # the offset, in the low byte and in the high
                for i in range(2 * pair, min(2 * pair + 2, n)):
                    values = multiply(load_bundle(bundles, (bundle * n + i) * BUNDLE), 1 / unit)
                    both = multiply_add(nearest(values), 256 if i % 2 else 1, both)
                    error = multiply_add(nearest(values), -1.0, values)
                    errors = multiply_add(error, error, errors)
                store(tiles[tile], pair * TILE + place * BUNDLE, as_int16(both))
            worst = at_least(errors, worst)
    return math.sqrt(peak(worst)) * unit


@inlined
def _squares(
    tile: Array, directions: _Directions, b: int, c: int, start: int, stop: int, stages: int, shift: int
) -> tuple[Vector, Vector]:
    """For resamples b and c, the sums over some directions of the squared products with a tile, over 2^(16 + 2 shift).

    Two resamples share each read of the tile.
    """
    pairs, starts, _, _, _ = directions
    zero = b_squares = c_squares = multiply(load_tile(tile, 0), 0)
    for j in range(start, stop):
        b_total = c_total = zero
        for stage in range(stages):
            b_sums = add(zero, starts[np.uintp(b), np.uintp(j), np.uintp(stage)])
            c_sums = add(zero, starts[np.uintp(c), np.uintp(j), np.uintp(stage)])
            for pair in range(stage * (_STAGE // 2), min((stage + 1) * (_STAGE // 2), pairs.shape[2])):
                b_sums = add(b_sums, pair_products(tile, pair * TILE, pairs[np.uintp(b), np.uintp(j), np.uintp(pair)]))
                c_sums = add(c_sums, pair_products(tile, pair * TILE, pairs[np.uintp(c), np.uintp(j), np.uintp(pair)]))
            b_total = add(b_total, shift_right(b_sums, shift))
            c_total = add(c_total, shift_right(c_sums, shift))
        b_squares = add_saturating(b_squares, high_product(b_total, b_total))
        c_squares = add_saturating(c_squares, high_product(c_total, c_total))
    return b_squares, c_squares


@inlined
def _test(
    directions: _Directions, b: int, rank: int, longest: float, unit: float, error: float, lost: float, bar: float
) -> tuple[float, float, float]:
    """The factors of Σx² and Σy², and the cut that their sum reaches wherever a score of resample b is at the bar.

    `longest`, `unit` and `error` are the columns', and shifts may have `lost` so many units of the sums.
    """
    pairs, _, units, lengths, errors = directions
    others = pairs.shape[1] - rank
    if bar <= 1e-6:
        return 0.0, 0.0, 0.0
    bar = min(bar, 1e6)
    x_unit = units[b, 0] * unit
    y_unit = units[b, 1] * unit
    x_error = (errors[b, 0] * longest + lengths[b, 0] * error + lost * x_unit) / bar
    y_error = errors[b, 1] * longest + lengths[b, 1] * error + lost * y_unit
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
    return x_factor, y_factor, max(cut, 0.0)


@inlined
def _screen(tested: Vector, others: Vector, tests: Array, b: int, buffers: Buffers) -> None:
    total = add(high_product(tested, tests[np.uintp(b), 0]), high_product(others, tests[np.uintp(b), 1]))
    if any_above(total, tests[np.uintp(b), 2] - 1):
        let_through(buffers.hits, buffers.n_hits, b, bundles_reaching(total, tests[np.uintp(b), 2]))


@inlined
def _screen_all(
    tile: Array, directions: _Directions, rank: int, stages: int, shift: int, tests: Array, buffers: Buffers
) -> None:
    count, width, _ = directions.pairs.shape
    for b in range(0, count, 2):
        c = min(b + 1, count - 1)
        b_tested, c_tested = _squares(tile, directions, b, c, 0, rank, stages, shift)
        b_others, c_others = _squares(tile, directions, b, c, rank, width, stages, shift)
        _screen(b_tested, b_others, tests, b, buffers)
        if c != b:
            _screen(c_tested, c_others, tests, c, buffers)


@compiled
def _sweep(
    columns: Columns, directions: _Directions, tiles: Array, sizes: tuple[float, float, float], sweep: Sweep
) -> None:
    longest, unit, error = sizes
    rank = columns.rank
    count, width, stages = directions.starts.shape
    shift = math.ceil(math.log2(stages))
    lost = stages * math.sqrt(width) if shift else 0.0
    bars = np.full(count, np.nan)
    tests = np.empty((count, 3), np.int32)
    for tile in range(len(tiles)):
        lowest, _ = span(sweep, tile)
        for b in range(count):
            bar = max(sweep.bars[b], lowest) * sweep.twin.largest_gain
            if bar != bars[b]:
                bars[b] = bar
                tests[b, 0], tests[b, 1], tests[b, 2] = _test(
                    directions, b, rank, longest, unit * (1 << shift), error, lost, bar
                )
        if stages == 1:  # constants make the loop quicker
            _screen_all(tiles[tile], directions, rank, 1, 0, tests, sweep.buffers)
        else:
            _screen_all(tiles[tile], directions, rank, stages, shift, tests, sweep.buffers)
        refine(columns, tile, sweep)
