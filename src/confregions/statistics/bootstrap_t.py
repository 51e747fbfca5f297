"""The bootstrap-t (Westfall and Young 1993): (estimate* − estimate) / √(se*² + a), where a may be zero.

The variance in se is the mean of the pooled one and the robust one. The pooled one has more degrees of freedom, and
the robust one follows each column's own pattern of spread. The bootstrap allows for what is wrong with either.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..designs.model import Model, membership
from ..engine.chunk_fit import ChunkFit
from ..engine.statistic import Statistic
from ..kernels import studentized
from ..kernels.exceedances import Cut
from ..kernels.weights import Weights
from ..resampling.bootstrap import Bootstrap
from ..sides import Side
from .check import l_skewness

_SCORES_AT_ONCE = 2**15


def bootstrap_of(model: Model) -> Bootstrap:
    """Whole subjects are drawn, within the design's cells if it has any. Many small blocks are drawn whole."""
    n = model.n_samples
    basis = model.basis
    draws: Ints = np.arange(n)
    strata = model.subject_cells
    if len(model.blocks) ** 2 > n:
        draws = membership(model.blocks)
        strata = (np.arange(len(model.blocks)),)
        basis = _without_block_terms(model, np.tile(draws, model.layers))
    elif min(map(len, strata)) < 2:
        strata = (draws,)
    weights = (1 + model.share_of_effect * model.n / model.rank) / 2
    return Bootstrap(basis, model.rank, weights, np.tile(draws, model.layers), strata)


def _without_block_terms(model: Model, blocks: Ints) -> Floats:
    """The basis with the terms that are constant within blocks replaced by one intercept.

    Blocks are drawn whole, so their residuals need no refit of the blocks' effects.
    """
    first = np.unique(blocks, return_index=True)[1][blocks]
    varies = np.abs(model.nuisance - model.nuisance[:, first]).max(axis=1, initial=0) > 1e-8
    fixed = model.nuisance[~varies]
    constant = fixed.sum(axis=1) @ fixed
    length = np.linalg.norm(constant)
    return np.vstack([model.basis[: model.rank], model.nuisance[varies], *([constant / length] * int(length > 1e-8))])


class Errors(NamedTuple):
    """The errors that are resampled for one chunk of columns, in units of each column's residual length."""

    values: Floats
    squares: Floats
    added_variance: Floats
    description: Floats  # for each column, `BootstrapT.spreads` and the L-skewness; maps need neither

    def take(self, keep: Ints) -> Errors:
        return Errors(*(array.take(keep, axis=-1) for array in self))


