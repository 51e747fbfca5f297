"""The wild bootstrap: flip the signs of the residuals, refit, and take t again.

The model's two sides are the rows that raise the estimate and those that lower it. Each is refitted by its one
direction g, so a resample needs two signed sums. With S_p = Σ_p ± g w and G_p = Σ_p g²,

    t = (S₁ + S₂) / √Σ_p a_p (Σ_p w² − S_p² / G_p).

a_p = G_p / (n_p − 1) gives each side its own variance, as Welch's t does; a_p = 1 / (n − 2) pools them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..arrays import Array, Bools, Floats, Ints
from ..designs.model import Model
from ..engine.block_fit import BlockFit
from ..engine.ols import OLSFit
from ..engine.statistic import Statistic
from ..kernels.columns import ELLIPSE, Columns, columns_of
from ..kernels.t_values import from_sines
from ..resampling.scheme import ResamplingScheme
from ..resampling.sign_flips import SignFlips
from ..sides import Side

_MOST_LENT = 16.0  # times the other side's variance


def side_squares(fit: BlockFit) -> Floats:
    return np.array([np.einsum("i,ik,ik->k", side * 1.0, fit.residuals, fit.residuals) for side in fit.model.sides])


def log_variance_ratios(fit: OLSFit) -> tuple[Floats, float]:
    """Between the two sides, for each column that varies; and the variance that Gaussian noise alone gives them."""
    squares, half = fit.measured(side_squares).compress(fit.varies, axis=1), side_df(fit.model)[:, None] / 2
    logs = np.log(squares.clip(1e-12)) - special.digamma(half)
    return logs[0] - logs[-1] if logs.size else np.zeros(1), float(special.polygamma(1, half).sum())


def needs_own_variances(fit: OLSFit) -> bool:
    """Pooling keeps more degrees of freedom. It costs power only where the sides are two groups of unequal spread."""
    if fit.model.scheme.relabelling():
        return True
    ratios, chance = log_variance_ratios(fit)
    return bool(fit.model.sides_are_groups and np.mean(ratios**2) > 1.25 * chance)


@dataclass(frozen=True, eq=False)
class WildT(Statistic[tuple[Floats, Floats]]):
    """The score is x / √(1 − y²), after completing the square in t. `ties` is Δ²/12 over the residuals' Σe²."""

    side: Side
    model: Model
    pooled: bool
    ties: Floats
    per_column = ("ties",)

    @property
    def scheme(self) -> ResamplingScheme:
        return SignFlips(self.model.n).for_side(self.side)

    def prepare(self, fit: BlockFit) -> tuple[Floats, Floats]:
        g, sides, shares = self.model.basis[0], self.model.sides, self._refitted
        inflation = sides.any(axis=0) / np.sqrt(1 - self.model.leverage)  # a residual has variance 1 − h
        weights = self._weights(sides.sum(axis=1) - 1) @ sides * inflation**2
        variance = np.einsum("i,ik,ik->k", weights, fit.residuals, fit.residuals) + self.ties * weights.sum()
        scale = np.divide(1, np.sqrt(variance), out=np.zeros(len(variance)), where=variance > 0)
        first = self.side.oriented(g * inflation)[:, None] * fit.residuals * scale
        swing = (shares * [1, -1]) @ sides / np.sqrt(shares.sum()) if len(sides) == 2 else 0 * g
        return first, swing[:, None] * first

    def values(self, state: tuple[Floats, Floats], weights: Array) -> Floats:
        scores = weights @ state[0] / np.sqrt(np.maximum(1 - (weights @ state[1]) ** 2, 1e-12))
        return np.asarray(np.abs(scores) if self.side.is_two else scores)

    def screened(self, state: tuple[Floats, Floats], keep: Ints) -> Columns:
        return columns_of(state[0], keep, two_sided=self.side.is_two, form=ELLIPSE, second=state[1])

    def variance(self, fit: OLSFit) -> Floats:
        """Of ⟨g, column⟩, over the residuals' Σe², and before ties."""
        squares, df = fit.measured(side_squares), side_df(self.model)
        if not self.pooled and len(df) == 2 and fit.varies.any():
            squares = _with_lent_spread(squares / df[:, None], fit.varies) * df[:, None]
        return np.asarray(self._weights(df) @ squares)

    def t_values(self, scores: Floats, model: Model) -> Floats:
        return from_sines(scores, 1.0, 1 / (1 / self._refitted).sum())

    def score_of(self, t: Floats, fit: OLSFit) -> Floats:
        # Other terms cost the observed t degrees of freedom (Satterthwaite's) that the resampled ones keep. So match
        # the tails, through z² ≈ (ν − ½) log(1 + t²/ν).
        dfs = side_df(self.model), self.model.sides.sum(axis=1) - 1
        ours, theirs = (max(1.0, float(1 / (self._weights(df) ** 2 @ df))) for df in dfs)
        square = theirs * np.expm1(np.log1p(t.clip(-1e9, 1e9) ** 2 / ours) * (ours - 0.5) / (theirs - 0.5))
        return np.asarray(np.sign(t) * np.sqrt(square / (1 + square / (1 / self._refitted).sum())))

    def _weights(self, df: Floats) -> Floats:
        return np.full(len(df), 1 / df.sum()) if self.pooled else self.model.sides @ self.model.basis[0] ** 2 / df

    @property
    def _refitted(self) -> Floats:
        """a_p / G_p."""
        sides = self.model.sides
        return np.asarray(self._weights(sides.sum(axis=1) - 1) / (sides @ self.model.basis[0] ** 2))


def side_df(model: Model) -> Floats:
    return np.asarray(model.sides @ (1 - model.leverage))


def _with_lent_spread(variances: Floats, varies: Bools) -> Floats:
    """A side that is usually the more variable, but not in this column, may have missed its rare values there."""
    usual, others = variances.compress(varies, axis=1).mean(axis=1), variances[::-1]
    excess = np.clip(usual / usual[::-1].clip(1e-12) - 1, 0.0, _MOST_LENT)
    return np.where(variances < others, np.maximum(variances, excess[:, None] * others), variances)
