"""Which model of the noise a signal band uses, and how it is fitted to the curve."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np

from ...arrays import Floats, Ints
from ...errors import InputError
from ..correlation import UNKNOWN, Correlation, estimate_correlation, variance_factors
from ..curve import Curve
from ..diagnosis import LEAST_POINTS, Diagnosis, shown_share
from .sigma_bound import sigma_bound

Kind: TypeAlias = Literal["gaussian", "any", "counts"]
_ROUGH = 3  # Data that scatter this many times as much as `sigma` says are taken for a rough signal.


@dataclass(frozen=True, eq=False)
class NoiseModel:
    kind: Kind
    curve: Curve  # with any glitches replaced, and any error bars from the data
    seen: Diagnosis | None = None  # None for too few points
    sigma: float = 0.0  # the least error bar of Gaussian noise, in the curve's units
    serial: Correlation = UNKNOWN
    dispersion: float = 1.0  # the variance of one value, over what `sigma` or the Poisson law gives it
    local: bool = False  # whether the error bars come from the data
    replaced: Ints = field(default_factory=lambda: np.arange(0))  # the curve's rows that were glitches
    smooth: bool = False  # whether the noise seems filtered or interpolated

    @functools.cached_property
    def widening(self) -> Floats | None:
        """The factor on the variance of a sum, by its number of rows; None if nothing is widened."""
        if not self.serial.allowed and self.dispersion <= 1:
            return None
        factors = np.maximum(self.dispersion * variance_factors(self.curve.y.size, self.serial.allowed), 1)
        return factors if factors[-1] > 1 else None


def noise_model(curve: Curve, noise: str, sigma: float | None, correlation: float | None, error: float) -> NoiseModel:
    """`sigma` is the least stated error bar, in the units of y. An unknown one may be too low with chance `error`."""
    whole = _are_counts(curve.restore(curve.y))
    if noise == "counts" and not whole:
        raise InputError('`noise="counts"` needs whole numbers from 0 up, as counted. For rates, use `noise="any"`.')
    stated = (sigma or 0.0) / curve.unit
    declared = Correlation(math.nan, correlation or 0.0)
    if curve.y.size < LEAST_POINTS:
        if noise in ("any", "counts"):
            return NoiseModel("any" if noise == "any" else "counts", curve, serial=declared)
        dispersion = 1.0 if stated else 1 / (1 - declared.allowed)
        return NoiseModel("gaussian", curve, None, stated or sigma_bound(curve, error), declared, dispersion)

    auto = noise == "auto"
    seen = Diagnosis(curve, stated)
    if noise == "counts" or (auto and whole and not stated and _is_poisson(seen)):
        return _counts(seen, auto, correlation)
    smooth = correlation != 0 and seen.is_smooth
    if smooth and (stated or correlation) and noise != "any":
        return _filtered(curve, stated, declared)
    if smooth and auto:
        raise InputError(
            "`y` is smooth down to its finest scale, as smoothed, interpolated or noise-free data are, and such noise "
            "can't be told from signal. Use the raw data, or give the noise's standard deviation as `sigma`, or its "
            "correlation between neighbours as `correlation`."
        )
    if stated and seen.scatter > _ROUGH * stated:  # The signal hides the noise, so only the user can tell of it.
        return NoiseModel("gaussian", curve, seen, stated, declared)
    repaired = curve.with_values(seen.repaired) if seen.glitches.size else curve
    if noise == "any" or (auto and seen.heavy_tails):
        return NoiseModel("any", curve, seen, serial=_serial(repaired, correlation), smooth=smooth)
    model = NoiseModel("gaussian", curve, seen, smooth=smooth)
    if auto:
        model = replace(model, curve=repaired, replaced=seen.glitches, local=seen.spread_varies)
    model = _gaussian(model, sigma, correlation, error)
    if auto and _has_heavy_shocks(repaired, model.serial):
        return NoiseModel("any", curve, seen, serial=model.serial)
    return model


def _are_counts(values: Floats) -> bool:
    largest = values.max()
    return bool(values.min() > -0.5 and largest < 1e9 and np.abs(values - np.rint(values)).max() <= 1e-14 * largest)


def _is_poisson(seen: Diagnosis) -> bool:
    """Whether the variance is within a tenth, and three standard errors, of the mean."""
    ratio, error = seen.dispersion
    return ratio > 0 and abs(math.log(ratio)) < 0.1 + 3 * error < math.inf


def _has_heavy_shocks(curve: Curve, serial: Correlation) -> bool:
    """Strongly correlated noise spreads a wild shock over several points, so only its innovations show the tails."""
    r = serial.allowed
    if r < 0.5:
        return False
    return Diagnosis(replace(curve, y=curve.y - r * np.append(curve.y[0], curve.y[:-1]))).heavy_tails


def _serial(curve: Curve, correlation: float | None, sigma: float = 0.0) -> Correlation:
    return estimate_correlation(curve, sigma) if correlation is None else Correlation(math.nan, float(correlation))


def _gaussian(model: NoiseModel, sigma: float | None, correlation: float | None, error: float) -> NoiseModel:
    curve = model.curve
    stated = (sigma or 0.0) / curve.unit
    if model.local and model.seen:
        # The replaced points count too, since in a burst of noise they are its largest values.
        burst = model.seen.burst_sigma * (model.seen.curve.unit / curve.unit)
        bars = np.maximum(Diagnosis(curve, stated).local_sigma, burst) / curve.precision
        curve = replace(curve, precision=bars.min() / bars)
        serial = _serial(curve, correlation)
        dispersion = 1 / shown_share(serial.allowed)
        return replace(model, curve=curve, sigma=float(bars.min()), serial=serial, dispersion=dispersion)
    serial = _serial(curve, correlation, stated)
    if stated:
        return replace(model, sigma=stated, serial=serial)
    bound = sigma_bound(curve, error)
    # Correlated noise scatters less among neighbours than overall, so it has an estimate of its own.
    dispersion = (serial.sigma / bound) ** 2 if serial.sigma else 1 / shown_share(serial.allowed)
    return replace(model, sigma=bound, serial=serial, dispersion=dispersion)


def _filtered(curve: Curve, sigma: float, declared: Correlation) -> NoiseModel:
    """Whatever the filter, a difference of neighbours has variance 2σ²(1 − correlation). So each gives the other."""
    half_square = float(np.mean((np.diff(curve.y) * curve.precision[1:]) ** 2)) / 2
    sigma = sigma or math.sqrt(half_square / (1 - declared.allowed))
    implied = float(np.clip(np.ceil(1e4 * (1 - half_square / sigma**2)) / 1e4, 0, 0.9999))
    serial = declared if declared.allowed else Correlation(implied, implied)
    return NoiseModel("gaussian", curve, None, sigma, serial, smooth=True)


def _counts(seen: Diagnosis, auto: bool, correlation: float | None) -> NoiseModel:
    """Glitches and correlation are looked for after Anscombe's (1948) transform, which gives counts a variance of 1."""
    curve = seen.curve
    counts = np.rint(curve.restore(curve.y))
    ratio, error = seen.dispersion
    roots = Diagnosis(replace(curve, y=2 * np.sqrt(counts + 3 / 8), offset=0.0, unit=1.0), 1.0)
    serial = _serial(replace(roots.curve, y=roots.repaired), correlation)
    if auto and roots.heavy_tails:
        return NoiseModel("any", curve, roots, serial=serial)
    replaced = roots.glitches if auto else np.arange(0)
    if replaced.size:
        curve = curve.with_values((np.rint(roots.repaired**2 / 4 - 3 / 8) - curve.offset) / curve.unit)
    dispersion = ratio if ratio > 1 + error else 1.0
    if serial.allowed:
        dispersion = max(1.0, ratio / shown_share(serial.allowed))
    return NoiseModel("counts", curve, roots, serial=serial, dispersion=dispersion, replaced=replaced)
