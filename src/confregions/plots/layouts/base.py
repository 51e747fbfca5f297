"""How coordinates are arranged for a reader: what all layouts share, and the simplest, a list of names.

A layout decides how a result is drawn and how its findings are grouped. It never changes a number.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from ...arrays import Floats, Ints
from ...data.space import Space
from ...words import plural
from .. import forest, style, volcano
from ..plot_data import PlotData

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Kind: TypeAlias = Literal["curve", "forest"]

LISTED = 10  # regions in a report's table, and so in its figures
_CLOSEST = 5  # places that are listed if nothing was found


@dataclass(frozen=True, eq=False)
class Regions:
    """Groups of coordinates that were found together, each with its peak."""

    members: Ints  # region by region, and the strongest of each first
    starts: Ints  # where each region begins in `members`

    @classmethod
    def numbered(cls, members: Ints, numbers: Ints, strength: Floats) -> Regions:
        """In the order of their `numbers`, of which each member has one."""
        order = np.lexsort((-strength[members], numbers))
        return cls(members[order], np.unique(numbers[order], return_index=True)[1])

    @classmethod
    def strongest_first(cls, members: Ints, parts: Ints, strength: Floats) -> Regions:
        order = np.argsort(-strength[members], kind="stable")
        _, first, inverse = np.unique(parts[order], return_index=True, return_inverse=True)
        return cls.numbered(members[order], first[inverse], strength)

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def peaks(self) -> Ints:
        return self.members[self.starts]

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts, append=len(self.members))

    @property
    def owners(self) -> Ints:
        """The region of each member, from 0."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def head(self, count: int) -> Regions:
        return self if count >= len(self) else Regions(self.members[: self.starts[count]], self.starts[:count])

    def n_distinct(self, *values: Ints) -> Ints:
        """How many different values each region has. Each array has one value per member."""
        owners, _ = np.unique([np.tile(self.owners, len(values)), np.concatenate(values)], axis=1)
        return np.bincount(owners, minlength=len(self))

    def ends(self, values: Ints) -> tuple[Ints, Ints]:
        """The least and the greatest in each region, of one value per member."""
        return np.minimum.reduceat(values, self.starts), np.maximum.reduceat(values, self.starts)


class View(NamedTuple):
    """One figure of a result."""

    kind: str
    paint: Callable[..., None]  # takes `ax`
    caption: str
    size: tuple[float, float] = (8.0, 4.0)  # inches
    is_reported: bool = True  # false if the other figures make it needless

    def draw(self, ax: Axes | None) -> Axes:
        ax = style.axes(ax, self.size)
        self.paint(ax=ax)
        return ax


