"""A cortical surface from both sides, coloured by what was found at each vertex."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from . import style
from .colouring import Colouring

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PIXELS = 560  # along the longer side of a view

# The rows of each rotation point right, up, and towards the eye.
_SIDE_VIEWS = {"left": [[0, -1, 0], [0, 0, 1], [-1, 0, 0]], "right": [[0, 1, 0], [0, 0, 1], [1, 0, 0]]}
_FLAT_VIEWS = {"top": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "bottom": [[-1, 0, 0], [0, 1, 0], [0, 0, -1]]}


class Hemisphere(NamedTuple):
    side: str | None  # "left" or "right"
    points: Floats
    faces: Ints
    greys: Floats  # of each vertex, from 0 to 1
    found: Floats  # the values of a `Colouring`
    peaks: Mapping[int, int]  # vertices, by their number in the table


def figure_size(count: int) -> tuple[float, float]:
    return 8.0, 0.5 + 2.7 * count


def plot_surfaces(hemispheres: Sequence[Hemisphere], colouring: Colouring, ax: Axes) -> None:
    """A peak is numbered in each view that shows it. One that no view shows is numbered in the nearer, by a cross."""
    panels = iter(style.cells(ax, range(2 * len(hemispheres)), 2, (0.02, 0.02, 0.02, 0.1)))
    for hemisphere in hemispheres:
        colours = colouring.colours(hemisphere.found)
        colours = np.where(colours[:, 3:] > 0, colours[:, :3], hemisphere.greys[:, None])
        peaks = list(hemisphere.peaks.values())
        is_flat = np.ptp(hemisphere.points[:, 2]) == 0
        drawn = []
        cover = []  # how far each peak lies below the surface that is seen
        for seen_from, rotation in (_FLAT_VIEWS if is_flat else _SIDE_VIEWS).items():
            panel = next(panels)
            turned = hemisphere.points @ np.transpose(rotation)
            turned = (turned - turned.min(axis=0)) * (_PIXELS - 1) / (np.ptp(turned[:, :2], axis=0).max() or 1)
            vertices, depth, light = _render(turned, hemisphere.faces)
            # Shadows on what was found would change its place on the colour bar, so they are kept faint.
            light = np.where(np.isnan(hemisphere.found[vertices]), light, 0.75 + 0.25 * light)
            panel.imshow(np.dstack([colours[vertices] * light[..., None], vertices >= 0]).clip(0, 1), origin="lower")
            panel.set_axis_off()
            panel.set_title(_title(hemisphere.side, seen_from), fontsize="small", pad=4, y=1)
            x, y, z = turned[peaks].T
            drawn.append((panel, np.column_stack([x, y])))
            cover.append(depth[np.rint(y).astype(np.intp), np.rint(x).astype(np.intp)] - z)
        is_seen = np.less(cover, 0.03 * _PIXELS)
        is_marked = is_seen | (~is_seen.any(axis=0) & (cover == np.min(cover, axis=0)))
        for (panel, places), seen, marked in zip(drawn, is_seen, is_marked, strict=True):
            panel.plot(*places[seen].T, "o", markersize=3, color="black", markeredgecolor="white", markeredgewidth=0.5)
            panel.plot(*places[marked & ~seen].T, "x", markersize=5, color="black")
            rows = {row: places[i] for i, row in enumerate(hemisphere.peaks) if marked[i]}
            style.numbers_apart(panel, rows, gap=0.05 * _PIXELS)
    colouring.explain(ax)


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
    # A vertex has the mean normal of its triangles, so that the light varies smoothly across them.
    normals = np.array([np.bincount(faces.ravel(), np.repeat(part, 3), len(points)) for part in normals.T])
    facing = np.abs(normals[2]) / np.maximum(np.linalg.norm(normals, axis=0), 1e-30)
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
        shares = weights[front % len(weights)]
        vertices[pixels[front]] = faces[face, shares.argmax(axis=1)]
        light[pixels[front]] = 0.45 + 0.55 * (facing[faces[face]] * shares).sum(axis=1)
    return vertices.reshape(height, width), depth.reshape(height, width), light.reshape(height, width)
