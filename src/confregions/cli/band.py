"""confregions band"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from .help import SectionedCommand
from .maps import MapOptions, MapResults, map_options
from .runner import error_rate, run_study, study_options
from .samples import Output, RunOptions
from .test import TEST_COLUMNS, columns_of_tests, method_option

if TYPE_CHECKING:
    import pandas as pd

    from ..arrays import Array
    from ..inference.band.joint import JointBand
    from ..inference.band.result import ConfidenceBand
    from ..inference.plan import Inputs, Plan
    from ..inference.study import Study
    from ..inference.tests.result import MultipleTests

COLUMNS = (*TEST_COLUMNS, "low", "high", "excludes_null", "above", "below", "within")


@click.command("band", cls=SectionedCommand, short_help="Intervals and tests for every coordinate at once.")
@click.option("--above", type=float, metavar="C", help="Also show where the effect surely exceeds C.")
@click.option("--below", type=float, metavar="C", help="Also show where it is surely below C.")
@click.option("--within", type=(float, float), metavar="LO HI", help="Also show where it is surely negligible.")
@method_option
@map_options
@study_options
def command(
    *,
    above: float | None,
    below: float | None,
    within: tuple[float, float] | None,
    method: str,
    maps: MapOptions,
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
    maps.check()
    if not math.isfinite(shared["run"].null) or any(math.isnan(size or 0) for size in (above, below, *(within or ()))):
        raise InputError("--null, --above, --below and --within take numbers, and --null a finite one.")
    if within and within[0] > within[1]:
        raise InputError("--within LO HI has its ends the wrong way round. Give the lower one first.")
    question = partial(_band_and_tests, {"above": above, "below": below, "within": within}, method, maps)
    run_study(question, [*COLUMNS, *maps.columns], ["peaks", "contrasts", "regions", *maps.tables], **shared)


def _band_and_tests(sizes: dict[str, Any], method: str, maps: MapOptions, study: Study, run: RunOptions) -> Output:
    from ..inference.band.joint import plan_band
    from ..inference.tests.plan import TestsPlan

    def plans(inputs: Inputs) -> list[Plan[Any]]:
        # Clusters go first: only they can be refused for want of memory.
        of_maps = maps.plans(inputs, run)
        return [*of_maps, plan_band(inputs, run.level), TestsPlan(inputs, run.null, error_rate(None, run), method)]

    answers = study.ask_all(plans, **run.resampling)
    outputs = {
        member: _output(band, tests, maps.results(of_maps), sizes, run)
        for member, (*of_maps, band, tests) in answers.items()
    }
    if study.members()[0].dataset.space.atlas:
        regions: Any = study.regions(run.level, **run.resampling)
        for member, output in outputs.items():
            outputs[member] = _with_regions(output, regions.results[member] if study.is_family else regions, run.null)
    return study.joined(outputs)


def _with_regions(output: Output, regions: ConfidenceBand, null: float) -> Output:
    from ..report.regions import with_regions

    def tables() -> dict[str, pd.DataFrame]:
        excludes = regions.above(null) | regions.below(null)
        return output.tables() | {"regions": regions.to_frame().assign(excludes_null=excludes.ravel())}

    return replace(output, findings=with_regions(output.findings, regions, null), tables=tables)


def _output(
    band: ConfidenceBand, tests: MultipleTests, maps: MapResults, sizes: dict[str, Any], run: RunOptions
) -> Output:
    from ..inference.analysis import Analysis
    from ..inference.band.joint import JointBand
    from ..plots.layouts.choice import layout_of
    from ..report.band import band_findings
    from ..report.joint_band import joint_findings
    from ..report.maps import joined

    if isinstance(band, JointBand):
        layout = layout_of(band.info.space, band[band.strongest_first[0]].estimate, run.plot)
        findings = joint_findings(band, tests, **sizes, layout=layout)
        columns, contrasts = _joint_results(band, tests, sizes)
    else:
        layout = layout_of(band.info.space, band.estimate, run.plot)
        findings = band_findings(band, tests, **sizes, layout=layout)
        columns = result_columns(band, tests) | _size_columns(band, sizes)
        contrasts = {}
    if maps.results:
        findings = joined(findings, maps.findings(layout), *maps.results)

    def tables() -> dict[str, pd.DataFrame]:
        return {**contrasts, "peaks": Analysis(band, tests).peaks_in(layout), **maps.tables()}

    return Output(findings, columns | maps.columns, tables, tests)


def _joint_results(
    band: JointBand, tests: MultipleTests, sizes: dict[str, Any]
) -> tuple[dict[str, Array], dict[str, Any]]:
    """The F test's columns. The contrasts are a long table if the coordinates have names, and else numbered maps."""
    import numpy as np
    import pandas as pd

    excludes = band.above(0) | band.below(0)
    columns = {"estimate": tests.estimate, "excludes_null": np.asarray(excludes.any(axis=0)), **columns_of_tests(tests)}
    if band.names is not None:
        flags = {"excludes_null": excludes.ravel(), **_size_columns(band, sizes)}
        return columns, {"contrasts": band.to_frame().assign(**flags)}
    for number, contrast in enumerate(band.bands.values(), 1):
        maps = {"estimate": contrast.estimate, "low": contrast.low, "high": contrast.high}
        maps |= _size_columns(contrast, sizes)
        columns |= {f"contrast{number}_{name}": values for name, values in maps.items()}
    numbers = pd.RangeIndex(1, len(band.contrasts) + 1, name="number")
    return columns, {"contrasts": pd.DataFrame({"contrast": band.contrasts}, numbers)}


def _size_columns(band: ConfidenceBand, sizes: dict[str, Any]) -> dict[str, Array]:
    from ..report.band import SIZE_COLUMNS, size_verdicts

    return {SIZE_COLUMNS[kind]: mask for kind, (_, mask) in size_verdicts(band, **sizes).items()}


def result_columns(band: ConfidenceBand, tests: MultipleTests) -> dict[str, Array]:
    import numpy as np

    excludes = band.above(tests.null) | band.below(tests.null)
    # With missing cells, the tests may have more coordinates.
    estimate = np.where(np.isnan(band.estimate), tests.estimate, band.estimate)
    columns = {"estimate": estimate, "low": band.low, "high": band.high, "excludes_null": excludes}
    return columns | columns_of_tests(tests)
