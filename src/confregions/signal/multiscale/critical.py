"""How many standard errors each scale needs for all windows to hold at once (Dümbgen and Spokoiny 2001)."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from scipy import special

from ...arguments import stream
from ...arrays import Floats
from .windows import scales, sums_by_scale

DRAWS = 999
_MOST_SIMULATED = 2048  # points
_PURPOSE = 0x77696E64


def is_simulated(size: int, alpha: Fraction) -> bool:
    """Elsewhere a union bound serves: simulating would be slow, or the rank would be too far out to be steady."""
    return 1 < size <= _MOST_SIMULATED and alpha * (DRAWS + 1) >= 5


def allowances(size: int) -> Floats:
    """√(2 log(e n / |I|)) for each scale: about the largest of that many independent noise terms."""
    lengths = np.array([min(scale.step * scale.width, size) for scale in scales(size)])
    return np.asarray(np.sqrt(2 + 2 * np.log(size / lengths)))


def threshold(spreads: Sequence[Floats], alpha: Fraction, seed: int) -> float:
    """The q that |error| / standard error − allowance exceeds somewhere with probability at most alpha.

    `spreads` has, for each way of averaging, the standard deviation of each point's term in the sums.
    """
    if is_simulated(spreads[0].size, alpha):
        # The data's maximum is exchangeable with the simulated ones, so its rank among them is uniform.
        return float(np.sort(_simulated_maxima(spreads, seed))[-math.floor(alpha * (DRAWS + 1))])
    return union_threshold(spreads[0].size, float(alpha) / len(spreads))


def union_threshold(size: int, alpha: float) -> float:
    """By bisection, at the end where the windows' own error probabilities add up to at most alpha."""
    counts = np.array([scale.count for scale in scales(size)])
    allowed = allowances(size)
    low = -10.0
    high = 40.0
    while high - low > 1e-9:
        middle = (low + high) / 2
        if 2 * counts @ special.ndtr(-allowed - middle) > alpha:
            low = middle
        else:
            high = middle
    return high


def _simulated_maxima(spreads: Sequence[Floats], seed: int) -> Floats:
    size = spreads[0].size
    rng = stream(seed, _PURPOSE)
    allowed = allowances(size)
    maxima = np.full(DRAWS, -np.inf)
    inverse_errors = [[total[:, None] ** -0.5 for total in sums_by_scale(spread**2)] for spread in spreads]
    for batch in np.array_split(maxima, 1 + size // 64):  # small enough to stay in the cache
        noise = rng.standard_normal((size, batch.size))
        for spread, inverses in zip(spreads, inverse_errors, strict=True):
            for sums, inverse, allowance in zip(sums_by_scale(noise * spread[:, None]), inverses, allowed, strict=True):
                sums *= inverse
                np.maximum(batch, np.abs(sums, out=sums).max(axis=0) - allowance, out=batch)
    return maxima
