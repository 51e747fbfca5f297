"""How far the estimate moves when a third of the rows is left out, against the spread that the others show."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..designs.model import Model, membership
from ..engine.block_fit import BlockFit
from ..engine.statistic import Statistic
from ..kernels.columns import columns_of, padded
from ..kernels.interpreted import Patience
from ..kernels.lanes import BUNDLE
from ..kernels.subsamples import FLAT, Omissions, largest_errors
from ..kernels.weights import Weights
from ..resampling.permutations import Permutations
from ..sides import Side

_PATIENCE = Patience(largest_errors)
_MOST_ROWS = 2000  # for the kernel; beyond, its terms outgrow the cache, and matrix products are quicker
_KEPT = 2 / 3  # about the share of distinct rows in a bootstrap sample


def subsampling(model: Model) -> Permutations:
    """+1 keeps a row. Each cell of the design loses a third or, if cells are small, each side of the effect."""
    parts = model.cells
    if min(map(len, parts)) < 3:
        parts = tuple(rows for rows in map(np.flatnonzero, (model.contrast > 0, model.contrast <= 0)) if len(rows))
    kept = np.zeros(model.n, np.bool_)
    for rows in parts:
        kept[rows[: round(_KEPT * len(rows))]] = True
    return Permutations(model.n, kept, parts)


@dataclass(frozen=True, eq=False)
class SubsampleError(Statistic[tuple[Floats, Floats]]):
    """The score is m / s: the change of the estimate and the kept rows' spread, both for errors of variance 1."""

    side: Side
    model: Model
    parts: tuple[Ints, ...]

    def prepare(self, fit: BlockFit) -> tuple[Floats, Floats]:
        """The unit residuals, and what one unit of them is in the estimate."""
        return self.side.oriented(fit.residuals), fit.effects.residual_norm * fit.effects.contrast_length

    def values(self, state: tuple[Floats, Floats], weights: Array) -> Floats:
        return _ratios(*self._errors_and_spreads(state[0], weights, self.omissions(weights)))

    def _errors_and_spreads(self, residuals: Floats, signs: Array, own: Omissions) -> tuple[Floats, Floats]:
        sums = self._kept_sums(signs, own.coefficients[:, None] * residuals)
        left = (signs > 0).astype(np.float64) @ residuals**2 - np.einsum("bp,pbk->bk", own.fitted, sums**2)
        error = (np.abs(sums.sum(axis=0)) if self.side.is_two else sums.sum(axis=0)) * own.gain[:, None]
        return error, np.sqrt(np.where(left > FLAT, left, 0.0) / own.df[:, None])

    def _kept_sums(self, signs: Array, columns: Floats) -> Floats:
        """Shaped (part, subsample, column)."""
        return np.array([(signs.take(rows, axis=1) > 0).astype(np.float64) @ columns[rows] for rows in self.parts])

    def omissions(self, signs: Array) -> Omissions:
        basis, free = self.model.basis, 1 - self.model.leverage
        # A residual has variance 1 − h, and is of no use at a leverage of 1.
        coefficients = np.where(free > 1e-9, basis[0] / np.sqrt(np.maximum(free, 1e-9)), 0.0)
        coefficients[np.abs(coefficients) < 1e-12 * np.abs(coefficients).max()] = 0.0
        sums = self._kept_sums(signs, np.vstack([free, coefficients**2, coefficients * basis]).T).swapaxes(0, 1)
        freedom, squares, overlaps = sums[..., 0], sums[..., 1], sums[..., 2:]
        fitted = np.divide(1, squares, out=np.zeros(squares.shape), where=squares > 0)
        # For errors of variance 1: the variance of the change, and the expectation of the sum of squares that is left.
        variance = squares.sum(axis=1) - (overlaps.sum(axis=1) ** 2).sum(axis=1)
        df = (freedom - (squares - (overlaps**2).sum(axis=2)) * fitted).sum(axis=1)
        ends = np.cumsum([np.count_nonzero(signs[0, rows] < 0) for rows in self.parts])
        length, gain = max(1.0, float(np.linalg.norm(coefficients))), np.maximum(variance, 1e-12) ** -0.5
        return Omissions(ends, membership(self.parts), coefficients, length, fitted, gain, np.maximum(df, 1e-12))

    def records(
        self, state: tuple[Floats, Floats], keep: Ints, weights: Weights, slope: float, records: Floats
    ) -> Bools:
        """Raise `records` as `largest_errors` does. Returns which columns of `keep` were left with no spread."""
        (residuals, scales), n = state, self.model.n
        own = weights.derived(Omissions, lambda: self.omissions(weights.matrix))
        if n > _MOST_ROWS or _PATIENCE.allows(lambda: 4e-8 * len(weights) * len(keep) * (1 + n / 100)):
            error, spread = self._errors_and_spreads(residuals.take(keep, axis=1), weights.matrix, own)
            largest = np.max([_ratios(error, spread), (error - slope * spread) * scales[keep]], axis=2, initial=0)
            np.maximum(records, largest, out=records)
            return np.asarray((spread == 0).any(axis=0))
        places = weights.derived(largest_errors, lambda: self._places(weights.matrix))
        columns, lanes = columns_of(residuals, keep, two_sided=self.side.is_two), padded(keep)
        flat = np.zeros(len(lanes), np.bool_)
        largest_errors(columns, scales[lanes].clip(1e-300), own, places, slope, records, flat)
        return flat[: len(keep)]

    def _places(self, signs: Array) -> Ints:
        dropped = [rows[np.nonzero(signs[:, rows] < 0)[1]].reshape(len(signs), -1) for rows in self.parts]
        return np.hstack(dropped) * 2 * BUNDLE


def _ratios(error: Floats, spread: Floats) -> Floats:
    return np.asarray(np.divide(error, spread, out=np.zeros_like(error), where=spread > 0))
