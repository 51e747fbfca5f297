"""From rows of cells to a table: empty rows and columns, footers, and rows of the wrong length."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from ...arrays import Array, Ints
from ...errors import InputError, listed
from ...words import counted
from ..names import find_name
from ..options import TableOptions
from .formats import gene_annotations, is_htseq
from .header import extent
from .numerals import decimal_mark
from .rows import Row, Source
from .table import Table

_BLOCK = 1 << 13  # cells held as Python strings at a time


def build_table(
    header: Row | None, body: Iterator[tuple[int, list[str]]], source: Source, options: TableOptions
) -> Table:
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
        genes_in_rows=bool(source.about_samples or gene_annotations(columns) or is_htseq(source.utf8)),
        about_samples=source.about_samples,
    )


def _grid(rows: Iterator[tuple[int, list[str]]]) -> tuple[Array, Ints, Ints]:
    """The cells in a compact array, padded to one width, with each row's line and its length before padding."""
    blocks: list[Array] = [np.empty((0, 0), dtype="T")]
    lines: list[int] = []
    lengths: list[int] = []
    while chunk := list(islice(rows, 1 + _BLOCK // (1 + blocks[-1].shape[1]) if lines else 1)):
        numbers, records = zip(*chunk, strict=True)
        sizes = list(map(len, records))
        longest = max(sizes)
        if min(sizes) < longest:
            records = tuple(cells + [""] * (longest - len(cells)) for cells in records)
        texts = list(map(str.strip, chain.from_iterable(records)))
        blocks.append(np.array(texts, dtype="T").reshape(len(records), longest))
        lines += numbers
        lengths += sizes
    cells = np.zeros((len(lines), max(block.shape[1] for block in blocks)), dtype="T")
    end = len(cells)
    while blocks:  # freed one by one
        block = blocks.pop()
        cells[end - len(block) : end, : block.shape[1]] = block
        end -= len(block)
    return cells, np.array(lines), np.array(lengths)


def _data_rows(cells: Array, lines: Ints, source: Source, options: TableOptions, notes: list[str]) -> Ints:
    """The rows that are neither empty nor a footer."""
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
        if (
            width == 2
            and source.separator == ","
            and options.separator is None
            and np.strings.isdecimal(cells[:, 1]).all()
        ):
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
