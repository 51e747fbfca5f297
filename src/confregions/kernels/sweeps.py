"""What a sweep can find in a chunk of columns, and the choice of its screen.

`maxima` and `cover` take `known`, the result for other chunks, if there is one. It only saves work: once merged with
`known`, the result is the same.
"""

import numpy as np

from ..arrays import Floats
from .blas_tiles import sweep_blas
from .byte_products import suits_bytes, sweep_byte_products
from .columns import LINEAR, REFIT, Columns, columns_of, padded
from .exact import refine, sweep_unscreened
from .exceedances import Cut
from .intervals import Cover, TooManyIntervalsError
from .lanes import BUNDLE
from .records import Buffers, Record, Sweep, Twin, set_bars
from .subset_sums import MAX_ROWS, sweep_subset_sums
from .weights import Weights

_ROOM = 2**15  # for closed intervals


def maxima(columns: Columns, weights: Weights, known: Floats | None) -> Floats:
    """Each resample's largest score; -inf without columns."""
    reach = np.full(len(weights), -np.inf) if known is None else known.copy()
    record = Record.of(np.full(len(columns.first) * BUNDLE, -np.inf), reach, 0)
    _sweep(columns, weights, Sweep.alone(columns, weights, record))
    return reach


def cover(columns: Columns, observed: Floats, weights: Weights, known: Cover | None) -> Cover:
    """Each resample's union of the intervals [level, score], over columns sorted by their levels, `observed`."""
    # A first sweep has little room, so that it fails early. The caller then tries again with the distinct resamples
    # only. That sweep gets more room, since some resamples may still tie with every column.
    record = _record(observed, weights, known, _ROOM if weights.repeats is None else 2**20)
    sweep = Sweep.alone(columns, weights, record)
    if known is not None:
        _first_bundle(columns, sweep._replace(bars=np.full(len(weights), -np.inf)))
    _sweep(columns, weights, sweep)
    return _union(record)


def two_covers(
    columns: Columns, twin: Twin, observed: list[Floats], weights: Weights, known: list[Cover] | None
) -> list[Cover]:
    """`cover` of the columns and of their twin, from one sweep. The weakest columns should come first."""
    own, twins = (
        _record(levels, weights, cover, _ROOM) for levels, cover in zip(observed, known or (None, None), strict=True)
    )
    sweep = Sweep(own, np.full(len(weights), -np.inf), Buffers.of(weights), twin, twins, False)
    if known is not None:
        set_bars(sweep, 0, np.arange(len(weights), dtype=np.uint32))
        _first_bundle(columns, sweep)
    _sweep(columns, weights, sweep)
    return [_union(own), _union(twins)]


def _record(observed: Floats, weights: Weights, known: Cover | None, room: int) -> Record:
    capacity = 4 * (len(weights) + len(observed)) + room
    record = Record.of(observed[padded(np.arange(len(observed)))], np.full(len(weights), -np.inf), capacity)
    if known is not None and len(observed) > BUNDLE:
        resamples, starts, ends = known.around(record.floors[BUNDLE])
        record.start[resamples] = starts
        record.reach[resamples] = ends
    return record


def _first_bundle(columns: Columns, sweep: Sweep) -> None:
    """The weakest columns may lie below a resample's open interval, and then no screen can skip them."""
    own, twins = (record.start > record.floors.min(initial=np.inf) for record in (sweep.record, sweep.twin_record))
    resamples = np.flatnonzero(own | twins)
    sweep.buffers.hits[0, : len(resamples)] = resamples
    sweep.buffers.n_hits[0] = len(resamples)
    refine(columns, 0, sweep)


def _union(record: Record) -> Cover:
    if record.n_closed[0] > len(record.closed):
        raise TooManyIntervalsError
    opened = np.flatnonzero(record.reach > -np.inf)
    still_open = Cover(np.column_stack([opened, record.start[opened], record.reach[opened]]))
    return still_open.joined(record.closed[: record.n_closed[0]])


def exceedances(columns: Columns, n_columns: int, cut: Cut, weights: Weights) -> Floats:
    """Rows of (resample, column, score) for the scores beyond the cut. A resample's are in the order of the columns."""
    count = len(weights)
    columns = columns._replace(two_sided=cut.both_signs)
    levels = np.full(n_columns, cut.score)
    reach = np.full(count, -np.inf)
    capacity = int(2 * cut.share * count * n_columns) + 4 * len(levels)
    while (rows := listed(columns, levels, reach, weights, capacity)) is None:
        capacity = min(8 * capacity, count * n_columns)
    return rows


def listed(columns: Columns, levels: Floats, reach: Floats, weights: Weights, capacity: int) -> Floats | None:
    """Rows that include all scores above both their column's level and their resample's reach. None if too many."""
    record = Record.of(levels, reach, capacity)
    _sweep(columns, weights, Sweep.alone(columns, weights, record, lists=True))
    return record.closed[: record.n_closed[0]] if record.n_closed[0] <= capacity else None


def _sweep(columns: Columns, weights: Weights, sweep: Sweep) -> None:
    # A screen still leaves each resample a few bundles to sum, so it doesn't pay for very few bundles. With signs and
    # long columns, `signed_sums` does about a dozen bundles in the same time.
    if len(columns.first) <= (16 if weights.are_signs and weights.n > 256 else 2):
        sweep_unscreened(columns, weights, sweep)
    elif columns.form == REFIT and len(columns.first) <= 16 and weights.n > 512:
        _sweep_products(columns, weights, sweep)
    elif not weights.are_signs and columns.form in (LINEAR, REFIT):
        (sweep_byte_products if suits_bytes(columns) else sweep_blas)(columns, weights, sweep)
    elif weights.are_signs and weights.n <= MAX_ROWS:
        sweep_subset_sums(columns, weights, sweep)
    else:
        sweep_unscreened(columns, weights, sweep)


def _sweep_products(columns: Columns, weights: Weights, sweep: Sweep) -> None:
    """For a few long columns, where one matrix product is quicker than any screen.

    Its entries then serve as weights, and unit vectors as the columns that pick them out.
    """
    n = columns.first.shape[1]
    products = weights.matrix.reshape(-1, n) @ columns.first.swapaxes(0, 1).reshape(n, -1)
    size = products.shape[1]
    picks = columns._replace(first=columns_of(np.eye(size), np.arange(size)).first)
    weights = Weights(products.reshape(len(weights), -1))
    twin = sweep.twin._replace(columns=picks)
    sweep_unscreened(picks, weights, sweep._replace(buffers=Buffers.of(weights), twin=twin))
