"""Where the values of each kind of image lie, and how results are turned back into such images."""

from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import pandas as pd
from nibabel.cifti2.cifti2_axes import ParcelsAxis, ScalarAxis
from numpy.typing import ArrayLike

from ....arrays import Bools
from ....data.space import Intent, Space
from ....data.surfaces import Nucleus, Sheet, SurfaceSpace
from ....data.voxels import Anatomy, VoxelSpace, bounding_box
from ....errors import InputError
from .labels import is_label, label_mask
from .maps import Grayordinates, Map, Volume
from .meshes import meshes_of, require_fit
from .opening import is_image, open_one, values_like
from .vertices import GiftiVertices, NilearnVertices, Vertices

_PREFIX = "CIFTI_STRUCTURE_"
CIFTI_SIDES = {f"{_PREFIX}CORTEX_LEFT": "left", f"{_PREFIX}CORTEX_RIGHT": "right"}


def space_of(model: Map, mask: Bools, mesh: Any) -> Space:
    """The space of the samples that lie as the `model` does."""
    if isinstance(model, Volume):
        return _volume_space(model, mask)
    if isinstance(model, Vertices):
        return _vertex_space(model, mesh)
    assert isinstance(model, Grayordinates)
    return _cifti_space(model, mesh)


def _volume_space(model: Volume, mask: Bools) -> Space:
    # Only the header is kept, so that a result holds neither the samples in memory nor their files open.
    zeros = np.broadcast_to(np.uint8(0), model.stored_shape)
    blank = Volume(model.origin, type(model.image)(zeros, model.image.affine, model.image.header), None)
    return VolumeSpace(
        (int(mask.sum()),),
        mask=mask,
        affine=model.affine,
        sides_known=model.sides_known,
        says_mni=model.says_mni,
        model=blank,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class VolumeSpace(VoxelSpace):
    model: Volume  # the first input's header

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (".mgz",) if isinstance(self.model.image, nibabel.MGHImage) else (".nii.gz",)

    def wrap(self, values: ArrayLike) -> Any:
        """An image on the input's grid. Outside the mask, floats are NaN and others are 0."""
        volume = super().wrap(values)
        source = self.model.image.header
        affine = self.model.stored_affine
        if isinstance(self.model.image, nibabel.MGHImage):
            return nibabel.MGHImage(volume.astype(np.float32), affine)
        # Floats are saved as float64: rounding to float32 could narrow a band or move a p-value across alpha.
        volume = volume.astype({"b": np.uint8, "f": np.float64}.get(volume.dtype.kind, np.int32))
        kind: Any = nibabel.Nifti2Image if isinstance(source, nibabel.Nifti2Header) else nibabel.Nifti1Image
        image = kind(volume, affine)
        if isinstance(source, nibabel.Nifti1Header):
            # Copy only the geometry. The input's scaling, intent and display range don't describe these values.
            for field in source:
                if field.startswith(("qform", "sform", "quatern", "qoffset", "srow", "xyzt")):
                    image.header[field] = source[field]
            image.header["pixdim"][:4] = source["pixdim"][:4]
        return image

    def save(self, path: Path, values: ArrayLike, intent: Intent) -> None:
        image = self.wrap(values)
        if isinstance(image, nibabel.Nifti1Image):
            image.header.set_intent(intent.name, intent.parameters)
        image.to_filename(path)

    def unwrap(self, value: Any, what: str) -> Any:
        return super().unwrap(values_like(self.model, value, what) if is_image(value) else value, what)

    def with_background(self, image: Any) -> Space:
        volume = open_one(image, "background")
        if not isinstance(volume, Volume):
            raise InputError(f"The background {volume} is not a volume. Give an anatomical image.")
        ours = bounding_box(self.mask.shape, self.affine)
        theirs = bounding_box(volume.shape, volume.affine)
        if not ((ours[0] < theirs[1]) & (theirs[0] < ours[1])).all():
            raise InputError(f"The background {volume} doesn't overlap the data. Give an image in the same space.")
        return replace(self, background=Anatomy(volume.read().astype(np.float32), volume.affine))


def _vertex_space(model: Vertices, mesh: Any) -> Space:
    meshes = meshes_of(model.image.mesh if mesh is None and isinstance(model, NilearnVertices) else mesh)
    sides = model.sides
    if len(meshes) == 2 and len(sides) == 1:
        sides = {"left": len(meshes[0].points), "right": len(meshes[1].points)}
        if model.nodes is not None or (sum(sides.values()),) != model.shape:
            raise InputError("`mesh` has two hemispheres, but the data lie on one. Give only its mesh.")
    if 0 < len(meshes) < len(sides):
        raise InputError("The data lie on two hemispheres, but `mesh` has one. Give both, or leave it out.")
    sheets = []
    start = 0
    for (side, size), surface in zip_longest(sides.items(), meshes):
        vertices = np.arange(size) if model.nodes is None else model.nodes
        whole = size if model.nodes is None else None
        if surface:
            require_fit(surface, int(vertices[-1]) + 1, side, or_more=whole is None)
            side = side or surface.side
            whole = len(surface.points)
        sheets.append(Sheet(side, start + np.arange(size), vertices, surface, whole))
        start += size
    blank = type(model)(model.origin, model.holding(np.zeros(start), sheets[0].side if not sheets[1:] else None), None)
    return VertexSpace(model.shape, sheets=sheets, model=blank)


@dataclass(frozen=True, eq=False, kw_only=True)
class VertexSpace(SurfaceSpace):
    model: Vertices  # of the first input's kind, without its values

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (self.model.suffix,)

    def wrap(self, values: ArrayLike) -> Any:
        """An image of the input's kind. GIFTI and MGH hold float32, since neither format has float64."""
        return self.model.holding(self.shaped(values), self.sheets[0].side if len(self.sheets) == 1 else None)

    def save(self, path: Path, values: ArrayLike, intent: Intent) -> None:
        image = self.wrap(values)
        if isinstance(self.model, GiftiVertices) and intent.parameters:
            image.darrays[-1].intent = nibabel.nifti1.intent_codes.code[intent.name]
            image.darrays[-1].meta.update({f"intent_p{i + 1}": f"{p:g}" for i, p in enumerate(intent.parameters)})
        image.to_filename(path)

    def unwrap(self, value: Any, what: str) -> Any:
        if is_label(value):
            return label_mask(value, self)
        return values_like(self.model, value, what) if is_image(value) else value


def _cifti_space(model: Grayordinates, mesh: Any) -> Space:
    axis = model.axis
    if isinstance(axis, ParcelsAxis):
        return ParcelSpace(model.shape, pd.Index(axis.name, name="parcel"), axis=axis)
    meshes = meshes_of(mesh)
    if meshes and len(meshes) != len(axis.nvertices):
        raise InputError(
            f"The data lie on {len(axis.nvertices)} surfaces, but `mesh` has {len(meshes)}. "
            "Give one for each, the left first."
        )
    mesh_of = dict(zip(sorted(axis.nvertices), meshes, strict=False))
    for name, surface in mesh_of.items():
        require_fit(surface, axis.nvertices[name], CIFTI_SIDES.get(name))
    sheets = []
    nuclei = []
    for name, part, structure in axis.iter_structures():
        members = np.arange(len(axis))[part]
        label = str(name).removeprefix(_PREFIX).lower()
        if name in axis.nvertices:
            side = CIFTI_SIDES.get(name, label)
            sheets.append(Sheet(side, members, structure.vertex, mesh_of.get(name), axis.nvertices[name]))
        else:
            nuclei.append(Nucleus(label, members, structure.voxel))
    return DenseSpace(
        model.shape, sheets=sheets, nuclei=nuclei, volume=axis.volume_shape, affine=axis.affine, axis=axis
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
        if not is_image(value):
            return super().unwrap(value, what)
        return values_like(Grayordinates("the data", self.wrap(np.zeros(self.size)), None), value, what)


@dataclass(frozen=True, eq=False, kw_only=True)
class DenseSpace(_CiftiSpace, SurfaceSpace):
    suffixes = (".dscalar.nii",)


@dataclass(frozen=True, eq=False, kw_only=True)
class ParcelSpace(_CiftiSpace):
    suffixes = (".pscalar.nii",)

    def adjacency(self) -> Any:
        raise InputError("Parcels have no neighbours of their own. Give `adjacency`, or test them without clusters.")
