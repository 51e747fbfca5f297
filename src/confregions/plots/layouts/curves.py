"""The layout of points along a curve."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from .. import comparison
from ..curve import MOST_POINTS, plot_curve
from ..plot_data import PlotData
from .base import Layout, Regions, View

MOST_CURVES = 12  # that each get a panel
_MOST_NOTES = 4  # in one panel; more would overlap


@dataclass(frozen=True, eq=False)
class Curve(Layout):
    x: Floats | None = None  # where the names are positions
    title: str = ""  # of the axis
    noun = "point"
    groups = "runs of points"
    is_painted = False

    def parts(self, members: Ints) -> Ints:
        return np.cumsum(np.diff(members, prepend=0) > 1)

    def pairs(self, members: Ints) -> tuple[Ints, Ints]:
        before = np.flatnonzero(np.diff(members) == 1)
        return before, before + 1

    def extents(self, regions: Regions) -> dict[str, Any]:
        names = self.space.names
        first, last = regions.ends(regions.members)
        return {"first": first, "last": last} if names is None else {"first": names[first], "last": names[last]}

    def spans(self, regions: Regions) -> dict[str, Any]:
        ends = zip(*regions.ends(regions.members), strict=True)
        return {"run": [f"{self.name(first)} to {self.name(last)}" for first, last in ends]}

    def views(self, plot_data: PlotData) -> list[View]:
        """A test has no intervals, so its statistic comes first."""
        points = np.arange(self.space.size)
        x = points.astype(np.float64) if self.x is None else self.x
        label = self.name if self.x is None and self.space.names is not None else None
        draw = partial(
            plot_curve,
            x,
            (plot_data.estimate, plot_data.low, plot_data.high),
            marks=plot_data.marks(),
            label=label,
            reference=plot_data.reference,
            peaks=plot_data.numbered,
            titles=(self.title, self.title_of(plot_data)),
        )
        curve = View("curve", draw, "The estimate. Numbers are the peaks in the table.")
        unit = self.space.units[0].stored if self.space.units else ""
        comparisons = comparison_views(plot_data, x, {"": points}, (self.title, unit or "Mean"), label)
        if np.isnan(plot_data.low).all() and comparisons:
            return [*comparisons, curve._replace(is_reported=not plot_data.groups)]
        return [curve._replace(caption="Numbers are the peaks in the table."), *comparisons]


def comparison_views(
    plot_data: PlotData,
    x: Floats,
    curves: Mapping[str, Ints],
    titles: tuple[str, str],
    label: Callable[[int], str] | None = None,
) -> list[View]:
    """`curves` are the coordinates of each panel, in rising order, by its name."""
    statistic = plot_data.tested or plot_data.statistic
    if statistic is None or not curves or len(x) > 100 * MOST_POINTS:
        return []
    if statistic.values is plot_data.estimate and not plot_data.groups:  # the band's figure has it all
        return []
    drawn = []
    for name, at in curves.items():
        peaks = {row: int(np.searchsorted(at, k)) for row, k in plot_data.numbered.items() if k in at}
        notes = {}
        if plot_data.cluster_pvalue is not None:
            pvalues = {row: plot_data.cluster_pvalue[at[i]] for row, i in peaks.items()}
            notes = {row: f"p = {p:.2g}" for row, p in list(pvalues.items())[: _MOST_NOTES // len(curves)] if p < 1}
        groups = [group._replace(mean=group.mean[at], spread=group.spread[at]) for group in plot_data.groups]
        drawn.append(comparison.Comparison(name, groups, statistic.at(at), plot_data.marks(at), peaks, notes))
    caption = f"The curve of {statistic.title}, shaded where something was found. Numbers are the peaks in the table."
    if plot_data.groups:
        caption += (
            " Above it is each group's mean, with no adjustment for other terms, in a band of one standard deviation "
            "between its independent samples. Those bands describe the data, and are not confidence bands."
        )
    draw = partial(comparison.plot_comparisons, x, drawn, titles=titles, effect=plot_data.titles[1], label=label)
    return [View("statistic", draw, caption, comparison.figure_size(drawn))]
