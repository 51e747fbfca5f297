"""What to tell the reader about a signal band."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..signal.inputs import x_text
from ..signal.multiscale.result import SignalBand
from ..words import percent, rounded_up
from .findings import Findings, Picture
from .regression import bounds_text, mean_numbers, mean_text
from .signal_checks import signal_checks

_REFERENCES = {
    "gaussian": [
        "Dümbgen, L. and Spokoiny, V. G. (2001). Multiscale testing of qualitative hypotheses. The Annals of "
        "Statistics 29, 124–152."
    ],
    "any": [
        "Dümbgen, L. and Johns, R. B. (2004). Confidence bands for isotonic median curves using sign tests. Journal of "
        "Computational and Graphical Statistics 13, 519–533."
    ],
    "counts": [],
}
_MOST_ROWS = 6  # of each kind


def signal_findings(
    band: SignalBand,
    *,
    above: float | None = None,
    below: float | None = None,
    mean_over: Sequence[tuple[Any, Any]] = (),
) -> Findings:
    """`above` and `below` are values to compare the signal with; `mean_over` lists ranges of x to bound its mean on."""
    changes = band.changes
    place = _place_text(band)
    kind = band.summary.level
    facts = band.facts()
    facts.pop("Caution", None)  # The checks say the same.
    found = facts.pop("Found")
    numbers: dict[str, Any] = {
        "n": band.curve.y.size,
        "confidence_level": band.confidence_level,
        "noise": band.noise,
        "glitches": band.glitches.tolist(),
        "sigma": None if np.ndim(band.sigma) or band.noise != "gaussian" else band.sigma,
        "sigma_from_data": band.stated is None,
        "correlation": band.correlation,
        "estimated_correlation": band.estimated_correlation,
        "threshold": band.intervals.threshold,
        "seed": band.seed,
        "rises": int((changes["direction"] > 0).sum()),
        "falls": int((changes["direction"] < 0).sum()),
        "peaks": len(band.peaks),
        "troughs": len(band.troughs),
        "means": [mean_numbers(band.observed, ends, band.mean_over(*ends)) for ends in mean_over],
    }
    for side, value, find in (("above", above, band.above), ("below", below, band.below)):
        if value is not None:
            stretches = find(value)
            numbers[side] = {"value": value, "stretches": len(stretches)}
            facts[f"{kind.capitalize()} {side} {value:.10g}"] = _stretches_text(stretches, place)
    if mean_over:
        facts[f"True {kind}"] = "; ".join(map(mean_text, numbers["means"]))
    level = percent(band.confidence_level)
    answer = f"With {level} confidence, all of these are real: {found}."
    if changes.empty:
        answer = f"No rise or fall is sure at {level} confidence. The signal may still change by less than can be seen."
    caption = (
        "The data, a fit, and the sure peaks and troughs; larger marks are more prominent. Each bar below is a stretch "
        "within which the signal surely does what its lane says."
    )
    return Findings(
        title=f"Rises, falls and peaks of {band.observed.y_name}",
        answer=answer,
        facts=facts,
        guarantee=band.guarantee,
        methods=band.methods,
        references=_REFERENCES[band.noise],
        table=_extremes(band, place),
        table_caption=f"The most prominent peaks and troughs, up to {_MOST_ROWS} of each. The level is the {kind} "
        "over a window at the top or the bottom; the prominence is a lower bound.",
        more_tables=[
            (
                _shortest_changes(changes, place),
                f"The shortest stretches within which the signal surely rises or falls, up to {_MOST_ROWS} of each.",
            )
        ],
        numbers=numbers,
        pictures=[Picture(partial(band.plot, above=above, below=below), caption, (8.0, 4.6))],
        checks=signal_checks(band),
    )


def _extremes(band: SignalBand, place: Callable[[Any], str]) -> pd.DataFrame:
    rows = []
    for kind, table in (("peak", band.peaks), ("trough", band.troughs)):
        for row in table.nlargest(_MOST_ROWS, "prominence").sort_index().to_dict("records"):
            level = " to ".join(bounds_text(row["low"], row["high"]))
            prominence = -rounded_up(-row["prominence"], 3)
            rows.append([kind, place(row["x_from"]), place(row["x_to"]), place(row["x"]), level, f"{prominence:g}"])
    return pd.DataFrame(rows, columns=["sure", "from", "to", "near", "level", "prominence"])


def _shortest_changes(changes: pd.DataFrame, place: Callable[[Any], str]) -> pd.DataFrame:
    by_length = _with_length(changes).sort_values("length", kind="stable")
    shown = by_length.groupby("direction").head(_MOST_ROWS).sort_index()
    rows = [
        ["rise" if row["direction"] > 0 else "fall", place(row["x_from"]), place(row["x_to"]), row["length"]]
        for row in shown.to_dict("records")
    ]
    return pd.DataFrame(rows, columns=["sure", "from", "to", "points"])


def _place_text(band: SignalBand) -> Callable[[Any], str]:
    """Writes an x with enough digits to tell it from its neighbours."""
    x = band.curve.x[band.curve.edges[:-1]]
    digits = 6
    if x.size > 1:
        digits = max(digits, 2 + math.ceil(math.log10(np.abs(x).max() / np.median(np.diff(x)))))
    return lambda value: x_text(value.to_datetime64() if isinstance(value, pd.Timestamp) else value, min(digits, 17))


def _stretches_text(stretches: pd.DataFrame, place: Callable[[Any], str]) -> str:
    if stretches.empty:
        return "nowhere for sure"
    longest = _with_length(stretches).nlargest(_MOST_ROWS, "length").sort_index()
    text = "; ".join(f"from {place(a)} to {place(b)}" for a, b in zip(longest["x_from"], longest["x_to"], strict=True))
    others = len(stretches) - len(longest)
    return f"{text}; and in {others:,} more, none of them longer" if others else text


def _with_length(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(length=table["stop"] - table["start"])
