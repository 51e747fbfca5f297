"""What is learned from all the columns together: their usual spread, and which of them stand for the others."""

import numpy as np

from ..arrays import Bools, Floats, Ints

FEWEST_TO_POOL = 20  # columns
_UNIT_GAP = 4.0  # columns whose spreads are this many times apart, with none in between, are in different units
_WILD = 3.0  # times the 99th percentile of the columns


def usual_spreads(spreads: Floats) -> Floats:
    """For each column, the median of the standard deviations in its unit. Zero if too few columns vary.

    A column that doesn't vary shows no unit, and gets the largest.
    """
    ordered = np.sort(spreads[spreads > 0])
    if len(ordered) < FEWEST_TO_POOL:
        return np.zeros(len(spreads))
    starts = [0]
    for after_gap in 1 + np.flatnonzero(ordered[1:] / _UNIT_GAP > ordered[:-1]):
        if starts[-1] + FEWEST_TO_POOL <= after_gap <= len(ordered) - FEWEST_TO_POOL:
            starts.append(int(after_gap))
    medians = np.array([unit[len(unit) // 2] for unit in np.split(ordered, starts[1:])])
    units = np.searchsorted(ordered[starts], spreads, "right") - 1
    return np.asarray(medians[units])


def wild_columns(residual_norm: Floats, own_share: Floats, df: Ints) -> Ints:
    """Those with one cell far beyond the cells of all other columns, as a typing error is. The worst come first.

    `own_share` is the part of the residual sum of squares that goes if the largest residual's row does.
    The cell is measured against the spread of the column's other cells and the usual spread together, so that sparse
    columns don't look wild.
    """
    df = np.maximum(df, 1)
    usual = usual_spreads(residual_norm / np.sqrt(df))
    if not usual.any():
        return np.empty(0, np.intp)
    others = residual_norm * np.sqrt(np.maximum(1 - own_share, 0) / df)
    sizes = residual_norm * np.sqrt(np.minimum(own_share, 1)) / np.hypot(others, usual)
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
