"""Slices of a volume through its peaks, coloured by what was found at each voxel."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Floats
from ..data.voxels import Anatomy, bounding_box
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SIDES = {0: "LR", 1: "PA"}  # of the anatomical axis that runs across a slice
_MOST_PIXELS = 600  # along one side of a slice


def figure_size(n_peaks: int) -> tuple[float, float]:
    if n_peaks <= 2:
        return 8.0, 0.6 + 2.4 * max(1, n_peaks)
    return 8.0, 0.6 + 1.55 * -(-n_peaks // 2)


def plot_slices(
    estimate: ArrayLike,
    classes: ArrayLike,
    *,
    class_names: Mapping[int, str],
    peaks: Mapping[int, Sequence[int]],
    affine: ArrayLike | None = None,
    sides_known: bool = True,
    background: Anatomy | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw three slices through each of the numbered `peaks`: `classes` in colour, over the estimate or `background`.

    With an affine, right, anterior and superior point right or up, however the voxels are stored.
    """
    estimate = np.asarray(estimate, dtype=float)
    classes = np.asarray(classes)
    ax = style.axes(ax, figure_size(len(peaks)))
    ax.set_axis_off()
    matrix = np.eye(4) if affine is None else np.asarray(affine, dtype=float)
    box = bounding_box(estimate.shape, matrix)
    if background is None:
        scale = style.greys(estimate)
        height = min(0.6, 2.0 / figure_size(len(peaks))[1])
        style.colour_bar(ax, scale, "Estimate", (0.925, (1 - height) / 2, 0.012, height))
    else:
        scale = style.greys(background.values, ("black", "#E8E8E8"))
        estimate = np.full(estimate.shape, np.nan)

    # A single slice has one view worth showing.
    thin = np.ptp(box, axis=0) < 1.01 * _steps(matrix)
    cuts = np.flatnonzero(thin)[:1].tolist() or [0, 1, 2]
    points = peaks or {0: [size // 2 for size in estimate.shape]}
    boxes = _boxes(np.ptp(box, axis=0), cuts, len(points), 0.91 if background is None else 1.0)
    font = "small" if len(points) <= 2 else "x-small"
    for row, voxel in points.items():
        point = (matrix @ [*voxel, 1])[:3]
        for cut in cuts:
            across, up = (axis for axis in range(3) if axis != cut)
            panel = ax.inset_axes(next(boxes))
            panel.set_axis_off()
            if background is not None:
                anatomy, extent = _cut(background.values, background.affine, box, point, cut, order=1)
                panel.imshow(style.painted(scale, anatomy, np.zeros(anatomy.shape)), origin="lower", extent=extent)
            values, extent = _cut(estimate, matrix, box, point, cut)
            kinds, _ = _cut(classes, matrix, box, point, cut)
            panel.imshow(style.painted(scale, values, kinds), interpolation="none", origin="lower", extent=extent)
            if row:
                style.ring(panel, point[across], point[up], 13 if len(points) <= 2 else 9)
            if row and cut == cuts[0]:
                panel.text(-0.03, 0.5, str(row), transform=panel.transAxes, ha="right", va="center", weight="bold")
            panel.set(xlim=box[:, across], ylim=box[:, up])
            if affine is None:
                panel.set_title(f"{'ijk'[cut]} = {voxel[cut]}", fontsize=font, pad=3, y=1)
            else:
                panel.set_title(f"{'xyz'[cut]} = {round(point[cut], 1) + 0:g} mm", fontsize=font, pad=3, y=1)
                _name_sides(panel, _SIDES[across], sides_known, font)
    style.class_legend(ax, class_names)
    return ax


def _name_sides(panel: Axes, letters: str, are_known: bool, font: str) -> None:
    doubt = "" if are_known else "?"
    panel.set_title(letters[0] + doubt, loc="left", fontsize=font, fontweight="bold", pad=3, y=1)
    panel.set_title(letters[1] + doubt, loc="right", fontsize=font, fontweight="bold", pad=3, y=1)


def _steps(affine: Floats) -> Floats:
    """About a voxel's length along x, y and z."""
    return np.asarray(np.abs(affine[:3, :3]).max(axis=1))


def _cut(
    volume: Array, affine: Floats, box: Floats, point: Floats, cut: int, order: int = 0
) -> tuple[Floats, tuple[float, float, float, float]]:
    """The plane through `point`, and its extent. Its pixels line up with the point, so a peak is never missed."""
    from scipy import ndimage

    steps = np.maximum(_steps(affine), np.ptp(box, axis=0) / _MOST_PIXELS)
    before, after = np.floor(np.abs(box - point) / steps + 1e-6)
    lines = [point[i] + steps[i] * (np.zeros(1) if i == cut else np.arange(-before[i], after[i] + 1)) for i in range(3)]
    world = np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1).squeeze(cut)
    voxels = (world - affine[:3, 3]) @ np.linalg.inv(affine[:3, :3]).T
    values = ndimage.map_coordinates(volume, voxels.T, np.float64, order, "nearest")
    values[(np.abs(voxels - (np.array(volume.shape) - 1) / 2) > np.array(volume.shape) / 2).any(axis=-1).T] = np.nan
    (left, right), (bottom, top) = (lines[i][[0, -1]] + steps[i] * np.array([-0.5, 0.5]) for i in range(3) if i != cut)
    return values, (left, right, bottom, top)


def _boxes(lengths: Floats, cuts: list[int], n_peaks: int, width: float) -> Iterator[tuple[float, float, float, float]]:
    """Where each slice of each peak goes. A slice's width is in proportion to its length in the volume."""
    columns = 1 if n_peaks <= 2 else 2
    rows = -(-n_peaks // columns)
    shares = np.array([np.delete(lengths, cut)[0] for cut in cuts])
    edges = 0.06 + 0.94 * np.concatenate([[0], np.cumsum(shares)]) / shares.sum()
    for i in range(n_peaks):
        for start, stop in itertools.pairwise(edges):
            left = width * (i % columns + start) / columns
            yield left, 1 - (i // columns + 0.97) / rows, width * (stop - start - 0.02) / columns, 0.83 / rows
