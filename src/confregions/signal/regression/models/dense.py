"""Least squares on the leading columns of one tall matrix."""

import functools
import math
from collections.abc import Callable

import numpy as np
from scipy import linalg

from ....arrays import Floats
from ....limits import require_memory
from ..signal import Points, squared_norm
from .family import Projection


def affordable_columns(points: Points) -> int:
    """As many as one factorisation handles in a fraction of a second and in 100 MB."""
    return max(1, int(min(math.sqrt(2e9 / points.size), 1.2e7 / points.size)))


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
