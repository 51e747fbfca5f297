"""The findings of a forecast from pilot data."""

from functools import partial
from typing import Any

import pandas as pd

from ..inference.planning.result import StudyPlan, counted_as
from ..plots.planning import SIZE
from ..words import percent
from .findings import Findings, Picture
from .mean_checks import checks


def plan_findings(plan: StudyPlan, *, power: float | None = None, half_width: float | None = None) -> Findings:
    """With an effect, the `power` to reach is 80% unless one is given."""
    forecast = plan.forecast
    noun = counted_as(forecast.model)
    if power is None and forecast.affected is not None:
        power = 0.8
    numbers: dict[str, Any] = {"effect": forecast.model.effect, "n_samples": forecast.model.n}
    sentences = []
    if power is not None:
        numbers |= {"power": power, "n_for_power": plan.n_for(power=power)}
        needed = numbers["n_for_power"]
        sentences.append(f"A power of {percent(power)} to find {_effect(plan)} needs about {needed:,} {noun}.")
    if half_width is not None:
        numbers |= {"half_width": half_width, "n_for_half_width": plan.n_for(half_width=half_width)}
        sentences.append(f"A median half-width of {half_width:g} needs about {numbers['n_for_half_width']:,} {noun}.")
    if not sentences:
        sentences.append(
            f"With {plan.index[-1]:,} {noun}, the band's median half-width would be about "
            f"{plan['half_width'].iloc[-1]:.3g}. Give an `effect` to see the power too."
        )
    table = pd.DataFrame(plan).dropna(axis=1)
    numbers["forecast"] = table.reset_index().to_dict("records")
    caption = f"The forecast, for n {noun}. The half-width is in the units of the data."
    text = plan.text
    return Findings(
        f"Plan for a study of the {forecast.model.effect}",
        " ".join(sentences),
        text.facts,
        text.guarantee,
        text.methods,
        text.citations,
        table,
        caption,
        numbers,
        [Picture(partial(plan.plot, power=power, half_width=half_width), "Dots are the sizes in the table.", SIZE)],
        checks(plan.pilot, plan.verdict),
        reading=plan.pilot.reading,
    )


def _effect(plan: StudyPlan) -> str:
    assert plan.forecast.affected is not None
    effects = plan.forecast.affected.effects
    return f"an effect of {effects[0]:g}" if (effects == effects[0]).all() else "the given effects"
