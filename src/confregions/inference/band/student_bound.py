"""Bonferroni's critical value, for columns that each have a model of their own because cells are missing.

No one resample then leaves all the columns' errors as they are, so there is no test to invert.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ...arrays import Floats, Ints
from ...sides import Side


@dataclass(frozen=True, eq=False)
class StudentBound:
    df: Ints
    n_varying: int
    side: Side
    resamples = None
    method = "use Bonferroni's bound on each coordinate's own samples"

    def critical_value(self, alpha: Fraction) -> Floats:
        values, each = np.unique(self.df, return_inverse=True)
        return np.where(values > 0, self.side.t_at(float(alpha) / max(1, self.n_varying), values), np.inf).clip(0)[each]
