"""Standard errors that don't assume equal variances: HC2, with Satterthwaite's degrees of freedom."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..designs.model import Model
from .gaps import ObservedRows

_TINY_WEIGHT = 1e-13  # added to the weights, so that a group outside the contrast has its variance measured too


@dataclass(frozen=True, eq=False)
class Welch:
    standard_error: Floats
    data_df: Floats  # for two groups, Welch's own
    design_df: Floats | float  # as if variances were equal (Bell and McCaffrey 2002)
    effect_df: Floats | float  # of an F's numerator (Box 1954)

    @property
    def df(self) -> Floats:
        return np.minimum(self.data_df, self.design_df)


def variance_weights(model: Model) -> Floats:
    """HC2 is Σ a_i r_i², with a row of a for each of the model's parts. It turns F into Brown and Forsythe's."""
    weights = model.share_of_effect / (1 - model.leverage) + _TINY_WEIGHT / model.n
    return np.asarray(model.parts * weights * model.contrast_length**2 / model.rank)


def incomplete_sums(model: Model, residuals: Floats, rows: ObservedRows) -> Floats:
    """For each part and column, with a column's own a: Σ a e², its mean for equal variances, and its df."""
    free = (1 - rows.leverage) * rows.observed
    weights = (
        (rows.share_of_effect / (1 - rows.leverage) + _TINY_WEIGHT / model.n) * rows.contrast_length**2 / model.rank
    )
    terms = weights * residuals**2, weights * free, weights**2 * free
    squares, means, spreads = (np.einsum("pi,ik->pk", model.parts * 1.0, term) for term in terms)
    return np.array([squares, means, np.divide(means**2, spreads, out=np.ones(means.shape), where=spreads > 0)])


def welch_of(model: Model, length: Floats, parts: Floats, incomplete: Floats | None) -> Welch:
    """From each column's residual length and `variance_weights @ e²`, or with missing cells its `incomplete_sums`."""
    weights = variance_weights(model)
    design_df: Floats | float
    if incomplete is None:
        design_df = _design_df(model, weights.sum(axis=0))
        dfs = part_dfs(model)
    else:
        parts, means, dfs = incomplete
        design_df = _satterthwaite(means, dfs, 1.0)
    error = length * np.sqrt(parts.sum(axis=0))
    data_df = _satterthwaite(parts, dfs, design_df)
    numerator_df = _effect_df(model, parts) if model.rank > 1 else 1.0
    return Welch(error, data_df, design_df, numerator_df)


def part_dfs(model: Model) -> Floats:
    """The degrees of freedom of each part's variance, as a column."""
    return np.array([[_design_df(model, weights)] for weights in variance_weights(model)])


def _satterthwaite(parts: Floats, dfs: Floats, otherwise: Floats | float) -> Floats:
    spread = (parts**2 / dfs).sum(axis=0)
    return np.asarray(np.divide(parts.sum(axis=0) ** 2, spread, out=np.full(len(spread), otherwise), where=spread > 0))


def _effect_df(model: Model, parts: Floats) -> Floats:
    """tr(Ω)² / tr(Ω²), for the covariance Ω of the tested products if each part has one variance."""
    tested = model.basis[: model.rank]
    shapes = np.array([(tested[:, rows] @ tested[:, rows].T).ravel() for rows in model.parts])
    shapes /= (model.parts @ model.share_of_effect).clip(1e-30)[:, None]
    squares = np.einsum("pk,pk->k", parts, np.einsum("pr,rk->pk", shapes @ shapes.T, parts))
    return np.asarray(np.divide(parts.sum(axis=0) ** 2, squares, out=np.ones(len(squares)), where=squares > 0))


def _design_df(model: Model, weights: Floats) -> float:
    """tr(AM)² / tr(AMAM), for A = diag(weights) and M = I − QᵀQ, without an n × n matrix."""
    weights = weights / weights.max()
    overlap = (model.basis * weights) @ model.basis.T
    return float((weights @ (1 - model.leverage)) ** 2 / (weights**2 @ (1 - 2 * model.leverage) + (overlap**2).sum()))
