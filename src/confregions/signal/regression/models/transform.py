"""Least squares on part of an orthonormal basis that has a fast transform."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import linalg

from ....arrays import Floats, Ints
from ..signal import Points, squared_norm
from .family import Projection


@dataclass(frozen=True)
class Transform:
    """An orthonormal map between flat arrays, and its inverse."""

    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]

    def projections(self, points: Points, order: Ints, dimensions: list[int]) -> Iterator[Projection]:
        """The fits on the first so many basis vectors in `order`."""
        ordered = self.forward(points.y)[order]
        for dimension in dimensions:
            kept = order[:dimension]
            if points.uniform:
                # The dropped terms are summed as they are: total minus kept would cancel.
                rss = squared_norm(ordered[dimension:]) * points.precision[0] ** 2
                yield Projection(
                    kept.size, rss, functools.partial(self._expand, points.size, kept, ordered[:dimension])
                )
            else:
                yield self._weighted(points, kept, ordered[:dimension])

    def _expand(self, size: int, kept: Ints, coefficients: Floats) -> Floats:
        full = np.zeros(size)
        full[kept] = coefficients
        return self.inverse(full)

    def _weighted(self, points: Points, kept: Ints, start: Floats) -> Projection:
        """Conjugate gradients. The gradient that is left bounds the distance to the exact fit."""
        weight = points.precision**2
        least = float(points.precision.min())
        expand = functools.partial(self._expand, points.size, kept)

        def gradient(residual: Floats) -> Floats:
            return self.forward(weight * residual)[kept]

        normal = linalg.LinearOperator((kept.size, kept.size), lambda c: gradient(expand(c)), dtype=float)
        step, _ = linalg.cg(normal, gradient(points.y - expand(start)), rtol=1e-14, atol=1e-4 * least, maxiter=300)
        center = functools.partial(expand, start + step)
        residual = points.y - center()
        error = float(np.linalg.norm(gradient(residual))) / least
        return Projection(kept.size, squared_norm(residual * points.precision), center, error=error)
