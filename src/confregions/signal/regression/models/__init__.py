"""Families of models for `regression_ball`. Pass one, or a list of them to combine."""

from ...signal import Fit, Signal
from .change_points import ChangePoints
from .cosines import Cosines
from .family import Family, combined_fits
from .fourier import Fourier
from .matrices import Matrices
from .polynomials import Polynomials
from .splines import Splines
from .steps import Steps
from .wavelets import Wavelets

__all__ = [
    "Auto",
    "ChangePoints",
    "Cosines",
    "Family",
    "Fit",
    "Fourier",
    "Matrices",
    "Polynomials",
    "Signal",
    "Splines",
    "Steps",
    "Wavelets",
]


class Auto:
    """What `models="auto"` stands for. As an object it can go in a list with other families.

    References
    ----------
    .. [1] Baraud (2004). Confidence balls in Gaussian regression. The Annals of Statistics 32, 528–551.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> f = np.sin(np.linspace(0, 6, 500))
    >>> y = np.random.default_rng(0).normal(f, 0.3)
    >>> family = cr.models.Auto()
    >>> cr.regression_ball(y, sigma=0.3, models=family).contains(f)
    True
    """

    def fits(self, signal: Signal) -> list[Fit]:
        families: list[Family] = [Cosines()]
        if len(signal.shape) == 1:
            families = [Polynomials(), Splines(), *families, ChangePoints()]
        # With unequal precisions each size takes many transforms, and a curve has the other families.
        if len(signal.shape) > 1 or signal.points.uniform:
            families.append(Wavelets())
        return combined_fits(families, signal)
