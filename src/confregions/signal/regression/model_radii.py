"""From fitted models and their weights to the radius of each."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...arguments import one_of, probability
from ...arrays import Floats
from ...errors import InputError
from ..noise import Noise, f_ball_squared
from ..signal import Fit, Signal
from .baraud import acceptance_limit, baraud_squared
from .squared_radius import residual_squared


@dataclass(frozen=True, eq=False)
class ModelRow:
    """One row of a ball's table. The radius is infinite where the paper's test of fit rejects the model."""

    family: str
    name: str
    dimension: int
    rss: float  # in the squared units of the radius
    log_weight: float
    radius: float
    fit: Fit = field(repr=False)


def checked_fit_level(method: str, fit_level: float | None, confidence_level: float) -> float | None:
    """The level of the paper's tests of fit, or None for the residual ball, which has no tests."""
    if one_of(method, "method", ["residual", "baraud"]) == "residual":
        if fit_level is not None:
            raise InputError('`fit_level` belongs to `method="baraud"`. Give both, or neither.')
        return None
    fit_level = 0.2 if fit_level is None else float(probability(fit_level, "fit_level"))
    if fit_level >= confidence_level:
        raise InputError(f"`fit_level` ({fit_level:g}) must be below `confidence_level` ({confidence_level:g}).")
    return fit_level


def unsmoothed(signal: Signal, share: float) -> Fit:
    """The whole space, with which every list of fits ends."""
    name = "the data themselves" if signal.groups is None else "the means of the replicates"
    return Fit("no smoothing", name, signal.y.size, 0.0, signal.y.view, share, is_data=True)


def rounding_allowances(signal: Signal, fits: Sequence[Fit]) -> Floats:
    """How far each center, and the root of each RSS, may be from its exact value.

    Every fit is made of orthogonal steps. Their rounding errors don't cancel when y is nearly constant, so this takes
    the worst case for a sum of n terms.
    """
    n = signal.y.size
    rounding = signal.rounding
    return np.array([fit.error + rounding * (4 if fit.is_data else 16 + n / 4) for fit in fits])


def model_radii(
    signal: Signal, fits: Sequence[Fit], beta: float, noise: Noise, fit_level: float | None
) -> tuple[ModelRow, ...]:
    """The radius of each fit; all hold at once, except with probability beta times the sum of the shares."""
    n = signal.y.size
    low = (noise.low / noise.high) ** 2
    dimension = np.array([fit.dimension for fit in fits])
    log_weight = np.array([math.log(beta) + math.log(fit.share) - fit.log_count for fit in fits])
    allowance = rounding_allowances(signal, fits)
    rss = ((np.sqrt([fit.rss for fit in fits]) + allowance) / noise.high) ** 2
    if fit_level is None:
        squared = residual_squared(n, dimension, rss, log_weight, low)
    else:
        squared = np.full(len(fits), math.inf)
        for m, fit in enumerate(fits):
            if rss[m] <= acceptance_limit(n - fit.dimension, fit_level):
                squared[m] = baraud_squared(n, int(fit.dimension), fit_level, log_weight[m], low)
    radii = noise.high * np.sqrt(squared)
    if noise.dof:  # the F ball around the means of replicates needs no interval for σ
        radii[-1] = math.sqrt(f_ball_squared(n, noise.dof, math.exp(log_weight[-1])))
    return tabulate(fits, log_weight, radii + allowance, noise.unit)


def tabulate(fits: Sequence[Fit], log_weights: Floats, radii: Floats, unit: float) -> tuple[ModelRow, ...]:
    return tuple(
        ModelRow(fit.family, fit.name, fit.dimension, float(fit.rss) * unit * unit, weight, radius * unit, fit)
        for fit, weight, radius in zip(fits, log_weights.tolist(), radii.tolist(), strict=True)
    )
