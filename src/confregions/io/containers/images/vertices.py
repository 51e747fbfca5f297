"""Maps with a value at each vertex of a surface, in each of the formats that hold them."""

import math
import warnings
from abc import abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import nibabel
import numpy as np
from nibabel.gifti.gifti import GiftiDataArray

from ....arrays import Array, Ints
from ....errors import InputError
from .maps import Map
from .meshes import SIDES, STRUCTURE, side_of


@dataclass(frozen=True, eq=False)
class Vertices(Map):
    taken: Ints | None = None  # of a map of the whole surface, the vertices that the other images have

    noun = "vertex"

    @property
    @abstractmethod
    def sides(self) -> dict[str | None, int]:
        """The number of values in each hemisphere, in their order. The key is None if the side is not known."""

    @abstractmethod
    def values(self, data: Any) -> Array: ...

    @abstractmethod
    def holding(self, values: Array, side: str | None) -> Any:
        """An image of the same kind, with one map."""

    @property
    def suffix(self) -> str:
        return ".func.gii"

    @property
    def nodes(self) -> Ints | None:
        """The numbers of its vertices, in rising order, unless they are 0, 1, 2 and so on."""
        return self.taken

    @property
    def shape(self) -> tuple[int, ...]:
        return (sum(self.sides.values()) if self.taken is None else len(self.taken),)

    @property
    def template(self) -> str | None:
        side, *others = self.sides
        return "both hemispheres" if others else side and f"the {side} hemisphere"

    def stored(self, data: Any) -> Array:
        return self.values(data) if self.taken is None else self.values(data)[self.taken]

    def turned_like(self, model: Map) -> Self:
        nodes = model.nodes if isinstance(model, Vertices) and self.nodes is None else None
        return self if nodes is None or nodes[-1] >= self.shape[0] else replace(self, taken=nodes)

    def difference(self, model: Any) -> str | None:
        return None if np.array_equal(self.nodes, model.nodes) else f"has other vertices than {model.origin}"  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class GiftiVertices(Vertices):
    """An array of node indices, if there is one, says at which vertices the values lie."""

    @staticmethod
    def count_in(origin: Path | str, image: Any) -> int:
        """The maps are its arrays, or the columns of its only one."""
        if image.get_arrays_from_intent("pointset"):
            raise InputError(f"{origin} is a mesh, and holds no values. Give it as `mesh`.")
        arrays = _value_arrays(image)
        shapes = {array.shape for array in arrays}
        if len(shapes) != 1 or (len(arrays) > 1 and max(shapes)[1:] not in ((), (1,))):
            raise InputError(f"{origin} has arrays of shapes {sorted(shapes)}. It needs one value per vertex in each.")
        size, *columns = shapes.pop()
        nodes = _node_index(image)
        if nodes is not None and not (len(nodes) == len(np.unique(nodes)) == size and nodes.min() >= 0):
            raise InputError(f"The node indices of {origin} don't give each value a vertex of its own. Save it again.")
        return len(arrays) * math.prod(columns)

    @property
    def sides(self) -> dict[str | None, int]:
        return {side_of(self.origin, self.image): len(self.image.darrays[0].data)}

    @property
    def fits_float32(self) -> bool:
        return all(array.data.dtype == np.float32 for array in self.image.darrays)

    @property
    def nodes(self) -> Ints | None:
        nodes = _node_index(self.image)
        return self.taken if nodes is None or nodes.max() == len(nodes) - 1 else np.sort(nodes)

    def values(self, data: Any) -> Array:
        arrays = _value_arrays(self.image)
        index = self.index or 0
        values = arrays[index].ravel() if len(arrays) > 1 else arrays[0].reshape(len(arrays[0]), -1)[:, index]
        nodes = _node_index(self.image)
        return values if nodes is None else values[np.argsort(nodes)]

    def holding(self, values: Array, side: str | None) -> Any:
        image = nibabel.GiftiImage(darrays=[GiftiDataArray(values.astype(np.float32))])
        if self.nodes is not None:
            image.darrays.insert(0, GiftiDataArray(self.nodes.astype(np.int32), "node index"))
        for structure in (name for name, its_side in SIDES.items() if its_side == side):
            image.meta[STRUCTURE] = structure
        return image


def _node_index(image: Any) -> Ints | None:
    arrays = image.get_arrays_from_intent("node index")
    return np.ravel(arrays[0].data).astype(np.intp) if arrays else None


def _value_arrays(image: Any) -> list[Array]:
    """Neither node indices nor triangles are samples, nor is a parcellation that stands beside other maps."""
    codes = nibabel.nifti1.intent_codes.code
    arrays = [array for array in image.darrays if array.intent not in (codes["node index"], codes["triangle"])]
    unlabelled = [array for array in arrays if array.intent != codes["label"]]
    return [np.asarray(array.data) for array in unlabelled or arrays]


@dataclass(frozen=True, eq=False)
class FoldedVertices(Vertices):
    """MGH or NIfTI: a volume of one column, or that column folded into several, with the first axis fastest."""

    @property
    def sides(self) -> dict[str | None, int]:
        return {side_of(self.origin, self.image): math.prod(map(int, self.image.shape[:3]))}

    @property
    def suffix(self) -> str:
        return ".mgz" if isinstance(self.image, nibabel.MGHImage) else ".nii.gz"

    def values(self, data: Any) -> Array:
        return self.volume_of(data).ravel(order="F")

    def holding(self, values: Array, side: str | None) -> Any:
        volume = values.reshape((*self.image.shape, 1, 1)[:3], order="F")
        if isinstance(self.image, nibabel.MGHImage):
            return nibabel.MGHImage(volume.astype(np.float32), self.image.affine)
        kind: Any = nibabel.Nifti2Image if isinstance(self.image.header, nibabel.Nifti2Header) else nibabel.Nifti1Image
        # A long column needs FreeSurfer's own use of the NIfTI-1 header, as the input did.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return kind(volume.astype(np.float64), self.image.affine)


@dataclass(frozen=True, eq=False)
class NilearnVertices(Vertices):
    """A SurfaceImage, with the left hemisphere first."""

    @staticmethod
    def count_in(image: Any) -> int:
        return math.prod(image.shape[1:])

    @property
    def sides(self) -> dict[str | None, int]:
        return {side: len(part) for side, part in sorted(self.image.data.parts.items())}

    def values(self, data: Any) -> Array:
        parts = self.image.data.parts
        return np.concatenate([parts[side].reshape(size, -1)[:, self.index or 0] for side, size in self.sides.items()])

    def holding(self, values: Array, side: str | None) -> Any:
        parts = np.split(values.astype(np.float64), np.cumsum(list(self.sides.values()))[:-1])
        return type(self.image)(self.image.mesh, dict(zip(self.sides, parts, strict=True)))
