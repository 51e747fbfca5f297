"""From paths and nibabel's images to maps, of the kind that each image holds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nibabel
import numpy as np

from ....arrays import Floats
from ....errors import InputError
from ...paths import IMAGE_SUFFIX, expand, reading_as
from ..options import is_path
from .maps import Grayordinates, Map, Vertices, Volume, check_alike


def open_maps(items: Sequence[Any], what: str = "image") -> list[Map]:
    """One map for each item, or all those of a single item."""
    # A wildcard finds both halves of an Analyze pair.
    data_files = {_stem(item) for item in items if _has_suffix(item, ".img")}
    items = [item for item in items if not (_has_suffix(item, ".hdr") and _stem(item) in data_files)]
    maps: list[Map] = []
    for i, item in enumerate(items):
        name = f"{what} {i + 1}" if len(items) > 1 else f"the {what}"
        origin, image = _opened(item, name, is_only=len(items) == 1)
        kind, count = _kind_of(origin, image)
        if count > 1 and len(items) > 1:
            raise InputError(
                f"{origin} has shape {getattr(image, 'shape', (count,))}, so it holds {count:,} maps. Give one image "
                "for each sample, or one image that holds them all."
            )
        maps += [kind(origin, image, None)] if count == 1 else [kind(origin, image, j) for j in range(count)]
    return maps


def open_one(item: Any, what: str) -> Map:
    maps = open_maps(expand([item]) if is_path(item) else [item], what)
    if len(maps) > 1:
        raise InputError(f"The {what} {maps[0].origin} holds {len(maps)} {maps[0].kind}s. Give an image with one.")
    return maps[0]


def is_image(value: object) -> bool:
    return is_path(value) or isinstance(value, nibabel.filebasedimages.FileBasedImage)


def values_like(model: Map, image: Any, what: str) -> Floats:
    """The values of an image that must lie as the `model` does."""
    opened = open_one(image, what).turned_like(model)
    check_alike([model, opened])
    return opened.read()


def _opened(item: Any, name: str, is_only: bool) -> tuple[Path | str, Any]:
    if not is_image(item):
        raise InputError(f"{name.capitalize()} is a {type(item).__name__}. Give paths, or nibabel's images.")
    if not is_path(item):
        return Path(item.get_filename()) if item.get_filename() else name, item
    # Reopening a gzipped 4-D file for each volume would unpack it from the start each time.
    how = {"keep_file_open": True} if is_only and not _has_suffix(item, ".gii") else {}
    with reading_as(item, "an image"):
        return Path(item), nibabel.load(item, **how)


def _kind_of(origin: Path | str, image: Any) -> tuple[type[Map], int]:
    """The class of its maps, and their number."""
    if isinstance(image, nibabel.GiftiImage):
        return Vertices, Vertices.count_in(origin, image)
    if isinstance(image, nibabel.Cifti2Image):
        return Grayordinates, Grayordinates.count_in(origin, image)
    is_mgh = isinstance(image, nibabel.MGHImage)
    if not (is_mgh or isinstance(image, nibabel.AnalyzeImage)) or np.dtype(image.dataobj.dtype).kind not in "biuf":
        raise InputError(f"{origin} is not an image of real numbers. Give NIfTI, Analyze, MGH, GIFTI or CIFTI images.")
    shape = tuple(map(int, image.shape))
    if any(size != 1 for size in shape[4:]):
        raise InputError(f"{origin} has shape {shape}. Give one 3-D image for each sample, or one 4-D image.")
    count = shape[3] if len(shape) > 3 else 1
    is_surface = is_mgh and shape[1:3] == (1, 1)  # FreeSurfer stores a surface as a volume of one column.
    return (Vertices if is_surface else Volume), count


def _has_suffix(item: Any, suffix: str) -> bool:
    return is_path(item) and suffix in map(str.lower, Path(item).suffixes)


def _stem(path: Path) -> str:
    return IMAGE_SUFFIX.sub("", str(Path(path).absolute()))
