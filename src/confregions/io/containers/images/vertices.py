"""A value at each vertex of a surface: GIFTI, and MGH as FreeSurfer writes it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from nibabel.gifti.gifti import GiftiDataArray
from numpy.typing import ArrayLike

from ....arrays import Array, Bools
from ....data.space import Intent, Space
from ....data.surfaces import Sheet, SurfaceSpace
from ....errors import InputError
from .maps import Map
from .meshes import SIDES, STRUCTURE, meshes_of, require_fit, side_of


@dataclass(frozen=True, eq=False)
class Vertices(Map):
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
        array, column = (self.index or 0, 0) if len(self.image.darrays) > 1 else (0, self.index or 0)
        return np.asarray(self.image.darrays[array].data).reshape(*self.shape, -1)[:, column]

    def difference(self, model: Vertices) -> None:
        return None

    def space(self, mask: Bools, mesh: Any) -> Space:
        meshes = meshes_of(mesh)
        (size,) = self.shape
        if len(meshes) == 2 and len(meshes[0].points) + len(meshes[1].points) == size:
            left, right = (np.arange(len(own.points)) for own in meshes)
            sheets = [Sheet("left", left, left, meshes[0]), Sheet("right", len(left) + right, right, meshes[1])]
        else:
            if len(meshes) == 2:
                raise InputError("`mesh` has two hemispheres, but the data lie on one. Give only its mesh.")
            for own in meshes:
                require_fit(own, size, self.side)
            side = self.side or (meshes[0].side if meshes else None)
            sheets = [Sheet(side, np.arange(size), np.arange(size), *meshes)]
        affine = None if self.is_gifti else self.image.affine
        return VertexSpace(self.shape, sheets=sheets, is_gifti=self.is_gifti, mgh_affine=affine)


@dataclass(frozen=True, eq=False, kw_only=True)
class VertexSpace(SurfaceSpace):
    is_gifti: bool
    mgh_affine: Any

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (".func.gii",) if self.is_gifti else (".mgz",)

    def wrap(self, values: ArrayLike) -> Any:
        """In float32, which is all that either format holds."""
        numbers = self.shaped(values).astype(np.float32)
        if not self.is_gifti:
            return nibabel.MGHImage(numbers.reshape(-1, 1, 1), self.mgh_affine)
        image = nibabel.GiftiImage(darrays=[GiftiDataArray(numbers)])
        for structure, side in SIDES.items():
            if [sheet.side for sheet in self.sheets] == [side]:
                image.meta[STRUCTURE] = structure
        return image

    def save(self, path: Path, values: ArrayLike, intent: Intent) -> None:
        image = self.wrap(values)
        if self.is_gifti and intent.parameters:
            image.darrays[0].intent = nibabel.nifti1.intent_codes.code[intent.name]
            image.darrays[0].meta.update({f"intent_p{i + 1}": f"{p:g}" for i, p in enumerate(intent.parameters)})
        image.to_filename(path)

    def unwrap(self, value: Any, what: str) -> Any:
        from .opening import is_image, values_like

        return (
            values_like(Vertices("the data", self.wrap(np.zeros(self.size)), None), value, what)
            if is_image(value)
            else value
        )
