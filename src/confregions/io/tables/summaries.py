"""Leaving out the rows or columns that sum up a table, or asking about those that may."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ...arrays import Floats
from ...data.summaries import Summaries, find_summaries
from ...designs.names import folded, names_ids
from ...errors import InputError, listed
from .table import Table

# These labels reveal a summary whose values no longer add up, because rows were edited after it was computed.
_NAMES = {"total", "totals", "grand total", "sum", "mean", "average", "median", "sd", "std"}
_LONG = 5000  # A table with more rows is searched only if a label near either end has no digit.


def _summaries(values: Floats, labels: Sequence[str]) -> tuple[list[int], str | None]:
    """The rows that seem to be summaries, and in words what they hold if that is certain."""
    # Samples are mostly numbered, and summaries are not.
    unnumbered = [i for i, label in enumerate(labels) if not re.search(r"\d", label)]
    found = _of_groups(values, unnumbered) or find_summaries(values)
    if found:
        patterns = [re.sub(r"[\d.,+-]+", "#", label) for label in labels]
        samples = {pattern for i, pattern in enumerate(patterns) if i not in found.rows}
        if found.certain and not any(patterns[i] in samples for i in found.rows):
            return found.rows, " and ".join(dict.fromkeys(map(str, found.statistics)))
        if found.evidence >= 6 or found.rows == unnumbered:
            return found.rows, None
    last = range(max(1, len(labels) - 5), len(labels))
    named = [i for i in last if folded(labels[i]).rstrip(":") in _NAMES and labels.count(labels[i]) == 1]
    return list(range(named[0], len(labels))) if named else [], None


def _of_groups(values: Floats, rows: list[int]) -> Summaries | None:
    """The `rows`, if they stand in several blocks and each sums up the samples just above it."""
    if len(rows) >= min(100, len(values) / 2):
        return None
    ends = [i + 1 for i in rows if i + 1 not in rows]
    if len(ends) < 2:
        return None
    parts = [(start, find_summaries(values[start:end])) for start, end in pairwise([0, *ends])]
    found = [(start, part) for start, part in parts if part]
    if [start + i for start, part in found for i in part.rows] != rows:
        return None
    statistics = [name for _, part in found for name in part.statistics]
    return Summaries(rows, statistics, sum(part.evidence for _, part in found))


def without_summary_rows(table: Table) -> Table:
    # The rows are labelled by a first column of ids, or else by the column of text that repeats least.
    starts_with_ids = table.is_text(0) and names_ids(table.columns[0])
    texts = [] if starts_with_ids else table.text_columns()[:5]
    labels = max(map(table.text, texts or [0]), key=lambda cells: len(set(cells)))
    if len(labels) > _LONG and all(re.search(r"\d", label) for label in (*labels[:8], *labels[-8:])):
        return table
    rows, statistics = _summaries(table.some_numbers(), labels)
    if not rows:
        return table
    place = f"{table.unit} {table.lines[rows[0]]}"
    names = listed(labels[i] for i in rows)
    if statistics is None:
        flag = f"{table.options.prefix}footer-rows"
        remedy = f"Leave it out with {flag} {len(rows)}" if rows[0] + len(rows) == len(table) else "Delete it"
        raise InputError(
            f"{table.name}, {place}: {names} looks like a summary of the other rows. {remedy}, or keep it as data "
            f"with {flag} 0."
        )
    kept = table.take([i for i in range(len(table)) if i not in rows])
    # Search again, since the total may have included a row of means.
    return without_summary_rows(kept.noting(f"left out {names} from {place}, the {statistics} of the other rows"))


def without_summary_columns(table: Table, values: Floats, columns: list[int]) -> tuple[list[int], list[str]]:
    """Which of the `columns` are samples, and a note on the others. `values` has a row for each of them."""
    names = [table.columns[j] for j in columns]
    found, statistics = _summaries(values, names)
    found = [k for k in found if not table.options.keeps(names[k])]
    if found and statistics is None:
        drop = " ".join(f"--drop {names[k]!r}" for k in found)
        raise InputError(
            f"{table.name}: {listed(names[k] for k in found)} looks like a summary of the other columns. Leave it out "
            f"with {drop}, or name each that is a sample with --keep."
        )
    kept = [k for k in range(len(columns)) if k not in found]
    if not found:
        return kept, []
    fewer, notes = without_summary_columns(table, values[kept], [columns[k] for k in kept])
    note = f"left out {listed(names[k] for k in found)}, the {statistics} of the other columns"
    return [kept[k] for k in fewer], [note, *notes]
