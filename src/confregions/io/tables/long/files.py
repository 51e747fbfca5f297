"""Long tables on the command: one file, or one for each sample."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ....designs.names import folded, mismatch, names_ids, names_keys
from ....errors import InputError
from ...names import align
from ...options import SampleFiles
from ..design import id_columns, named_by_design, require_design
from ..matrix import Matrix
from ..numerals import MISSING_LABELS
from ..table import Table
from .columns import Columns
from .roles import EDGE, Stated, find_roles
from .widen import widen

_FILE = "file"
_LINE = "row"


def long_matrix(
    tables: Sequence[Table], files: Sequence[str], design: Table | None, source: SampleFiles
) -> Matrix | None:
    """None if the table is wide. Several tables are stacked, and their `files` name the samples."""
    first = tables[0]
    stated = _stated(first, design, source)
    if not stated.is_long and (first.genes_in_rows or (source.samples_in == "columns" and not tables[1:])):
        return None
    if len(set(first.columns)) < len(first.columns):
        if stated.is_long or tables[1:]:
            raise InputError(f"{first.name} has two columns of one name. Rename one of them.")
        return None
    text = {first.columns[j] for j in first.text_columns()}
    numeric: list[Hashable] = [name for name in first.columns if name not in text]
    inner = set(numeric[EDGE:-EDGE]).difference(stated.sample, stated.key, stated.design)
    frames = [_frame(_like(table, first), [name for name in first.columns if name not in inner]) for table in tables]
    frame = pd.concat(frames, ignore_index=True)
    owner = np.repeat(np.arange(len(tables)), list(map(len, tables)))
    lines = np.concatenate([table.lines for table in tables])
    if tables[1:]:
        frame, stated = _with_files(frame, np.array(files)[owner], frames, stated)

    def place(row: int) -> str:
        return f"{tables[owner[row]].name}, {first.unit} {lines[row]}"

    try:
        roles = find_roles(frame, numeric, stated)
    except InputError as error:
        raise InputError(f"{first.name}: {error} If a column is a measurement, name it with --keep.") from None
    if roles is None:
        return None
    if tables[1:] and roles.sample[1:] and source.subject is None:
        raise InputError(f"Each file holds several samples of one subject. Give --subject {_FILE}.")
    values = np.vstack(
        [table.matrix([table.index(str(name)) for name in roles.value], allow_missing=True) for table in tables]
    )
    for name in set(roles.key).intersection(numeric):
        # Among numbered times, a word that most samples have is a label such as "baseline". A rare one is a fault.
        counts = frame[name].value_counts()
        if frame[name].dtype == "object" and 2 * counts.min() < counts.median():
            for table in tables:
                table.numbers(str(name))
    wide = widen(frame, values, roles, stated, place)
    if wide.misordered and source.match_by == "position":
        raise InputError(wide.misordered)

    def cells(name: Hashable) -> list[str]:
        if name not in first.columns:
            return list(frame[name].iloc[wide.rows])
        read = Table.labels if name in roles.sample else lambda table, name: table.text(table.index(name))
        column = [cell for table in tables for cell in read(table, str(name))]
        return [column[row] for row in wide.rows]

    about = {str(name): cells(name) for name in roles.about}
    # The other numbers are covariates that the design doesn't use. They are not searched for repeated subjects.
    shown = [name for name in about if name not in numeric or name in (*roles.sample, *stated.design)]
    samples = tuple(map(" ".join, zip(*(about[str(name)] for name in roles.sample), strict=True)))
    own = replace(
        first.only([0]),
        columns=tuple(shown),
        cells=np.array([about[name] for name in shown], dtype="T").T,
        lines=lines[wide.rows],
        positions=tuple(first.positions[first.index(name)] if name in first.columns else 0 for name in shown),
    )
    holds_design = design is None and source.has_design
    if holds_design:
        require_design(own, named_by_design(own.columns, source), source)
    return Matrix(
        table=first,
        values=wide.values.reshape(len(samples), -1),
        samples=samples,
        coordinates=tuple(map(wide.space.name, range(wide.space.size))),
        samples_in="rows",
        id_column=None,
        columns=[],
        design=own if holds_design or source.where else None,
        space=wide.space,
        long=wide.reading,
        subjects=tuple(about[str(roles.sample[0])]),
    )


def _stated(table: Table, design: Table | None, source: SampleFiles) -> Stated:
    used = [table.columns[j] for j in named_by_design(table.columns, source)]
    subject = next((name for name in used if folded(name) == folded(source.subject or "")), None)
    return Stated(
        sample=list(map(table.column, source.sample)),
        key=list(map(table.column, source.key)),
        value=list(map(table.column, source.value)),
        design=used,
        subject=subject,
        ids=[] if design is None else id_columns(design, source),
        measured=[name for name in table.columns if table.options.keep and table.options.keeps(name)],
    )


def _like(table: Table, first: Table) -> Table:
    if align(first.columns, table.columns) is None:
        reason = mismatch(first.columns, first.name, table.columns, table.name)
        raise InputError(f"The tables can't be stacked. {reason} They need the same columns.")
    return table


def _frame(table: Table, names: Sequence[str]) -> pd.DataFrame:
    """Ids keep their text, since 1.1 and 1.10 may be two subjects."""
    columns: dict[str, Any] = {}
    for name in names:
        j = table.index(name)
        if not table.is_text(j):
            with suppress(InputError):  # a faulty cell is named later, if the column holds values
                numbers = table.matrix([j], allow_missing=True)[:, 0]
                is_whole = np.all((numbers % 1 == 0) & (np.abs(numbers) < 2**53))
                if is_whole or not names_ids(name):
                    columns[name] = numbers.astype(np.int64) if is_whole else numbers
        if name not in columns:
            cells = pd.Series(table.text(j), dtype=object)
            columns[name] = cells.mask(cells.isin(MISSING_LABELS))
    return pd.DataFrame(columns)


def _with_files(
    frame: pd.DataFrame, files: Any, frames: Sequence[pd.DataFrame], stated: Stated
) -> tuple[pd.DataFrame, Stated]:
    """Each file is a sample. If no column labels the rows, they go by position."""
    frame = frame.assign(**{_FILE: files})
    first = frames[0]
    columns = Columns(frame)

    def labels_rows(name: str) -> bool:
        recurs = columns.is_even(name) and 2 * columns.count(name) <= len(frame) and columns.are_crossed(name, _FILE, 1)
        return recurs or names_keys(name) or frame[name].dtype == "object"

    has_labels = any(first[name].nunique() > 1 and labels_rows(str(name)) for name in first) or all(
        len(part) > 5 and part.iloc[:, 0].dtype != "object" and (part.iloc[:, 0].diff() > 0).iloc[1:].all()
        for part in frames
    )
    if not has_labels and len(set(map(len, frames))) == 1 and not stated.key:
        frame[_LINE] = np.tile(np.arange(1, len(frames[0]) + 1), len(frames))
        stated = replace(stated, key=[_LINE])
    return frame, replace(stated, sample=[_FILE, *stated.sample], subject=_FILE)
