"""What a family of models is given, and what it hands back. Distances here are in units of the noise."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Fit:
    """The least-squares fit in one model: a linear subspace chosen without looking at y.

    A search among many subspaces reports the one it found, with their number as `log_count`.
    """

    family: str
    name: str
    dimension: int
    rss: float  # of (y − center) · precision
    center: Callable[[], Floats]  # called on demand: a million points times a hundred models would not fit in memory
    share: float  # of the family's error probability
    log_count: float = 0.0
    error: float = 0.0  # bounds the distance from the center to the exact projection, beyond ordinary rounding
    is_data: bool = False  # the center is y itself, so nothing was computed


@dataclass(frozen=True, eq=False)
class Signal:
    """Flat observations for which `y * precision` has independent noise of one size, nominally 1."""

    y: Floats
    precision: Floats
    shape: tuple[int, ...]  # one axis for a curve, more for an image
    x: Floats | None = None
    groups: Ints | None = None  # where y holds means of replicates: the entry of y for each of the user's rows

    @property
    def rounding(self) -> float:
        """One rounding error in every observation, as a distance."""
        return float(np.finfo(float).eps * np.linalg.norm(self.y * self.precision))

    @functools.cached_property
    def points(self) -> Points:
        """The signal in the order of x, with equal x merged."""
        x = np.arange(self.y.size, dtype=float) if self.x is None else self.x
        if np.all(x[1:] > x[:-1]):
            return Points(x, self.y, self.precision, self.shape, self.y.size)
        x, index = np.unique(x, return_inverse=True)
        weight = np.bincount(index, self.precision**2)
        mean = group_means(self.y, index, self.precision**2)
        within = squared_norm((self.y - mean[index]) * self.precision)
        return Points(x, mean, np.sqrt(weight), x.shape, self.y.size, index, within)


@dataclass(frozen=True, eq=False)
class Points:
    """One weighted mean for each distinct x, in increasing order: all that a function of x can fit."""

    x: Floats
    y: Floats
    precision: Floats
    shape: tuple[int, ...]
    n: int  # observations before merging
    index: Ints | None = None
    within: float = 0.0  # the sum of squares among equal x

    @property
    def size(self) -> int:
        return self.y.size

    @property
    def span(self) -> float:
        """The range of x plus one average spacing."""
        return float(self.x[-1] - self.x[0]) * (self.size / (self.size - 1)) if self.size > 1 else 1.0

    @functools.cached_property
    def position(self) -> Floats:
        """x within (0, 1); equally spaced points sit at the middles of equal cells."""
        return np.asarray((self.x - self.x[0]) / self.span + 0.5 / self.size)

    @functools.cached_property
    def even(self) -> bool:
        """Equally spaced, to the rounding of a printed table."""
        return bool(np.abs(self.position * self.size - np.arange(0.5, self.size)).max() < 0.01)

    @functools.cached_property
    def uniform(self) -> bool:
        """Equally precise."""
        return bool(np.all(self.precision == self.precision[0]))

    def spread(self, center: Callable[[], Floats]) -> Floats:
        """A fit at these points, as one value for each observation."""
        return center() if self.index is None else center()[self.index]


def group_means(values: Floats, index: Ints, weight: Floats) -> Floats:
    total = np.bincount(index, weight)
    mean = np.bincount(index, weight * values) / total
    # A second pass takes out the rounding of long sums, which matters when the signal dwarfs the noise.
    return np.asarray(mean + np.bincount(index, weight * (values - mean[index])) / total, float)


def squared_norm(values: Floats) -> float:
    return float(np.vdot(values, values))


def log_binomial(n: int, k: int) -> float:
    return max(0.0, math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1))
