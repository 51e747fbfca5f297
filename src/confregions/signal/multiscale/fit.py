"""A fit to draw through the data. It has no guarantee, and nothing is derived from it."""

import math

import numpy as np

from ...arrays import Floats
from .correlation import inflation
from .curve import Curve

_SHIFTS = 16


def haar_fit(curve: Curve, sigma: float, correlation: float) -> Floats:
    """At each distinct x: Haar terms that stand out of the noise, averaged over shifts of their grid."""
    weight = np.maximum(curve.precision**2, 1e-100)
    mass = curve.totals(weight)
    total = curve.totals(weight * curve.y)
    rows = 2 ** np.arange(curve.size.bit_length() + 2) * (curve.y.size // curve.size)
    limits = sigma * math.sqrt(2 * math.log(curve.size)) * inflation(np.minimum(rows, curve.y.size), correlation)
    fit = np.zeros(curve.size)
    stride = 2 * int(0.618 * curve.size / (2 * _SHIFTS)) + 1  # odd, to shift every scale
    for shift in range(0, _SHIFTS * stride, stride):
        shift %= curve.size
        fit += _thresholded(np.pad(mass, (shift, 0)), np.pad(total, (shift, 0)), limits)[shift:]
    return fit / _SHIFTS


def _thresholded(mass: Floats, total: Floats, limits: Floats) -> Floats:
    """Hard thresholding of one level of an unbalanced Haar transform, and by recursion of all coarser ones."""
    size = mass.size
    if size == 1:
        return np.asarray(total / mass)
    if size % 2:
        mass = np.append(mass, 0)
        total = np.append(total, 0)
    means = total / np.maximum(mass, 1e-300)
    both = mass[::2] + mass[1::2]
    share = mass[1::2] / np.maximum(both, 1e-300)
    step = means[1::2] - means[::2]
    step[np.abs(step) * np.sqrt(mass[::2] * share) <= limits[0]] = 0
    left = _thresholded(both, total[::2] + total[1::2], limits[1:]) - share * step
    return np.column_stack([left, left + step]).ravel()[:size]
