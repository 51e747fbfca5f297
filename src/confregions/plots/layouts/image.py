"""The layout of pixels and voxels."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Ints
from ...data.masking import unmasked
from ...data.space import grid_adjacency
from ...data.voxels import Anatomy, VoxelSpace, bounding_box
from .. import glass, planes, slices, style, templates
from ..colouring import colouring_of
from ..plot_data import PlotData
from .base import Layout, View
from .curves import MOST_CURVES, comparison_views

_OBLONG = 5  # an array that is this many times as long as it is wide holds curves, and not a picture


@dataclass(frozen=True, eq=False)
class Image(Layout):
    @property
    def noun(self) -> str:
        return "pixel" if len(self.space.shape) == 2 else "voxel"

    def neighbours(self, members: Ints, corners: bool = False) -> Any:
        chosen = np.zeros(self.space.size, np.bool_)
        chosen[members] = True
        return grid_adjacency(unmasked(chosen, self.space.grid), 3 if corners else 1)

    def views(self, plot_data: PlotData) -> list[View]:
        space = self.space
        if isinstance(space, VoxelSpace):
            return volume_views(space, plot_data, np.arange(space.size))
        if len(space.shape) == 3:
            bare = VoxelSpace((space.size,), mask=space.grid, affine=np.eye(4))
            return volume_views(bare, plot_data, np.arange(space.size), is_in_mm=False)
        peaks: dict[int, Any] = {row: np.unravel_index(k, space.shape) for row, k in plot_data.numbered.items()}
        colouring = colouring_of(plot_data)
        drawn = [planes.Plane(plot_data.estimate.reshape(space.shape), colouring.values.reshape(space.shape), peaks)]
        caption = f"{colouring.caption}Elsewhere the estimate is in grey. Numbered rings are the peaks in the table."
        image = View("image", partial(planes.plot_planes, drawn, colouring), caption, planes.figure_size(drawn))
        curves = self._components(plot_data)
        return [*curves, image] if np.isnan(plot_data.low).all() else [image, *curves]

    def _components(self, plot_data: PlotData) -> list[View]:
        """A few curves side by side, such as the components of a movement."""
        count, length = sorted(self.space.shape)
        if count > MOST_CURVES or length < _OBLONG * count:
            return []
        points = np.arange(self.space.size).reshape(self.space.shape)
        word, curves = ("row", points) if len(points) == count else ("column", points.T)
        named = {f"{word} {i}": curve for i, curve in enumerate(curves)}
        return comparison_views(plot_data, np.arange(length, dtype=np.float64), named, ("", "Mean"))


def volume_views(
    space: VoxelSpace, plot_data: PlotData, members: Ints, noun: str = "peak", *, is_in_mm: bool = True
) -> list[View]:
    """Slices, and in MNI space a glass brain. `members` are the coordinates of `plot_data` at the voxels of `space`."""
    colouring = colouring_of(plot_data)
    voxels = np.argwhere(space.mask)
    peaks = {row: voxels[members == k][0].tolist() for row, k in plot_data.numbered.items() if k in members}
    found = unmasked(colouring.values[members], space.mask)
    volume = slices.Volume(found, space.affine, peaks, space.sides_known, is_in_mm)
    template = templates.mni_anatomy() if is_in_mm and templates.is_in_mni(space) else None
    box = bounding_box(space.mask.shape, space.affine)
    if space.background:
        under = "the background image"
        underlay = slices.Underlay(space.background, style.greys(space.background.values, ("black", "#E8E8E8")), box)
    elif template:
        under = "the MNI152 template" + ("" if space.says_mni else ", which the images' grid fits")
        underlay = slices.Underlay(template, templates.mni_greys(), volume.box_with(templates.MNI_BRAIN))
    else:
        under = "the estimate"
        estimate = unmasked(plot_data.estimate[members], space.mask)
        underlay = slices.Underlay(Anatomy(estimate, space.affine), style.greys(estimate), box, "Estimate")
    if not is_in_mm:
        sides = "A bare array doesn't say which side is left."
    elif space.sides_known:
        sides = "The subject's left (L) is on the left, and anterior (A) on the right."
    else:
        sides = "The headers don't say which side is left, so the labels are nibabel's guess."
    caption = f"{colouring.caption}Slices go through each {noun} in the table, over {under}. {sides}"
    draw = partial(slices.plot_slices, volume, colouring, underlay)
    views = [View("slices", draw, caption, slices.figure_size(len(peaks)))]
    if template:
        caption = "A glass brain: the strongest value on each line of sight. Numbers are the peaks in the table."
        views.append(View("glass", partial(glass.plot_glass, volume, colouring), caption, glass.SIZE))
    return views
