"""Symmetric matrices as networks, whose coordinates are the edges of the upper triangle, row by row."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Bools, Floats, Ints
from ..errors import InputError, listed
from ..limits import require_memory
from .alignment import is_count, labels_of, matching_axis, places_of
from .dataset import Dataset
from .labelled import LabelledSpace
from .masking import within
from .space import Intent, Space

if TYPE_CHECKING:
    import pandas as pd

_GLANCE = 5, 64  # samples and nodes, which show without reading all the data whether they may be networks
_ROUNDING = 0.1  # the most that two triangles may differ, in standard deviations between samples
_BATCH_CELLS = 2**22


@dataclass(frozen=True, eq=False, kw_only=True)
class NetworkSpace(Space):
    nodes: pd.Index[Any]  # distinct names, or the numbers from 0
    square: Space  # of the matrices as they came

    is_table = False
    index = Space._index_of_places

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        """The two nodes of each edge."""
        return np.triu_indices(len(self.nodes), 1)

    @property
    def sample_shape(self) -> tuple[int, ...]:
        return self.square.shape

    @property
    def neighbours(self) -> str:
        return "edges that share a node as neighbours"

    def adjacency(self) -> Any:
        """It has as many entries as the cube of the nodes, so clusters go by `ends` instead."""
        from scipy import sparse

        cells = np.tile(np.arange(self.size), 2), np.concatenate(self.ends)
        incidence = sparse.csr_array((np.ones(2 * self.size, np.bool_), cells))
        return (incidence @ incidence.T) > sparse.eye_array(self.size, dtype=np.bool_)

    def name(self, k: int) -> str:
        return " – ".join(str(self.nodes[end[k]]) for end in self.ends)

    def places(self, at: Ints) -> dict[str, Any]:
        return {f"node_{i}": self.nodes[end[at]] for i, end in enumerate(self.ends, 1)}

    def matrices(self, values: Array) -> Array:
        """A symmetric matrix in place of the last axis. On the diagonal, floats are NaN and others are 0."""
        size = len(self.nodes)
        first, second = self.ends
        matrices = np.full((*values.shape[:-1], size, size), np.nan if values.dtype.kind == "f" else 0, values.dtype)
        matrices[..., first, second] = matrices[..., second, first] = values
        return matrices

    def wrap(self, values: ArrayLike) -> Any:
        import pandas as pd

        matrix = self.matrices(self.shaped(self.unwrap(values, "values")))
        if self.square.is_labelled or is_count(self.nodes):
            return self.square.wrap(matrix)
        return pd.DataFrame(matrix, self.nodes, self.nodes)

    def save(self, path: Path, values: ArrayLike, intent: Intent) -> None:
        np.save(path, self.matrices(self.shaped(values)), allow_pickle=False)

    def unwrap(self, value: Any, what: str) -> Any:
        """A matrix may be symmetric, or fill one triangle. A series has the index of the result's table."""
        labels = labels_of(value)
        if len(labels) == 1:
            return value.to_numpy()[matching_axis(labels[0], {0: self.index()}, what)[1]]
        if labels and not is_count(self.nodes) and not all(map(is_count, labels)):
            rows, columns = (matching_axis(_distinct(side), {0: self.nodes}, what)[1] for side in labels)
            value = value.to_numpy()[np.ix_(rows, columns)]
        if np.shape(value) != (len(self.nodes),) * 2:
            return value
        matrix = np.asarray(value)
        upper, lower = _triangles(matrix[np.newaxis].astype(np.float64))
        if not np.allclose(upper, lower, rtol=1e-5, atol=0, equal_nan=True):
            raise InputError(f"`{what}` is not symmetric, but the samples are. Give each edge one value.")
        return upper[0].astype(matrix.dtype)


def as_networks(dataset: Dataset, nodes: Sequence[Any] | None = None) -> Dataset:
    """The edges of samples that are symmetric or triangular matrices. Other data pass, unless they have `nodes`."""
    import pandas as pd

    square = dataset.space
    found = _nodes_of(square, nodes is not None)
    if found is None or not _may_be_networks(dataset.values, found[1]):
        _refuse_samples_last(dataset)
        if nodes is not None:
            raise InputError(
                f"`nodes` is for samples that are symmetric matrices, which these of shape {square.shape} are not. "
                "Check that the samples are along the first axis, or leave it out."
            )
        return dataset
    labels, order = found
    names = labels if nodes is None else pd.Index(list(nodes))
    if len(names) != len(labels):
        raise InputError(
            f"`nodes` has {len(names):,} names, but the matrices have {len(labels):,} rows. Give one each."
        )
    values = _edges(dataset, order)
    if nodes is not None or not is_count(pd.Index(order)):
        square = Space(square.shape)
    size = values.shape[1]
    space = NetworkSpace((size,), nodes=_distinct(names), square=square, units=dataset.space.units[:1])
    reading = dataset.reading | {
        "Coordinates": f"K = {size:,} edges",
        "Network": f"each sample is a matrix over {len(names):,} nodes. An edge counts once; the diagonal is left out",
    }
    edges = Dataset.of(values, dataset.chunks.workers, dataset.row_names, space)
    edges = replace(dataset, chunks=edges.chunks, space=space, values=values, inside=None, reading=reading)
    if dataset.inside is None:
        return edges
    inside = dataset.inside.reshape(square.shape)[:, order]
    if not (inside := (inside | inside.T)[space.ends]).any():
        raise InputError("`mask` is true only on the diagonal, which a network leaves out. It must hold some edges.")
    return within(edges, inside)


