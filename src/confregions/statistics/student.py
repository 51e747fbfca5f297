"""The least-squares t and F: themselves for the reader, and an increasing function of them for the resamples.

For a column of length one, let x be its products with the tested directions as a resample rearranges them, and y those
with the other terms' directions. Then |x| / √(1 − |y|²) is the sine of the angle that t and F are functions of. That is
`Refit`. Where no other term moves and no column needs a fit of its own, the score is one product. That fast form is
`StudentT`. `least_squares` chooses between the two.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special

from ..arrays import Array, Bools, Floats, Ints
from ..designs.model import Model
from ..engine.chunk_fit import ChunkFit
from ..engine.ols import OLSFit
from ..engine.statistic import LinearStatistic, Statistic
from ..kernels.columns import LEAST_RESIDUAL, REFIT, Columns, columns_of, from_sines
from ..kernels.gaps import explained
from ..kernels.intervals import Cover
from ..kernels.weights import Weights
from ..sides import Side

_NOTHING = np.asarray(0.0)


@dataclass(frozen=True, eq=False)
class StudentT(LinearStatistic):
    """T_k = ⟨g, u_k⟩ against ⟨v_b, u_k⟩, for columns u_k of length one, or shorter by `Moderation.added_shares`."""

    null: Floats
    added: Floats = field(default_factory=lambda: np.asarray(0.0))
    per_column = ("null", "added")

    def prepare(self, fit: ChunkFit) -> Floats:
        sine, cosine, _ = fit.effects.angle(self.null)
        shrink = self.side.oriented(1 / np.sqrt(1 + self.added))
        return fit.combine(cosine * shrink, sine * shrink)

    def observed(self, fit: OLSFit) -> Floats:
        """The scores of the data as they are, less the allowance for ties; NaN where nothing is tested."""
        score, allowance = observed_sines(fit, self.null, self.side)
        return np.asarray((score - allowance) / np.sqrt(1 + self.added))

    def t_values(self, scores: Floats, model: Model) -> Floats:
        """With missing cells, this is the t of a column that has its null value in the gaps."""
        return from_sines(scores, model.df**0.5 * model.scheme.scale, model.scheme.scale**2)


def _gain(fit: OLSFit) -> Floats:
    return np.asarray(np.sqrt(fit.counts) if fit.model.skips_cells else 1 / fit.model.scheme.scale)


def observed_sines(fit: OLSFit, null: Floats, side: Side) -> tuple[Floats, Floats]:
    """⟨g, u_k⟩ on the scale of the scheme's rows, and the allowance for ties."""
    sine, _, size = fit.effects.angle(null)
    return side.extremeness(sine) * _gain(fit), fit.effects.tie_allowance(size) * _gain(fit)


class Prepared(NamedTuple):
    columns: Floats  # no longer than one, with 0 in the gaps
    observed: Bools | None  # None without gaps
    df: Ints

    def is_complete(self, keep: Ints) -> Bools:
        return np.ones(len(keep), np.bool_) if self.observed is None else np.asarray(self.observed.all(axis=0))[keep]

    def take(self, keep: Ints) -> Self:
        observed = None if self.observed is None or self.is_complete(keep).all() else self.observed[:, keep]
        return type(self)(self.columns[:, keep], observed, self.df[keep])


