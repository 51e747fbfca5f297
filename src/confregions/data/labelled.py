"""Coordinates along named axes, such as channel × time."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Array, Ints
from ..words import plural
from .ordering import are_positions
from .space import Space, unknown_neighbours

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Axis:
    name: str
    labels: pd.Index[Any]
    unit: str = ""  # in which a reader sees the labels
    scale: float = 1  # from the labels to that unit
    is_ordered: bool = True  # consecutive labels are neighbours

    @classmethod
    def of(cls, name: str, labels: pd.Index[Any], unit: str) -> Axis:
        return cls(name, labels, unit, is_ordered=are_positions(labels, name))

    @property
    def plural(self) -> str:
        return self.name if self.name.endswith("s") else plural(self.name)

    def counted(self, count: int) -> str:
        return f"{count:,} {self.name if count == 1 else self.plural}"

    @property
    def title(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def is_numeric(self) -> bool:
        return self.is_ordered and self.labels.dtype.kind in "iuf"

    @property
    def ticks(self) -> Array:
        """Numbers in `unit`, or else names."""
        if self.is_numeric:
            return self.labels.to_numpy(np.float64) * self.scale
        return np.array(self._names(self.labels))

    def text(self, i: int) -> str:
        if not self.is_numeric:
            return self._names(self.labels[[i]])[0]
        return f"{self._number(i)} {self.unit}" if self.unit else f"{self.name} {self._number(i)}"

    def span(self, first: int, last: int) -> str:
        if first == last:
            return self.text(first)
        if not self.is_numeric:
            return f"{self.text(first)} to {self.text(last)}"
        numbers = f"{self._number(first)} to {self._number(last)}"
        return f"{numbers} {self.unit}" if self.unit else f"{self.name} {numbers}"

    def _number(self, i: int) -> str:
        """Label i as text. If the steps are not round, it has just enough digits to tell it from its neighbours."""
        value = float(self.labels[i]) * self.scale
        step = np.abs(np.diff(self.ticks[max(0, i - 1) : i + 2]))
        if step.size and step.min() > 0:
            is_round = math.isclose(float(f"{step.min():.3g}"), step.min(), rel_tol=1e-5)
            value = round(value, max(0, (4 if is_round else 1) - math.floor(math.log10(3 * step.min()))))
        return f"{value + 0:.10g}"

    @staticmethod
    def _names(labels: pd.Index[Any]) -> list[str]:
        return [" ".join(map(str, label)) for label in labels] if labels.nlevels > 1 else list(labels.astype(str))

    def columns(self) -> dict[str, pd.Index[Any]]:
        if self.labels.nlevels == 1:
            return {self.name: self.labels}
        return {str(name): self.labels.get_level_values(i) for i, name in enumerate(self.labels.names)}


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelledSpace(Space):
    axes: Sequence[Axis]

    @property
    def is_labelled(self) -> bool:
        return bool(self.axes)

    @property
    def in_words(self) -> str:
        sizes = " × ".join(axis.counted(len(axis.labels)) for axis in self.axes)
        return f"K = {self.size:,}: {sizes}" if self.axes else f"K = {self.size:,}"

    def name(self, k: int) -> str:
        cell = np.unravel_index(k, self.shape) if self.axes else ()
        return ", ".join(axis.text(int(i)) for axis, i in zip(self.axes, cell, strict=True)) or "0"

    def places(self, at: Ints) -> dict[str, Any]:
        if not self.axes:
            return super().places(at)
        cells = zip(self.axes, np.unravel_index(at, self.shape), strict=True)
        return {name: labels[i] for axis, i in cells for name, labels in axis.columns().items()}

    def index(self) -> pd.Index[Any]:
        import pandas as pd

        if len(self.axes) < 2:
            return self.axes[0].labels if self.axes else super().index()
        if all(axis.labels.nlevels == 1 for axis in self.axes):
            return pd.MultiIndex.from_product(
                [axis.labels for axis in self.axes], names=[axis.name for axis in self.axes]
            )
        return self._index_of_places()

    @property
    def neighbours(self) -> str:
        apart = [axis.plural for axis in self.axes if not axis.is_ordered and len(axis.labels) > 1]
        along = " and ".join(axis.plural for axis in self.axes if axis.is_ordered)
        not_across = f", and no two {' or '.join(apart)}" if apart else ""
        return f"consecutive {along} as neighbours{not_across}" if along else ""

    def first_adjacency(self) -> Any:
        """A sparse matrix over a first axis that is not ordered, if its labels have neighbours."""
        return None

    def scalp(self, rows: Ints) -> Any:
        """MNE's description of these rows of the first axis, if they can be drawn as a topographic map."""
        return None

    def adjacency(self) -> Any:
        first = self.first_adjacency()
        if first is None and self.size > 1 and not any(axis.is_ordered and len(axis.labels) > 1 for axis in self.axes):
            raise unknown_neighbours(max((axis.labels for axis in self.axes), key=len))
        return self.adjacency_among(np.arange(self.size), first) if self.axes else super().adjacency()

    def adjacency_among(self, members: Ints, first: Any) -> Any:
        """Joins the sorted `members` that are neighbours along one axis, and alike along the others."""
        from scipy import sparse

        starts = [np.empty(0, np.intp)]
        ends = [np.empty(0, np.intp)]
        places = np.unravel_index(members, self.shape)
        for i, (axis, size, cells) in enumerate(zip(self.axes, self.shape, places, strict=True)):
            along = first if i == 0 else None
            if axis.is_ordered and size > 1:
                along = sparse.eye_array(size, k=1)
            if along is not None:
                edges = sparse.csr_array(sparse.triu(abs(along) + abs(along).T, 1))[cells].tocoo()
                wanted = members[edges.row] + (edges.col - cells[edges.row]) * math.prod(self.shape[i + 1 :])
                found = np.minimum(np.searchsorted(members, wanted), len(members) - 1)
                kept = (members[found] == wanted) & (edges.data != 0)
                starts.append(edges.row[kept])
                ends.append(found[kept])
        pairs = np.concatenate([*starts, *ends]), np.concatenate([*ends, *starts])
        return sparse.csr_array((np.ones(len(pairs[0]), np.bool_), pairs), (len(members),) * 2)
