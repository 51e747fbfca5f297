"""One sample of an image file: a volume, or a value at each vertex. Its data are read only on request."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import nibabel
import numpy as np
from nibabel import orientations

from ....arrays import Array, Bools, Floats
from ....errors import InputError
from ...paths import reading_as
from .meshes import side_of

_AFFINE_TOLERANCE = 1e-3  # mm; headers store affines in float32, some as quaternions
_MILLIMETRES = {1: 1000.0, 3: 0.001}  # per unit, by NIfTI's codes for the metre and the micron
_TEMPLATES = {3: "Talairach space", 4: "MNI space"}
_CIFTI_SPATIAL_AXES = ("CIFTI_INDEX_TYPE_BRAIN_MODELS", "CIFTI_INDEX_TYPE_PARCELS")


@dataclass(frozen=True, eq=False)
class Map(ABC):
    origin: Path | str  # the file, or what to call an image that has none
    image: Any
    index: int | None  # in an image that holds several

    noun: ClassVar[str]  # of one coordinate
    is_compact: ClassVar[bool] = False  # results hold the mask's coordinates only

    def __str__(self) -> str:
        return str(self.origin) if self.index is None else f"{self.origin}, {self.kind} {self.index + 1}"

    @property
    def kind(self) -> str:
        return "map"

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]: ...

    @abstractmethod
    def stored(self) -> Array:
        """The values, in `shape`."""

    @abstractmethod
    def difference(self, model: Any) -> str | None:
        """In words, how its geometry differs from that of a `model` of the same class and shape, if it does."""

    @property
    def step(self) -> float:
        """The gap between the values that an integer image can hold; 0 for floats."""
        return 0.0

    @property
    def fits_float32(self) -> bool:
        return False

    @property
    def template(self) -> str | None:
        """The standard space, or the hemisphere, that it says it is in."""
        return None

    @property
    def is_turned(self) -> bool:
        return False

    def turned_like(self, model: Map) -> Self:
        """The same values, with the axes in the `model`'s order and direction."""
        return self

    def read(self) -> Floats:
        with reading_as(self.origin, "an image"):
            return np.asarray(self.stored(), dtype=np.float64)

    def foreground(self, data: Floats) -> Bools:
        """Where the data are not NaN or zero background."""
        return np.abs(data) > self.step / 2


@dataclass(frozen=True, eq=False)
class Volume(Map):
    """A volume of a NIfTI, Analyze or MGH image."""

    turn: Floats | None = None  # the swaps and flips of axes that bring it to the other images' orientation

    noun = "voxel"
    is_compact = True

    @property
    def kind(self) -> str:
        return "volume"

    @property
    def shape(self) -> tuple[int, ...]:
        if self.turn is None:
            return self.stored_shape
        return tuple(self.stored_shape[i] for i in np.argsort(self.turn[:, 0]))

    @property
    def stored_shape(self) -> tuple[int, ...]:
        return (*map(int, self.image.shape), 1, 1)[:3]

    @property
    def stored_affine(self) -> Floats:
        """The affine in the header's unit, before any reorientation."""
        return np.asarray(self.image.header.get_best_affine() if self.image.affine is None else self.image.affine)

    @property
    def affine(self) -> Floats:
        """From voxels to millimetres, whatever the header's unit."""
        scale = _MILLIMETRES.get(self._field("xyzt_units") % 8, 1.0)
        affine: Floats = np.diag([scale, scale, scale, 1]) @ self.stored_affine
        return affine if self.turn is None else affine @ orientations.inv_ornt_aff(self.turn, self.stored_shape)

    @property
    def template(self) -> str | None:
        return _TEMPLATES.get(self._code)

    @property
    def sides_known(self) -> bool:
        return bool(self._code) or isinstance(self.image, nibabel.MGHImage)

    @property
    def _code(self) -> int:
        return self._field("sform_code") or self._field("qform_code")

    def _field(self, name: str) -> int:
        return int(self.image.header[name]) if isinstance(self.image.header, nibabel.Nifti1Header) else 0

    @property
    def is_turned(self) -> bool:
        return self.turn is not None

    def turned_like(self, model: Map) -> Self:
        if not isinstance(model, Volume):
            return self
        ours = orientations.io_orientation(np.nan_to_num(self.affine))
        theirs = orientations.io_orientation(np.nan_to_num(model.affine))
        if np.array_equal(ours, theirs) or np.isnan([ours, theirs]).any():
            return self
        return replace(self, turn=orientations.ornt_transform(ours, theirs))

    @property
    def step(self) -> float:
        data = self.image.dataobj
        return 0.0 if data.dtype.kind == "f" else abs(float(getattr(data, "slope", 1)))

    @property
    def fits_float32(self) -> bool:
        data = self.image.dataobj
        is_unscaled = getattr(data, "slope", 1) == 1 and getattr(data, "inter", 0) == 0
        return bool(np.can_cast(data.dtype, np.float32) and is_unscaled)

    def stored(self) -> Array:
        data = self.image.dataobj if self.index is None else self.image.dataobj[:, :, :, self.index]
        values = np.asarray(data, dtype=np.float64).reshape(self.stored_shape)
        return values if self.turn is None else orientations.apply_orientation(values, self.turn)

    def foreground(self, data: Floats) -> Bools:
        from scipy import ndimage

        filled = super().foreground(data)
        if self.step:
            # Integers round small values to zero, so only the zeros that reach the edge of the image are background.
            filled = ndimage.binary_fill_holes(np.squeeze(filled)).reshape(filled.shape)
        return filled

    def difference(self, model: Volume) -> str | None:
        gap = np.abs(self.affine - model.affine).max()
        if not gap <= _AFFINE_TOLERANCE * min(1, np.abs(model.affine[:3, :3]).max()):
            return f"is not in the same space as {model.origin}: their affines differ by up to {gap:.3g} mm"
        return None


