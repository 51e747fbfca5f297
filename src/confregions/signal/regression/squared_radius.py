"""A model's squared radius: from its residual, in the worst case over σ, and what the theory allows."""

import math

import numpy as np
from scipy import special

from ...arrays import Floats, Ints
from ...kernels.compilation import compiled
from ...kernels.interpreted import interpreted_at_first
from .chi2 import noncentrality, upper_quantile

_TOLERANCE = 5e-5


def split_weight(n: int, dimension: Ints, log_weight: Floats) -> tuple[Floats, Floats]:
    """Log weights of the bias bound and of the noise bound, in the ratio √(n − D) : √D."""
    roots = np.sqrt([n - dimension, dimension])
    # A part with no degrees of freedom is zero surely, and its weight is never used.
    bias, noise = log_weight + np.log(np.where(roots > 0, roots / roots.sum(axis=0), 1.0))
    return bias, noise


def residual_squared(n: int, dimension: Ints, rss: Floats, log_weight: Floats, low: float) -> Floats:
    """ρ² of each model, for variances in [low, 1]: the worst case of σ² (z(σ) + q_D).

    Two floors keep a lucky residual from giving a tiny ball. It is raised to its tenth percentile, and z is at least
    what a median residual gives at β' = 5%. Any floor is valid; with these, a higher level never shrinks the ball.
    """
    log_bias, log_noise = split_weight(n, dimension, log_weight)
    squared = upper_quantile(dimension, log_noise)
    dofs = np.maximum(n - dimension, 1).astype(float)
    medians = special.chdtri(dofs, 0.5)
    floors = special.chdtri(dofs, 1 - np.maximum(np.exp(log_bias), 0.1))  # z is 0 below the quantile β' anyway
    for m in np.flatnonzero(dimension < n):
        dof = dofs[m]
        log_p = log_bias[m]
        noise = squared[m]
        z_floor, _ = noncentrality(floors[m], dof, log_p)
        z_median, _ = noncentrality(medians[m], dof, max(log_p, math.log(0.05)))
        least = max(z_floor, z_median)
        high = min(1.0, rss[m] / floors[m])  # past this variance the floors bind, and the worst case is at 1
        above_floor = worst_variance(rss[m], dof, log_p, noise, low, high, 0.0) if high >= low else 0.0
        squared[m] = max(least + noise, above_floor)
    return squared


@interpreted_at_first(lambda *_: 1e-3)
@compiled
def worst_variance(rss: float, dof: float, log_p: float, noise: float, low: float, high: float, enough: float) -> float:
    """At least, and within 0.005% of, the supremum over v in [low, high] of v (z(rss / v) + noise).

    z(x) solves F(x; dof, z) = p, and must exist at x = rss / high. Its slope is w I_ν(w) / (x I_ν+1(w)) with
    w = √(xz), and x times that grows with x. So on a cell a ≤ v ≤ b the slope is at least a/b times its value at
    v = b. That puts a straight line in v above the function; cells are halved until no line rises too far.
    A bound below `enough` is not sharpened further.
    """
    z_low, _ = noncentrality(rss / low, dof, log_p)
    if low >= high:
        return float(low * (z_low + noise))
    z_high, slope = noncentrality(rss / high, dof, log_p)
    attained = max(low * (z_low + noise), high * (z_high + noise))
    bound = attained
    cells = [(low, high, z_low, slope)]
    while cells:
        a, b, z_a, slope_b = cells.pop()
        line_end = b * (z_a + noise) - slope_b * rss * (1 - a / b)
        if line_end <= max(attained * (1 + _TOLERANCE), enough) or b - a < 1e-12 * b:
            bound = max(bound, line_end)
            continue
        middle = math.sqrt(a * b)
        z, slope = noncentrality(rss / middle, dof, log_p)
        attained = max(attained, middle * (z + noise))
        cells.append((middle, b, z, slope_b))
        cells.append((a, middle, z_a, slope))
    return float(max(bound, attained))


def lower_squared(n: int, dimension: int, alpha: float, beta: float, eta: float) -> float:
    """A lower bound on a ρ² that is kept to with probability 1 − α for every signal in one model (τ = 1).

    No ball that covers every signal with probability 1 − β does better (Baraud 2004, section 5.3).
    """
    dof = n - dimension
    claims = [0.0]
    if alpha + beta < 1:
        claims.append(dimension / 27 - 2 / 9 * math.sqrt(-dimension * math.log1p(-alpha - beta)))
    if (rest := 1 - alpha - 2 * beta) > 0:
        claims.append(math.sqrt(2 * dof * math.log1p(4 * rest**2)) / 9)
        claims.append(eta * (dof - 2 * math.sqrt(-dof * math.log(rest))) / 9)
    return max(claims)


def upper_squared(n: int, dimension: int, alpha: float, log_weight: float, eta: float) -> float:
    """An upper bound on the same ρ² for our ball. It is that of section 5.4, with the last step redone for D > n/2."""
    dof = n - dimension
    l_model = -log_weight
    l_alpha = -math.log(alpha)
    noise = dimension + 2 * math.sqrt(max(dof, dimension) * l_model) + 2 * l_model
    if dof == 0:
        return noise
    bias = 2 * dof * eta + 4 * math.sqrt(dof) * (math.sqrt(l_model) + math.sqrt(l_alpha)) + 8 * l_model + 4 * l_alpha
    return bias + noise
