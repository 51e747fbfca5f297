"""confregions plan"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from .help import SectionedCommand
from .options import without
from .runner import alpha_option, error_rate, refuse_alpha_with_level, run_study, study_options
from .samples import Output, RunOptions

if TYPE_CHECKING:
    from ..inference.study import Study


@without("null", "variances", "minus_variances", "part_variances")
@click.command("plan", cls=SectionedCommand, short_help="The band's width and the power at each n, from a pilot.")
@click.option("-n", "--n", multiple=True, metavar="N,N...", help="Sample sizes; of two groups, both together.")
@click.option("--effect", type=float, metavar="C", help="The effect worth finding, in the units of the data.")
@click.option("--power", type=float, metavar="P", help="Give the n that finds it so often.  [default: 0.8]")
@click.option("--half-width", type=float, metavar="C", help="Give the n at which the band is so narrow.")
@alpha_option
@study_options
def command(
    *,
    n: tuple[str, ...],
    effect: float | None,
    power: float | None,
    half_width: float | None,
    alpha: float | None,
    **shared: Any,
) -> None:
    """Forecast the width of the band and the power of the test at other sample sizes.

    FILE holds the pilot data, and is read as for `confregions band`. Only its noise is used, not its effects.

    \b
    confregions plan sub-*.nii.gz --mask mask.nii.gz --n 40,60,100 --effect 0.5 --out plan
    confregions plan after.csv --minus before.csv --half-width 1
    """
    from ..inference.planning.result import check_targets

    refuse_alpha_with_level(alpha)
    check_targets(power, half_width, effect is not None)
    try:
        sizes = [int(size) for size in " ".join(n).replace(",", " ").split()]
    except ValueError:
        raise InputError("--n takes whole numbers with commas between them, such as 20,40,80.") from None

    def forecast(study: Study, run: RunOptions) -> Output:
        from ..inference.planning.plan import PilotPlan
        from ..report.planning import plan_findings

        level = float(1 - error_rate(alpha, run))
        plan = study.answer(PilotPlan(study.inputs(**run.resampling), sizes or None, effect, level))
        findings = plan_findings(plan, power=power, half_width=half_width)
        return Output(findings, {}, lambda: {"results": findings.table})

    run_study(forecast, [], [], **shared)
