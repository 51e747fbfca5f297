"""Between a statistic's scores and t, for methods that add up t values or turn them into p-values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..designs.model import Model
from ..engine.statistic import Statistic

# A column with no spread has an infinite t. Rounding decides how large it comes out, so all beyond this are ties.
LARGEST_T = 1e4
TIED_WITH_ZERO = 1e-13  # a score; above rounding, and below the allowance for ties
_BITS = 62
_LARGEST_SCORE = 2.0**200  # that many bits hold every float below 2


@dataclass(frozen=True, eq=False)
class TScale:
    statistic: Statistic[Any]
    model: Model
    largest: float = LARGEST_T

    def t(self, scores: Floats) -> Floats:
        t = self.statistic.t_values(scores, self.model)
        return np.clip(t, -self.largest, self.largest, out=None if t is scores else t)

    def scores(self, t: Floats | float) -> Floats:
        """The largest scores whose t is at most the given ones, which are not negative."""
        # Floats of one sign are ordered as their bits are. A few values are searched several bits at a time.
        targets = np.reshape(t, (-1, 1))
        width = max(1, 10 - len(targets).bit_length())
        found = np.zeros_like(targets, np.int64)
        digits = np.arange(1, 2**width)
        for shift in range((_BITS - 1) // width * width, -1, -width):
            trials = found + (digits[digits < 2 ** (_BITS - shift)] << shift)
            within = self.t(trials.view(np.float64) * _LARGEST_SCORE) <= targets
            found += within.sum(axis=1, keepdims=True) << shift
        return np.asarray(found.view(np.float64).ravel() * _LARGEST_SCORE)
