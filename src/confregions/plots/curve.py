"""A curve with its simultaneous band."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Bools, Floats
from . import style
from .plot_data import Verdicts

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

MOST_POINTS = 3000  # more than a plot has pixels across
_LANE = 0.035  # of the height, for each row of marks


def plot_curve(
    x: Floats,
    band: Sequence[Floats],
    *,
    marks: Verdicts,
    label: Callable[[int], str] | None = None,
    titles: tuple[str, str] = ("", ""),
    reference: float | None = 0.0,
    peaks: Mapping[int, int] | None = None,
    ax: Axes,
) -> None:
    """Draw the estimate, low and high of `band`, with `marks` as runs along the bottom.

    `label` names the points of `x`, `titles` name the axes, and `peaks` number some points.
    """
    entries = draw_band(ax, x, band, marks=marks, reference=reference, peaks=peaks)
    if label is not None:
        name_ticks(ax, x, label)
    ax.set(xlabel=style.plain(titles[0]), ylabel=textwrap.fill(style.plain(titles[1]), 42, break_long_words=False))
    style.legend_above(ax, entries)


def draw_band(
    ax: Axes,
    x: Floats,
    band: Sequence[Floats],
    *,
    marks: Verdicts,
    reference: float | None,
    peaks: Mapping[int, int] | None = None,
    limits: tuple[float, float] | None = None,
    weight: float = 1.0,
) -> dict[str, Artist]:
    """Draw into `ax`, and return the entries for a legend. `weight` scales the lines, for small panels."""
    for row, k in (peaks or {}).items():
        value = band[0][k]
        style.number(ax, row, x[k], value, 3 if value >= (reference or 0) else -4)
    order = np.argsort(x, kind="stable")
    x, estimate, low, high = (np.asarray(part, dtype=float)[order] for part in (x, *band))
    # Neighbours that share a pixel are drawn by their extremes, so the band never looks narrower than it is.
    pixel = np.arange(len(x)) if len(x) <= MOST_POINTS else (x - x[0]) * MOST_POINTS // (np.ptp(x) or 1)
    starts = np.flatnonzero(np.diff(pixel, prepend=-1))
    at = x[starts]
    low = np.fmin.reduceat(low, starts)
    high = np.fmax.reduceat(high, starts)
    least = np.fmin.reduceat(estimate, starts)
    most = np.fmax.reduceat(estimate, starts)

    bottom, top = limits or style.value_limits(least, most, low, high, reference)
    step = _LANE / weight
    lanes = step * len(marks) + 0.01 * bool(marks)
    # An infinite bound runs to the edge.
    low = np.clip(low, bottom, top)
    high = np.clip(high, bottom, top)
    area = ax.fill_between(at, low, high, color=style.BAND, alpha=0.7, linewidth=0)
    if len(starts) < len(x):
        (line,) = ax.plot(np.repeat(at, 2), np.column_stack([least, most]).ravel(), color=style.INK, linewidth=0.6)
    else:
        marker = "." if len(x) <= 40 and weight == 1 else ""
        (line,) = ax.plot(at, least, color=style.INK, linewidth=1.3 * weight, marker=marker)
    # A point between two missing ones has no area to fill.
    known = np.pad(~np.isnan(low + high), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]
    if alone.any():
        ax.vlines(at[alone], low[alone], high[alone], color=style.BAND)
        ax.plot(at[alone], least[alone], ".", color=style.INK)
    if reference is not None:
        ax.axhline(reference, color=style.GREY, linewidth=0.8 * weight, linestyle="--")

    entries: dict[str, Artist] = {"Estimate": line}
    if known.any():
        entries["Simultaneous band"] = area
    for lane, (kind, (label, mask)) in enumerate(marks.items()):
        stretches = runs(at, np.logical_or.reduceat(mask[order], starts))
        entries[label] = ax.broken_barh(
            stretches,
            (lanes - step * (lane + 1), 0.55 * step),
            transform=ax.get_xaxis_transform(),
            color=style.COLOURS[kind],
            linewidth=0.6,  # keeps the shortest run visible
        )
    ax.set_ylim(bottom - (top - bottom) * lanes / (1 - lanes), top)
    if x[-1] > x[0]:
        ax.set_xlim(x[0] - 0.005 * np.ptp(x), x[-1] + 0.005 * np.ptp(x))
    return entries


def runs(x: Floats, mask: Bools) -> list[tuple[float, float]]:
    """The left edge and the width of each run; a point reaches halfway to its neighbours."""
    edges = np.concatenate([x[:1], (x[1:] + x[:-1]) / 2, x[-1:]])
    left, right = edges[np.flatnonzero(np.diff(mask, prepend=False, append=False))].reshape(-1, 2).T
    return list(zip(left.tolist(), (right - left).tolist(), strict=True))


def name_ticks(ax: Axes, x: Floats, label: Callable[[int], str]) -> None:
    shown = np.argsort(x, kind="stable")[:: -(-len(x) // 12)]
    names = [style.plain(label(int(i)), 24) for i in shown]
    if sum(len(name) + 2 for name in names) > 90:
        ax.set_xticks(x[shown], names, rotation=35, ha="right", rotation_mode="anchor")
    else:
        ax.set_xticks(x[shown], names)
