"""Cluster mass and cluster extent: sums over the connected parts of {t > u} and of {t < −u}."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from ...citations import BULLMORE
from ...engine.reducers import BeyondCut
from ...engine.run import Job
from ...kernels.components import cluster_sums
from ...kernels.exceedances import Cut, by_resample
from ...kernels.graph import Graph
from ...kernels.weights import Weights
from ...resampling.resamples import ROUNDING_ALLOWANCE, Resamples
from ...statistics.t_scale import TIED_WITH_ZERO, TScale
from .scoring import Field, Scoring

_EXCEEDANCES = 2**20  # expected in a batch
_BATCH = 4096  # the screen's tables are built once a batch, which costs about as much as 600 resamples


@dataclass(frozen=True, eq=False)
class _LargestCluster(BeyondCut):
    graph: Graph
    amounts: Callable[[Floats], Floats]
    needs_whole_maps = True

    def finish(self, weights: Weights, summary: list[tuple[Floats, int]]) -> Any:
        found = by_resample(summary, len(weights))
        return cluster_sums(found, self.amounts(found.scores), self.graph)[2]


class Extent(Scoring):
    name = "cluster extent"
    error = "any significant cluster holds no effect at all"
    claim = "A significant cluster is not a claim about each of its points, nor about where the effect starts or ends."
    source = BULLMORE
    threshold: float

    def __init__(self, threshold: float, tail: float, letter: str) -> None:
        self.threshold = threshold
        self.tail = tail
        self.settings = f"clusters of {letter} beyond {threshold:.4g} (uncorrected p = {tail:.2g})"

    def amounts(self, scale: TScale, scores: Floats) -> Floats:
        """What each coordinate adds to its cluster."""
        return np.ones(len(scores))

    def job(self, field: Field, scale: TScale, resamples: Resamples, observed: Floats) -> Job:
        cut = Cut(self._cut(scale), field.both_signs, self.tail)
        reducer = _LargestCluster(field.tested, cut, field.graph, partial(self.amounts, scale))
        return Job(scale.statistic, resamples, reducer, min(_BATCH, reducer.batch_within(_EXCEEDANCES)))

    def scores(self, field: Field, scale: TScale, observed: Floats) -> Floats:
        clusters = self.units(field, scale, observed)
        sums = np.bincount(clusters + 1, self.amounts(scale, observed) * (clusters >= 0))
        return np.asarray(sums[clusters + 1], np.float64)

    def units(self, field: Field, scale: TScale, observed: Floats) -> Ints:
        return field.clusters(np.where(np.abs(observed) > self._cut(scale), observed, 0.0))

    def listed(self, field: Field, units: Ints, signs: Floats) -> Ints:
        return units

    def _cut(self, scale: TScale) -> float:
        """A t that equals the threshold up to rounding is not beyond it."""
        return float(scale.scores(self.threshold)[0]) * ROUNDING_ALLOWANCE + TIED_WITH_ZERO


class Mass(Extent):
    name = "cluster mass"

    def amounts(self, scale: TScale, scores: Floats) -> Floats:
        return np.abs(scale.t(scores))
