"""Columns with few distinct values, as low counts have. Among many, some resample always separates one perfectly."""

import math
from functools import partial

import numpy as np

from ..arrays import Array, Floats, Ints
from ..designs.model import Model
from ..engine.block_fit import BlockFit
from ..engine.ols import OLSFit

_TOLERANCE = 1e-7  # of a column's size: closer values are equal, even after a subtraction in float32
_LEAST_SHARE = 1e-3  # a smaller rounding variance is mere rounding


def harmless_ties(model: Model) -> float:
    """So many columns of two values per cell are separated perfectly by at most 2% of the resamples, at 4 each."""
    return math.inf if model.n > 300 else min(model.scheme.size, 2**model.n) // 200


def distinct_values(fit: BlockFit) -> Ints:
    """Of each column, summed over the cells of the design."""
    values = fit.residuals if fit.observed is None else np.where(fit.observed, fit.residuals, np.nan)
    cells = (_sorted(values[rows]) for rows in fit.model.cells)
    return np.asarray(sum(~np.isnan(own[0]) + (np.diff(own, axis=0) > _TOLERANCE).sum(axis=0) for own in cells))


def _sorted(values: Floats) -> Floats:
    """Each column, with NaN last. Only sorting along rows is vectorised."""
    rows = np.array(values.T, order="C")
    rows.sort()
    return np.ascontiguousarray(rows.T)


def rounding_shares(fit: OLSFit, null: Floats) -> Floats:
    """ν Δ²/12 over the squared length of a tied column, with Δ the smallest gap between its values; else 0.

    No flip or permutation changes it, so a test that adds Δ²/12 stays exact. It is one 0 if nothing is added.
    """
    if fit.dataset.space.size <= harmless_ties(fit.model):
        return np.asarray(0.0)
    gaps = np.concatenate(list(fit.dataset.blocks.map(partial(_gaps, fit.model), null)))
    _, _, size = fit.effects.angle(null)
    shares = np.maximum(fit.df, 1) * np.divide(gaps, size, out=np.zeros(len(gaps)), where=size > 0) ** 2 / 12
    shares[shares < _LEAST_SHARE] = 0.0
    return shares if shares.any() else np.asarray(0.0)


def _gaps(model: Model, block: Array, null: Floats) -> Floats:
    """The smallest gap between a column's distinct values if it repeats one, else 0."""
    values = model.units.values(block, model.skips_rows) - model.contrast[:, None] / model.contrast_length**2 * null
    mirrored = not len(model.nuisance)  # then the values are ±|y|
    values = _sorted(np.abs(values) if mirrored else values)
    with np.errstate(invalid="ignore"):
        equal, steps = _TOLERANCE * (np.fmax.reduce(values) - (0 if mirrored else values[0])), np.diff(values, axis=0)
    gaps, tied = np.zeros(len(equal)), (steps <= equal).any(axis=0)
    steps = np.vstack([steps[:, tied], 2 * values[:, tied]]) if mirrored else steps[:, tied]
    gaps[tied] = np.where(steps > equal[tied], steps, np.inf).min(axis=0, initial=np.inf)
    return np.where(gaps < np.inf, gaps, 0.0)
