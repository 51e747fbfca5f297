"""Matching what a design says about samples to the rows of the data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Array, Bools, Ints
from ..data.alignment import is_count
from ..data.dataset import Annotations
from ..data.space import is_pandas
from ..errors import InputError, UnusableSamplesError, listed
from .matching import IdColumn, match_rows, out_of_order, share_found
from .names import names_subjects, subjects_in
from .repeats import refuse_repeats
from .tags import by_tags

if TYPE_CHECKING:
    import pandas as pd

REST = "the rest"  # what `...` stands for in a contrast


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of the data, as a design sees them."""

    count: int
    index: pd.Index[Any] | None = None  # the samples' names, from any container
    coordinates: pd.Index[Any] | None = None  # the names of the data's columns
    annotations: Annotations | None = None
    misordered: str = ""  # why the rows can't be matched by position, if they can't
    facts: dict[str, str] = field(default_factory=dict)  # filled in with how the design was matched
    in_table: set[Any] = field(default_factory=set)  # filled in with the design's columns, which it checks for repeats

    @property
    def names(self) -> Sequence[object] | Array:
        return range(self.count) if self.index is None else self.index.to_numpy()

    @property
    def subjects(self) -> Array | None:
        """Each row's subject, if the samples' names show several subjects with more than one row."""
        is_text = self.index is not None and self.index.nlevels == 1 and self.index.dtype.kind == "O"
        found = subjects_in(self.names) if is_text else None
        return np.array(found, object) if found and 1 < len(set(found)) < self.count else None

    def table(self, table: Any, what: str) -> pd.DataFrame:
        """A frame, or a mapping of columns, in the order of the rows."""
        import pandas as pd

        table = as_pandas(table)
        frame = pd.DataFrame(table)
        self.in_table.update(frame.columns)
        columns = table.values() if isinstance(table, dict) else ()
        if isinstance(table, pd.DataFrame) or any(isinstance(column, pd.Series) for column in columns):
            remedy = f"Give it a column of their names: {what}.assign(sample=data.index) if it is in the data's order."
            remedy += " For files, their paths serve as names."
            return frame.iloc[self._order(frame, what, remedy)]
        if self.index is not None and _are_names(self.index) and out_of_order(_texts(self.index), id_columns(frame)):
            return self.table(frame, what)
        return frame.iloc[self._positions(len(frame), what)]

    def labels(self, values: Any, what: str) -> Array:
        """One label a row, none of them missing. A string names a level of the data's index, or an annotation."""
        import pandas as pd

        if isinstance(values, str) and self.index is not None and values in self.index.names:
            return replace(self, misordered="").labels(self.index.get_level_values(values), what)
        if isinstance(values, str) and self.annotations is not None:
            known = self.annotations.table
            if values not in known:
                raise InputError(f"`{what}` names {values!r}, but the data's samples have {listed(known.columns, 20)}.")
            return replace(self, misordered="").labels(known[values].to_numpy(), what)
        if np.ndim(values) != 1:
            raise InputError(f"`{what}` must hold one label for each of the {self.count} rows of the data.")
        column = pd.Series(values)
        if isinstance(values, pd.Series):
            self.refuse_as_coordinates([values.name])
            remedy = f"Index it by their names, as in sheet.set_index('sample')[{values.name or 'group'!r}]."
            column = column.iloc[self._order(column.to_frame().iloc[:, :0], what, remedy)]
        else:
            column = column.iloc[self._positions(len(column), what)]
        labels = np.asarray(column.to_numpy(dtype=object))
        self.refuse_missing({f"`{what}`": is_blank(column)})
        return labels

    def refuse_missing(self, missing: Mapping[str, Bools]) -> None:
        """Name all the samples that lack a value, given a mark for each row in each of the design's columns."""
        found = {what: np.flatnonzero(marks).tolist() for what, marks in missing.items() if marks.any()}
        faults = [
            f"{what} is missing for sample{'s' * (len(rows) > 1)} {', '.join(str(self.names[i]) for i in rows)}."
            for what, rows in found.items()
        ]
        if faults:
            problem = f"{' '.join(faults)} Fill the values in, or leave those samples out"
            raise self.unusable(problem, [row for rows in found.values() for row in rows])

    def unusable(self, problem: str, rows: Iterable[int]) -> UnusableSamplesError:
        places = sorted(set(map(int, rows)))
        if self.index is None:
            return UnusableSamplesError(problem, places, [], False)
        return UnusableSamplesError(problem, places, self.index[places].tolist(), self.index.is_unique)

    def conditions(self, values: Any, what: str, contrast: Sequence[Any] | None) -> Array:
        """As `labels`, for the labels of which `contrast` names two."""
        labels = self.labels(values, what)
        if self.annotations is None or not self.annotations.has_tags or contrast is None or np.ndim(contrast) != 1:
            return labels
        return np.array(by_tags(labels, contrast), object)

    def refuse_as_coordinates(self, columns: Iterable[object]) -> None:
        """What describes the samples must not be analysed as a measurement too."""
        coordinates = () if self.coordinates is None else self.coordinates
        if both := [name for name in columns if isinstance(name, str) and name in coordinates]:
            raise InputError(
                f"The design uses {listed(both)}, which the data hold too, so it would be analysed as a measurement. "
                f"Pass data.drop(columns={both})."
            )

    def refuse_repeats(self, groups: Array | None, remedy: str, used: Ints | slice = slice(None)) -> None:
        """Refuse an index or an annotation that shows several of the `used` rows to come from one subject."""
        tested = None if groups is None else groups[used]
        if self.annotations is not None:
            self._refuse_annotated(self.annotations, tested, used)
        if self.index is not None and _are_names(self.index):
            levels = self.index[used].to_frame(index=False)
            if self.index.names == [None]:
                levels.columns = ["the samples' names"]
            refuse_repeats(levels, tested, remedy)
        self.refuse_named_repeats(tested, remedy, used)

    def refuse_named_repeats(
        self, groups: Array | None, remedy: str, used: Ints | slice = slice(None), *, modelled: bool = False
    ) -> None:
        """Refuse names such as P01_T1 and P01_T2. `groups` are the `used` rows'. `modelled` subjects have a term."""
        import pandas as pd

        if (subjects := self.subjects) is not None:
            table = pd.DataFrame({"the samples' names": subjects[used]})
            refuse_repeats(table, groups, remedy, list(table) if modelled else (), declared=True)

    def _refuse_annotated(self, annotations: Annotations, groups: Array | None, used: Ints | slice) -> None:
        table = annotations.table.iloc[used]
        by_structure = groups is not None and not annotations.by_name_only
        # A column with only one label is fine: a study of one subject's trials or cells is about that subject.
        suspects = [
            name not in self.in_table and (by_structure or names_subjects(str(name))) and column.nunique() > 1
            for name, column in table.items()
        ]
        remedy = (
            "Give `subject={column}`, to count each once. If the rows are independent, give their names as `subject`."
        )
        refuse_repeats(table.loc[:, suspects], groups, remedy)

    def _order(self, table: pd.DataFrame, what: str, unnamed: str) -> list[int]:
        """Each sample's row in `table`: by name if the samples have names, and otherwise by position."""
        ours = self.index
        if ours is None or (ours.equals(table.index) and not (is_count(ours) and ours.name != table.index.name)):
            return replace(self, misordered="")._positions(len(table), what)
        numbered = _is_numbering(ours) and table.index.dtype.kind in "iu" and is_count(ours) != is_count(table.index)
        if numbered and sorted(ours) == sorted(table.index):
            raise InputError(
                f"The data and `{what}` number their rows in different orders, so either the numbers or the "
                "positions could be meant. Call sort_index() on both to go by number, or "
                "reset_index(drop=True) on both to go by position."
            )
        if not _are_names(ours):
            return self._positions(len(table), what)
        return self._order_by_name(ours, table, what, unnamed)

    def _order_by_name(self, ours: pd.Index[Any], table: pd.DataFrame, what: str, unnamed: str) -> list[int]:
        """`unnamed` is the remedy if the table has no names."""
        if all(name is not None and name in table.columns for name in ours.names):
            table = table[list(ours.names)].reset_index(drop=True)
            table = table.set_index(list(ours.names)) if ours.nlevels > 1 else table
        elif table.index.nlevels == 1:
            levels = (ours.get_level_values(level) for level in range(ours.nlevels))
            ours = next((level for level in levels if level.is_unique), ours)
        names = _texts(ours)
        columns = id_columns(table)
        if not ours.is_unique and any(column.ids == names for column in columns):
            return self._positions(len(table), what)
        choose = "Keep only the column that names the samples."
        try:
            pairing = match_rows(names, columns, f"`{what}`", choose=choose, unnamed=unnamed)
        except InputError:
            if self.coordinates is not None and share_found(_texts(self.coordinates), columns) > 0.5:
                raise InputError(
                    f"The samples of `{what}` are the data's columns ({listed(self.coordinates, 3)}), but samples "
                    "must be along the first axis. Pass the transpose, data.T."
                ) from None
            raise
        self.facts.setdefault("Design", pairing.reading)
        return pairing.order

    def _positions(self, count: int, what: str) -> list[int]:
        if count != self.count:
            raise InputError(
                f"`{what}` describes {count} samples, but the data have {self.count} rows. Samples must be "
                "along the first axis: transpose the data if they are in columns."
            )
        if self.misordered:
            raise InputError(self.misordered)
        return list(range(count))


