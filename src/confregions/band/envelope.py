"""A band is the envelope of its parts: the exact band, and whatever widens it."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ..arrays import Floats
from .guard import Guard
from .inversion import InvertedTest
from .student_bound import StudentBound
from .ties import Ties


@dataclass(frozen=True, eq=False)
class Envelope:
    standard_error: Floats  # the textbook one
    of_all: InvertedTest | StudentBound
    of_untied: InvertedTest | None
    ties: Ties | None
    guard: Guard | None
    rounding: Floats  # where the model fits exactly, the estimate is still rounded

    def critical_value(self, alpha: Fraction) -> Floats:
        if self.ties is None or not isinstance(self.of_all, InvertedTest):
            return self.of_all.critical_value(alpha)
        return self.ties.critical_value(self.of_all, self.of_untied, alpha)

    def exact(self, critical_value: Floats) -> Floats:
        """Half-widths."""
        if np.isfinite(critical_value).all():
            return np.asarray(critical_value * self.standard_error)
        with np.errstate(invalid="ignore"):  # an infinite value holds even where the standard error is 0
            return np.where(np.isinf(critical_value), np.inf, critical_value * self.standard_error)

    def widened(self, exact: Floats, critical_value: float, alpha: Fraction) -> Floats:
        half_width = np.maximum(exact, self.rounding)
        if self.guard is None or critical_value == np.inf:
            return half_width
        return np.fmax(half_width, self.guard.half_width(alpha, critical_value))
