"""Smooth Gaussian fields on a torus, for demonstrations and simulations."""

import math
from collections.abc import Sequence

import numpy as np

from .arguments import Rng, whole_number
from .arrays import Floats
from .errors import InputError
from .limits import require_memory


def torus_fields(n: int, shape: Sequence[int] = (128, 128), *, width: float, rng: Rng = None) -> Floats:
    """Independent fields of mean 0 and variance 1: white noise convolved with exp(−distance² / width²).

    Parameters
    ----------
    n : int
    shape : sequence of int, default (128, 128)
    width : float
        In pixels; 0 gives white noise.
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    ndarray
        Of shape (n, *shape).

    References
    ----------
    .. [1] Arlot, Blanchard and Roquain (2010). Some nonasymptotic results on resampling in high dimension, I and
       II. The Annals of Statistics 38, 51–99.

    Examples
    --------
    >>> import confregions as cr
    >>> cr.torus_fields(5, (8, 8), width=2, rng=0).shape
    (5, 8, 8)
    """
    from scipy import fft

    n = whole_number(n, "n")
    shape = tuple(whole_number(size, "shape") for size in shape)
    if not 0 <= width < math.inf:
        raise InputError(f"`width` must be a number of pixels, 0 or more, not {width!r}.")
    require_memory(8 * n * math.prod(shape), f"Simulating {n:,} fields", "Ask for fewer or smaller ones.")
    fields = np.random.default_rng(rng).standard_normal((n, *shape))
    if width > 0:
        offsets = np.ix_(*(np.minimum(np.arange(size), size - np.arange(size)) for size in shape))
        kernel = np.exp(-sum((offset / width) ** 2 for offset in offsets))
        transfer = fft.rfftn(kernel / np.linalg.norm(kernel))
        for field in fields:
            field[...] = fft.irfftn(fft.rfftn(field) * transfer, shape)
    return fields
