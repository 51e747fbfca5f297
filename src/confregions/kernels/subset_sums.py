"""The screen for signs: int16 tables of subset sums.

For a tile of columns, tabulate the signed sums of each group of up to 8 rows. A resample then costs one vector
addition a group, not one multiplication a row. Tables that would outgrow the cache are built in stages. A stage sums
at a finer scale than the running total, so the error grows with the number of stages rather than with n.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats
from .columns import LINEAR, Columns, bundle_at
from .compilation import called, compiled_in_place, inlined
from .exact import refine
from .lanes import (
    BUNDLE,
    TILE,
    Vector,
    add,
    aligned,
    any_above,
    as_float32,
    as_int16,
    high_bytes,
    load_bundle,
    load_tile,
    magnitude,
    multiply,
    multiply_add,
    nearest,
    peak,
    shift_right,
    store,
)
from .masks import linear_mask, may_reach, oriented, paired_mask
from .records import Sweep, let_all_through, let_through, n_tiles, span
from .weights import Picks, Weights

_UNROLLED = 5  # groups; for so few, the set-up of a loop would cost as much as the sums
MAX_ROWS = 12_000  # beyond this the error bound lets so much through that float64 is faster


class _Rounding(NamedTuple):
    scale: float  # the totals' units per 1
    shift: int  # a stage's extra bits
    error: float  # of the totals, at most
    largest: float  # ℓ1 norm of a column, which no signed sum exceeds


class _Workspace(NamedTuple):
    rounded: Array  # a tile in int16
    table: Array
    carried: Array  # each resample's sums from the earlier stages
    cuts: Array
    found: Array  # the resamples with a sum above their cut

    @classmethod
    def of(cls, picks: Picks, dtype: type) -> "_Workspace":
        stages, count, per_stage = picks.rows.shape
        return cls(
            rounded=np.zeros((picks.groups * picks.bits, TILE), np.int16),
            table=aligned((per_stage << picks.bits) * TILE, dtype),
            carried=aligned(count * TILE if stages > 1 else 0, dtype),
            cuts=np.empty(count, dtype),
            found=np.empty(count, np.uint32),
        )


def sweep_subset_sums(columns: Columns, weights: Weights, sweep: Sweep) -> None:
    if columns.form != LINEAR:
        picks = weights.picks(4)
        _sweep_paired(columns, picks, _Workspace.of(picks, np.int16), _Workspace.of(picks, np.int16), sweep)
        return
    done = 0
    screened, offsets = _screened(columns, weights)
    # Bytes halve the traffic, and so the time, but let more through. That pays where little reaches the bar.
    lists_many = sweep.lists and sweep.bars.max() == -math.inf
    if not (lists_many or len(offsets)) and len(weights) >= 900 and weights.n <= 64:
        picks = weights.picks(1)
        done = _sweep_bytes(columns, picks, _Workspace.of(picks, np.int8), aligned(32 * TILE, np.int16), sweep)
    if done < n_tiles(sweep):
        picks = weights.picks(2)
        _sweep_linear(columns, screened, offsets, picks, _Workspace.of(picks, np.int16), done, sweep)


def _screened(columns: Columns, weights: Weights) -> tuple[Floats, Floats]:
    """The columns to screen, and each resample's offset.

    Rounding would hide the differences between near-identical columns. So a typical column is subtracted from those,
    and the offset is the most that it adds to a score. Other columns stay as they are, and have no offsets.
    """
    bundles = columns.first
    centre = bundles[0].mean(axis=1, keepdims=True)
    size = np.abs(centre).sum()
    # The last bundle is checked first, since that is quick and rules out nearly all other data.
    if not all(np.abs(part - centre).sum(axis=-2).max() < 0.01 * size for part in (bundles[-1], bundles)):
        return bundles, np.empty(0)
    sums = weights.times(centre)[:, 0]
    roundoff = (weights.n + 8) * 2.0**-51 * size  # Higham's bound, on both sums
    return bundles - centre, (np.abs(sums) if columns.two_sided else sums) + roundoff


@called
def _round_tile(bundles: Floats, tile: int, stage_rows: int, spare: int, rounded: Array) -> _Rounding:
    """Round a tile to int16."""
    n = bundles.shape[1]
    first = tile * (TILE // BUNDLE)
    stages = -(-n // stage_rows)
    zero = multiply(load_bundle(bundles, 0), 0.0)
    largest = largest_stage = 1e-290
    for bundle in range(first, min(first + TILE // BUNDLE, len(bundles))):
        size = zero
        for start in range(0, n, stage_rows):
            stage_size = zero
            for i in range(start, min(start + stage_rows, n)):
                stage_size = add(stage_size, magnitude(load_bundle(bundles, (bundle * n + i) * BUNDLE)))
            size = add(size, stage_size)
            largest_stage = max(largest_stage, peak(stage_size))
        largest = max(largest, peak(size))
    # Rounding adds at most 1/2 a row and 1 a stage: nothing overflows.
    scale = (32766 - spare - n / 2 - stages) / largest
    shift = int(math.log2(largest / largest_stage))
    fine = scale * (1 << shift)
    error = 0.0
    for place in range(TILE // BUNDLE):
        bundle = bundle_at(bundles, tile, place)
        errors = zero
        for i in range(n):
            values = multiply(load_bundle(bundles, (bundle * n + i) * BUNDLE), fine)
            whole = nearest(values)
            store(rounded, i * TILE + place * BUNDLE, as_int16(whole))
            errors = add(errors, magnitude(multiply_add(whole, -1.0, values)))
        error = max(error, peak(errors))
    # Each stage's shift loses less than one unit; one more covers the floating point of the comparison.
    return _Rounding(scale, shift, error / (1 << shift) + stages + 1, largest)


@called
def _tabulate(rounded: Array, first_row: int, groups: int, bits: int, table: Array) -> None:
    for group in range(groups):
        base = (group << bits) * TILE
        row = first_row + group * bits
        total = load_tile(rounded, row * TILE)
        for bit in range(1, bits):
            total = add(total, load_tile(rounded, (row + bit) * TILE))
        store(table, base, multiply(total, -1))
        for bit in range(bits):
            step = multiply(load_tile(rounded, (row + bits - 1 - bit) * TILE), 2)  # may wrap; its sums don't
            for known in range(1 << bit):
                store(table, base + (known + (1 << bit)) * TILE, add(load_tile(table, base + known * TILE), step))


@inlined
def _sums(table: Array, rows: Array, b: int, groups: int, shift: int, carried: Array, carries: bool) -> Vector:
    """Resample b's signed sums of the tile, up to and including the stage that `rows` are for."""
    total = load_tile(table, rows[np.uintp(b), 0] * TILE)
    for group in range(1, _UNROLLED):
        if group >= groups:
            break
        total = add(total, load_tile(table, rows[np.uintp(b), np.uintp(group)] * TILE))
    else:
        for group in range(_UNROLLED, groups):
            total = add(total, load_tile(table, rows[np.uintp(b), np.uintp(group)] * TILE))
    if shift:
        total = shift_right(total, shift)
    return add(total, load_tile(carried, b * TILE)) if carries else total


