"""What `cluster_test` asks of a way to score clusters."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...citations import Citation
from ...engine.run import Job
from ...kernels.components import cluster_sums
from ...kernels.exceedances import Exceedances
from ...kernels.graph import Graph
from ...resampling.resamples import Resamples
from ...statistics.t_scale import TScale


@dataclass(frozen=True, eq=False)
class Field:
    """The coordinates that are tested. The graph, and the maps that a `Scoring` gets, are over those alone."""

    tested: Bools
    graph: Graph
    both_signs: bool

    def clusters(self, signs: Floats) -> Ints:
        """The connected parts of one sign, each by its first coordinate; -1 where the sign is 0."""
        members = np.flatnonzero(signs)
        found = Exceedances(np.array([0, len(members)]), members.astype(np.uint32), signs[members])
        clusters = np.full(len(signs), -1)
        clusters[members] = members[cluster_sums(found, found.scores, self.graph)[0]]
        return clusters


class Scoring(ABC):
    """A score for each coordinate that can only rise where any |t| does, or where a coordinate is added."""

    name: str
    settings: str  # in words
    error: str  # the event whose chance is controlled
    claim: str  # what a rejection says, and what it doesn't
    source: Citation
    threshold: float | None = None

    @abstractmethod
    def job(self, field: Field, scale: TScale, resamples: Resamples, observed: Floats) -> Job:
        """It gives each resample's largest score, or a number that reaches the same ones of the scores `observed`."""

    @abstractmethod
    def scores(self, field: Field, scale: TScale, observed: Floats) -> Floats:
        """Of one map. No rounding may leave one above the score that `job` gives for the same map."""

    @abstractmethod
    def units(self, field: Field, scale: TScale, observed: Floats) -> Ints:
        """What gets a p-value in the classical map: a number for each unit, at its coordinates, and -1 elsewhere."""

    @abstractmethod
    def listed(self, field: Field, units: Ints, signs: Floats) -> Ints:
        """The clusters of the table, as `Field.clusters` gives them. `signs` is 0 but where the test rejects."""
