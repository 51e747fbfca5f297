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
    n_copies: int  # rows that were left out for repeating another
    noise: str
    automatic: bool
    inspected: bool  # whether the noise could be looked at
    n_wild: int  # points far from their neighbours
    n_replaced: int
    spread_varies: bool
    scatter_ratio: float  # of the data's scatter to a stated σ
    local: bool  # whether the error bars come from the data
    smooth: bool
    dispersion: float  # of counts: the variance that is allowed for, over the mean
    sigma: float | Floats
    sigma_given: bool
    correlation: float  # that the intervals are widened for
    estimated_correlation: float  # NaN if none was estimated
    weighted: bool  # whether there are weighted means beside the plain ones
    threshold: float | None
    n_draws: int
    seed: int | None  # None if nothing was simulated

    @property
    def level(self) -> str:
        return "median" if self.noise == "any" else "mean"

    @property
    def overdispersed(self) -> bool:
        return self.noise == "counts" and self.dispersion > 1


def findings(*, peaks: int, troughs: int, rising: int, falling: int) -> str:
    """One long slope holds many of the shortest stretches, so they are not counted as rises and falls."""
    return (
        f"{counted(peaks, 'peak')} and {counted(troughs, 'trough')}; {rising:,} rising and "
        f"{falling:,} falling {'stretch' if falling == 1 else 'stretches'}"
    )


def guarantee(band: SignalSummary) -> str:
    held = "the median of the observations' pooled law" if band.noise == "any" else "the true signal's mean"
    claim = (
        f"With probability at least {percent(band.confidence_level)}, every interval holds {held} over "
        "its window, and so every rise, fall, peak and trough is real. This holds for any signal, if "
        f"{_assumption(band)}. Where nothing is marked the signal may still change."
    )
    estimated = {
        "the choice of this model": band.automatic and band.inspected,
        "replacing glitches": band.n_replaced,
        "error bars from the data": band.local,
        "widening for correlation": band.correlation,
        "widening for overdispersion": band.overdispersed,
    }
    if steps := [step for step, taken in estimated.items() if taken]:
        claim += f" These steps are approximate: {', '.join(steps)}."
    if band.automatic and band.noise == "gaussian":
        claim += " A brief burst of noise can pass for a peak."
    return claim


def methods(band: SignalSummary, found: str) -> str:
    weighting = ", both plain and weighted by the error bars" if band.weighted else ""
    sentences = [
        f"The {band.level}s of the {band.n_observations:,} observations were taken over windows of all "
        f"lengths{weighting}.",
        f"{_intervals(band)}. All hold at once with {percent(band.confidence_level)} confidence.",
        f"It was assumed that {_assumption(band)}." + " That model was chosen from the data." * band.automatic,
    ]
    if band.n_replaced:
        sentences.append(f"Far from both neighbours, and replaced by their level: {counted(band.n_replaced, 'point')}.")
    if band.noise == "gaussian" and not (band.sigma_given or band.local or band.smooth):
        sentences.append(
            f"The standard deviation was bounded by {_sigma(band)} from the residuals of local polynomials, at a fifth "
            "of the error probability."
        )
    if band.overdispersed:
        sentences.append(f"The intervals were widened for a variance of {band.dispersion:.3g} times the mean.")
    if band.correlation:
        sentences.append(
            "As an approximate guard, the intervals were widened for autoregressive noise with correlation "
            f"{band.correlation:g} between neighbours."
        )
    sentences.append(
        "A window that differed from a neighbour, or whose interval was disjoint from another's, was taken to show a "
        "rise or a fall, and a window above one on each side a peak. The shortest such stretches were reported: "
        f"{found}."
    )
    return " ".join(sentences)


def facts(band: SignalSummary, found: str) -> dict[str, str]:
    repeats = f", at {band.n_distinct:,} distinct x" if band.n_distinct < band.n_observations else ""
    copies = f"; left out for repeating another in x and y: {counted(band.n_copies, 'row')}" if band.n_copies else ""
    lines = {
        "Found": found,
        "Observations": f"{band.n_observations:,}{repeats}{copies}",
        "Noise": _noise(band),
        "Why": _reason(band) if band.automatic else "",
        "Glitches": glitches(band) if band.n_replaced else "",
        "Correlation": _correlation(band),
        "Caution": " ".join(cautions(band).values()),
    }
    return {label: text for label, text in lines.items() if text}


