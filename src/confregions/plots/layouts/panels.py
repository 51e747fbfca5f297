"""The layout of coordinates along two or more named axes: images of them, a panel for each channel, and scalp maps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ...arrays import Array, Ints
from ...data.labelled import LabelledSpace
from ...engine.groups import Group
from ...errors import InputError
from .. import channels, planes, topography
from ..colouring import colouring_of
from ..plot_data import PlotData
from .base import Layout, Regions, View, strongest
from .curves import MOST_CURVES, comparison_views

_MOST_CHANNELS = 128
_OF_VERY_MANY = 16  # panels, where the channels are vertices


@dataclass(frozen=True, eq=False)
class Panels(Layout):
    space: LabelledSpace
    noun = "point"

    def neighbours(self, members: Ints, corners: bool = False) -> Any:
        return self.space.adjacency_among(members, self._first_adjacency)

    @cached_property
    def _first_adjacency(self) -> Any:
        try:
            return self.space.first_adjacency()
        except InputError:  # findings are then grouped within each channel; only a test of clusters needs more
            return None

    def extents(self, regions: Regions) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        for axis, cells in zip(self.space.axes, np.unravel_index(regions.members, self.space.shape), strict=True):
            if axis.is_ordered:
                first, last = regions.ends(cells)
                columns |= {f"{axis.name}_first": axis.labels[first], f"{axis.name}_last": axis.labels[last]}
            else:
                columns[f"n_{axis.plural}"] = regions.n_distinct(cells)
        return columns

    def spans(self, regions: Regions) -> dict[str, list[str]]:
        parts = []
        for axis, cells in zip(self.space.axes, np.unravel_index(regions.members, self.space.shape), strict=True):
            if axis.is_ordered:
                parts.append([axis.span(*ends) for ends in zip(*regions.ends(cells), strict=True)])
            else:
                parts.append([axis.counted(count) for count in regions.n_distinct(cells)])
        return {"extent": [", ".join(words) for words in zip(*parts, strict=True)]}

    def views(self, plot_data: PlotData) -> list[View]:
        first, *others = self.space.axes
        has_curves = len(others) == 1 and not first.is_ordered and others[0].is_numeric and self.space.shape[1] > 1
        image = self._planes(plot_data)
        if not has_curves:
            return [image, *self._topographies(plot_data)]
        curves = self._channels(plot_data)
        is_legible = 3 < len(first.labels) <= 4 * _MOST_CHANNELS
        return [*([image] if is_legible else []), curves, *self._comparisons(plot_data), *self._topographies(plot_data)]

    def _comparisons(self, plot_data: PlotData) -> list[View]:
        """Of a few channels, all; of many, those that have the peaks in the table."""
        first, along = self.space.axes
        count, length = self.space.shape
        rows = range(count) if count <= MOST_CURVES else dict.fromkeys(k // length for k in plot_data.peaks)
        curves = {first.text(row): row * length + np.arange(length) for row in rows}
        if self.space.units:
            groups = [
                Group(name, n, *(self._scaled(part).ravel() for part in rest)) for name, n, *rest in plot_data.groups
            ]
            plot_data = replace(plot_data, groups=groups)
        unit = self._unit(0) if self.space.units and len(self._groups) == 1 else "Mean"
        return comparison_views(plot_data, along.ticks, curves, (along.title, unit))

    def _scaled(self, values: Array) -> Array:
        """In the shape of a sample, and in the units that a reader sees."""
        scales = np.array([unit.scale for unit in self.space.units] or [1.0])
        return np.asarray(values.reshape(self.space.shape) * scales.reshape(-1, *(1,) * (len(self.space.shape) - 1)))

    def _cells(self, plot_data: PlotData) -> dict[int, tuple[int, ...]]:
        return {row: tuple(map(int, np.unravel_index(k, self.space.shape))) for row, k in plot_data.numbered.items()}

    def _unit(self, row: int) -> str:
        return self.space.units[row].title(len(self._groups) > 1) if self.space.units else "Estimate"

    @cached_property
    def _groups(self) -> Sequence[Ints]:
        """The rows of the first axis that have one unit."""
        units = self.space.units
        groups = [np.flatnonzero([other == unit for other in units]) for unit in dict.fromkeys(units)]
        return groups or [np.arange(self.space.shape[0])]

    def _planes(self, plot_data: PlotData) -> View:
        *outer, down, across = self.space.axes
        estimate = self._scaled(plot_data.estimate)
        colouring = colouring_of(plot_data)
        found = colouring.values.reshape(self.space.shape)
        cells = self._cells(plot_data)
        drawn = []
        columns = planes.Scale(across.title, across.ticks)
        if outer:  # one image at each place on the outer axes that has a peak
            places = [cell[:-2] for cell in cells.values()] or [(0,) * len(outer)]
            scales = planes.Scale(down.title, down.ticks), columns
            for place in dict.fromkeys(places):
                peaks = {row: (cell[-2], cell[-1]) for row, cell in cells.items() if cell[:-2] == place}
                title = ", ".join(axis.text(i) for axis, i in zip(outer, place, strict=True))
                drawn.append(planes.Plane(estimate[place], found[place], peaks, scales, title, self._unit(place[0])))
        else:  # one image for each unit
            for rows in self._groups:
                peaks = {row: (int(np.searchsorted(rows, y)), x) for row, (y, x) in cells.items() if y in rows}
                scales = planes.Scale(down.title, down.ticks[rows]), columns
                drawn.append(planes.Plane(estimate[rows], found[rows], peaks, scales, "", self._unit(rows[0])))
        where = f", at each {' and '.join(axis.name for axis in outer)} with a peak" if outer else ""
        caption = (
            f"{colouring.caption}Elsewhere the estimate is in grey, by {down.name} and {across.name}{where}. "
            "Numbered rings are the peaks in the table."
        )
        draw = partial(planes.plot_planes, drawn, colouring)
        return View("image", draw, caption, planes.figure_size(drawn))

    def _channels(self, plot_data: PlotData) -> View:
        first, along = self.space.axes
        count, length = self.space.shape
        cells = self._cells(plot_data)
        rows = list(range(count))
        which = f"Each {first.name}"
        if count > _MOST_CHANNELS:
            best = np.fmax.reduce(plot_data.strength.reshape(count, length), axis=1)
            most = _MOST_CHANNELS if count <= 4 * _MOST_CHANNELS else _OF_VERY_MANY
            rows = sorted(list(dict.fromkeys([*(row for row, _ in cells.values()), *strongest(best, most)]))[:most])
            which = f"The {len(rows)} strongest of the {first.counted(count)}"
        values = [self._scaled(part) for part in (plot_data.estimate, plot_data.low, plot_data.high)]
        drawn = [
            channels.Channel(
                first.text(row),
                self._unit(row),
                (values[0][row], values[1][row], values[2][row]),
                plot_data.marks(slice(row * length, (row + 1) * length)),
                {number: x for number, (y, x) in cells.items() if y == row},
            )
            for group in self._groups
            for row in map(int, np.intersect1d(group, rows))
        ]
        # One reference value is a different line on each scale, unless it is zero.
        scale = self.space.units[0].scale if self.space.units else 1.0
        is_one = plot_data.reference == 0 or (plot_data.reference is not None and len(self._groups) == 1)
        reference = (plot_data.reference or 0.0) * scale if is_one else None
        draw = partial(channels.plot_channels, along.ticks, drawn, title=along.title, reference=reference)
        scales = "one scale for each type" if len(self._groups) > 1 else "one scale"
        caption = f"{which}, on {scales}. Numbers are the peaks in the table."
        return View("channels", draw, caption, channels.figure_size(drawn))

    def _topographies(self, plot_data: PlotData) -> list[View]:
        estimate = self._scaled(plot_data.estimate)
        found = (plot_data.direction != 0).reshape(self.space.shape)
        drawn = []
        for number, (row, *cell) in self._cells(plot_data).items():
            rows = next(group for group in self._groups if row in group)
            if (info := self.space.scalp(rows)) is not None:
                title = f"{number}: {self.name(plot_data.numbered[number])}"
                drawn.append(topography.Scalp(title, info, estimate[rows, *cell], found[rows, *cell], self._unit(row)))
        caption = "The estimate over the scalp at each peak in the table. White dots are the sensors found there."
        draw = partial(topography.plot_topographies, drawn)
        return [View("topomap", draw, caption, topography.figure_size(len(drawn)))] if drawn else []
