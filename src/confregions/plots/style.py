"""What the plots share: colours, axes, legends, labels, and the colouring of images."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Array, Floats
from .plot_data import (
    ABOVE,
    BELOW,
    FAR_ABOVE,
    FAR_BELOW,
    FOUND,
    FOUND_ABOVE,
    FOUND_BELOW,
    MAYBE_ABOVE,
    MAYBE_BELOW,
    NEGLIGIBLE,
)

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable


# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
BLUE = "#0072B2"
SKY = "#56B4E9"
VERMILION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"

INK = "#1C2430"
GREY = "#7A8494"
BAND = "#B9C0CB"
_GREYS = ("#4A4A4A", "#F0F0F0")  # the range of an image; white is kept for what is outside the mask

# Warm is above and cool is below, and darker is the stronger claim. The markers still differ when printed in grey.
COLOURS = {
    FOUND_ABOVE: ORANGE,
    ABOVE: VERMILION,
    FAR_ABOVE: "#8A1C00",
    FOUND_BELOW: SKY,
    BELOW: BLUE,
    FAR_BELOW: "#00306B",
    FOUND: PURPLE,
    MAYBE_ABOVE: "#F7E6B0",
    MAYBE_BELOW: "#C9E6F7",
    NEGLIGIBLE: "#8FD9B6",  # light, or it would pass for grey
}
MARKERS = {
    FOUND_ABOVE: "o",
    ABOVE: "^",
    FAR_ABOVE: "D",
    FOUND_BELOW: "s",
    BELOW: "v",
    FAR_BELOW: "d",
    NEGLIGIBLE: "P",
    FOUND: "X",
    MAYBE_ABOVE: "h",
    MAYBE_BELOW: "p",
}

# A box keeps a number legible. A halo would too, but it turns the text of an SVG into shapes.
_NUMBER: dict[str, Any] = {
    "fontsize": "small",
    "fontweight": "bold",
    "color": INK,
    "bbox": {"boxstyle": "round,pad=0.08", "facecolor": "white", "alpha": 0.8, "linewidth": 0},
}


def axes(ax: Axes | None, size: tuple[float, float] = (8.0, 4.0)) -> Axes:
    """`ax`, or the axes of a new pyplot figure."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(text: object, most: int = 80) -> str:
    """A label on one line, in which `$` starts no formula."""
    line = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    return (line if len(line) <= most else f"{line[: most - 1]}…").replace("$", r"\$")


def legend_above(ax: Axes, entries: Mapping[str, Artist], columns: int = 5) -> None:
    labels = list(map(plain, entries))
    if sum(len(label) + 8 for label in labels) > 110:
        columns = 3 if max(map(len, labels)) < 28 else 2
    ax.legend(
        list(entries.values()),
        labels,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        fontsize="small",
        borderaxespad=0.2,
        columnspacing=1.4,
    )


def value_limits(*values: Floats | float | None) -> tuple[float, float]:
    """A range that holds all the finite values, with a margin."""
    numbers = np.hstack([part for part in values if part is not None])
    finite = numbers[np.isfinite(numbers)]
    low = float(finite.min()) if finite.size else 0.0
    high = float(finite.max()) if finite.size else 0.0
    margin = 0.06 * (high - low) or 0.06 * abs(high) or 1.0
    return low - margin, high + margin


def number(ax: Axes, row: int | str, x: float, y: float, rise: float = 7) -> None:
    """Write beside a point the number of its row in the table."""
    where = {"textcoords": "offset points", "ha": "center", "va": "bottom" if rise > 0 else "top"}
    ax.annotate(str(row), (x, y), (0, rise), **where, **_NUMBER).set_in_layout(False)  # type: ignore[arg-type]


def numbers_apart(ax: Axes, points: Mapping[int, Floats], gap: float) -> None:
    """Number each point by a short line, in the direction that has most room. `gap` is in the units of the axes."""
    angles = np.radians([90, 45, 135, 0, 180, 270, 315, 225])
    steps = gap * np.column_stack([np.cos(angles), np.sin(angles)])
    taken = list(points.values())
    line = {"arrowstyle": "-", "linewidth": 0.6, "color": "black", "shrinkA": 0, "shrinkB": 1}
    for row, point in points.items():
        places = point + np.vstack([steps, 1.8 * steps])
        room = np.linalg.norm(places[:, None] - taken, axis=2).min(axis=1)
        taken.append(places[np.minimum(room, 0.99 * gap).argmax()])
        how = {"ha": "center", "va": "center", "arrowprops": line, **_NUMBER}
        ax.annotate(str(row), tuple(point), tuple(taken[-1]), **how).set_in_layout(False)


def ring(ax: Axes, x: float, y: float) -> None:
    from matplotlib.patheffects import withStroke

    halo = [withStroke(linewidth=2, foreground="white")]
    ax.plot(x, y, "o", markersize=10, fillstyle="none", color="black", markeredgewidth=0.9, path_effects=halo)


def cells(ax: Axes, at: Sequence[int], columns: int, margins: tuple[float, float, float, float]) -> list[Axes]:
    """Panels `at` some cells of a grid, in place of `ax`. `margins` are left, bottom, right and top, as shares."""
    ax.set_axis_off()
    rows = max(at) // columns + 1
    left, bottom, right, top = margins
    size = (1 - left - right) / columns, (1 - bottom - top) / rows
    corners = (((i % columns + left) / columns, 1 - (i // columns + 1 - bottom) / rows) for i in at)
    return [ax.inset_axes((*corner, *size)) for corner in corners]


def greys(values: Array, ends: tuple[str, str] = _GREYS) -> ScalarMappable:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LinearSegmentedColormap, Normalize

    known = values[np.isfinite(values)]
    # A few extreme values would leave the rest one flat grey.
    least, most = np.quantile(known, [0.005, 0.995]) if known.size else (0.0, 1.0)
    if least < 0 < most:  # then zero has the same grey in every panel
        most = max(most, -least)
        least = -most
    return ScalarMappable(Normalize(least, most), LinearSegmentedColormap.from_list("greys", ends))


def colour_bar(ax: Axes, scale: ScalarMappable, label: str, box: tuple[float, float, float, float]) -> None:
    bar = ax.figure.colorbar(scale, cax=ax.inset_axes(box), extend="both")
    bar.set_label(plain(label), fontsize="small")
    bar.ax.tick_params(labelsize="small")


def class_legend(ax: Axes, class_names: Mapping[int, str]) -> None:
    from matplotlib.patches import Patch

    if class_names:
        legend_above(ax, {name: Patch(color=COLOURS[kind]) for kind, name in class_names.items()})
