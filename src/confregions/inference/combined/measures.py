"""The measures of one term as one data set, with the statistic that combines them."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Array, Floats
from ...data.chunks.local import LocalChunks
from ...designs.units import Units
from ...engine.chunk_fit import ChunkFit
from ...engine.ols import OLSFit, fit_model
from ...errors import InputError
from ...limits import require_memory
from ...resampling.resamples import Resamples
from ...sides import Side
from ...statistics.classical import classical_statistic
from ...statistics.combination import Combination, Fisher, GuardedHotelling, Hotelling
from ...statistics.guard import Guard, verdict_of
from ...statistics.moderation import Moderation
from ...statistics.student import Refit, least_squares
from ...wording.safeguards import Safeguards
from ...words import in_prose
from ..hypotheses import Hypotheses
from ..plan import Inputs, Member


def require_same_coordinates(parts: Sequence[Inputs]) -> None:
    if len(parts) < 2:
        raise InputError("`combine` needs two or more measures at each coordinate. Give them as `Parts(x=x, y=y)`.")
    first = parts[0].dataset.space
    for other in parts[1:]:
        space = other.dataset.space
        if space.shape != first.shape or not space.index().equals(first.index()):
            raise InputError(
                f"`combine` needs the same coordinates in every part, in the same order, but those of "
                f"{other.member.part} differ from those of {parts[0].member.part}. Bring them to one grid, with one "
                "`mask`."
            )


@dataclass(frozen=True, eq=False)
class _FirstMeasure(Units):
    def values(self, chunk: Array, skip_missing: bool = False) -> Floats:
        return super().values(chunk[: len(self.names)])


class Measures:
    """The measures share their model. A coordinate that one of them lacks is left out of all."""

    def __init__(self, each: Sequence[Hypotheses], member: Member, rule: str) -> None:
        self.each = each
        self.parts = [hypotheses.inputs for hypotheses in each]
        first = self.parts[0]
        self.rule = rule
        self.alpha = each[0].alpha
        self.side = each[0].side
        self.model = replace(first.model, units=Units(first.model.units.names))
        if rule == "hotelling":
            self._require_hotelling()
        values = self._stacked()
        chunks = LocalChunks(values, first.dataset.chunks.workers)
        space = first.dataset.space.without_units()
        dataset = replace(first.dataset, chunks=chunks, values=values, space=space, transformed=None)
        effect = f"{self.model.effect} in {in_prose([str(part.member.part) for part in self.parts])} together"
        model = replace(self.model, units=_FirstMeasure(self.model.units.names), sides={}, effect=effect)
        fitted = functools.cache(lambda: fit_model(dataset, model, "propagate"))
        if member.family_size == 1:
            model = replace(model, facts={label: text for label, text in model.facts.items() if label != "Family"})
        self.inputs = replace(
            first, dataset=dataset, model=model, fitted=fitted, member=member, alternative="two-sided"
        )

    def _require_hotelling(self) -> None:
        if self.model.rank > 1 or not self.side.is_two:
            raise InputError('Hotelling\'s T² is for one contrast, and has no direction. Use `combine="fisher"`.')
        if self.model.df < len(self.parts):
            raise InputError(
                f"Hotelling's T² of {len(self.parts)} measures needs more samples than {self.model.description}. "
                'Use `combine="fisher"`.'
            )

    def _stacked(self) -> Floats:
        size = self.parts[0].dataset.space.size
        require_memory(16 * len(self.parts) * self.model.n * size, "Combining the measures", "Use a smaller `mask`.")
        each = []
        for part in self.parts:
            model = part.fitted().model
            if model.skips_cells:
                raise InputError(
                    f"Part {part.member.part} has missing cells, which `combine` can't skip. Leave those coordinates "
                    'out: give `nan_policy="propagate"`, and in place of `transform="log2"` take the logarithms first.'
                )
            values_of = functools.partial(model.units.values, skip_missing=model.skips_rows)
            each.append(np.hstack(list(part.dataset.chunks.map(values_of))))
        values = np.vstack(each)
        values[:, np.isnan(values).any(axis=0)] = np.nan
        return values

    @property
    def name(self) -> str:
        return "Hotelling's T²" if self.rule == "hotelling" else "Fisher's statistic"

    @cached_property
    def classical(self) -> Combination:
        if self.rule == "hotelling":
            refits = (Refit(self.side, self.model, each.null) for each in self.each)
            return Hotelling(self.model, self.side, tuple(refits))
        statistics = (classical_statistic(self.model, each.null, Side("greater")) for each in self.each)
        return Fisher(self.model, self.side, tuple(statistics))

    def moderated(self, resamples: Resamples) -> Combination | None:
        """Fisher's sum of the moderated t's. T² goes by the measures' covariance, which moderation would blur."""
        if self.rule == "hotelling":
            return None
        statistics = []
        for each in self.each:
            fit = each.inputs.fitted()
            moderation = Moderation.for_test(fit, each.null, resamples)
            if moderation is None:
                return None
            added = moderation.added_shares(fit.effects.angle(each.null)[2])
            statistics.append(least_squares(self.model, each.null, Side("greater"), added))
        return Fisher(self.model, self.side, tuple(statistics))

    def guard(self, resamples: Resamples) -> tuple[Combination, Resamples, Floats] | None:
        """If any measure fails the check: the same combination of all their bootstrap t's, and its observed values."""
        fits = [part.fitted() for part in self.parts]
        if not any(Guard.of(fit, resamples) for fit in fits):
            return None
        guards = [Guard.whatever_the_check(fit, resamples) for fit in fits]
        pairs = [guard.for_maps(each.null, self.side) for guard, each in zip(guards, self.each, strict=True)]
        statistics = tuple(replace(statistic, side=Side("greater")) for statistic, _ in pairs)
        t = [statistic.t_values(scores, self.model) for statistic, scores in pairs]
        if self.rule != "hotelling":
            fisher = Fisher(self.model, self.side, statistics)
            return fisher, guards[0].resamples, fisher.of_t(t)
        hotelling = GuardedHotelling(self.model, self.side, statistics)
        whitening = self.inputs.fitted().measured(functools.partial(_whitening, hotelling))
        return hotelling, guards[0].resamples, hotelling.of_t(t, whitening.T)

    def safeguards(self, is_moderated: bool, guard: tuple[Combination, Resamples, Floats] | None) -> Safeguards:
        """With the verdict of the measure that came out worst."""
        verdicts = [verdict for part in self.parts if (verdict := verdict_of(part.fitted()))]
        worst = max(verdicts, key=lambda verdict: verdict.z - verdict.limit, default=None)
        return Safeguards(self.model.letter, is_moderated, worst, guard[1].count if guard else 0)

    def size(self, fit: OLSFit) -> Floats:
        """The root mean square of the measures' effects, each in its own standard deviations."""
        squares = np.where(fit.present, 0.0, np.nan)
        for each in self.each:
            own = each.inputs.fitted()
            squares += np.square(own.effects.difference(each.null) / np.where(own.varies, own.spreads, np.inf))
        return np.sqrt(squares / len(self.each))


def _whitening(hotelling: GuardedHotelling, fit: ChunkFit) -> Floats:
    return hotelling.whitening(hotelling.fits(fit)).T
