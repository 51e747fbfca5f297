"""The one reader of tables, for every command and for design tables."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ...arrays import Array, Ints
from ...errors import InputError, listed
from ...words import counted
from ..names import find_name
from ..options import TableOptions
from ..paths import kind_of
from .bulk import read_bulk
from .header import extent, find_header, is_data
from .metadata import gene_annotations
from .numerals import decimal_mark
from .rows import SAVE_AS_NPY, Row, Source, first_rows, open_rows
from .summaries import without_summary_rows
from .table import Table

_TOP_ROWS = 60  # searched for the header
_TOP_CELLS = 100_000
# Below either size pandas is no faster, because it has a fixed cost for each column.
_BULK_BYTES = 1_000_000
_BULK_ROWS = 150
_CHUNK_CELLS = 1 << 13  # held as Python strings at a time


def read_table(path: str | Path, options: TableOptions | None = None) -> Table:
    """Read CSV, TSV or other delimited text (gzipped too), or a spreadsheet."""
    path = Path(path)
    options = options or TableOptions()
    try:
        table = _read(path, options)
    except MemoryError:
        raise InputError(f"The memory ran out in reading {path}. {SAVE_AS_NPY}") from None
    return table if options.looked_up or options.footer_rows is not None else without_summary_rows(table)


def _read(path: Path, options: TableOptions) -> Table:
    if kind_of(path) != "table":
        raise InputError(f"{path} is not a table. Give a CSV, TSV, text or xlsx file.")
    if options.no_header and options.header_row is not None:
        raise InputError(f"Give {options.prefix}no-header or {options.prefix}header-row, not both.")
    source = open_rows(path, options)
    top = first_rows(source, _TOP_ROWS + (options.header_row or 0))
    if not top:
        raise InputError(f"{source.name} is empty. Export it again.")
    if options.header_row is None and source.is_htseq and is_data(top):
        options = replace(options, no_header=True)
    header = None
    if not options.no_header:
        first = find_header(top, source, options)
        if first:
            titles = listed((" ".join(filter(None, row.cells)) for row in top[:first]), 2)
            note = f"header on {source.unit} {top[first].line}, below {titles}"
            source = replace(source, notes=(*source.notes, note))
        header = top[first]
        top = top[first + 1 :]

    @cache
    def cell_by_cell() -> Table:
        return _build_table(header, chain(top, source.rows), source, options)

    if len(source.utf8) < _BULK_BYTES or source.utf8.count(b"\n") < _BULK_ROWS or not top or options.footer_rows:
        return cell_by_cell()
    top_rows = top[: max(8, _TOP_CELLS // len(top[0].cells))]
    head = _build_table(header, iter(top_rows), source, options)
    return read_bulk(head, source, cell_by_cell) or cell_by_cell()


def _build_table(
    header: Row | None, body: Iterator[tuple[int, list[str]]], source: Source, options: TableOptions
) -> Table:
    """Make a table of the rows, without the empty rows and columns, the footer and the dropped columns."""
    notes = list(source.notes)
    cells, lines, lengths = _grid(body)
    rows = _data_rows(cells, lines, source, options, notes)
    if len(rows) < len(cells):
        cells = cells[rows]
        lines = lines[rows]
        lengths = lengths[rows]
    used = (cells != "").any(axis=0)
    names = _column_names(header, cells, used, lines, lengths, source, options)

    kept = [j for j, name in enumerate(names) if used[j] or (name and header)]
    columns = [names[j] or (f"column {j + 1}" if header else str(j + 1)) for j in kept]
    dropped = {find_name(name, columns, "column", source.name) for name in options.drop}
    if dropped:
        notes.append(f"left out {listed(columns[k] for k in sorted(dropped))}")
        kept = [j for k, j in enumerate(kept) if k not in dropped]
        columns = [name for k, name in enumerate(columns) if k not in dropped]
    if not kept:
        raise InputError(f"{options.prefix}drop leaves no column of {source.name}.")
    if len(kept) < cells.shape[1]:
        cells = cells[:, kept]
    decimal = options.decimal or decimal_mark(cells, source.separator)
    if decimal == ",":
        notes.append("decimal commas")
    return Table(
        name=source.name,
        columns=tuple(columns),
        cells=cells,
        lines=lines,
        positions=tuple(kept),
        unit=source.unit,
        decimal=decimal,
        unnamed_first=header is not None and not names[kept[0]],
        notes=tuple(notes),
        options=options,
        genes_in_rows=bool(source.about_samples or gene_annotations(columns) or source.is_htseq),
        about_samples=source.about_samples,
    )


def _grid(rows: Iterator[tuple[int, list[str]]]) -> tuple[Array, Ints, Ints]:
    """The cells in a compact array, padded to one width, with each row's line and its length before padding."""
    chunks: list[Array] = [np.empty((0, 0), dtype="T")]
    n_rows = 1  # The first row shows how many rows fit in a chunk.
    lines: list[int] = []
    lengths: list[int] = []
    while batch := list(islice(rows, n_rows)):
        numbers, records = zip(*batch, strict=True)
        sizes = list(map(len, records))
        longest = max(sizes)
        if min(sizes) < longest:
            records = tuple(cells + [""] * (longest - len(cells)) for cells in records)
        texts = list(map(str.strip, chain.from_iterable(records)))
        chunks.append(np.array(texts, dtype="T").reshape(len(records), longest))
        lines += numbers
        lengths += sizes
        n_rows = 1 + _CHUNK_CELLS // (1 + longest)
    cells = np.zeros((len(lines), max(chunk.shape[1] for chunk in chunks)), dtype="T")
    end = len(cells)
    while chunks:  # Each chunk is freed once it is copied, to save memory.
        chunk = chunks.pop()
        cells[end - len(chunk) : end, : chunk.shape[1]] = chunk
        end -= len(chunk)
    return cells, np.array(lines), np.array(lengths)


