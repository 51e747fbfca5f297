"""Tails and quantiles of the χ² laws, in logarithms: the weight of one subset among many is far below 1e-308."""

import cmath
import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ...arrays import Floats
from ...kernels.compilation import compiled
from ...kernels.interpreted import interpreted_at_first

# Roots are found to about 1e-11; this pushes them to the safe side.
_MARGIN = 1 + 1e-9


@interpreted_at_first(lambda *_: 5e-5)
@compiled
def log_tails(x: float, dof: float, z: float) -> tuple[float, float, float, float]:
    """Logs of the cdf, the upper tail, the density, and the density with `dof + 2`, at noncentrality z.

    Inverts the Laplace transform, F = (1/2πi) ∫ exp φ(u) du / (u − 1) with
    2φ(u) = x (u − 1) − dof log u − z (1 − 1/u), by the midpoint rule on the parabola u = u₀ (1 + it)² through the
    saddle point u₀. With exp φ(u₀) taken out nothing underflows, and the cost doesn't grow with dof or z.
    """
    x = max(x, 1e-200)
    root = math.sqrt(dof * dof + 4 * x * z)
    saddle = (dof + root) / (2 * x)
    gap = (dof + z - x) / (x * (1 + 2 * z / (root + dof)))  # saddle − 1, without cancellation
    peak = (x * gap - dof * (math.log1p(gap) if gap > -0.5 else math.log(saddle)) - z * gap / saddle) / 2
    step = 1 / math.sqrt(4 * (2 * dof + 4 * z / saddle) + 40)

    tail = 0.0
    density = 0.0
    density_above = 0.0
    t = step / 2
    size = 1.0
    while size > 1e-16:
        point = complex(1, t)
        bend = complex(-t * t, 2 * t)
        log_point = complex(math.log1p(t * t) / 2, math.atan(t))
        height = cmath.exp(dof * (bend / 2 - log_point) + z / saddle * bend * bend / (2 * point * point))
        tail += (height * point / (gap / saddle + bend)).real
        density += (height * point).real
        density_above += (height / point).real
        size = abs(height.real) + abs(height.imag)
        t += step

    width = step / math.pi
    tail *= 2 * width if gap >= 0 else -2 * width
    if peak > -10:  # the pole at u = 1 is near the path; this is its exact effect on the midpoint rule
        distance = abs(gap) / (saddle + math.sqrt(saddle))
        tail += math.exp(-peak) / (1 + math.exp(min(2 * distance / width, 700)))
    near = peak + math.log(tail)
    far = math.log1p(-math.exp(near))
    lower, upper = (near, far) if gap >= 0 else (far, near)
    return lower, upper, peak + math.log(width * density * saddle), peak + math.log(width * density_above)


@interpreted_at_first(lambda *_: 2e-4)
@compiled
def noncentrality(x: float, dof: float, log_p: float) -> tuple[float, float]:
    """The least z ≥ 0 with F(x; dof, z) ≤ p, rounded up, and dz/dx there."""
    if x < 1e14 and log_tails(x, dof, 0.0)[0] <= log_p:
        return 0.0, dof / x
    # Birgé's inequality (Baraud's (19)) puts this above the root.
    z = ((2 * math.sqrt(-log_p) + math.sqrt(max(2 * x - dof - 4 * log_p, 0.0))) ** 2 - dof) / 2
    if x >= 1e14:  # z − x drowns in rounding, and the inequality is as good as exact
        return z * _MARGIN, 0.9999
    slope = 0.0
    # log F is concave in z, so Newton's steps stay above the root.
    for _ in range(200):
        log_cdf, _upper, log_density, log_density_above = log_tails(x, dof, z)
        slope = math.exp(log_density - log_density_above)
        move = (log_p - log_cdf) * math.exp(log_cdf - log_density_above)
        if move < 1e-11 * (z + 1):
            break
        z = max(z - move, 0.0)
    return z * _MARGIN, slope


def upper_quantile(dof: ArrayLike, log_p: ArrayLike) -> Floats:
    """The x that a central χ² exceeds with probability p, rounded up; 0 where dof = 0."""
    dof, log_p = np.broadcast_arrays(np.asarray(dof, float), np.asarray(log_p, float))
    x = np.where(dof > 0, special.chdtri(np.maximum(dof, 1), np.exp(np.clip(log_p, -600, 0))), 0.0)
    for i in np.flatnonzero((log_p < -600) & (dof > 0)):
        x.flat[i] = _far_quantile(float(dof.flat[i]), float(log_p.flat[i]))
    return x * _MARGIN


def _far_quantile(dof: float, log_p: float) -> float:
    x = dof + 2 * math.sqrt(-dof * log_p) - 2 * log_p  # Baraud's (18)
    move = math.inf
    while abs(move) > 1e-11 * x:
        _, log_upper, log_density, _ = log_tails(x, dof, 0.0)
        move = (log_p - log_upper) * math.exp(log_upper - log_density)
        x -= move
    return x
