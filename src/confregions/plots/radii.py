"""The radius of each model against its dimension."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats, Ints
from . import style

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

# Not the colours for above and below.
_COLOURS = (style.GREEN, style.PURPLE, style.INK, "#999933", "#7B4FA3", "#8C6D5A")


def plot_radii(
    families: Sequence[str],
    dimensions: Ints,
    radii: Floats,
    *,
    chosen: int,
    classical: float,
    unit: str,
    ax: Axes | None = None,
) -> Axes:
    """One line for each family. Radii far above the classical one are left out."""
    from matplotlib import ticker

    ax = style.axes(ax)
    top = 1.08 * min(max(radii[np.isfinite(radii)].max(), classical), 3 * max(classical, radii[chosen]))
    entries: dict[str, Artist] = {}
    for family, colour, marker in zip(dict.fromkeys(families), cycle(_COLOURS), cycle("osD^vP*")):
        models = np.flatnonzero((np.array(families) == family) & np.isfinite(radii))
        models = models[np.argsort(dimensions[models])]
        if np.any(radii[models] <= top):
            (entries[family],) = ax.plot(
                dimensions[models], radii[models], color=colour, marker=marker, markersize=4, lw=1
            )
    entries["classical ball"] = ax.axhline(classical, color=style.GREY, linestyle="--", linewidth=1)
    (entries["chosen"],) = ax.plot(
        dimensions[chosen], radii[chosen], "o", markersize=12, markerfacecolor="none", color=style.INK, mew=1.5
    )
    if dimensions.max() > 40:
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
        ax.set_xlim(0.8 * dimensions.min(), 1.3 * dimensions.max())
        if dimensions.max() < 1000:  # powers of ten alone would be too few to read by
            ax.xaxis.set_major_locator(ticker.FixedLocator([0, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]))
        ax.xaxis.set_major_formatter("{x:,.0f}")
    else:
        ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    ax.set_ylim(0, top)
    ax.set_xlabel("Dimension of the model")
    ax.set_ylabel(style.plain(f"RMS radius, in {unit}", 50))
    style.legend_above(ax, entries, columns=4)
    return ax
