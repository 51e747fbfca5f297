"""Threshold-free cluster enhancement."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from ...citations import SMITH
from ...engine.reducers import Pieces
from ...engine.run import Job
from ...engine.statistic import Statistic
from ...kernels.tfce import Enhancement, largest_tfce, tfce
from ...kernels.weights import Weights
from ...resampling.resamples import Resamples
from ...statistics.t_scale import TScale
from .scoring import Field, Scoring

BATCH_VALUES = 2**21  # t values or weights in a batch, unless that leaves fewer than `LEAST_BATCH` maps
LEAST_BATCH = 4  # the held data are read from memory once a batch


@dataclass(frozen=True, eq=False)
class _LargestTFCE(Pieces[Floats]):
    scale: TScale
    enhancement: Enhancement
    observed: Floats  # sorted
    needs_whole_maps = True

    def reduce(self, statistic: Statistic[Any], state: Any, weights: Weights, known: Any) -> list[Floats]:
        scores = statistic.values(state, weights.matrix)
        return [self.scale.t(scores if self.keep.all() else scores.compress(self.keep, axis=1))]

    def finish(self, weights: Weights, summary: list[Floats]) -> Any:
        return largest_tfce(summary, self.enhancement, self.observed)


class TFCE(Scoring):
    name = "threshold-free cluster enhancement"
    error = "any point is significant with no effect anywhere in the connected region of its sign"
    claim = (
        "Each point draws its score from its surroundings, so a significant cluster is not a claim about each of its "
        "points, nor about where the effect starts or ends."
    )
    source = SMITH

    def __init__(self, extent_power: float, height_power: float, of_f: bool = False) -> None:
        # F is on the scale of t², and 2 ∫ t^H dt = ∫ F^((H − 1)/2) dF.
        self.powers = extent_power, (height_power - 1) / 2 if of_f else height_power
        self.settings = f"exact integral, E = {extent_power:g}, H = {height_power:g}" + (", over √F" if of_f else "")

    def job(self, field: Field, scale: TScale, resamples: Resamples, observed: Floats) -> Job:
        batch = max(LEAST_BATCH, min(512, BATCH_VALUES // max(len(field.tested), resamples.scheme.n)))
        reducer = _LargestTFCE(field.tested, scale, self._enhancement(field), np.sort(observed))
        return Job(scale.statistic, resamples, reducer, batch)

    def scores(self, field: Field, scale: TScale, observed: Floats) -> Floats:
        enhancement = self._enhancement(field)
        return tfce(scale.t(observed), enhancement) * (1 - enhancement.precision)

    def units(self, field: Field, scale: TScale, observed: Floats) -> Ints:
        return np.where(observed != 0, np.arange(len(observed)), -1)

    def listed(self, field: Field, units: Ints, signs: Floats) -> Ints:
        return field.clusters(signs)

    def _enhancement(self, field: Field) -> Enhancement:
        return Enhancement.of(field.graph, *self.powers, field.both_signs)
