"""Permuting the residuals of the other terms, or flipping their signs (Freedman and Lane 1983).

To rearrange the residuals is to rearrange the model's directions the other way. So a resample is a row that holds
those directions one after another: the tested ones, then those of the other terms that it moves.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from ..arrays import Array, Floats, Ints
from ..citations import FREEDMAN
from ..kernels.shuffles import shuffled
from ..sides import Side
from .permutations import subsets
from .scheme import MovedDirections, ResamplingScheme
from .sign_flips import SignFlips

_MOST_SEARCHED = 5000  # with more rearrangements than this, those that tie with the identity are counted by a formula


@dataclass(frozen=True, eq=False)
class FreedmanLanePermutations(MovedDirections):
    """The distinct ways to permute the columns of `directions` within blocks. The first `rank` of them are tested."""

    directions: Floats
    rank: int
    blocks: tuple[Ints, ...]
    name = "permutations"
    allows_skew = True
    citations = (FREEDMAN,)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.directions.shape

    @cached_property
    def size(self) -> float:
        # Each cell of k rows, apart from a block's largest, multiplies the count by at least 2^k.
        if sum(sum(map(len, cells[:-1])) for cells in self._cells) > 100:
            return math.inf
        return math.prod(math.comb(left, len(cell)) for cells in self._cells for left, cell in _choices(cells))

    @cached_property
    def least_alpha(self) -> Fraction:
        if self.size > min(_MOST_SEARCHED, 2**24 // self.directions.size):
            return Fraction(0) if self.size == math.inf else self._share_keeping_effect()
        # Groups of one size can swap places, and leave F as it is.
        rearranged = self.members(np.arange(int(self.size))).reshape(-1, self.width, self.n)
        overlaps = rearranged[:, : self.rank] @ self.directions[: self.rank].T
        return Fraction(int((np.square(overlaps).sum(axis=(1, 2)) > self.rank - 1e-9).sum()), int(self.size))

    def _share_keeping_effect(self) -> Fraction:
        """Of the permutations, those that leave the tested directions in place, or turn the only one round."""
        tested = replace(self, directions=self.directions[: self.rank])
        ordered = [np.sort(self.directions[0, rows]) for rows in self.blocks]
        can_turn = self.rank == 1 and all(np.allclose(values, -values[::-1], rtol=0, atol=1e-10) for values in ordered)
        return Fraction(1 + can_turn, int(tested.size))

    def samples_needed(self, alpha: Fraction) -> str:
        return "more samples" if len(self.blocks) == 1 else "more blocks in which the effect varies, or larger ones"

    def action(self, n_resamples: int) -> Hashable | None:
        # The order of the complete list depends on the directions.
        return None if self.size <= n_resamples else (self.name, self.page, *(rows.tobytes() for rows in self.blocks))

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        orders = np.hstack([shuffled(rng, rows, count).reshape(count, -1) for rows in self._blocks_by_size])
        places = np.concatenate(self._blocks_by_size, axis=None)
        return self._moved(orders if (np.diff(places) > 0).all() else orders.take(np.argsort(places), axis=1))

    def members(self, ranks: Ints) -> Array:
        return self._moved(self._orders(ranks))

    def _moved(self, orders: Ints) -> Floats:
        return np.hstack([direction.take(orders) for direction in self.directions])

    def _orders(self, ranks: Ints) -> Ints:
        """Each cell in turn takes a subset of the places that are still free in its block."""
        orders = np.empty((len(ranks), self.n), np.intp)
        for rows, cells in zip(self.blocks, self._cells, strict=True):
            free = np.tile(rows, (len(ranks), 1))
            for left, cell in _choices(cells):
                ranks, subset_ranks = np.divmod(ranks, math.comb(left, len(cell)))
                taken = subsets(left, len(cell), subset_ranks)
                np.put_along_axis(orders, free[taken].reshape(len(ranks), -1), cell, axis=1)
                free = free[~taken].reshape(len(ranks), -1)
            np.put_along_axis(orders, free, cells[-1], axis=1)
        return orders

    @cached_property
    def _cells(self) -> list[list[Ints]]:
        """For each block, the sets of its rows that the directions can't tell apart, the largest last."""
        kinds = np.unique(np.round(self.directions, 10) + 0.0, axis=1, return_inverse=True)[1].ravel()
        return [sorted((rows[kinds[rows] == kind] for kind in np.unique(kinds[rows])), key=len) for rows in self.blocks]

    @cached_property
    def _blocks_by_size(self) -> list[Ints]:
        sizes = sorted(set(map(len, self.blocks)))
        return [np.array([rows for rows in self.blocks if len(rows) == size]) for size in sizes]


def _choices(cells: list[Ints]) -> list[tuple[int, Ints]]:
    """Each cell but the last, with the number of places that it chooses from."""
    left = np.cumsum([len(cell) for cell in reversed(cells)])[::-1]
    return [(int(places), cell) for places, cell in zip(left, cells[:-1], strict=False)]


@dataclass(frozen=True, eq=False)
class FreedmanLaneFlips(MovedDirections):
    """`directions`, with the signs of their columns changed."""

    directions: Floats
    multiplicity: int = 1
    name = SignFlips.name

    @property
    def shape(self) -> tuple[int, ...]:
        return self.directions.shape

    @property
    def size(self) -> float:
        return self._signs.size

    @property
    def least_alpha(self) -> Fraction:
        return self._signs.least_alpha

    def samples_needed(self, alpha: Fraction) -> str:
        return self._signs.samples_needed(alpha)

    def for_side(self, side: Side) -> ResamplingScheme:
        return replace(self, multiplicity=self._signs.for_side(side).multiplicity)

    def action(self, n_resamples: int) -> Hashable:
        return self.name, self.n, self.page

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return (self._signs.draw(rng, count)[:, None] * self.directions).reshape(count, -1)

    def members(self, ranks: Ints) -> Array:
        return (self._signs.members(ranks)[:, None] * self.directions).reshape(len(ranks), -1)

    @property
    def _signs(self) -> SignFlips:
        return SignFlips(self.n, self.multiplicity)
