"""The constants of the concentration theorems, for any fixed list of weight vectors, drawn or complete."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .resamples import Resamples

_MAX_EXACT = 2048  # up to this many samples, C_W comes from an n × n eigenvalue problem


@dataclass(frozen=True, eq=False)
class Constants:
    """Here d_j is the j-th weight vector minus its mean."""

    b: float  # B_W = mean_j ‖d_j‖ / √n
    c: float  # C_W² = λ_max(mean_j d_j d_jᵀ), or for many samples a bound on it
    sizes: Floats  # a_i = mean_j |d_ji|


def constants_of(resamples: Resamples) -> Constants:
    n = resamples.scheme.n
    count = resamples.count
    lengths = 0.0
    sizes = np.zeros(n)
    largest_eigenvalue = 0.0
    moments = np.zeros((n, n)) if n <= _MAX_EXACT else None
    step = min(2**14, max(1, 2**21 // n))
    for start in range(0, count, step):
        d = resamples.take(start, min(start + step, count)).matrix * (resamples.scheme.scale * math.sqrt(n))
        d -= d.mean(axis=1, keepdims=True)
        lengths += float(np.linalg.norm(d, axis=1).sum())
        sizes += np.abs(d).sum(axis=0)
        if moments is None:
            largest_eigenvalue += np.linalg.eigvalsh(d @ d.T)[
                -1
            ]  # Weyl: λ_max of a sum is at most the sum of the λ_max
        else:
            moments += d.T @ d
    if moments is not None:
        largest_eigenvalue = np.linalg.eigvalsh(moments)[-1]
    return Constants(lengths / count / math.sqrt(n), math.sqrt(max(largest_eigenvalue, 0.0) / count), sizes / count)
