"""A sparse matrix that reads as an array on disk does: only the columns asked for are ever dense."""

from typing import Any

from ..arrays import Array


class SparseColumns:
    ndim = 2

    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix.tocsc()
        self.shape = matrix.shape
        self.dtype = matrix.dtype

    def __getitem__(self, key: tuple[slice, slice]) -> Array:
        dense: Array = self.matrix[key].toarray(order="C")
        return dense
