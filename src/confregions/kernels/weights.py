"""A batch of weight vectors, with the forms of it that the screens read."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from ..arrays import Array, Floats, Ints
from .compilation import compiled

T = TypeVar("T")

_PIECE = 2**21  # weights that are unpacked at a time
_TABLE_ROWS = 2560  # of 128 one-byte entries each: a table stays within a 512 kB cache


class Picks(NamedTuple):
    """Signs as rows of subset-sum tables. Samples form groups of `bits`, and the groups of one table form a stage."""

    rows: Array  # uint16, shaped (stage, resample, group)
    bits: int
    groups: int  # over all stages; the last stage may be short


class Weights:
    """One weight vector a row, given as float64, as signs in int8, or as the signs of `n` samples in `np.packbits`."""

    def __init__(self, rows: Array, n: int | None = None, repeats: Ints | None = None) -> None:
        self.n = n or rows.shape[1]
        self.repeats = repeats
        self.stored = np.packbits(rows > 0, axis=1) if rows.dtype == np.int8 else np.ascontiguousarray(rows)
        self._derived: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.stored)

    @property
    def are_signs(self) -> bool:
        return bool(self.stored.dtype == np.uint8)

    @property
    def matrix(self) -> Array:
        """All rows. Signs then take eight times the memory, so tall data should go by `pieces`."""
        return self.rows(slice(None))

    def rows(self, which: slice | Ints) -> Array:
        """Signs come as int8."""
        stored = self.stored[which]
        return as_signs(np.unpackbits(stored, axis=1, count=self.n)) if self.are_signs else stored

    def pieces(self, most: int) -> Iterator[tuple[int, Array]]:
        """`most` rows at a time, or fewer if they are long. Each piece comes with the index of its first row."""
        step = max(1, min(most, _PIECE // self.n))
        for start in range(0, len(self), step):
            yield start, self.rows(slice(start, start + step))

    def times(self, matrix: Floats) -> Floats:
        return np.concatenate([rows @ matrix for _, rows in self.pieces(len(self))])

    def derived(self, key: Hashable, make: Callable[[], T]) -> T:
        """`make()`, computed once for all chunks."""
        if key not in self._derived:
            self._derived[key] = make()
        return cast(T, self._derived[key])

    def picks(self, width: int) -> Picks:
        """`width` is the bytes that an entry takes in all the tables that share the cache."""
        return self.derived((Picks, width), lambda: _picks(self.stored, self.n, _TABLE_ROWS // width))

    def distinct(self, fingerprints: Floats) -> "Weights":
        """One of each set of rows that have the same products with the `fingerprints`, with the sizes of the sets."""
        fingerprints = fingerprints / np.abs(fingerprints).sum(axis=1, keepdims=True).clip(1e-300)
        products = self.times(np.kron(np.eye(self.n // fingerprints.shape[1]), fingerprints.T))  # for each direction
        products = products.round(13) + 0.0
        if len(np.unique(products[:, 0])) == len(self):  # much quicker than comparing rows
            return Weights(self.stored, self.n, np.ones(len(self), np.intp))
        _, rows, repeats = np.unique(products, axis=0, return_index=True, return_counts=True)
        return Weights(self.stored[rows], self.n, repeats)

    def dot(self, vector: Floats) -> Floats:
        if self.are_signs and (vector == vector[0]).all():  # counting is many times quicker
            whole = self.stored.shape[1] // 8 * 8
            words = self.stored[:, :whole].view(np.uint64)
            rest = self.stored[:, whole:]
            plus = sum(np.bitwise_count(part).sum(axis=1, dtype=np.intp) for part in (words, rest))
            return np.asarray((2 * plus - self.n) * vector[0])
        return np.concatenate([np.einsum("bi,i->b", rows, vector) for _, rows in self.pieces(len(self))])


def as_signs(bits: Array) -> Array:
    """0 and 1 as −1 and +1. An array of bytes is overwritten."""
    signs = bits.view(np.int8) if bits.itemsize == 1 else bits.astype(np.int8)
    signs += signs
    signs -= 1
    return signs


def _picks(signs: Array, n: int, table_rows: int) -> Picks:
    def shape(bits: int) -> tuple[int, int]:
        groups = -(-n // bits)
        return groups, -(-groups // (table_rows >> bits))

    def cost(bits: int) -> int:
        # In vector reads: a table row costs two to build, and carrying sums to the next stage three a resample.
        groups, stages = shape(bits)
        return groups * (len(signs) + 2 * (1 << bits)) + 3 * (stages - 1) * len(signs)

    bits = min(range(2, 9), key=cost)
    groups, stages = shape(bits)
    rows = np.empty((stages, len(signs), -(-groups // stages)), np.uint16)
    _fill(signs, bits, rows)
    return Picks(rows, bits, groups)


@compiled
def _fill(signs: Array, bits: int, rows: Array) -> None:
    """A group's first sample gives the highest bit of its row."""
    stages, count, per_stage = rows.shape
    for stage in range(stages):
        for b in range(count):
            for group in range(per_stage):
                first = (stage * per_stage + group) * bits
                two = 0
                for octet in (first >> 3, (first >> 3) + 1):
                    two = two << 8 | (signs[b, np.uintp(octet)] if octet < signs.shape[1] else 0)
                rows[stage, b, group] = group << bits | two >> (16 - bits - (first & 7)) & ((1 << bits) - 1)
