"""The tests' guard: a second, approximate test of the mean. The larger p-value counts, so exactness is kept.

A resampling test is exact for "no effect here", but is read as "the mean differs". That goes wrong where spreads are
unequal, which the wild bootstrap allows for, and where the data are skewed, for which the observed t is lowered.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..designs.model import FEWEST_TO_RESAMPLE, Model
from ..engine.ols import Measure, OLSFit
from ..engine.statistic import Statistic
from ..errors import InputError
from ..resampling.resamples import Resamples
from ..sides import Side
from ..statistics.larger_model import InLargerModel
from ..statistics.refit import least_squares
from ..statistics.ties import rounding_shares
from ..statistics.usual_spreads import lowered_for_spread
from ..statistics.welch import welch_sums
from ..statistics.wild import WildT, needs_own_variances, side_squares
from ..statistics.wild_refit import WildRefit, spreads_differ
from .pools import fourth_powers, permutes_groups
from .skew import lopsidedness, skew_lowered, skew_lowered_f

_WORK = 4 * 10**9  # cells times resamples: within this the guard has as many resamples as the test
_FEWEST = 1999


@dataclass(frozen=True, eq=False)
class TestGuard:
    statistic: Statistic[Any]
    resamples: Resamples
    t: Floats  # as lowered, with its sign
    observed: Floats  # the scores of `t`, for `statistic`; NaN where nothing is tested
    for_spread: bool
    for_skew: bool


def guard_measures(model: Model) -> list[Measure]:
    """What the tests will ask of the fit."""
    permutes = model.scheme.relabelling() is not None
    wanted = {
        lopsidedness: not model.gaussian,
        side_squares: model.scheme.allows_skew or not model.equal_var,
        fourth_powers: not model.gaussian and permutes_groups(model),
        welch_sums: permutes and not model.equal_var,
    }
    return [measure for measure, needed in wanted.items() if needed and model.rank == 1]


def guard_of_tests(fit: OLSFit, null: Floats, side: Side, ties: Floats, resamples: Resamples) -> TestGuard | None:
    """None where the design's declarations, or the data, leave it nothing to do. `resamples` are the exact test's."""
    if fit.model.with_blocks and not fit.model.equal_var:
        with suppress(InputError):  # some contrast doesn't vary within the blocks, or too little is left
            return _within_blocks(fit, fit.model.with_blocks(), null, side, resamples)
    model, rounding = fit.model, _rounding_variance(fit, null, ties)
    refits = model.rank > 1 or model.refits_columns
    wild, t, error = (_refitted if refits else _by_sides)(fit, null, side, rounding)
    if not model.equal_var and wild is None:
        t = lowered_for_spread(t, fit, null)
    lowered = None if model.gaussian else skew_lowered(t, error, fit) if model.rank == 1 else skew_lowered_f(t, fit)
    if model.equal_var and lowered is None:
        return None

    statistic = wild or replace(least_squares(model, null, side), ties=ties)
    guarded = t if lowered is None else lowered
    least = np.minimum(side.extremeness(t), side.extremeness(guarded))
    observed = statistic.score_of(least, fit) - 1e-9  # the allowance for ties
    most = max(_FEWEST, _WORK // (model.n * fit.dataset.space.size * (wild.scheme.width if wild else 1)))
    count = min(max(resamples.count, 9999 if resamples.enumerated else 999), most)
    draws = replace(Resamples.of(wild.scheme if wild else resamples.scheme, count, resamples.guard_seed), exact=False)
    return TestGuard(statistic, draws, guarded, observed, not model.equal_var, lowered is not None)


def _within_blocks(fit: OLSFit, model: Model, null: Floats, side: Side, resamples: Resamples) -> TestGuard | None:
    """Flipping single rows would count the blocks' own effects as noise, and find little."""
    inner = fit.under(model, guard_measures(model))
    own = Resamples.of(model.scheme.for_side(side), resamples.count, resamples.guard_seed)
    guard = guard_of_tests(inner, null, side, rounding_shares(inner, null), own)
    return guard and replace(guard, statistic=InLargerModel(guard.statistic, inner.model))


def _by_sides(fit: OLSFit, null: Floats, side: Side, rounding: Floats) -> tuple[WildT | None, Floats, Floats]:
    """The wild bootstrap, unless it is needless or a formula must do; its t, and that t's denominator."""
    model = fit.model
    own_variances = not model.equal_var and needs_own_variances(fit)
    too_few = not model.scheme.relabelling() and model.sides.sum(axis=1).min() < FEWEST_TO_RESAMPLE
    if model.equal_var or (own_variances and too_few) or (model.compares_groups and model.has_small_part):
        return None, *studentised(fit, null, 1 / np.maximum(fit.df, 1) + rounding)
    wild = WildT(side, model, not own_variances, rounding)
    return wild, *studentised(fit, null, wild.variance(fit) + rounding)


def _refitted(fit: OLSFit, null: Floats, side: Side, rounding: Floats) -> tuple[WildRefit | None, Floats, Floats]:
    """The same for F, and for t where cells are missing."""
    model, (t, error) = fit.model, studentised(fit, null, 1 / np.maximum(fit.df, 1) + rounding)
    t = t if model.rank == 1 else t**2 / model.rank
    if model.equal_var or model.has_small_part:
        return None, t, error
    wild = WildRefit.of(side, model, not spreads_differ(fit), rounding * fit.df if rounding.any() else rounding)
    return wild, np.where(fit.varies, wild.studentised(fit, null), t), error


def studentised(fit: OLSFit, null: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """t and its denominator, for a `variance` in units of the residuals' Σe². NaN where nothing is tested."""
    along, error = fit.effects.along(null), fit.effects.residual_norm * np.sqrt(variance)
    with np.errstate(invalid="ignore", divide="ignore"):
        error = np.where(error > 0, error, np.abs(along) / np.sqrt(3 * fit.counts))  # no spread, but one gap of 2|y|
        return along / error, error


def _rounding_variance(fit: OLSFit, null: Floats, ties: Floats) -> Floats:
    """Δ²/12, over the residuals' Σe²."""
    if not ties.any():
        return ties
    _, cosine, _ = fit.effects.angle(null)
    return np.asarray(np.divide(ties, cosine**2 * fit.df, out=np.zeros(len(ties)), where=fit.varies & (ties > 0)))
