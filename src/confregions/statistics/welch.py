"""Welch's t under permutations: an increasing function of Σ±u / √(Σ a u²), for columns u of length one."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array, Floats, Ints
from ..designs.model import Model
from ..engine.chunk_fit import ChunkFit
from ..engine.ols import OLSFit
from ..engine.statistic import Statistic
from ..kernels.columns import RATIO, Columns, columns_of, from_sines
from ..kernels.records import Twin
from ..resampling.scheme import Relabelling
from ..sides import Side
from .student import Prepared, Refit, observed_sines


@dataclass(frozen=True, eq=False)
class WelchT(Statistic[tuple[Floats, Floats]]):
    """With strata this is a score statistic with a robust variance, which takes the place of Welch's t."""

    side: Side
    null: Floats
    groups: Relabelling
    added: Floats = field(default_factory=lambda: np.asarray(0.0))
    per_column = ("null", "added")

    def prepare(self, fit: ChunkFit) -> tuple[Floats, Floats]:
        first, second = _variance_weights(self.groups)
        middle = (first + second) / 2
        units = self.side.oriented(fit.unit_columns(self.null))
        units[middle == 0] = 0.0
        units /= np.sqrt(_positive(np.einsum("i,ik,ik->k", middle, units, units) + self.added * middle.mean()))
        return units, (first - second)[:, None] / 2

    def values(self, state: tuple[Floats, Floats], weights: Array) -> Floats:
        units, swing = state
        scores = weights @ units / np.sqrt(1 + weights @ (swing * units * units))
        return np.asarray(np.abs(scores) if self.side.is_two else scores)

    def screened(self, state: tuple[Floats, Floats], keep: Ints) -> Columns:
        units, swing = state
        if not swing.any():  # with equal sizes, Welch's t is the pooled one
            return columns_of(units, keep, two_sided=self.side.is_two)
        return columns_of(units, keep, two_sided=self.side.is_two, form=RATIO, second=swing * units * units)

    def least_variance(self) -> tuple[float, float]:
        """a and κ such that Σ a_i u_i² ≥ a + κ (Σ±u)² in every resample, for a column u as `prepare` scales it."""
        weights = _variance_weights(self.groups)
        in_group, strata = self.groups
        sizes = in_group.sum(), (~in_group).sum()
        # By Cauchy and Schwarz, the m rows of the group with the larger weight have Σ u² ≥ (Σ±u)² / 4m.
        curvature = np.ptp(weights) / (4 * sizes[weights[:, 0].argmax()]) if len(strata) == 1 else 0.0
        return float(weights.min()), float(curvature)

    def twin_of(self, columns: Columns) -> Twin:
        """For a sweep of the same columns at other lengths. It needs a positive `least_variance`.

        A stratum with one group has no weight. The gain of a column that varies only there would magnify its rounding.
        """
        first, second = _variance_weights(self.groups)
        squares = np.square(columns.first)
        gains = 1 / np.sqrt(_positive((first + second) / 2 @ squares))
        twin = Twin.of(gains.ravel())
        if (first == second).all():
            return twin
        squares *= (first - second)[:, None] / 2
        least, curvature = self.least_variance()
        return twin._replace(second=squares, least=least, curvature=curvature)

    def t_values(self, scores: Floats, model: Model) -> Floats:
        # Σ a u² is Welch's variance plus the effect's own part. A score is largest where that part is all there is.
        in_group, strata = self.groups
        centred = in_group - _shares(self.groups)
        row_weights = _observed_weights(model)
        sums = [((centred[rows] ** 2).sum(), row_weights[rows] @ centred[rows] ** 2) for rows in strata]
        largest_square = sum((2 * total) ** 2 / spread for total, spread in sums if spread)
        return from_sines(scores, 0.5 / np.sqrt(_unscaled_weights(self.groups).mean(axis=0).max()), 1 / largest_square)

    def observed(self, fit: OLSFit) -> Floats:
        score, allowance = observed_sines(fit, self.null, self.side)
        sine, cosine, _ = fit.effects.angle(self.null)
        row_weights = _observed_weights(fit.model)
        squares, products = fit.measured(welch_sums)
        spread = cosine**2 * squares + 2 * sine * cosine * products + sine**2 * (row_weights @ fit.model.basis[0] ** 2)
        spread = _positive(spread + self.added * _variance_weights(self.groups).mean())
        return np.asarray((score - 2 * allowance / np.minimum(spread, 1)) / np.sqrt(spread))


@dataclass(frozen=True, eq=False)
class WelchWithMissing(Refit):
    """The general form, for missing cells. They stay with the data, so the groups' sizes vary between resamples.

    The score is that of a least-squares t of the same value. It is 0 where a group has under two cells.
    """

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


def _shares(groups: Relabelling) -> Floats:
    """The first group's share of each row's stratum."""
    share = np.empty(len(groups.in_group))
    for rows in groups.strata:
        share[rows] = groups.in_group[rows].mean()
    return share


def _unscaled_weights(groups: Relabelling) -> Floats:
    """Each row's a_i if it is in the first group, and if not.

    a_i is the square of the row's weight in the estimate, times m/(m − 1) for its group of m.
    """
    share = _shares(groups)
    first, second = (max(2, int(side.sum())) for side in (groups.in_group, ~groups.in_group))
    weights = np.array([(1 - share) ** 2 * first / (first - 1), share**2 * second / (second - 1)])
    weights[:, share % 1 == 0] = 0.0  # a stratum with one group says nothing
    return weights


def _variance_weights(groups: Relabelling) -> Floats:
    weights = _unscaled_weights(groups)
    return np.asarray(weights / weights.mean(axis=0).max())


def _observed_weights(model: Model) -> Floats:
    """Each row's a_i under the observed group labels."""
    groups = model.scheme.relabelling()
    assert groups is not None
    first, second = _variance_weights(groups)
    return np.asarray(np.where(groups.in_group, first, second))


def welch_sums(fit: ChunkFit) -> Floats:
    """Σ a e² and Σ a g e, from which Σ a u² follows for any null value."""
    row_weights = _observed_weights(fit.model)
    e = fit.residuals
    return np.array(
        [np.einsum("i,ik->k", row_weights, e * e), np.einsum("i,ik->k", row_weights * fit.model.basis[0], e)]
    )


def _positive(spread: Floats) -> Floats:
    return np.where(spread > 0, spread, 1.0)
