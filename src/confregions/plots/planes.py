"""Two-dimensional images with labelled axes, such as channel × time, coloured by what was found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Array, Floats
from . import style
from .colouring import Colouring

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

_MOST_NAMES = 70
_MOST_PIXELS = 1000  # along one side


class Scale(NamedTuple):
    """One axis of an image."""

    title: str
    ticks: Array  # a number or a name for each row or column


class Plane(NamedTuple):
    estimate: Floats
    found: Floats  # the values of a `Colouring`
    peaks: Mapping[int, tuple[int, int]]  # by their number in the table
    scales: tuple[Scale, Scale] | None = None  # of the rows and of the columns; None for a bare matrix
    title: str = ""
    unit: str = "Estimate"
    is_matrix: bool = False  # its rows and columns are the same things, from the top left


def figure_size(planes: Sequence[Plane]) -> tuple[float, float]:
    return 8.0, 0.5 + sum(_heights(planes))


def _columns(planes: Sequence[Plane]) -> int:
    return 2 if len(planes) > 3 else 1


def _heights(planes: Sequence[Plane]) -> list[float]:
    """Of each row of panels, in inches. Names need a line each."""
    if planes[0].is_matrix:
        return [7.0]
    least = 3.5 if len(planes) == 1 else 2.3
    names = [len(plane.estimate) if plane.scales and _are_names(plane.scales[0].ticks) else 0 for plane in planes]
    return [max(least, 0.8 + 0.105 * min(count, _MOST_NAMES)) for count in names[:: _columns(planes)]]


def _are_names(ticks: Array) -> bool:
    return ticks.dtype.kind not in "iuf"


def plot_planes(planes: Sequence[Plane], colouring: Colouring, ax: Axes) -> None:
    ax.set_axis_off()
    columns = _columns(planes)
    heights = _heights(planes)
    tops = 1 - np.cumsum([0, *heights]) / sum(heights)
    inch = 1 / sum(heights)
    for i, plane in enumerate(planes):
        row = i // columns
        above = 0.28 if plane.title else 0.05
        left = i % columns / columns + 0.07
        width = 1 / columns - 0.19
        panel = ax.inset_axes((left, tops[row + 1] + 0.5 * inch, width, (heights[row] - 0.5 - above) * inch))
        _draw(panel, plane, colouring)
    colouring.explain(ax)


def _draw(panel: Axes, plane: Plane, colouring: Colouring) -> None:
    scale = style.greys(plane.estimate, ("#8A8A8A", "#F4F4F4"))
    height, width = plane.estimate.shape
    aspect = "equal" if plane.is_matrix or (plane.scales is None and 1 / 4 < height / width < 4) else "auto"
    values, found = _thinned(plane.estimate, plane.found)
    colours = np.where(
        np.isnan(found)[..., None], scale.to_rgba(np.ma.masked_invalid(values)), colouring.colours(found)
    )
    extent = (-0.5, width - 0.5, height - 0.5, -0.5)
    panel.imshow(colours, interpolation="none", aspect=aspect, extent=extent)  # type: ignore[arg-type]
    style.colour_bar(panel, scale, plane.unit, (1.02, 0.15, 0.02, 0.7))
    panel.set_title(style.plain(plane.title), fontsize="small", loc="left", pad=3, y=1)
    panel.tick_params(labelsize="small")
    if plane.scales is not None:
        rows = plane.scales[0].ticks
        if not plane.is_matrix and not _are_names(rows) and rows[0] < rows[-1]:
            panel.invert_yaxis()  # a quantity grows upwards
        _label(panel.yaxis, plane.scales[0], _MOST_NAMES)
        _label(panel.xaxis, plane.scales[1], _MOST_NAMES if plane.is_matrix else 8)
        panel.tick_params("x", labelrotation=90 if plane.is_matrix and _are_names(rows) else 0)
    for row, (y, x) in plane.peaks.items():
        style.ring(panel, x, y)
        style.number(panel, row, x, y)


def _thinned(values: Floats, found: Floats) -> tuple[Floats, Floats]:
    """Cells that share a pixel show the strongest that was found in any of them."""
    for axis, size in enumerate(values.shape):
        if size > _MOST_PIXELS:
            starts = np.arange(_MOST_PIXELS) * size // _MOST_PIXELS
            values = values.take(starts, axis)
            least = np.fmin.reduceat(found, starts, axis)
            most = np.fmax.reduceat(found, starts, axis)
            found = np.where(most > -least, most, least)
    return values, found


def _label(axis: Axis, scale: Scale, most_names: int) -> None:
    from matplotlib.ticker import MaxNLocator

    ticks = scale.ticks
    cells = np.arange(len(scale.ticks))
    axis.set_label_text(style.plain(scale.title), fontsize="small")
    if _are_names(ticks):
        shown = cells[:: -(-len(cells) // most_names)]
        axis.set_ticks(shown, [style.plain(name, 16) for name in ticks[shown]], fontsize=8 if len(shown) < 25 else 6.5)
    elif _is_regular(ticks):
        nice = np.asarray(MaxNLocator(6).tick_values(ticks.min(), ticks.max()))
        at = (nice - ticks[0]) / (ticks[-1] - ticks[0]) * cells[-1]
        inside = (at >= -0.5) & (at <= len(cells) - 0.5)
        axis.set_ticks(at[inside], [f"{round(value, 12) + 0:g}" for value in nice[inside]])
    else:
        shown = cells[:: -(-len(cells) // 7)]
        axis.set_ticks(shown, [f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}" for value in ticks[shown]])


def _is_regular(ticks: Array) -> bool:
    """Whether there are enough evenly spaced numbers to put round values between them."""
    if len(ticks) <= 6 or ticks[1] == ticks[0]:
        return False
    return bool(np.allclose(np.diff(ticks), ticks[1] - ticks[0], rtol=1e-2, atol=0))
