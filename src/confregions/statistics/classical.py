"""The statistic of other tools, for each design."""

from ..arrays import Array, Floats
from ..designs.model import Model
from ..engine.ols import Measure, OLSFit
from ..resampling.scheme import Relabelling
from ..sides import Side
from .student import Refit, StudentT, least_squares
from .welch import WelchT, WelchWithMissing, welch_sums


def classical_statistic(model: Model, null: Floats, side: Side) -> StudentT | WelchT | Refit:
    if groups := welch_groups(model):
        return WelchWithMissing(side, model, null) if model.skips_cells else WelchT(side, null, groups)
    return least_squares(model, null, side)


def classical_measures(model: Model) -> list[Measure]:
    """What the classical statistic will ask of the fit."""
    return [welch_sums] if welch_groups(model) else []


def welch_groups(model: Model) -> Relabelling | None:
    """The two groups, if Welch's t is what is permuted. Within strata it has no form for missing cells."""
    groups = None if model.equal_var else model.scheme.relabelling()
    return None if groups and len(groups.strata) > 1 and model.skips_cells else groups


def textbook_df(fit: OLSFit) -> Array:
    return fit.welch.data_df if fit.welch is not None and fit.model.is_welch else fit.df
