"""AnnData, as an object or an h5ad file. A sparse matrix stays sparse, and a dense one in a file stays there."""

from __future__ import annotations

import sys
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...data.dataset import Annotations, Dataset
from ...data.space import Space
from ...errors import InputError, listed
from ..paths import library_for, reading_as
from .options import Members, ReadOptions, first_of, is_from, is_path


def adapt(data: Any, options: ReadOptions) -> Dataset | None:
    first = first_of(data)
    is_file = is_path(first) and str(first).lower().endswith(".h5ad")
    is_object = is_from(first, "anndata") and hasattr(first, "obs")
    if not (is_file or is_object):
        return None
    annotated, *others = Members.of(data).items
    if others:
        raise InputError("Several AnnData objects or files are given. Join them first, with anndata.concat.")
    title = str(annotated) if is_path(annotated) else "the AnnData"
    if is_path(annotated):
        anndata = library_for(annotated, "anndata")
        with reading_as(annotated, "AnnData"):
            annotated = anndata.read_h5ad(annotated, backed="r")
    layers = [name for name in annotated.layers if name is not None]
    is_x = options.part in (None, "X")
    part = "X" if is_x else f"layer {options.part!r}"
    matrix = annotated.X if is_x else annotated.layers.get(options.part)
    if matrix is None:
        raise InputError(
            f"{title} has no {'X' if options.part is None else f'layer {options.part!r}'}. Its layers are: "
            f"{listed(layers) or 'none'}. Choose one with --dataset, or in Python make it X."
        )
    if hasattr(matrix, "to_memory"):
        matrix = matrix.to_memory()  # still sparse
    names = annotated.var_names.copy()
    space = VariableSpace(names.shape, names, var=annotated.var.copy())
    dataset = Dataset.of(matrix, options.workers, annotated.obs_names.copy(), space)
    unused = f"; not its layers {listed(layers)}" if layers and options.part is None else ""
    reading = {
        "Data": f"{part} of {title}, as it stands{unused}",
        "Samples": f"{annotated.n_obs:,} observations",
        "Coordinates": f"K = {annotated.n_vars:,} variables",
    }
    return replace(dataset, reading=reading, annotations=Annotations.of(annotated.obs.copy()))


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

    def adjacency(self) -> Any:
        raise InputError("The order of an AnnData's variables makes no neighbours. Clusters need an `adjacency`.")
