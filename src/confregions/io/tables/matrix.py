"""One table as a matrix of measurements, apart from its names, annotations, summaries and design."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...data.space import Space
from ...designs.names import repeated
from ...designs.repeats import numbers_trials
from ...errors import InputError, listed
from ..options import SampleFiles
from .design import named_by_design, require_design, with_design_from_rows
from .metadata import find_id_column, gene_annotations, refuse_metadata, stray_columns, tallies
from .numerals import to_number
from .orientation import orientation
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
    columns: list[int]  # the positions in `table` of the columns of numbers that were kept
    design: Table | None = None  # what the table itself says about the samples
    # These come from a long table. The `values` are those of the `space`, flattened.
    space: Space | None = None
    long: str = ""  # the roles of its columns, in words
    subjects: tuple[str, ...] | None = None  # each sample's
    subtracted: Floats | None = None  # if the `values` are differences


@dataclass(frozen=True)
class _Numbers:
    """A table's numbers as the file lays them out, before it is known which way the samples run."""

    table: Table
    values: Floats
    row_names: tuple[str, ...] | None
    id_column: int | None
    columns: list[int]  # the positions in `table` of the columns of numbers
    text_columns: list[int]  # the positions of the others, apart from the id column


def wide_matrix(whole: Table, samples_in: str | None, design_file: Table | None, source: SampleFiles) -> Matrix:
    """The samples of a wide table. If `samples_in` is None, the table must show whether they are rows or columns."""
    holds_design = design_file is None and source.has_design
    design_columns: list[int] = []
    if holds_design:
        whole, design_columns = _find_design(whole, samples_in, source)
    table = whole.without(design_columns, "design from").without(gene_annotations(whole.columns), "left out")
    id_column = find_id_column(table, source, has_design=bool(design_columns))
    numbers = _without_tallies(_numbers_of(table, id_column))

    if samples_in is None:
        samples_in = "rows" if design_columns else _orientation_of(numbers, design_file, source)
    if samples_in == "columns":
        matrix = _samples_in_columns(numbers, holds_design)
    elif design_columns:
        design = _design_beside(numbers, whole, design_columns)
        matrix = replace(_samples_in_rows(numbers, design_file), design=design)
    else:
        _refuse_text(numbers, design_file)
        matrix = _samples_in_rows(numbers, design_file)

    if not source.no_id_column:
        _check_coordinates(matrix, whole)
    if source.match_by == "name":
        _check_sample_names(matrix)
    _refuse_empty_samples(matrix, source)
    return _with_decimal_points(matrix)


def _find_design(table: Table, samples_in: str | None, source: SampleFiles) -> tuple[Table, list[int]]:
    """The table and the positions of the design's columns. There are none if the design is in its rows instead."""
    columns = [] if samples_in == "columns" else named_by_design(table.columns, source)
    if not columns and not table.about_samples:
        table = with_design_from_rows(table, source)
    if not table.about_samples:
        require_design(table, columns, source)
    if columns:
        trials = [j for j, name in enumerate(table.columns) if numbers_trials(name, table.cells[:, j])]
        columns = sorted({*columns, *trials})
    return table, columns


def _numbers_of(table: Table, id_column: int | None) -> _Numbers:
    text = [j for j in table.text_columns() if j != id_column]
    columns = sorted(set(range(len(table.columns))) - {id_column, *text})
    if not columns:
        raise InputError(
            f"{table.name} has no column of numbers, only {table.columns[0]!r} with "
            f"{listed(table.cells[:2, 0].tolist())}. If its cells were not split, name the separator with --separator."
        )
    values = table.matrix(columns, allow_missing=True)
    row_names = None if id_column is None else tuple(table.text(id_column))
    return _Numbers(table, values, row_names, id_column, columns, text)


def _without_tallies(numbers: _Numbers) -> _Numbers:
    """Leave out the rows that count unassigned reads. They also show that the other rows are genes."""
    names = numbers.row_names or ()
    rows = tallies(names)
    if not rows:
        return numbers
    table = numbers.table.noting(f"left out {listed(names[i] for i in rows)}")
    return replace(
        numbers,
        table=replace(table, genes_in_rows=True),
        values=np.delete(numbers.values, rows, axis=0),
        row_names=tuple(name for i, name in enumerate(names) if i not in rows),
    )


def _orientation_of(numbers: _Numbers, design_file: Table | None, source: SampleFiles) -> str:
    table = numbers.table
    if table.genes_in_rows:
        return "columns"
    corner = "" if numbers.id_column is None else table.columns[numbers.id_column]
    header = _header(table, numbers.columns)
    return orientation(table, numbers.values, corner, numbers.row_names, header, design_file, source)


