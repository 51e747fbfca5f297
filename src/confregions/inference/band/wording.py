"""What a band says about itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...words import counted, percent

if TYPE_CHECKING:
    from .result import ConfidenceBand

_NOUNS = {"two-sided": "intervals", "greater": "lower bounds", "less": "upper bounds"}
_SOURCE = "build on the non-asymptotic resampling regions of Arlot, Blanchard and Roquain (2010), and "


def guarantee(band: ConfidenceBand) -> str:
    info = band.info
    text = (
        f"With probability at least {percent(band.confidence_level)}, the {_NOUNS[band.alternative]} hold the true "
        f"{band.subject} at every coordinate at once, at this sample size and whatever the dependence between "
        f"coordinates, provided that {info.assumption}."
    )
    return text + band.safeguards.caveat


def methods(band: ConfidenceBand) -> str:
    info = band.info
    scheme = info.model.scheme
    source = "" if info.resamples is None else _SOURCE
    sentences = [
        f"Simultaneous {percent(band.confidence_level)} confidence {_NOUNS[band.alternative]} for the "
        f"{band.subject} at {counted(info.n_present, 'coordinate')} were computed with confregions from "
        f"{info.model.description}. They {source}{info.resampled(band.envelope.exact.method)}. "
        f"The critical value was {_critical(band)}.",
        *(f"{scheme.name.capitalize()} follow {work.authors} ({work.year})." for work in scheme.citations if source),
    ]
    if band.envelope.of_test is not None:
        sentences.append(
            f"They were at least as wide as {band.envelope.of_test.resamples.scheme.name} would make them."
        )
    procedure = " ".join(sentences) + band.safeguards.for_methods
    return f"{procedure} The coverage holds at this sample size if {info.assumption}."


def facts(band: ConfidenceBand) -> dict[str, str]:
    info = band.info
    statistic = ", by the moderated t" if band.safeguards.is_moderated else ""
    lines = info.facts() | {
        "Band": info.resampled(f"{percent(band.confidence_level)}, {band.alternative}{statistic}"),
        "Critical value": f"{_critical(band)} (Bonferroni's, for Gaussian data only: {band.bonferroni_value:.3f})",
        "Band's guard": _guard(band),
    }
    return lines | ({"Unbounded": why} if (why := unbounded(band)) else {})


def unbounded(band: ConfidenceBand) -> str:
    """Why some intervals are infinite; empty if none is."""
    count = int((np.isinf(band.low) & np.isinf(band.high)).sum())
    if not count:
        return ""
    if count < np.count_nonzero(~np.isnan(band.estimate)):
        return (
            f"{counted(count, 'interval')}, at coordinates with too few distinct values to show a spread, as low "
            "counts have. The others hold as stated."
        )
    return (
        f"{counted(count, 'interval')}: there are too few samples, or too few distinct values, for this level. "
        "Lower `confidence_level`, or add samples."
    )


def _critical(band: ConfidenceBand) -> str:
    least = np.min(band.critical_value)
    most = np.max(band.critical_value)
    if band.info.counts.ndim:
        return f"{least:.3f} at the coordinates with the most samples, and larger at the others"
    return f"{least:.3f}" if least == most else f"{least:.3f} to {most:.3f}"


def _guard(band: ConfidenceBand) -> str:
    cost = f"; it adds {band.widening - 1:.0%} to the median width" if band.safeguards.n_bootstrap else ""
    return band.safeguards.status + cost
