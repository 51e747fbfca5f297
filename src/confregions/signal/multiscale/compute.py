"""Intervals for the means of one noisy signal, over windows of all lengths at once."""

from __future__ import annotations

import math
import numbers
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from ...arguments import Rng, probability, seed_of
from ...errors import InputError
from ..observations import Observations
from .correlation import Correlation, declared_sigma, estimate_correlation
from .curve import Curve
from .intervals import Intervals, is_simulated
from .result import SignalBand
from .sigma_bound import sigma_bound

# With an unknown σ, this part of the error probability goes to its upper bound.
_FOR_SIGMA = Fraction(1, 5)


def signal_band(
    y: ArrayLike,
    sigma: ArrayLike | None = None,
    x: ArrayLike | None = None,
    confidence_level: float = 0.95,
    rng: Rng = None,
    *,
    correlation: float | None = None,
) -> SignalBand:
    """Find where the signal f in y = f + noise surely rises, falls and peaks, and bound its mean over any stretch.

    All statements hold at once, for any f, if the noise is independent and Gaussian.

    Parameters
    ----------
    y : array_like
        One curve.
    sigma : float or array_like, optional
        The noise's standard deviation, or an upper bound on it: a number, or one for each point. Without it, one
        common value is bounded from the data, with the same guarantee.
    x : array_like, optional
        Numbers or dates, in any order, with gaps or repeats. Equally spaced by default.
    confidence_level : float, default 0.95
        The least probability that every statement is true.
    rng : int or numpy.random.Generator, optional
        Seeds the simulated noise that gives the critical value of a short signal.
    correlation : float, optional
        Of the noise at neighbouring points. By default the intervals are widened, approximately, for any that the
        data show. 0 declares the noise independent.

    Returns
    -------
    SignalBand

    References
    ----------
    .. [1] Dümbgen and Spokoiny (2001). Multiscale testing of qualitative hypotheses. The Annals of Statistics 29,
       124–152.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal(np.repeat([0, 2, 0], 100))
    >>> cr.signal_band(y, rng=0).changes["direction"].tolist()
    [1, -1]
    """
    alpha = 1 - probability(confidence_level, "confidence_level")
    seed = seed_of(rng)
    if correlation is not None and not (isinstance(correlation, numbers.Real) and 0 <= correlation < 1):
        raise InputError(
            f"`correlation` must be at least 0 and below 1, not {correlation!r}. Leave it out to have it estimated."
        )
    observed = Observations.checked(y, x)
    stated = None if sigma is None else observed.with_sigma(sigma, 0).noise
    curve = Curve.of(observed, None if stated is None else stated.sigma)

    scale = 0.0 if stated is None else float(np.min(stated.sigma)) / curve.unit
    if correlation is None:
        serial = estimate_correlation(curve, scale)
    else:
        serial_sigma = declared_sigma(curve, correlation) if correlation else 0.0
        serial = Correlation(math.nan, float(correlation), serial_sigma)
    if stated is None:
        # Correlated noise scatters less among neighbours than overall, so it has an estimate of its own.
        scale = max(sigma_bound(curve, float(_FOR_SIGMA * alpha)), serial.sigma)
        alpha *= 1 - _FOR_SIGMA
    return SignalBand(
        confidence_level=float(confidence_level),
        sigma=scale * curve.unit if stated is None else stated.sigma,
        correlation=serial.allowed,
        estimated_correlation=serial.estimate,
        correlation_given=correlation is not None,
        seed=seed if is_simulated(curve.size, alpha) else None,
        stated=stated,
        observed=observed,
        curve=curve,
        intervals=Intervals.of(curve, scale, serial.allowed, alpha, seed),
    )