def is_blank(column: pd.Series[Any]) -> Bools:
    return np.asarray(column.isna().to_numpy() | [isinstance(label, str) and not label.strip() for label in column])


def as_pandas(data: Any) -> Any:
    """The frames of polars and other libraries as those of pandas. Anything else is left as it is."""
    if not hasattr(type(data), "columns") or is_pandas(data, "DataFrame"):
        return data
    import narwhals
    import pandas as pd

    frame = narwhals.from_native(data, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, narwhals.DataFrame):
        return data
    columns = {}
    for column in frame.iter_columns():  # to_pandas would need pyarrow
        levels = column.cat.get_categories().to_list() if column.dtype == narwhals.Enum else None
        columns[column.name] = column.to_numpy() if levels is None else pd.Categorical(column.to_list(), levels)
    return pd.DataFrame(columns)


def _is_numbering(index: pd.Index[Any]) -> bool:
    return index.dtype.kind in "iu" and index.name is None


def _are_names(index: pd.Index[Any]) -> bool:
    """False for the numbers that pandas gives rows by default. They count from 0, or repeat if frames were stacked."""
    return not (_is_numbering(index) and (is_count(index) or not index.is_unique))


def _texts(values: Iterable[object]) -> list[str]:
    return [" ".join(map(str, value)) if isinstance(value, tuple) else str(value) for value in values]


