"""The radius of Baraud (2004), Theorems 2.1 and 3.2, for a model whose test of fit accepts."""

import functools
import math
import numbers

import numpy as np
from scipy import special

from ...arguments import probability, whole_number
from ...errors import InputError
from .chi2 import log_tails, upper_quantile
from .squared_radius import worst_variance

_TOLERANCE = 1e-4


def baraud_radius(
    n: int,
    dimension: int,
    *,
    fit_level: float = 0.2,
    weight: float | None = None,
    log_weight: float | None = None,
    eta: float = 0.0,
) -> float:
    """The paper's ρ for a model of this dimension in Rⁿ, when the variance lies in [1 − eta, 1].

    Parameters
    ----------
    n, dimension : int
    fit_level : float, default 0.2
        The level α of the test of fit.
    weight : float, optional
        The model's share β_m of the error probability.
    log_weight : float, optional
        Its natural logarithm, in its place when it is below 1e-308.
    eta : float, default 0

    Returns
    -------
    float
        It errs upward, by under 0.01%.

    References
    ----------
    .. [1] Baraud (2004). Confidence balls in Gaussian regression. The Annals of Statistics 32, 528–551.

    Examples
    --------
    >>> import confregions as cr
    >>> round(cr.baraud_radius(1000, 1000, weight=0.1) ** 2)
    1058
    """
    n = whole_number(n, "n")
    dimension = whole_number(dimension, "dimension", least=0)
    if dimension > n:
        raise InputError(f"`dimension` can't exceed n = {n}, but is {dimension}.")
    alpha = float(probability(fit_level, "fit_level"))
    if (weight is None) == (log_weight is None):
        raise InputError("Give the model's share of the error probability as either `weight` or `log_weight`.")
    if weight is not None:
        if weight == 0:
            raise InputError("`weight` is 0, perhaps by underflow. Give its natural logarithm as `log_weight`.")
        log_weight = math.log(probability(weight, "weight"))
    if not isinstance(log_weight, numbers.Real) or not -1e12 < log_weight < 0:
        raise InputError(f"`log_weight` must be a negative number above -1e12, not {log_weight!r}.")
    if dimension < n and log_weight >= math.log1p(-alpha):
        raise InputError("`fit_level` and `weight` must add up to less than 1. Lower either.")
    if not isinstance(eta, numbers.Real) or not 0 <= eta < 1:
        raise InputError(f"`eta` must be at least 0 and below 1, not {eta!r}.")
    return math.sqrt(baraud_squared(n, dimension, alpha, float(log_weight), 1 - float(eta)))


def acceptance_limit(dof: int, fit_level: float) -> float:
    """The largest residual sum of squares that the test of fit accepts, for τ = 1."""
    return float(special.chdtri(dof, fit_level)) if dof else math.inf


@functools.lru_cache(maxsize=4096)
def baraud_squared(n: int, dimension: int, fit_level: float, log_weight: float, low: float) -> float:
    """ρ² for variances in [low, 1].

    The paper's supremum over z is taken over p = P(z, σ), the chance of accepting, instead. As p grows the bias falls
    and the noise term rises, so the bias at the left end of a cell plus the noise at its right end bounds the cell.
    """
    if dimension == n:
        return float(upper_quantile(n, log_weight))
    dof = float(n - dimension)
    limit = acceptance_limit(n - dimension, fit_level)

    def worst(log_p: float, noise: float, enough: float = 0.0) -> float:
        # Past this variance even an unbiased model is accepted less often than p.
        high = 1.0 if log_p <= math.log1p(-fit_level) else limit / special.chdtri(dof, -math.expm1(log_p))
        return float(worst_variance(limit, dof, log_p, noise, low, max(low, high), enough))

    if dimension == 0:
        return worst(log_weight, 0.0)
    left = np.array([log_weight])
    width = log_tails(limit / low, dof, 0.0)[0] - log_weight
    attained = 0.0
    bound = 0.0
    while left.size:
        width /= 4
        left = (left[:, None] + width * np.arange(4)).ravel()
        noise, noise_right = upper_quantile(dimension, log_weight - np.array([left, left + width]))
        for log_p, term in zip(left, noise, strict=True):
            attained = max(attained, worst(log_p, term, attained))
        tops = np.array([worst(log_p, term, attained) for log_p, term in zip(left, noise_right, strict=True)])
        settled = tops <= attained * (1 + _TOLERANCE)
        bound = max(bound, tops[settled].max(initial=0.0))
        left = left[~settled]
    return float(bound)