def glitches(band: SignalSummary) -> str:
    return f'{counted(band.n_replaced, "single wild point")} replaced. `noise="gaussian"` takes such points for signal'


def cautions(band: SignalSummary) -> dict[str, str]:
    """What the data show that the model does not allow for, by the name of the check."""
    found = {}
    strict = band.noise != "any" and not band.local
    if band.scatter_ratio > 1.1 and band.spread_varies and strict:
        found["Noise level"] = (
            f"Neighbours scatter {band.scatter_ratio:.3g} times as much as `sigma` says. Unless the signal itself is "
            "that rough, σ is understated and some findings may be false."
        )
    elif band.spread_varies and strict and band.noise == "gaussian":
        found["Noise level"] = "In part of the signal the noise seems larger, and findings there may be false."
    if band.n_wild > band.n_replaced and band.noise != "any":
        found["Wild points"] = (
            f"Far from both neighbours: {counted(band.n_wild, 'point')}. They are taken for signal, and make peaks and "
            "troughs of their own."
        )
    if band.smooth and band.inspected:  # Otherwise its size or its correlation was given.
        found["Independent noise"] = (
            "The data are smooth down to the finest scale. If they were filtered or interpolated, findings may be "
            "false: use the raw data, or give `sigma` or `correlation`."
        )
    return found


def _noise(band: SignalSummary) -> str:
    if band.noise == "any":
        return "of any tails and spread. Levels are medians, and features of under about 20 points can't be seen"
    if band.noise == "counts":
        return "Poisson counts" + (f", widened for {band.dispersion:.3g} times the variance" * band.overdispersed)
    if band.local:
        return (
            f"Gaussian, with standard deviations of {np.min(band.sigma):.3g} to {np.max(band.sigma):.3g}, from the data"
        )
    return f"Gaussian, with standard deviation at most {_sigma(band)}{'' if band.sigma_given else ', from the data'}"


def _reason(band: SignalSummary) -> str:
    if band.smooth:
        return "the data seem smoothed or interpolated, so the noise's size and correlation follow from what was given"
    if not band.inspected:
        return "there are too few points to look at the noise"
    if band.noise == "any":
        return (
            "more points are far from their neighbours than a few glitches explain. If they are narrow peaks, give "
            '`noise="gaussian"`'
        )
    if band.noise == "counts":
        return "the values are whole numbers whose variance is about their mean"
    if band.local:
        return (
            "in places neighbours scatter clearly more than `sigma` says"
            if band.sigma_given
            else "neighbours scatter clearly more in some places than in others"
        )
    return "the data have no heavy tails or changing spread that could be seen"


def _assumption(band: SignalSummary) -> str:
    if band.noise == "any":
        return "the noise is independent with median 0, whatever its tails and spread"
    if band.noise == "counts":
        return "the values are independent Poisson counts"
    if band.smooth and band.correlation and not band.inspected:
        return f"the noise is Gaussian, with standard deviation at most {_sigma(band)} and the correlation above"
    return f"the noise is independent and Gaussian, {_sigma_assumption(band)}"


def _intervals(band: SignalSummary) -> str:
    union = "The error probability was divided among them"
    if band.noise == "any":
        return (
            "Each was given the interval of the sign test (Dümbgen and Johns, 2004), and was compared with the next by "
            f"Fisher's combination of their sign tests. {union}"
        )
    if band.noise == "counts":
        return (
            f"Each was given an exact Poisson interval, and was compared with its neighbours by binomial tests. {union}"
        )
    both = "Each, and its difference from the stretches beside it, was given"
    if band.threshold is None:
        return f"{both} a normal interval. {union}"
    return (
        f"{both} an interval of {band.threshold:.3g} + √(2 log(e n / length)) standard errors (Dümbgen and Spokoiny, "
        f"2001). The constant came from {band.n_draws} draws of simulated noise (seed {band.seed}), and windows too "
        "many to simulate had a union bound"
    )


def _sigma_assumption(band: SignalSummary) -> str:
    if band.local:
        return "with standard deviations no larger than those estimated"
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
