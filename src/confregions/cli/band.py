"""confregions band"""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..io.options import SampleFiles
from .design import DesignOptions, design_options
from .maps import MapOptions, map_options
from .options import output_options, sample_options
from .publish import output_folder
from .samples import Input, RunOptions, file_names, opened, run_options

if TYPE_CHECKING:
    from ..arrays import Array
    from ..designs.model import Design
    from ..inference.band.joint import JointBand
    from ..inference.band.result import ConfidenceBand
    from ..inference.tests.result import MultipleTests
    from ..io.output.folder import OutputFolder

COLUMNS = (
    "estimate",
    "low",
    "high",
    "excludes_null",
    "statistic",
    "pvalue_adjusted",
    "rejected",
    "pvalue_classical",
    "pvalue_uncorrected",
    "statistic_guarded",
)


@click.command("band", short_help="Intervals and tests for every coordinate at once.")
@sample_options(design=True)
@design_options
@click.option("--null", default=0.0, show_default=True, metavar="C", help="The effect to test against.")
@click.option("--above", type=float, metavar="C", help="Also show where the effect surely exceeds C.")
@click.option("--below", type=float, metavar="C", help="Also show where it is surely below C.")
@click.option("--within", type=(float, float), metavar="LO HI", help="Also show where it is surely negligible.")
@click.option(
    "--method",
    type=click.Choice(["step-down", "single-step", "holm", "bonferroni", "fdr"], case_sensitive=False),
    default="step-down",
    show_default=True,
    help="Of the tests. 'fdr' bounds only the average share of false rejections.",
)
@map_options
@click.option(
    "--moderate/--no-moderate",
    default=True,
    help="The moderated t and the guard; off gives the classical results.  [default: on]",
)
@click.option(
    "--nan-policy",
    type=click.Choice(["propagate", "omit", "raise"], case_sensitive=False),
    default="propagate",
    show_default=True,
    help="A coordinate with missing cells is left out, uses its other cells, or is refused.",
)
@run_options
@output_options
def command(
    *,
    source: SampleFiles,
    study: DesignOptions,
    above: float | None,
    below: float | None,
    within: tuple[float, float] | None,
    maps: MapOptions,
    run: RunOptions,
    out: Path | None,
    force: bool,
    **shared: Any,
) -> None:
    """Give every coordinate an interval, all valid at once, and a family-wise adjusted p-value.

    FILE is one table (CSV, TSV, text or xlsx), one array (NPY, HDF5, Zarr or MAT), brain images (NIfTI, Analyze,
    MGH, GIFTI or CIFTI), MNE's files (FIF, TFR or STC), AnnData (h5ad) or NetCDF.
    Without --design, the effect is the mean.

    \b
    confregions band after.csv --minus before.csv --out results
    confregions band sub-*.nii.gz --mask mask.nii.gz --out results
    confregions band sub-*.nii.gz --mask mask.nii.gz --clusters tfce --discoveries --out results
    confregions band sub-*-ave.fif --condition face --minus-condition house --clusters mass --out results
    confregions band genes.csv --design samples.csv --group type --contrast AML ALL --out results
    confregions band erp.csv --design rows.csv --formula 'task * side' --term task:side --subject id
    confregions band all.nii.gz --design design.mat --con design.con --clusters tfce --out results
    """
    study.check(source)
    maps.check()
    if not math.isfinite(shared["null"]) or any(math.isnan(size or 0) for size in (above, below, *(within or ()))):
        raise InputError("--null, --above, --below and --within take numbers, and --null a finite one.")
    if within and within[0] > within[1]:
        raise InputError("--within LO HI has its ends the wrong way round. Give the lower one first.")
    possible = [*COLUMNS, "n", "df", "above", "below", "within", *maps.columns]
    names = [*file_names(possible), "peaks.csv", "contrasts.csv", *maps.table_names]
    analyses = study.analyses(source, run.alternative == "two-sided")
    is_one = len(analyses) == 1
    folders = [
        output_folder(out if is_one or out is None else out / name, force, [*source.inputs, *study.files], names)
        for name in analyses
    ]

    from ..designs.one_sample import model_of

    with opened(source, run, folders, possible, omit=shared["nan_policy"] == "omit") as given:
        designs = [design_for(given.samples) for design_for in analyses.values()]
        # Making the models refuses a bad one before anything is computed. Among several, an F test keeps both sides.
        is_f = [not is_one and model_of(design, given.dataset).rank > 1 for design in designs]
        for number, (design, folder) in enumerate(zip(designs, folders, strict=True)):
            click.echo("\n" if number else "", nl=False)
            own = replace(run, alternative="two-sided") if is_f[number] else run
            _analyse(given, design, own, maps, {"above": above, "below": below, "within": within}, folder, shared)
    if not is_one:
        click.echo(f"\nEach of these {len(analyses)} analyses has an error rate of its own.")