def id_columns(table: pd.DataFrame) -> list[IdColumn]:
    index = table.index
    columns = []
    if _are_names(index):
        columns.append(IdColumn("the index", _texts(index), names_rows=not _is_numbering(index)))
    if index.nlevels > 1:
        table = table.reset_index(allow_duplicates=True)
    for j, (heading, column) in enumerate(table.items()):
        columns.append(IdColumn.headed(str(heading), _texts(column), first=j == 0 and _is_numbering(index)))
    return columns


def rows_by_label(labels: Array) -> dict[Any, Ints]:
    """The rows of each label, in order of first appearance."""
    rows: dict[Any, list[int]] = {}
    for row, label in enumerate(labels):
        rows.setdefault(label, []).append(row)
    return {label: np.array(members) for label, members in rows.items()}


def two_sides(labels: Array, contrast: Sequence[Any] | None) -> tuple[tuple[str, str], Bools, Bools]:
    """The names of the two sides of a contrast, and their rows."""
    found = list(dict.fromkeys(labels))
    if contrast is None:
        if set(found) != {0, 1}:
            raise InputError(
                f"Which minus which? The labels are {listed(found)}. Name two of them in `contrast`, "
                "the first to have the second subtracted from it."
                + (" To compare them all, use a `formula` with their column as its `term`." if found[2:] else "")
            )
        contrast = sorted(found, reverse=True)
    if np.ndim(contrast) != 1 or len(contrast) != 2 or contrast[0] == contrast[1]:
        raise InputError(f"`contrast` must be two different labels, the first minus the second, not {contrast!r}.")
    for label in contrast:
        if label is not ... and label not in found:
            raise InputError(f"`contrast` names {label!r}, but no sample has that label. There are {listed(found)}.")
    first, second = (np.array([label == side for label in labels]) for side in contrast)
    first = ~second if contrast[0] is ... else first
    second = ~first if contrast[1] is ... else second
    if not (first.any() and second.any()):
        raise InputError(f"All the samples have the label {found[0]!r}, so there is no rest to compare it with.")
    first_name, second_name = (REST if label is ... else str(label) for label in contrast)
    return (first_name, second_name), first, second


def left_out(used: int, rows: Rows) -> str:
    return f"; {rows.count - used} rows with other labels left out" if used < rows.count else ""
