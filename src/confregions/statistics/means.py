"""Reweighted means of the data or of their residuals.

Those on the scale of the data are the statistics of Blanchard, Arlot and Roquain. Those of the residuals scaled to
length one give a band its critical value.
"""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..engine.chunk_fit import ChunkFit
from ..engine.ols import OLSFit
from ..engine.statistic import LinearStatistic, Statistic
from ..kernels.columns import ANGLE, Columns, columns_of, tangents
from ..sides import Side


@dataclass(frozen=True, eq=False)
class CentredMean(LinearStatistic):
    """The columns `keep` less their means, divided by `scale` so that none is longer than one. The others are zero."""

    scale: float
    keep: Bools
    per_column = ("keep",)

    def prepare(self, fit: ChunkFit) -> Floats:
        return fit.residuals * self.side.oriented(fit.effects.residual_norm / self.scale * self.keep)


@dataclass(frozen=True, eq=False)
class RawMean(LinearStatistic):
    """The columns less their null values, divided by `scale`. A score of 1 stands for a mean of `scale` / n."""

    scale: float
    null: Floats
    per_column = ("null",)

    def prepare(self, fit: ChunkFit) -> Floats:
        effects = fit.effects
        return self.side.oriented(
            fit.combine(effects.residual_norm / self.scale, effects.along(self.null) / self.scale)
        )

    def observed(self, fit: OLSFit) -> Floats:
        _, _, size = fit.effects.angle(self.null)
        score = self.side.extremeness(fit.effects.along(self.null)) - fit.effects.tie_allowance(size) * size
        return np.asarray(score / self.scale * np.sqrt(fit.model.n))


@dataclass(frozen=True, eq=False)
class Residuals(LinearStatistic):
    """⟨v_b, e_k⟩ of the band, up to the scheme's `scale`. Moderation shortens each unit residual e_k."""

    added: Floats = field(default_factory=lambda: np.asarray(0.0))  # from `Moderation.added_shares`
    per_column = ("added",)

    def prepare(self, fit: ChunkFit) -> Floats:
        return self.side.oriented(fit.residuals / np.sqrt(1 + self.added) if self.added.ndim else fit.residuals)


@dataclass(frozen=True, eq=False)
class ResidualsWithMissing(Statistic[tuple[Floats, Floats, Floats]]):
    """√n_k · sin(arctan τ_bk), where missing cells give each column its own g."""

    side: Side
    added: Floats = field(default_factory=lambda: np.asarray(0.0))
    per_column = ("added",)

    def prepare(self, fit: ChunkFit) -> tuple[Floats, Floats, Floats]:
        roots = np.sqrt(np.maximum(fit.counts, 1))
        return Residuals(self.side, self.added).prepare(fit), np.asarray(fit.observed) / roots, roots

    def values(self, state: tuple[Floats, Floats, Floats], weights: Array) -> Floats:
        residuals, directions, roots = state
        a = weights @ residuals / roots
        w = weights @ directions / roots
        a, w = (np.abs(a), np.abs(w)) if self.side.is_two else (np.maximum(a, 0.0), w)
        return np.asarray(roots * np.sin(np.arctan(tangents(a.reshape(-1, 1), w.ravel()).reshape(a.shape))))

    def screened(self, state: tuple[Floats, Floats, Floats], keep: Ints) -> Columns:
        return columns_of(state[0], keep, two_sided=self.side.is_two, form=ANGLE, second=state[1], roots=state[2])
