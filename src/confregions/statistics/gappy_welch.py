"""Welch's t under permutations where cells are missing. The gaps stay with the data, so the groups' sizes vary."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats, Ints
from ..engine.ols import OLSFit
from .refit import Prepared, Refit


@dataclass(frozen=True, eq=False)
class WelchWithMissing(Refit):
    """The score is that of a least-squares t of the same value. It is 0 where a group has under two cells."""

    def values(self, state: Prepared, weights: Array) -> Floats:
        columns = state.columns
        seen = np.ones(state.columns.shape) if state.observed is None else state.observed * 1.0
        terms = np.array([seen, columns, columns**2])
        first = (weights > 0) * 1.0 @ terms
        rounding = (1 - terms[2].sum(axis=0)).clip(0) / np.maximum(state.df, 1)  # what moderation left of the length
        counts, totals, squares = np.stack([first, terms.sum(axis=1)[:, None] - first], axis=1)
        usable = counts.min(axis=0) > 1
        counts = np.maximum(counts, 2)
        means = totals / counts
        variance = (((squares - totals * means).clip(0) / (counts - 1) + rounding) / counts).sum(axis=0)
        scores = self._scores((means[0] - means[1]) * usable, variance, state.df)
        return np.abs(scores) if self.side.is_two else scores

    def screened(self, state: Prepared, keep: Ints) -> None:
        return None

    def observed(self, fit: OLSFit) -> Floats:
        assert fit.welch is not None
        sine, _, size = fit.effects.angle(self.null)
        with np.errstate(invalid="ignore", divide="ignore"):
            variance = (fit.welch.standard_error / size / fit.effects.contrast_length) ** 2 + self.added / fit.df
        scores = self.side.extremeness(self._scores(sine, variance, fit.df))
        return np.asarray(scores - 100 * fit.effects.tie_allowance(size))

    def _scores(self, difference: Floats, variance: Floats, df: Ints) -> Floats:
        return np.asarray(difference / np.sqrt(np.maximum(difference**2 + df * variance, 1e-300)) * self.gain(df))
