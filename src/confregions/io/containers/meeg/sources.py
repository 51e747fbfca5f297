"""MNE's source estimates, on a surface or in a volume."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from ....arrays import Bools, Ints
from ....data.dataset import Dataset
from ....data.labelled import Axis, LabelledSpace
from ....data.space import Intent
from ....errors import InputError
from ....limits import require_memory
from ...paths import reading_as
from ..options import ReadOptions, is_from, is_path
from .recordings import Recordings, read_one
from .sensors import axes_of

_ICOSAHEDRA = {10 * 4**grade + 2: grade for grade in range(1, 6)}  # by their number of vertices


def source_dataset(recordings: Recordings, options: ReadOptions) -> Dataset:
    items = recordings.items
    first = items[0]
    if first.data.ndim != 2:
        raise InputError("These source estimates are vectors. Take their magnitude(), or project() them.")
    _require_same_vertices(recordings)
    counts = list(map(len, first.vertices))
    is_surface = isinstance(first, mne.SourceEstimate)
    parts = np.repeat(["lh", "rh"] if is_surface else np.arange(len(counts)), counts)
    labels = pd.Index(np.concatenate(first.vertices), name="vertex")
    if len(counts) > 1:
        labels = pd.MultiIndex.from_arrays([parts, labels], names=["hemisphere" if is_surface else "part", "vertex"])
    subjects = {item.subject for item in items}
    space = SourceSpace(
        first.data.shape,
        axes=[Axis("vertex", labels, is_ordered=False), *axes_of(first)],
        kind=type(first),
        vertices=[indices.copy() for indices in first.vertices],
        timing=(first.tmin, first.tstep),
        subject=subjects.pop() if len(subjects) == 1 else None,
        source_spaces=_source_spaces(options.mesh, first.vertices),
    )
    require_memory(16 * len(items) * space.size, f"Stacking {len(items):,} source estimates", "Crop or decimate them.")
    values = np.stack([item.data for item in items])
    return recordings.dataset(values, space, {"Coordinates": space.in_words}, options.workers)


def _require_same_vertices(recordings: Recordings) -> None:
    model = recordings.items[0].vertices
    for item, title in zip(recordings.items, recordings.titles, strict=True):
        if len(item.vertices) != len(model) or not all(map(np.array_equal, item.vertices, model)):
            raise InputError(
                f"The vertices of {title} differ from those of {recordings.titles[0]}. Bring all to one source space "
                "with mne.compute_source_morph."
            )


def _source_spaces(mesh: Any, vertices: list[Ints]) -> Any:
    if isinstance(mesh, tuple) and len(mesh) == 1:
        mesh = mesh[0]
    if is_path(mesh):
        with reading_as(mesh, "MNE's source spaces"):
            mesh = mne.read_source_spaces(mesh, verbose="error")
    if mesh is not None and not (
        isinstance(mesh, mne.SourceSpaces)
        and len(mesh) == len(vertices)
        and all(np.isin(indices, part["vertno"]).all() for indices, part in zip(vertices, mesh, strict=True))
    ):
        raise InputError("`mesh` must be the source spaces that hold these vertices: SourceSpaces, or a -src.fif file.")
    return mesh


@dataclass(frozen=True, eq=False, kw_only=True)
class SourceSpace(LabelledSpace):
    kind: Any
    vertices: list[Ints]
    timing: tuple[float, float]  # the first time, and the step
    subject: str | None
    source_spaces: Any

    neighbours = "the source space's neighbours, and consecutive times"

    @property
    def suffixes(self) -> tuple[str, ...]:
        if self.kind is mne.SourceEstimate:
            return ("-lh.stc", "-rh.stc")
        return ("-vl.stc",) if len(self.vertices) == 1 else ("-stc.h5",)

    @property
    def has_mesh(self) -> bool:
        return self.source_spaces is not None

    def wrap(self, values: ArrayLike) -> Any:
        vertices = [indices.copy() for indices in self.vertices]
        return self.kind(self.shaped(values).astype(np.float64), vertices, *self.timing, subject=self.subject)

    def save(self, path: Path, values: ArrayLike, intent: Intent) -> None:
        """Both hemispheres, when asked for the first."""
        suffix, *_ = self.suffixes
        name = str(path)
        if name.endswith(suffix):
            self.wrap(values).save(name.removesuffix(suffix), ftype=path.suffix[1:], verbose="error")

    def unwrap(self, value: Any, what: str) -> Any:
        if is_path(value) and str(value).endswith(".label"):
            with reading_as(value, "a label"):
                value = mne.read_label(value)
        elif is_path(value):
            value = read_one(Path(value), None)
        labels = value if isinstance(value, list | tuple) else [value]
        if labels and all(isinstance(label, mne.Label | mne.BiHemiLabel) for label in labels):
            return np.broadcast_to(self._within(labels, what)[:, None], self.shape)
        if not is_from(value, "mne") or not hasattr(value, "tstep"):
            return super().unwrap(value, what)
        pair = Recordings([self.wrap(np.zeros(self.shape)), value], ["the data", f"`{what}`"], 2, None, "")
        pair.require_same_axes()
        _require_same_vertices(pair)
        return value.data

    def _within(self, labels: Sequence[Any], what: str) -> Bools:
        """Whether each vertex is in one of the labels."""
        if self.kind is not mne.SourceEstimate:
            raise InputError(
                f"`{what}` is a label on a surface, but the sources are in a volume. Give true or false for each."
            )
        inside = [np.zeros(len(indices), np.bool_) for indices in self.vertices]
        for label in labels:
            if self.subject and label.subject and label.subject != self.subject:
                raise InputError(
                    f"`{what}` is a label of {label.subject!r}, but the sources are of {self.subject!r}. Morph it."
                )
            for half in (label.lh, label.rh) if label.hemi == "both" else (label,):
                if (half.vertices < 0).any():
                    raise InputError(f"`{what}` has points that are no vertices. Give a label drawn on the surface.")
                side = ("lh", "rh").index(half.hemi)
                inside[side] |= np.isin(self.vertices[side], half.vertices)
        return np.concatenate(inside)

    def first_adjacency(self) -> Any:
        if self.source_spaces is None:
            size = len(self.vertices[0])
            is_whole = len(self.vertices) == 2 and all(np.array_equal(own, np.arange(size)) for own in self.vertices)
            if self.subject == "fsaverage" and is_whole and size in _ICOSAHEDRA:
                triangles = mne.grade_to_tris(_ICOSAHEDRA[size], verbose="error")
                return mne.spatial_tris_adjacency(triangles, verbose="error")
            raise InputError(
                "Source estimates don't say which vertices are neighbours. Give their source spaces as `mesh`."
            )
        try:
            matrix = sparse.csr_array(mne.spatial_src_adjacency(self.source_spaces, verbose="error"))
        except (ValueError, RuntimeError) as error:
            raise InputError(f"MNE finds no neighbours in `mesh`: {error} Give `adjacency` instead.") from error
        used = np.concatenate(
            [np.isin(part["vertno"], indices) for indices, part in zip(self.vertices, self.source_spaces, strict=True)]
        )
        if len(used) != matrix.shape[0]:
            raise InputError("MNE finds neighbours in only a part of `mesh`. Give `adjacency` instead.")
        return matrix[used][:, used]
