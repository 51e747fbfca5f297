"""The groups' mean curves, above the statistic's curve with its threshold and its clusters."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Floats
from ..engine.groups import Group
from . import style
from .curve import MOST_POINTS, name_ticks, runs
from .plot_data import ABOVE, FOUND_ABOVE, Statistic, Verdicts

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

# Blue and red mean a direction in every figure, so groups have other colours, and dashes for print in grey.
_GROUPS = ("#1C2430", "#009E73", "#B5527F", "#A87400", "#5B4BB5", "#7A8494", "#1B8A9E", "#7A4A21")
_DASHES = ("-", (0, (5, 1.2)), (0, (1.5, 1)), (0, (5, 1, 1, 1)))


class Comparison(NamedTuple):
    """One curve, such as a channel's."""

    name: str
    groups: Sequence[Group]
    statistic: Statistic
    marks: Verdicts
    peaks: Mapping[int, int]  # by their number in the table
    notes: Mapping[int, str]  # to write beside those numbers


def _columns(count: int) -> int:
    return min(count, 3 if count <= 9 else 4) if count != 4 else 2


def figure_size(curves: Sequence[Comparison]) -> tuple[float, float]:
    if len(curves) == 1:
        return 8.0, 5.6 if curves[0].groups else 3.8
    return 8.0, 0.9 + -(-len(curves) // _columns(len(curves))) * (3.0 if curves[0].groups else 1.9)


def plot_comparisons(
    x: Floats,
    curves: Sequence[Comparison],
    *,
    titles: tuple[str, str],
    effect: str = "",
    label: Callable[[int], str] | None = None,
    ax: Axes,
) -> None:
    """`titles` are those of x and of the groups' values. `label` names the points of `x`."""
    is_alone = len(curves) == 1
    columns = _columns(len(curves))
    margins = (0.075, 0.085, 0.01, 0.01) if is_alone else (0.2, 0.11, 0.02, 0.1)
    is_whole = is_alone and not curves[0].groups
    cells = [ax] if is_whole else style.cells(ax, range(len(curves)), columns, margins)
    of_groups: dict[str, Artist] = {}
    of_statistic: dict[str, Artist] = {}
    lines = [line for curve in curves for line in (curve.statistic.values, *curve.statistic.thresholds)]
    limits = style.value_limits(0.0, *lines)
    for i, (cell, curve) in enumerate(zip(cells, curves, strict=True)):
        panels = [cell]
        if curve.groups:
            cell.set_axis_off()
            panels = [cell.inset_axes((0, bottom, 1, 0.47)) for bottom in (0.53, 0)]
            of_groups |= _draw_groups(panels[0], x, curve.groups)
            panels[0].tick_params(labelbottom=False)
            panels[0].set_ylabel(style.plain(titles[1], 24) if i % columns == 0 else "")
        of_statistic |= _draw_statistic(panels[-1], x, curve, limits)
        panels[-1].set_ylabel(style.plain(curve.statistic.title) if i % columns == 0 else "")
        panels[-1].set_xlabel(style.plain(titles[0]) if i + columns >= len(curves) else "")
        panels[0].set_title(style.plain(curve.name, 24), fontsize="small", loc="left", pad=3, y=1)
        for panel in panels:
            panel.spines[["top", "right"]].set_visible(False)
            panel.tick_params(labelsize="medium" if is_alone else "x-small")
            if np.ptp(x):
                panel.set_xlim(x.min(), x.max())
            if label is not None:
                name_ticks(panel, x, label)
    if is_alone:
        # The sign of t depends on which group is taken from which.
        is_signed = (curves[0].statistic.values < 0).any() or curves[0].marks.keys() & {ABOVE, FOUND_ABOVE}
        notes = style.plain(effect) if is_signed else "", "" if curves[0].marks else "Nothing was found"
        note = ". ".join(filter(None, notes))
        panels[-1].text(0.01, 0.99, note, transform=panels[-1].transAxes, va="top", fontsize="small")
    style.legend_above(ax, of_groups | of_statistic)


def _draw_groups(ax: Axes, x: Floats, groups: Sequence[Group]) -> dict[str, Artist]:
    entries: dict[str, Artist] = {}
    for i, (name, n, mean, spread) in enumerate(groups):
        colour = _GROUPS[i % len(_GROUPS)]
        is_long = len(x) > MOST_POINTS
        ax.fill_between(x, mean - spread, mean + spread, color=colour, alpha=0.16, linewidth=0, rasterized=is_long)
        (line,) = ax.plot(x, mean, color=colour, linewidth=1.4, linestyle=_DASHES[i % len(_DASHES)])
        entries[f"{name}: mean ± SD, n = {n}"] = line
    return entries


def _draw_statistic(ax: Axes, x: Floats, curve: Comparison, limits: tuple[float, float]) -> dict[str, Artist]:
    from matplotlib.patches import Patch

    bottom, top = limits
    room = 0.1 * (top - bottom)  # for the numbers
    statistic = curve.statistic
    values = statistic.values.clip(bottom, top)  # without any spread, t is infinite
    entries: dict[str, Artist] = {}
    ax.axhline(0, color=style.GREY, linewidth=0.6)
    base = np.zeros(len(x))
    for threshold in statistic.thresholds:
        (entries[statistic.threshold_title],) = ax.plot(x, threshold, "--", color=style.INK, linewidth=0.8)
        is_beyond = (values * threshold > 0) & (np.abs(values) >= np.abs(threshold))
        base[is_beyond] = threshold[is_beyond]
    for kind, (name, mask) in curve.marks.items():
        colour = style.COLOURS[kind]
        ax.fill_between(x, base, values, mask.tolist(), color=colour, linewidth=0, rasterized=len(x) > MOST_POINTS)
        # The stripe shows the extent, and keeps the shortest run visible.
        order = np.argsort(x)
        stripes = runs(x[order], mask[order])
        ax.broken_barh(stripes, (0, 1), transform=ax.get_xaxis_transform(), color=colour, alpha=0.13, linewidth=0.5)
        entries[name] = Patch(color=colour)
    ax.plot(x, values, color=style.INK, linewidth=1.2)
    for row, k in curve.peaks.items():
        text = f"{row}: {curve.notes[row]}" if row in curve.notes else row
        style.number(ax, text, x[k], values[k], 3 if values[k] >= 0 else -4)
    ax.set_ylim(bottom - room * (bottom < -0.1 * top), top + 1.5 * room)
    return entries
