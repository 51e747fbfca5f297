"""The one reader of tables, for every command and for design tables."""

from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path

from ...errors import InputError, listed
from ..kinds import kind_of
from ..options import TableOptions
from .bulk import read_bulk
from .formats import is_htseq
from .grid import build_table
from .header import find_header, is_data
from .rows import SAVE_AS_NPY, first_rows, open_rows
from .summaries import without_summary_rows
from .table import Table

_TOP_ROWS = 60  # searched for the header
_TOP_CELLS = 100_000
# Below either, pandas gains nothing: it pays for each column.
_BULK_BYTES = 1_000_000
_BULK_ROWS = 150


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
    if options.header_row is None and is_htseq(source.utf8) and is_data(top):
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
        return build_table(header, chain(top, source.rows), source, options)

    if len(source.utf8) < _BULK_BYTES or source.utf8.count(b"\n") < _BULK_ROWS or not top or options.footer_rows:
        return cell_by_cell()
    top_rows = top[: max(8, _TOP_CELLS // len(top[0].cells))]
    head = build_table(header, iter(top_rows), source, options)
    return read_bulk(head, source, cell_by_cell) or cell_by_cell()