@called
def _prepare(bundles: Floats, tile: int, picks: Picks, workspace: _Workspace) -> tuple[_Rounding, int]:
    """Do all stages but the last, and build its table. Returns the rounding, and that stage's groups."""
    rounded, table, carried, _, _ = workspace
    rows = picks.rows
    stages, count, per_stage = rows.shape
    rounding = _round_tile(bundles, tile, per_stage * picks.bits, 0, rounded)
    for stage in range(stages - 1):
        _tabulate(rounded, stage * per_stage * picks.bits, per_stage, picks.bits, table)
        stage_rows = rows[stage]
        for b in range(count):
            store(carried, b * TILE, _sums(table, stage_rows, b, per_stage, rounding.shift, carried, stage > 0))
    done = (stages - 1) * per_stage
    _tabulate(rounded, done * picks.bits, picks.groups - done, picks.bits, table)
    return rounding, picks.groups - done


@inlined
def _passing(
    table: Array,
    rows: Array,
    groups: int,
    shift: int,
    carried: Array,
    carries: bool,
    two_sided: bool,
    cuts: Array,
    found: Array,
) -> int:
    """List the resamples with a sum above their cut. Nearly all the time goes here, so it does nothing else."""
    count = 0
    for b in range(len(cuts)):
        sums = _sums(table, rows, b, groups, shift, carried, carries)
        if any_above(magnitude(sums) if two_sided else sums, cuts[b]):
            found[np.uintp(count)] = b
            count += 1
    return count


@called
def _screen(
    workspace: _Workspace,
    rows: Array,
    groups: int,
    rounding: _Rounding,
    offsets: Floats,
    tile: int,
    two_sided: bool,
    sweep: Sweep,
) -> None:
    """The last stage of a linear score. With `offsets`, the tile holds only what `_screened` leaves."""
    _, table, carried, cuts, found = workspace
    scale, shift, error, largest = rounding
    bars = sweep.bars
    is_whole = len(offsets) == 0
    lowest, highest = span(sweep, tile)
    most = np.iinfo(table.dtype).max
    # With count data, many columns tie at the largest possible sum. A resample that has reached it is skipped.
    # Levels allow 1e-12 for ties, so stopping 1e-13 short of that sum misses none.
    ceiling = largest * (1 - 1e-13) if is_whole and lowest > -math.inf else math.inf
    for b in range(len(cuts)):
        cut = ((bars[b] if bars[b] > lowest else lowest) - (0.0 if is_whole else offsets[b])) * scale - (error + 1)
        cut = cut if cut > -most - 1 else -most - 1
        cuts[b] = np.int32(np.ceil(cut if (cut < most) & (bars[b] < ceiling) else most))
    hits = sweep.buffers.hits
    n_hits = sweep.buffers.n_hits
    carries = len(carried) > 0
    # With constants for its switches, the loop is up to a quarter quicker.
    if two_sided and groups == 4 and not carries:
        count = _passing(table, rows, 4, 0, carried, False, True, cuts, found)
    elif two_sided and groups == 8 and not carries:
        count = _passing(table, rows, 8, 0, carried, False, True, cuts, found)
    elif not carries:
        count = _passing(table, rows, groups, 0, carried, False, two_sided, cuts, found)
    else:
        count = _passing(table, rows, groups, shift, carried, True, two_sided, cuts, found)
    for b in found[:count]:
        sums = _sums(table, rows, b, groups, shift, carried, carries)
        bar = (max(bars[b], lowest) - (0.0 if is_whole else offsets[b])) * scale
        only_top = is_whole and bars[b] >= highest
        let_through(hits, n_hits, b, linear_mask(sums, two_sided, bar, error, only_top))