@dataclass(frozen=True, eq=False)
class Vertices(Map):
    """A value at each vertex of a surface: GIFTI, and MGH as FreeSurfer writes it."""

    noun = "vertex"

    @staticmethod
    def count_in(origin: Path | str, image: Any) -> int:
        """The maps of a GIFTI image are its arrays, or the columns of its only one."""
        shapes = {array.data.shape for array in image.darrays}
        if image.get_arrays_from_intent("pointset"):
            raise InputError(f"{origin} is a mesh, and holds no values. Give it as `mesh`.")
        if len(shapes) != 1 or (len(image.darrays) > 1 and max(shapes)[1:] not in ((), (1,))):
            raise InputError(f"{origin} has arrays of shapes {sorted(shapes)}. It needs one value per vertex in each.")
        return len(image.darrays) * int(np.prod(shapes.pop()[1:]))

    @property
    def is_gifti(self) -> bool:
        return isinstance(self.image, nibabel.GiftiImage)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.image.darrays[0].data) if self.is_gifti else int(self.image.shape[0]),)

    @property
    def side(self) -> str | None:
        return side_of(self.origin, self.image)

    @property
    def template(self) -> str | None:
        return self.side and f"the {self.side} hemisphere"

    def stored(self) -> Array:
        if not self.is_gifti:
            return np.ravel(self.image.dataobj if self.index is None else self.image.dataobj[..., self.index])
        index = self.index or 0
        arrays = self.image.darrays
        if len(arrays) > 1:
            return np.asarray(arrays[index].data).reshape(*self.shape, -1)[:, 0]
        return np.asarray(arrays[0].data).reshape(*self.shape, -1)[:, index]

    def difference(self, model: Vertices) -> None:
        return None


@dataclass(frozen=True, eq=False)
class Grayordinates(Map):
    """CIFTI: the vertices of both hemispheres and subcortical voxels, or parcels of them."""

    noun = "grayordinate"

    @staticmethod
    def count_in(origin: Path | str, image: Any) -> int:
        kinds = [image.header.get_index_map(axis).indices_map_to_data_type for axis in range(image.ndim)]
        if [kind in _CIFTI_SPATIAL_AXES for kind in kinds] != [False, True]:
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


def check_alike(maps: Sequence[Map]) -> None:
    """Refuse an image whose grid, mesh or template differs from that of most others."""
    images = [image for image in maps if not image.index]
    model = max(images[:5], key=lambda one: sum(_difference(other, one) is None for other in images))
    for image in images:
        if difference := _difference(image, model):
            raise InputError(f"{image.origin} {difference}. Resample the images and the mask to one grid or mesh.")
    templates = {image.template: image.origin for image in reversed(images) if image.template}
    if len(templates) > 1:
        places = " and ".join(f"{origin} is in {name}" for name, origin in templates.items())
        raise InputError(f"Going by their headers or names, {places}. The images and the mask must all be in one.")


def _difference(image: Map, model: Map) -> str | None:
    if type(image) is not type(model):
        return f"has a value at each {image.noun}, but {model.origin} at each {model.noun}"
    if image.shape != model.shape:
        return f"has shape {image.shape}, but {model.origin} has {model.shape}"
    return image.difference(model)