@dataclass(frozen=True, eq=False)
class BootstrapT(Statistic[Errors]):
    """The score is t, or √F, times the gain of its sign."""

    side: Side
    model: Model
    scheme: Bootstrap
    added_spread: Floats  # √a for errors, not for the estimate: a standard deviation for each column
    has_no_outlier: Bools  # a column with an outlier stays out of the resamples
    gains: tuple[float, ...] = (1.0, 1.0)  # of positive scores, and of negative ones
    is_for_maps: bool = False
    per_column = ("added_spread", "has_no_outlier")

    def prepare(self, fit: ChunkFit) -> Errors:
        basis = self.scheme.basis
        leverage = np.square(basis).sum(axis=0).clip(max=1 - 1e-10)
        residuals = self._residuals(fit)
        errors = residuals / np.sqrt(1 - leverage[:, None])  # a residual has variance 1 − h
        errors[:, ~np.broadcast_to(self.has_no_outlier, errors.shape[1])] = 0.0
        errors -= np.dot(basis.T, basis @ errors)
        norm = fit.effects.residual_norm
        with np.errstate(over="ignore"):
            added = np.divide(self.added_spread, norm, out=np.ones(len(norm)), where=norm > 0) ** 2
        description = residuals[:0] if self.is_for_maps else [self.spreads(fit), l_skewness(residuals.T.copy())]
        return Errors(errors, errors**2, added, np.array(description))

    def spreads(self, fit: ChunkFit) -> Floats:
        """The standard deviations that the same formula gives for the data as they are."""
        residuals = self._residuals(fit)
        return rounded(np.sqrt(self.refit(residuals, residuals**2, self._identity)[1][0]))

    def _residuals(self, fit: ChunkFit) -> Floats:
        """A missing cell counts as a residual of zero, and the others grow to keep the variance."""
        return fit.residuals if fit.observed is None else fit.residuals * np.sqrt(self.model.df / np.maximum(fit.df, 1))

    def values(self, state: Errors, weights: Array) -> Floats:
        effects, variances = self.refit(state.values, state.squares, weights)
        variances += state.added_variance
        return self.side.extremeness(self.scaled(effects / np.sqrt(variances)))

    def scaled(self, t: Floats) -> Floats:
        return np.asarray(np.maximum(t, 0) * self.gains[0] + np.minimum(t, 0) * self.gains[1])

    def search(self, state: Errors, keep: Ints, cut: Cut) -> Callable[[Weights], Floats]:
        strips = studentized.strips_of(state.values, state.added_variance, keep)
        upper, lower = cut.score * (1 - 1e-9) / np.array(self.gains)

        def beyond_cut(weights: Weights) -> Floats:
            rows = studentized.beyond(strips, self.draws(weights), upper, lower, cut.share)
            rows[:, 2] = scores = self.side.extremeness(self.scaled(rows[:, 2]))
            return rows[((np.abs(scores) if cut.both_signs else scores) > cut.score) & (rows[:, 1] < len(keep))]

        return beyond_cut

    def extremes(self, errors: Errors, classes: list[Ints], weights: Weights, known: Floats | None) -> Floats:
        """The largest t² above 0 and below, shaped (class, tail, resample), of these columns and those `known`.

        For each class of columns that is of the classical t. The moderated t of all comes last.
        """
        largest = np.zeros((len(classes) + 1, 2, len(weights))) if known is None else known.copy()
        if not studentized.is_plain_yet(weights, sum(map(len, classes))):
            studentized.extend_extremes(errors.values, errors.added_variance, classes, self.draws(weights), largest)
            return largest
        for row, keep in enumerate(classes):
            part = errors.take(keep)
            for start, rows in weights.pieces(max(32, _SCORES_AT_ONCE // len(keep))) if len(keep) else ():
                effects, variances = self.refit(part.values, part.squares, rows)
                effects *= np.abs(effects)
                for place, squares in (row, effects / variances), (-1, effects / (variances + part.added_variance)):
                    piece = largest[place, :, start : start + len(rows)]
                    np.maximum(piece, [squares.max(axis=1), -squares.min(axis=1)], out=piece)
        return largest

    def draws(self, weights: Weights) -> studentized.Draws:
        rows = weights.matrix.reshape(len(weights), -1, self.model.n)
        return weights.derived(studentized.Draws, lambda: studentized.Draws.of(rows, self.model.rank, self._df))

    def t_values(self, scores: Floats, model: Model) -> Floats:
        """For an F test, F."""
        return scores if model.rank == 1 else scores**2

    def refit(self, errors: Floats, squares: Floats, weights: Array) -> tuple[Floats, Floats]:
        """Each resample's change of the effect, which has the errors' variance, and its estimate of that variance."""
        rank = self.model.rank
        rows = weights.reshape(len(weights), -1, self.model.n).swapaxes(0, 1)
        effects = rows[0] @ errors
        if rank > 1:
            effects = np.sqrt(sum((np.square(direction @ errors) for direction in rows[1:rank]), effects**2) / rank)
        variances = rows[-1] / self._df @ squares
        for direction in rows[rank:-1]:
            fitted = direction / np.sqrt(self._df) @ errors
            variances -= np.square(fitted, out=fitted)
        return effects, np.maximum(variances, studentized.LEAST_VARIANCE, out=variances)

    @cached_property
    def _identity(self) -> Floats:
        return self.scheme.refits(np.ones((1, self.model.n)))

    @cached_property
    def _df(self) -> float:
        """The mean of the weighted residual sum of squares, for errors of variance 1."""
        rows = self._identity[0]
        left = rows[-1].sum() - np.square(rows[self.model.rank : -1]).sum()
        return float(left * self.model.df / (self.model.n - len(self.scheme.basis)))


def rounded(values: Floats) -> Floats:
    """Round to 32 bits, so that results don't depend on the chunks, which change the order of a product's sums."""
    fractions, exponents = np.frexp(values)
    return np.asarray(np.ldexp(np.rint(fractions * 2.0**32), exponents - 32))
