"""Fourier series: the models of the paper's section 4."""

import math
import numbers
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import fft

from ....arrays import Floats
from ....errors import InputError
from ....words import counted
from ...signal import Points
from .family import Projection, SizedFamily
from .least_squares import Transform, nested_projections, use_transform, wave_sizes


@dataclass(frozen=True, kw_only=True)
class Fourier(SizedFamily):
    """Sizes are numbers of harmonics: k of them span 2k + 1 dimensions.

    `period` is in the units of x. By default it is the range of x plus one average spacing.

    Parameters
    ----------
    sizes : sequence of int, optional
        By default, chosen from the length of the data.
    weights : sequence of float, optional
        Each size's share of the error probability. By default the k-th gets 2⁻ᵏ.
    period : float, optional

    References
    ----------
    .. [1] Baraud (2004). Confidence balls in Gaussian regression. The Annals of Statistics 32, 528–551.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> f = np.sin(np.linspace(0, 6, 500))
    >>> y = np.random.default_rng(0).normal(f, 0.3)
    >>> family = cr.models.Fourier([1, 2])
    >>> cr.regression_ball(y, sigma=0.3, models=family).contains(f)
    True
    """

    period: float | None = None

    label = "Fourier"
    least_size = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.period is not None and not (isinstance(self.period, numbers.Real) and 0 < self.period < math.inf):
            raise InputError(f"`period` must be a positive number, not {self.period!r}.")

    def default_sizes(self, points: Points) -> list[int]:
        return sorted({(dimension - 1) // 2 for dimension in wave_sizes(points, self._on_grid(points))})

    def describe(self, size: int) -> str:
        return counted(size, "harmonic")

    def project(self, points: Points, sizes: list[int]) -> Iterable[Projection]:
        dimensions = [2 * size + 1 for size in sizes]
        if use_transform(points, self._on_grid(points), max(dimensions)):
            return Transform(_forward, _inverse).projections(points, np.arange(points.size), dimensions)
        angle = 2 * np.pi * (points.x - points.x[0]) / (self.period or points.span)

        def column(k: int) -> Floats:
            """The constant, then the cosine and the sine of each harmonic."""
            wave = np.cos if k % 2 or k == 0 else np.sin
            return np.asarray(wave((k + 1) // 2 * angle))

        return nested_projections(points, column, dimensions)

    def _on_grid(self, points: Points) -> bool:
        return points.even and (self.period is None or math.isclose(self.period, points.span))


def _scales(n: int) -> Floats:
    """Each sine and cosine stands for two complex terms; the constant and the alternating one stand for one."""
    scales = np.full(n, math.sqrt(2))
    scales[0] = 1
    if n % 2 == 0:
        scales[-1] = 1
    return scales


def _forward(values: Floats) -> Floats:
    """Coefficients of the constant, then of the cosine and the sine of each harmonic."""
    parts = fft.rfft(values, norm="ortho").view(float)
    return np.asarray(np.delete(parts, 1)[: values.size] * _scales(values.size))


def _inverse(coefficients: Floats) -> Floats:
    n = coefficients.size
    parts = np.insert(coefficients / _scales(n), [1] if n % 2 else [1, n], 0.0)
    return np.asarray(fft.irfft(parts.view(complex), n, norm="ortho"))
