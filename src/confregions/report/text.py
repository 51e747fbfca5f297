"""The summary that a command prints."""

from __future__ import annotations

import numbers
import re
import textwrap
from typing import TYPE_CHECKING

from .findings import Findings

if TYPE_CHECKING:
    import pandas as pd

VERDICTS = {True: "looks fine", False: "caution", None: "not checked"}

_WIDTH = 100
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out control characters, so that a name in a file can't send escape sequences to a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def summary_text(findings: Findings) -> str:
    from ..result import aligned

    checks = {check.name: f"{VERDICTS[check.passed].capitalize()}. {check.finding}" for check in findings.checks}
    sections = {
        "Input": findings.reading,
        "Result": {**findings.facts, "Guarantee": findings.guarantee},
        "Checks": checks,
    }
    pad = max(len(label) for lines in sections.values() for label in lines)
    parts = [f"{findings.title}\n\n{textwrap.fill(findings.answer, _WIDTH, break_on_hyphens=False)}"]
    parts += [
        f"{heading}\n{aligned({label.ljust(pad): text for label, text in lines.items()}, _WIDTH)}"
        for heading, lines in sections.items()
        if lines
    ]
    parts += [f"{textwrap.fill(caption, _WIDTH)}\n{_grid(table)}" for table, caption in findings.tables]
    return printable("\n\n".join(parts))


def table_cells(table: pd.DataFrame) -> tuple[list[list[str]], list[bool]]:
    """The header and the rows as text, and which columns hold numbers. An index is shown if it has a name."""
    table = table.reset_index(drop=not any(table.index.names))
    rows = [[_cell(value) for value in row] for row in table.itertuples(index=False)]
    return [list(map(str, table.columns)), *rows], [dtype.kind in "iuf" for dtype in table.dtypes]


def _cell(value: object) -> str:
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        number = float(value)
        return "" if number != number else f"{number:,.0f}" if 1e4 <= abs(number) < 1e12 else f"{number:.4g}"
    return {"True": "yes", "False": "no"}.get(str(value), str(value)) if not isinstance(value, str) else value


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
