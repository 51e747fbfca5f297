"""confregions effect-size"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from .help import SectionedCommand
from .options import without
from .runner import run_study, study_options
from .samples import Output, RunOptions

if TYPE_CHECKING:
    from ..inference.effect_size.result import EffectSizeBand
    from ..inference.study import Study

_SETS = [f"{word}_{side}" for word in ("surely", "estimated", "possibly") for side in ("above", "below")]


@without("null", "variances", "minus_variances", "part_variances")
@click.command("effect-size", cls=SectionedCommand, short_help="Cohen's d, with intervals that all hold at once.")
@click.option("--above", type=float, metavar="D", help="Show where d is surely, by estimate and possibly above D.")
@click.option("--below", type=float, metavar="D", help="The same, below D.")
@study_options
def command(*, above: float | None, below: float | None, **shared: Any) -> None:
    """Give every coordinate Cohen's d and an interval for it. The intervals hold together, approximately.

    FILE is read as for `confregions band`. For a term of --formula, the effect is divided by the residual standard
    deviation. Without --above or --below, the size is the largest of ±0.2, ±0.5 and ±0.8 that is surely passed.

    \b
    confregions effect-size sub-*.nii.gz --mask mask.nii.gz --above 0.5 --out results
    confregions effect-size after.csv --minus before.csv --out results
    """
    from ..inference.effect_size.result import Size

    Size.of(above, below, shared["run"].alternative)  # refused before the data are read
    question = partial(_effect_size, above, below)
    run_study(question, ["estimate", "low", "high", "n", *_SETS], ["peaks"], **shared)


def _effect_size(above: float | None, below: float | None, study: Study, run: RunOptions) -> Output:
    from ..inference.effect_size.plan import EffectSizePlan

    answers = study.ask_all(lambda inputs: [EffectSizePlan(inputs, run.level)], **run.resampling)
    return study.joined({member: _output(band.nested(above, below), run) for member, (band,) in answers.items()})


def _output(band: EffectSizeBand, run: RunOptions) -> Output:
    from ..plots.layouts.choice import layout_of
    from ..report.effect_size import effect_size_findings

    findings = effect_size_findings(band, layout=layout_of(band.info.space, band.estimate, run.plot))
    columns: dict[str, Any] = {"estimate": band.estimate, "low": band.low, "high": band.high}
    if not isinstance(band.n_samples, int):
        columns["n"] = band.n_samples
    for label, mask in reversed(list(band.plot_data().verdicts.values())):
        columns["_".join(label.split()[:2])] = mask.reshape(band.estimate.shape)
    return Output(findings, columns, lambda: {"peaks": band.peaks}, has_units=False)
