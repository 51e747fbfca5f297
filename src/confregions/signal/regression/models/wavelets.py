"""The largest terms in an orthonormal wavelet basis, for curves and images of any size."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ....arrays import Floats
from ....errors import InputError
from ....words import counted
from ...signal import Points, log_binomial
from .family import Projection, SizedFamily, geometric_sizes
from .least_squares import Transform


@dataclass(frozen=True, kw_only=True)
class Wavelets(SizedFamily):
    """Sizes are numbers of terms kept; the weight counts every choice of them. Only the order of x is used.

    `wavelet` is the name of an orthogonal wavelet of PyWavelets, such as "haar", "db4" or "sym8".

    Parameters
    ----------
    sizes : sequence of int, optional
        By default, chosen from the length of the data.
    weights : sequence of float, optional
        Each size's share of the error probability. By default the k-th gets 2⁻ᵏ.
    wavelet : str, default "db4"

    References
    ----------
    .. [1] Baraud (2004). Confidence balls in Gaussian regression. The Annals of Statistics 32, 528–551.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> f = np.sin(np.linspace(0, 6, 500))
    >>> y = np.random.default_rng(0).normal(f, 0.3)
    >>> family = cr.models.Wavelets([8, 16])
    >>> cr.regression_ball(y, sigma=0.3, models=family).contains(f)
    True
    """

    wavelet: str = "db4"

    label = "wavelets"
    fits_images = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if _defect(self.wavelet) > 1e-8:
            raise InputError(
                f"`wavelet` must name an orthogonal wavelet, such as 'haar' or 'db4', not {self.wavelet!r}."
            )

    def default_sizes(self, points: Points) -> list[int]:
        return geometric_sizes(points, most=max(points.n // 8, 1))

    def describe(self, size: int) -> str:
        return counted(size, f"{self.wavelet} wavelet")

    def project(self, points: Points, sizes: list[int]) -> Iterator[Projection]:
        transform = Transform(
            forward=functools.partial(_apply, _split, self.wavelet, points.shape),
            inverse=functools.partial(_apply, _join, self.wavelet, points.shape),
        )
        order = np.argsort(-np.abs(transform.forward(points.y)))
        # Some tabulated filters are orthogonal to 11 digits only; each level of the transform adds that error.
        scale = float(np.linalg.norm(points.y) * points.precision.max())
        drift = 2 * _defect(self.wavelet) * math.log2(2 * points.size) * scale
        for fit in transform.projections(points, order, sizes):
            yield fit._replace(log_count=log_binomial(points.size, fit.dimension), error=fit.error + drift)


def _defect(name: str) -> float:
    """How far the filter is from orthonormal to its own even shifts."""
    import pywt

    if name not in pywt.wavelist(kind="discrete") or not pywt.Wavelet(name).orthogonal:
        return math.inf
    taps = np.array(pywt.Wavelet(name).dec_lo)
    products = np.correlate(taps, taps, "full")[1::2]
    products[taps.size // 2 - 1] -= 1
    return float(np.abs(products).sum())


def _apply(step: Callable[[str, Floats], Floats], name: str, shape: tuple[int, ...], values: Floats) -> Floats:
    values = values.reshape(shape)
    for axis in range(len(shape)):
        values = np.moveaxis(step(name, np.moveaxis(values, axis, -1)), -1, axis)
    return values.ravel()


def _split(name: str, values: Floats) -> Floats:
    """The full transform along the last axis. An odd sample out is kept as it is: padding would spoil orthogonality."""
    import pywt

    even = values.shape[-1] // 2 * 2
    if even == 0:
        return values
    coarse, detail = pywt.dwt(values[..., :even], name, mode="periodization")
    return np.concatenate([_split(name, coarse), detail, values[..., even:]], axis=-1)


def _join(name: str, terms: Floats) -> Floats:
    import pywt

    half = terms.shape[-1] // 2
    if half == 0:
        return terms
    values = pywt.idwt(_join(name, terms[..., :half]), terms[..., half : 2 * half], name, mode="periodization")
    return np.concatenate([values, terms[..., 2 * half :]], axis=-1)
