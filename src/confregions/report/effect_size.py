"""The findings of a band for Cohen's d."""

from dataclasses import replace

import numpy as np

from ..inference.effect_size.result import EffectSizeBand
from ..plots.layouts.base import Layout
from ..plots.layouts.choice import layout_of
from ..wording.effect_size import name_of
from ..words import counted, percent
from .findings import Findings
from .mean_parts import findings_of, pictures, top_table


def effect_size_findings(
    band: EffectSizeBand, *, above: float | None = None, below: float | None = None, layout: Layout | None = None
) -> Findings:
    band = band.nested(above, below)
    assert band.sets is not None
    side = band.sets.side
    layout = layout or layout_of(band.info.space, band.estimate)
    sets = band.plot_data()
    name = name_of(band.info.model)
    name = name if name.startswith("Cohen") else f"the {name}"
    level = percent(band.confidence_level)
    counts = {label: int(mask.sum()) for label, mask in reversed(list(sets.verdicts.values()))}
    surely, *others = (f"{label} at {count:,}" for label, count in counts.items())
    n_above = int(band.above(0).sum())
    n_below = int(band.below(0).sum())
    answer = (
        f"{name[0].upper()}{name[1:]} is {surely} of {counted(int(np.isfinite(band.estimate).sum()), layout.noun)}; it "
        f"is {', and '.join(others)}. {band.results_sentence}"
    )
    numbers = {
        "confidence_level": band.confidence_level,
        "pointwise_level": band.pointwise_level,
        "kurtosis": band.kurtosis,
        "n_excluding_null": n_above + n_below,
        side: band.sets.value,
        **{f"n_{label.split()[0]}_{side}": count for label, count in counts.items()},
    }
    columns = {"estimate": band.estimate, "low": band.low, "high": band.high}
    table, found = top_table(layout, band.against_zero(), columns, "surely not 0")
    caption = f"The true set {side} {band.sets.value:g} holds what is surely so, and lies within what is possibly so."
    drawn = pictures(layout, replace(sets, peaks=found.peaks), caption)
    if layout.is_painted and n_above + n_below:
        drawn += pictures(layout, found, "Where the effect surely isn't zero.")[:1]
    title = f"Simultaneous {level} band for {name}"
    return findings_of(band, title, answer, table, drawn, numbers)
