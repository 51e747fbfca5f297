"""Reweighted means, on the scale of the data: the statistics of Blanchard, Arlot and Roquain."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats
from ..engine.chunk_fit import ChunkFit
from ..engine.ols import OLSFit
from ..engine.statistic import LinearStatistic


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
