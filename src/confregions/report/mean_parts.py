"""Pieces that the findings of bands, tests and mean balls have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..inference.result import MeanResult
from ..plots.layouts.base import LISTED, Layout
from ..plots.plot_data import PlotData
from ..wording.info import Account
from ..wording.nouns import COORDINATE
from ..wording.paragraph import brief_guarantee_of, methods_of
from ..words import as_detail, plural
from .findings import Findings, Picture
from .mean_checks import beside_unbounded, checks

SEPARATE_RATES = " Each guarantee has an error rate of its own."
_IN_UNITS = ("estimate", "center", "low", "high")


def noun_in(layout: Layout, result: MeanResult | None) -> str:
    """What the data call a coordinate, or else what it is in the figure."""
    return layout.noun if result is None or result.info.noun == COORDINATE else result.info.noun


def top_table(
    layout: Layout, plot_data: PlotData, columns: Mapping[str, Array], which: str, result: MeanResult | None = None
) -> tuple[tuple[pd.DataFrame, str], PlotData]:
    """The strongest regions that were found, with a caption; and `plot_data` with their peaks, for the figures.

    `which` says what it is to be found.
    """
    noun = noun_in(layout, result)
    found = layout.regions(plot_data)
    regions = layout.listed(plot_data, found)
    rows = regions.peaks
    has_regions = bool(layout.groups and len(found))
    table: dict[str, Any] = {"peak" if has_regions else noun: [layout.name(k) for k in rows]}
    table |= layout.space.labels(rows)
    if has_regions:
        table |= {plural(noun): regions.sizes, **layout.spans(regions)}
    units = [unit for unit in layout.space.units_at(rows) if unit.shown]
    scales = np.array([unit.scale for unit in units] or [1.0])
    for name, values in columns.items():
        table[name] = np.ravel(values)[rows] * scales if name in _IN_UNITS else np.ravel(values)[rows]
        if units and [name] == [column for column in columns if column in _IN_UNITS][-1:]:
            table["unit"] = [unit.shown for unit in units]
    what = f"{layout.groups.replace(plural(layout.noun), plural(noun)) or plural(noun)} that are {which}"
    count = f"{len(found):,} " if len(found) > 1 else ""
    caption = f"The strongest of the {count}{what}" if len(found) > LISTED else f"The {count}{what}"
    caption += ", with their peaks." if has_regions else "."
    if not len(found):
        caption = f"No {noun} is {which}. These come closest."
    index = pd.RangeIndex(1, len(rows) + 1, name="#") if layout.groups else None
    frame = pd.DataFrame(table, index)
    statistics = [name for name in columns if name not in (*_IN_UNITS, "adjusted p")]
    frame.attrs["spare"] = statistics[1:] + statistics[:1]
    return (frame, caption), replace(plot_data, peaks=rows.tolist())


def pictures(layout: Layout, plot_data: PlotData, caption: str) -> list[Picture]:
    """The first one's caption starts with `caption`."""
    return [
        Picture(view.draw, f"{'' if i else caption} {view.caption}".strip(), view.size)
        for i, view in enumerate(view for view in layout.views(plot_data) if view.is_reported)
    ]


def findings_of(
    result: MeanResult,
    title: str,
    answer: str,
    table: tuple[pd.DataFrame, str],
    pictures: list[Picture],
    numbers: dict[str, Any],
) -> Findings:
    info = result.info
    shared = {
        "effect": info.model.effect,
        "alternative": result.alternative,
        "n_samples": info.model.n_samples,
        "n_coordinates": info.space.size,
        "n_missing_coordinates": info.n_missing,
        "n_constant_coordinates": info.n_constant,
        "n_resamples": result.n_resamples,
        "enumerated": result.enumerated,
        "seed": result.seed,
    }
    safeguards = getattr(result, "safeguards", None)  # a ball has none
    found = checks(info, safeguards.verdict if safeguards else None)
    if result.unbounded:
        found = beside_unbounded(found, result.unbounded)
    facts = as_detail(result.facts(), "Wild cells", "Unbounded", "Classical")  # the checks and the answer have them
    return Findings(
        title,
        answer,
        facts,
        result.guarantee,
        result.methods,
        result.citations,
        *table,
        shared | numbers,
        pictures,
        found,
        reading=info.reading,
        brief_guarantee=result.text.brief_guarantee,
        results_sentence=result.results_sentence,
        accounts=result.accounts,
        least_rows=3,
    )


def with_accounts(findings: Findings, accounts: Sequence[Account]) -> Findings:
    """With one methods paragraph and one short guarantee for these results too."""
    together = [*findings.accounts, *accounts]
    methods = methods_of(together) + findings.methods.removeprefix(methods_of(findings.accounts))
    return replace(findings, methods=methods, brief_guarantee=brief_guarantee_of(together), accounts=together)


def followed_by(first: Findings, second: Findings) -> Findings:
    """`first`, with the figures, the tables and the methods of `second` after its own."""
    later = [replace(picture, table=len(first.tables) + picture.table) for picture in second.pictures]
    return replace(
        with_accounts(first, second.accounts),
        references=[*first.references, *second.references],
        pictures=[*first.pictures, *later],
        more_tables=[*first.more_tables, *second.tables],
    )
