"""confregions test"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from .help import SectionedCommand
from .options import choice_option
from .parts import combine_option
from .runner import alpha_option, error_rate, refuse_alpha_with_level, run_study, study_options
from .samples import Output, RunOptions

if TYPE_CHECKING:
    from ..arrays import Array
    from ..inference.study import Study
    from ..inference.tests.result import MultipleTests

TEST_COLUMNS = (
    "estimate",
    "statistic",
    "pvalue_adjusted",
    "rejected",
    "pvalue_classical",
    "pvalue_uncorrected",
    "statistic_guarded",
    "n",
    "df",
)

method_option = choice_option(
    "--method",
    among="step-down single-step holm bonferroni fdr",
    help="Of the tests. 'fdr' bounds only the average share of false rejections.",
)


@click.command("test", cls=SectionedCommand, short_help="A family-wise adjusted p-value for every coordinate.")
@method_option
@alpha_option
@combine_option
@study_options
def command(*, method: str, alpha: float | None, **shared: Any) -> None:
    """Test every coordinate, with the chance of any false rejection held at --alpha.

    FILE is read as for `confregions band`, which gives the same tests together with intervals.

    \b
    confregions test sub-*.nii.gz --mask mask.nii.gz --out results
    confregions test genes.csv --design samples.csv --formula 'type + age' --term type --out results
    """
    refuse_alpha_with_level(alpha)
    run_study(partial(_tests, method, alpha), TEST_COLUMNS, ["peaks"], **shared)


def _tests(method: str, alpha: float | None, study: Study, run: RunOptions) -> Output:
    from ..inference.tests.plan import TestsPlan

    rate = error_rate(alpha, run)
    answers = study.ask_all(lambda inputs: [TestsPlan(inputs, run.null, rate, method)], run.combine, **run.resampling)
    return study.joined({member: _output(tests, run) for member, (tests,) in answers.items()})


def _output(tests: MultipleTests, run: RunOptions) -> Output:
    from ..plots.layouts.choice import layout_of
    from ..report.band import multiple_test_findings

    layout = layout_of(tests.info.space, tests.estimate, run.plot)
    columns = {"estimate": tests.estimate, **columns_of_tests(tests)}
    return Output(multiple_test_findings(tests, layout=layout), columns, lambda: {"peaks": tests.peaks}, tests)


def columns_of_tests(tests: MultipleTests) -> dict[str, Array]:
    columns = {"pvalue_adjusted" if name == "pvalue" else name: values for name, values in tests.columns().items()}
    if not isinstance(tests.n_samples, int):
        columns["n"] = tests.n_samples
    return columns
