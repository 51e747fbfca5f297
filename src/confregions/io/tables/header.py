"""Telling a table's header from the titles above it and the data below it."""

import math
from statistics import median_high

import numpy as np

from ...arrays import Floats
from ...designs.names import names_ids
from ...errors import InputError, listed
from ..options import TableOptions
from .numerals import is_missing, to_number
from .rows import Row, Source

_COLUMNS_SEEN = 200  # enough to judge a row by, however wide the table


def extent(cells: list[str]) -> int:
    """The number of cells up to the last one that is not empty."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def find_header(top: list[Row], source: Source, options: TableOptions) -> int:
    """The position of the header among the `top` rows."""
    if options.header_row is not None:
        lines = [row.line for row in top]
        if options.header_row not in lines:
            raise InputError(
                f"{source.name} has nothing on {source.unit} {options.header_row}. Correct {options.prefix}header-row."
            )
        return lines.index(options.header_row)
    first = next(i for i in range(len(top)) if not _is_title(top[i:]))
    line, cells = top[first]
    if is_data(top[first:]):
        raise InputError(
            f"{source.name}, {source.unit} {line}: can't tell whether {listed(filter(None, cells), 4)} are column "
            f"names or data. If they are names, give {options.prefix}header-row {line}. If the table has no header, "
            f"give {options.prefix}no-header."
        )
    return first


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _is_title(rows: list[Row]) -> bool:
    """Whether the first row lacks the shape of the table under it."""
    if len(rows) < 3:
        return False
    row = rows[0]
    following = rows[1]
    body = rows[len(rows) // 2 :]
    filled = _filled(row)
    width = median_high(map(_filled, body))
    if filled >= width and extent(row.cells) <= max(len(other.cells) for other in body):
        return False
    if filled == width - 1 and not row.cells[0]:
        return False  # pandas leaves the first heading empty.
    if filled == 1 and (width > 2 or len(row.cells) > 1 or following.line > row.line + 1):
        return True
    # The row just above the data is the header, even if it is one cell short, as R writes it.
    return not (2 * filled >= width and _filled(following) >= min(filled + 1, width) and is_data(rows[1:]))


def is_data(rows: list[Row]) -> bool:
    """Whether the first row could be one more row of the data under it."""
    first = rows[0].cells
    below = [row.cells for row in rows[1:]]
    if not below or all(extent(cells) > len(first) for cells in below):
        return False
    width = min(len(first), _COLUMNS_SEEN)
    columns = [[cells[j] for cells in below if j < len(cells) and not is_missing(cells[j])] for j in range(width)]
    numeric = [j for j in range(width) if 2 * sum(to_number(cell) is not None for cell in columns[j]) > len(columns[j])]
    if not numeric:
        # In a table of text, a heading would not occur again in its column.
        return any(first[j] in columns[j] for j in range(width))
    # One word among numbers may be a typo in the data, unless it stands above the first column.
    words = [j for j in numeric if to_number(first[j]) is None]
    if words and (words[0] == 0 or 2 * len(words) >= sum(not is_missing(first[j]) for j in numeric)):
        return False
    if names_ids(first[0]) or (columns[0] and not first[0] and 0 not in numeric):
        return False  # The first cell is the heading of the samples' names.
    numeric = [j for j in numeric if first[j] or j > 0]
    cells = [[row[j] if j < len(row) else "" for j in numeric] for row in (first, *below)]
    values = np.array([list(map(to_number, row)) for row in cells], dtype=float)
    return not _is_axis(values[0], values[1:])


def _is_axis(row: Floats, below: Floats) -> bool:
    """Whether a row of numbers is a run of times or frequencies, as no row of the data is."""
    if len(row) >= 8 and _is_regular(row):
        return not any(map(_is_regular, below))
    known = below[np.isfinite(below)]
    # A short row counts only if it is rising whole numbers, above data that are nearly all fractions.
    is_whole = len(row) >= 3 and all(value.is_integer() for value in row.tolist())
    is_rising = is_whole and bool(np.all(np.diff(row) > 0)) and _is_regular(row)
    return is_rising and int(np.count_nonzero(known % 1 == 0)) < 0.05 * known.size


def _is_regular(row: Floats) -> bool:
    """Whether the numbers are about evenly spaced, on a linear or a log scale."""
    if not all(map(math.isfinite, row)):
        return False
    for scale in (row, np.log(row)) if row.min() > 0 else (row,):
        steps = np.diff(scale)
        if np.all(np.abs(steps - np.median(steps)) < 0.3 * abs(np.median(steps))):
            return True
    return False
