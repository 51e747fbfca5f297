"""One table as a matrix of measurements, apart from its names, annotations, summaries and design."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...arrays import Floats
from ...designs.names import repeated
from ...errors import InputError, listed
from ..options import SampleFiles
from .formats import gene_annotations, tallies
from .ids import find_id_column
from .metadata import named_by_design, refuse_metadata, set_apart, with_design_from_rows
from .numerals import to_number
from .orientation import orientation
from .read import read_table
from .summaries import without_summary_columns
from .table import Table

_AS_DESIGN = "If it holds groups or subjects, give it as --group or --subject. "
_TEXT_REMEDY = "If it names the rows, give it as --id-column. Otherwise leave it out with --drop."


@dataclass(frozen=True)
class Matrix:
    """A table's numbers, with samples on axis 0."""

    table: Table
    values: Floats
    samples: tuple[str, ...] | None
    coordinates: tuple[str, ...] | None
    samples_in: str
    id_column: int | None
    design: Table | None = None  # what the table itself says about the samples


def read_matrix(path: Path, samples_in: str | None, sheet: Table | None, source: SampleFiles) -> Matrix:
    whole = read_table(path, source.table_options)
    inline = sheet is None and source.has_design
    used = named_by_design(whole.columns, source) if inline and samples_in != "columns" else []
    if inline and not used and not whole.about_samples:
        whole = with_design_from_rows(whole, source)
    if inline and not whole.about_samples:
        _require_design(whole, used, source)
    table = whole.without(used, "design from").without(gene_annotations(whole.columns), "left out")
    id_column = find_id_column(table, source, has_design=bool(used))
    text = [j for j in table.text_columns() if j != id_column]
    columns = sorted(set(range(len(table.columns))) - {id_column, *text})
    if not columns:
        raise InputError(
            f"{table.name} has no column of numbers, only {table.columns[0]!r} with "
            f"{listed(table.cells[:2, 0].tolist())}. If its cells were not split, name the separator with --separator."
        )
    values = table.matrix(columns, allow_missing=True)
    rows = None if id_column is None else tuple(table.text(id_column))
    if rows and (counted := tallies(rows)):
        table = replace(table.noting(f"left out {listed(rows[i] for i in counted)}"), genes_in_rows=True)
        values = np.delete(values, counted, axis=0)
        rows = tuple(name for i, name in enumerate(rows) if i not in counted)
    if samples_in is None and (used or table.genes_in_rows):
        samples_in = "rows" if used else "columns"
    corner = "" if id_column is None else table.columns[id_column]
    samples_in = samples_in or orientation(table, values, corner, rows, _header(table, columns), sheet, source)

    if samples_in == "columns":
        table = table.noting(*_left_out(table, text))
        kept, notes = without_summary_columns(table, values.T, columns)
        table = table.noting(*notes)
        columns = [columns[k] for k in kept]
        samples = _header(table, columns)
        coordinates = rows
        values = np.ascontiguousarray(values.T[kept] if notes else values.T)
        design = table.of_samples(columns) if inline else None
    else:
        in_sheet = {j for j in (*text, *columns) if sheet is not None and table.columns[j] in sheet.columns}
        if not used:
            remedy = _AS_DESIGN + _TEXT_REMEDY if table.options.takes_design else _TEXT_REMEDY
            table.matrix([j for j in text if j not in in_sheet], allow_missing=True, text_remedy=remedy)
        table = table.noting(*_left_out(table, sorted({*text, *in_sheet})))
        if in_sheet:
            values = values[:, [j not in in_sheet for j in columns]]
            columns = [j for j in columns if j not in in_sheet]
        samples = rows
        coordinates = _header(table, columns)
        described = [table.columns[j] for j in (id_column, *text) if j is not None]
        design = whole.only([*used, *map(whole.columns.index, described)]) if used else None
    if coordinates and not source.no_id_column:
        strays = set_apart(whole, coordinates, design.columns) if design and used else []
        refuse_metadata(table, values, coordinates, strays, are_columns=samples_in == "rows")
    if coordinates and table.decimal == "," and all(to_number(name, ",") is not None for name in coordinates):
        coordinates = tuple(name.replace(".", "").replace(",", ".") if "," in name else name for name in coordinates)
    matrix = Matrix(table, values, samples, coordinates, samples_in, id_column, design)
    _check_samples(matrix, columns, by_name=source.match_by == "name")
    return matrix


def _require_design(table: Table, used: list[int], source: SampleFiles) -> None:
    elsewhere = "If the design is in another table, give that with --design TABLE."
    try:
        for name in source.design_columns:
            table.index(name)
    except InputError as error:
        raise InputError(f"{error} {elsewhere}") from None
    if not used:
        raise InputError(
            f"{table.name} has no column that the design uses; it has {listed(table.columns)}. {elsewhere}"
        )


def _header(table: Table, columns: list[int]) -> tuple[str, ...] | None:
    return None if table.options.no_header else tuple(table.columns[j] for j in columns)


def _left_out(table: Table, columns: list[int]) -> list[str]:
    return [f"not measurements: {listed(table.columns[j] for j in columns)}"] if columns else []


def _check_samples(matrix: Matrix, columns: list[int], *, by_name: bool) -> None:
    table = matrix.table

    def place(i: int) -> str:
        return (
            f"{table.unit} {table.lines[i]}"
            if matrix.samples_in == "rows"
            else f"column {table.positions[columns[i]] + 1}"
        )

    if matrix.samples and by_name:
        if "" in matrix.samples:
            raise InputError(
                f"{table.name}, {place(matrix.samples.index(''))}: the sample has no name. Name it, or remove it "
                "(with --footer-rows, if it is a summary at the end)."
            )
        if twice := repeated(matrix.samples):
            first, second, *_ = (i for i, name in enumerate(matrix.samples) if name == twice[0])
            remedy = (
                "name the column of subjects with --subject, or, if they are groups, with --group. A design table with "
                "these names in the same order also needs --match-by position"
            )
            raise InputError(
                f"{table.name}: the sample name {twice[0]!r} is on {place(first)} and on {place(second)}. Repeated "
                "measurements of one subject are not independent samples: "
                + (f"{remedy}." if table.options.takes_design else "average each subject's rows first.")
            )
    empty = np.isnan(matrix.values).all(axis=1)
    if empty.any() and matrix.values.shape[1] > 1:
        raise InputError(f"{table.name}, {place(int(empty.argmax()))}: the sample has no values at all. Remove it.")
