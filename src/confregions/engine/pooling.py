"""What is learned from all the columns together: their usual spread, and which of them stand for the others."""

import numpy as np

from ..arrays import Bools, Floats, Ints

FEWEST_TO_POOL = 20  # columns
_UNIT_GAP = 4.0  # columns whose spreads are this many times apart, with none in between, are in different units
_SEVERAL = 3  # columns
_OUTLIER_FACTOR = 3.0  # times the 99th percentile of the columns


def usual_spreads(spreads: Floats, without_largest: Floats | None = None) -> Floats:
    """For each column, the median standard deviation of the columns in its unit. Zero if too few columns vary.

    Units of measurement are inferred from large gaps in the sorted standard deviations. A constant column is given the
    largest unit. A gap is ignored if several columns fall below it once their largest cell is removed, since the
    columns below it may be sparse ones in which no rare value happened to occur.
    """
    ordered = np.sort(spreads[spreads > 0])
    if len(ordered) < FEWEST_TO_POOL:
        return np.zeros(len(spreads))
    starts = [0]
    for after_gap in 1 + np.flatnonzero(ordered[1:] / _UNIT_GAP > ordered[:-1]):
        if not starts[-1] + FEWEST_TO_POOL <= after_gap <= len(ordered) - FEWEST_TO_POOL:
            continue
        above = spreads >= ordered[after_gap]
        crossing = 0 if without_largest is None else np.count_nonzero(without_largest[above] <= ordered[after_gap - 1])
        if crossing < _SEVERAL:
            starts.append(int(after_gap))
    medians = np.array([unit[len(unit) // 2] for unit in np.split(ordered, starts[1:])])
    if len(medians) == 1:
        return np.full(len(spreads), medians[0])
    units = np.searchsorted(ordered[starts], spreads, "right") - 1
    return np.asarray(medians[units])


def columns_with_outliers(spreads: Floats, without_largest: Floats) -> Ints:
    """Find the columns with one cell far beyond all others, such as a typing error. The worst come first.

    The cell's contribution to the standard deviation is compared with that of the column's other cells and the usual
    standard deviation together, so that the values of a sparse column don't count as outliers.
    """
    usual = usual_spreads(spreads)
    if not usual.any():
        return np.empty(0, np.intp)
    largest = np.sqrt(spreads - without_largest) * np.sqrt(spreads + without_largest)
    sizes = largest / np.hypot(without_largest, usual)
    flagged = np.flatnonzero(far_beyond_the_rest(sizes))
    return flagged[np.argsort(-sizes[flagged])]


def far_beyond_the_rest(sizes: Floats) -> Bools:
    """Mark the sizes that are several times the 99th percentile of the nonzero ones.

    The percentile is never taken to be one of the two largest sizes.
    """
    place = len(sizes) - 1 - max(2, int(np.count_nonzero(sizes)) // 100)
    return np.asarray(sizes > _OUTLIER_FACTOR * np.partition(sizes, place)[place])


def evenly_spaced(among: Bools, most: int) -> Ints:
    """Choose up to `most` of the columns `among`, one from each of that many equal stretches.

    The place within a stretch is pseudo-random, since a fixed step could match a period in the columns' layout.
    """
    places = np.flatnonzero(among)
    if len(places) <= most:
        return places
    ends = np.arange(most + 1) * len(places) // most
    return np.asarray(places[np.random.default_rng(0).integers(ends[:-1], ends[1:])])
