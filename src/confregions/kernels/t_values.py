"""From a score that is scaled by the total sum of squares to t, which is scaled by the residual sum of squares."""

import math

import numpy as np

from ..arrays import Floats
from .compilation import compiled


def from_sines(scores: Floats, gain: float, curvature: float) -> Floats:
    """gain · s / √(1 − curvature · s²), which is infinite where the root vanishes."""
    return _from_sines(np.ravel(scores), gain, curvature).reshape(scores.shape)


@compiled
def _from_sines(scores: Floats, gain: float, curvature: float) -> Floats:
    t = np.empty(len(scores))
    for i in range(len(scores)):
        t[i] = gain * scores[i] / math.sqrt(max(1 - curvature * scores[i] * scores[i], 0.0))
    return t
