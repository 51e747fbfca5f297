"""Text cells as numbers: decimal marks, thousands separators and the spellings of a missing value."""

import math
import re
from contextlib import suppress

import numpy as np

from ...arrays import Array, Bools, Floats

# Among labels only these count as missing: "none" and "null" are fine names for a group.
MISSING_LABELS = frozenset({"", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "<NA>"})
_MISSING = {*map(str.lower, MISSING_LABELS), "n.a.", "#na", "null", "none", "missing", ".", "?", "-", "--", "–", "—"}
_EITHER = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 and 1.234
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([,'’\s])\d{3}(?:\1\d{3})*(?:\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([.'’\s])\d{3}(?:\1\d{3})*(?:,\d*)?"),
}
_BLOCK = 1 << 14
UNCALCULATED = "#UNCALCULATED!"  # stands for a spreadsheet's formula that has no stored value
_FAULT = re.compile(r"#[A-Z/0_]+[!?]")


def is_fault(cell: str) -> bool:
    """Whether a spreadsheet failed to give the cell a value, as in #DIV/0!."""
    return _FAULT.fullmatch(cell) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_ambiguous(cell: str) -> bool:
    """Whether the mark in a number could be a decimal mark or a thousands separator."""
    return _EITHER.fullmatch(cell) is not None


def to_number(cell: str, marks: str = ".,") -> float | None:
    """The cell's value with the first of the decimal `marks` that fits; NaN if missing, None if it is text."""
    if is_missing(cell):
        return math.nan
    if "_" in cell:  # Python reads 1_2 as 12
        return None
    cell = cell.replace("−", "-")
    for mark in marks:
        grouped = _GROUPED[mark].fullmatch(cell)
        digits = cell.replace(grouped[1], "") if grouped else cell
        if mark == "." or "." not in digits:
            with suppress(ValueError):
                return float(digits.replace(",", ".") if mark == "," else digits)
    return None


def decimal_mark(cells: Array, separator: str | None) -> str | None:
    """The decimal mark that a table's own numbers show, or None if they leave it open."""
    for cell in cells[np.strings.find(cells, ",") >= 0]:
        if to_number(cell, ".") is None and to_number(cell, ",") is not None:
            return ","
    return None if separator is not None and _dots_may_group(cells, separator) else "."


def _dots_may_group(cells: Array, separator: str) -> bool:
    """Whether 1.234 may be a whole number: every dot has three digits after it, and small numbers have no dot."""
    has_dot = np.strings.find(cells, ".") >= 0
    numbers = (cell for cell in cells[has_dot] if to_number(cell) is not None)
    if not all(_GROUPED[","].fullmatch(cell.replace("−", "-")) for cell in numbers):
        return False
    digits = np.strings.isdecimal(np.strings.lstrip(cells, "-"))
    if separator == ";":  # semicolons come from places that write so
        return bool(digits.any())
    # A program that writes three decimals writes them throughout a column.
    mixed = (digits & (np.strings.str_len(cells) > 1))[:, has_dot.any(axis=0)].any()
    return bool(mixed or any(to_number(cell, ",") for cell in cells[np.strings.count(cells, ".") > 1]))


def to_numbers(cells: Array, mark: str | None, *, stated: bool) -> tuple[Floats, Bools]:
    """The values, and which cells have none. Unless the user `stated` the mark, 1,234 is never read as 1234."""

    other_mark = "," if mark == "." else "."

    def by_all_rules(cell: str) -> float | None:
        if stated:
            return to_number(cell, mark or ".")
        if is_ambiguous(cell):
            return to_number(cell, mark) if mark and mark in cell else None
        return to_number(cell)

    def value(cell: str) -> float | None:
        """Try `float` first, which is much quicker."""
        if other_mark not in cell and "_" not in cell:
            try:
                return float(cell.replace(",", ".") if mark else cell)
            except ValueError:
                pass
        return by_all_rules(cell)

    values = np.empty(cells.shape)
    bad = np.zeros(cells.shape, dtype=bool)
    step = max(1, _BLOCK // max(1, cells[:1].size))
    for start in range(0, len(cells), step):
        block = cells[start : start + step]
        texts = block.ravel().tolist()
        joined = "".join(texts)
        if "_" not in joined and (mark == "." or "." not in joined):
            with suppress(ValueError):  # the usual case, without Python code per cell
                values[start : start + step] = np.fromiter(map(float, texts), float).reshape(block.shape)
                continue
        parsed = list(map(value, texts))
        values[start : start + step] = np.array(parsed, dtype=float).reshape(block.shape)
        bad[start : start + step] = np.reshape([number is None for number in parsed], block.shape)
    return values, bad
