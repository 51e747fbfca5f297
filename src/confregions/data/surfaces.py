"""Vertices of cortical surfaces, with or without subcortical voxels beside them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats, Ints
from ..errors import InputError
from .space import Space, grid_adjacency


class Mesh(NamedTuple):
    name: str
    points: Floats
    faces: Ints
    side: str | None


class Sheet(NamedTuple):
    side: str | None
    members: Ints  # its coordinates
    vertices: Ints  # and their numbers on the mesh
    mesh: Mesh | None = None
    size: int | None = None  # the vertices of the whole surface, if their number is known


class Nucleus(NamedTuple):
    name: str
    members: Ints
    voxels: Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class SurfaceSpace(Space):
    sheets: Sequence[Sheet]
    nuclei: Sequence[Nucleus] = ()
    volume: tuple[int, ...] | None = None  # the shape of the nuclei's grid
    affine: Any = None

    has_table = False
    index = Space._index_of_places

    @property
    def has_mesh(self) -> bool:
        return any(sheet.mesh is not None for sheet in self.sheets)

    @property
    def neighbours(self) -> str:
        return "the mesh's neighbours" + (", and 6 for the voxels within each structure" if self.nuclei else "")

    @cached_property
    def _table(self) -> dict[str, Array]:
        structure = np.full(self.size, "", object)
        vertex = np.full(self.size, -1)
        points = np.full((self.size, 3), np.nan)
        for sheet in self.sheets:
            structure[sheet.members] = sheet.side or ""
            vertex[sheet.members] = sheet.vertices
            if sheet.mesh is not None:
                points[sheet.members] = sheet.mesh.points[sheet.vertices]
        for nucleus in self.nuclei:
            structure[nucleus.members] = nucleus.name
            points[nucleus.members] = nucleus.voxels @ self.affine[:3, :3].T + self.affine[:3, 3]
        table = {"structure": structure} if any(structure) else {}
        table["vertex"] = vertex
        return table | ({} if np.isnan(points).all() else dict(zip("xyz", points.T.round(4), strict=True)))

    def places(self, at: Ints) -> dict[str, Any]:
        return {name: values[at] for name, values in self._table.items()}

    def positions(self, at: Ints) -> Floats | None:
        return np.column_stack([self._table[name][at] for name in "xyz"]) if "x" in self._table else None

    def volumes(self, at: Ints) -> Floats | None:
        return np.where(self._table["vertex"][at] < 0, abs(np.linalg.det(self.affine)), np.nan) if self.nuclei else None

    def name(self, k: int) -> str:
        place = {name: values[k] for name, values in self._table.items()}
        if place["vertex"] >= 0:
            return f"{place.get('structure', '')} vertex {place['vertex']}".strip()
        return "{structure} ({x:g}, {y:g}, {z:g}) mm".format(**place)

    def adjacency(self) -> Any:
        if self.sheets and not self.has_mesh:
            raise InputError("Values at vertices don't say which are neighbours. Give their surface as `mesh`.")
        return self.known_adjacency

    @cached_property
    def known_adjacency(self) -> Any:
        """The edges of the meshes that were given, and the faces that voxels of one structure share."""
        from scipy import sparse

        edges = [np.empty((2, 0), np.intp)]
        for sheet in self.sheets:
            if sheet.mesh is not None:
                coordinate = np.full(len(sheet.mesh.points), -1)
                coordinate[sheet.vertices] = sheet.members
                corners = coordinate[sheet.mesh.faces]
                edges.append(np.array([corners.ravel(), np.roll(corners, 1, axis=1).ravel()]))
        for nucleus in self.nuclei:
            cells = nucleus.voxels - nucleus.voxels.min(axis=0)
            coordinate = np.full(cells.max(axis=0) + 1, -1)
            coordinate[*cells.T] = nucleus.members
            edges.append(coordinate[coordinate >= 0][np.array(grid_adjacency(coordinate >= 0).nonzero())])
        pairs = np.hstack(edges)
        pairs = pairs[:, (pairs >= 0).all(axis=0) & (pairs[0] != pairs[1])]
        matrix = sparse.csr_array((np.ones(pairs.shape[1], np.bool_), tuple(pairs)), (self.size, self.size))
        return matrix + matrix.T
