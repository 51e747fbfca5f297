"""The products of resamples with the unit residuals, which a band's critical value is made of."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array, Floats, Ints
from ..engine.chunk_fit import ChunkFit
from ..engine.statistic import LinearStatistic, Statistic
from ..kernels.columns import ANGLE, Columns, columns_of, tangents
from ..sides import Side


@dataclass(frozen=True, eq=False)
class Residuals(LinearStatistic):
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
