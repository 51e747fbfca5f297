"""Named coordinates, each with its interval."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from . import style
from .plot_data import Verdicts

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

_LANE = 0.03  # of the width, for each column of marks


class Rows(NamedTuple):
    names: Sequence[object]
    band: Sequence[Floats]  # the estimate, low and high
    marks: Verdicts
    reference: float | None = 0.0
    title: str = "Estimate"

    def at(self, places: Ints) -> Rows:
        names = [self.names[i] for i in places]
        marks = {kind: (label, mask[places]) for kind, (label, mask) in self.marks.items()}
        return self._replace(names=names, band=[part[places] for part in self.band], marks=marks)


def figure_size(n_rows: int) -> tuple[float, float]:
    return 8.0, 1.4 + 0.24 * n_rows


def plot_forest(rows: Rows, ax: Axes) -> None:
    """Draw one row for each name, the first on top, with its marks as symbols in the right margin."""
    style.legend_above(ax, _draw_rows(ax, rows, style.value_limits(*rows.band, rows.reference)))


def page_size(n_rows: int) -> tuple[float, float]:
    return 8.0, 1.1 + 0.075 * n_rows


def plot_forest_in_columns(rows: Rows, ax: Axes) -> None:
    """Many rows, in two columns on one scale."""
    limits = style.value_limits(*rows.band, rows.reference)
    _, height = page_size(len(rows.names))
    panels = style.cells(ax, range(2), 2, (0.42, 0.5 / height, 0.06, 0))
    entries: dict[str, Artist] = {}
    for panel, half in zip(panels, np.array_split(np.arange(len(rows.names)), 2), strict=True):
        entries |= _draw_rows(panel, rows.at(half), limits, most_letters=27)
        panel.spines["top"].set_visible(False)
        panel.tick_params(axis="y", labelsize=7)
        panel.xaxis.label.set_fontsize("small")
        for line in panel.lines:
            line.set_markersize(3.5)
    style.legend_above(ax, entries)


def _draw_rows(ax: Axes, shown: Rows, limits: tuple[float, float], most_letters: int = 44) -> dict[str, Artist]:
    """Returns the legend's entries."""
    names, (estimate, low, high), marks, reference, title = shown
    left, right = limits
    rows = np.arange(len(names))
    bars = ax.hlines(rows, np.clip(low, left, right), np.clip(high, left, right), color=style.BAND, linewidth=2.5)
    for unbounded, edge, arrow in ((np.isneginf(low), left, "<"), (np.isposinf(high), right, ">")):
        if unbounded.any():
            ax.plot(np.full(unbounded.sum(), edge), rows[unbounded], arrow, color=style.BAND, clip_on=False)
    (points,) = ax.plot(estimate, rows, "o", color=style.INK, markersize=5)
    if reference is not None:
        ax.axvline(reference, color=style.GREY, linewidth=0.8, linestyle="--")

    entries: dict[str, Artist] = {"Estimate": points}
    if not np.isnan(low).all():
        entries["Simultaneous interval"] = bars
    for lane, (kind, (label, mask)) in enumerate(marks.items()):
        marked = rows[np.asarray(mask, dtype=bool)]
        across = np.full(len(marked), 1 + _LANE * (lane + 1))
        (entries[label],) = ax.plot(
            across,
            marked,
            style.MARKERS[kind],
            color=style.COLOURS[kind],
            markersize=4.5,
            transform=ax.get_yaxis_transform(),
            clip_on=False,
        )
    ax.text(1 + _LANE * (len(marks) + 0.4), 0.5, " ", transform=ax.transAxes)  # so that a layout leaves them room
    ax.spines["right"].set(visible=bool(marks), color=style.BAND)  # what lies beyond it is not on the scale
    ax.set(xlim=(left, right), xlabel=style.plain(title))
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.set_yticks(rows, [style.plain(name, most_letters) for name in names], fontsize="small")
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="y", color="#EEF1F4")
    ax.set_axisbelow(True)
    return entries
