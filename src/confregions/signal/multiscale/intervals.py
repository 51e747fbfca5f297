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
# A generous bound on the rounding error of an estimate within ±1, whose pairwise sum rounds up to 31 times.
_ROUNDING = 256 * np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class Intervals:
    """In the curve's units, over its distinct x. The first `n_plain` are for plain means, the rest weighted."""

    start: Ints
    stop: Ints
    estimate: Floats
    half_width: Floats
    n_plain: int
    threshold: float

    @classmethod
    def of(cls, curve: Curve, sigma: float, correlation: float, alpha: Fraction, seed: int) -> Intervals:
        """|mean_I(y) − mean_I(f)| ≤ standard error · (q + √(2 log(e n / |I|))) for every window I."""
        weights = [np.ones(curve.y.size)]
        if curve.precision.min() < 1 / _UNEVEN_BARS:
            weights.append(np.maximum(curve.precision**2, 1e-100))
        variances = [curve.totals((weight / curve.precision) ** 2) for weight in weights]
        q = _threshold([np.sqrt(variance) for variance in variances], alpha, seed)

        start, stop = window_ends(curve.size)
        counts = [scale.count for scale in scales(curve.size)]
        critical = np.repeat(sigma * np.maximum(q + _penalties(curve.size), 0), counts)
        if correlation:
            critical *= inflation(curve.edges[stop] - curve.edges[start], correlation)
        rounding = _ROUNDING + np.spacing(abs(curve.offset)) / curve.unit
        estimates = []
        half_widths = []
        for weight, variance in zip(weights, variances, strict=True):
            mass = window_sums(curve.totals(weight))
            estimates.append(window_sums(curve.totals(weight * curve.y)) / mass)
            half_widths.append(critical * np.sqrt(window_sums(variance)) / mass + rounding)
        if len(weights) == 1:
            return cls(start, stop, estimates[0], half_widths[0], start.size, q)
        return cls(
            np.tile(start, 2), np.tile(stop, 2), np.concatenate(estimates), np.concatenate(half_widths), start.size, q
        )

    @functools.cached_property
    def by_start(self) -> Ints:
        return np.argsort(self.start, kind="stable").astype(np.int32)

    @functools.cached_property
    def by_stop(self) -> Ints:
        return np.argsort(self.stop, kind="stable").astype(np.int32)

    def bounds(self, sign: int) -> tuple[Floats, Floats]:
        """The low and high ends for the signal times `sign`."""
        estimate = self.estimate if sign > 0 else -self.estimate
        return estimate - self.half_width, estimate + self.half_width


def is_simulated(size: int, alpha: Fraction) -> bool:
    """Whether to simulate the threshold. A union bound serves if that is slow, or if too few draws would exceed it."""
    return 1 < size <= _MOST_SIMULATED and alpha * (DRAWS + 1) >= 5


def _penalties(size: int) -> Floats:
    """√(2 log(e n / |I|)) for each scale, which is about the largest of n / |I| independent standard normals."""
    lengths = np.array([min(scale.step * scale.width, size) for scale in scales(size)])
    return np.asarray(np.sqrt(2 + 2 * np.log(size / lengths)))


def _threshold(spreads: Sequence[Floats], alpha: Fraction, seed: int) -> float:
    """The q that |error| / standard error − penalty exceeds somewhere with probability at most alpha.

    `spreads` has, for each way of averaging, the standard deviation of each point's term in the sums.
    """
    if is_simulated(spreads[0].size, alpha):
        # The data's maximum is exchangeable with the simulated ones, so its rank among them is uniform.
        return float(np.sort(_simulated_maxima(spreads, seed))[-math.floor(alpha * (DRAWS + 1))])
    return _union_threshold(spreads[0].size, float(alpha) / len(spreads))


def _union_threshold(size: int, alpha: float) -> float:
    """The least q at which the windows' error probabilities add up to at most alpha. Bisection rounds it up."""
    counts = np.array([scale.count for scale in scales(size)])
    penalties = _penalties(size)
    low = -10.0
    high = 40.0
    while high - low > 1e-9:
        middle = (low + high) / 2
        if 2 * counts @ special.ndtr(-penalties - middle) > alpha:
            low = middle
        else:
            high = middle
    return high


def _simulated_maxima(spreads: Sequence[Floats], seed: int) -> Floats:
    size = spreads[0].size
    rng = stream(seed, _PURPOSE)
    penalties = _penalties(size)
    maxima = np.full(DRAWS, -np.inf)
    inverse_errors = [[total[:, None] ** -0.5 for total in sums_by_scale(spread**2)] for spread in spreads]
    for batch in np.array_split(maxima, 1 + size // 64):  # small enough to stay in the cache
        noise = rng.standard_normal((size, batch.size))
        for spread, inverses in zip(spreads, inverse_errors, strict=True):
            for sums, inverse, penalty in zip(sums_by_scale(noise * spread[:, None]), inverses, penalties, strict=True):
                sums *= inverse
                np.maximum(batch, np.abs(sums, out=sums).max(axis=0) - penalty, out=batch)
    return maxima
