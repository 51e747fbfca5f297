"""From the rows of a long table to an array with one row a sample."""

import math
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ....arrays import Floats, Ints
from ....data.labelled import Axis, LabelledSpace
from ....data.space import Space
from ....errors import InputError, listed
from ....limits import require_memory
from ....words import counted
from .columns import Columns
from .roles import Roles, Stated

_NO_ORDER = (
    "The samples of this long table stand in no clear order, so labels can't be matched to them by position. "
    "Put the labels in a column of the table, or give them with the samples' names."
)


class Wide(NamedTuple):
    values: Floats  # samples on axis 0
    rows: Ints  # a row of the long table for each sample
    space: Space
    reading: str  # what was decided, in words
    misordered: str  # why the samples can't be matched by position, if they can't


@dataclass(frozen=True, eq=False, kw_only=True)
class TableSpace(LabelledSpace):
    """Coordinates along several axes that came from a table, and go back to one."""

    suffixes = ()

    def wrap(self, values: ArrayLike) -> Any:
        if len(self.axes) == 2:
            return pd.DataFrame(self.shaped(values), self.axes[0].labels, self.axes[1].labels)
        return pd.Series(self.shaped(values).ravel(), self.index())


def widen(frame: pd.DataFrame, values: Floats, roles: Roles, stated: Stated, place: Callable[[int], str]) -> Wide:
    """`values` has a column for each of `roles.value`, and `place` names a row for messages."""
    for name in (*roles.sample, *roles.key):
        if frame[name].hasnans:
            raise InputError(f"{place(int(frame[name].isna().argmax()))}: {name!r} is missing. Fill it in.")
    if _is_triangle(frame, roles.key):
        mirrored = frame.rename(columns=dict(zip(roles.key, roles.key[::-1], strict=True)))
        both = pd.concat([frame, mirrored]).sort_index(kind="stable", ignore_index=True)
        edges = widen(both, values.repeat(2, axis=0), roles, stated, lambda row: place(row // 2))
        return edges._replace(rows=edges.rows // 2)
    columns = Columns(frame[[*roles.sample, *roles.key]])
    # Rows that stand in blocks show the order that their author meant. Any others are sorted.
    is_tidy = any(np.all(np.diff(columns.combinations(names)) >= 0) for names in (roles.sample, roles.key))
    sample = columns.combinations(roles.sample)
    if not is_tidy:
        sample = _sorted_combinations([_ranked(frame[name], is_tidy)[0] for name in roles.sample])
    ranks, labels = zip(*(_ranked(frame[name], is_tidy) for name in roles.key), strict=True)
    key = _sorted_combinations(ranks)
    shape = tuple(map(len, labels))
    if math.prod(shape) <= 2 * (key.max() + 1):
        key = np.asarray(np.ravel_multi_index(ranks, shape))
    else:  # few combinations of the keys exist, as with pairs of regions, so they are listed
        labels = (pd.MultiIndex.from_frame(frame[roles.key].iloc[_first_rows(key)]),)
        shape = (len(labels[0]),)

    n = int(sample.max()) + 1
    size = math.prod(shape)
    require_memory(24 * n * size * len(roles.value), "The wide form of this table", "Check the `key` columns.")
    cell = sample * size + key
    n_filled = len(np.unique(cell))
    if 2 * n_filled < n * columns.count(*roles.key) and not stated.key:
        raise InputError(
            f"The table looks long, but most samples lack most of the entries of {listed(roles.key)}. Bring them to "
            "shared times or the like, and fill in absent zeros. To take the gaps as missing, name the `key`."
        )
    notes = _describe(roles, frame)
    if n_filled < len(cell):
        notes.append(_repeats(frame, values, cell, roles, stated, place))
        means = pd.DataFrame(values).groupby(cell).mean()
        cell = means.index.to_numpy()
        values = means.to_numpy()
    if n_filled < n * size:
        notes.append(f"{counted(n * size - n_filled, 'absent combination')} taken as missing")
    wide = np.full((n * size, len(roles.value)), np.nan)
    wide[cell] = values
    wide, space = _arranged(wide.reshape(n, *shape, -1), [*labels, _value_labels(roles.value)])
    rows = _first_rows(sample)
    misordered = "" if np.all(np.diff(rows) > 0) else _NO_ORDER
    return Wide(wide, rows, space, "; ".join(notes), misordered)


def _is_triangle(frame: pd.DataFrame, keys: Sequence[Hashable]) -> bool:
    """Whether two keys list every pair of some nodes once, as the edges of an undirected network."""
    sizes = [frame[name].nunique() for name in keys if frame[name].dtype.kind not in "fmM"]
    if not len(keys) == len(sizes) == 2 or sizes[0] != sizes[1]:
        return False
    pairs = [frozenset(pair) for pair in frame[keys].drop_duplicates().itertuples(index=False)]
    edges = [pair for pair in pairs if len(pair) == 2]
    n_nodes = len(frozenset().union(*pairs))
    return n_nodes > 2 and len(edges) == len(set(edges)) == math.comb(n_nodes, 2)


def _ranked(column: "pd.Series[Any]", is_tidy: bool) -> tuple[Ints, "pd.Index[Any]"]:
    """Each row's place among the column's labels, and the labels in order."""
    is_text = column.dtype.kind in "OUT" and column.dtype != "category"
    codes, labels = pd.factorize(column, sort=not is_text)
    padded = [re.sub(r"(?<![\d.])\d+", lambda digits: digits[0].zfill(20), str(label)) for label in labels]
    is_numbered = len({re.sub(r"\d+", "", label) for label in padded}) == 1
    order = np.argsort(padded) if is_text and (is_numbered or not is_tidy) else np.arange(len(labels))
    if isinstance(labels, pd.CategoricalIndex) and not labels.ordered:
        labels = pd.Index(labels.to_numpy())
    return np.argsort(order)[codes], labels[order].rename(column.name)


def _sorted_combinations(ranks: Sequence[Ints]) -> Ints:
    codes = np.zeros_like(ranks[0])
    for rank in ranks:
        codes = np.unique(codes * len(rank) + rank, return_inverse=True)[1]
    return codes


def _first_rows(codes: Ints) -> Ints:
    return np.unique(codes, return_index=True)[1]


def _describe(roles: Roles, frame: pd.DataFrame) -> list[str]:
    notes = [f"samples by {listed(roles.sample)}", f"coordinates by {listed(roles.key)}"]
    notes.append(f"values in {listed(roles.value)}")
    if others := [name for name in frame if name not in (*roles.sample, *roles.key, *roles.value)]:
        notes.append(f"not measurements: {listed(others)}")
    return notes


def _repeats(
    frame: pd.DataFrame, values: Floats, cell: Ints, roles: Roles, stated: Stated, place: Callable[[int], str]
) -> str:
    """Copies of a row count once, and a subject's trials are averaged. A stray repeat is a slip, and is refused."""
    differing = pd.Series(cell)[~pd.DataFrame(values).assign(cell=cell).duplicated().to_numpy()]
    again = differing[differing.duplicated()]
    if not len(again):
        return f"{counted(len(cell) - len(differing), 'repeated row')} counted once"
    are_trials = 4 * again.nunique() > differing.nunique()
    if are_trials and stated.subject is not None:
        return f"{len(cell):,} rows averaged into {differing.nunique():,} combinations, which they repeat"
    second = int(again.index[0])
    first = int(np.argmax(cell == cell[second]))
    labels = ", ".join(f"{name} {frame[name].iloc[first]}" for name in (*roles.sample, *roles.key))
    remedy = f"If they are trials, give {roles.sample[0]!r} as `subject` to average them" if are_trials else "Keep one"
    raise InputError(
        f"{place(first)} and {place(second)} hold different values for {labels}. {remedy}. If another column tells "
        "them apart, name it too, as `key` or `sample`."
    )


def _value_labels(names: Sequence[Hashable]) -> "pd.Index[Any]":
    """Headings that are all numbers, such as times, become numbers."""
    labels = pd.Index(list(names), name="variable")
    numbers = pd.Index(pd.to_numeric(labels.astype(str).to_numpy(), errors="coerce"), name="variable")
    return labels if numbers.hasnans or not numbers.is_unique else numbers


def _arranged(wide: Floats, labels: Sequence["pd.Index[Any]"]) -> tuple[Floats, Space]:
    """Ordered axes go last, as in channel × time. One key and one value give the space of a wide table."""
    if len(labels[-1]) == 1:
        wide = wide[..., 0]
        labels = labels[:-1]
    if len(labels) == 1:
        return wide, Space(wide.shape[1:], labels[0])
    axes = [Axis.of(str(entries.name or "key"), entries, "") for entries in labels]
    order = sorted(range(len(axes)), key=lambda i: axes[i].is_ordered)
    wide = np.ascontiguousarray(wide.transpose(0, *(i + 1 for i in order)))
    return wide, TableSpace(wide.shape[1:], axes=[axes[i] for i in order])
