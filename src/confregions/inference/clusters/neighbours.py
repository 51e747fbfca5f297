"""From `connectivity` and `adjacency` to one symmetric matrix over all coordinates."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ...arguments import whole_number
from ...arrays import Bools
from ...data.space import Space, grid_adjacency, is_pandas
from ...errors import InputError


class Neighbours(NamedTuple):
    matrix: Any  # CSR, with no diagonal
    description: str
    is_chain: bool = False  # the coordinates lie along one axis

    def among(self, keep: Bools) -> Any:
        return self.matrix if keep.all() else self.matrix[keep][:, keep]


def neighbours_of(space: Space, connectivity: int, adjacency: Any) -> Neighbours:
    connectivity = whole_number(connectivity, "connectivity")
    if adjacency is None:
        default = sparse.csr_array(space.adjacency())
        grid = space.grid
        if (default != grid_adjacency(grid)).nnz == 0:
            matrix = _on_grid(grid, connectivity) if connectivity > 1 else default
            words = space.neighbours if connectivity == 1 else ""
            return Neighbours(matrix, words or _on_grid_in_words(grid.ndim, connectivity), grid.ndim == 1)
        _require_faces(connectivity, "these data have neighbours of their own")
        return Neighbours(_undirected(default), space.neighbours or "the data's own neighbours")
    given = _given(adjacency, space)
    if given.shape[0] == space.size:
        _require_faces(connectivity, "`adjacency` already joins all the coordinates")
        return Neighbours(given, "the given neighbours")
    # The Cartesian product: the same time at a neighbouring sensor, or a neighbouring time at the same sensor.
    others = _on_grid(np.ones(space.shape[1:], np.bool_), connectivity)
    product = sparse.csr_array(sparse.kronsum(others.astype(np.int8), given.astype(np.int8), "csr"))
    words = _on_grid_in_words(len(space.shape) - 1, connectivity)
    return Neighbours(_undirected(product), f"the given neighbours on the first axis, and {words} on the rest")


def _on_grid(grid: Bools, connectivity: int) -> Any:
    if connectivity > max(1, grid.ndim):
        raise InputError(
            f"`connectivity` is {connectivity}, but it counts the axes along which a neighbour may differ, and the "
            f"grid has {grid.ndim}. In a volume, 1 gives 6 neighbours, 2 gives 18, and 3 gives 26."
        )
    return grid_adjacency(grid, connectivity)


def _on_grid_in_words(n_axes: int, connectivity: int) -> str:
    if n_axes < 2:
        return "consecutive points as neighbours"
    return f"{grid_adjacency(np.ones((3,) * n_axes, np.bool_), connectivity).sum(axis=1).max()} neighbours"


def _require_faces(connectivity: int, reason: str) -> None:
    if connectivity > 1:
        raise InputError(f"`connectivity` is for grids, and {reason}. Leave it out.")


def _given(adjacency: Any, space: Space) -> Any:
    if is_pandas(adjacency, "DataFrame") and space.names is not None:
        if not all(labels.is_unique and not len(space.names.difference(labels)) for labels in adjacency.axes):
            raise InputError("`adjacency` is a data frame, so it must have one row and one column under each name.")
        adjacency = adjacency.loc[space.names, space.names]
    sizes = dict.fromkeys([*space.shape[:1], space.size])
    try:
        matrix = sparse.csr_array(adjacency if sparse.issparse(adjacency) else np.asarray(adjacency, np.float64))
    except (TypeError, ValueError):
        raise InputError(
            f"`adjacency` must be one matrix, sparse or dense, and this {type(adjacency).__name__} isn't. If a "
            "function returned a matrix and names, pass only the matrix. Give a surface as `mesh`."
        ) from None
    if matrix.shape not in [(size, size) for size in sizes]:
        raise InputError(
            f"`adjacency` has shape {matrix.shape}, but a sample has shape {space.shape}. It must be square, over "
            f"{' or '.join(f'{size:,}' for size in sizes)} coordinates: a sample's first axis, or all of it in C "
            "order, masked coordinates included. If the sensors or vertices are on another axis, move it first."
        )
    if not np.isfinite(matrix.data).all():
        raise InputError("`adjacency` has a missing or an infinite entry. Use 1 for neighbours, and 0 for the others.")
    return _undirected(matrix)


def _undirected(matrix: Any) -> Any:
    """An entry that is not zero, on either side of the diagonal, makes two coordinates neighbours."""
    edges = sparse.csr_array(matrix) != 0
    return (edges + edges.T) > sparse.eye_array(edges.shape[0], dtype=np.bool_, format="csr")
