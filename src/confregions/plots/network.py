"""The edges that were found, drawn as chords between nodes on a circle."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Ints
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIZE = (8.0, 7.0)
MOST_NAMES = 100


def plot_chords(names: Sequence[str], ends: Ints, classes: Ints, *, class_names: Mapping[int, str], ax: Axes) -> None:
    """`ends` has a row of two places among `names` for each edge."""
    from matplotlib.collections import LineCollection

    ax.set(xlim=(-1.6, 1.6), ylim=(-1.6, 1.6), aspect="equal")
    ax.set_axis_off()
    angles = np.pi / 2 - 2 * np.pi * (np.arange(len(names)) + 0.5) / len(names)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    # Bézier curves, which bend less towards the centre the shorter they are.
    first = points[ends[:, :1]]
    second = points[ends[:, 1:]]
    along = np.linspace(0, 1, 16)[:, None]
    curves = (1 - along) ** 2 * first + 0.5 * along * (1 - along) * (first + second) + along**2 * second
    colours = [style.COLOURS[kind] for kind in classes]
    is_dense = len(ends) > 300
    width = 0.4 if is_dense else 1.3
    ax.add_collection(LineCollection(list(curves), colors=colours, linewidths=width, alpha=0.8, rasterized=is_dense))
    degrees = np.bincount(ends.ravel(), minlength=len(names))
    sizes = (6 + 50 * degrees / degrees.max()) * min(1, 60 / len(names))
    ax.scatter(points[:, 0], points[:, 1], s=sizes, color=style.INK, zorder=3)
    # Where names would overlap, each arc shows that of its node with the most edges.
    for arc in np.array_split(np.arange(len(names)), min(len(names), MOST_NAMES)):
        node = arc[degrees[arc].argmax()]
        is_right = points[node, 0] >= 0
        ax.text(
            1.05 * points[node, 0],
            1.05 * points[node, 1],
            style.plain(names[node], 24),
            rotation=np.degrees(angles[node]) + (0 if is_right else 180),
            rotation_mode="anchor",
            ha="left" if is_right else "right",
            va="center",
            fontsize=8 if len(names) < 50 else 6,
        )
    style.class_legend(ax, class_names)
