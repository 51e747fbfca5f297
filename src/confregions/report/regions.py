"""The band of an atlas's regions, added to the findings about the coordinates."""

from dataclasses import replace

from ..inference.band.joint import JointBand
from ..inference.band.result import ConfidenceBand
from ..plots.layouts.choice import layout_of
from ..words import counted, percent
from .band import band_findings
from .findings import Findings
from .joint_band import joint_findings
from .mean_parts import SEPARATE_RATES, followed_by, pictures, top_table


def with_regions(findings: Findings, band: ConfidenceBand, null: float) -> Findings:
    of_regions = joint_findings(band) if isinstance(band, JointBand) else band_findings(band)
    if not isinstance(band, JointBand):
        layout = layout_of(band.info.space, band.estimate)
        columns = {"estimate": band.estimate, "low": band.low, "high": band.high}
        which = f"surely not {null:g} on average"
        (table, caption), plot_data = top_table(layout, band.plot_data(null), columns, which, band)
        drawn = pictures(layout, plot_data, "The regions' means, and the intervals that all hold at once.")
        of_regions = replace(of_regions, table=table, table_caption=caption, pictures=drawn)
    size = band.info.space.size
    count = int((band.above(null) | band.below(null)).reshape(-1, size).any(axis=0).sum())
    regions = counted(size, "region")
    answer = f" Averaged within the atlas's {regions}, it is surely not {null:g} in {count or 'none'}."
    promise = f" The regions' intervals all hold with {percent(band.confidence_level)} confidence, on the same terms."
    promise += "" if band.text.caveat in findings.guarantee else band.text.caveat
    accounts = [
        account._replace(
            subject="regions' intervals",
            procedure=f"Intervals were also computed, at their own error rate, for the means in {regions} of an atlas.",
            promise=f"the regions' intervals all hold with {percent(band.confidence_level)} confidence",
        )
        for account in of_regions.accounts
    ]
    failed = {check.name for check in findings.checks if check.failed}
    checks = [check for check in of_regions.checks if check.failed and check.name not in failed]
    return replace(
        followed_by(findings, replace(of_regions, accounts=accounts)),
        answer=findings.answer + answer,
        results_sentence=findings.results_sentence + (answer if null else f" {of_regions.results_sentence}"),
        guarantee=f"{findings.guarantee.removesuffix(SEPARATE_RATES)}{promise}{SEPARATE_RATES}",
        facts=findings.facts | band.info.reading,
        numbers=findings.numbers | {"n_regions": size, "n_regions_excluding_null": count},
        checks=[*findings.checks, *(replace(check, name=f"{check.name}, in the regions") for check in checks)],
    )
