"""The runner of `band`, `test`, `clusters` and `discoveries`: read the data once, ask a study, and write the answer."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import click

from ..errors import InputError
from ..io.options import SampleFiles
from .design import DesignOptions, design_options
from .options import Callback, choice_option, output_options, sample_options, stacked
from .parts import PartOptions, measures_of, part_options
from .results import Results
from .samples import Output, RunOptions, file_names, opened, run_options

if TYPE_CHECKING:
    from fractions import Fraction

    from ..engine.ols import NanPolicy
    from ..inference.study import Study
    from ..inference.transform import Transform

# What a command asks of a study. For a family, it gives a `Family` of outputs.
Question: TypeAlias = Callable[["Study", RunOptions], Output]

alpha_option = click.option("--alpha", type=float, help="The error rate, in place of --level.  [default: 0.05]")


def study_options(callback: Callback) -> Callback:
    """Adds the keyword arguments of `run_study`."""
    return stacked(
        callback,
        sample_options(design=True),
        design_options,
        part_options,
        click.option("--null", default=0.0, show_default=True, metavar="C", help="The effect to test against."),
        click.option(
            "--moderate/--no-moderate",
            default=True,
            help="The moderated t and the guard; off gives the classical results.  [default: on]",
        ),
        choice_option(
            "--nan-policy",
            among="propagate omit raise",
            help="A coordinate with missing cells is left out, uses its other cells, or is refused.",
        ),
        click.option(
            "--transform",
            type=click.Choice(["counts", "log2", "none"], case_sensitive=False),
            help="'counts' sums, filters and normalises raw read counts. 'log2' is for intensities; 0 is missing.",
        ),
        run_options,
        output_options,
    )


def error_rate(alpha: float | None, run: RunOptions) -> Fraction:
    """That of --alpha if it is given, and else of --level."""
    from ..arguments import probability

    if alpha is None:
        return 1 - probability(run.level, "confidence_level")
    return probability(alpha, "`alpha`")


def refuse_alpha_with_level(alpha: float | None) -> None:
    source = click.get_current_context().get_parameter_source("level")
    if alpha is not None and source is not click.core.ParameterSource.DEFAULT:
        raise InputError("Give --alpha or --level, not both. --level 0.95 means --alpha 0.05.")


def run_study(
    question: Question,
    columns: Sequence[str],
    tables: Sequence[str],
    *,
    source: SampleFiles,
    design: DesignOptions,
    parts: PartOptions,
    moderate: bool,
    nan_policy: NanPolicy,
    transform: Transform | None,
    run: RunOptions,
    out: Path | None,
    force: bool,
) -> None:
    """Puts the `question` to all parts and terms. The `columns` and `tables` it may write are checked first."""
    design.check(source)
    if not math.isfinite(run.null):
        raise InputError("--null takes a finite number.")
    if transform in ("counts", "log2") and (source.minus or parts.part_minus or source.minus_condition):
        raise InputError(
            f"--transform {transform} needs the values before they are subtracted. Put both conditions in one file, "
            "and give --design, --group and --subject in place of --minus."
        )
    names = [*file_names(columns), *(f"{table}.csv" for table in (*tables, "libraries", "only_in"))]
    sources = parts.sources(source)
    first = next(iter(sources.values()))
    analyses = design.analyses(first, run.alternative == "two-sided")
    inputs = [*(path for each in sources.values() for path in each.inputs), *design.files]
    run = replace(run, combine=parts.combine)
    separate_parts = [None] if parts.combine else list(sources)
    results = Results(out, force, inputs, names, separate_parts, list(analyses))

    from ..inference.study import Study
    from ..io.parts import Parts
    from .variances import read_variances

    with contextlib.ExitStack() as stack:
        given = {
            part: stack.enter_context(
                opened(each, run, results.folders_of(None if parts.combine else part), columns, nan_policy == "omit")
            )
            for part, each in sources.items()
        }
        variances = {part: read_variances(sources[part], one.samples, one.dataset) for part, one in given.items()}
        if parts.combine and None in given:
            if source.variances:
                raise InputError("With --combine, give each measure as --part, and its own --part-variances.")
            given = measures_of(given[None])
        samples = next(iter(given.values())).samples
        if each_label := design.each_against_the_rest(first, samples):
            analyses = each_label
            results = Results(out, force, inputs, names, separate_parts, list(analyses))
        designs = {term: design_for(samples) for term, design_for in analyses.items()}
        data = given[None].dataset if None in given else Parts({str(part): given[part].dataset for part in given})
        families = [{term: designs[term]} for term in designs] if parts.separately else [designs]
        # Making the studies refuses a bad design before anything is computed.
        studies = [
            Study(
                data,
                family if len(designs) > 1 else next(iter(family.values())),
                atlas=source.atlas or None,
                atlas_names=source.atlas_names,
                moderate=moderate,
                transform=transform,
                variances=variances.get(None, variances),
                nan_policy=nan_policy,
            )
            for family in families
        ]
        while studies:
            study = studies.pop(0)  # its fit is freed before the next is made
            is_f_among_others = len(families) > 1 and study.members()[0].model.rank > 1
            options = replace(run, alternative="two-sided") if is_f_among_others else run
            results.publish(question(study, options), given, is_overview=len(families) == 1)
            click.echo("\n" if studies else "", nl=False)
    if len(families) > 1:
        click.echo(f"\nEach of these {len(families)} analyses has an error rate of its own.")
