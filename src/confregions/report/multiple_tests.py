"""The findings of multiple tests on their own."""

from typing import Any

from ..arrays import Array
from ..inference.tests.result import MultipleTests
from ..plots.layouts.base import Layout
from ..plots.layouts.choice import layout_of
from ..words import counted, percent
from .findings import Findings
from .mean_parts import findings_of, pictures, top_table


def multiple_test_findings(tests: MultipleTests, *, layout: Layout | None = None) -> Findings:
    layout = layout or layout_of(tests.info.space, tests.estimate)
    plot_data = tests.plot_data()
    n_rejected = int(tests.rejected.sum())
    columns = {"estimate": tests.estimate, **test_columns(tests)}
    table, plot_data = top_table(layout, plot_data, columns, "significant")
    model = tests.info.model
    verdict = "The null value is rejected" if model.rank == 1 else f"The F test finds a significant {model.effect}"
    answer = (
        f"{verdict} at {n_rejected:,} of {counted(tests.info.n_present, layout.noun)}, "
        f"at a {tests.error_rate} of {percent(tests.alpha)}.{classical_count(tests)}"
    )
    size = "estimate" if model.rank == 1 else "size of the effect (its root mean square)"
    drawn = pictures(layout, plot_data, f"The {size}, and where the test rejects.")
    return findings_of(
        tests,
        f"Tests of the {tests.info.model.effect}",
        answer,
        table,
        drawn,
        test_numbers(tests),
        tests.safeguards.verdict,
    )


def classical_count(tests: MultipleTests) -> str:
    if tests.outcome.classical is None:
        return ""
    where = f"at {tests.n_rejected_classical:,}" if tests.n_rejected_classical else "nowhere"
    return f" The classical test of other tools rejects {where}."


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
    counts = {"n_rejected": int(tests.rejected.sum()), "n_rejected_classical": tests.n_rejected_classical}
    return {"test": tests.outcome.adjustment.name, "alpha": tests.alpha, **counts}
