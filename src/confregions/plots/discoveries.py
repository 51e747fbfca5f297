"""How many of the strongest coordinates are surely real."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Ints
from . import style

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

_MOST_POINTS = 1500


def plot_discoveries(curves: Mapping[str, Ints], nouns: str, ax: Axes | None = None) -> Axes:
    """Each curve has the bound for the strongest 1, 2, ... coordinates. They end soon after their last rise."""
    from matplotlib.ticker import MaxNLocator

    ax = style.axes(ax)
    total = max(map(len, curves.values()))
    last = min(total, max(10, *(int(1.3 * (np.argmax(real) + 1)) for real in curves.values())))
    sizes = np.unique(np.linspace(0, last, _MOST_POINTS).round().astype(np.intp))
    entries: dict[str, Artist] = {}
    lines = ({"color": style.INK, "zorder": 3}, {"color": style.GREY})
    for (label, real), line in zip(curves.items(), lines, strict=False):
        (entries[label],) = ax.plot(sizes, np.append(0, real)[sizes], **line)  # type: ignore[arg-type]
    top = 1.15 * max(1, *(int(real.max()) for real in curves.values()))
    (entries["if all were real"],) = ax.plot([0, last], [0, last], color=style.GREY, linewidth=0.8, linestyle="--")
    ax.set(xlim=(0, last), ylim=(-0.02 * top, top), xlabel=f"The strongest {nouns}", ylabel="Real effects, at least")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True))
    style.legend_above(ax, entries)
    return ax
