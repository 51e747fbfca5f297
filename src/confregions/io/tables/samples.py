"""Samples from a table, from a file of counts for each sample, or from the difference of two such."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...designs.matching import IdColumn, one_to_one, share_found
from ...designs.names import mismatch
from ...errors import InputError
from ..names import align, numbered
from ..options import SampleFiles
from ..paths import names_of
from .matrix import Matrix, read_matrix
from .table import Table


def table_samples(
    paths: Sequence[Path], minus: Sequence[Path], design: Table | None, source: SampleFiles
) -> tuple[Matrix, dict[str, str]]:
    """The samples, and in words how they were read."""
    matrix = _read(paths, source.samples_in, design, source)
    data = matrix.table.reading
    if minus:
        other = _read(minus, matrix.samples_in, design, source)
        rows, how = _pair_samples(matrix, other, source)
        columns = _pair_coordinates(matrix, other)
        matrix = replace(matrix, values=matrix.values - other.values[np.ix_(rows, columns)])
        data += f" minus {other.table.reading}, paired by {how}"

    n, width = matrix.values.shape
    ids = "" if matrix.id_column is None else f", named by column {matrix.table.columns[matrix.id_column]!r}"
    in_rows = matrix.samples_in == "rows"
    reading = {
        "Data": data,
        "Samples": f"n = {n:,}, in {matrix.samples_in}{ids if in_rows else ''}{_span(matrix.samples)}",
        "Coordinates": f"K = {width:,}{'' if in_rows else ids}{_span(matrix.coordinates)}",
    }
    if missing := np.count_nonzero(np.isnan(matrix.values)):
        reading["Missing cells"] = f"{missing:,}"
    return matrix, reading


def _span(names: Sequence[str] | None) -> str:
    if names is None:
        return ""
    return f": {', '.join(names)}" if len(names) <= 6 else f": {names[0]} to {names[-1]}"


def _read(paths: Sequence[Path], samples_in: str | None, design: Table | None, source: SampleFiles) -> Matrix:
    """HTSeq and featureCounts may write a file for each sample; those are joined by gene."""
    if len(paths) == 1:
        return read_matrix(paths[0], samples_in, design, source)
    parts = []
    for path in paths:
        parts.append(read_matrix(path, "columns", design, source))
        if not parts[-1].table.genes_in_rows or len(parts[-1].values) > 1:
            raise InputError(
                f"{paths[0]} and {paths[1]} are both given, but all samples must be in one table, unless HTSeq or "
                f"featureCounts wrote a file for each, which {path} is not. "
                "For paired tables write FIRST --minus SECOND."
            )
    first = parts[0]
    names = names_of(paths, r"(\.(counts?|txt|tsv|csv|tab|gz))+$")
    values = np.vstack([part.values[:, _pair_coordinates(first, part)] for part in parts])
    table = replace(first.table, name=f"{len(paths):,} files ({paths[0]} to {paths[-1]})")
    return replace(first, table=table, values=values, samples=names)


def _pair_samples(first: Matrix, second: Matrix, source: SampleFiles) -> tuple[list[int], str]:
    """Where each sample of the first table stands in the second, and in words how they were paired."""
    ours = first.samples
    theirs = second.samples
    here = first.table.name
    there = second.table.name
    if ours and theirs and (pairing := one_to_one(ours, theirs)):
        return pairing.order, f"sample name ({pairing.example})"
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
