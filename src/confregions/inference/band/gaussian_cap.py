"""Under rotations, Bonferroni's critical value and the resampled one can be combined at almost no cost."""

import bisect
import math
from fractions import Fraction

from scipy import special


def shared_alpha(alpha: Fraction, n_resamples: int) -> Fraction:
    """α₁ = m/(B+1) for the largest m with α₁ + ∫ from α₁ to 1 of P(Binomial(B, p) < m) dp ≤ α; 0 if there is none.

    Bonferroni rejects only where the exact rotation p-value is at most α₁, and the integral is the chance that the
    resampled test rejects elsewhere.
    """

    def too_large(m: int) -> bool:
        level = m / (n_resamples + 1)
        rest = n_resamples + 1 - m
        # The integral is E(X − α₁)₊ for X ~ Beta(m, B + 1 − m), whose mean is α₁.
        return bool(level * (1 + special.betaincc(m + 1, rest, level) - special.betaincc(m, rest, level)) > alpha)

    m = bisect.bisect_left(range(1, math.floor(alpha * (n_resamples + 1)) + 1), True, key=too_large)
    return Fraction(m, n_resamples + 1)


def bonferroni_t(alpha: Fraction | float, df: float, n_coordinates: int, two_sided: bool) -> float:
    return -float(special.stdtrit(df, float(alpha) / (max(1, n_coordinates) * (2 if two_sided else 1))))
