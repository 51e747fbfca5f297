"""The findings of a band, of multiple tests, or of both on the same data."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array, Bools
from ..errors import InputError
from ..inference.analysis import Analysis
from ..inference.band.result import ConfidenceBand
from ..inference.matrices import as_edges
from ..inference.tests.result import MultipleTests
from ..plots.layouts.base import Layout
from ..plots.layouts.choice import layout_of
from ..plots.plot_data import FAR_ABOVE, FAR_BELOW, NEGLIGIBLE, PlotData
from ..words import Detail, as_detail, counted, percent
from .findings import Findings, Picture
from .mean_parts import findings_of, noun_in, pictures, top_table, with_accounts

SIZE_COLUMNS = {FAR_ABOVE: "above", FAR_BELOW: "below", NEGLIGIBLE: "within"}


def band_findings(
    band: ConfidenceBand,
    tests: MultipleTests | None = None,
    *,
    above: float | None = None,
    below: float | None = None,
    within: tuple[float, float] | None = None,
    layout: Layout | None = None,
) -> Findings:
    """`above`, `below` and `within` add where the effect surely exceeds a size, or is surely negligible."""
    if tests is not None and not (isinstance(tests, MultipleTests) and _have_one_estimate(band, tests)):
        raise InputError("A band's report takes the result of `multiple_test` on the same data and design.")
    layout = layout or layout_of(band.info.space, band.estimate)
    noun = noun_in(layout, band)
    null = tests.null if tests is not None and isinstance(tests.null, float) else 0.0
    plot_data = band.plot_data(null)
    sizes = size_verdicts(band, above, below, within)
    excluded = plot_data.classes > 0

    def at(count: int) -> str:
        return f"at {counted(count, noun)}" if count else "nowhere"

    sure = " and ".join(f"{label} {at(int(mask.sum()))}" for label, mask in plot_data.verdicts.values() if mask.any())
    answer = (
        f"With {percent(band.confidence_level)} confidence over all {counted(band.info.n_present, noun)} at "
        f"once, the {band.info.model.effect} is {sure or f'nowhere surely different from {null:g}'}."
    )
    facts: dict[str, str] = {f"Exclude {null:g}": Detail(counted(int(excluded.sum()), "interval"))}
    numbers: dict[str, Any] = {
        "confidence_level": band.confidence_level,
        "critical_value": float(np.min(band.critical_value)),
        "bonferroni_value": band.bonferroni_value,
        "widening": {"guard": band.widening},
        "null": null,
        "n_excluding_null": int(excluded.sum()),
    }
    for kind, (label, mask) in sizes.items():
        answer += f" It is {label} {at(int(mask.sum()))}."
        asked = {FAR_ABOVE: above, FAR_BELOW: below, NEGLIGIBLE: within}[kind]
        numbers |= {SIZE_COLUMNS[kind]: asked, f"n_{SIZE_COLUMNS[kind]}": int(mask.sum())}
    columns: dict[str, Array] = {"estimate": band.estimate, "low": band.low, "high": band.high}
    cited = band.citations
    which = f"surely not {null:g}"
    guarantee = band.guarantee
    sentence = band.results_sentence
    if tests is not None:
        rejected = tests.rejected.ravel()
        rate = f", at a {tests.error_rate} of {percent(tests.alpha)}" if tests.outcome.adjustment.is_fdr else ""
        answer += f" The test rejects a value of {null:g} {at(int(rejected.sum()))}{rate}."
        answer += classical_count(tests)
        facts |= _test_facts(tests, excluded)
        numbers |= test_numbers(tests)
        cited |= tests.citations
        columns |= {"estimate": np.where(np.isnan(band.estimate), tests.estimate, band.estimate), **test_columns(tests)}
        plot_data = plot_data.over(tests.plot_data())
        which = "significant"
        guarantee = _both_guarantees(band, tests)
        sentence = Analysis(band, tests).results_sentence
    columns |= dict(sizes.values())
    # The band may find what the tests don't, and that is not significant.
    table, listed = top_table(layout, plot_data if tests is None else tests.plot_data(), columns, which, band)
    plot_data = replace(plot_data, peaks=listed.peaks)
    title = f"Simultaneous {percent(band.confidence_level)} band for the {band.info.model.effect}"
    findings = findings_of(band, title, answer, table, _pictures(layout, plot_data, sizes), numbers)
    facts = findings.facts | facts
    findings = replace(findings, guarantee=guarantee, references=cited, results_sentence=sentence)
    if tests is None:
        return replace(findings, facts=facts)
    findings = replace(findings, facts=as_detail(facts, "Band", "Band's guard", "Classical"))
    return with_accounts(findings, tests.accounts)


def _have_one_estimate(band: ConfidenceBand, tests: MultipleTests) -> bool:
    """One of them may have more coordinates, where only the empirical-Bayes model can do without some cells."""
    if band.estimate.shape != tests.estimate.shape:
        return False
    if band.info.model.is_weighted:  # each has weights of its own
        return band.info.model.description == tests.info.model.description
    both = ~np.isnan(band.estimate + tests.estimate)
    return bool(both.any() and np.allclose(band.estimate[both], tests.estimate[both], rtol=1e-9, atol=0))


def _both_guarantees(band: ConfidenceBand, tests: MultipleTests) -> str:
    """Terms and caveats that the two share are stated once."""
    of_tests = tests.guarantee
    if tests.text.assumption == band.info.assumption:
        of_tests = f"{tests.text.promise}, on the same terms.{tests.text.caveat}"
    both = f"{band.guarantee.removesuffix(band.text.caveat)} {of_tests}"
    return both if band.text.caveat in both else both + band.text.caveat


def size_verdicts(
    band: ConfidenceBand, above: float | None, below: float | None, within: tuple[float, float] | None
) -> dict[int, tuple[str, Bools]]:
    verdicts = {}
    if within is not None:
        verdicts[NEGLIGIBLE] = (f"surely within {within[0]:g} to {within[1]:g}", np.ravel(band.within(*within)))
    if above is not None:
        verdicts[FAR_ABOVE] = (f"surely above {above:g}", np.ravel(band.above(above)))
    if below is not None:
        verdicts[FAR_BELOW] = (f"surely below {below:g}", np.ravel(band.below(below)))
    return verdicts


def _pictures(layout: Layout, plot_data: PlotData, sizes: dict[int, tuple[str, Bools]]) -> list[Picture]:
    """A curve or a list shows all findings in one picture. An image needs another for the sizes of effects."""
    if not layout.is_painted:
        marked = replace(plot_data, verdicts={**plot_data.verdicts, **sizes})
        return pictures(layout, marked, "The estimate, and the intervals that all hold at once.")
    drawn = pictures(layout, plot_data, "Colour marks what was found.")
    if any(mask.any() for _, mask in sizes.values()):
        drawn += pictures(layout, replace(plot_data, verdicts=sizes), "The band, against the sizes asked for.")[:1]
    return drawn


def _test_facts(tests: MultipleTests, excluded: Bools) -> dict[str, str]:
    test_facts = tests.facts()
    facts: dict[str, str] = {
        label: test_facts[label]
        for label in ("Tests", "Moderation", "Variances", "Rejected", "Classical", "Tests' guard")
        if label in test_facts
    }
    more = int((tests.rejected.ravel() & ~excluded).sum())
    fewer = int((excluded & ~tests.rejected.ravel()).sum())
    if more:
        facts["Why more"] = Detail(
            f"At {more:,} of those the interval still holds the null value. That is expected: an interval must hold "
            "whatever the true effects are, while a test asks about one value only."
        )
    if fewer:
        facts["Why fewer"] = Detail(
            f"At {fewer:,} the interval excludes the null value but the test doesn't reject. They use different "
            "statistics or critical values here, and each keeps its own guarantee."
        )
    return facts


def multiple_test_findings(tests: MultipleTests, *, layout: Layout | None = None) -> Findings:
    layout = layout or layout_of(tests.info.space, tests.estimate)
    plot_data = tests.plot_data()
    n_rejected = int(tests.rejected.sum())
    columns = {"estimate": tests.estimate, **test_columns(tests)}
    table, plot_data = top_table(layout, plot_data, columns, "significant", tests)
    model = tests.info.model
    verdict = "The null value is rejected" if model.rank == 1 else f"The F test finds a significant {model.effect}"
    answer = (
        f"{verdict} at {n_rejected:,} of {counted(tests.info.n_present, noun_in(layout, tests))}, "
        f"at a {tests.error_rate} of {percent(tests.alpha)}.{classical_count(tests)}"
    )
    drawn = pictures(layout, plot_data, "Colour marks where the test rejects.")
    for name, band in (tests.components or {}).items():
        caption = f"The band of {name}. Those of all the measures hold at once, at an error rate of their own."
        own = as_edges(band)
        drawn += pictures(layout_of(own.info.space, own.estimate), own.plot_data(), caption)[:1]
    return findings_of(tests, f"Tests of the {model.effect}", answer, table, drawn, test_numbers(tests))


def classical_count(tests: MultipleTests) -> str:
    if tests.outcome.classical is None:
        return ""
    where = f"at {tests.n_rejected_classical:,}" if tests.n_rejected_classical else "nowhere"
    return f" The {'unmoderated test' if tests.prior else 'classical test of other tools'} rejects {where}."


def test_columns(tests: MultipleTests) -> dict[str, Array]:
    columns: dict[str, Array] = {tests.outcome.compared.statistic: tests.statistic}
    if "statistic_guarded" in tests.columns():
        columns[f"guarded {tests.info.model.letter}"] = tests.statistic_guarded
    elif tests.outcome.moderated is not None:
        columns[f"moderated {tests.info.model.letter}"] = tests.statistic_moderated
    if tests.outcome.pvalues is not None:
        columns["adjusted p"] = tests.pvalue
    if tests.outcome.classical is not None:
        columns["classical p"] = tests.pvalue_classical
    return columns


def test_numbers(tests: MultipleTests) -> dict[str, Any]:
    counts: dict[str, Any] = {
        "n_rejected": int(tests.rejected.sum()),
        "n_rejected_classical": tests.n_rejected_classical,
    }
    counts |= {"prior_df": tests.prior.df} if tests.prior else {}
    return {"test": tests.outcome.adjustment.name, "alpha": tests.alpha, **counts}
