"""Long data frames, and designs that describe their rows."""

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass, is_dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ....data.dataset import Annotations, Dataset
from ....designs.formula_text import mentions
from ....designs.matching import IdColumn
from ....designs.rows import as_pandas, id_columns
from ....errors import InputError, listed
from .roles import EDGE, Stated, find_roles
from .widen import widen

_LABELS = ("subject", "condition", "labels", "strata", "blocks")  # the designs' options that have a label for each row
_IN_PYTHON = " `cr.LongTable(data, sample=, key=, value=)` names the roles. For a wide table, pass data.to_numpy()."


@dataclass(frozen=True, eq=False)
class LongTable:
    """A data frame in which each sample takes many rows, with the roles of its columns.

    A long frame can be given as it is. This is for when its roles can't be told, or are not those that you want.
    Roles that are left out are inferred.

    Parameters
    ----------
    table : DataFrame
        From pandas, polars or another library that narwhals reads.
    sample : str or list of str, optional
        The columns that name a row's sample, besides those that the design uses.
    key : str or list of str, optional
        The columns that name its coordinate, such as a channel and a time.
    value : str or list of str, optional
        The columns of measurements.

    Examples
    --------
    >>> import pandas as pd
    >>> import confregions as cr
    >>> rows = [(pot, leaf, pot + len(leaf)) for pot in range(8) for leaf in ("top", "middle")]
    >>> table = pd.DataFrame(rows, columns=["pot", "leaf", "length"])
    >>> cr.confidence_band(cr.LongTable(table, key="leaf")).estimate
    array([6.5, 9.5])
    """

    table: Any
    _: KW_ONLY
    sample: Hashable | Sequence[Hashable] = ()
    key: Hashable | Sequence[Hashable] = ()
    value: Hashable | Sequence[Hashable] = ()


def from_long(data: Any, design: Any, workers: int | None) -> tuple[Dataset, Any] | None:
    """The samples of a long frame, and the design for those in place of its rows. None for any other data."""
    is_declared = isinstance(data, LongTable)
    table = as_pandas(data.table if is_declared else data)
    if isinstance(table, pd.Series) and table.index.nlevels > 1 and table.dtype.kind in "iuf":
        table = table.to_frame("value" if table.name is None else table.name)
    if not isinstance(table, pd.DataFrame) or table.empty or table.columns.nlevels > 1 or not table.columns.is_unique:
        if is_declared:
            raise InputError("`LongTable` takes a data frame with rows, and with a name of its own for each column.")
        return None
    if table.index.nlevels > 1 and None in table.index.names:
        table = table.rename_axis([f"level {i}" if name is None else name for i, name in enumerate(table.index.names)])
    roles = {role: _named(getattr(data, role), role, table) for role in ("sample", "key", "value") if is_declared}
    # Tables of genes are very wide, so their columns are not visited one by one.
    others = table.select_dtypes(exclude=["integer", np.floating, "bool"]).infer_objects()
    is_numeric = ~table.columns.isin([name for name, dtype in others.dtypes.items() if dtype.kind not in "biuf"])
    numeric: list[Hashable] = [*table.columns[is_numeric].tolist()]
    index = [name for name in table.index.names if name is not None and name not in table.columns]
    described = _Described(design, table)
    is_inner = np.zeros(len(is_numeric), np.bool_)
    is_inner[np.flatnonzero(is_numeric)[EDGE:-EDGE]] = True
    is_inner &= ~table.columns.isin([*described.columns, *itertools.chain(*roles.values())])
    frame = table.loc[:, ~is_inner].reset_index(index).reset_index(drop=True)
    frame = frame.assign(**described.added)
    numeric += [name for name in index if frame[name].dtype.kind in "iuf"]
    stated = Stated(**roles, design=described.columns, subject=described.subject, ids=described.ids, index=index)
    try:
        found = find_roles(frame, numeric, stated)
        if found is None:
            if is_declared:
                raise InputError("The table doesn't look long. Name the columns of its coordinates as `key`.")
            return None
        if text := [name for name in found.value if name not in numeric]:
            raise InputError(f"Column {listed(text)} is not numeric. Convert it, with NaN for a missing value.")
        values = table[found.value].astype("Float64").to_numpy(np.float64, na_value=np.nan)
        wide = widen(frame, values, found, stated, lambda row: f"Row {row}")
    except InputError as error:
        raise InputError(f"{error}{'' if is_declared else _IN_PYTHON}") from None
    about = frame[found.about].iloc[wide.rows].set_index(found.sample, drop=False)
    dataset = Dataset.of(wide.values, workers, about.index, wide.space)
    annotations = Annotations.of(about, by_name_only=True)
    dataset = replace(
        dataset, reading={"Long table": wide.reading}, annotations=annotations, misordered=wide.misordered
    )
    return dataset, described.for_samples(about)