def _analyse(
    given: Input,
    design: Design,
    run: RunOptions,
    maps: MapOptions,
    sizes: dict[str, Any],
    folder: OutputFolder | None,
    shared: dict[str, Any],
) -> None:
    from ..inference.analysis import analyze
    from ..inference.band.joint import JointBand
    from ..plots.layouts.choice import layout_of
    from ..report.band import band_findings
    from ..report.joint_band import joint_findings

    # Clusters first: only they can be refused for want of memory.
    of_maps = {name: shared[name] for name in ("null", "nan_policy", "moderate")}
    mapped = maps.compute(given.dataset, design, run, **of_maps)
    band, tests = both = analyze(given.dataset, design, confidence_level=run.level, **run.resampling, **shared)
    if isinstance(band, JointBand):
        layout = layout_of(given.dataset.space, band[band.strongest_first[0]].estimate, run.plot)
        findings = joint_findings(band, tests, **sizes, layout=layout)
        columns, tables = _joint_results(band, tests, sizes)
    else:
        layout = layout_of(given.dataset.space, band.estimate, run.plot)
        findings = band_findings(band, tests, **sizes, layout=layout)
        columns = result_columns(band, tests) | _size_columns(band, sizes)
        tables = {}
    tables |= {"peaks": both.peaks_in(layout), **mapped.tables} if folder else {}
    given.publish(mapped.added_to(findings, layout), folder, columns | mapped.columns, tables, tests)


def _joint_results(
    band: JointBand, tests: MultipleTests, sizes: dict[str, Any]
) -> tuple[dict[str, Array], dict[str, Any]]:
    """The F test's columns. The contrasts are a long table if the coordinates have names, and else numbered maps."""
    import numpy as np
    import pandas as pd

    excludes = band.above(0) | band.below(0)
    columns = {"estimate": tests.estimate, "excludes_null": np.asarray(excludes.any(axis=0)), **_test_columns(tests)}
    if band.names is not None:
        flags = {"excludes_null": excludes.ravel(), **_size_columns(band, sizes)}
        return columns, {"contrasts": band.to_frame().assign(**flags)}
    for number, own in enumerate(band.bands.values(), 1):
        maps = {"estimate": own.estimate, "low": own.low, "high": own.high, **_size_columns(own, sizes)}
        columns |= {f"contrast{number}_{name}": values for name, values in maps.items()}
    numbers = pd.RangeIndex(1, len(band.contrasts) + 1, name="number")
    return columns, {"contrasts": pd.DataFrame({"contrast": band.contrasts}, numbers)}


def _size_columns(band: ConfidenceBand, sizes: dict[str, Any]) -> dict[str, Array]:
    from ..report.band import SIZE_COLUMNS, size_verdicts

    return {SIZE_COLUMNS[kind]: mask for kind, (_, mask) in size_verdicts(band, **sizes).items()}


def _test_columns(tests: MultipleTests) -> dict[str, Array]:
    columns = {"pvalue_adjusted" if name == "pvalue" else name: own for name, own in tests.columns().items()}
    return columns if isinstance(tests.n_samples, int) else columns | {"n": tests.n_samples}


def result_columns(band: ConfidenceBand, tests: MultipleTests) -> dict[str, Array]:
    excludes = band.above(tests.null) | band.below(tests.null)
    columns = {"estimate": band.estimate, "low": band.low, "high": band.high, "excludes_null": excludes}
    return columns | _test_columns(tests)
