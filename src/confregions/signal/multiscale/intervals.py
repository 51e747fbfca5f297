"""The interval of each window."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ...arrays import Floats, Ints
from .correlation import inflation
from .critical import allowances, threshold
from .curve import Curve
from .windows import scales, window_ends, window_sums

# Error bars that differ by more than this factor make weighted means worth their share of the error probability.
_UNEVEN_BARS = 2.0
# Of an estimate within ±1: one rounding for each of up to 31 pairings, with room to spare.
_ROUNDING = 256 * np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class Intervals:
    """In the curve's units, over its distinct x. The first `plain` are for plain means, any others weighted."""

    start: Ints
    stop: Ints
    estimate: Floats
    reach: Floats
    plain: int
    threshold: float

    @classmethod
    def of(cls, curve: Curve, sigma: float, correlation: float, alpha: Fraction, seed: int) -> Intervals:
        """|mean_I(y) − mean_I(f)| ≤ standard error · (q + √(2 log(e n / |I|))) for every window I."""
        weights = [np.ones(curve.y.size)]
        if curve.precision.min() < 1 / _UNEVEN_BARS:
            weights.append(np.maximum(curve.precision**2, 1e-100))
        variances = [curve.totals((weight / curve.precision) ** 2) for weight in weights]
        q = threshold([np.sqrt(variance) for variance in variances], alpha, seed)

        start, stop = window_ends(curve.size)
        counts = [scale.count for scale in scales(curve.size)]
        critical = np.repeat(sigma * np.maximum(q + allowances(curve.size), 0), counts)
        if correlation:
            critical *= inflation(curve.edges[stop] - curve.edges[start], correlation)
        rounding = _ROUNDING + np.spacing(abs(curve.offset)) / curve.unit
        parts = []
        for weight, variance in zip(weights, variances, strict=True):
            mass = window_sums(curve.totals(weight))
            estimate = window_sums(curve.totals(weight * curve.y)) / mass
            parts.append((start, stop, estimate, critical * np.sqrt(window_sums(variance)) / mass + rounding))
        columns = parts[0] if len(parts) == 1 else tuple(map(np.concatenate, zip(*parts, strict=True)))
        return cls(columns[0], columns[1], columns[2], columns[3], start.size, q)

    @functools.cached_property
    def by_start(self) -> Ints:
        return np.argsort(self.start, kind="stable").astype(np.int32)

    @functools.cached_property
    def by_stop(self) -> Ints:
        return np.argsort(self.stop, kind="stable").astype(np.int32)

    def bounds(self, sign: int) -> tuple[Floats, Floats]:
        """The low and high ends for the signal times `sign`."""
        estimate = self.estimate if sign > 0 else -self.estimate
        return estimate - self.reach, estimate + self.reach
