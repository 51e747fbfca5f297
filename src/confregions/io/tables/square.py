"""A square matrix in a table, with or without the names of its rows and columns."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ..options import TableOptions
from .numerals import decimal_mark, is_fault, is_missing, to_number, to_numbers
from .rows import first_rows, open_rows


def read_square(path: Path, options: TableOptions) -> pd.DataFrame | None:
    """None if the table is not square. Its shape shows which of its sides have names."""
    source = open_rows(path, options)
    rows = [cells for _, cells in first_rows(source, None) if is_fault(cells[0]) or not cells[0].startswith("#")]
    rows = list(itertools.dropwhile(_is_title, rows))
    if len(rows) < 2 or len(set(map(len, rows[1:]))) > 1:
        return None
    if not any(cells[-1] for cells in rows):  # each line ends in a separator
        rows = [cells[:-1] for cells in rows]
    width = len(rows[-1])
    has_header = len(rows) == width + 1 or len(rows[0]) == width - 1 or _is_header(rows[0])
    body = np.array(rows[has_header:], np.dtypes.StringDType()) if has_header or len(rows[0]) == width else None
    if body is None or width - len(body) not in (0, 1) or len(rows[0]) < len(body):
        return None
    size = len(body)
    if width > size and any((to_number(cell) or 0) % 1 > 0 for cell in body[:, 0].tolist()):
        return None  # a column of data, and not of names
    cells = body[:, -size:]
    mark = options.decimal or decimal_mark(cells, source.separator)
    values, bad = to_numbers(cells, mark, stated=options.decimal is not None)
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise InputError(
            f"{path}: {cells[row, column]!r}, in row {row + 1} of the matrix, is not a number. Correct it."
        )
    index = body[:, 0].tolist() if width > size else None
    columns = rows[0][-size:] if has_header else None
    return pd.DataFrame(values, index or columns, columns or index)


def _is_title(cells: list[str]) -> bool:
    return to_number(cells[0]) is None and not any(cells[1:])


def _is_header(cells: list[str]) -> bool:
    """Whether a first row has names, or the numbers that pandas and R give to columns, after an empty corner."""
    corner, *others = cells
    if any(to_number(cell) is None for cell in others):
        return True
    are_numbered = all(map(str.isdecimal, others)) and len(set(others)) == len(others)
    return are_numbered and (is_missing(corner) or to_number(corner) is None)
