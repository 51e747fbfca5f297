"""Each coordinate's effect against its p-value (a volcano plot), or against its mean level (an MA plot)."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats, Ints
from . import style
from .plot_data import PlotData

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

SIZE = (8.0, 4.6)
_GRID = 300  # cells along each axis; of the many points of one class in a cell, only one is drawn


def plot_volcano(plot_data: PlotData, names: Mapping[int, str], ax: Axes) -> None:
    """`names` label some of the coordinates."""
    assert plot_data.pvalue is not None
    estimate = plot_data.estimate
    reference = plot_data.reference
    with np.errstate(divide="ignore"):
        height = -np.log10(plot_data.pvalue)
    height = np.minimum(height, 1.05 * height[np.isfinite(height)].max(initial=1))  # p = 0 goes on top
    known = np.isfinite(estimate + height)
    entries = _scatter(ax, estimate, height, plot_data)
    if reference is not None:
        ax.axvline(reference, color=style.GREY, linewidth=0.8, linestyle="--")
    top = 1.08 * height[known].max(initial=1)
    shown = {k: name for k, name in names.items() if known[k]}
    limits = _write_names(ax, shown, estimate, height, reference, top)
    ax.set(xlim=limits, ylim=(-0.02 * top, top), xlabel=plot_data.titles[1], ylabel="−log₁₀ p, uncorrected")
    style.legend_above(ax, entries)


def plot_ma(plot_data: PlotData, ax: Axes) -> None:
    """A cloud that bends away from the reference shows that the samples need normalising."""
    assert plot_data.levels is not None
    entries = _scatter(ax, plot_data.levels, plot_data.estimate, plot_data)
    if plot_data.reference is not None:
        ax.axhline(plot_data.reference, color=style.GREY, linewidth=0.8, linestyle="--")
    ax.set(xlabel=plot_data.titles[0], ylabel=plot_data.titles[1])
    style.legend_above(ax, entries)


def _scatter(ax: Axes, x: Floats, y: Floats, plot_data: PlotData) -> dict[str, Artist]:
    """Returns the legend's entries."""
    known = np.isfinite(x + y)
    entries: dict[str, Artist] = {}
    for kind, label in {0: "not significant", **plot_data.class_names}.items():
        drawn = np.flatnonzero(known & (plot_data.classes == kind))
        is_crowd = len(drawn) > 100 or (not kind and known.sum() > 300)
        drawn = drawn[_distinct(x[drawn], y[drawn])]
        (entries[label],) = ax.plot(
            x[drawn],
            y[drawn],
            style.MARKERS.get(kind, "o"),
            color=style.COLOURS.get(kind, style.BAND),
            markersize=(3.5 if kind else 2.5) if is_crowd else 5.5,
            markeredgewidth=0,
        )
    return entries


def _write_names(
    ax: Axes, names: Mapping[int, str], estimate: Floats, height: Floats, reference: float | None, top: float
) -> list[float]:
    """Write the names in a column at each side, where they hide nothing. Returns x limits with room for them."""
    left, right = style.value_limits(estimate, reference)
    room = 0.2 * (right - left)
    middle = reference or 0.0
    limits = [left, right]
    for side, edge in enumerate((left, right)):
        named = sorted((k for k in names if (estimate[k] > middle) == side), key=lambda k: -height[k])
        if named:
            limits[side] += room if side else -room
        y = top
        for i, k in enumerate(named):
            # Level with its point if it can be, but below the last name and with room for those that follow.
            y = max(min(height[k], y - 0.05 * top), 0.05 * top * (len(named) - i))
            ax.annotate(
                style.plain(names[k], 18),
                (estimate[k], height[k]),
                (edge, y),
                arrowprops={"arrowstyle": "-", "color": style.GREY, "linewidth": 0.5, "relpos": (1 - side, 0.5)},
                ha="left" if side else "right",
                va="center",
                fontsize="x-small",
            )
    return limits


def _distinct(x: Floats, y: Floats) -> Ints:
    """One of the points in each small cell, which keeps a figure of a million points light."""
    if len(x) < 2000:
        return np.arange(len(x))
    across, up = (np.rint((values - values.min()) / (np.ptp(values) or 1) * _GRID) for values in (x, y))
    return np.unique(across * (_GRID + 1) + up, return_index=True)[1]
