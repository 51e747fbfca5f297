"""What is learned from all the columns together: their usual spread, and which of them stand for the others."""

import numpy as np

from ..arrays import Bools, Floats, Ints

FEWEST_TO_POOL = 20  # columns
_UNIT_GAP = 4.0  # columns whose spreads are this many times apart, with none in between, are in different units
_SEVERAL = 3  # columns
_WILD = 3.0  # times the 99th percentile of the columns


def usual_spreads(spreads: Floats, without_largest: Floats | None = None) -> Floats:
    """For each column, the median of the standard deviations in its unit. Zero if too few columns vary.

    A column that doesn't vary shows no unit, and gets the largest. A gap is not one between units if several columns
    cross it when they lose their largest cell: those below it may only have missed their rare values.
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
    units = np.searchsorted(ordered[starts], spreads, "right") - 1
    return np.asarray(medians[units])


def wild_columns(spreads: Floats, without_largest: Floats) -> Ints:
    """Those with one cell far beyond the cells of all other columns, as a typing error is. The worst come first.

    The cell's part of the spread is measured against the spread of the column's other cells and the usual spread
    together, so that sparse columns don't look wild.
    """
    usual = usual_spreads(spreads)
    if not usual.any():
        return np.empty(0, np.intp)
    largest = np.sqrt(spreads - without_largest) * np.sqrt(spreads + without_largest)
    sizes = largest / np.hypot(without_largest, usual)
    wild = np.flatnonzero(far_beyond_the_rest(sizes))
    return wild[np.argsort(-sizes[wild])]


def far_beyond_the_rest(sizes: Floats) -> Bools:
    """Which are several times the 99th percentile of those that are not zero. The two largest never set it."""
    place = len(sizes) - 1 - max(2, int(np.count_nonzero(sizes)) // 100)
    return np.asarray(sizes > _WILD * np.partition(sizes, place)[place])


def evenly_spaced(among: Bools, most: int) -> Ints:
    """Up to `most` of the columns `among`. Each is at an irregular place in its stretch, as layouts may repeat."""
    places = np.flatnonzero(among)
    if len(places) <= most:
        return places
    ends = np.arange(most + 1) * len(places) // most
    return np.asarray(places[np.random.default_rng(0).integers(ends[:-1], ends[1:])])
