"""Cosines of the lowest frequencies, for curves and images."""

import functools
from collections.abc import Iterable

import numpy as np
from scipy import fft

from ....arrays import Floats
from ....words import counted
from ...signal import Points
from .family import Projection, SizedFamily
from .least_squares import Transform, nested_projections, use_transform, wave_sizes


class Cosines(SizedFamily):
    """Sizes are numbers of cosines, the constant included. The two ends of the signal need not match.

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
    >>> family = cr.models.Cosines([4, 8])
    >>> cr.regression_ball(y, sigma=0.3, models=family).contains(f)
    True
    """

    label = "cosines"
    fits_images = True

    def default_sizes(self, points: Points) -> list[int]:
        return wave_sizes(points, points.even)

    def describe(self, size: int) -> str:
        return counted(size, "cosine")

    def project(self, points: Points, sizes: list[int]) -> Iterable[Projection]:
        if not use_transform(points, points.even, max(sizes)):
            return nested_projections(points, lambda k: np.cos(np.pi * k * points.position), sizes)
        frequency = functools.reduce(np.add.outer, [(np.arange(k) / k) ** 2 for k in points.shape])
        transform = Transform(functools.partial(_dct, points.shape, 2), functools.partial(_dct, points.shape, 3))
        return transform.projections(points, np.argsort(frequency, axis=None, kind="stable"), sizes)


def _dct(shape: tuple[int, ...], kind: int, values: Floats) -> Floats:
    return np.ravel(fft.dctn(values.reshape(shape), type=kind, norm="ortho"))
