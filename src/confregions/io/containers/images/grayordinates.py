"""CIFTI: the vertices of both hemispheres and subcortical voxels, or parcels of them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import pandas as pd
from nibabel.cifti2.cifti2_axes import ParcelsAxis, ScalarAxis
from numpy.typing import ArrayLike

from ....arrays import Array, Bools
from ....data.space import Intent, Space
from ....data.surfaces import Nucleus, Sheet, SurfaceSpace
from ....errors import InputError
from .maps import Map
from .meshes import meshes_of, require_fit

_PREFIX = "CIFTI_STRUCTURE_"
_SIDES = {f"{_PREFIX}CORTEX_LEFT": "left", f"{_PREFIX}CORTEX_RIGHT": "right"}
_OF_PLACES = ("CIFTI_INDEX_TYPE_BRAIN_MODELS", "CIFTI_INDEX_TYPE_PARCELS")


@dataclass(frozen=True, eq=False)
class Grayordinates(Map):
    noun = "grayordinate"

    @staticmethod
    def count_in(origin: Path | str, image: Any) -> int:
        kinds = [image.header.get_index_map(axis).indices_map_to_data_type for axis in range(image.ndim)]
        if [kind in _OF_PLACES for kind in kinds] != [False, True]:
            raise InputError(f"{origin} holds no maps of the brain. Give dscalar, dtseries or pscalar files.")
        return int(image.shape[0])

    @cached_property
    def axis(self) -> Any:
        return self.image.header.get_axis(1)

    @property
    def shape(self) -> tuple[int, ...]:
        return (int(self.image.shape[1]),)

    def stored(self) -> Array:
        return np.asarray(self.image.dataobj[self.index or 0])

    def difference(self, model: Grayordinates) -> str | None:
        return None if self.axis == model.axis else f"has other vertices, voxels or parcels than {model.origin}"

    def space(self, mask: Bools, mesh: Any) -> Space:
        axis = self.axis
        if isinstance(axis, ParcelsAxis):
            return ParcelSpace(self.shape, pd.Index(axis.name, name="parcel"), axis=axis)
        meshes = meshes_of(mesh)
        if meshes and len(meshes) != len(axis.nvertices):
            raise InputError(
                f"The data lie on {len(axis.nvertices)} surfaces, but `mesh` has {len(meshes)}. "
                "Give one for each, the left first."
            )
        mesh_of = dict(zip(sorted(axis.nvertices), meshes, strict=False))
        for name, own in mesh_of.items():
            require_fit(own, axis.nvertices[name], _SIDES.get(name))
        sheets = []
        nuclei = []
        for name, part, model in axis.iter_structures():
            members = np.arange(len(axis))[part]
            label = str(name).removeprefix(_PREFIX).lower()
            if name in axis.nvertices:
                sheets.append(Sheet(_SIDES.get(name, label), members, model.vertex, mesh_of.get(name)))
            else:
                nuclei.append(Nucleus(label, members, model.voxel))
        return DenseSpace(
            self.shape, sheets=sheets, nuclei=nuclei, volume=axis.volume_shape, affine=axis.affine, axis=axis
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class _CiftiSpace(Space):
    axis: Any

    def wrap(self, values: ArrayLike, name: str = "") -> Any:
        image = nibabel.Cifti2Image(self.shaped(values).astype(np.float64)[None], (ScalarAxis([name]), self.axis))
        image.nifti_header.set_intent("ConnDenseScalar" if self.names is None else "ConnParcelScalr")
        return image

    def save(self, path: Path, values: ArrayLike, intent: Intent) -> None:
        self.wrap(values, path.name.partition(".")[0]).to_filename(path)

    def unwrap(self, value: Any, what: str) -> Any:
        from .opening import is_image, values_like

        if not is_image(value):
            return super().unwrap(value, what)
        return values_like(Grayordinates("the data", self.wrap(np.zeros(self.size)), None), value, what)


@dataclass(frozen=True, eq=False, kw_only=True)
class DenseSpace(_CiftiSpace, SurfaceSpace):
    @property
    def suffixes(self) -> tuple[str, ...]:
        return (".dscalar.nii",)


@dataclass(frozen=True, eq=False, kw_only=True)
class ParcelSpace(_CiftiSpace):
    @property
    def suffixes(self) -> tuple[str, ...]:
        return (".pscalar.nii",)

    def adjacency(self) -> Any:
        raise InputError("Parcels have no neighbours of their own. Give `adjacency`, or test them without clusters.")
