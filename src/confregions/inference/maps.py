"""What clusters and discovery bounds share: observed maps of signed scores, and the resamples to rank them among."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array, Bools, Floats
from ..data.masking import unmasked
from ..engine.ols import OLSFit
from ..engine.run import Job, run
from ..engine.statistic import LARGEST_T, Statistic, TScale
from ..resampling.resamples import Resamples
from ..statistics.classical import classical_statistic, welch_groups
from ..statistics.guard import Guard
from ..statistics.moderation import Moderation, ties_blind_classical_t
from ..statistics.student import t_statistic
from ..wording.info import ResultInfo
from ..wording.safeguards import Safeguards
from ..wording.tests import Compared, compared_classically, missing_in_maps
from .hypotheses import Hypotheses
from .result import MeanResult

_LARGEST_CUSTOM = 1e25  # a user's statistic may be in any units; TFCE's highest power of this is still finite


@dataclass(frozen=True, eq=False)
class SignedMap:
    """Two-sided scores have the sign of the effect. For one side, only positive scores count."""

    scale: TScale
    resamples: Resamples
    observed: Floats  # at the tested coordinates, less the allowance for ties


@dataclass(frozen=True, eq=False)
class Maps:
    """The default result is the weakest of those of the maps `guarded`."""

    hypotheses: Hypotheses
    fit: OLSFit  # of the coordinates inside the mask
    tested: Bools  # among those
    info: ResultInfo
    compared: Compared
    t: Floats  # the classical one, or the user's statistic
    guarded_t: Floats
    classical: SignedMap
    guarded: list[SignedMap]

    @classmethod
    def of(cls, hypotheses: Hypotheses, resamples: Resamples) -> Maps:
        whole = hypotheses.inputs.fitted()
        fit = whole.within_mask
        model = fit.model
        side = hypotheses.side
        inside = np.flatnonzero(whole.dataset.included)
        null = hypotheses.null[inside] if hypotheses.null.ndim else hypotheses.null
        statistic: Statistic[Any]
        if hypotheses.statistic:
            statistic = custom = hypotheses.statistic.part(inside)
            t = custom.of_data(fit)
            compared = Compared(custom.name, caveat=model.approximation)
        else:
            statistic = classical_statistic(model, null, side)
            t = t_statistic(fit, null, welch=welch_groups(model) is not None)
            compared = compared_classically(model)
            compared = replace(compared, note=compared.note + missing_in_maps(model))
        observed = statistic.observed(fit)
        tested = ~np.isnan(observed)
        signs = np.sign(np.nan_to_num(t[tested])) if side.is_two else 1.0
        largest = _LARGEST_CUSTOM if hypotheses.statistic else LARGEST_T

        def signed(statistic: Statistic[Any], resamples: Resamples, observed: Floats) -> SignedMap:
            scale = TScale(statistic.signed(), model, largest)
            return SignedMap(scale, resamples, np.fmax(observed[tested], 0.0) * signs)

        classical = signed(statistic, resamples, observed)
        guarded = [classical]
        guarded_t = t
        if hypotheses.moderate:
            # Moderation finds no more in real maps, so it is used only where the classical t could find nothing.
            is_blind = ties_blind_classical_t(fit, null, resamples)
            moderation = Moderation.for_test(fit, null, resamples) if is_blind else None
            if moderation:
                _, _, lengths = fit.effects.angle(null)
                moderated = replace(classical_statistic(model, null, side), added=moderation.added_shares(lengths))
                guarded = [signed(moderated, resamples, moderated.observed(fit))]
            if guard := Guard.of(fit, resamples):
                bootstrap, scores = guard.for_maps(null, side)
                guarded_t = bootstrap.t_values(scores, model)
                guarded.append(signed(bootstrap, guard.resamples, side.extremeness(scores)))
            compared = replace(compared, safeguards=Safeguards.of(fit, bool(moderation), guard))
        info = ResultInfo.of(whole, side, resamples)
        return cls(hypotheses, fit, tested, info, compared, t, guarded_t, classical, guarded)

    @property
    def inside(self) -> Bools:
        return self.hypotheses.inputs.dataset.included

    @property
    def observed(self) -> list[SignedMap]:
        return list(dict.fromkeys([self.classical, *self.guarded]))

    @property
    def sources(self) -> dict[TScale, Resamples]:
        """What must be resampled."""
        return {signed.scale: signed.resamples for signed in self.observed}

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

    def result_fields(self) -> dict[str, Any]:
        """Those of a `MapResult`."""
        return {
            "info": self.info,
            "estimate": self.shaped(self.fit.effects.estimate),
            "statistic": self.shaped(self.t),
            "statistic_guarded": self.shaped(self.guarded_t),
            "null": self.hypotheses.shaped_null,
            "compared": self.compared,
        }


@dataclass(frozen=True, eq=False, repr=False)
class MapResult(MeanResult):
    estimate: Floats
    statistic: Floats
    statistic_guarded: Floats
    null: float | Floats
    compared: Compared

    @property
    def safeguards(self) -> Safeguards:
        return self.compared.safeguards
