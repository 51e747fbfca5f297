"""Least squares on the leading functions of a basis: by a QR factorisation, or by a fast orthonormal transform."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from ....arrays import Floats, Ints
from ....limits import require_memory
from ...signal import Points, squared_norm
from .family import Projection, geometric_sizes


def affordable_columns(points: Points) -> int:
    """As many columns as one factorisation handles in a fraction of a second and in 100 MB."""
    return max(1, int(min(math.sqrt(2e9 / points.size), 1.2e7 / points.size)))


def wave_sizes(points: Points, on_grid: bool) -> list[int]:
    """Default dimensions for cosines and Fourier series. Without a fast transform, only the affordable ones."""
    fast = len(points.shape) > 1 or (on_grid and points.uniform)
    return geometric_sizes(points, most=math.inf if fast else affordable_columns(points))


def use_transform(points: Points, on_grid: bool, dimension: int) -> bool:
    """With unequal precisions a transform must be iterated, so a curve is factorised if that is affordable."""
    return len(points.shape) > 1 or (on_grid and (points.uniform or dimension > affordable_columns(points)))


def nested_projections(points: Points, column: Callable[[int], Floats], dimensions: list[int]) -> list[Projection]:
    """Householder's Q is orthonormal however ill-conditioned the columns are, and it depends on x alone.

    So its leading columns are a valid model of exactly the stated dimension, with no decision on rank.
    """
    dimensions = [min(dimension, points.size) for dimension in dimensions]
    width = max(dimensions)
    require_memory(
        16 * points.size * width, f"Fitting {width:,} functions to {points.size:,} points", "Splines need far less."
    )
    matrix = np.empty((points.size, width), order="F")
    for k in range(width):
        matrix[:, k] = column(k) * points.precision
    basis = linalg.qr(matrix, mode="economic", overwrite_a=True, check_finite=False)[0]
    y = points.y * points.precision
    coefficients = basis.T @ y
    beyond = squared_norm(y - basis @ coefficients)
    return [
        Projection(
            d,
            beyond + squared_norm(coefficients[d:]),
            functools.partial(_combine, basis[:, :d], coefficients[:d], points.precision),
        )
        for d in dimensions
    ]


def _combine(basis: Floats, coefficients: Floats, precision: Floats) -> Floats:
    return basis @ coefficients / precision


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

        normal = LinearOperator((kept.size, kept.size), lambda c: gradient(expand(c)), dtype=float)
        step, _ = cg(normal, gradient(points.y - expand(start)), rtol=1e-14, atol=1e-4 * least, maxiter=300)
        center = functools.partial(expand, start + step)
        residual = points.y - center()
        error = float(np.linalg.norm(gradient(residual))) / least
        return Projection(kept.size, squared_norm(residual * points.precision), center, error=error)
