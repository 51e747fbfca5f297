"""Bounds for the noncentrality λ of a t statistic, which is Cohen's d over the estimate's standard error at σ = 1."""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats

_HALVINGS = 32
_LARGEST_T = 1e5  # beyond this a bound is in proportion to t, and the saddlepoint is lost to rounding
_AT_ONCE = 2**13  # columns, which then stay in the cache


def normal_score(t: Floats, noncentrality: Floats | float, df: Floats) -> Floats:
    """Φ⁻¹ of the noncentral t's distribution function, by its saddlepoint (Broda and Paolella 2007).

    t is (Z + λ) / S, where df · S² is χ². SciPy's exact form is too slow to invert at every voxel.
    """
    product = t * noncentrality
    total = t * t + df
    s = (product + np.sqrt(product * product + 4 * df * total)) / (2 * total)  # the likeliest S and Z that give t
    z = t * s - noncentrality
    root = np.copysign(np.sqrt(z * z + df * (s * s - 1 - 2 * np.log(s))), z)
    return np.asarray(root + np.log(z * np.sqrt(1 + product * s / (2 * df)) / root) / root)


class Excess(NamedTuple):
    """The variance of t is about 1 + λ² / (2 df) for Gaussian errors. Other laws add `tails` · λ² + `skew` · |λ|.

    Nothing is added at λ = 0, so whether a bound is above zero depends on t and its critical value alone.
    """

    tails: Floats
    skew: Floats
    outliers: Floats  # the part of `tails` that Gaussian errors would seldom give by chance
    long_tail: Floats  # the skewness of the estimate, if its long tail is the upper one

    def raised(self, critical: Floats, t: Floats) -> Floats:
        """Near t = 0 the standard deviation hardly matters, and t has the estimate's own long tail.

        This is Cornish and Fisher's first term for Z − tS. It is gone by a third of the critical value.
        """
        return np.asarray(critical + self.long_tail * np.maximum(critical * (critical - 3 * t.clip(0)) - 1, 0) / 6)

    def at(self, noncentrality: Floats, t: Floats) -> Floats:
        """One factor λ is kept between 0 and t, except for outliers, which may have drawn t itself toward zero."""
        size = np.clip(noncentrality * np.sign(t), 0, np.abs(t))
        of_outliers = self.outliers * np.minimum(noncentrality, 0) ** 2
        return np.asarray(np.maximum(size * self.tails * np.abs(noncentrality), of_outliers) + size * self.skew)


def lower_bounds(t: Floats, df: Floats, critical: Floats, excess: Excess) -> Floats:
    """The least λ, up to t, whose normal score is within `critical` of its standard deviations."""
    scale = np.fmax(1, np.abs(t) / _LARGEST_T)
    columns = np.broadcast_arrays(t / scale, df, excess.raised(critical, t), *excess)
    pieces = [[values[at : at + _AT_ONCE] for values in columns] for at in range(0, len(t), _AT_ONCE)]
    with np.errstate(invalid="ignore", divide="ignore"):  # for the columns without an estimate
        bounds = np.concatenate([_bisect(t, df, critical, Excess(*rest)) for t, df, critical, *rest in pieces])
    return np.asarray(scale * bounds)


def _bisect(t: Floats, df: Floats, critical: Floats, excess: Excess) -> Floats:
    error = np.sqrt(1 + t * t / (2 * df))

    def bound(share: Floats) -> Floats:
        """It goes from t to −∞ as `share` goes from 0 to 1."""
        return t - error * share / (1 - share)

    outside = np.ones(len(t))
    for halving in range(1, _HALVINGS + 1):
        trial = outside - 0.5**halving
        value = bound(trial)
        variance = 1 + excess.at(value, t) / (1 + value * value / (2 * df))
        outside = np.where(normal_score(t, value, df) > critical * np.sqrt(variance), trial, outside)
    return bound(outside)
