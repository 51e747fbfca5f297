"""What the data say about the assumptions of a signal band. They can warn, but never confirm."""

import math

import numpy as np
from scipy import special

from ..arrays import Floats
from ..signal.multiscale.correlation import LEAST_POINTS
from ..signal.multiscale.result import SignalBand
from ..words import counted
from .findings import Check

_SEGMENT_LENGTH = 8
_TERMS = 4
_MOST_SEGMENTS = 20_000
_PARTS = 6  # of the signal, whose scatters are compared


def signal_checks(band: SignalBand) -> list[Check]:
    if band.curve.y.size < LEAST_POINTS:
        return [Check("Noise", "There are too few points to look at it. It must be independent and Gaussian.", None)]
    return [_noise_level(band), _outliers(band), _neighbours(band)]


def _noise_level(band: SignalBand) -> Check:
    name = "Noise level"
    segments = band.curve.segments(_SEGMENT_LENGTH, _MOST_SEGMENTS)
    dof = segments.size - _TERMS
    used = float(np.min(band.sigma)) / band.curve.unit
    if not used:
        return Check(name, "The data have no noise.", None)
    ratios = np.sqrt(segments.residual_squares(_TERMS) / special.chdtri(dof, 0.5)) / used
    overall = float(np.median(ratios))
    if band.stated is not None and _exceeds(ratios, dof, 1.0):
        return Check(
            name,
            f"Neighbours scatter {overall:.3g} times as much as `sigma` says. Unless the signal itself is that rough, "
            "σ is understated and some findings may be false. Without `sigma` it is bounded from the data.",
            False,
        )
    parts = np.array_split(ratios, min(_PARTS, ratios.size))
    if noisy := [float(np.median(part)) for part in parts if _exceeds(part, dof, 1.1)]:
        return Check(
            name,
            f"In part of the signal, neighbours scatter {max(noisy):.2g} times as much as is allowed for. If the noise "
            "is larger there, findings there may be false: give an error bar for each point.",
            False,
        )
    return Check(name, f"Neighbours scatter {overall:.2g} times as much as is allowed for.", True)


def _exceeds(ratios: Floats, dof: int, limit: float) -> bool:
    """Whether the median ratio is above the limit by over 3.5 of its standard errors."""
    return bool(np.median(ratios) > limit * (1 + 3.5 * math.sqrt(math.pi / (4 * dof * ratios.size))))


def _outliers(band: SignalBand) -> Check:
    name = "Gaussian noise"
    curve = band.curve
    y = curve.y
    inner = slice(1, -1)
    # A point that stands out from both its neighbours, while they agree with each other.
    excess = np.minimum(np.abs(y[inner] - y[:-2]), np.abs(y[inner] - y[2:])) - np.abs(y[2:] - y[:-2])
    precision = np.minimum.reduce([curve.precision[:-2], curve.precision[inner], curve.precision[2:]])
    limit = -special.ndtri(0.005 / y.size) * math.sqrt(1.5) * float(np.min(band.sigma)) / curve.unit
    if count := int(np.sum(excess * precision > limit)):
        return Check(
            name,
            f"Far from both neighbours: {counted(count, 'point')}. Such spikes are taken for signal, and make peaks "
            "and troughs of their own. If they are glitches, leave them out.",
            False,
        )
    if curve.tied:
        return Check(
            name,
            "Many neighbours are equal, as rounded, clipped or counted values are. The level is then approximate.",
            False,
        )
    return Check(name, "No point is far from both its neighbours.", True)


def _neighbours(band: SignalBand) -> Check:
    name = "Independent noise"
    slow = "Slow noise, such as drift, can't be told from signal."
    if band.correlation:
        finding = f"The intervals are widened for a correlation of {band.correlation:g}, so the level is approximate."
        return Check(name, f"{finding} {slow}", False)
    if band.correlation_given:
        return Check(name, "Declared with `correlation=0`.", None)
    if math.isnan(band.estimated_correlation):
        return Check(
            name,
            "The data are smooth down to the finest scale, and that is taken for signal. If they were filtered or "
            "interpolated, findings may be false: use the raw data, or give `sigma` or `correlation`.",
            False,
        )
    return Check(name, f"Neighbours show no clear correlation. {slow}", True)
