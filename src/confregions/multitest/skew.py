"""Lowering t where skew inflates it. One column can't show its own skew, so the evidence is pooled over all of them.

Skew to the right inflates negative t's, since a sample without its rare large values has a low mean and a small
spread. The constants were set by measuring error and power on real and simulated populations.
"""

import math

import numpy as np

from ..arrays import Floats
from ..engine.block_fit import BlockFit
from ..engine.ols import OLSFit
from ..kernels.asymmetry import asymmetry
from ..statistics.wild import log_variance_ratios, side_squares
from .pools import Pool, fourth_powers, pools_of

_GAIN = 4.0
_SMALL_GAIN, _SMALL_RANGE = 4.0, 2.0
_LEAST_EVIDENCE = 0.1
_LEAST_DIVISOR = 2.0
_MOST_CONTRASTS = 30  # that are fitted to see an F's skew
_ONE_UNIT = 10.0  # log variances further apart than this are in other units


def lopsidedness(fit: BlockFit) -> Floats:
    seen = np.broadcast_to(np.maximum(fit.counts, 1) / fit.model.n, fit.residuals.shape[1]).copy()
    return asymmetry(fit.residuals, fit.model.basis[0], fit.model.sides, seen)


def skew_lowered(t: Floats, standard_error: Floats, fit: OLSFit) -> Floats | None:
    """sign(t) log(1 + κ|t|) / κ, a form of Hall's (1992) correction that never turns back. None without skew."""
    skewed = [(pool, shares) for pool in pools_of(fit, t * standard_error) if (shares := _evidence(fit, pool))]
    if not skewed:
        return None
    smallness, kappa, most_small = _smallness(standard_error, fit.model.df), np.zeros(len(t)), np.zeros(len(t))
    # Permutations already allow for a skew that both groups share.
    ratios = log_variance_ratios(fit)[0] if fit.model.scheme.allows_skew else None
    for pool, shares in skewed:
        small = np.clip(smallness - _usual_smallness(fit, pool), 0, _SMALL_RANGE)
        unlike = 1.0 if ratios is None else ratios[pool.columns[fit.varies]].mean() ** 2
        kappa, most_small = (
            np.maximum(kappa, _kappa(t, small, unlike, fit, pool, shares)),
            np.maximum(most_small, small),
        )
    lowered = np.divide(np.log1p(kappa * np.abs(t)), kappa, out=np.abs(t), where=kappa > 0)
    # The logarithm is so flat that it would hide even an effect far beyond all that skew can cause.
    least = np.where(most_small == 0, np.abs(t) / (_LEAST_DIVISOR + kappa), 0.0)
    return np.asarray(np.sign(t) * np.maximum(lowered, least))


def _evidence(fit: OLSFit, pool: Pool) -> dict[int, float]:
    """For each sign of t that skew inflates, the share of the pool's lopsidedness that is not chance."""
    if not pool.columns.any():
        return {}
    z = fit.measured(lopsidedness)[1][pool.columns]  # about standard normal for any symmetric law, heavy tails too
    shares = {sign: 1 - 1 / max(1.0, 2 * _mean_square(-sign * z)) for sign in (-1, 1)}
    return {sign: share for sign, share in shares.items() if share >= _LEAST_EVIDENCE}


def _kappa(t: Floats, small: Floats, unlike: float, fit: OLSFit, pool: Pool, shares: dict[int, float]) -> Floats:
    (skewness, z), kappa = fit.measured(lopsidedness), np.zeros(len(t))
    for sign, share in shares.items():
        own = np.sign(t) == sign
        size = _GAIN * math.sqrt(_mean_square(-sign * skewness[pool.columns])) * min(1.0, share**3 + unlike)
        against = np.clip(1 - (sign * z[own] + 0.5) / 4, 0, 1)  # less where the column itself leans the way of its t
        kappa[own] = pool.weight * size * share**2 * (share * against + _SMALL_GAIN * small[own])
    return kappa


def skew_lowered_f(f: Floats, fit: OLSFit) -> Floats | None:
    """F, lowered by as much as the largest t² of its contrasts is. None without skew."""
    makers, largest, lowered = list(fit.model.contrasts.values()), np.zeros(len(f)), np.zeros(len(f))
    is_skewed = False
    for make in makers[:: 1 + len(makers) // (_MOST_CONTRASTS + 1)]:
        own = fit.under(make(), [lopsidedness, side_squares, fourth_powers])
        error = own.standard_error if own.welch is None else own.welch.standard_error
        t = np.divide(own.effects.estimate, error, out=np.zeros(len(f)), where=error > 0)
        less = skew_lowered(t, error / own.effects.contrast_length, own)
        is_skewed |= less is not None
        largest, lowered = np.fmax(largest, t**2), np.fmax(lowered, (t if less is None else less) ** 2)
    return f * np.divide(lowered, largest, out=np.ones(len(f)), where=largest > 0) if is_skewed else None


def _mean_square(values: Floats) -> float:
    return float(np.square(np.maximum(values, 0.0)).mean())


def _smallness(standard_error: Floats, df: int) -> Floats:
    """By how many standard deviations a column's log variance is below those of the columns in similar units."""
    known = np.flatnonzero(standard_error > 0)
    known = known[np.argsort(standard_error[known])]
    logs = 2 * np.log(standard_error[known])
    logs -= logs[len(logs) // 2]
    low, high = np.searchsorted(logs, logs - _ONE_UNIT), np.searchsorted(logs, logs + _ONE_UNIT)
    sums = np.cumulative_sum([logs, logs**2], axis=1, include_initial=True)
    mean, square = (sums[:, high] - sums[:, low]) / (high - low)
    smallness = np.zeros(len(standard_error))
    smallness[known] = (mean - logs) / np.sqrt(np.maximum(square - mean**2, 0) + 2 / df)
    return smallness


def _usual_smallness(fit: OLSFit, pool: Pool) -> float:
    """Contrasts cancel much of the skew, unless the rows that weigh most also vary most."""
    if not len(fit.model.nuisance):
        return 1.0
    ratios = 1.0 if fit.welch is None else fit.welch.standard_error[pool.columns] / fit.standard_error[pool.columns]
    return 1.5 / max(1.0, float(np.mean(np.square(ratios)))) ** 4
