"""An interval for the mean over each window, such that all hold at once (Dümbgen and Spokoiny 2001)."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy import special

from ...arguments import stream
from ...arrays import Floats, Ints
from .correlation import inflation
from .curve import Curve
from .windows import scales, sums_by_scale, window_ends, window_sums

DRAWS = 999
_MOST_SIMULATED = 2048  # points
_PURPOSE = 0x77696E64  # keeps this random stream apart from others with the same seed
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


def is_simulated(size: int, alpha: Fraction) -> bool:
    """Elsewhere a union bound serves: simulating would be slow, or the rank would be too far out to be steady."""
    return 1 < size <= _MOST_SIMULATED and alpha * (DRAWS + 1) >= 5


def allowances(size: int) -> Floats:
    """√(2 log(e n / |I|)) for each scale: about the largest of that many independent noise terms."""
    lengths = np.array([min(scale.step * scale.width, size) for scale in scales(size)])
    return np.asarray(np.sqrt(2 + 2 * np.log(size / lengths)))


def threshold(spreads: Sequence[Floats], alpha: Fraction, seed: int) -> float:
    """The q that |error| / standard error − allowance exceeds somewhere with probability at most alpha.

    `spreads` has, for each way of averaging, the standard deviation of each point's term in the sums.
    """
    if is_simulated(spreads[0].size, alpha):
        # The data's maximum is exchangeable with the simulated ones, so its rank among them is uniform.
        return float(np.sort(_simulated_maxima(spreads, seed))[-math.floor(alpha * (DRAWS + 1))])
    return union_threshold(spreads[0].size, float(alpha) / len(spreads))


def union_threshold(size: int, alpha: float) -> float:
    """By bisection, at the end where the windows' own error probabilities add up to at most alpha."""
    counts = np.array([scale.count for scale in scales(size)])
    allowed = allowances(size)
    low = -10.0
    high = 40.0
    while high - low > 1e-9:
        middle = (low + high) / 2
        if 2 * counts @ special.ndtr(-allowed - middle) > alpha:
            low = middle
        else:
            high = middle
    return high


def _simulated_maxima(spreads: Sequence[Floats], seed: int) -> Floats:
    size = spreads[0].size
    rng = stream(seed, _PURPOSE)
    allowed = allowances(size)
    maxima = np.full(DRAWS, -np.inf)
    inverse_errors = [[total[:, None] ** -0.5 for total in sums_by_scale(spread**2)] for spread in spreads]
    for batch in np.array_split(maxima, 1 + size // 64):  # small enough to stay in the cache
        noise = rng.standard_normal((size, batch.size))
        for spread, inverses in zip(spreads, inverse_errors, strict=True):
            for sums, inverse, allowance in zip(sums_by_scale(noise * spread[:, None]), inverses, allowed, strict=True):
                sums *= inverse
                np.maximum(batch, np.abs(sums, out=sums).max(axis=0) - allowance, out=batch)
    return maxima
