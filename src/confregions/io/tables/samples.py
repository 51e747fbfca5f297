"""Samples from a table, from a file of counts for each sample, or from the difference of two such."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from ..options import SampleFiles
from ..paths import names_of
from ..samples import Samples, numbered
from .matrix import Matrix, read_matrix
from .pairs import pair_coordinates, pair_samples
from .table import Table


def table_samples(
    paths: Sequence[Path], minus: Sequence[Path], sheet: Table | None, source: SampleFiles
) -> tuple[Samples, bool]:
    """The samples, and whether the table names them."""
    matrix = _read(paths, source.samples_in, sheet, source)
    values = matrix.values
    reading = {"Data": matrix.table.reading}
    if minus:
        other = _read(minus, matrix.samples_in, sheet, source)
        rows, how = pair_samples(matrix, other, source)
        values = values - other.values[np.ix_(rows, pair_coordinates(matrix, other))]
        reading = {"Data": f"{matrix.table.reading} minus {other.table.reading}, paired by {how}"}

    names = matrix.samples or numbered(matrix.samples_in[:-1], len(values))
    ids = "" if matrix.id_column is None else f", named by column {matrix.table.columns[matrix.id_column]!r}"
    in_rows = matrix.samples_in == "rows"
    reading["Samples"] = f"n = {len(values):,}, in {matrix.samples_in}{ids if in_rows else ''}{_span(matrix.samples)}"
    reading["Coordinates"] = f"K = {values.shape[1]:,}{'' if in_rows else ids}{_span(matrix.coordinates)}"
    if missing := np.count_nonzero(np.isnan(values)):
        reading["Missing cells"] = f"{missing:,}"
    return Samples(values, names, reading, matrix.coordinates, design_table=matrix.design), matrix.samples is not None


def _span(names: Sequence[str] | None) -> str:
    return "" if names is None else f": {', '.join(names) if len(names) <= 6 else f'{names[0]} to {names[-1]}'}"


def _read(paths: Sequence[Path], samples_in: str | None, sheet: Table | None, source: SampleFiles) -> Matrix:
    """HTSeq and featureCounts may write a file for each sample; those are joined by gene."""
    if len(paths) == 1:
        return read_matrix(paths[0], samples_in, sheet, source)
    parts = []
    for path in paths:
        parts.append(read_matrix(path, "columns", sheet, source))
        if not parts[-1].table.genes_in_rows or len(parts[-1].values) > 1:
            raise InputError(
                f"{paths[0]} and {paths[1]} are both given, but all samples must be in one table, unless HTSeq or "
                f"featureCounts wrote a file for each, which {path} is not. "
                "For paired tables write FIRST --minus SECOND."
            )
    first = parts[0]
    names = names_of(paths, r"(\.(counts?|txt|tsv|csv|tab|gz))+$")
    values = np.vstack([part.values[:, pair_coordinates(first, part)] for part in parts])
    table = replace(first.table, name=f"{len(paths):,} files ({paths[0]} to {paths[-1]})")
    return replace(first, table=table, values=values, samples=names)
