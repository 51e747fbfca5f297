"""The band's guard against skew and unequal spread. It is approximate, and only widens; see docs/guarantees.md.

A band misses where a column's sample lacks its rare large values. That column looks harmless, but others did catch
such values, and leaving rows out shows what missing them does.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from ..arrays import Bools, Floats
from ..designs.model import Model
from ..engine.ols import OLSFit
from ..engine.reducers import Reducer
from ..engine.run import Job
from ..kernels.weights import Weights
from ..resampling.resamples import Resamples, largest
from ..sides import Side
from ..statistics.subsample_error import SubsampleError, subsampling
from ..statistics.usual_spreads import UsualSpreads
from .gaussian_cap import bonferroni_t

_MOST_DRAWS, _FEWEST_DRAWS = 299, 39  # fewer from 10,000 samples on, where little is left to guard against
# Set by measuring coverage and width on real and simulated populations; benchmarks/guards.py does so.
_DRAWN_SLOPE, _FINAL_SLOPE, _BELOW_EXACT = 0.9, 0.87, 0.4  # multiples of Bonferroni's t
_EXCESS_SHARE, _MOST_SHARE = 0.85, 1.3
_FLOOR, _HIGHEST_FLOOR = 1.05, 1.25  # multiples of the subsamples' t, and of the exact critical value
_CAP = 1.1  # Gaussian columns keep the subsamples' t below about this multiple of Bonferroni's
_USUAL = Fraction(1, 20)


@dataclass(frozen=True, eq=False)
class Guard:
    """Two numbers per subsample, which serve any level."""

    model: Model
    subsamples: Resamples
    largest_t: Floats  # on the scale of a t with the sample's degrees of freedom
    largest_excess: Floats  # in the units of the data
    loses_spread: Bools  # the columns that are constant, or were in some subsample: their t says nothing
    standard_error: Floats
    seen: Floats  # each column's share of cells that are not missing
    excess_share: Floats
    bonferroni: Callable[[Fraction], float]
    usual: UsualSpreads | None  # where subsamples can't show the spreads: in tiny groups, and with gaps

    def half_width(self, alpha: Fraction, critical_value: float) -> Floats:
        error, bonferroni = self.standard_error, max(0.0, self.bonferroni(alpha))
        t, excess = self._threshold(self.largest_t, alpha), self._threshold(self.largest_excess, alpha)
        # With few samples the exact critical value is far above Bonferroni's, and the excess must go on top of it.
        base = max(_FINAL_SLOPE * bonferroni, critical_value - _BELOW_EXACT * bonferroni) * error
        excess_here = excess / np.sqrt(self.seen)
        # The excess is that of the columns in the largest units. The cap has no unit, and opens with the tails.
        tails = self._threshold(self.largest_t, _USUAL) / (_CAP * self.bonferroni(_USUAL))
        opening = 1.0 if self.model.gaussian else max(1.0, tails) ** 2
        capped = np.minimum(base + self.excess_share * excess_here, _CAP * opening * t * error)
        # A contrast cancels much of the skew. One sample's smooth curves leave little excess, so they need this too.
        floor = 0.0 if len(self.model.nuisance) else min(_FLOOR * t, _HIGHEST_FLOOR * critical_value) * error
        if self.usual is not None and bonferroni:
            floor = np.maximum(floor, self.usual.widening(bonferroni, self.model.df) * critical_value * error)
        return np.maximum(floor, np.where(self.loses_spread, base + excess_here, capped))

    def _threshold(self, values: Floats, alpha: Fraction) -> float:
        return largest(values, max(0, self.subsamples.allowed(alpha)))


def guard_job(fit: OLSFit, side: Side, seed: int) -> Job | None:
    """None where the subsamples would have no spread to measure, as at 2 against 2, or all is declared."""
    if fit.model.gaussian and fit.model.equal_var:
        return None
    model, n_varying, scheme = fit.model, int(fit.varies.sum()), subsampling(fit.model)
    draws = min(_MOST_DRAWS, max(_FEWEST_DRAWS, 3 * 10**6 // model.n))
    statistic, subsamples = SubsampleError(side, model, scheme.strata), Resamples.of(scheme, draws, seed)
    pilot = Resamples.of(scheme, min(draws, 1 + 2**16 // model.n), seed)
    df = float(statistic.omissions(pilot.take(0, pilot.count).matrix).df.mean())
    if df < 0.5 or scheme.size == 1 or not n_varying:
        return None
    slope = _DRAWN_SLOPE * bonferroni_t(_USUAL, df, n_varying, side.is_two)
    return Job(statistic, subsamples, _Records(fit.varies, slope, df), max(1, 2**20 // model.n))


def guard_of(fit: OLSFit, side: Side, job: Job, resampled: tuple[Floats, Floats, Bools]) -> Guard:
    tails, excess, flat = resampled
    df, seen = fit.model.df, np.maximum(fit.counts, 1) / fit.model.n
    bonferroni = partial(bonferroni_t, df=df, n_coordinates=int(fit.varies.sum()), two_sided=side.is_two)
    t = np.abs(special.stdtrit(df, tails.clip(1e-100)))
    # Unequal spread raises the variance or costs degrees of freedom. Then the excess is no rare event.
    error, share = fit.standard_error, np.asarray(_EXCESS_SHARE)
    if fit.welch is not None:
        ratios = np.divide(fit.welch.standard_error, error, out=np.ones(len(error)), where=error > 0) ** 2
        ratios *= np.maximum(1.0, fit.welch.design_df / fit.welch.data_df)
        share = (_EXCESS_SHARE * np.maximum(ratios, ratios[fit.varies].mean())).clip(_EXCESS_SHARE, _MOST_SHARE)
    model = fit.model
    by_formula = model.refits_columns or (model.has_small_part and not model.scheme.relabelling())
    usual = UsualSpreads.of(fit) if by_formula and not model.equal_var else None
    return Guard(model, job.resamples, t, excess, flat | ~fit.varies, error, seen, share, bonferroni, usual)


@dataclass(frozen=True, eq=False)
class _Records(Reducer[tuple[Floats, Bools]]):
    keep: Bools
    slope: float
    df: float
    per_column = ("keep",)

    def reduce(self, statistic: Any, state: Any, weights: Weights, known: Any) -> tuple[Floats, Bools]:
        records, flat = known[0].copy() if known else np.zeros((2, len(weights))), np.zeros(len(self.keep), np.bool_)
        flat[self.keep] = statistic.records(state, np.flatnonzero(self.keep), weights, self.slope, records)
        return records, flat

    def merge(self, left: tuple[Floats, Bools], right: tuple[Floats, Bools]) -> tuple[Floats, Bools]:
        return np.maximum(left[0], right[0]), np.concatenate([left[1], right[1]])

    def result(self, collected: list[Any], resamples: Resamples) -> tuple[Floats, Floats, Bools]:
        records, flat = zip(*collected, strict=True)
        # To 32 bits, so that the order of a sum, which differs between the plain and compiled forms, doesn't show.
        fractions, exponents = np.frexp(np.hstack(records))
        ratio, excess = np.ldexp(np.rint(fractions * 2.0**32), exponents - 32)
        return special.stdtr(self.df, -ratio), excess, np.logical_or.reduce(flat)
