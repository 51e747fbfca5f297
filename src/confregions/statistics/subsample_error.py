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
        error, spread = self._errors_and_spreads(state[0], weights)
        return np.asarray(np.divide(error, spread, out=np.zeros_like(error), where=spread > 0))

    def _errors_and_spreads(self, residuals: Floats, signs: Array) -> tuple[Floats, Floats]:
        own, kept = self.omissions(signs), signs > 0
        sums = np.array([kept[:, rows] * own.coefficients[rows] @ residuals[rows] for rows in self.parts])
        left = kept @ residuals**2 - np.einsum("bp,pbk->bk", own.fitted, sums**2)
        error = (np.abs(sums.sum(axis=0)) if self.side.is_two else sums.sum(axis=0)) * own.gain[:, None]
        return error, np.sqrt(np.where(left > FLAT, left, 0.0) / own.df[:, None])

    def omissions(self, signs: Array) -> Omissions:
        basis, free, kept = self.model.basis, 1 - self.model.leverage, signs > 0
        # A residual has variance 1 − h, and is of no use at a leverage of 1.
        coefficients = np.where(free > 1e-9, basis[0] / np.sqrt(np.maximum(free, 1e-9)), 0.0)
        coefficients[np.abs(coefficients) < 1e-12 * np.abs(coefficients).max()] = 0.0
        dropped = [rows[np.nonzero(~kept[:, rows])[1]].reshape(len(signs), -1) for rows in self.parts]
        squares = np.column_stack([kept[:, rows] @ coefficients[rows] ** 2 for rows in self.parts])
        overlaps = np.stack([kept[:, rows] @ (coefficients[rows] * basis[:, rows]).T for rows in self.parts], axis=1)
        fitted = np.divide(1, squares, out=np.zeros_like(squares), where=squares > 0)
        # For errors of variance 1: the variance of the change, and the expectation of the sum of squares that is left.
        variance = squares.sum(axis=1) - (overlaps.sum(axis=1) ** 2).sum(axis=1)
        df = kept @ free - ((squares - (overlaps**2).sum(axis=2)) * fitted).sum(axis=1)
        ends, parts = np.cumsum([own.shape[1] for own in dropped]), membership(self.parts)
        length = max(1.0, float(np.linalg.norm(coefficients)))
        gain = np.maximum(variance, 1e-12) ** -0.5
        return Omissions(
            np.hstack(dropped) * 2 * BUNDLE, ends, parts, coefficients, length, fitted, gain, np.maximum(df, 1e-12)
        )

    def records(
        self, state: tuple[Floats, Floats], keep: Ints, weights: Weights, slope: float, records: Floats
    ) -> Bools:
        """Raise `records` as `largest_errors` does. Returns which columns of `keep` were left with no spread."""
        residuals, scales = state
        if _PATIENCE.allows(lambda: 4e-8 * len(weights) * len(keep) * (1 + self.model.n / 100)):
            error, spread = self._errors_and_spreads(residuals[:, keep], weights.matrix)
            ratio = np.divide(error, spread, out=np.zeros_like(error), where=spread > 0)
            np.maximum(
                records, np.max([ratio, (error - slope * spread) * scales[keep]], axis=2, initial=0), out=records
            )
            return np.asarray((spread == 0).any(axis=0))
        own = weights.derived(Omissions, lambda: self.omissions(weights.matrix))
        columns, lanes = columns_of(residuals, keep, two_sided=self.side.is_two), padded(keep)
        flat = np.zeros(len(lanes), np.bool_)
        largest_errors(columns, scales[lanes].clip(1e-300), own, slope, records, flat)
        return flat[: len(keep)]
