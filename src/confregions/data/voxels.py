"""The voxels of a mask, on the grid of the images that they came from."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Bools, Floats, Ints
from .masking import unmasked
from .space import Space


class Anatomy(NamedTuple):
    """An image to draw beneath the result. It may have a grid of its own."""

    values: Array
    affine: Floats


def bounding_box(shape: Sequence[int], affine: Floats) -> Floats:
    """The least and the greatest x, y and z of a grid."""
    corners = np.array(list(itertools.product(*((-0.5, size - 0.5) for size in shape)))) @ affine[:3, :3].T
    return np.array([corners.min(axis=0) + affine[:3, 3], corners.max(axis=0) + affine[:3, 3]])


@dataclass(frozen=True, eq=False, kw_only=True)
class VoxelSpace(Space):
    mask: Bools  # 3-D; coordinate k is the k-th true voxel in C order
    affine: Floats  # to millimetres
    sides_known: bool = True
    says_mni: bool = False  # the header does
    background: Anatomy | None = None

    has_table = False
    index = Space._index_of_places

    def name(self, k: int) -> str:
        return "({:g}, {:g}, {:g}) mm".format(*self.positions(np.array([k]))[0].round(1) + 0)

    def positions(self, at: Ints) -> Floats:
        voxels = np.transpose(np.unravel_index(self._cells[at], self.mask.shape))
        return np.asarray(voxels @ self.affine[:3, :3].T + self.affine[:3, 3]).round(6) + 0

    def volumes(self, at: Ints) -> Floats:
        return np.full(len(at), abs(np.linalg.det(self.affine)))

    def places(self, at: Ints) -> dict[str, Any]:
        return dict(zip("xyz", self.positions(at).T, strict=True))

    def wrap(self, values: ArrayLike) -> Any:
        """A volume. Outside the mask, floats are NaN and others are 0."""
        return unmasked(self.shaped(values), self.mask)

    def unwrap(self, value: Any, what: str) -> Any:
        return np.asarray(value)[self.mask] if np.shape(value) == self.mask.shape else value

    @property
    def grid(self) -> Bools:
        return self.mask

    @cached_property
    def _cells(self) -> Ints:
        return np.flatnonzero(self.mask)
