"""A glass brain: all that was found, projected onto nilearn's outlines of the MNI template."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats
from . import style
from .colouring import Colouring
from .slices import Volume, extent_of, voxel_steps
from .templates import MNI_BRAIN, outline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIZE = (8.0, 2.9)
# The axis that each view looks along, the sign of x that it is kept to, and its title.
_VIEWS = ((0, -1, "Left hemisphere"), (1, 0, "From behind"), (0, 1, "Right hemisphere"), (2, 0, "From above"))
_ROOM = 3  # around the brain, in mm


def plot_glass(volume: Volume, colouring: Colouring, ax: Axes) -> None:
    """Each pixel shows the strongest value along its line of sight."""
    from matplotlib.patches import PathPatch

    ax.set_axis_off()
    values, lines = _upright(volume)
    peaks = {row: volume.position(voxel) for row, voxel in volume.peaks.items()}
    box = volume.box_with(MNI_BRAIN + _ROOM * np.array([[-1], [1]]))
    widths = np.ptp(box, axis=0)[[1, 0, 1, 0]]
    edges = np.cumsum([0, *widths]) / widths.sum()
    steps = voxel_steps(volume.affine)
    for i, (along, side, title) in enumerate(_VIEWS):
        across, up = (axis for axis in range(3) if axis != along)
        panel = ax.inset_axes((edges[i], 0.08, edges[i + 1] - edges[i], 0.92))
        seen = np.where((side * lines[0] >= 0)[:, None, None], values, np.nan)
        strongest = np.expand_dims(np.nan_to_num(np.abs(seen), nan=-1).argmax(axis=along), along)
        projection = np.take_along_axis(seen, strongest, along).squeeze(along)
        extent = extent_of(lines, steps, along)
        panel.imshow(colouring.colours(projection.T), interpolation="none", origin="lower", extent=extent)
        for curves, colour, width in outline(along) or ():
            panel.add_artist(PathPatch(curves, fill=False, edgecolor=colour, linewidth=0.5 * width, alpha=0.7))
        _mark(panel, {row: point[[across, up]] for row, point in peaks.items() if side * point[0] >= 0})
        panel.set(xlim=box[:: -1 if side < 0 else 1, across], ylim=box[:, up])
        panel.set_axis_off()
        ax.text(edges[i : i + 2].mean(), 0.01, title, transform=ax.transAxes, ha="center", fontsize="small")
        if not side:
            for x, letter in ((0.06, "L"), (0.94, "R")):
                doubt = "" if volume.sides_known else "?"
                panel.text(x, 0.92, letter + doubt, transform=panel.transAxes, ha="center", weight="bold")
    colouring.explain(ax)


def _mark(panel: Axes, peaks: Mapping[int, Floats]) -> None:
    for x, y in peaks.values():
        panel.plot(x, y, "o", markersize=2.5, color="black", markeredgecolor="white", markeredgewidth=0.4)
    style.numbers_apart(panel, peaks, gap=13)


def _upright(volume: Volume) -> tuple[Floats, list[Floats]]:
    """What was found, on a grid whose axes are x, y and z, and the positions along each. No voxel is lost."""
    voxels = np.argwhere(~np.isnan(volume.found))
    if not len(voxels):
        return np.full((1, 1, 1), np.nan), [np.zeros(1)] * 3
    found = volume.found[*voxels.T]
    order = np.argsort(np.abs(found))
    points = volume.position(voxels[order])
    steps = voxel_steps(volume.affine)
    corner = points.min(axis=0)
    cells = np.rint((points - corner) / steps).astype(np.intp)
    values = np.full(cells.max(axis=0) + 1, np.nan)
    values[*cells.T] = found[order]  # on an oblique grid, the strongest of those that share a cell comes last
    return values, [(corner[i] + steps[i] * np.arange(size)).round(6) for i, size in enumerate(values.shape)]
