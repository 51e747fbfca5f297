"""Bounds on a signal's mean over ranges of x, in numbers and in words."""

import math
from typing import Any

import numpy as np

from ..signal.regression.base import Interval, rounded_up
from ..signal.regression.inputs import comparable, x_text
from ..signal.regression.observations import Observations
from ..words import counted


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
    digits = 3 + math.ceil(math.log10(max(abs(low), abs(high)) / (high - low)))
    return f"{-rounded_up(-low, digits):.15g}", f"{rounded_up(high, digits):.15g}"
