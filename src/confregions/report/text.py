"""The summary that a command prints."""

from __future__ import annotations

import numbers
import re
import textwrap
from typing import TYPE_CHECKING

from ..words import Detail, brief
from .findings import Findings

if TYPE_CHECKING:
    import pandas as pd

VERDICTS = {True: "looks fine", False: "caution", None: "not checked"}

_WIDTH = 100
_HEIGHT = 28  # two more lines say where the files are
_MOST_ROWS = 10
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out control characters, so that a name in a file can't send escape sequences to a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def summary_text(findings: Findings) -> str:
    """What was found, and then what the reader should check. The tables get the lines that are left of a screen."""
    from ..result import aligned

    facts = brief(findings.reading | findings.facts) | {"Guarantee": findings.brief_guarantee or findings.guarantee}
    failed = [check for check in findings.checks if check.failed and not isinstance(check.finding, Detail)]
    cautions = [("Caution", f"{check.name}: {check.finding}") for check in failed]
    head = f"{_wrapped(findings.title)}\n\n{_wrapped(findings.answer)}"
    foot = aligned([*facts.items(), *cautions], _WIDTH)
    tables = [(table, caption) for table, caption in findings.tables if len(table) and not isinstance(caption, Detail)]
    for n_rows in range(max(_MOST_ROWS, findings.least_rows), findings.least_rows - 1, -1):
        text = "\n\n".join([head, *(_captioned(table, caption, n_rows) for table, caption in tables), foot])
        if text.count("\n") < _HEIGHT:
            break
    return printable(text)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_on_hyphens=False)


def _captioned(table: pd.DataFrame, caption: str, n_rows: int) -> str:
    """A table that is too wide loses the columns in `attrs["spare"]`, one by one."""
    if len(table) > n_rows:
        caption = f"{caption.removesuffix('.')} (first {n_rows} rows)."
    spare = [name for name in table.attrs.get("spare", ()) if name in table]
    for n_dropped in range(len(spare) + 1):
        grid = _grid(table.head(n_rows).drop(columns=spare[:n_dropped]))
        if max(map(len, grid.splitlines())) <= _WIDTH:
            break
    return f"{_wrapped(caption)}\n{grid}"


def table_cells(table: pd.DataFrame) -> tuple[list[list[str]], list[bool]]:
    """The header and the rows as text, and which columns hold numbers. An index is shown if it has a name."""
    table = table.reset_index(drop=not any(table.index.names))
    rows = [[_cell(value) for value in row] for row in table.itertuples(index=False)]
    return [list(map(str, table.columns)), *rows], [dtype.kind in "iuf" for dtype in table.dtypes]


def _cell(value: object) -> str:
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        number = float(value)
        return "" if number != number else f"{number:,.0f}" if 1e4 <= abs(number) < 1e12 else f"{number:.4g}"
    return value if isinstance(value, str) else {"True": "yes", "False": "no"}.get(str(value), str(value))


def _grid(table: pd.DataFrame) -> str:
    rows, numeric = table_cells(table)
    rows = [[printable(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            cell.rjust(n) if right else cell.ljust(n) for cell, n, right in zip(row, widths, numeric, strict=True)
        )
        for row in rows
    )
    return "\n".join(f"  {line}".rstrip() for line in lines)
