"""Whole arrays and images, for the commands that take one signal rather than samples."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..data.space import Space
from ..errors import InputError
from ..limits import require_memory
from .arrays import open_array
from .options import SampleFiles
from .paths import kind_of


@dataclass(frozen=True, eq=False)
class Whole:
    values: Floats  # with no axis of length one
    name: str  # short, for plots
    source: str
    space: Space | None = None

    @property
    def description(self) -> str:
        return f"{self.source}, {' × '.join(f'{k:,}' for k in self.values.shape)} values"


def read_whole(path: Path, dataset: str | None = None) -> Whole:
    if not path.exists():
        raise InputError(f"{path}: no such file. Check the spelling and the folder.")
    kind = kind_of(path, dataset)
    if kind == "image":
        return _image(path, dataset)
    if kind in ("recording", "labelled"):
        raise InputError(f"{path} holds samples, and not one signal. Save the signal as a table or an array.")
    array, source = open_array(path, SampleFiles((path,), dataset=dataset, samples_in="rows", zeros=""))
    require_memory(8 * np.prod(array.shape, dtype=float), f"Reading {source}", "Save a part of it.")
    return Whole(np.atleast_1d(np.squeeze(np.asarray(array[...], float))), dataset or path.stem, source)


def read_named(name: str, path: Path, dataset: str | None) -> Whole:
    """What an option names beside the array at `path`: a file, a column of that matrix, or another array in there."""
    if Path(name).exists() and kind_of(Path(name)) != "table":
        return read_whole(Path(name))
    if name.isdecimal():
        matrix = read_whole(path, dataset)
        if matrix.values.ndim != 2 or not 1 <= int(name) <= matrix.values.shape[1]:
            raise InputError(f"There is no column {name} in {matrix.description}. A matrix's columns count from 1.")
        return Whole(matrix.values[:, int(name) - 1], f"column {name}", f"column {name} of {matrix.source}")
    if kind_of(path) == "image" or path.suffix.lower() == ".npy":
        raise InputError(
            f"{name!r} is not an array file, and {path} has no names in it. Name an NPY, HDF5, Zarr, MAT or NIfTI "
            "file, or give the number of a matrix's column."
        )
    return read_whole(path, name)


def _image(path: Path, dataset: str | None) -> Whole:
    from .containers.images.opening import open_maps
    from .containers.images.spaces import space_of

    if dataset is not None:
        raise InputError(f"{path} holds one image only. Leave out --dataset.")
    volumes = open_maps([path])
    first = volumes[0]
    if len(first.shape) != 3:
        raise InputError(f"{path} has values on a surface, which are in no order. Give a volume, or an array.")
    require_memory(8 * len(volumes) * np.prod(first.shape, dtype=float), f"Reading {path}", "Save a part of it.")
    values = np.squeeze(np.stack([volume.read() for volume in volumes], axis=-1))
    grid = space_of(first, np.ones(first.shape, bool), None)
    return Whole(np.atleast_1d(values), path.name.partition(".")[0], str(path), grid if len(volumes) == 1 else None)
