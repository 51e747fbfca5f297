"""The layout of a network's edges: as a matrix, and as chords between the nodes."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Ints
from ...data.network import NetworkSpace
from .. import network, planes
from ..colouring import colouring_of
from ..plot_data import PlotData
from .base import Forest, Regions, View


@dataclass(frozen=True, eq=False)
class Edges(Forest):
    """Tables list the edges one by one, as they do genes. Only a test of clusters groups them."""

    space: NetworkSpace
    noun = "edge"
    is_painted = True

    def extents(self, regions: Regions) -> dict[str, Any]:
        return {"n_nodes": regions.n_distinct(*(end[regions.members] for end in self.space.ends))}

    def spans(self, regions: Regions) -> dict[str, Any]:
        return {"nodes": self.extents(regions)["n_nodes"]}

    def views(self, plot_data: PlotData) -> list[View]:
        found = np.flatnonzero(plot_data.direction)
        return [*([self._chords(plot_data, found)] if len(found) else []), self._matrix(plot_data)]

    def _chords(self, plot_data: PlotData, found: Ints) -> View:
        nodes, ends = np.unique(np.column_stack(self.space.ends)[found], return_inverse=True)
        classes = plot_data.classes[found]
        draw = partial(
            network.plot_chords,
            [str(name) for name in self.space.nodes[nodes]],
            ends.reshape(-1, 2),
            classes,
            class_names={kind: name for kind, name in plot_data.class_names.items() if kind in classes},
        )
        caption = f"The edges that were found, and their {len(nodes):,} nodes. A node's size shows how many it has."
        return View("network", draw, caption, network.SIZE)

    def _matrix(self, plot_data: PlotData) -> View:
        space = self.space
        nodes = space.nodes.to_numpy()
        scale = planes.Scale("node", nodes if nodes.dtype.kind in "iu" else nodes.astype(str))
        peaks = {row: (int(space.ends[0][k]), int(space.ends[1][k])) for row, k in plot_data.numbered.items()}
        unit = space.units[0].title(False) if space.units else "Estimate"
        colouring = colouring_of(plot_data)
        estimate, found = map(space.matrices, (plot_data.estimate, colouring.values))
        plane = planes.Plane(estimate, found, peaks, (scale, scale), unit=unit, is_matrix=True)
        draw = partial(planes.plot_planes, [plane], colouring)
        caption = (
            f"{colouring.caption}Other edges have their estimate in grey. Numbered rings are the edges in the table."
        )
        return View("matrix", draw, caption, planes.figure_size([plane]))