def _data_rows(cells: Array, lines: Ints, source: Source, options: TableOptions, notes: list[str]) -> Ints:
    """The rows that are neither empty nor a footer. What is skipped is added to `notes`."""
    rows = np.flatnonzero((cells != "").any(axis=1))
    if options.footer_rows:
        rows = rows[: -options.footer_rows]
        notes.append(f"left out the last {counted(options.footer_rows, source.unit)}")
    if not len(rows):
        raise InputError(f"{source.name} has no rows of data under its header. Export it again.")
    gaps = np.flatnonzero(np.diff(lines[rows]) > 1)
    if len(gaps):
        notes.append(
            f"no row of data on {source.unit} {lines[rows[gaps[0]]] + 1}" + (" and others" if len(gaps) > 1 else "")
        )
    return rows


def _column_names(
    header: Row | None, cells: Array, used: Array, lines: Ints, lengths: Ints, source: Source, options: TableOptions
) -> list[str]:
    """A name for each column of the grid, after checking that every row has a cell for each."""
    width = int(np.flatnonzero(used)[-1]) + 1
    names = header.cells if header else [""] * int(lengths[0])
    model = f"the header on {source.unit} {header.line}" if header else f"{source.unit} {lines[0]}"
    if header and len(names) == width - 1 and lengths.min() >= width and np.mean(cells[:, width - 1] != "") > 0.5:
        comma_was_guessed = source.separator == "," and options.separator is None
        if width == 2 and comma_was_guessed and np.strings.isdecimal(cells[:, 1]).all():
            raise InputError(
                f"{source.name}, line {lines[0]}: '{cells[0, 0]},{cells[0, 1]}' could be one number with a decimal "
                f"comma, or two cells. For one number give {options.prefix}separator ';', "
                f"for two cells {options.prefix}separator ','."
            )
        names = ["", *names]  # R writes no name above the row names
    long = (cells[:, len(names) :] != "").any(axis=1)
    ragged = long | (lengths < max(extent(names), min(width, len(names))))
    if ragged.any():
        row = int(ragged.argmax())
        raise InputError(
            f"{source.name}, {source.unit} {lines[row]}: the row that starts with {listed([cells[row, 0]])} has "
            f"{counted(lengths[row], 'cell')}, but {model} has {len(names)}. Correct it. If it is not "
            f"data, use {options.prefix}header-row or {options.prefix}footer-rows; if the cells are split wrongly, "
            f"{options.prefix}separator."
        )
    return (names + [""] * cells.shape[1])[: cells.shape[1]]
