"""One sample of an image file: a volume, or a value at each vertex. Its data are read only on request."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import nibabel
import numpy as np
from nibabel import orientations
from nibabel.arrayproxy import ArrayProxy
from nibabel.openers import ImageOpener

from ....arrays import Array, Floats
from ....data.chunks.progress import Progress
from ....data.chunks.threads import Threads
from ....errors import InputError
from ...paths import reading_as

S = TypeVar("S")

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
    kind: ClassVar[str] = "map"
    is_compact: ClassVar[bool] = False  # results hold the mask's coordinates only

    def __str__(self) -> str:
        return str(self.origin) if self.index is None else f"{self.origin}, {self.kind} {self.index + 1}"

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]: ...

    @abstractmethod
    def stored(self, data: Any) -> Array:
        """The values, in `shape`. `data` stands for the image's `dataobj`, if it has one."""

    @abstractmethod
    def difference(self, model: Any) -> str | None:
        """In words, how its geometry differs from that of a `model` of the same class and shape, if it does."""

    @property
    def step(self) -> float:
        """The gap between the values that an integer image can hold; 0 for floats."""
        return 0.0

    @property
    def fits_float32(self) -> bool:
        data: Any = getattr(self.image, "dataobj", None)
        is_unscaled = getattr(data, "slope", 1) == 1 and getattr(data, "inter", 0) == 0
        return bool(data is not None and np.can_cast(data.dtype, np.float32) and is_unscaled)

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
        (values,) = read_all([self])
        return values

    def volume_of(self, data: Any) -> Array:
        """Its own part of a series, which lies along the fourth axis or, as AFNI writes it, the fifth."""
        if self.index is None:
            return np.asarray(data, dtype=np.float64)
        return np.asarray(data[:, :, :, *(self.index if size > 1 else 0 for size in data.shape[3:])])


@dataclass(frozen=True, eq=False)
class Volume(Map):
    """A volume of a NIfTI, Analyze or MGH image."""

    turn: Floats | None = None  # the swaps and flips of axes that bring it to the other images' orientation

    noun = "voxel"
    kind = "volume"
    is_compact = True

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
    def says_mni(self) -> bool:
        return self._code == 4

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

    def stored(self, data: Any) -> Array:
        values = self.volume_of(data).reshape(self.stored_shape)
        return values if self.turn is None else orientations.apply_orientation(values, self.turn)

    def difference(self, model: Volume) -> str | None:
        gap = np.abs(self.affine - model.affine).max()
        if not gap <= _AFFINE_TOLERANCE * min(1, np.abs(model.affine[:3, :3]).max()):
            return f"is not in the same space as {model.origin}: their affines differ by up to {gap:.3g} mm"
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

    def stored(self, data: Any) -> Array:
        return np.asarray(data[self.index or 0])

    def difference(self, model: Grayordinates) -> str | None:
        return None if self.axis == model.axis else f"has other vertices, voxels or parcels than {model.origin}"


def read_all(maps: Sequence[Map]) -> Iterator[Floats]:
    """The values of each map. A file is unpacked once, and its checksum is read before its last map is given."""
    for _, group in itertools.groupby(maps, lambda one: id(one.image)):
        *others, last = group
        with reading_as(last.origin, "an image"), _checked_data(last.image) as data:
            for one in others:
                yield _as_floats(one, data)
            values = _as_floats(last, data)
        yield values


def summaries(work: Callable[[int, Floats], S], maps: Sequence[Map], workers: int, label: str) -> Iterator[S]:
    """`work(i, values)` for each map, in order. Files are read side by side, but a file of many maps by one thread."""

    def of_file(i: int) -> S:
        return work(i, maps[i].read())

    def tasks() -> Iterator[tuple[None, Future[S]]]:
        for _, group in itertools.groupby(range(len(maps)), lambda i: id(maps[i].image)):
            places = list(group)
            if len(places) == 1:
                yield None, threads.submit(of_file, places[0])
            else:
                for i, values in zip(places, read_all([maps[i] for i in places]), strict=True):
                    yield None, threads.submit(work, i, values)

    with Threads(workers) as threads, Progress(label, len(maps)) as progress:
        for _, summary in threads.in_order(tasks()):
            progress.advance(1)
            yield summary


def _as_floats(one: Map, data: Any) -> Floats:
    with np.errstate(invalid="ignore"):  # damage can make the kind of NaN that NumPy warns of
        return np.asarray(one.stored(data), dtype=np.float64)


@contextmanager
def _checked_data(image: Any) -> Iterator[Any]:
    """The checksum of a compressed file is at its end, and nibabel stops at the last value."""
    data: Any = getattr(image, "dataobj", None)
    path = getattr(data, "file_like", None)
    if not isinstance(path, str) or Path(path).suffix.lower() not in ImageOpener.compress_ext_map:
        yield data
        return
    with ImageOpener(path) as file:
        yield ArrayProxy(file.fobj, (data.shape, data.dtype, data.offset, data.slope, data.inter), mmap=False)
        while file.read(2**20):
            pass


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
    if image.noun != model.noun:
        return f"has a value at each {image.noun}, but {model.origin} at each {model.noun}"
    if image.shape != model.shape:
        return f"has shape {image.shape}, but {model.origin} has {model.shape}"
    return image.difference(model)
