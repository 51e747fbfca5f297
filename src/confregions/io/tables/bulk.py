"""The quick way through a big table: pandas parses the numbers, ten to thirty times faster than cell by cell.

It is used only if all rows are laid out like the first ones. One that needs a note or an error is read cell by cell.
"""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats
from .numerals import MISSING_LABELS, is_ambiguous, to_number
from .rows import Source, split_rows
from .table import Table

# Before 3.1, the default parser of pandas loses digits.
_EXACT = {} if np.lib.NumpyVersion(pd.__version__) >= "3.1.0" else {"float_precision": "round_trip"}


@dataclass(frozen=True, eq=False, kw_only=True)
class BulkTable(Table):
    """A table whose `cells` are only its first rows. Whatever pandas did not parse is read on request."""

    values: Floats  # of the columns in `numeric`
    numeric: dict[int, int]  # a column's place in `values`
    cells_at: Callable[[int], list[str]]  # a whole column, by its position in the file
    cell_by_cell: Callable[[], Table]

    def text(self, column: int) -> list[str]:
        return self.cells_at(self.positions[column])

    def matrix(self, columns: Sequence[int], *, allow_missing: bool = False, text_remedy: str = "") -> Floats:
        if all(j in self.numeric for j in columns):
            values = self.values.take([self.numeric[j] for j in columns], axis=1)
            if not (np.isinf(values) if allow_missing else ~np.isfinite(values)).any():
                return values
        return self.cell_by_cell().matrix(columns, allow_missing=allow_missing, text_remedy=text_remedy)

    def numeric_columns(self) -> list[int]:
        return list(self.numeric)

    def some_numbers(self) -> Floats:
        return self.values

    def take(self, rows: Sequence[int]) -> Table:
        return replace(self.cell_by_cell().take(rows), notes=self.notes)

    def without(self, columns: Sequence[int], note: str) -> Table:
        if not columns:
            return self
        kept = [j for j in range(len(self.columns)) if j not in columns]
        fields: dict[str, Any] = vars(super().without(columns, note)) | {
            "numeric": {k: self.numeric[j] for k, j in enumerate(kept) if j in self.numeric},
            "cell_by_cell": lambda: self.cell_by_cell().without(columns, note),
        }
        return BulkTable(**fields)

    def to_frame(self, used: Sequence[str] | None = None) -> pd.DataFrame:
        return self.cell_by_cell().to_frame(used)


def read_bulk(head: Table, source: Source, cell_by_cell: Callable[[], Table]) -> Table | None:
    """The table whose first rows are `head`, or None if the rest holds anything irregular."""
    if source.separator is None:
        return None
    first = int(head.lines[0])
    body = source.utf8.split(b"\n", first - 1)[-1].rstrip(b"\n")
    parse = partial(_parse, body, source.separator)
    width = len(next(split_rows(source.name, body, source.separator))[1])
    numeric = {j: k for k, j in enumerate(head.numeric_columns())}
    floats = [head.positions[j] for j in numeric]
    texts = sorted(set(range(width)) - set(floats))
    if not numeric or head.positions[-1] >= width or b"\0" in body or _dots_are_ambiguous(head, body, source.separator):
        return None
    try:
        types = dict.fromkeys(floats, np.dtype(np.float64)) | dict.fromkeys(texts, np.dtype(object))
        frame = parse(dtype=types, decimal=head.decimal or ".", na_values=list(MISSING_LABELS), **_EXACT)
    except ValueError:  # a cell that is no plain number, or a row that is too long
        return None

    values = frame[floats].to_numpy()
    words = frame[texts]
    unnamed = words[sorted(set(texts) - set(head.positions))]
    irregular = (
        len(frame) != body.count(b"\n") + 1  # blank lines, or line ends in cells
        or np.isnan(values).all(axis=1).any()
        or unnamed.notna().any().sum() > len(head.options.drop)
        # pandas pads a short row, which shows as a missing last cell.
        or (frame[width - 1].isna().any() and not _all_cells_present(body, source.separator, frame.shape))
    )
    if irregular:
        return None

    @cache
    def cells_at(position: int) -> list[str]:
        return list(map(str.strip, parse(usecols=[position], dtype=object, na_filter=False).iloc[:, 0].tolist()))

    fields: dict[str, Any] = vars(head) | {"lines": np.arange(first, first + len(frame))}
    return BulkTable(**fields, values=values, numeric=numeric, cells_at=cells_at, cell_by_cell=cell_by_cell)


def _dots_are_ambiguous(head: Table, body: bytes, separator: str) -> bool:
    """Whether the first rows don't show a dot to be the decimal mark, and the rest has both 1.234 and 987."""
    dotted = head.cells[np.strings.find(head.cells, ".") >= 0]
    shows_decimal_point = any(to_number(cell) and not is_ambiguous(cell) for cell in dotted)
    if head.options.decimal or head.decimal == "," or shows_decimal_point:
        return False
    edge = re.escape(separator).encode()
    end = rb'"? *+(?:%s|\n|$)' % edge
    if not re.search(rb"\.\d{3}" + end, body):
        return False
    return head.decimal is None or re.search(edge + rb'[ "-]*+\d++' + end, body) is not None


def _parse(body: bytes, separator: str, **options: Any) -> Any:
    settings: dict[str, Any] = {"header": None, "skipinitialspace": True, "keep_default_na": False, "low_memory": False}
    return pd.read_csv(io.BytesIO(body), sep=separator, **settings | options)


def _all_cells_present(body: bytes, separator: str, shape: tuple[int, int]) -> bool:
    unquoted = body.split(b'"')[::2]
    return separator != " " and sum(part.count(separator.encode()) for part in unquoted) == shape[0] * (shape[1] - 1)
