"""Where a resample's sorted scores cross a falling sequence of critical values, the bars."""

import numpy as np

from ..arrays import Floats, Ints
from .compilation import compiled
from .exceedances import Exceedances


@compiled
def last_crossings(found: Exceedances, bars: Floats) -> Ints:
    """For each resample, the largest k at which its k-th largest |score| is above `bars[k - 1]`; 0 if there is none.

    The bars fall with k. So if only j < k scores are above the k-th bar, no k beyond j will do, and nothing is sorted.
    """
    crossings = np.empty(len(found.starts) - 1, np.intp)
    for b in range(len(crossings)):
        scores = found.scores[found.starts[b] : found.starts[b + 1]]
        k = min(len(scores), len(bars))
        while k:
            above = 0
            bar = bars[k - 1]
            for i in range(len(scores)):
                above += abs(scores[i]) > bar
            if above >= k:
                break
            k = above
        crossings[b] = k
    return crossings


@compiled
def contenders(top: Floats, bars: Floats, thresholds: Floats, shape: Floats) -> Ints:
    """The places k of the falling scores `top` at which p-value / shape[k] may be least, of those above their bars.

    A score between two bars has a p-value between their thresholds, which spares most of the slow exact ones.
    """
    lows = np.full(len(top), np.inf)
    least_high = np.inf
    j = 0
    for k in range(len(top)):
        if top[k] > bars[k]:
            while top[k] <= bars[j]:
                j += 1
            lows[k] = thresholds[j - 1] / shape[k] if j else 0.0
            least_high = min(least_high, thresholds[j] / shape[k])
    n_chosen = 0
    chosen = np.empty(len(top), np.intp)
    for k in range(len(top)):
        chosen[n_chosen] = k
        n_chosen += lows[k] <= 1.001 * least_high  # the bars are a little low
    return chosen[:n_chosen]
