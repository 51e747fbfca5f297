"""What the balls for one noisy vector say about themselves."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..words import counted, percent, rounded_up

_MOST_LISTED = 20


@dataclass(frozen=True)
class BallSummary:
    """The numbers that every ball reports. The true σ is `sigma` times a factor between `low` and `high`."""

    shape: tuple[int, ...]
    confidence_level: float
    radius: float
    trivial_radius: float
    sigma: float | Floats
    dof: int  # of an estimated sigma; 0 for one that was given
    stated_low: float  # `low` before the guard lowered it
    low: float
    high: float
    correlation: float  # that the ball is widened for
    gain: float  # above 1 if it is widened for correlation or uneven noise
    n_glitches: int

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def per_point(self) -> bool:
        return np.ndim(self.sigma) > 0

    def rms(self, radius: float) -> str:
        """A Euclidean radius as a root mean square, in words."""
        return in_units(radius / math.sqrt(self.size), self.per_point)


def in_units(rms: float, per_point: bool) -> str:
    return f"{rounded_up(rms):g}" + (" error bars" if per_point else "")


def error_bars(sigma: float | Floats) -> str:
    return f"the given error bars ({np.min(sigma):.4g} to {np.max(sigma):.4g})"


def guarantee(ball: BallSummary) -> str:
    text = f"{_claim(ball)} This holds for any signal, {_assumption(ball)}.{_approximate(ball)}"
    if ball.dof:
        text += " Replicates that share part of their error make the ball too small, and the data seldom show that."
    return text


def regression_methods(
    ball: BallSummary, *, model: str, n_models: int, families: Iterable[str], fit_level: float | None
) -> str:
    noise = _noise_method(ball)
    if ball.dof:
        noise += (
            " from replicates. Its χ² interval was counted in the error probability; the means of the replicates, "
            "which need none, were given an F ball"
        )
    return (
        f"The {ball.size:,} observations were fitted by least squares in {n_models:,} linear models "
        f"({', '.join(families)}), each with a share of the error probability fixed in advance. "
        f"{_radius_method(fit_level)} {noise}. {_guard_method(ball)}"
        f"The least ball was that of {model}: with {percent(ball.confidence_level)} confidence, the "
        f"root-mean-square error of this fit is at most {ball.rms(ball.radius)}."
    )


def regression_facts(ball: BallSummary, *, model: str, dimension: int, n_models: int, method: str) -> dict[str, str]:
    facts = {
        "Model": f"{model} (dimension {dimension:,}), the best of {counted(n_models, 'model')} by the {method} method",
        **_radius_facts(ball),
    }
    if ball.dof:
        facts["Noise"] += f", and allowed to be {ball.low * ball.sigma:.3g} to {ball.high * ball.sigma:.3g}"
    return facts


def tolerance_fact(ball: BallSummary, radius_at_2_percent: float) -> dict[str, str]:
    radius = ball.rms(radius_at_2_percent)
    return {"If σ is off": f"with σ known only to 2% (`sigma_tolerance=0.02`) the radius would be {radius} RMS"}


def theory_fact(ball: BallSummary, low: float, high: float, alpha: float) -> dict[str, str]:
    rounded_down = abs(rounded_up(-low / math.sqrt(ball.size)))
    return {
        "Theory": f"if the truth is in this model, then in {percent(1 - alpha)} of runs this ball's RMS radius is "
        f"under {ball.rms(high)}; no honest ball can promise under {rounded_down:g}"
    }


def estimator_guarantee(ball: BallSummary) -> str:
    return (
        f"{guarantee(ball)} The estimator must see the data only through its arguments, and the seed must not "
        "be picked for its result."
    )


def estimator_methods(ball: BallSummary, kappa: float, seed: int) -> str:
    return (
        f"{_noise_method(ball)}. Simulated noise Z of that size (seed {seed}) split the {ball.size:,} observations y "
        f"into the independent copies y + κZ and y − Z/κ, with κ = {kappa:g}. The first was denoised, and the distance "
        f"of that fit from the second was inverted through its noncentral χ² law. {_guard_method(ball)}"
        f"{error_bound(ball.confidence_level, ball.rms(ball.radius))}"
    )


def estimator_facts(ball: BallSummary, kappa: float, seed: int) -> dict[str, str]:
    split = f"the estimator saw {math.hypot(1, kappa):.3g} times the noise (κ = {kappa:g})"
    return {**_radius_facts(ball), "Split": split, "Seed": str(seed)}


def error_bound(confidence_level: float, rms: str, of: str = "the fit") -> str:
    return f"With {percent(confidence_level)} confidence, the root-mean-square error of {of} is at most {rms}."


@dataclass(frozen=True)
class SelectionSummary:
    """What a search among subsets of the variables found."""

    n_variables: int
    selected: Sequence[str]
    coefficients: Sequence[float]  # of the selected variables
    intercept: float
    needed: Sequence[str]
    model: str  # the name of the chosen model
    is_data: bool  # whether the chosen fit is y itself
    least_subset_radius: float
    full_radius: float  # of the model with all variables
    largest_size: int  # of the subsets that were searched
    exact: bool


def selection_verdict(ball: BallSummary, selection: SelectionSummary) -> str:
    if selection.is_data:
        return "No subset beats the trivial ball around the data themselves, so nothing is selected."
    if not selection.selected:
        verdict = "No variable is selected: the fit without any will do."
    elif len(selection.selected) == selection.n_variables > 1:
        verdict = f"No subset will do in place of {selection.model}."
    else:
        total = counted(selection.n_variables, "variable")
        verdict = f"Selected {len(selection.selected):,} of {total}: {_listed(selection.selected)}."
    if not ball.dof and selection.least_subset_radius >= ball.trivial_radius:
        verdict += " No subset beats the trivial ball around the data themselves."
    return verdict


def selection_guarantee(ball: BallSummary) -> str:
    if ball.dof:
        scope = (
            "if the mean is linear in the variables and the noise is independent and Gaussian, of one unknown variance"
        )
    else:
        scope = f"for any mean, {_assumption(ball)}"
    return (
        f"{_claim(ball)} This counts the search, and holds {scope}. On the same event, if the mean is linear, "
        f"each needed variable has a nonzero coefficient. The selected set may not be the true one. Correlation "
        f"between rows is seen only if they are in the order of their measurement.{_approximate(ball)}"
    )


def selection_methods(ball: BallSummary, selection: SelectionSummary, fit_level: float | None) -> str:
    if ball.dof:
        how = (
            "Assuming the linear model in all variables, with independent Gaussian noise of one variance, the smallest "
            "subset whose fit lay in the F confidence ball of the full fit was selected; its radius is that of the F "
            f"ball plus the distance between the two fits. {_guard_method(ball)}"
        ).rstrip()
    else:
        how = (
            f"{_noise_method(ball)}, and the error probability was shared among all subsets. {_guard_method(ball)}"
            f"{_radius_method(fit_level)} Subsets were ranked by radius, under weights that fall with their size."
        )
    return (
        f"Subsets of {counted(selection.n_variables, 'variable')} were fitted to {ball.size:,} observations by "
        f"least squares ({_search(selection)}). {how} {selection_verdict(ball, selection)} "
        f"{error_bound(ball.confidence_level, ball.rms(ball.radius), 'the fitted means')}"
    )


def selection_facts(ball: BallSummary, selection: SelectionSummary) -> dict[str, str]:
    facts = {"Selected": selection_verdict(ball, selection)}
    if selection.selected:
        terms = [f"intercept {selection.intercept:.4g}"] if selection.intercept else []
        terms += [f"{name} {value:.4g}" for name, value in zip(selection.selected, selection.coefficients, strict=True)]
        facts["Coefficients"] = _listed(terms)
    facts["Needed"] = _listed(selection.needed) or "none that the data can single out"
    facts |= _radius_facts(ball)
    if ball.dof:  # The classical ball is then that of all variables.
        del facts["Classical ball"]
    if selection.full_radius < math.inf:
        facts["All variables"] = f"{ball.rms(selection.full_radius)} RMS"
    else:
        facts["All variables"] = "rejected by the test of fit"
    facts["Search"] = _search(selection)
    return facts


def _search(selection: SelectionSummary) -> str:
    kind = "exact" if selection.exact else "greedy, with swaps,"
    return f"{kind} for subsets of up to {counted(selection.largest_size, 'variable')}"


def _listed(items: Sequence[str]) -> str:
    others = len(items) - _MOST_LISTED
    return ", ".join(items[:_MOST_LISTED]) + (f" and {others:,} more" if others > 0 else "")


def _claim(ball: BallSummary) -> str:
    return (
        f"With probability at least {percent(ball.confidence_level)}, the root-mean-square distance from the fit "
        f"to the true means of the {ball.size:,} observations is within the radius; single points may be further off."
    )


def _assumption(ball: BallSummary) -> str:
    if ball.dof:
        return "if the noise is independent and Gaussian, of one unknown variance, and equal x have equal means"
    return f"if the noise is independent and Gaussian, with {_standard_deviation(ball)}"


def _standard_deviation(ball: BallSummary) -> str:
    if ball.dof:
        return f"standard deviation estimated as {ball.sigma:.4g} on {ball.dof:,} degrees of freedom"
    stated = error_bars(ball.sigma) if ball.per_point else f"{ball.sigma:.6g}"
    if ball.high <= 1:
        return f"standard deviation exactly {stated}"
    tolerance = percent(round(ball.high - 1, 12))
    if ball.per_point:
        return f"standard deviation equal to {stated} times one common factor within {tolerance} of 1"
    return f"standard deviation within {tolerance} of {stated}"


def _noise_method(ball: BallSummary) -> str:
    return f"The noise was taken to be independent and Gaussian, with {_standard_deviation(ball)}"


def _guard_method(ball: BallSummary) -> str:
    """A sentence for each guard that acted, with a space after it."""
    text = ""
    if ball.low < ball.stated_low:
        text += (
            f"As the data scattered less, the radius also allowed for {ball.low:.3g} times the stated standard "
            "deviation, an approximate guard against its being overstated. "
        )
    return f"{text}The radius allowed, approximately, for {departures(ball)}. " if departures(ball) else text


def departures(ball: BallSummary) -> str:
    """What the data show that independent Gaussian noise of one size would not; empty if nothing."""
    found = [f"{counted(ball.n_glitches, 'wild point')}"] if ball.n_glitches else []
    if ball.correlation:
        found.append(f"a correlation of {ball.correlation:g} between neighbours")
    elif ball.gain > 1:
        found.append("noise of uneven size")
    return " and ".join(found)


def _approximate(ball: BallSummary) -> str:
    return f" The data show {departures(ball)}, for which the level is approximate." if departures(ball) else ""


def _radius_method(fit_level: float | None) -> str:
    if fit_level is None:
        return (
            "Each model's radius bounded its bias by inverting the noncentral χ² law of its residual, and its noise "
            "by a χ² quantile, a variant of the confidence balls of Baraud (2004)."
        )
    return (
        f"Each model that passed a χ² test of fit at level {percent(fit_level)} was given the radius of Baraud (2004)."
    )


def _radius_facts(ball: BallSummary) -> dict[str, str]:
    radius = f"{ball.rms(ball.radius)} (root mean square); Euclidean {rounded_up(ball.radius):g}"
    if ball.per_point:
        in_data_units = ball.radius / math.sqrt(ball.size) * np.max(ball.sigma)
        radius += f"; at most {rounded_up(in_data_units):g} RMS in the units of the data"
    facts = {
        "Observations": " × ".join(f"{k:,}" for k in ball.shape),
        "Noise": _standard_deviation(ball),
        "Radius": radius,
        "Classical ball": f"{ball.rms(ball.trivial_radius)} RMS, with no smoothing or selection",
    }
    if departures(ball):
        facts["Other noise"] = f'the radius allows for {departures(ball)}. `noise="gaussian"` turns that off'
    if ball.low < ball.stated_low:
        facts["Guard"] = (
            f"the data scatter {ball.low:.3g} times as much as stated, and the radius allows for that "
            "(approximately). `sigma_tolerance=0` declares σ exact"
        )
    return facts
