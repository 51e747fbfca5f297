"""Samples from brain images. The headers are compared before any data are read."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from nibabel.freesurfer.io import read_label

from ....arrays import Array, Bools
from ....data.dataset import Dataset
from ....data.masking import mask_of, within
from ....data.space import Space
from ....errors import InputError, listed
from ....limits import require_memory
from ....words import counted
from ...paths import IMAGE_SUFFIX, names_of, paired, reading_as, refuse_twice
from ..options import Members, ReadOptions, is_path
from .maps import Map, check_alike
from .opening import is_image, open_maps, open_one
from .spaces import space_of


class Stack:
    """Images whose headers agree. `load` reads their data."""

    def __init__(self, members: Members, options: ReadOptions) -> None:
        self.options = options
        self.maps = open_maps(members.items)
        self.subtracted = open_maps(options.minus)
        self.masks = [open_one(options.mask, "mask")] if is_image(options.mask) and not _is_label(options.mask) else []
        if len(self.maps) == 1:
            raise InputError(f"{self.maps[0]} is a single image. Give one for each sample, or one 4-D image.")
        first = self.maps[0]
        for maps in (self.maps, self.subtracted, self.masks):
            maps[:] = [image.turned_like(first) for image in maps]
        everything = [*self.maps, *self.subtracted, *self.masks]
        refuse_twice(image.origin for image in everything if isinstance(image.origin, Path) and not image.index)
        check_alike(everything)
        self.turned = list(dict.fromkeys(image.origin for image in everything if image.is_turned))
        paths = _paths(self.maps)
        self.names = members.names if len(members.items) == len(self.maps) else None
        self.names = self.names or (list(names_of(paths, IMAGE_SUFFIX)) if paths else None)
        self.data = _described(self.maps)
        if self.subtracted:
            self.subtracted, how = _paired(self.maps, self.subtracted, options.by_position)
            self.data += f" minus {_described(self.subtracted)}, paired by {how}"

    def load(self) -> Dataset:
        first = self.maps[0]
        n = len(self.maps)
        is_masked = self.options.mask is not None
        require_memory(32 * math.prod(first.shape), f"One image like {first.origin}", "Use a coarser grid.")
        mask, left_out = self._given_mask() if is_masked else self._common_mask()
        space = space_of(first, mask, self.options.mesh)
        values, zeros = self._read(mask, space.size)
        grid = f" of a {' × '.join(map(str, mask.shape))} grid" if first.is_compact else ""
        reading = {
            "Data": self.data,
            "Samples": f"n = {n:,}",
            "Coordinates": f"K = {counted(int(mask.sum()), first.noun)}{grid}",
        }
        if not mask.all():
            reading["Left out"] = left_out
        if self.turned:
            reading["Reoriented"] = f"{listed(self.turned, 3)}, to the order of the axes of {first.origin}"
        if is_masked and zeros:
            reading["Zeros"] = f"{zeros:,} inside the mask, taken as values. If they are background, set them to NaN."
        dataset = Dataset.of(values, self.options.workers, pd.Index(self.names) if self.names else None, space)
        return within(replace(dataset, reading=reading), np.ones(space.size, np.bool_) if first.is_compact else mask)

    def _read(self, mask: Bools, size: int) -> tuple[Array, int]:
        """A row of `size` values for each sample, and the number of zeros that the images have inside the mask."""
        first = self.maps[0]
        n = len(self.maps)
        fits_float32 = not self.subtracted and all(image.fits_float32 for image in self.maps)
        dtype = np.dtype(np.float32 if fits_float32 else np.float64)
        purpose = f"Holding {n:,} × {counted(size, first.noun)}"
        require_memory(n * size * dtype.itemsize, purpose, "Give a smaller `mask`.")
        values = np.empty((n, size), dtype=dtype)
        held = slice(None) if first.is_compact else mask
        binary = []
        zeros = 0
        for i, image in enumerate(self.maps):
            row = self._masked(image, mask)
            if np.all((row == 0) | (row == 1) | np.isnan(row)):
                binary.append(image)
            zeros += int(np.count_nonzero(row == 0))
            values[i, held] = row - self._masked(self.subtracted[i], mask) if self.subtracted else row
        if len(binary) == 1 and n > 2:
            raise InputError(
                f"{binary[0]} holds only zeros and ones, unlike the other images. If it is a mask, give it as `mask` "
                "and not as a sample."
            )
        if not first.is_compact:
            values[:, ~mask] = np.nan
        return values, zeros

    def _masked(self, image: Map, mask: Bools) -> Array:
        data = image.read()
        if self.options.mask is None:
            data = np.where(image.foreground(data), data, np.nan)
        values = data[mask]
        if np.isinf(values).any():
            place = ", ".join(map(str, np.argwhere(mask & np.isinf(data))[0]))
            raise InputError(
                f"{image}: {image.noun} ({place}) is infinite. Set it to NaN, or leave it out with `mask`."
            )
        return values

    def _given_mask(self) -> tuple[Bools, str]:
        """The user's mask, and in words what it leaves out."""
        given = self.options.mask
        first = self.maps[0]
        if self.masks:
            mask = np.abs(self.masks[0].read()) > self.masks[0].step / 2
            name = f"the mask {self.masks[0]}" if isinstance(self.masks[0].origin, Path) else "the mask"
        elif _is_label(given) and not first.is_compact:
            mask = np.zeros(first.shape, np.bool_)
            name = f"the label {given}"
            with reading_as(given, f"a label of a surface of shape {first.shape}"):
                mask[read_label(given)] = True
        else:
            mask = mask_of(given, Space(first.shape)).reshape(first.shape)
            name = "the mask"
        if not mask.any():
            raise InputError(f"T{name[1:]} is empty: every {first.noun} is zero or NaN. Give another `mask`.")
        return mask, f"{counted(int(mask.size - mask.sum()), first.noun)} outside {name}"

    def _common_mask(self) -> tuple[Bools, str]:
        """Where all images have a value (any, with `keep_partial`), and in words what that leaves out."""
        maps = [*self.maps, *self.subtracted]
        noun = self.maps[0].noun
        present = np.zeros(maps[0].shape, dtype=np.int32)
        for image in maps:
            foreground = image.foreground(image.read())
            if not foreground.any():
                raise InputError(f"{image} is empty: every {noun} is zero or NaN. Leave it out, or give `mask`.")
            present += foreground
        mask = present > 0 if self.options.keep_partial else present == len(maps)
        if not mask.any():
            raise InputError(f"No {noun} has a value in every image. If zeros are values, not background, give `mask`.")
        left_out = f"{counted(int(np.count_nonzero(~mask)), noun)} of background (zero or NaN)"
        if partial := np.count_nonzero(~mask & (present > 0)):
            left_out += f", {'all' if present.all() else f'{partial:,}'} of them in only some images"
        return mask, f"{left_out}; `mask` chooses what to analyse instead"


def _is_label(mask: Any) -> bool:
    return is_path(mask) and Path(mask).suffix.lower() == ".label"


def _paths(maps: Sequence[Map]) -> list[Path]:
    """Their files, if each has one of its own."""
    paths = [image.origin for image in maps if isinstance(image.origin, Path) and image.index is None]
    return paths if len(paths) == len(maps) else []


def _described(maps: Sequence[Map]) -> str:
    if maps[0].index is not None:
        return f"the {len(maps):,} {maps[0].kind}s of {maps[0].origin}"
    return f"{len(maps):,} images" + (f" ({maps[0]} to {maps[-1]})" if _paths(maps) else "")


def _paired(maps: list[Map], others: list[Map], by_position: bool) -> tuple[list[Map], str]:
    """`others` in the order of `maps`."""
    if len(others) != len(maps):
        raise InputError(
            f"There are {len(maps):,} images, but {len(others):,} after --minus. Each needs one to subtract. "
            "Write the first set, then --minus and the second set."
        )
    if not _paths(maps) or not _paths(others):
        return others, "position"
    order, how = paired(_paths(maps), _paths(others), IMAGE_SUFFIX, by_position)
    return [others[i] for i in order], how
