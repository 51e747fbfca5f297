"""What the commands on many samples share: their options, the samples once read, and the result files."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import click

from ..io.options import SampleFiles
from ..io.output import OutputFolder
from ..report.findings import Findings
from .options import choice_option, gathered, level_option, seed_option
from .publish import publish

if TYPE_CHECKING:
    import pandas as pd

    from ..arrays import Array
    from ..data.dataset import Dataset
    from ..data.space import Intent
    from ..inference.tests.result import MultipleTests
    from ..io.samples import Samples
    from ..plots.layouts.base import Kind
    from ..report.page import Drawing

_MAX_CSV_ROWS = 10**6  # about what a spreadsheet opens; arrays are written as arrays in any case


@dataclass(frozen=True)
class RunOptions:
    level: float
    alternative: str
    resamples: int
    seed: int
    plot: Kind | None
    workers: int | None
    scheduler: str | None
    null: float = 0.0  # for the commands that have --null
    combine: str | None = None

    @property
    def resampling(self) -> dict[str, Any]:
        """As the library's functions take them."""
        return {"alternative": self.alternative, "n_resamples": self.resamples, "rng": self.seed}


run_options = gathered(
    "run",
    RunOptions,
    level_option,
    choice_option(
        "--alternative",
        among="two-sided greater less",
        help="'greater' gives lower bounds only, 'less' upper bounds only.",
    ),
    click.option("--resamples", default=9999, show_default=True, metavar="N", help="All are used if no more exist."),
    seed_option,
    click.option(
        "--plot", type=click.Choice(["curve", "forest"], case_sensitive=False), help="How to draw a table's result."
    ),
    click.option("--workers", type=int, metavar="N", help="Threads. By default, all cores."),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)


def file_names(columns: Iterable[str], suffixes: Sequence[str] = (".npy", ".nii.gz")) -> list[str]:
    maps = [name for column in columns for name in (column, _logarithm_of(column)) if name]
    return ["results.csv", *(name + suffix for name in maps for suffix in suffixes)]


def _logarithm_of(column: str) -> str | None:
    """The name of the −log₁₀ map of a column of p-values."""
    return column.replace("pvalue", "neglog10p") if "pvalue" in column else None


@dataclass(frozen=True, eq=False)
class Output:
    """What a command has to show and to save."""

    findings: Findings
    columns: Mapping[str, Array]  # with a value for each coordinate
    tables: Callable[[], dict[str, pd.DataFrame]] = dict  # called only if they are written
    tests: MultipleTests | None = None  # those that made the column "statistic"
    has_units: bool = True  # the estimate is in those of the data


@dataclass(frozen=True, eq=False)
class Input:
    samples: Samples
    dataset: Dataset

    def publish(self, output: Output, folder: OutputFolder | None, kept: list[Drawing] | None = None) -> None:
        """Tables give a table, images give images, and the rest give both."""
        import pandas as pd

        space = self.dataset.space if output.has_units else replace(self.dataset.space, units=())
        tables = output.tables() if folder else {}
        notes = {} if output.tests is None else output.tests.info.columns
        if folder and output.columns and space.has_table and (not space.suffixes or space.size <= _MAX_CSV_ROWS):
            names = space.index()
            if names.nlevels > 1 and self.samples.dataset is None:
                names = pd.Index([str(position) for position in names], name="name")
            tables["results"] = pd.DataFrame(space.with_units({**output.columns, **notes}), names)
            if "only_in" in notes:
                found = pd.DataFrame(space.with_units(notes), names)[notes["only_in"] != ""]
                tables["only_in"] = found.sort_values("only_in", kind="stable")
        if folder and output.tests is not None and output.tests.libraries is not None:
            tables["libraries"] = output.tests.libraries
        arrays, intents = _maps(output.columns, output.tests) if folder and space.suffixes else ({}, {})
        findings = replace(output.findings, reading=self.samples.reading)
        publish(findings, folder, tables=tables, arrays=arrays, space=space, intents=intents, kept=kept)


def _maps(columns: Mapping[str, Array], tests: MultipleTests | None) -> tuple[dict[str, Array], dict[str, Intent]]:
    """The columns, those that viewers need besides, and what each holds."""
    import numpy as np

    from ..data.space import Intent

    arrays = dict(columns)
    effects = [name for name in columns if name.rpartition("_")[2] in ("estimate", "center", "low", "high")]
    intents = dict.fromkeys(effects, Intent("estimate")) | {"cluster": Intent("label")}
    for name, values in columns.items():
        if logarithm := _logarithm_of(name):
            arrays[logarithm] = 0.0 - np.log10(np.maximum(values, np.finfo(np.float64).tiny))
            intents |= {name: Intent("p value"), logarithm: Intent("log10 p value")}
    if tests is not None and tests.outcome.df is not None:
        tested = np.isfinite(np.ravel(columns["statistic"]))
        each = np.where(tested, np.ravel(tests.outcome.df), np.nan)
        known = each[each > 0]
        if known.size:
            # A header holds one number of degrees of freedom. The smallest makes a viewer's p-values conservative.
            rank = tests.info.side.rank
            df = float(known.min())
            intents["statistic"] = Intent("t test", (df,)) if rank == 1 else Intent("f test", (rank, df))
            arrays |= {"df": each} if known.min() < known.max() else {}
    return arrays, intents


@contextlib.contextmanager
def opened(
    source: SampleFiles,
    run: RunOptions,
    folders: Iterable[OutputFolder | None],
    columns: Sequence[str],
    omit: bool = False,
) -> Iterator[Input]:
    """The `folders` are checked for the files of the `columns`, as soon as their format is known."""
    import pandas as pd

    from ..data.dataset import Dataset
    from ..data.masking import within, without_zeros
    from ..io.samples import read_samples

    samples = read_samples(replace(source, workers=run.workers), keep_partial=omit)
    space = samples.space if source.background is None else samples.space.with_background(source.background)
    for folder in filter(None, folders):
        folder.check(file_names(columns, space.suffixes))
    with contextlib.ExitStack() as stack:
        values = samples.values
        if run.scheduler is not None:
            from .scheduler import on_cluster

            values = stack.enter_context(on_cluster(run.scheduler, source, values, samples.kept))
        dataset = Dataset.of(values, run.workers, pd.Index(samples.sample_names), space)
        dataset = replace(dataset, subtracted=samples.subtracted)
        if (read := samples.dataset) is not None:
            dataset = replace(dataset, annotations=read.annotations, holds_intensities=read.holds_intensities)
            dataset = within(dataset, read.included)
        if source.zeros == "missing" and not source.minus:  # the reader of images has done so before subtracting
            dataset = without_zeros(dataset)
        yield Input(samples, dataset)
