"""Atlases of the brain: volumes on any grid, FreeSurfer annotations, label GIFTI and CIFTI dlabel files."""

from pathlib import Path
from typing import Any, NamedTuple

import nibabel
import numpy as np
from nibabel.freesurfer.io import read_annot

from ...arrays import Array, Floats, Ints
from ...data.space import Space
from ...data.surfaces import Sheet, SurfaceSpace
from ...data.voxels import VoxelSpace
from ...errors import InputError
from ..containers.images.maps import Grayordinates, Volume
from ..containers.images.meshes import side_of
from ..containers.images.opening import open_one
from ..containers.images.spaces import CIFTI_SIDES
from ..containers.images.vertices import Vertices
from ..containers.options import is_path
from ..paths import reading_as

NO_CODE = -1


class Coded(NamedTuple):
    """One file of an atlas."""

    origin: str
    codes: Ints  # at each coordinate of the data
    known: Ints  # all that the file has, also beyond the data
    names: dict[int, str]  # if it has its own
    side: str | None = None  # if it is of one hemisphere


def read_codes(item: Any, space: Space) -> Coded:
    if is_path(item) and Path(item).suffix.lower() == ".annot":
        with reading_as(item, "a FreeSurfer annotation"):
            labels, _, names = read_annot(item)
            table = {code: name.decode() for code, name in enumerate(names)}
        return _on_surface(str(item), {side_of(item, None): labels}, table, space)
    opened = open_one(item, "atlas")
    origin = str(opened.origin)
    values = _whole_numbers(opened.read(), origin)
    if isinstance(opened, Volume):
        return Coded(origin, _in_volume(values, opened.affine, space), np.unique(values), {})
    if isinstance(opened, Vertices):
        table = opened.image.labeltable.get_labels_as_dict() if isinstance(opened.image, nibabel.GiftiImage) else {}
        sides = dict(zip(opened.sides, np.split(values, np.cumsum(list(opened.sides.values()))[:-1]), strict=True))
        if opened.nodes is not None:
            raise InputError(f"The atlas {origin} has only some of its surface's vertices. Give one that has all.")
        return _on_surface(origin, sides, table, space)
    assert isinstance(opened, Grayordinates)
    return _from_cifti(opened, values, space)


def _whole_numbers(values: Floats, origin: str) -> Ints:
    values = np.nan_to_num(values, posinf=0, neginf=0)
    codes = np.rint(values)
    if np.abs(values - codes).max() > 0.1:  # a scaled image is off by less
        raise InputError(
            f"The atlas {origin} has values that are not whole numbers, as probabilities or interpolation give. "
            "Give the image of the regions' codes on its own grid; it needs no resampling."
        )
    return codes.astype(np.intp)


def _in_volume(values: Ints, affine: Floats, space: Space) -> Ints:
    """The code of the nearest voxel. A tie goes right, forward or up, so it doesn't depend on how voxels are stored."""
    if isinstance(space, VoxelSpace):
        members = np.arange(space.size)
    elif isinstance(space, SurfaceSpace) and space.nuclei:
        members = np.concatenate([nucleus.members for nucleus in space.nuclei])
    else:
        raise InputError(
            "The atlas is a volume, but the data have no voxels with places in mm. For a surface give an annotation, "
            "a label GIFTI or a dlabel file; for an array, an array of codes in the shape of one sample."
        )
    positions = space.positions(members)
    assert positions is not None
    cells = (positions - affine[:3, 3]) @ np.linalg.inv(affine[:3, :3]).T
    signs = np.sign(affine[np.abs(affine[:3, :3]).argmax(axis=0), [0, 1, 2]])
    cells = (signs * np.floor(signs * cells + 0.5001)).astype(np.intp)
    inside = ((cells >= 0) & (cells < values.shape)).all(axis=1)
    codes = np.full(space.size, NO_CODE)
    codes[members[inside]] = values[*cells[inside].T]
    return codes


def _on_surface(origin: str, sides: dict[str | None, Array], names: dict[int, str], space: Space) -> Coded:
    """`sides` have a code at every vertex of each hemisphere."""
    if not isinstance(space, SurfaceSpace):
        raise InputError(f"The atlas {origin} is of a surface, but the data are not on one. Give a volume's atlas.")
    codes = np.full(space.size, NO_CODE)
    for side, labels in sides.items():
        if sheet := _sheet_of(side, space, origin, has_both=len(sides) > 1):
            if len(labels) != (sheet.size or max(len(labels), sheet.vertices.max() + 1)):
                raise InputError(
                    f"The atlas {origin} has {len(labels):,} vertices, which the data's surface has not. Give the "
                    "atlas of the mesh that the data were resampled to."
                )
            codes[sheet.members] = labels[sheet.vertices]
    known = np.unique(np.concatenate([np.empty(0, np.intp), *sides.values()]))
    return Coded(origin, codes, known, names, next(iter(sides)) if len(sides) == 1 else None)


def _sheet_of(side: str | None, space: SurfaceSpace, origin: str, has_both: bool) -> Sheet | None:
    sheets = [sheet for sheet in space.sheets if side is None or sheet.side in (side, None)]
    if len(sheets) > 1:
        raise InputError(f"The atlas {origin} doesn't say which hemisphere it is of. Start its name with lh. or rh.")
    if sheets and sheets[0].side is None and has_both:
        raise InputError("The data don't say which hemisphere they are of. Give the atlas of that hemisphere only.")
    return sheets[0] if sheets else None


def _from_cifti(opened: Grayordinates, values: Ints, space: Space) -> Coded:
    """By structure and vertex, since an atlas often has other grayordinates than the data."""
    origin = str(opened.origin)
    axis = opened.axis
    if not hasattr(axis, "vertex"):
        raise InputError(f"The atlas {origin} holds parcels, and not their vertices. Give a dlabel file.")
    tables = getattr(opened.image.header.get_axis(0), "label", [{}])
    names = {int(code): name for code, (name, _) in tables[0].items()}
    sides: dict[str | None, Array] = {}
    for structure, count in axis.nvertices.items():
        if structure in CIFTI_SIDES:
            sides[CIFTI_SIDES[structure]] = labels = np.full(count, NO_CODE)
            labels[axis.vertex[axis.name == structure]] = values[axis.name == structure]
    has_voxels = isinstance(space, VoxelSpace) or (isinstance(space, SurfaceSpace) and space.nuclei)
    if not (has_voxels and axis.volume_mask.any()):
        return _on_surface(origin, sides, names, space)._replace(known=np.unique(values))
    volume = np.full(axis.volume_shape, NO_CODE)
    volume[*axis.voxel[axis.volume_mask].T] = values[axis.volume_mask]
    codes = _in_volume(volume, axis.affine, space)
    if isinstance(space, SurfaceSpace):
        codes = np.maximum(codes, _on_surface(origin, sides, names, space).codes)
    return Coded(origin, codes, np.unique(values), names)
