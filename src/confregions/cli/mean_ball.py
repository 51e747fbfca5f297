"""confregions mean-ball"""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from ..io.options import SampleFiles
from .options import choice_option, output_options, sample_options
from .publish import output_folder
from .samples import Output, RunOptions, file_names, opened, run_options

_COLUMNS = ("center", "low", "high")
_METHODS = (
    "inversion, bonferroni, concentration, concentration+bonferroni, quantile+bonferroni, quantile+concentration "
    "or quantile+inversion"
)


@click.command("mean-ball", short_help="One radius around the mean of many samples, in any norm.")
@sample_options(design=False)
@click.option("--norm", default=math.inf, show_default=True, metavar="P", help="The ℓp norm: 1, 2, ... or inf.")
@click.option("--method", default="inversion", show_default=True, metavar="NAME", help=f"The threshold: {_METHODS}.")
@click.option("--sigma", type=float, help="A known bound on the standard deviation of one Gaussian sample.")
@click.option("--bounds", type=(float, float), metavar="LO HI", help="Known limits of every value.")
@choice_option(
    "--weights", among="rademacher efron hold-out leave-one-out v-fold", help="Of the concentration thresholds."
)
@click.option("--folds", type=int, metavar="V", help="The number of folds for --weights v-fold.  [default: 5]")
@choice_option("--nan-policy", among="propagate raise", help="A coordinate with missing cells is left out, or refused.")
@run_options
@output_options
def command(
    *,
    source: SampleFiles,
    method: str,
    weights: str,
    folds: int | None,
    run: RunOptions,
    out: Path | None,
    force: bool,
    **shared: Any,
) -> None:
    """Bound the distance between the sample mean and the true mean, over all coordinates together.

    FILE is read as for `confregions band`. The default method needs only samples that are independent and symmetric
    about their mean; the others need --sigma or --bounds.
    """
    if folds is not None and weights != "v-fold":
        raise InputError("--folds goes with --weights v-fold.")
    folder = output_folder(out, force, source.inputs, file_names(_COLUMNS))

    from ..inference.ball.compute import mean_ball
    from ..plots.layouts.choice import layout_of
    from ..report.mean_ball import mean_ball_findings
    from ..resampling.weights import VFold

    shared |= {"method": method.lower(), "weights": weights if folds is None else VFold(folds)}
    with opened(replace(source, finds_networks=False), run, [folder], _COLUMNS) as given:
        ball = mean_ball(given.dataset, confidence_level=run.level, **run.resampling, **shared)
    layout = layout_of(given.dataset.space, ball.center, run.plot)
    given.publish(Output(mean_ball_findings(ball, layout=layout), ball.columns()), folder)