def _nodes_of(space: Space, is_stated: bool) -> tuple[pd.Index[Any], Ints] | None:
    """The labels of the rows, and the column of each, if rows and columns may be the same nodes."""
    import pandas as pd

    if len(space.shape) != 2 or not space.shape[0] == space.shape[1] >= 3:
        return None
    numbers = np.arange(space.shape[0])
    if not isinstance(space, LabelledSpace):
        return pd.Index(numbers), numbers
    rows, columns = (axis.labels.to_flat_index() for axis in space.axes)
    if not is_stated and any(axis.is_ordered and axis.labels.dtype.kind in "fmM" for axis in space.axes):
        return None  # time × time is an image
    order = places_of(rows, columns)
    if order.min() >= 0:
        return rows, order
    return (columns if is_count(rows) else rows, numbers) if is_count(rows) or is_count(columns) else None


def _distinct(names: pd.Index[Any]) -> pd.Index[Any]:
    """A name that several nodes share gets each one's number, from 1."""
    import pandas as pd

    is_shared = names.duplicated(keep=False)
    return pd.Index([f"{name} #{i + 1}" if is_shared[i] else name for i, name in enumerate(names)], tupleize_cols=False)


def _may_be_networks(values: Any, order: Ints) -> bool:
    n_samples, n_nodes = _GLANCE
    if (order == np.arange(len(order))).all():
        some = slice(None, None, -(-len(order) // n_nodes))
        glance = _numbers(values[:n_samples, some, some])
    else:
        glance = _numbers(values[:n_samples])[..., order]
    is_filled = (np.nan_to_num(glance) != 0) & ~np.eye(glance.shape[-1], dtype=np.bool_)
    cells = is_filled.any(axis=0)
    if not (cells & cells.T).any():
        # An image may be blank but for a patch beside its diagonal. A triangle is on one side, and reaches both ends.
        middle = len(cells) // 2
        is_on_one_side = not (np.triu(cells).any() and np.tril(cells).any())
        if not (is_on_one_side and cells[: middle + 1, : middle + 1].any() and cells[middle:, middle:].any()):
            return False
    return bool(_are_symmetric(*_triangles(glance))[is_filled.any(axis=(1, 2))].mean() > 0.5)


def _refuse_samples_last(dataset: Dataset) -> None:
    """The NBS toolbox and bctpy keep networks as nodes × nodes × subjects."""
    shape = dataset.chunks.n_rows, *dataset.space.shape
    if len(shape) != 3 or not shape[0] == shape[1] >= 3:
        return
    n_samples, n_nodes = _GLANCE
    some = slice(None, None, -(-shape[0] // n_nodes))
    glance = _numbers(dataset.values[some, some, :n_samples]).transpose(2, 0, 1)
    if _may_be_networks(glance, np.arange(glance.shape[1])):
        raise InputError(
            f"The data seem to be {shape[2]:,} symmetric matrices, with the samples along the last axis. Move it "
            "first: in Python with numpy.moveaxis(data, -1, 0), and on the command with --samples-in columns."
        )


def _edges(dataset: Dataset, order: Ints) -> Floats:
    n = dataset.chunks.n_rows
    require_memory(24 * n * len(order) ** 2, f"Holding {n:,} networks of {len(order):,} nodes", "Use fewer nodes.")
    step = max(1, _BATCH_CELLS // len(order) ** 2)
    batches = (_triangles(_numbers(dataset.values[i : i + step])[..., order]) for i in range(0, n, step))
    upper, lower = map(np.concatenate, zip(*batches, strict=True))
    if not (is_symmetric := _are_symmetric(upper, lower)).all():
        names = np.arange(n) if dataset.row_names is None else dataset.row_names
        raise InputError(
            f"The samples are symmetric matrices, except for {listed(names[~is_symmetric])}. Check those. If the "
            "networks are directed, flatten each matrix to test every cell."
        )
    return np.asarray(upper / 2 + lower / 2)


def _numbers(values: Any) -> Floats:
    return np.asarray(np.ma.asarray(values, np.float64).filled(np.nan))


def _triangles(matrices: Floats) -> tuple[Floats, Floats]:
    """Each edge's value above and below the diagonal. A triangle that is left empty takes the other's."""
    first, second = np.triu_indices(matrices.shape[-1], 1)
    upper = matrices[:, first, second]
    lower = matrices[:, second, first]
    for ours, theirs in ((upper, lower), (lower, upper)):
        is_empty = ((ours == 0) | np.isnan(ours)).all(axis=1, keepdims=True)
        np.copyto(ours, theirs, where=(is_empty & ~np.isnan(theirs).all(axis=1, keepdims=True)) | np.isnan(ours))
    return upper, lower


def _are_symmetric(upper: Floats, lower: Floats) -> Bools:
    """Whether each sample's triangles differ by little, beside the differences between samples."""
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.diff(upper, axis=0)
        steps = steps[np.isfinite(steps)]
        spread = np.sqrt(np.square(steps).sum() / max(1, 2 * steps.size))
        return np.asarray(~(np.abs(upper - lower) > _ROUNDING * spread).any(axis=1) & (spread > 0))
