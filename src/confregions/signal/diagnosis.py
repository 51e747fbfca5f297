"""What a curve's finest scale, which is nearly all noise, shows of that noise. All of it is approximate."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from ..arrays import Floats, Ints
from .curve import Curve
from .smoothness import is_smooth

LEAST_POINTS = 16
_LENGTH = 8  # of the segments, from each of which a cubic is removed
_TERMS = 4
_NEAR = 5  # segments, whose scatters give a local one
_BURST = 9  # points, whose residuals give a more local one still
_CHANCE = 0.01  # about that of a false alarm from each check, under Gaussian noise of one size
_MEDIAN_VARIANCE = 0.887  # of a standard normal value less the median of the five around it


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """Standard deviations are in the curve's units, and belong to its least error bar."""

    curve: Curve
    stated: float = 0.0  # the noise's size, if it is known

    @functools.cached_property
    def scatter(self) -> float:
        """The typical standard deviation. Jumps and spikes hardly move it, and constant stretches don't count."""
        squares = self._squares[self._squares > 0]
        return math.sqrt(np.median(squares) / special.chdtri(self._dof, 0.5)) if squares.size else 0.0

    @functools.cached_property
    def spread_varies(self) -> bool:
        """Whether some stretch has more large residuals than chance explains, by a scan of binomial tests."""
        size = self.curve.y.size
        # Noise that is a tenth above its estimate, or its stated size, is not taken to vary.
        residual = np.abs(self._near_residuals) / (1.1 * max(self.stated or self._typical, self._floor))
        lengths = _LENGTH * 2 ** np.arange((size // _LENGTH).bit_length())
        for limit in (2, 3, 4):
            large = np.cumulative_sum(residual > limit, dtype=np.int32, include_initial=True)
            most = np.array([np.max(large[length:] - large[:-length]) for length in lengths])
            chance = special.bdtrc(most - 1, lengths, 2 * special.ndtr(-limit)) * size / lengths
            if np.any((most > 2) & (chance < 2 * _CHANCE / lengths.size)):  # One or two are a glitch or a peak.
                return True
        return False

    @functools.cached_property
    def glitches(self) -> Ints:
        """The single points that are further from their neighbours than Gaussian noise would put any."""
        return np.flatnonzero(self._scores > -special.ndtri(_CHANCE / 2 / self.curve.y.size))

    @property
    def heavy_tails(self) -> bool:
        """Whether so many points are wild that two may well be neighbours, or too many others are nearly wild."""
        size = self.curve.y.size
        count = self.glitches.size
        nearly = int(np.sum(self._scores > 3.5)) - count
        return count * (count - 1) > 0.05 * size or special.bdtrc(nearly - 1, size, 2 * special.ndtr(-3.2)) < _CHANCE

    @functools.cached_property
    def repaired(self) -> Floats:
        """y, with each glitch replaced by the mean of the middle two of its four neighbours."""
        y = self.curve.y.copy()
        around = np.pad(y, 2, "reflect")[self.glitches[:, None] + np.array([0, 1, 3, 4])]
        y[self.glitches] = np.median(around, axis=1)
        return y

    @property
    def burst_sigma(self) -> Floats:
        """For each row, the greatest scatter of a few points around it."""
        burst = _running_mean(self._near_residuals**2 / _MEDIAN_VARIANCE, _BURST)
        return np.asarray(np.sqrt(ndimage.maximum_filter1d(burst, _BURST)))

    @property
    def local_sigma(self) -> Floats:
        """For each row, the greatest scatter of the runs of segments, or of a few points, around it."""
        local = np.maximum(self._near_sigma, self.burst_sigma)
        # A stretch with no scatter at all, such as padding, is given a hundredth of the typical one.
        return np.asarray(np.maximum(local, max(self._floor, self.scatter / 100)))

    @functools.cached_property
    def dispersion(self) -> tuple[float, float]:
        """For counts, the variance over the mean, and its standard error if they are Poisson."""
        means = self.curve.restore(self.curve.segments(_LENGTH).y.mean(axis=1))
        counted = means > 0.5 / self.curve.y.size
        ratios = self._squares[counted] * self.curve.unit**2 / means[counted]
        if not ratios.size:
            return 1.0, math.inf
        typical = max(1.0, np.median(ratios) / special.chdtri(self._dof, 0.5))
        ratios = ratios[ratios < typical * special.chdtri(self._dof, _CHANCE / 10)]  # The others hold a jump or a peak.
        return float(ratios.mean()) / self._dof, math.sqrt(2 / (self._dof * ratios.size))

    @property
    def is_smooth(self) -> bool:
        return is_smooth(self.curve, self.scatter)

    @functools.cached_property
    def _squares(self) -> Floats:
        return self.curve.segments(_LENGTH).residual_squares(_TERMS)

    @property
    def _dof(self) -> int:
        return self.curve.segments(_LENGTH).size - _TERMS

    @property
    def _floor(self) -> float:
        return max(self.stated, self.curve.least_sigma, 1e-150)

    @functools.cached_property
    def _typical(self) -> float:
        """The residuals' upper quartile is about σ too: more under correlated noise, and less on steep slopes."""
        return max(self.scatter, float(np.quantile(np.abs(self._near_residuals), 0.75)))

    @property
    def _sigma(self) -> float:
        """The typical size, raised by its standard error."""
        return max(self._typical * (1 + 1 / math.sqrt(self._dof * self._squares.size)), self._floor)

    def _envelope(self, variances: Floats) -> Floats:
        """From one variance for each segment to a standard deviation for each row, which errs upward at a change."""
        largest = np.sqrt(ndimage.maximum_filter1d(variances, _NEAR))
        return np.asarray(largest[np.minimum(np.arange(self.curve.y.size) // (_TERMS + self._dof), largest.size - 1)])

    @functools.cached_property
    def _near_sigma(self) -> Floats:
        return self._envelope(_running_mean(self._squares, _NEAR) / self._dof)

    @functools.cached_property
    def _near_residuals(self) -> Floats:
        return self._isolated(self._near_sigma)

    @functools.cached_property
    def _scores(self) -> Floats:
        """The sizes of the residuals, in standard deviations that no wild point can raise."""
        sigma: float | Floats = self._sigma
        if self.spread_varies:
            medians = ndimage.median_filter(self._squares, _NEAR, mode="mirror")
            sigma = np.maximum(sigma, self._envelope(medians / special.chdtri(self._dof, 0.5)))
        return np.abs(self._isolated(sigma)) / sigma

    @functools.cached_property
    def _residuals(self) -> tuple[Floats, Floats]:
        """From the running median of five; and how far the four neighbours bend the same way, or jump."""
        y = np.pad(self.curve.y, 2, "reflect")
        residual = self.curve.y - ndimage.median_filter(self.curve.y, 5, mode="mirror")
        bend = np.sign(residual) * (y[1:-3] + y[3:-1] - y[:-4] - y[4:]) / 2
        jump = np.abs(y[3:-1] - y[1:-3] - (y[4:] - y[:-4]) / 2) / 2
        precision = ndimage.minimum_filter1d(self.curve.precision, 5)
        return residual * precision, np.maximum(bend, jump) * precision

    def _isolated(self, sigma: float | Floats) -> Floats:
        """The residuals, but 0 where the neighbours clearly take part, as they do in a peak or a corner."""
        residual, shape = self._residuals
        return np.where(shape > np.maximum(3 * sigma, np.abs(residual) / 4), 0, residual)


def shown_share(correlation: float) -> float:
    """The part of the variance of autoregressive noise that shows in the scatter about local cubics."""
    if not correlation:
        return 1.0
    place = np.arange(_LENGTH)
    rough = np.linalg.qr(np.vander(place, _TERMS), "complete").Q[:, _TERMS:]
    return float(np.trace(rough.T @ correlation ** np.abs(place[:, None] - place) @ rough)) / (_LENGTH - _TERMS)


def _running_mean(values: Floats, width: int) -> Floats:
    return np.asarray(ndimage.convolve1d(values, np.ones(width) / width, mode="mirror"))
