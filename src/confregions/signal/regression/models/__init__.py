"""Families of models for `regression_ball`. Pass one, or a list of them to combine."""

from ..signal import Fit, Signal
from .auto import Auto
from .change_points import ChangePoints
from .cosines import Cosines
from .family import Family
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
