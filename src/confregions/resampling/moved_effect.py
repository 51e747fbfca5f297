"""A test's resamples in the form that a band needs: one unit vector, orthogonal to the other terms."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from ..arrays import Array, Floats, Ints
from ..sides import Side
from .scheme import ResamplingScheme


@dataclass(frozen=True, eq=False)
class MovedEffect(ResamplingScheme):
    """The effect's direction as `scheme` rearranges it, less its part along the orthonormal rows of `nuisance`."""

    scheme: ResamplingScheme
    nuisance: Floats
    scale = 1.0

    @property
    def n(self) -> int:  # type: ignore[override]
        return self.scheme.n

    @property
    def name(self) -> str:
        return self.scheme.name

    @property
    def size(self) -> float:
        return self.scheme.size

    @property
    def least_alpha(self) -> Fraction:
        return self.scheme.least_alpha

    def for_side(self, side: Side) -> ResamplingScheme:
        return replace(self, scheme=self.scheme.for_side(side))

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return self._unit(self.scheme.draw(rng, count))

    def members(self, ranks: Ints) -> Array:
        return self._unit(self.scheme.members(ranks))

    def _unit(self, rows: Array) -> Floats:
        moved = rows[:, : self.n]
        moved = moved - moved @ self.nuisance.T @ self.nuisance
        lengths = np.linalg.norm(moved, axis=1, keepdims=True)
        return np.asarray(moved / np.where(lengths > 1e-8, lengths, np.inf))
