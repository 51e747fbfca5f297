"""A signal band in words."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ...words import counted, percent
from ..regression.base import rounded_up
from .critical import DRAWS

if TYPE_CHECKING:
    from .result import SignalBand


def guarantee(band: SignalBand) -> str:
    claim = (
        f"With probability at least {percent(band.confidence_level)}, every interval holds the true signal's mean over "
        "its window, and so every rise, fall, peak and trough is real. This holds for any signal, if the noise is "
        f"independent and Gaussian, {_sigma_assumption(band)}. Where nothing is marked the signal may still change."
    )
    if band.correlation:
        claim += " The intervals are widened for correlated noise; with such noise the level is approximate."
    return claim


def methods(band: SignalBand) -> str:
    weighted = band.intervals.plain < band.intervals.start.size
    sentences = [
        f"The means of the {band.curve.y.size:,} observations were taken over windows of all lengths"
        + (", both plain and weighted by the error bars." if weighted else "."),
        f"Each was given an interval of {band.intervals.threshold:.3g} + √(2 log(e n / length)) standard errors "
        "(Dümbgen and Spokoiny, 2001), so that all hold at once with "
        f"{percent(band.confidence_level)} confidence; the constant came from "
        + ("a union bound." if band.seed is None else f"{DRAWS} draws of simulated noise (seed {band.seed})."),
        f"The noise was taken to be independent and Gaussian, {_sigma_assumption(band)}.",
    ]
    if band.stated is None:
        sentences.append(
            f"That was bounded by {rounded_up(float(band.sigma)):g} from the residuals of local polynomials, at a "
            "fifth of the error probability."
        )
    if band.correlation:
        sentences.append(
            "As an approximate guard, the intervals were widened for autoregressive noise with correlation "
            f"{band.correlation:g} between neighbours."
        )
    sentences.append(
        "Two windows with disjoint intervals were taken to show a rise or a fall, and a window above one on each side "
        f"a peak. The shortest such stretches were reported: {findings(band)}."
    )
    return " ".join(sentences)


def findings(band: SignalBand) -> str:
    """One long slope holds many of the shortest stretches, so they are not called rises and falls."""
    rises, falls = (int((band.changes["direction"] == direction).sum()) for direction in (1, -1))
    return (
        f"{counted(len(band.peaks), 'peak')} and {counted(len(band.troughs), 'trough')}; {rises:,} rising and "
        f"{falls:,} falling {'stretch' if falls == 1 else 'stretches'}"
    )


def facts(band: SignalBand) -> dict[str, str]:
    curve = band.curve
    repeats = f", at {curve.size:,} distinct x" if curve.size < curve.y.size else ""
    return {
        "Found": findings(band),
        "Observations": f"{curve.y.size:,}{repeats}",
        "Noise": f"standard deviation at most {rounded_up(float(band.sigma)):g}, from the data"
        if band.stated is None
        else f"standard deviation at most {_stated(band)}",
        "Correlation": _correlation(band),
    }


def _sigma_assumption(band: SignalBand) -> str:
    if band.stated is None:
        return "with one unknown standard deviation"
    if np.ndim(band.sigma):
        return f"with standard deviations equal to {_stated(band)}, or below them"
    return f"with standard deviation at most {_stated(band)}"


def _stated(band: SignalBand) -> str:
    return band.stated.bars if band.stated is not None and band.stated.per_point else f"{band.sigma:.6g}"


def _correlation(band: SignalBand) -> str:
    if math.isnan(band.estimated_correlation):
        return f"widened for {band.correlation:g} between neighbours, as given" if band.correlation else "taken to be 0"
    shown = f"about {band.estimated_correlation:.2f} between neighbours"
    if band.correlation:
        return f"{shown}; widened for {band.correlation:g}. `correlation=0` declares the noise independent"
    return f"{shown}, which calls for no widening"
