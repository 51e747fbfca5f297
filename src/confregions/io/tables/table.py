"""A table as it was typed. Cells become numbers only when asked for, so ids keep their text and errors their place."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace

import numpy as np
import pandas as pd

from ...arrays import Array, Bools, Floats, Ints
from ...designs.names import folded, names_ids
from ...errors import InputError, listed
from ..names import find_name
from ..options import TableOptions
from .numerals import MISSING_LABELS, UNCALCULATED, is_ambiguous, is_fault, is_missing, to_number, to_numbers
from .spreadsheets import letters


@dataclass(frozen=True, eq=False)
class Table:
    name: str  # the file, for messages
    columns: tuple[str, ...]
    cells: Array  # stripped text; of a big table only the first rows, so use `text` for a whole column
    lines: Ints  # where each row stands in the file
    positions: tuple[int, ...]  # and each column
    unit: str  # "line", or "row" in a spreadsheet
    decimal: str | None
    unnamed_first: bool  # the first column had no name, as R and pandas write row names
    notes: tuple[str, ...]  # whatever was skipped or inferred
    options: TableOptions
    genes_in_rows: bool = False  # as the file's format prescribes
    about_samples: dict[str, dict[int, str]] = field(default_factory=dict)  # by variable, then position of column

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def reading(self) -> str:
        """The file and how it was read, in words."""
        return self.name + (f" ({'; '.join(self.notes)})" if self.notes else "")

    def index(self, column: str) -> int:
        return find_name(column, self.columns, "column", self.name)

    def column(self, name: str) -> str:
        """The table's own spelling of a column's name, given in any case."""
        return self.columns[self.index(name)]

    def place(self, row: int, column: int) -> str:
        cell = f" (cell {letters(self.positions[column])}{self.lines[row]})" if self.unit == "row" else ""
        return f"{self.name}, {self.unit} {self.lines[row]}, column {self.columns[column]!r}{cell}"

    def noting(self, *notes: str) -> Table:
        return replace(self, notes=(*self.notes, *notes))

    def without(self, columns: Sequence[int], note: str) -> Table:
        """The table less the columns at these positions, which its notes list after `note`."""
        if not columns:
            return self
        kept = [j for j in range(len(self.columns)) if j not in columns]
        if not kept:
            raise InputError(f"{self.name} has no measurements besides the design. Give the data as FILE.")
        return self._of(kept, self.cells[:, kept]).noting(f"{note} {listed(self.columns[j] for j in columns)}")

    def only(self, columns: Sequence[int]) -> Table:
        return self._of(columns, np.array([self.text(j) for j in columns], dtype="T").T)

    def of_samples(self, columns: Sequence[int]) -> Table:
        """A table with a row for each sample, from what this one says about these columns."""
        about = self.about_samples
        cells = np.array([[row.get(self.positions[j], "") for row in about.values()] for j in columns], dtype="T")
        lines = np.arange(1, len(cells) + 1)
        positions = tuple(range(len(about)))
        return replace(self._of([0], cells), columns=tuple(about), lines=lines, positions=positions, unit="sample")

    def _of(self, columns: Sequence[int], cells: Array) -> Table:
        """A plain `Table` of these columns, even if this one is of a subclass."""
        return replace(
            Table(**{entry.name: getattr(self, entry.name) for entry in fields(Table)}),
            columns=tuple(self.columns[j] for j in columns),
            cells=cells,
            positions=tuple(self.positions[j] for j in columns),
            unnamed_first=self.unnamed_first and columns[0] == 0,
        )

    def take(self, rows: Sequence[int]) -> Table:
        return replace(self, cells=self.cells[list(rows)], lines=self.lines[list(rows)])

    def text(self, column: int) -> list[str]:
        """The cells of the column at this position."""
        cells: list[str] = self.cells[:, column].tolist()
        return cells

    def numbers(self, column: str, *, allow_missing: bool = False) -> Floats:
        """A column as finite numbers, or an error that names the cell."""
        return self.matrix([self.index(column)], allow_missing=allow_missing)[:, 0]

    def matrix(self, columns: Sequence[int], *, allow_missing: bool = False, text_remedy: str = "") -> Floats:
        """The columns at these positions as finite numbers. `text_remedy` says what to do about a column of text."""
        values, bad = self._parse(columns)
        refused = bad | (np.isinf(values) if allow_missing else ~np.isfinite(values))
        if refused.any():
            row, k = np.unravel_index(refused.argmax(), refused.shape)
            raise InputError(self._complaint(int(row), columns[int(k)], text_remedy))
        return values

    def labels(self, column: str) -> list[str]:
        """A column as text, with no label missing or spelled in two ways."""
        j = self.index(column)
        labels = self.text(j)
        spellings: dict[str, str] = {}
        for label in dict.fromkeys(labels):
            if is_fault(label):
                raise InputError(self._complaint(labels.index(label), j, ""))
            if label in MISSING_LABELS:
                place = self.place(labels.index(label), j)
                raise InputError(f"{place}: the label is missing. Fill it in, or remove that sample.")
            if (first := spellings.setdefault(folded(label).rstrip(".,; "), label)) != label:
                raise InputError(
                    f"{self.place(labels.index(label), j)}: {label!r} differs from {first!r} only in case, spacing "
                    "or the punctuation at its end. Spell them alike or, if they are different labels, rename one."
                )
        return labels

    def label(self, column: str, wanted: str) -> str:
        """The table's own spelling of one of a column's labels, given in any case."""
        labels = list(dict.fromkeys(self.labels(column)))
        return labels[find_name(wanted, labels, "label", f"Column {self.column(column)!r} of {self.name}")]

    def is_text(self, column: int) -> bool:
        """Whether most of what the column holds is not numbers."""
        cells = self.cells[:: max(1, len(self.cells) // 1000), column].tolist()
        values = [to_number(cell) for cell in cells if not is_fault(cell)]
        n_numbers = sum(value is not None and not math.isnan(value) for value in values)
        return values.count(None) > n_numbers

    def text_columns(self) -> list[int]:
        """The positions of the columns of text. A column of numbers with a few words, such as <LOD, is not one."""
        top = self.cells[:: max(1, len(self.cells) // 8)]
        values, bad = to_numbers(top, self.decimal, stated=False)
        candidates = np.flatnonzero(bad.any(axis=0) & ~np.isfinite(values).any(axis=0)).tolist()
        return [j for j in candidates if self.is_text(j)]

    def some_numbers(self) -> Floats:
        """Up to 50 evenly spaced columns, with NaN for every cell that is not a number."""
        return self._parse(range(0, len(self.columns), 1 + len(self.columns) // 50))[0]

    def dates(self, column: int) -> pd.DatetimeIndex | None:
        """The column as times, if it holds ISO dates. Those with a time zone are given in UTC."""
        if not self.is_text(column):
            return None
        cells = self.text(column)
        times = pd.to_datetime(pd.Index(cells), format="ISO8601", errors="coerce", utc=True).tz_localize(None)
        wrong = [row for row in np.flatnonzero(times.isna()).tolist() if not is_missing(cells[row])]
        if wrong:
            raise InputError(
                f"{self.place(wrong[0], column)}: {cells[wrong[0]]!r} is neither a number nor a date such as "
                "2024-03-31 or 2024-03-31T14:05. Write it so."
            )
        return times

    def numeric_columns(self) -> list[int]:
        """The positions of the columns that hold only numbers and missing values."""
        _, bad = self._parse(range(len(self.columns)))
        return [int(j) for j in np.flatnonzero(~bad.any(axis=0))]

    def to_frame(self, used: Sequence[str] | None = None) -> pd.DataFrame:
        """Numbers as numbers, and the rest as text. Only the `used` columns, by default all, are searched for typos."""
        data = {j: self._typed(j, used is None or name in used) for j, name in enumerate(self.columns)}
        return pd.DataFrame(data).set_axis(list(self.columns), axis=1)

    def _typed(self, j: int, checked: bool) -> Array:
        cells = self.text(j)
        values, bad = self._parse([j])
        is_padded = all(map(str.isdecimal, cells)) and any(len(cell) > 1 and cell[0] == "0" for cell in cells)
        are_ids = is_padded and names_ids(self.columns[j])
        has_words = any(to_number(cell) is None for cell in self.cells[bad[:, 0], j].tolist())
        # Words beside a few distinct numbers are labels (0, 10, placebo). Beside many, they are typos.
        are_labels = self.is_text(j) or (has_words and len(np.unique(values[np.isfinite(values)])) < 4)
        has_faults = bad.any() or np.isinf(values).any()
        if are_ids or are_labels or (has_faults and not checked):
            return np.array([None if cell in MISSING_LABELS else cell for cell in cells], dtype=object)
        numbers = self.matrix([j], allow_missing=True)[:, 0]
        return numbers.astype(np.int64) if np.all((numbers % 1 == 0) & (np.abs(numbers) < 2**53)) else numbers

    def _parse(self, columns: Sequence[int]) -> tuple[Floats, Bools]:
        """The values of these columns, and which cells are not numbers."""
        if len(columns) > 0 and list(columns) == list(range(columns[0], columns[-1] + 1)):
            cells = self.cells[:, columns[0] : columns[-1] + 1]  # A slice avoids a copy.
        else:
            cells = self.cells[:, list(columns)]
        return to_numbers(cells, self.decimal, stated=self.options.decimal is not None)

    def _complaint(self, row: int, j: int, text_remedy: str) -> str:
        """The error message for a cell that can't be used as a number."""
        cell = self.cells[row, j]
        place = self.place(row, j)
        flag = self.options.prefix
        value = to_number(cell)
        if cell == UNCALCULATED:
            return f"{place}: the formula has no stored value. Open the file in a spreadsheet program and save it."
        if is_fault(cell):
            return f"{place}: {cell!r} is not a number but a spreadsheet's error. Correct the cell, or empty it."
        if is_ambiguous(cell):
            return (
                f"{place}: the mark in {cell!r} could be a decimal mark or a thousands separator. "
                f"Name the decimal mark with {flag}decimal '.' or {flag}decimal ','."
            )
        if value is not None and np.isnan(value):
            return f"{place}: the value is missing{f' ({cell!r})' if cell else ''}. Fill it in, or remove the row."
        if value is not None and np.isinf(value):
            return f"{place}: {cell!r} is infinite. Correct it, or mark it as missing."
        if value is not None:
            return f"{place}: {cell!r} is not a number with {flag}decimal {self.decimal!r}. Correct one or the other."
        problem = f"{place}: {listed([cell])} is not a number"
        if self.is_text(j):
            return f"{problem}; the column holds text. {text_remedy or 'Choose a column of numbers.'}"
        remedy = f"Correct the cell, or leave the column out with {flag}drop {self.columns[j]!r}."
        if row < 20 and all(to_number(other) is None for other in self.cells[row, :50].tolist() if other):
            remedy += f" If the header is further down, give its {self.unit} with {flag}header-row."
        return f"{problem}. {remedy}"