@dataclass(frozen=True, eq=False)
class Layout(ABC):
    space: Space
    is_painted: ClassVar[bool] = True  # its first figure has one colour at each place

    @property
    def noun(self) -> str:
        """What one coordinate is called."""
        return "coordinate"

    @property
    def groups(self) -> str:
        """What the regions are called; empty where each is one coordinate."""
        return f"regions of {plural(self.noun)}"

    def name(self, k: int) -> str:
        return self.space.name(k)

    def title_of(self, plot_data: PlotData) -> str:
        """Of an axis that shows the estimate as it is stored."""
        units = {unit.stored for unit in self.space.units}
        return plot_data.titles[1] + (f" [{units.pop()}]" if len(units) == 1 and any(units) else "")

    @abstractmethod
    def views(self, plot_data: PlotData) -> list[View]:
        """The figures, the most telling first. Together they show every one of `plot_data.peaks`."""

    def neighbours(self, members: Ints, corners: bool = False) -> Any:
        """A sparse matrix over the sorted `members`. On a grid they share a face, or with `corners` at least that."""
        return self.space.adjacency()[members][:, members]

    def parts(self, members: Ints) -> Ints:
        """A number for each connected part of the sorted `members`."""
        from scipy.sparse import csgraph

        return np.asarray(csgraph.connected_components(self.neighbours(members), directed=False)[1])

    def pairs(self, members: Ints) -> tuple[Ints, Ints]:
        """Positions in the sorted `members` of those that touch."""
        first, second = self.neighbours(members, corners=True).nonzero()
        return first, second

    def regions(self, plot_data: PlotData) -> Regions:
        """The connected parts of what was found, each of one direction."""
        return self._connected(plot_data.direction, plot_data.strength)

    def listed(self, plot_data: PlotData, regions: Regions) -> Regions:
        """The regions that a report shows: the first few, or if there is none, the places that come closest."""
        if len(regions):
            return regions.head(LISTED)
        near = np.zeros(self.space.size, np.int8)
        near[strongest(plot_data.strength, int(np.clip(self.space.size // 20, _CLOSEST, 200)))] = 1
        return self._connected(near, plot_data.strength).head(_CLOSEST)

    def _connected(self, direction: Ints, strength: Floats) -> Regions:
        members = np.flatnonzero(direction)
        parts = np.empty(len(members), np.intp)
        for side, on_side in enumerate((direction[members] > 0, direction[members] < 0)):
            if on_side.any():
                parts[on_side] = 2 * self.parts(members[on_side]) + side
        return Regions.strongest_first(members, parts, strength)

    def extents(self, regions: Regions) -> dict[str, Any]:
        """Columns that say how far each region reaches."""
        volumes = self.space.volumes(regions.members)
        return {} if volumes is None else {"size_mm3": np.add.reduceat(volumes, regions.starts).round(6)}

    def spans(self, regions: Regions) -> dict[str, Any]:
        """The `extents` as a report's table shows them."""
        extents = self.extents(regions)
        return {"mm³": extents["size_mm3"]} if extents else {}


@dataclass(frozen=True, eq=False)
class Forest(Layout):
    ROWS = 25
    groups = ""
    is_painted = False

    def parts(self, members: Ints) -> Ints:
        return np.arange(len(members))

    def pairs(self, members: Ints) -> tuple[Ints, Ints]:
        return members[:0], members[:0]

    def views(self, plot_data: PlotData) -> list[View]:
        size = self.space.size
        if size <= self.ROWS:
            intervals = self._forest(plot_data, list(range(size)), "")
        else:
            # With a moderated t, what was found need not have the largest classical t.
            found = strongest(np.where(plot_data.classes > 0, plot_data.strength, np.nan), self.ROWS)
            others = strongest(plot_data.strength, self.ROWS)
            rows = list(dict.fromkeys([*plot_data.peaks, *found, *others]))[: self.ROWS]
            intervals = self._forest(plot_data, rows, f"The {len(rows)} strongest {plural(self.noun)}.")
        if plot_data.pvalue is None or np.isnan(plot_data.pvalue).all():
            return [intervals]
        draw = partial(volcano.plot_volcano, plot_data, {k: self.name(k) for k in plot_data.peaks})
        caption = "Every coordinate, with the names of those in the table. Colour goes by the adjusted result."
        views = [intervals, View("volcano", draw, caption, volcano.SIZE)]
        if plot_data.levels is None:
            return views
        draw = partial(volcano.plot_ma, plot_data)
        return [*views, View("ma", draw, "Every coordinate's effect against its mean level.", volcano.SIZE)]

    def of_peaks(self, plot_data: PlotData) -> View:
        return self._forest(plot_data, list(plot_data.peaks), "The peaks in the table.")

    def _forest(self, plot_data: PlotData, rows: list[int], caption: str) -> View:
        draw = partial(forest.plot_forest, self._rows(plot_data, rows))
        return View("forest", draw, caption, forest.figure_size(len(rows)))

    def _rows(self, plot_data: PlotData, rows: list[int]) -> forest.Rows:
        band = plot_data.estimate[rows], plot_data.low[rows], plot_data.high[rows]
        marks = plot_data.marks(np.array(rows, np.intp))
        return forest.Rows(list(map(self.name, rows)), band, marks, plot_data.reference, self.title_of(plot_data))


def strongest(strength: Floats, most: int) -> list[int]:
    order = np.argsort(-strength, kind="stable")[:most]
    return [int(k) for k in order if not np.isnan(strength[k])]