@dataclass(frozen=True, eq=False)
class Refit(Statistic[Prepared]):
    """|x| / √(1 − |y|²), with the sign of x if that is one number. Columns with gaps are solved one by one."""

    side: Side
    model: Model
    null: Floats
    added: Floats = field(default_factory=lambda: np.asarray(0.0))  # from `Moderation.added_shares`
    matches_tails: bool = False  # of columns with gaps; otherwise their variances are matched
    per_column = ("null", "added")

    def prepare(self, fit: ChunkFit) -> Prepared:
        # A column that is left out needs no solving.
        observed = None if fit.observed is None else fit.observed | np.isnan(fit.effects.estimate)
        columns = StudentT(self.side, self.null, self.added).prepare(fit)
        return Prepared(columns, observed, np.broadcast_to(fit.df, columns.shape[1]))

    def directions(self, weights: Array) -> Floats:
        """The directions, one after another, that each row of `weights` stands for."""
        if self.model.scheme.moves_directions:
            return weights
        nuisance = self.model.nuisance
        return np.asarray((weights - weights @ nuisance.T @ nuisance) * self.model.scheme.scale)

    def with_gaps(self, state: Prepared, directions: Floats) -> Floats:
        """The signed scores of columns that have gaps."""
        assert state.observed is not None
        fixed = self.model.basis[directions.shape[1] :]
        sines = over_the_rest(*explained(directions, self.model.rank, fixed, state.columns, state.observed))
        return self._on_one_scale(sines, state.df)

    def complete(self, columns: Floats, directions: Floats) -> Floats:
        """The signed scores of columns that have none."""
        n, k = columns.shape
        rank = self.model.rank
        products = (directions.reshape(-1, n) @ columns).reshape(len(directions), -1, k)
        tested = products[:, 0] if rank == 1 else np.sqrt(_squares(products[:, :rank]))
        return tested if products.shape[1] == rank else over_the_rest(tested, _squares(products[:, rank:]))

    def values(self, state: Prepared, weights: Array) -> Floats:
        directions = self.directions(weights).reshape(len(weights), -1, self.model.n)
        scores = (
            self.complete(state.columns, directions) if state.observed is None else self.with_gaps(state, directions)
        )
        return np.abs(scores) if self.side.is_two else scores

    def screened(self, state: Prepared, keep: Ints) -> Columns | None:
        if not state.is_complete(keep).all():
            return None
        columns = columns_of(state.columns, keep, two_sided=self.side.is_two)
        if self.model.scheme.moves_directions:
            return columns._replace(form=REFIT, rank=self.model.rank)
        return columns._replace(first=columns.first * self.model.scheme.scale)

    def maxima(self, state: Prepared, keep: Ints, weights: Weights, known: Floats | None) -> Floats:
        maxima = super().maxima
        parts = self._split_by_missing(
            state, keep, lambda part, places: maxima(part, np.arange(len(places)), weights, known)
        )
        return np.max(parts, axis=0) if parts else maxima(state, keep, weights, known)

    def cover(self, state: Prepared, keep: Ints, observed: Floats, weights: Weights, known: Cover | None) -> Cover:
        cover = super().cover
        parts = self._split_by_missing(
            state, keep, lambda part, at: cover(part, np.arange(len(at)), observed[at], weights, known)
        )
        return parts[0].union(parts[1]) if parts else cover(state, keep, observed, weights, known)

    def _split_by_missing(self, state: Prepared, keep: Ints, ask: Callable[[Prepared, Ints], Any]) -> list[Any]:
        """Call `ask` separately on the complete columns, which are faster, and on those with missing cells.

        The list is empty unless there are columns of both kinds.
        """
        complete = state.is_complete(keep)
        if complete.all() or not complete.any():
            return []
        return [ask(state.take(keep[chosen]), np.flatnonzero(chosen)) for chosen in (complete, ~complete)]

    def gain(self, df: Ints) -> Floats:
        """The factor that gives a sine the same variance whatever cells are missing. It is small if few are left."""
        return np.sqrt(np.maximum(df + self.model.rank, 1) / (self.model.df + self.model.rank))

    def _on_one_scale(self, sines: Floats, df: Ints) -> Floats:
        if not self.matches_tails:
            return sines * self.gain(df)
        # Student's tail beyond a sine s is about (1 − s²)^(ν/2).
        matched = np.sqrt(1 - (1 - np.minimum(sines**2, 1)) ** (np.maximum(df, 1) / self.model.df))
        return np.where(df == self.model.df, sines, np.copysign(matched, sines))

    def observed(self, fit: OLSFit) -> Floats:
        """The scores of the data as they are, less the allowance for ties; NaN where nothing is tested."""
        sine, _, size = fit.effects.angle(self.null)
        # Where other terms nearly fit a rearranged column, or its rows are few, rounding is magnified.
        score = self.side.extremeness(sine) - 100 * fit.effects.tie_allowance(size)
        return self._on_one_scale(score / np.sqrt(1 + self.added), fit.df)

    def t_values(self, scores: Floats, model: Model) -> Floats:
        """For an F test, F."""
        tangents = from_sines(scores, 1.0, 1.0)
        return tangents * model.df**0.5 if model.rank == 1 else tangents**2 * (model.df / model.rank)


def least_squares(model: Model, null: Floats, side: Side, added: Floats = _NOTHING) -> StudentT | Refit:
    """The statistic in the form that suits the model's resamples."""
    if model.scheme.moves_directions or model.refits_columns:
        # Without moderation, a tied column of few cells would reach the largest score in many resamples.
        return Refit(side, model, null, added, matches_tails=model.refits_columns and added.ndim > 0)
    return StudentT(side, null, added)


def over_the_rest(tested: Floats, fitted_square: Floats) -> Floats:
    return np.asarray(tested / np.sqrt(np.maximum(1 - fitted_square, LEAST_RESIDUAL)))


def _squares(products: Floats) -> Floats:
    return np.asarray(np.einsum("bjk,bjk->bk", products, products))


def t_statistic(fit: OLSFit, null: Floats, *, welch: bool) -> Floats:
    """For an F test, F. ±∞ for a constant column off its null value, 0 for one on it."""
    error = fit.welch.standard_error if welch and fit.welch else fit.standard_error
    difference = fit.effects.difference(null)
    with np.errstate(invalid="ignore", divide="ignore"):
        t = np.where((difference == 0) & (error == 0), 0.0, difference / error)
    return t if fit.model.rank == 1 else t**2 / fit.model.rank


def lowered_t(fit: OLSFit, null: Floats, side: Side) -> Floats:
    """The oriented t, lowered to the t_ν quantile at its Welch tail probability where that is smaller."""
    t = side.extremeness(t_statistic(fit, null, welch=False))
    if fit.welch is None:
        return t
    robust = side.extremeness(t_statistic(fit, null, welch=True))
    if side.rank > 1:
        tail = special.fdtrc(fit.welch.effect_df, fit.welch.df, robust)
        return np.minimum(t, np.where(tail > 1e-300, side.t_at(tail.clip(1e-300), fit.df), robust))
    tail = special.stdtr(fit.welch.df, -np.abs(robust))
    # Where the tail underflows, the robust t itself is the best guide.
    matching = np.where(tail > 1e-300, np.abs(special.stdtrit(fit.df, tail.clip(1e-300))), np.abs(robust))
    return np.asarray(np.minimum(t, np.sign(robust) * matching))
