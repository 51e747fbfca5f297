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
from .records import Buffers, Sweep, Twin, set_all_bars
from .subset_sums import MAX_ROWS, sweep_subset_sums
from .weights import Weights


def maxima(columns: Columns, weights: Weights, known: Floats | None) -> Floats:
    """Each resample's largest score; -inf without columns."""
    sweep = Sweep.of(np.full((1, len(columns.first) * BUNDLE), -np.inf), weights, 0)
    if known is not None:
        sweep.reach[:] = known
    _sweep(columns, weights, sweep)
    return np.asarray(sweep.reach[0])


def cover(columns: Columns, observed: Floats, weights: Weights, known: Cover | None) -> Cover:
    """Each resample's union of the intervals [level, score], over columns sorted by their levels, `observed`."""
    return covers(columns, None, observed[None], weights, None if known is None else [known])[0]


def covers(
    columns: Columns, twin: Twin | None, observed: Floats, weights: Weights, known: list[Cover] | None
) -> list[Cover]:
    """`cover` of the columns and of their twin, from one sweep. `observed` has a row for each."""
    count = len(weights)
    size = observed.shape[1]
    # A first sweep has little room, so that it fails early. The caller then tries again with the distinct resamples
    # only. That sweep gets more room, since some resamples may still tie with every column.
    capacity = 4 * (count + size) + (2**15 if weights.repeats is None else 2**20)
    sweep = Sweep.of(observed.take(padded(np.arange(size)), axis=1), weights, len(observed) * capacity, twin)
    if known and size > BUNDLE:
        _start_from(known, columns, sweep)
    _sweep(columns, weights, sweep)
    if sweep.n_closed[0] > len(sweep.closed):
        raise TooManyIntervalsError
    closed = sweep.closed[: sweep.n_closed[0]]
    rows, resamples = np.divmod(closed[:, 0].astype(np.intp), count)  # the twin's resamples were numbered on
    closed[:, 0] = resamples
    found = []
    for row, (start, reach) in enumerate(zip(sweep.start, sweep.reach, strict=True)):
        opened = np.flatnonzero(reach > -np.inf)
        still_open = Cover(np.column_stack([opened, start[opened], reach[opened]]))
        found.append(still_open.joined(closed.compress(rows == row, axis=0)))
    return found


def _start_from(known: list[Cover], columns: Columns, sweep: Sweep) -> None:
    """Open the known intervals. The weakest bundle may lie below them, and then no screen can skip it."""
    for cover, floors, start, reach in zip(known, sweep.floors, sweep.start, sweep.reach, strict=True):
        resamples, start_known, reach_known = cover.around(floors[BUNDLE])
        start[resamples] = start_known
        reach[resamples] = reach_known
    above = np.flatnonzero((sweep.start > sweep.floors[:, :1]).any(axis=0))
    sweep.buffers.hits[0, : len(above)] = above
    sweep.buffers.n_hits[0] = len(above)
    refine(columns, 0, sweep._replace(bars=np.full(len(sweep.bars), -np.inf)))
    if len(known) > 1:
        set_all_bars(sweep)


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
    sweep = Sweep.of(np.ascontiguousarray(levels[None]), weights, capacity)._replace(lists=True)
    sweep.reach[:] = reach
    _sweep(columns, weights, sweep)
    return sweep.closed[: sweep.n_closed[0]] if sweep.n_closed[0] <= capacity else None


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
    sweep_unscreened(picks, weights, sweep._replace(buffers=Buffers.of(weights)))
