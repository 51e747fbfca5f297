"""The largest errors that leaving out rows makes. Every number that leaves is from float64."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from .columns import Columns
from .compilation import compiled, inlined
from .lanes import (
    BUNDLE,
    Vector,
    add,
    divide,
    lanes_above,
    larger,
    load_bundle,
    magnitude,
    multiply,
    multiply_add,
    only_above,
    peak,
    root,
    store,
)

FLAT = 1e-13  # of a unit residual's sum of squares: what is left below this is rounding


class Omissions(NamedTuple):
    """A batch of subsamples. The rows fall into parts, and every subsample drops as many from each."""

    ends: Ints  # of the parts among the dropped rows
    parts: Ints  # of all rows
    coefficients: Floats  # of all rows, in the estimate
    length: float  # of the coefficients; at least 1
    fitted: Floats  # 1 / Σ coefficient² over the kept rows, shaped (subsample, part)
    gain: Floats  # 1 / the standard deviation of the estimate's change
    df: Floats


@compiled
def largest_errors(
    columns: Columns, scales: Floats, omissions: Omissions, places: Ints, slope: float, records: Floats, flat: Bools
) -> None:
    """Raise each subsample's `records` of m / s and of (m − slope · s) · scale, and mark the columns with s = 0.

    `places` are those of the dropped rows among a bundle's terms, shaped (subsample, row), part by part.
    """
    n, ratio, excess, df = columns.first.shape[1], records[0], records[1], omissions.df
    exact = np.empty((2 * n + len(omissions.ends), BUNDLE))
    rough, bars, slack = np.empty(exact.shape, np.float32), np.empty(len(df)), np.empty(len(df))
    # Either record needs m > bar · s. Squared, that is screened in float32, with Higham's bound on a sum as the slack.
    roundoff = 8 * (places.shape[1] + len(omissions.ends) + 4) * 2.0**-24 * omissions.length**2
    for b in range(len(df)):
        bars[b], terms = min(ratio[b], slope) ** 2 / df[b], 1.0
        for part in range(len(omissions.ends)):
            terms += omissions.fitted[b, part]
        slack[b] = roundoff * (omissions.gain[b] ** 2 + (1 + slope**2 / df[b]) * terms)
    for bundle in range(len(columns.first)):
        _terms(columns.first[bundle], omissions, exact)
        for i in range(len(exact)):
            for lane in range(BUNDLE):
                rough[i, lane] = exact[i, lane]
        varying = -1  # a bit for each lane
        for b in range(len(df)):
            change, lack = _moments(rough, places, omissions.ends, omissions.fitted, b)
            error = multiply(magnitude(change) if columns.two_sided else change, omissions.gain[b])
            if peak(larger(multiply_add(lack, bars[b], multiply(error, magnitude(error))), lack)) < -slack[b]:
                continue
            change, lack = _moments(exact, places, omissions.ends, omissions.fitted, b)
            errors = multiply(magnitude(change) if columns.two_sided else change, omissions.gain[b])
            left = multiply(lack, -1.0)
            spreads = root(divide(only_above(left, left, FLAT), df[b]))
            ratio[b] = max(ratio[b], peak(only_above(divide(errors, spreads), left, FLAT)))
            beyond = multiply(add(errors, multiply(spreads, -slope)), load_bundle(scales, bundle * BUNDLE))
            excess[b] = max(excess[b], peak(beyond))
            varying &= lanes_above(left, FLAT)
            bars[b] = min(ratio[b], slope) ** 2 / df[b]
        for lane in range(BUNDLE):
            flat[bundle * BUNDLE + lane] = not varying >> lane & 1


@inlined
def _terms(bundle: Floats, omissions: Omissions, terms: Floats) -> None:
    """For each row −coefficient · e and e², side by side; then each part's Σ coefficient · e."""
    n = len(bundle)
    terms[2 * n :] = 0.0
    for i in range(n):
        values, total = load_bundle(bundle, i * BUNDLE), (2 * n + omissions.parts[i]) * BUNDLE
        store(terms, 2 * i * BUNDLE, multiply(values, -omissions.coefficients[i]))
        store(terms, (2 * i + 1) * BUNDLE, multiply(values, values))
        store(terms, total, multiply_add(values, omissions.coefficients[i], load_bundle(terms, total)))


@inlined
def _moments(terms: Array, places: Ints, ends: Ints, fitted: Floats, b: int) -> tuple[Vector, Vector]:
    """The kept rows' Σ coefficient · e, and minus their residual sum of squares."""
    change, j = multiply(load_bundle(terms, 0), 0.0), 0
    lack = add(change, -1.0)
    for part in range(len(ends)):
        kept = load_bundle(terms, (len(terms) - len(ends) + part) * BUNDLE)
        while j < ends[part]:
            place = places[b, np.uintp(j)]
            kept, lack = add(kept, load_bundle(terms, place)), add(lack, load_bundle(terms, place + BUNDLE))
            j += 1
        change, lack = add(change, kept), multiply_add(multiply(kept, kept), fitted[b, part], lack)
    return change, lack
