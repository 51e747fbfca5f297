"""A small panel for each channel, with its curve and its band."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Floats
from . import style
from .curve import draw_band
from .plot_data import Verdicts

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes


class Channel(NamedTuple):
    name: str
    unit: str  # channels with one unit share their scale
    band: tuple[Floats, Floats, Floats]  # the estimate, low and high
    marks: Verdicts
    peaks: Mapping[int, int]


def _columns(count: int) -> int:
    return min(8, int(np.ceil(np.sqrt(count))))


def _rows(channels: Sequence[Channel]) -> list[list[Channel]]:
    """A row has one unit, so that one scale at its left serves it."""
    columns = _columns(len(channels))
    groups = (list(group) for _, group in groupby(channels, lambda channel: channel.unit))
    return [group[start : start + columns] for group in groups for start in range(0, len(group), columns)]


def figure_size(channels: Sequence[Channel]) -> tuple[float, float]:
    return 8.0, 1.0 + len(_rows(channels)) * min(3.0, 5.6 / _columns(len(channels)))


def plot_channels(x: Floats, channels: Sequence[Channel], *, title: str, reference: float | None, ax: Axes) -> None:
    """`title` names the x axis."""
    columns = _columns(len(channels))
    small = columns > 3
    at = {i * columns + j: channel for i, row in enumerate(_rows(channels)) for j, channel in enumerate(row)}
    panels = style.cells(ax, list(at), columns, (0.08, 0.06, 0.02, 0.2 if small else 0.12))
    limits = {
        unit: style.value_limits(reference, *(part for one in channels if one.unit == unit for part in one.band))
        for unit in {channel.unit for channel in channels}
    }
    entries: dict[str, Artist] = {}
    for panel, (i, channel) in zip(panels, at.items(), strict=True):
        entries |= draw_band(
            panel,
            x,
            channel.band,
            marks=channel.marks,
            reference=reference,
            peaks=channel.peaks,
            limits=limits[channel.unit],
            weight=0.55 if small else 1.0,
        )
        font = 6.5 if small else 9
        panel.text(0.02, 1.02, style.plain(channel.name, 16), transform=panel.transAxes, fontsize=font + 1)
        # Ticks are slow to draw, so only the panels at the edges have them.
        shows_y = i % columns == 0
        shows_x = i + columns not in at
        panel.xaxis.set_visible(shows_x)
        panel.yaxis.set_visible(shows_y)
        panel.spines[["top", "right"]].set_visible(False)
        panel.spines[["left", "bottom"]].set(color=style.GREY, linewidth=0.5)
        panel.set_in_layout(shows_x or shows_y)
        if shows_x or shows_y:
            panel.tick_params(labelsize=font, length=2, pad=1)
            panel.locator_params(nbins=3 if small else 5)
            panel.set_xlabel(style.plain(title, 24), fontsize=font)
            panel.set_ylabel(style.plain(channel.unit, 24), fontsize=font)
    style.legend_above(ax, entries)
