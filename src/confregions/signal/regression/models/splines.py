"""Cubic splines, by a banded orthogonal factorisation in linear time."""

import functools
import math
from collections.abc import Iterator

import numpy as np

from ....arrays import Floats, Ints
from ....kernels.compilation import compiled
from ....kernels.interpreted import interpreted_at_first
from ....words import counted
from ...signal import Points
from .family import Projection, SizedFamily, geometric_sizes


class Splines(SizedFamily):
    """Sizes are dimensions, at least 4. Knots sit at quantiles of the distinct x, so gaps in x waste none.

    Parameters
    ----------
    sizes : sequence of int, optional
        By default, chosen from the length of the data.
    weights : sequence of float, optional
        Each size's share of the error probability. By default the k-th gets 2⁻ᵏ.

    References
    ----------
    .. [1] Baraud (2004). Confidence balls in Gaussian regression. The Annals of Statistics 32, 528–551.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> f = np.sin(np.linspace(0, 6, 500))
    >>> y = np.random.default_rng(0).normal(f, 0.3)
    >>> family = cr.models.Splines([6, 12])
    >>> cr.regression_ball(y, sigma=0.3, models=family).contains(f)
    True
    """

    label = "splines"
    least_size = 4

    def default_sizes(self, points: Points) -> list[int]:
        return geometric_sizes(points, least=4)

    def describe(self, size: int) -> str:
        return f"a cubic spline of {counted(size - 3, 'piece')}"

    def project(self, points: Points, sizes: list[int]) -> Iterator[Projection]:
        for size in sizes:
            _, rank, rss = _triangulate(
                points.position, points.precision, points.y, _knots(points, size), np.empty((0, 4, 2))
            )
            yield Projection(rank, rss, functools.partial(_center, points, size))


def _knots(points: Points, dimension: int) -> Floats:
    ranks = np.linspace(0, points.size - 1, max(min(dimension, points.size), 4) - 2)[1:-1]
    below = ranks.astype(int)
    inner = points.position[below] + (ranks - below) * (points.position[below + 1] - points.position[below])
    return np.concatenate([np.zeros(4), np.maximum.accumulate(inner), np.ones(4)])


def _center(points: Points, dimension: int) -> Floats:
    knots = _knots(points, dimension)
    rotations = np.empty((points.size, 4, 2))
    rotated, _, _ = _triangulate(points.position, points.precision, points.y, knots, rotations)
    spans = np.searchsorted(knots, points.position, side="right") - 4
    return np.asarray(_rotate_back(rotated, spans, rotations) / points.precision)


@interpreted_at_first(lambda x, *_: 2.5e-5 * x.size)
@compiled
def _triangulate(
    x: Floats, precision: Floats, y: Floats, knots: Floats, rotations: Floats
) -> tuple[Floats, int, float]:
    """Givens rotations take in one point at a time. Returns the rotated y, the rank and the residual sum of squares.

    The rotations depend on x alone and are orthogonal, so the rows of the triangle that get filled define a model of
    exactly that dimension, even where knots crowd or spans hold no point. They are recorded in `rotations`,
    unless that is empty.
    """
    triangle = np.zeros((knots.size - 4, 4))
    rotated = np.zeros(knots.size - 4)
    row = np.empty(4)
    rss = 0.0
    span = 0
    for i in range(x.size):
        while x[i] >= knots[span + 4]:
            span += 1
        row[0] = precision[i]
        for degree in range(1, 4):  # de Boor's recurrence for the four B-splines that are not zero at x
            carry = 0.0
            for k in range(degree):
                left = knots[span + 4 + k - degree]
                right = knots[span + 4 + k]
                part = row[k] / (right - left)
                row[k] = carry + (right - x[i]) * part
                carry = (x[i] - left) * part
            row[degree] = carry
        value = y[i] * precision[i]
        for k in range(4):
            j = span + k
            cos = 1.0
            sin = 0.0
            if abs(row[k]) > 1e-140:  # smaller entries would underflow when squared
                length = math.sqrt(triangle[j, 0] ** 2 + row[k] ** 2)
                cos = triangle[j, 0] / length
                sin = row[k] / length
                triangle[j, 0] = length
                for m in range(1, 4 - k):
                    above = triangle[j, m]
                    triangle[j, m] = cos * above + sin * row[k + m]
                    row[k + m] = cos * row[k + m] - sin * above
                above = rotated[j]
                rotated[j] = cos * above + sin * value
                value = cos * value - sin * above
            if rotations.size:
                rotations[i, k, 0] = cos
                rotations[i, k, 1] = sin
        rss += value * value
    return rotated, int(np.count_nonzero(triangle[:, 0])), rss


@interpreted_at_first(lambda _rotated, spans, _rotations: 5e-6 * spans.size)
@compiled
def _rotate_back(rotated: Floats, spans: Ints, rotations: Floats) -> Floats:
    """The projection itself. Solving for coefficients instead would lose the digits that the conditioning costs."""
    center = np.empty(spans.size)
    for i in range(spans.size - 1, -1, -1):
        value = 0.0
        for k in range(3, -1, -1):
            j = spans[i] + k
            cos = rotations[i, k, 0]
            sin = rotations[i, k, 1]
            above = rotated[j]
            rotated[j] = cos * above - sin * value
            value = sin * above + cos * value
        center[i] = value
    return center
