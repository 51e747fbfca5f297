"""Slices of a volume through its peaks, with what was found in colour over anatomy or the estimate."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Floats
from ..data.voxels import Anatomy, bounding_box
from . import style
from .colouring import Colouring

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable

_Box = tuple[float, float, float, float]

_SIDES = {0: "LR", 1: "PA"}  # of the anatomical axis that runs across a slice
_MOST_PIXELS = 600  # along one side of a slice


class Volume(NamedTuple):
    found: Floats  # the values of a `Colouring`
    affine: Floats
    peaks: Mapping[int, Sequence[int]]  # voxels, by their number in the table
    sides_known: bool = True
    is_in_mm: bool = True  # and not a bare array

    def position(self, voxels: ArrayLike) -> Floats:
        return np.asarray(np.asarray(voxels) @ self.affine[:3, :3].T + self.affine[:3, 3]).round(6)

    def box_with(self, box: Floats) -> Floats:
        """The `box`, widened to hold all that is coloured or numbered, with a voxel to spare."""
        voxels = np.vstack([np.argwhere(~np.isnan(self.found)), *self.peaks.values()])
        places = np.vstack([box, self.position(voxels)])
        return np.array([places.min(axis=0) - voxel_steps(self.affine), places.max(axis=0) + voxel_steps(self.affine)])


class Underlay(NamedTuple):
    """What is drawn in grey."""

    image: Anatomy
    greys: ScalarMappable
    box: Floats  # the least and the greatest x, y and z that are shown
    title: str = ""  # of its colour bar, if it holds data and not anatomy


def figure_size(n_peaks: int) -> tuple[float, float]:
    if n_peaks <= 2:
        return 8.0, 0.6 + 2.5 * max(1, n_peaks)
    return 8.0, 0.6 + 1.55 * -(-n_peaks // 2)


def plot_slices(volume: Volume, colouring: Colouring, underlay: Underlay, ax: Axes) -> None:
    """Draw three slices through each peak. Right, anterior and superior point right or up, whatever the affine."""
    ax.set_axis_off()
    box = underlay.box
    # A single slice has one view worth showing.
    thin = np.ptp(bounding_box(volume.found.shape, volume.affine), axis=0) < 1.01 * voxel_steps(volume.affine)
    cuts = np.flatnonzero(thin)[:1].tolist() or [0, 1, 2]
    points = volume.peaks or {0: [size // 2 for size in volume.found.shape]}
    boxes = _boxes(np.ptp(box, axis=0), cuts, len(points), 0.91 if underlay.title else 1.0)
    font = "small" if len(points) <= 2 else "x-small"
    for row, voxel in points.items():
        point = volume.position(voxel)
        for cut in cuts:
            across, up = (axis for axis in range(3) if axis != cut)
            panel = ax.inset_axes(next(boxes))
            panel.set_axis_off()
            panel.set_anchor("N")
            grey, extent = _cut(*underlay.image, box, point, cut, order=0 if underlay.title else 1)
            how: dict[str, Any] = {"interpolation": "none", "origin": "lower"}
            panel.imshow(underlay.greys.to_rgba(np.ma.masked_invalid(grey), bytes=True), extent=extent, **how)
            found, extent = _cut(volume.found, volume.affine, box, point, cut)
            panel.imshow(colouring.colours(found), extent=extent, **how)
            if row:
                _crosshair(panel, point[across], point[up], 0.045 * np.ptp(box, axis=0).max())
            if row and cut == cuts[0]:
                panel.text(-0.03, 0.5, str(row), transform=panel.transAxes, ha="right", va="center", weight="bold")
            panel.set(xlim=box[:, across], ylim=box[:, up])
            if volume.is_in_mm:
                panel.set_title(f"{'xyz'[cut]} = {round(point[cut], 1) + 0:g} mm", fontsize=font, pad=3, y=1)
                _name_sides(panel, _SIDES[across], volume.sides_known, font)
            else:
                panel.set_title(f"{'ijk'[cut]} = {voxel[cut]}", fontsize=font, pad=3, y=1)
    if underlay.title:
        height = min(0.6, 2.0 / figure_size(len(volume.peaks))[1])
        style.colour_bar(ax, underlay.greys, underlay.title, (0.925, (1 - height) / 2, 0.012, height))
    colouring.explain(ax)


def _crosshair(panel: Axes, x: float, y: float, gap: float) -> None:
    """It is open in the middle, so that it hides nothing near the peak."""
    arms = gap * np.array([-3, -1, np.nan, 1, 3, np.nan])
    panel.plot([*(x + arms), *[x] * 6], [*[y] * 6, *(y + arms)], color="#00C853", linewidth=0.9)


def _name_sides(panel: Axes, letters: str, are_known: bool, font: str) -> None:
    doubt = "" if are_known else "?"
    panel.set_title(letters[0] + doubt, loc="left", fontsize=font, fontweight="bold", pad=3, y=1)
    panel.set_title(letters[1] + doubt, loc="right", fontsize=font, fontweight="bold", pad=3, y=1)


def voxel_steps(affine: Floats) -> Floats:
    """About a voxel's length along x, y and z."""
    return np.asarray(np.abs(affine[:3, :3]).max(axis=1))


def _cut(volume: Array, affine: Floats, box: Floats, point: Floats, cut: int, order: int = 0) -> tuple[Floats, _Box]:
    """The plane through `point`, and its extent. Its pixels line up with the point, so a peak is never missed."""
    from scipy import ndimage

    steps = np.maximum(voxel_steps(affine), np.ptp(box, axis=0) / _MOST_PIXELS)
    before, after = np.floor(np.abs(box - point) / steps + 1e-6)
    lines = [point[i] + steps[i] * (np.zeros(1) if i == cut else np.arange(-before[i], after[i] + 1)) for i in range(3)]
    world = np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1).squeeze(cut)
    voxels = (world - affine[:3, 3]) @ np.linalg.inv(affine[:3, :3]).T
    values = ndimage.map_coordinates(volume, voxels.T, np.float64, order, "nearest")
    values[(np.abs(voxels - (np.array(volume.shape) - 1) / 2) > np.array(volume.shape) / 2).any(axis=-1).T] = np.nan
    return values, extent_of(lines, steps, cut)


def extent_of(lines: Sequence[Floats], steps: Floats, cut: int) -> _Box:
    """The edges of an image seen along the axis `cut`, whose pixels are centred on `lines` along x, y and z."""
    (left, right), (bottom, top) = (lines[i][[0, -1]] + steps[i] * np.array([-0.5, 0.5]) for i in range(3) if i != cut)
    return left, right, bottom, top


def _boxes(lengths: Floats, cuts: list[int], n_peaks: int, width: float) -> Iterator[_Box]:
    """Where each slice of each peak goes. A slice's width is in proportion to its length in the volume."""
    columns = 1 if n_peaks <= 2 else 2
    rows = -(-n_peaks // columns)
    shares = np.array([np.delete(lengths, cut)[0] for cut in cuts])
    edges = 0.06 + 0.94 * np.concatenate([[0], np.cumsum(shares)]) / shares.sum()
    for i in range(n_peaks):
        for start, stop in itertools.pairwise(edges):
            left = width * (i % columns + start) / columns
            yield left, 1 - (i // columns + 0.97) / rows, width * (stop - start - 0.02) / columns, 0.83 / rows