def named_columns(design: Any) -> list[str]:
    """The columns that a design names in place of giving labels."""
    options = vars(design) if is_dataclass(design) and not hasattr(design, "formula") else {}
    return list(dict.fromkeys(options[option] for option in _LABELS if isinstance(options.get(option), str)))


def _named(names: Any, role: str, table: pd.DataFrame) -> list[Hashable]:
    names = list(names) if isinstance(names, list | tuple | pd.Index) else [names]
    if unknown := [name for name in names if name not in (*table.columns, *table.index.names)]:
        raise InputError(f"`{role}` names {listed(unknown)}, but the table has {listed(table.columns, 20)}.")
    return list(names)


class _Described:
    """What a design says about a table's rows: by the names of columns, or with a label for each row."""

    def __init__(self, design: Any, table: pd.DataFrame) -> None:
        self.design = design
        self.table = table
        self.added: dict[str, Any] = {}  # the design's own labels, as columns
        self.options: dict[str, str] = {}  # the column that stands for each option
        self.columns: list[Hashable] = []
        self.ids: list[IdColumn] = []
        self.has_rows = False  # a linear model's table has the same rows
        options = vars(design) if is_dataclass(design) else {}
        if "formula" in options:
            self._read_table(pd.DataFrame(as_pandas(options["table"])), options)
        else:
            for option in _LABELS:
                self._read_labels(as_pandas(options.get(option)), option)
        subject = self.options.get("subject", options.get("subject"))
        self.subject = subject if isinstance(subject, str) and subject in self.columns else None

    def _in_order(self, labels: Any) -> Any:
        """A series or a frame in the order of the table's rows, if it has an entry for each of those."""
        index = self.table.index
        if len(labels) != len(index):
            return None
        if labels.index.equals(index) or isinstance(labels.index, pd.RangeIndex):
            return labels
        is_alike = labels.index.is_unique and labels.index.nlevels == index.nlevels
        return labels.loc[index] if is_alike and index.isin(labels.index).all() else None

    def _read_labels(self, labels: Any, option: str) -> None:
        if isinstance(labels, str) and labels in (*self.table.columns, *self.table.index.names):
            self.columns.append(labels)
        if np.ndim(labels) != 1:
            return
        series = pd.Series(labels)
        if (ordered := self._in_order(series)) is None:
            self.ids += id_columns(series.to_frame().iloc[:, :0])
            return
        name = series.name if isinstance(series.name, str) else option
        if name in self.table and not np.array_equal(self.table[name].astype(str), ordered.astype(str)):
            name = f"the design's {option}"
        self.added[name] = ordered.to_numpy()
        self.options[option] = name
        self.columns.append(name)

    def _read_table(self, own: pd.DataFrame, options: dict[str, Any]) -> None:
        ordered = self._in_order(own)
        named = [mention.column for mention in mentions(str(options["formula"]), map(str, own.columns))]
        named += [options[option] for option in _LABELS if isinstance(options.get(option), str)]
        if ordered is None:
            self.ids += id_columns(own)
            self.columns += [name for name in dict.fromkeys(named) if name in self.table]
            return
        self.has_rows = True
        self.added = {name: ordered[name].array for name in named if name in own and own.columns.is_unique}
        self.columns += [name for name in dict.fromkeys(named) if name in (*self.added, *self.table.index.names)]

    def for_samples(self, about: pd.DataFrame) -> Any:
        if self.has_rows:
            return replace(self.design, table=about[self.columns])
        return replace(self.design, **self.options) if self.options else self.design
