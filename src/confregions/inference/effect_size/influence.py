"""How the rows move Cohen's d: that gives the dependence between its errors, and what tails and skew add to them."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...engine.chunk_fit import ChunkFit
from ...engine.ols import OLSFit
from ...engine.statistic import LinearStatistic
from ...statistics.bootstrap_t import rounded
from .noncentral import Excess

# A small sample seldom holds the rare values that make up its law's skewness and kurtosis: 40 draws from Student's t₅
# show about a third of its kurtosis on average. So what the residuals show counts three times.
_UNSEEN = 3


@dataclass(frozen=True, eq=False)
class Influence(LinearStatistic):
    """The standardised residuals of Cohen's d (Bowring et al. 2021), as columns of length one.

    A row moves the mean by its residual, and the standard deviation by its squared residual.
    """

    def prepare(self, fit: ChunkFit) -> Floats:
        effects = fit.effects
        varies = effects.residual_norm > 0
        squares = fit.residuals**2 - 1 / np.maximum(fit.counts, 1)
        if fit.observed is not None:
            squares *= fit.observed
        basis = fit.model.basis
        squares -= basis.T @ (basis @ squares)
        # For Gaussian errors, the spread's part of the error is t / √(2 df) times the mean's.
        ratio = np.zeros(len(varies))
        np.divide(effects.estimate / effects.contrast_length, np.sqrt(2) * effects.residual_norm, ratio, where=varies)
        return self.side.oriented(_unit(fit.residuals - ratio * _unit(squares)))


def _unit(columns: Floats) -> Floats:
    """The columns at length one, or zero where they are only rounding."""
    lengths = np.linalg.norm(columns, axis=0)
    return np.asarray(columns / np.where(lengths > 1e-8, lengths, np.inf))


def excess_of(fit: OLSFit, sign: int, allows_skew: bool) -> Excess:
    """For the lower bounds of `sign` times d. By the delta method, `tails` is the excess kurtosis over 4n.

    An estimate is too far from zero if its column lacks the rare values, which only the other columns show. It is too
    near zero if its column has them.
    """
    counts = np.maximum(fit.counts, 1)
    is_toward_zero = sign * fit.effects.estimate > 0
    pooled, own = kurtosis_of(fit)
    beyond_chance = np.maximum(own - 2 * np.sqrt(24 / counts), 0)  # two standard errors, for Gaussian errors
    skew = sign * rounded(fit.measured(_cumulants)[0]) * allows_skew
    pooled_skew = skew[fit.varies].mean()
    return Excess(
        tails=_UNSEEN * np.where(is_toward_zero, pooled, own) / (4 * counts),
        skew=_UNSEEN * np.where(is_toward_zero, -np.minimum(skew, pooled_skew), skew).clip(0),
        outliers=_UNSEEN * beyond_chance / (4 * counts),
        long_tail=np.maximum(skew, pooled_skew).clip(0),
    )


def kurtosis_of(fit: OLSFit) -> tuple[float, Floats]:
    """The mean excess of all columns, and each one's own. Light tails earn nothing."""
    each = rounded(fit.measured(_cumulants)[1])
    return max(0.0, float(each[fit.varies].mean())), np.maximum(each, 0)


def _cumulants(fit: ChunkFit) -> Floats:
    """The covariance of each column's t with its s² / σ² (for a mean, skewness / √n), and its excess kurtosis."""
    df = np.maximum(fit.df, 1)
    squares = np.square(fit.residuals)
    direction = fit.combine(np.zeros(squares.shape[1]), np.ones(squares.shape[1]))
    third = (direction * squares * fit.residuals).sum(axis=0) * np.sqrt(df)
    fourth = fit.counts * np.square(squares).sum(axis=0) * (df + 2) / df - 3
    # A residual mixes its error with the others, which hides all but about (df / n)² of either.
    return np.asarray(np.array([third, fourth]) * (fit.counts / df) ** 2)
