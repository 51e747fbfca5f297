"""Samples from a table, from a file of counts for each sample, or from the difference of two such."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...data.dataset import Dataset
from ...data.labelled import LabelledSpace
from ...designs.matching import IdColumn, one_to_one, share_found
from ...designs.names import mismatch, names_samples
from ...errors import InputError
from ..names import align, numbered
from ..options import SampleFiles
from ..paths import names_of, paired, refuse_twice
from . import maxquant
from .long.files import long_matrix
from .matrix import Matrix, wide_matrix
from .metadata import tallies
from .read import read_table
from .table import Table

_SUFFIX = re.compile(r"(?i)(\.(counts?|txt|tsv|csv|tab|xlsx?|ods|gz))+$")


def table_samples(
    paths: Sequence[Path], minus: Sequence[Path], design: Table | None, source: SampleFiles
) -> tuple[Matrix | Dataset, dict[str, str]]:
    """The samples, and in words how they were read."""
    tables = [read_table(path, source.table_options) for path in paths]
    if len(tables) == 1 and not minus and (proteins := maxquant.of_table(tables[0])):
        return proteins, proteins.reading
    matrix = _read(paths, tables, source.samples_in, design, source)
    data = matrix.table.reading
    if minus:
        tables = [read_table(path, source.table_options) for path in minus]
        other = _read(minus, tables, matrix.samples_in, design, source)
        if matrix.long and len(matrix.values) == len(paths) > 1 and len(other.values) == len(minus):
            rows, how = paired(paths, minus, _SUFFIX, source.match_by == "position")
        else:
            rows, how = _pair_samples(matrix, other, source)
        columns = _pair_coordinates(matrix, other)
        subtracted = other.values[np.ix_(rows, columns)]
        matrix = replace(matrix, values=matrix.values - subtracted, subtracted=subtracted)
        data += f" minus {other.table.reading}, paired by {how}"

    n, width = matrix.values.shape
    ids = "" if matrix.id_column is None else f", named by column {matrix.table.columns[matrix.id_column]!r}"
    in_rows = matrix.samples_in == "rows"
    reading = {
        "Data": data,
        "Samples": f"n = {n:,}, in {matrix.samples_in}{ids if in_rows else ''}{_span(matrix.samples)}",
        "Coordinates": f"K = {width:,}{'' if in_rows else ids}{_span(matrix.coordinates)}",
    }
    if matrix.long:
        reading["Samples"] = f"n = {n:,}{_span(matrix.samples)}"
        reading["Long table"] = matrix.long
    if isinstance(matrix.space, LabelledSpace):
        reading["Coordinates"] = matrix.space.in_words
    if missing := np.count_nonzero(np.isnan(matrix.values)):
        reading["Missing cells"] = f"{missing:,}"
    return matrix, reading


def _span(names: Sequence[str] | None) -> str:
    if names is None:
        return ""
    return f": {', '.join(names)}" if len(names) <= 6 else f": {names[0]} to {names[-1]}"


def _read(
    paths: Sequence[Path], tables: Sequence[Table], samples_in: str | None, design: Table | None, source: SampleFiles
) -> Matrix:
    if len(tables) == 1:
        return long_matrix(tables, (), design, source) or wide_matrix(tables[0], samples_in, design, source)
    refuse_twice(paths)
    names = names_of(paths, _SUFFIX)
    first = tables[0]
    has_samples = names_samples(first.columns[0]) and len(set(first.text(0))) > 1 and not source.key
    stacked = _counts(tables, names, design, source) or (
        None if has_samples else long_matrix(tables, names, design, source)
    )
    if stacked is None:
        raise InputError(
            f"{paths[0]} and {paths[1]} are both given, but all samples must be in one table, unless each has a file "
            "of its own, whose rows are named by --key. For paired tables write FIRST --minus SECOND."
        )
    return replace(stacked, table=replace(stacked.table, name=f"{len(paths):,} files ({paths[0]} to {paths[-1]})"))


def _counts(
    tables: Sequence[Table], names: tuple[str, ...], design: Table | None, source: SampleFiles
) -> Matrix | None:
    """HTSeq and featureCounts may write a file for each sample; those are joined by gene."""
    if not (tables[0].genes_in_rows or tallies(tables[0].text(0))):
        return None
    parts = [wide_matrix(table, "columns", design, source) for table in tables]
    if any(not part.table.genes_in_rows or len(part.values) > 1 for part in parts):
        return None
    first = parts[0]
    values = np.vstack([part.values[:, _pair_coordinates(first, part)] for part in parts])
    return replace(first, values=values, samples=names)


def _pair_samples(first: Matrix, second: Matrix, source: SampleFiles) -> tuple[list[int], str]:
    """Where each sample of the first table stands in the second, and in words how they were paired."""
    ours = first.samples
    theirs = second.samples
    here = first.table.name
    there = second.table.name
    if ours and theirs and (pairing := one_to_one(ours, theirs)):
        return pairing.order, f"sample name{pairing.example}"
    overlap = share_found(ours or (), [IdColumn("name", theirs or (), names_rows=True)])
    if ours and theirs and ours != theirs and (source.match_by == "name" or overlap):
        raise InputError(
            f"The samples can't be paired. {mismatch(ours, here, theirs, there)} "
            "Both tables need the same samples, under the same names."
        )
    if source.match_by == "name":
        raise InputError(
            f"{there if ours else here} has no sample names to pair by. Name them with --id-column, or give "
            "--match-by position if both tables have their samples in the same order."
        )
    if len(first.values) != len(second.values):
        raise InputError(
            f"{here} has {len(first.values):,} samples but {there} has {len(second.values):,}. "
            "The tables need the same samples."
        )
    return list(range(len(first.values))), "position"


def _pair_coordinates(first: Matrix, second: Matrix) -> list[int]:
    """Where each coordinate of the first table stands in the second."""
    ours = first.coordinates or numbered("coordinate", first.values.shape[1])
    theirs = second.coordinates or numbered("coordinate", second.values.shape[1])
    order = list(range(len(ours))) if ours == theirs else align(ours, theirs)
    if order is None:
        raise InputError(
            f"The coordinates can't be paired. {mismatch(ours, first.table.name, theirs, second.table.name)} "
            "Both tables need the same coordinates, each named once."
        )
    return order
