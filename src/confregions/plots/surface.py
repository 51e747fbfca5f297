"""A cortical surface from both sides, coloured by what was found at each vertex."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Array, Floats, Ints
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PIXELS = 420  # along the longer side of a view

# The rows of each rotation point right, up, and towards the eye.
_SIDE_VIEWS = {"left": [[0, -1, 0], [0, 0, 1], [-1, 0, 0]], "right": [[0, 1, 0], [0, 0, 1], [1, 0, 0]]}
_FLAT_VIEWS = {"top": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "bottom": [[-1, 0, 0], [0, 1, 0], [0, 0, -1]]}


class Hemisphere(NamedTuple):
    side: str | None  # "left" or "right"
    points: Floats
    faces: Ints
    estimate: Floats
    classes: Array
    peaks: Mapping[int, int]  # vertices, by their number in the table


def figure_size(count: int) -> tuple[float, float]:
    return 8.0, 0.5 + 2.7 * count


def plot_surfaces(hemispheres: Sequence[Hemisphere], *, class_names: Mapping[int, str], ax: Axes | None = None) -> Axes:
    ax = style.axes(ax, figure_size(len(hemispheres)))
    ax.set_axis_off()
    scale = style.greys(np.concatenate([hemisphere.estimate for hemisphere in hemispheres]), ("#8A8A8A", "#F4F4F4"))
    style.colour_bar(ax, scale, "Estimate", (0.925, 0.3, 0.012, 0.4))
    panels = iter(style.cells(ax.inset_axes((0, 0, 0.91, 1)), range(2 * len(hemispheres)), 2, (0.02, 0.02, 0.02, 0.1)))
    for hemisphere in hemispheres:
        colours = style.painted(scale, hemisphere.estimate, hemisphere.classes)
        colours[colours[:, 3] == 0] = 1.0  # outside the mask
        is_flat = np.ptp(hemisphere.points[:, 2]) == 0
        views = _FLAT_VIEWS if is_flat else _SIDE_VIEWS
        for seen_from, rotation in views.items():
            panel = next(panels)
            turned = hemisphere.points @ np.transpose(rotation)
            turned = (turned - turned.min(axis=0)) * (_PIXELS - 1) / (np.ptp(turned[:, :2], axis=0).max() or 1)
            vertices, depth, light = _render(turned, hemisphere.faces)
            image = np.where(vertices[..., None] >= 0, colours[vertices], 0.0)
            image[..., :3] *= light[..., None]
            panel.imshow(image, origin="lower")
            panel.set_axis_off()
            panel.set_title(_title(hemisphere.side, seen_from), fontsize="small", pad=2, y=1)
            for row, vertex in hemisphere.peaks.items():
                x, y, z = turned[vertex]
                hidden = z < depth[round(y), round(x)] - 0.03 * _PIXELS
                if not hidden:
                    style.ring(panel, x, y, 8)
                    style.number(panel, row, x, y, 5)
    style.class_legend(ax, class_names)
    return ax


def _title(side: str | None, seen_from: str) -> str:
    if side is None or seen_from in ("top", "bottom"):
        return f"From the {seen_from}"
    return f"{side.capitalize()} hemisphere, {'lateral' if side == seen_from else 'medial'}"


def _render(points: Floats, faces: Ints) -> tuple[Ints, Floats, Floats]:
    """The nearest vertex at each pixel, its depth and its lighting.

    Drawing 300,000 triangles one by one takes matplotlib many seconds for each format, and makes a huge file.
    """
    corners = points[faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facing = np.abs(normals[:, 2]) / np.maximum(np.linalg.norm(normals, axis=1), 1e-30)
    # Each triangle is sprinkled with points, closer together than the pixels.
    counts = np.ceil(1.5 * np.ptp(corners[..., :2], axis=1).max(axis=1)).astype(np.intp) + 1
    width, height = np.rint(points[:, :2].max(axis=0)).astype(np.intp) + 1
    vertices = np.full(width * height, -1)
    depth = np.full(width * height, -np.inf)
    light = np.ones(width * height)
    for count in np.unique(counts):
        triangles = np.flatnonzero(counts == count)
        i, j = np.tril_indices(count + 1)
        weights = np.column_stack([count - i, i - j, j]) / count
        x, y, z = (weights @ corners[triangles]).reshape(-1, 3).T
        pixels = np.rint(y).astype(np.intp) * width + np.rint(x).astype(np.intp)
        np.maximum.at(depth, pixels, z)
        front = np.flatnonzero(z == depth[pixels])
        face = triangles[front // len(weights)]
        vertices[pixels[front]] = faces[face, weights.argmax(axis=1)[front % len(weights)]]
        light[pixels[front]] = 0.6 + 0.4 * facing[face]
    return vertices.reshape(height, width), depth.reshape(height, width), light.reshape(height, width)
