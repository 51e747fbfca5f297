"""The guard: where the check of a design's assumption fails, a result must pass a bootstrap-t as well.

It is approximate. It only widens an interval or raises a p-value, so what is exact stays so.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats
from ..data.chunks.threads import serial_blas
from ..engine.ols import OLSFit
from ..engine.pooling import FEWEST_TO_POOL, far_beyond_the_rest, usual_spreads
from ..engine.run import Job
from ..resampling.resamples import Resamples
from ..sides import Side
from .bootstrap_t import BootstrapT, bootstrap_of, rounded
from .check import Verdict, check
from .guard_maxima import Largest, LargestT, Margins
from .prior import prior_of

_ADDED_SHARE = 2.0  # of the usual variance
_MANY_SAMPLES = 40  # with more samples a column needs less help from the others, so the share falls as 1/n
_TAIL = 0.001  # maps are scaled to Student's t at this tail probability, the usual threshold for clusters

# These only bound the work.
_MOST_DRAWS = 3999
_FEWEST_DRAWS = 499
_PRODUCTS = 3 * 10**9
_PILOT_WEIGHTS = 2**26  # bytes


def verdict_of(fit: OLSFit) -> Verdict | None:
    return fit.derived(check, lambda: check(fit))


@dataclass(frozen=True, eq=False)
class Guard:
    """The bootstrap-t of one fit, which its bands, tests, clusters and discovery bounds share."""

    fit: OLSFit
    statistic: BootstrapT
    job: Job  # its result goes to `margins`

    @classmethod
    def of(cls, fit: OLSFit, resamples: Resamples) -> Guard | None:
        """None where the check passes. `resamples` are the exact test's."""
        verdict = verdict_of(fit)
        if verdict is None or not verdict.fails:
            return None
        return cls.whatever_the_check(fit, resamples)

    @classmethod
    def whatever_the_check(cls, fit: OLSFit, resamples: Resamples) -> Guard:
        count = _MOST_DRAWS if resamples.enumerated else resamples.count
        return fit.derived(("guard", count, resamples.guard_seed), lambda: cls._of(fit, count, resamples.guard_seed))

    @classmethod
    def _of(cls, fit: OLSFit, count: int, seed: int) -> Guard:
        model = fit.model
        scheme = bootstrap_of(model)
        size = fit.dataset.space.size
        added_spread = _added_spread(fit)
        statistic = BootstrapT(
            Side("two-sided", model.rank), model, scheme, added_spread, _has_no_outlier(fit, added_spread)
        )
        # Setting up a refit costs about as much as 50 columns for each of its directions.
        affordable = _PRODUCTS // (model.n * scheme.width * (size + 50 * scheme.width))
        draws = Resamples.of(scheme, max(_FEWEST_DRAWS, min(count, affordable, _MOST_DRAWS)), seed)
        return cls(fit, statistic, Job(statistic, replace(draws, exact=False), LargestT(fit.varies)))

    @property
    def resamples(self) -> Resamples:
        return self.job.resamples

    def margins(self, largest: Largest, side: Side) -> Margins:
        errors = self._errors(largest.spreads, moderated=False), self._errors(largest.spreads, moderated=True)
        return Margins.of(largest, errors, side, self.fit.model.n_samples)

    def for_maps(self, null: Floats, side: Side) -> tuple[BootstrapT, Floats]:
        """One statistic for whole maps, and its observed scores, with their signs.

        Each tail is scaled to Student's, so that a heavy one doesn't hide effects of the other sign. The statistic is
        moderated unless the classical one would give narrower intervals, as it does where units differ widely.
        """
        fit = self.fit
        columns, sample = fit.sample
        varies = fit.varies[columns]
        rows = self.resamples.take(0, min(_FEWEST_DRAWS, 1 + _PILOT_WEIGHTS // self.resamples.scheme.row_bytes)).matrix
        if side.rank == 1:
            student = float(Side("greater").t_at(_TAIL, fit.model.df))
        else:
            student = math.sqrt(side.t_at(_TAIL, fit.model.df))
        spreads = fit.derived(BootstrapT.spreads, self._measure_spreads)
        statistic = replace(self.statistic, side=side, is_for_maps=True)
        with serial_blas():
            pilot = statistic.part(columns).prepare(sample).take(np.flatnonzero(varies))
            effects, variances = statistic.refit(pilot.values, pilot.squares, rows)
        candidates = []
        for moderated in (True, False):
            t = (effects / np.sqrt(variances + pilot.added_variance if moderated else variances)).ravel()
            levels = [1 - _TAIL, _TAIL if side.rank == 1 else 1 - _TAIL]
            tails = rounded(np.abs([_quantile(t, level) for level in levels]).clip(1e-3))
            errors = self._errors(spreads, moderated=moderated)
            log_width = np.log(tails).mean() + np.log(errors[columns][varies]).mean()
            chosen = replace(statistic, added_spread=statistic.added_spread * moderated, gains=tuple(student / tails))
            candidates.append((log_width, errors, chosen))
        _, errors, statistic = min(candidates, key=lambda candidate: candidate[0])
        return statistic, statistic.scaled(fit.effects.difference(null) / errors)

    def _measure_spreads(self) -> Floats:
        """This takes a pass over the data. The result depends on the fit alone, so all its guards share it."""
        plain = replace(self.statistic, added_spread=np.asarray(0.0), has_no_outlier=np.asarray(True))
        return self.fit.measured(plain.spreads)

    def _errors(self, spreads: Floats, *, moderated: bool) -> Floats:
        """The denominators of t, or of √F. A column that shows no spread, and has none added, gets a t of 0."""
        effects = self.fit.effects
        spreads = np.hypot(spreads * effects.residual_norm, self.statistic.added_spread * moderated)
        return np.asarray(np.where(spreads > 0, spreads, np.inf) * effects.contrast_length * self.fit.model.rank**0.5)


def _quantile(values: Floats, level: float) -> float:
    """As `np.quantile`, which is several times slower. The values are reordered."""
    place, fraction = divmod(level * (len(values) - 1), 1)
    values.partition(int(place))
    below = values[int(place)]
    return float(below + fraction * (values[int(place) + 1 :].min() - below))


def _added_spread(fit: OLSFit) -> Floats:
    """Return √a for each column, where a is the variance that is added in the denominator of the bootstrap-t.

    With few columns the pooled variance is unreliable, so its weight is in proportion to their number. Each column then
    also adds its variance divided by its degrees of freedom, since a resample of tied values may have no spread.
    """
    spreads = fit.spreads
    prior = prior_of(fit, spreads, fit.df) if fit.dataset.holds_log_counts else None
    usual = np.nan_to_num(prior.spread) if prior else usual_spreads(spreads, fit.spreads_without_largest)
    share = _ADDED_SHARE * min(1.0, _MANY_SAMPLES / fit.model.n_samples)
    if usual.any():
        return math.sqrt(share) * usual
    share *= (np.count_nonzero(spreads) - 1) / (FEWEST_TO_POOL - 1)
    pooled = math.sqrt(share) * np.median(spreads[fit.varies])
    return np.where(fit.varies, np.hypot(pooled, spreads / np.sqrt(np.maximum(fit.df, 1))), spreads.max())


def _has_no_outlier(fit: OLSFit, added_spread: Floats) -> Bools:
    """Mark all columns but those whose standard deviation an outlier puts far beyond the others.

    Such a column is left out of the resamples, and its interval is wide anyway. Other heavy-tailed columns stay in,
    since the guard's critical values must allow for them.
    """
    has_outlier = np.zeros(len(added_spread), np.bool_)
    has_outlier[[cell.column for cell in fit.diagnostics.outliers]] = True
    return ~(has_outlier & far_beyond_the_rest(fit.spreads / added_spread)) if has_outlier.any() else ~has_outlier
