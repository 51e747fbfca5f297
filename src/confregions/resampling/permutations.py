"""Permuting the labels of two groups."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ..arrays import Array, Bools, Ints
from ..kernels.shuffles import shuffled
from ..kernels.weights import as_signs
from .scheme import Relabelling, ResamplingScheme


@dataclass(frozen=True, eq=False)
class Permutations(ResamplingScheme):
    """The ways to hand out the labels of a group again within each stratum; +1 marks the group."""

    n: int
    in_group: Bools
    strata: tuple[Ints, ...]
    name = "permutations"
    allows_skew = True
    gives_signs = True

    @property
    def size(self) -> float:
        sizes = [(len(rows), int(self.in_group[rows].sum())) for rows in self.strata]
        # Since C(m, k) ≥ 2^min(k, m − k): far too many to list, and slow even to count.
        if sum(min(inside, size - inside) for size, inside in sizes) > 100:
            return math.inf
        return math.prod(math.comb(size, inside) for size, inside in sizes)

    @property
    def scale(self) -> float:
        # g is the group's indicator, centred in each stratum and scaled to length one.
        return 0.5 / math.sqrt(math.fsum(len(rows) * self.in_group[rows].var() for rows in self.strata))

    @property
    def least_alpha(self) -> Fraction:
        # Swapping the groups is a permutation too, if they have equal sizes in each stratum that has both.
        balanced = all(2 * self.in_group[rows].sum() in (0, len(rows), 2 * len(rows)) for rows in self.strata)
        return Fraction(0) if self.size == math.inf else Fraction(1 + balanced, int(self.size))

    def samples_needed(self, alpha: Fraction) -> str:
        size = next(size for size in range(2, 10**4) if Fraction(2, math.comb(2 * size, size)) <= alpha)
        return f"more samples ({size} in each group are enough without strata)"

    def relabelling(self) -> Relabelling:
        return Relabelling(self.in_group, self.strata)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        parts = [shuffled(rng, self.in_group[rows], count) for rows in self.strata]
        return as_signs(np.hstack(parts).take(np.argsort(np.concatenate(self.strata), kind="stable"), axis=1))

    def members(self, ranks: Ints) -> Array:
        chosen = np.empty((len(ranks), self.n), np.bool_)
        for rows in self.strata:
            size = len(rows)
            inside = int(self.in_group[rows].sum())
            ranks, subset_ranks = np.divmod(ranks, math.comb(size, inside))
            # Listing the smaller side keeps every binomial coefficient below the size.
            smaller = subsets(size, min(inside, size - inside), subset_ranks)
            chosen[:, rows] = smaller if 2 * inside <= size else ~smaller
        return as_signs(chosen)


def subsets(size: int, chosen: int, ranks: Ints) -> Bools:
    """The subsets with these ranks in the combinatorial number system."""
    members = np.zeros((len(ranks), size), np.bool_)
    for left in range(chosen, 0, -1):
        binomials = np.array([math.comb(element, left) for element in range(size)])
        largest = np.searchsorted(binomials, ranks, "right") - 1
        members[np.arange(len(ranks)), largest] = True
        ranks = ranks - binomials[largest]
    return members
