"""Step functions on bins of equal width."""

import functools
from collections.abc import Iterator

import numpy as np

from ....arrays import Floats, Ints
from ....words import counted
from ...signal import Points, squared_norm
from .family import Projection, SizedFamily, geometric_sizes


class Steps(SizedFamily):
    """Sizes are numbers of bins across the range of x. A bin with no point adds no dimension.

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
    >>> family = cr.models.Steps([10, 20])
    >>> cr.regression_ball(y, sigma=0.3, models=family).contains(f)
    True
    """

    label = "steps"

    def default_sizes(self, points: Points) -> list[int]:
        return geometric_sizes(points)

    def describe(self, size: int) -> str:
        return counted(size, "equal step")

    def project(self, points: Points, sizes: list[int]) -> Iterator[Projection]:
        for size in sizes:
            bins = np.floor(points.position * size)
            yield piecewise_constant(points, np.flatnonzero(np.diff(bins, prepend=-1, append=-1)))


def piecewise_constant(points: Points, edges: Ints) -> Projection:
    """The weighted mean between consecutive edges, which run from 0 to the number of points."""
    weight = points.precision**2
    means = np.add.reduceat(weight * points.y, edges[:-1]) / np.add.reduceat(weight, edges[:-1])
    center = functools.partial(_repeat, means, edges)
    return Projection(means.size, squared_norm((points.y - center()) * points.precision), center)


def _repeat(means: Floats, edges: Ints) -> Floats:
    return np.repeat(means, np.diff(edges))
