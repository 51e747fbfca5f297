"""Each coordinate's effect against its p-value."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats, Ints
from . import style

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

SIZE = (8.0, 4.6)
_GRID = 300  # cells along each axis; of the many points of one class in a cell, only one is drawn


def plot_volcano(
    estimate: Floats,
    pvalue: Floats,
    classes: Ints,
    *,
    class_names: Mapping[int, str],
    names: Mapping[int, str],
    reference: float | None,
    ax: Axes | None = None,
) -> Axes:
    """`names` label some of the coordinates."""
    ax = style.axes(ax, SIZE)
    with np.errstate(divide="ignore"):
        height = -np.log10(pvalue)
    height = np.minimum(height, 1.05 * height[np.isfinite(height)].max(initial=1))  # p = 0 goes on top
    known = np.isfinite(estimate + height)
    entries: dict[str, Artist] = {}
    for kind, label in {0: "not significant", **class_names}.items():
        drawn = np.flatnonzero(known & (classes == kind))
        drawn = drawn[_distinct(estimate[drawn], height[drawn])]
        (entries[label],) = ax.plot(
            estimate[drawn],
            height[drawn],
            style.MARKERS.get(kind, "o"),
            color=style.COLOURS.get(kind, style.BAND),
            markersize=5.5 if kind or known.sum() < 300 else 2.5,
            markeredgewidth=0,
        )
    if reference is not None:
        ax.axvline(reference, color=style.GREY, linewidth=0.8, linestyle="--")
    top = 1.08 * height[known].max(initial=1)
    shown = {k: name for k, name in names.items() if known[k]}
    limits = _write_names(ax, shown, estimate, height, reference, top)
    ax.set(xlim=limits, ylim=(-0.02 * top, top), xlabel="Estimate", ylabel="−log₁₀ p, uncorrected")
    style.legend_above(ax, entries)
    return ax


def _write_names(
    ax: Axes, names: Mapping[int, str], estimate: Floats, height: Floats, reference: float | None, top: float
) -> list[float]:
    """Write the names in a column at each side, where they hide nothing. Returns x limits with room for them."""
    left, right = style.value_limits(estimate, np.array([reference], dtype=float))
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
