"""What to tell the reader about a ball for one noisy vector."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..plots.fit import plot_fit, plot_residuals
from ..signal.inputs import comparable, x_text
from ..signal.observations import Observations
from ..signal.regression.ball import RegressionBall
from ..signal.regression.base import Ball, Interval, ModelBall
from ..signal.regression.estimator import EstimatorBall
from ..signal.regression.selection_ball import SelectionBall
from ..wording.regression import error_bound
from ..words import counted, rounded_up
from .findings import Check, Findings, Picture
from .regression_checks import has_residuals, neighbours, noise_level, outliers, residuals

_BARAUD = "Baraud, Y. (2004). Confidence balls in Gaussian regression. The Annals of Statistics 32, 528–551."
_NO_BAND = "The radius bounds the error over all points together, so it is not drawn as a band."


def regression_findings(ball: RegressionBall, *, mean_over: Sequence[tuple[Any, Any]] = ()) -> Findings:
    """`mean_over` lists ranges of x, over each of which the mean of the true signal is bounded."""
    means = [_mean_over(ball, *ends) for ends in mean_over]
    facts = ball.facts()
    if means:
        facts["True mean"] = "; ".join(map(mean_text, means))
    numbers = _numbers(ball) | {"method": ball.method, "fit_level": ball.fit_level, "means": means}
    if not ball.data.noise.dof:
        numbers["radius_at_2_percent"] = ball.radius_at_tolerance(0.02)
        numbers["theory_bounds"] = ball.theory_bounds._asdict()
    answer = f"Best model: {ball.model.name}. {_bound(ball)}"
    if ball.radius >= ball.trivial_radius:
        answer += " That is no better than the classical ball, with no smoothing."
    best_of_each = ball.model_table().sort_values("radius", kind="stable").drop_duplicates("family")
    radii = (
        "The radius of each model, up to a few times the classical one. Small models pay for bias, large ones "
        "for noise."
    )
    return Findings(
        title=f"Confidence ball for {ball.data.observed.y_name}",
        answer=answer,
        facts=facts,
        guarantee=ball.guarantee,
        methods=ball.methods,
        references=[_BARAUD],
        table=_readable(best_of_each, ["family", "model", "dimension"]),
        table_caption="The best model of each family. All these balls hold at once.",
        numbers=numbers,
        pictures=[*_fit_pictures(ball), Picture(ball.plot_radii, radii)],
        checks=[noise_level(ball), outliers(ball), neighbours(ball)],
    )


def selection_findings(ball: SelectionBall) -> Findings:
    table = _shown_subsets(ball)
    frame = ball.to_frame()
    checks = [noise_level(ball), outliers(ball)]
    if ball.data.noise.dof:
        finding = "Assumed, since σ is unknown. Look for a bend in the plot of the fit."
        checks.append(Check("Linear model", finding, None))
    numbers = {
        "selected": ball.selected_names,
        "needed": ball.needed_names,
        "intercept": ball.intercept,
        "coefficients": frame["coefficient"][frame["selected"]].to_dict(),
        "exact_search": ball.exact,
    }
    return Findings(
        title=f"Variable selection for {ball.data.observed.y_name}",
        answer=f"{ball.verdict} {_bound(ball)}",
        facts={label: text for label, text in ball.facts().items() if label != "Selected"},
        guarantee=ball.guarantee,
        methods=ball.methods,
        references=[_BARAUD],
        table=_readable(table, ["model"]).assign(variables=table["variables"]),
        table_caption="The best subset of each size, beside all variables. All these balls hold at once.",
        numbers=_numbers(ball) | numbers,
        pictures=_selection_pictures(ball),
        checks=checks,
    )


def estimator_findings(ball: EstimatorBall) -> Findings:
    return Findings(
        title=f"Confidence ball for a denoised {ball.data.observed.y_name}",
        answer=_bound(ball),
        facts=ball.facts(),
        guarantee=ball.guarantee,
        methods=ball.methods,
        references=[],
        table=pd.DataFrame(),
        table_caption="",
        numbers=_numbers(ball) | {"kappa": ball.kappa, "seed": ball.seed},
        pictures=_fit_pictures(ball),
        checks=[noise_level(ball), outliers(ball), neighbours(ball)],
    )


def _shown_subsets(ball: SelectionBall) -> pd.DataFrame:
    """The smallest subsets, those around the selected one, and the last rows, which are there for comparison."""
    table = ball.model_table()
    rows = np.arange(len(table))
    chosen = ball.models.index(ball.model)
    table = table[(rows <= 10) | (abs(rows - chosen) <= 2) | (rows >= len(table) - 2)]
    return table.assign(variables=[text if len(text) <= 48 else f"{text[:45]}..." for text in table["variables"]])


def _selection_pictures(ball: SelectionBall) -> list[Picture]:
    caption = "The radius of the best subset of each size. The dimension counts any intercept."
    if ball.radius > min(model.radius for model in ball.models):
        caption += " Larger sets have smaller radii here: a short list of variables has its price."
    pictures = [Picture(ball.plot, caption)]
    if ball.selected.size:
        name = ball.data.observed.y_name

        def draw_fit(ax: Any) -> object:
            fit = ball.center.ravel()
            y = ball.data.observed.y.ravel()
            return plot_fit(fit, y, fit, names=(f"fitted {name}", name), note="the selected variables", ax=ax)

        pictures.append(Picture(draw_fit, f"The data against the fit. {_NO_BAND}"))
    return pictures


def _fit_pictures(ball: Ball) -> list[Picture]:
    pictures = [Picture(ball.plot, f"The data and the fit. {_NO_BAND}")]
    observed = ball.data.observed
    scaled = residuals(ball)
    if len(ball.data.signal.shape) == 1 and has_residuals(ball):
        x = observed.shown_x
        caption = "The residuals. They should scatter evenly, about 95% of them between the dashed lines."
        pictures.append(Picture(lambda ax: plot_residuals(x, scaled, name=observed.x_name, ax=ax), caption, (8.0, 2.4)))
    return pictures


def _bound(ball: Ball) -> str:
    return error_bound(ball.confidence_level, ball.in_units(ball.rms_radius))


def _numbers(ball: Ball) -> dict[str, Any]:
    noise = ball.data.noise
    numbers: dict[str, Any] = {
        "n": ball.center.size,
        "confidence_level": ball.confidence_level,
        "radius": ball.radius,
        "rms_radius": ball.rms_radius,
        "trivial_radius": ball.trivial_radius,
        "radius_unit": "error bars" if noise.per_point else "units of y",
        "sigma": None if noise.per_point else noise.sigma,
        "sigma_factor_range": [noise.low, noise.high],
        "correlation": ball.departures.correlation,
        "glitches": ball.departures.glitches.tolist(),
        "sigma_degrees_of_freedom": noise.dof or None,
    }
    if isinstance(ball, ModelBall):
        numbers["model"] = {"family": ball.model.family, "name": ball.model.name, "dimension": ball.model.dimension}
    return numbers


def _readable(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    radius = table["rms_radius"].map(rounded_up).replace(math.inf, "rejected")
    shown = table[columns].assign(radius=radius, chosen=np.where(table["chosen"], "yes", ""))
    return shown.rename(columns={"radius": "RMS radius"})


def _mean_over(ball: Ball, start: Any, end: Any) -> dict[str, Any]:
    inside = ball.data.observed.between(start, end)
    bounds = ball.interval((inside / inside.sum()).reshape(ball.center.shape))
    return mean_numbers(ball.data.observed, (start, end), bounds)


def mean_numbers(observed: Observations, ends: tuple[Any, Any], bounds: Interval) -> dict[str, Any]:
    start, end = (value if isinstance(value, int | float) else comparable(value, observed.shown_x) for value in ends)
    start, end = (x_text(value) if isinstance(value, np.datetime64) else value for value in (start, end))
    return {"from": start, "to": end, "points": int(observed.between(*ends).sum()), **bounds._asdict()}


def mean_text(mean: dict[str, Any]) -> str:
    start, end = (value if isinstance(value, str) else x_text(value) for value in (mean["from"], mean["to"]))
    low, high = bounds_text(mean["low"], mean["high"])
    return f"between {low} and {high}, over the {counted(mean['points'], 'point')} from {start} to {end}"


def bounds_text(low: float, high: float) -> tuple[str, str]:
    """Rounded outward, to enough digits to tell them apart."""
    if math.isinf(high - low):
        return "-∞", "∞"
    digits = 3 + math.ceil(math.log10(max(abs(low), abs(high), high - low) / (high - low)))
    return f"{-rounded_up(-low, digits):.15g}", f"{rounded_up(high, digits):.15g}"
