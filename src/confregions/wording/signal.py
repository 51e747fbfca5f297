"""What a signal band says about itself."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..words import counted, percent, rounded_up
from .regression import error_bars


@dataclass(frozen=True)
class SignalSummary:
    """The data, the noise and the critical value of a signal band."""

    confidence_level: float
    n_observations: int
    n_distinct: int  # values of x
    sigma: float | Floats
    sigma_given: bool
    correlation: float  # that the intervals are widened for
    estimated_correlation: float  # NaN if none was estimated
    weighted: bool  # whether there are weighted means beside the plain ones
    threshold: float
    n_draws: int
    seed: int | None  # None if the threshold came from a union bound


def findings(*, peaks: int, troughs: int, rising: int, falling: int) -> str:
    """One long slope holds many of the shortest stretches, so they are not counted as rises and falls."""
    return (
        f"{counted(peaks, 'peak')} and {counted(troughs, 'trough')}; {rising:,} rising and "
        f"{falling:,} falling {'stretch' if falling == 1 else 'stretches'}"
    )


def guarantee(band: SignalSummary) -> str:
    claim = (
        f"With probability at least {percent(band.confidence_level)}, every interval holds the true signal's mean over "
        "its window, and so every rise, fall, peak and trough is real. This holds for any signal, if the noise is "
        f"independent and Gaussian, {_sigma_assumption(band)}. Where nothing is marked the signal may still change."
    )
    if band.correlation:
        claim += " The intervals are widened for correlated noise; with such noise the level is approximate."
    return claim


def methods(band: SignalSummary, found: str) -> str:
    weighting = ", both plain and weighted by the error bars" if band.weighted else ""
    source = "a union bound" if band.seed is None else f"{band.n_draws} draws of simulated noise (seed {band.seed})"
    sentences = [
        f"The means of the {band.n_observations:,} observations were taken over windows of all lengths{weighting}.",
        f"Each was given an interval of {band.threshold:.3g} + √(2 log(e n / length)) standard errors "
        "(Dümbgen and Spokoiny, 2001), so that all hold at once with "
        f"{percent(band.confidence_level)} confidence; the constant came from {source}.",
        f"The noise was taken to be independent and Gaussian, {_sigma_assumption(band)}.",
    ]
    if not band.sigma_given:
        sentences.append(
            f"That was bounded by {_sigma(band)} from the residuals of local polynomials, at a fifth of the error "
            "probability."
        )
    if band.correlation:
        sentences.append(
            "As an approximate guard, the intervals were widened for autoregressive noise with correlation "
            f"{band.correlation:g} between neighbours."
        )
    sentences.append(
        "Two windows with disjoint intervals were taken to show a rise or a fall, and a window above one on each side "
        f"a peak. The shortest such stretches were reported: {found}."
    )
    return " ".join(sentences)


def facts(band: SignalSummary, found: str) -> dict[str, str]:
    repeats = f", at {band.n_distinct:,} distinct x" if band.n_distinct < band.n_observations else ""
    source = "" if band.sigma_given else ", from the data"
    return {
        "Found": found,
        "Observations": f"{band.n_observations:,}{repeats}",
        "Noise": f"standard deviation at most {_sigma(band)}{source}",
        "Correlation": _correlation(band),
    }


def _sigma_assumption(band: SignalSummary) -> str:
    if not band.sigma_given:
        return "with one unknown standard deviation"
    if np.ndim(band.sigma):
        return f"with standard deviations equal to {_sigma(band)}, or below them"
    return f"with standard deviation at most {_sigma(band)}"


def _sigma(band: SignalSummary) -> str:
    if not band.sigma_given:
        return f"{rounded_up(float(band.sigma)):g}"
    return error_bars(band.sigma) if np.ndim(band.sigma) else f"{band.sigma:.6g}"


def _correlation(band: SignalSummary) -> str:
    if math.isnan(band.estimated_correlation):
        return f"widened for {band.correlation:g} between neighbours, as given" if band.correlation else "taken to be 0"
    estimate = f"about {band.estimated_correlation:.2f} between neighbours"
    if band.correlation:
        return f"{estimate}; widened for {band.correlation:g}. `correlation=0` declares the noise independent"
    return f"{estimate}, which calls for no widening"