@compiled_in_place
def _sweep_linear(
    columns: Columns,
    screened: Floats,
    offsets: Floats,
    picks: Picks,
    workspace: _Workspace,
    first_tile: int,
    sweep: Sweep,
) -> None:
    in_vain = 0  # consecutive tiles in which the screen let nearly every bundle through
    for tile in range(first_tile, n_tiles(sweep)):
        if in_vain >= 2 and tile % 16:
            let_all_through(sweep.buffers)
        else:
            rounding, groups = _prepare(screened, tile, picks, workspace)
            _screen(workspace, picks.rows[-1], groups, rounding, offsets, tile, columns.two_sided, sweep)
            in_vain = in_vain + 1 if sweep.buffers.n_hits.sum() > 7 * len(sweep.bars) else 0
        refine(columns, tile, sweep)


@compiled_in_place
def _sweep_bytes(columns: Columns, picks: Picks, workspace: _Workspace, halves: Array, sweep: Sweep) -> int:
    """Screen with only the tables' high bytes, until too much comes through. Returns the number of tiles done.

    A table's row is the sum of two from the small tables in `halves`.
    """
    rounded, table, _, _, _ = workspace
    bits = picks.bits
    groups = picks.groups
    half = bits // 2
    lows = halves[: 16 * TILE]
    highs = halves[16 * TILE :]
    n_hits = 0
    for tile in range(n_tiles(sweep)):
        scale, _, error, largest = _round_tile(columns.first, tile, groups * bits, 128 * groups + 256, rounded)
        for group in range(groups):
            _tabulate(rounded, group * bits, 1, bits - half, highs)
            _tabulate(rounded, (group + 1) * bits - half, 1, half, lows)
            for high in range(1 << (bits - half)):
                first = (group << bits) + (high << half)
                upper = add(load_tile(highs, high * TILE), 128)
                for low in range(1 << half):
                    store(table, (first + low) * TILE, high_bytes(add(upper, load_tile(lows, low * TILE))))
        rounding = _Rounding(scale / 256, 0, error / 256 + groups / 2, largest)
        _screen(workspace, picks.rows[0], groups, rounding, sweep.bars[:0], tile, columns.two_sided, sweep)
        n_hits += sweep.buffers.n_hits.sum() if tile else 0  # the first tile may have no bar yet
        if n_hits > (2 + tile / 2) * len(sweep.bars):
            sweep.buffers.n_hits[:] = 0
            return tile
        refine(columns, tile, sweep)
    return int(n_tiles(sweep))


@compiled_in_place
def _sweep_paired(
    columns: Columns, picks: Picks, x_workspace: _Workspace, y_workspace: _Workspace, sweep: Sweep
) -> None:
    _, x_table, x_carried, _, _ = x_workspace
    _, y_table, y_carried, _, _ = y_workspace
    rows = picks.rows[-1]
    bars = sweep.bars
    carries = len(picks.rows) > 1
    for tile in range(n_tiles(sweep)):
        (x_scale, x_shift, x_error, _), groups = _prepare(columns.first, tile, picks, x_workspace)
        (y_scale, y_shift, y_error, _), groups = _prepare(columns.second, tile, picks, y_workspace)
        x_unit = np.float32(1 / x_scale)
        y_unit = np.float32(1 / y_scale)
        # Scores of two sums are of order 1, so 1e-5 covers the rounding of float32.
        x_error = x_error / x_scale + 1e-5
        y_error = y_error / y_scale + 1e-5
        lowest, _ = span(sweep, tile)
        for b in range(len(bars)):
            x = _sums(x_table, rows, b, groups, x_shift, x_carried, carries)
            x_top = peak(magnitude(x) if columns.two_sided else x) * x_unit + x_error
            y = _sums(y_table, rows, b, groups, y_shift, y_carried, carries)
            bar = max(bars[b], lowest)
            # The largest x and y of the tile bound all its scores. That rules out most resamples using integers only.
            if not may_reach(x_top, peak(oriented(y, columns.form)) * y_unit + y_error, columns.form, bar):
                continue
            xs = multiply(as_float32(x), x_unit)
            ys = multiply(as_float32(y), y_unit)
            mask = paired_mask(xs, ys, columns.form, columns.two_sided, bar, x_error, y_error)
            let_through(sweep.buffers.hits, sweep.buffers.n_hits, b, mask)
        refine(columns, tile, sweep)
