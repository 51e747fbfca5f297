"""The findings for a term with several columns: the band of its contrasts, with or without its F test."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..inference.band.joint import JointBand
from ..inference.tests.result import MultipleTests
from ..plots.layouts.base import LISTED, Layout, strongest
from ..plots.layouts.choice import layout_of
from ..words import Detail, as_detail, counted, percent
from .band import SIZE_COLUMNS, multiple_test_findings, size_verdicts
from .findings import Findings
from .mean_parts import SEPARATE_RATES, findings_of, noun_in, pictures, with_accounts

_PICTURES = 3


def joint_findings(
    band: JointBand,
    tests: MultipleTests | None = None,
    *,
    above: float | None = None,
    below: float | None = None,
    within: tuple[float, float] | None = None,
    layout: Layout | None = None,
) -> Findings:
    if tests is not None and not (
        isinstance(tests, MultipleTests)
        and tuple(tests.info.model.contrasts) == band.contrasts
        and tests.estimate.shape == band.estimate.shape[1:]
    ):
        raise InputError("A band's report takes the result of `multiple_test` on the same data and design.")
    order = band.strongest_first
    excluded = band.above(0) | band.below(0)
    layout = layout or layout_of(band.info.space, band[order[0]].estimate)
    count = int(excluded.sum())
    noun = noun_in(layout, band)
    places = counted(int(excluded.any(axis=0).sum()), noun)
    answer = (
        f"With {percent(band.confidence_level)} confidence over all {counted(len(order), 'contrast')} and "
        f"{counted(band.info.n_present, noun)} at once, "
    )
    answer += f"some contrast is surely not 0 at {places}." if count else "no contrast is surely different from 0."
    numbers: dict[str, Any] = {
        "confidence_level": band.confidence_level,
        "contrasts": band.contrasts,
        "critical_value": float(np.min(band.critical_value)),
        "n_excluding_null": count,
    }
    for kind, (label, mask) in size_verdicts(band, above, below, within).items():
        answer += f" Of all the intervals, {int(mask.sum()):,} are {label}."
        numbers[f"n_{SIZE_COLUMNS[kind]}"] = int(mask.sum())
    drawn = []
    for name in order[:_PICTURES]:
        plot_data = band[name].plot_data()
        listed = replace(plot_data, peaks=strongest(plot_data.strength, 1))
        drawn.append(pictures(layout, listed, f"{name}: the estimate, and where it is surely not 0.")[0])
    title = f"The {band.info.model.effect}, and its contrasts"
    findings = findings_of(band, title, answer, _contrast_table(band, order, layout), drawn, numbers)
    findings = replace(findings, facts=findings.facts | {"Exclude 0": Detail(counted(count, "interval"))})
    if tests is None:
        return findings
    of_tests = multiple_test_findings(tests, layout=layout)
    return replace(
        with_accounts(findings, of_tests.accounts),
        answer=f"{of_tests.answer} {answer}",
        facts=as_detail(findings.facts | of_tests.facts, "Band", "Band's guard"),
        guarantee=f"{tests.guarantee} {band.guarantee}{SEPARATE_RATES}",
        results_sentence=f"{of_tests.results_sentence} {findings.results_sentence}",
        references=band.citations | tests.citations,
        table=of_tests.table,
        table_caption=of_tests.table_caption,
        more_tables=findings.tables if len(findings.table) else [],
        numbers=findings.numbers | of_tests.numbers,
        pictures=[*of_tests.pictures, *(replace(picture, table=1) for picture in drawn)],
        checks=list({check.name: check for check in (*findings.checks, *of_tests.checks)}.values()),
    )


def _contrast_table(band: JointBand, order: list[str], layout: Layout) -> tuple[pd.DataFrame, str]:
    rows = []
    for name in order[:LISTED]:
        contrast_band = band[name]
        for k in strongest(contrast_band.plot_data().strength, 1):
            counts = {"above 0": int(contrast_band.above(0).sum()), "below 0": int(contrast_band.below(0).sum())}
            values = {column: getattr(contrast_band, column).ravel()[k] for column in ("estimate", "low", "high")}
            rows.append({"contrast": name, **counts, "strongest": layout.name(k), **values})
    which = "The contrasts" if len(order) <= LISTED else f"The strongest {LISTED} of {len(order):,} contrasts"
    return pd.DataFrame(rows), f"{which}: how many intervals lie above and below 0, and the strongest of each."
