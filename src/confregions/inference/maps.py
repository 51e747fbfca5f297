"""What clusters and discovery bounds share: observed maps of signed scores, and the resamples to rank them among."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array, Bools, Floats
from ..data.dataset import Dataset
from ..data.masking import masked, unmasked
from ..designs.model import Model
from ..engine.ols import NanPolicy, OLSFit, fit_model
from ..engine.run import Job, run
from ..resampling.resamples import Resamples
from ..statistics.classical import Comparison, classical_measures, classical_statistic, welch_groups
from ..statistics.guard import Guard
from ..statistics.moderation import Moderation, ties_blind_classical_t
from ..statistics.student import t_statistic
from ..statistics.t_scale import TScale
from ..wording.safeguards import Safeguards
from .result import ResultInfo
from .tests.options import TestOptions


@dataclass(frozen=True, eq=False)
class SignedMap:
    """A `Comparison` whose two-sided scores have the sign of the effect. For one side, only positive scores count."""

    scale: TScale
    resamples: Resamples
    observed: Floats  # at the tested coordinates


@dataclass(frozen=True, eq=False)
class Maps:
    """The guarded result is the weakest of those of the maps `guarded`."""

    options: TestOptions
    fit: OLSFit  # of the coordinates `inside` the mask
    inside: Bools
    tested: Bools  # among those
    info: ResultInfo
    t: Floats  # the classical one
    guarded_t: Floats
    safeguards: Safeguards
    classical: SignedMap
    guarded: list[SignedMap]

    @classmethod
    def of(cls, dataset: Dataset, inside: Bools, model: Model, options: TestOptions, nan_policy: NanPolicy) -> Maps:
        side = options.side
        null = options.null[inside] if options.null.ndim else options.null
        resamples = options.resamples(model)
        fit = fit_model(masked(dataset, inside), model, nan_policy, classical_measures(model))
        t = guarded_t = t_statistic(fit, null, welch=welch_groups(fit.model) is not None)
        statistic = classical_statistic(fit.model, null, side)
        comparison = Comparison.of(statistic, fit, resamples)
        tested = ~np.isnan(comparison.observed)
        signs = np.sign(t[tested]) if side.is_two else 1.0

        def signed(own: Comparison) -> SignedMap:
            scale = TScale(own.statistic.signed(), fit.model)
            return SignedMap(scale, own.resamples, np.fmax(own.observed[tested], 0.0) * signs)

        classical = signed(comparison)
        guarded = [classical]
        safeguards = Safeguards()
        if options.moderate:
            # Moderation finds no more in real maps, so it is used only where the classical t could find nothing.
            is_blind = ties_blind_classical_t(fit, null, resamples)
            if is_blind and (moderation := Moderation.for_test(fit, null, resamples)):
                statistic = replace(statistic, added=moderation.added_shares(fit.effects.angle(null)[2]))
                guarded = [signed(Comparison.of(statistic, fit, resamples))]
            guard = Guard.of(fit, resamples)
            if guard:
                bootstrap, scores = guard.for_maps(null, side)
                guarded_t = bootstrap.t_values(scores, fit.model)
                guarded.append(signed(Comparison(bootstrap, guard.resamples, side.extremeness(scores))))
            safeguards = Safeguards.of(fit, guarded[0] is not classical, guard)
        info = ResultInfo.of(fit, side, resamples)
        counts = unmasked(info.counts, inside) if info.counts.ndim else info.counts
        info = replace(info, space=dataset.space, counts=counts, n_masked=int(np.count_nonzero(~inside)))
        return cls(options, fit, inside, tested, info, t, guarded_t, safeguards, classical, guarded)

    @property
    def observed(self) -> list[SignedMap]:
        return list(dict.fromkeys([self.classical, *self.guarded]))

    @property
    def sources(self) -> dict[TScale, Resamples]:
        """What must be resampled. Observed maps on one scale share it."""
        return {own.scale: own.resamples for own in self.observed}

    def run(self, jobs: dict[TScale, Job]) -> dict[TScale, Any]:
        results = run(self.fit.dataset, self.fit.model, list(jobs.values()))
        return {scale: results[job] for scale, job in jobs.items()}

    def shaped(self, values: Floats) -> Floats:
        """In the shape of one sample, and NaN where the mask or missing values leave a coordinate out."""
        return np.asarray(self.info.shaped(unmasked(np.where(self.fit.present, values, np.nan), self.inside)))

    def spread(self, values: Array, untested: float) -> Any:
        """The same from one value for each tested coordinate. Integers are `untested` where floats would be NaN."""
        whole = np.full(len(self.inside), untested, values.dtype)
        whole[np.flatnonzero(self.inside)[self.tested]] = values
        return self.shaped(whole[self.inside]) if values.dtype.kind == "f" else self.info.shaped(whole)
