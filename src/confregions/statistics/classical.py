"""What a resampled t test compares, whatever it then makes of the maps, and the statistic of other tools."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..arrays import Floats
from ..designs.model import Model
from ..engine.ols import Measure, OLSFit
from ..engine.statistic import Statistic
from ..resampling.resamples import Resamples
from ..resampling.scheme import Relabelling
from ..sides import Side
from .gappy_welch import WelchWithMissing
from .refit import Refit
from .student import StudentT
from .welch import WelchT, welch_sums

_STRATA = " Within strata, a score statistic with a robust variance stood in for Welch's t."


@dataclass(frozen=True, eq=False)
class Comparison:
    statistic: Statistic[Any]
    resamples: Resamples
    observed: Floats  # less the allowance for ties; NaN where nothing is tested

    @classmethod
    def of(cls, statistic: StudentT | WelchT | Refit, fit: OLSFit, resamples: Resamples) -> Comparison:
        return cls(statistic, resamples, statistic.observed(fit))


def classical_statistic(model: Model, null: Floats, side: Side) -> StudentT | WelchT | Refit:
    """That of other tools."""
    if groups := welch_groups(model):
        return WelchWithMissing(side, model, null) if model.skips_cells else WelchT(side, null, groups)
    return Refit(side, model, null) if model.scheme.moves_directions or model.refits_columns else StudentT(side, null)


def classical_name(model: Model) -> str:
    return "Welch's t" if welch_groups(model) else model.letter


def classical_note(model: Model) -> str:
    """For the methods, where what was compared is not quite the statistic that is reported."""
    groups = welch_groups(model)
    return _STRATA if groups and groups.strata[1:] else ""


def classical_measures(model: Model) -> list[Measure]:
    """What the classical statistic will ask of the fit."""
    return [welch_sums] if welch_groups(model) else []


def welch_groups(model: Model) -> Relabelling | None:
    groups = None if model.equal_var else model.scheme.relabelling()
    return None if groups and groups.strata[1:] and model.skips_cells else groups
