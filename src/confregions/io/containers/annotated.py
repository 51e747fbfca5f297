"""AnnData, as an object or an h5ad file. A sparse matrix stays sparse, and one in a file stays there."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array
from ...data.dataset import Annotations, Dataset
from ...data.space import Space
from ...errors import InputError, listed
from ..paths import library_for, reading_as
from .options import Members, ReadOptions, first_of, is_from, is_path

_WINDOW_ENTRIES = 2**20
_MOST_WINDOWS = 16


def adapt(data: Any, options: ReadOptions) -> Dataset | None:
    first = first_of(data)
    is_file = is_path(first) and str(first).lower().endswith(".h5ad")
    is_object = is_from(first, "anndata") and hasattr(first, "var_names")  # and not a view of X
    if not (is_file or is_object):
        return None
    annotated, *others = Members.of(data).items
    if others:
        raise InputError("Several AnnData objects or files are given. Join them first, with anndata.concat.")
    title = str(annotated) if is_file else "the AnnData"
    part = options.part or "X"
    if is_file:
        with reading_as(annotated, "AnnData"):
            matrix, obs, var, layers = _from_file(annotated, part)
    else:
        is_raw = not hasattr(annotated, "obs")
        part = "raw" if is_raw else part
        matrix = annotated.X
        obs = (annotated._adata if is_raw else annotated).obs  # `raw` has no public way to them that copies no data
        var = annotated.var
        layers = [] if is_raw else [name for name in annotated.layers if name is not None]
    described = part if part in ("X", "raw") else f"layer {part!r}"
    if matrix is None:
        raise InputError(
            f"{title} has no {described}. Its layers are: {listed(layers) or 'none'}. Choose one with --dataset, or in "
            "Python make it X."
        )
    if hasattr(matrix, "to_memory"):
        matrix = StoredSparseColumns(matrix, title)
    space = VariableSpace(var.index.shape, var.index.copy(), var=var.copy())
    dataset = Dataset.of(matrix, options.workers, obs.index.copy(), space)
    unused = f"; not its layers {listed(layers)}" if layers and options.part is None else ""
    reading = {
        "Data": f"{described} of {title}, as it stands{unused}",
        "Samples": f"{len(obs):,} observations",
        "Coordinates": f"K = {len(var):,} variables",
    }
    return replace(dataset, reading=reading, annotations=Annotations.of(obs.copy()))


def _from_file(path: Path, part: str) -> tuple[Any, Any, Any, list[str]]:
    """The matrix, still on disk; `obs`; `var`; and the names of the layers.

    `read_h5ad` would load every layer, even in its backed mode.
    """
    anndata = library_for(path, "anndata")
    file = library_for(path, "h5py").File(path, "r")
    if hasattr(file["obs"], "dtype"):  # the layout before anndata 0.7, which only its full reader knows
        old = anndata.read_h5ad(path, backed="r")
        return old.X if part == "X" else old.layers.get(part), old.obs, old.var, list(filter(None, old.layers))
    layers = list(file.get("layers", ()))
    is_raw = part == "raw" and part not in layers and isinstance(file.get("raw"), Mapping)
    matrix = file.get("X" if part == "X" else "raw/X" if is_raw else f"layers/{part}")
    if isinstance(matrix, Mapping):
        matrix = anndata.io.sparse_dataset(matrix)
    var = anndata.io.read_elem(file["raw/var" if is_raw else "var"])
    return matrix, anndata.io.read_elem(file["obs"]), var, layers


class StoredSparseColumns:
    """A sparse matrix in a file, of which one window of columns at a time is in memory.

    A matrix that is stored by rows is read through for each window, so the windows are few.
    """

    ndim = 2
    is_sparse = True

    def __init__(self, stored: Any, title: str) -> None:
        self.stored = stored
        self.title = title
        self.shape = tuple(stored.shape)
        self.dtype = np.dtype(stored.dtype)
        self.n_windows = min(_MOST_WINDOWS, 1 + stored.group["data"].size // _WINDOW_ENTRIES)
        self.window: tuple[range, Any] = range(0), None

    def __getitem__(self, key: tuple[slice, slice]) -> Array:
        rows, columns = key
        wanted = range(self.shape[1])[columns]
        held, matrix = self.window
        if wanted.start < held.start or wanted.stop > held.stop:
            held = range(wanted.start, max(wanted.stop, wanted.start + math.ceil(self.shape[1] / self.n_windows)))
            matrix = None
            self.window = range(0), None  # frees the last window first
            matrix = self._read(slice(held.start, held.stop))
            self.window = held, matrix
        return np.asarray(matrix[rows, wanted.start - held.start : wanted.stop - held.start].toarray(order="C"))

    def _read(self, columns: slice) -> Any:
        from scipy import sparse

        with reading_as(self.title, "AnnData"):
            if self.stored.format == "csc":
                return self.stored[:, columns]
            step = math.ceil(self.shape[0] / self.n_windows)
            pieces = [self.stored[start : start + step][:, columns] for start in range(0, self.shape[0], step)]
        return sparse.vstack(pieces).tocsc()


@dataclass(frozen=True, eq=False, kw_only=True)
class VariableSpace(Space):
    is_list = True
    var: Any

    def wrap(self, values: ArrayLike) -> Any:
        """An AnnData with one observation."""
        return sys.modules["anndata"].AnnData(self.shaped(values)[np.newaxis].copy(), var=self.var.copy())

    def unwrap(self, value: Any, what: str) -> Any:
        if is_from(value, "anndata") and getattr(value, "n_obs", 0) == 1:
            value = value.to_df().iloc[0]
        return super().unwrap(value, what)