def _samples_in_columns(numbers: _Numbers, holds_design: bool) -> Matrix:
    """Transpose the numbers, and leave out the columns that are text or that sum up the others."""
    table = _noting_left_out(numbers.table, numbers.text_columns)
    values = numbers.values.T
    kept, notes = without_summary_columns(table, values, numbers.columns)
    table = table.noting(*notes)
    columns = [numbers.columns[k] for k in kept]
    return Matrix(
        table=table,
        values=np.ascontiguousarray(values[kept] if notes else values),
        samples=_header(table, columns),
        coordinates=numbers.row_names,
        samples_in="columns",
        id_column=numbers.id_column,
        columns=columns,
        design=table.of_samples(columns) if holds_design else None,
    )


def _samples_in_rows(numbers: _Numbers, design_file: Table | None) -> Matrix:
    """Leave out the columns that are text or that the design file has too."""
    shared = _in_design_file(numbers, design_file)
    table = _noting_left_out(numbers.table, sorted({*numbers.text_columns, *shared}))
    columns = [j for j in numbers.columns if j not in shared]
    return Matrix(
        table=table,
        values=numbers.values[:, [j not in shared for j in numbers.columns]] if shared else numbers.values,
        samples=numbers.row_names,
        coordinates=_header(table, columns),
        samples_in="rows",
        id_column=numbers.id_column,
        columns=columns,
    )


def _in_design_file(numbers: _Numbers, design_file: Table | None) -> set[int]:
    """The positions of the columns whose headings the design file has too."""
    if design_file is None:
        return set()
    return {j for j in (*numbers.text_columns, *numbers.columns) if numbers.table.columns[j] in design_file.columns}


def _design_beside(numbers: _Numbers, whole: Table, design_columns: list[int]) -> Table:
    """The design's columns of the `whole` table, with the ids and the other text, which also describe the samples."""
    names = [numbers.table.columns[j] for j in (numbers.id_column, *numbers.text_columns) if j is not None]
    return whole.only([*design_columns, *map(whole.columns.index, names)])


def _refuse_text(numbers: _Numbers, design_file: Table | None) -> None:
    """Refuse a column of text that no design accounts for. Reading it as numbers gives an error that names a cell."""
    table = numbers.table
    shared = _in_design_file(numbers, design_file)
    remedy = _AS_DESIGN + _TEXT_REMEDY if table.options.takes_design else _TEXT_REMEDY
    table.matrix([j for j in numbers.text_columns if j not in shared], allow_missing=True, text_remedy=remedy)


def _header(table: Table, columns: list[int]) -> tuple[str, ...] | None:
    return None if table.options.no_header else tuple(table.columns[j] for j in columns)


def _noting_left_out(table: Table, columns: list[int]) -> Table:
    return table.noting(f"not measurements: {listed(table.columns[j] for j in columns)}") if columns else table


def _check_coordinates(matrix: Matrix, whole: Table) -> None:
    if not matrix.coordinates:
        return
    are_columns = matrix.samples_in == "rows"
    design = matrix.design if are_columns else None
    strays = [] if design is None else stray_columns(whole, matrix.coordinates, design.columns)
    refuse_metadata(matrix.table, matrix.values, matrix.coordinates, strays, are_columns=are_columns)


def _check_sample_names(matrix: Matrix) -> None:
    table = matrix.table
    names = matrix.samples or ()
    if "" in names:
        raise InputError(
            f"{table.name}, {_place(matrix, names.index(''))}: the sample has no name. Name it, or remove it "
            "(with --footer-rows, if it is a summary at the end)."
        )
    if twice := repeated(names):
        places = [_place(matrix, i) for i, name in enumerate(names) if name == twice[0]]
        remedy = "average each subject's rows first"
        if table.options.takes_design:
            remedy = (
                "name the column of subjects with --subject, or, if they are groups, with --group. A design table with "
                "these names in the same order also needs --match-by position"
            )
        raise InputError(
            f"{table.name}: the sample name {twice[0]!r} is on {places[0]} and on {places[1]}. Repeated "
            f"measurements of one subject are not independent samples: {remedy}."
        )


def _refuse_empty_samples(matrix: Matrix, source: SampleFiles) -> None:
    """Where samples are chosen, an empty one that stays is refused when the model is fitted."""
    empty = np.isnan(matrix.values).all(axis=1)
    if empty.any() and matrix.values.shape[1] > 1 and not (source.exclude or source.where):
        place = _place(matrix, int(empty.argmax()))
        raise InputError(
            f"{matrix.table.name}, {place}: the sample has no values at all. Remove it, or name it with --exclude."
        )


def _place(matrix: Matrix, sample: int) -> str:
    """Where a sample stands in the file, for messages."""
    table = matrix.table
    if matrix.samples_in == "rows":
        return f"{table.unit} {table.lines[sample]}"
    return f"column {table.positions[matrix.columns[sample]] + 1}"


def _with_decimal_points(matrix: Matrix) -> Matrix:
    """If the coordinates are named by numbers with decimal commas, rewrite those names: 1.234,5 becomes 1234.5."""
    names = matrix.coordinates
    if not names or matrix.table.decimal != "," or any(to_number(name, ",") is None for name in names):
        return matrix
    names = tuple(name.replace(".", "").replace(",", ".") if "," in name else name for name in names)
    return replace(matrix, coordinates=names)
