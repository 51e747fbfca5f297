"""Volumes: NIfTI, Analyze and MGH."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import nibabel
import numpy as np
from nibabel import orientations
from numpy.typing import ArrayLike

from ....arrays import Array, Bools, Floats
from ....data.space import Intent, Space
from ....data.voxels import Anatomy, VoxelSpace, bounding_box
from ....errors import InputError
from .maps import Map

_AFFINE_TOLERANCE = 1e-3  # mm; headers store affines in float32, some as quaternions
_MILLIMETRES = {1: 1000.0, 3: 0.001}  # in NIfTI's metre and micron
_TEMPLATES = {3: "Talairach space", 4: "MNI space"}


@dataclass(frozen=True, eq=False)
class Volume(Map):
    turn: Floats | None = None  # the swaps and flips of axes that bring it to the other images' orientation

    noun = "voxel"
    is_compact = True

    @property
    def kind(self) -> str:
        return "volume"

    @property
    def shape(self) -> tuple[int, ...]:
        return self._stored if self.turn is None else tuple(self._stored[i] for i in np.argsort(self.turn[:, 0]))

    @property
    def _stored(self) -> tuple[int, ...]:
        return (*map(int, self.image.shape), 1, 1)[:3]

    @property
    def own_affine(self) -> Floats:
        """As the image has it."""
        return np.asarray(self.image.header.get_best_affine() if self.image.affine is None else self.image.affine)

    @property
    def affine(self) -> Floats:
        """From voxels to millimetres, whatever the header's unit."""
        scale = _MILLIMETRES.get(self._field("xyzt_units") % 8, 1.0)
        affine: Floats = np.diag([scale, scale, scale, 1]) @ self.own_affine
        return affine if self.turn is None else affine @ orientations.inv_ornt_aff(self.turn, self._stored)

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
        ours, theirs = (orientations.io_orientation(np.nan_to_num(volume.affine)) for volume in (self, model))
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
        return bool(
            np.can_cast(data.dtype, np.float32) and (getattr(data, "slope", 1), getattr(data, "inter", 0)) == (1, 0)
        )

    def stored(self) -> Array:
        data = self.image.dataobj if self.index is None else self.image.dataobj[:, :, :, self.index]
        values = np.asarray(data, dtype=np.float64).reshape(self._stored)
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

    def space(self, mask: Bools, mesh: Any) -> Space:
        # A result must not keep the samples alive, nor their files open.
        blank = type(self.image)(np.broadcast_to(np.uint8(0), self._stored), self.image.affine, self.image.header)
        model = Volume(self.origin, blank, None)
        return VolumeSpace((int(mask.sum()),), mask=mask, affine=self.affine, sides_known=self.sides_known, model=model)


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
        affine = self.model.own_affine
        if isinstance(self.model.image, nibabel.MGHImage):
            return nibabel.MGHImage(volume.astype(np.float32), affine)
        # float32 would round some bounds inward, and some p-values across the level.
        volume = volume.astype({"b": np.uint8, "f": np.float64}.get(volume.dtype.kind, np.int32))
        kind: Any = nibabel.Nifti2Image if isinstance(source, nibabel.Nifti2Header) else nibabel.Nifti1Image
        image = kind(volume, affine)
        if isinstance(source, nibabel.Nifti1Header):
            # The geometry alone: the input's scaling, intent and display range don't describe these values.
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
        from .opening import is_image, values_like

        return super().unwrap(values_like(self.model, value, what) if is_image(value) else value, what)

    def with_background(self, image: Any) -> Space:
        from .opening import open_one

        volume = open_one(image, "background")
        if not isinstance(volume, Volume):
            raise InputError(f"The background {volume} is not a volume. Give an anatomical image.")
        ours = bounding_box(self.mask.shape, self.affine)
        theirs = bounding_box(volume.shape, volume.affine)
        if not ((ours[0] < theirs[1]) & (theirs[0] < ours[1])).all():
            raise InputError(f"The background {volume} doesn't overlap the data. Give an image in the same space.")
        return replace(self, background=Anatomy(volume.read().astype(np.float32), volume.affine))
