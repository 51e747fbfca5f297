"""The guard's critical values: the largest bootstrap t's of each resample, calibrated together by their ranks.

Each tail has a maximum of the moderated t, and several of the classical t. The classical t of a very skewed column is
heavy-tailed, and would widen every other interval. So the columns are put in classes by their skewness, and each is
compared with the maximum over those that are not clearly more skewed than itself.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..engine.reducers import Reducer
from ..kernels.weights import Weights
from ..resampling.resamples import Resamples
from ..sides import Side
from .bootstrap_t import Errors, rounded

_CLASSICAL_RANK = 8  # a rank among the classical maxima counts as this many among the moderated ones
_CLEARLY_MORE_SKEWED = 2.5  # in L-skewness, times √n; its standard error is about a fifth of that
_CLASSES = 10


class Largest(NamedTuple):
    """The maxima are of t² until the result. The moderated t comes last, as one more class."""

    maxima: Floats  # shaped (class, tail, resample)
    spreads: Floats  # these two are `Errors.description`
    l_skewness: Floats


def _classes(l_skewness: Floats, allowance: float = 0.0) -> Ints:
    size = np.abs(l_skewness).round(6) + allowance  # tied data lie on the classes' edges
    return np.asarray(np.minimum(_CLASSES * size, _CLASSES - 1).astype(np.intp))


@dataclass(frozen=True, eq=False)
class LargestT(Reducer[Largest]):
    keep: Bools
    per_column = ("keep",)

    def reduce(self, statistic: Any, state: Errors, weights: Weights, known: Largest | None) -> Largest:
        spreads, l_skewness = state.description
        classes = _classes(l_skewness)
        members = [np.flatnonzero(self.keep & (classes == row)) for row in range(_CLASSES)]
        squares = statistic.extremes(state, members, weights, known and known.maxima)
        return Largest(squares, spreads, l_skewness)

    def merge(self, left: Largest, right: Largest) -> Largest:
        return Largest(
            np.maximum(left.maxima, right.maxima), *map(np.concatenate, zip(left[1:], right[1:], strict=True))
        )

    def result(self, collected: list[Largest], resamples: Resamples) -> Largest:
        maxima = np.sqrt(np.concatenate([batch.maxima for batch in collected], axis=-1))
        maxima[:-1] = np.maximum.accumulate(maxima[:-1])
        return collected[0]._replace(maxima=rounded(maxima))


@dataclass(frozen=True, eq=False)
class Maxima:
    """A rank is the number of resamples that reach a score. Each resample is judged by its best rank."""

    ordered: Floats  # shaped as in `Largest`, each from low to high
    tails: tuple[int, ...]  # those that count: 0 for the upper, 1 for the lower
    best_ranks: Ints  # from low to high

    @classmethod
    def of(cls, maxima: Floats, tails: tuple[int, ...]) -> Maxima:
        unranked = cls(np.sort(maxima), tails, np.empty(0, np.intp))
        ranks = [unranked._ranks(row, tail, maxima[row, tail]) for row in range(len(maxima)) for tail in tails]
        return replace(unranked, best_ranks=np.sort(np.min(ranks, axis=0)))

    @property
    def _costs(self) -> Ints:
        return np.append(np.full(len(self.ordered) - 1, _CLASSICAL_RANK), 1)

    def _ranks(self, row: int, tail: int, scores: Floats) -> Ints:
        ordered = self.ordered[row, tail]
        return np.asarray((len(ordered) - np.searchsorted(ordered, scores)) * self._costs[row])

    def pvalues(self, classical: Floats, moderated: Floats, classes: Ints) -> Floats:
        """Of each column's two t's."""
        best = np.full(len(classes), np.iinfo(np.intp).max)
        for tail in self.tails:
            sign = -1 if tail else 1
            best = np.minimum(best, self._ranks(-1, tail, sign * moderated))
            for row in range(len(self.ordered) - 1):
                in_class = classes == row
                best[in_class] = np.minimum(best[in_class], self._ranks(row, tail, sign * classical[in_class]))
        return np.searchsorted(self.best_ranks, best, "right") / len(self.best_ranks)

    def critical_values(self, alpha: Fraction) -> Floats:
        """Shaped (class, tail). A t has a p-value of at most α if and only if it exceeds its critical value."""
        count = len(self.best_ranks)
        too_high = self.best_ranks[math.floor(alpha * count)]
        ranks = np.minimum(-(-too_high // self._costs), count)
        return self.ordered[np.arange(len(ranks)), :, count - ranks]


@dataclass(frozen=True, eq=False)
class Margins:
    """The guard's p-values for any null value, and its margins at any level. A band and its test share them."""

    maxima: Maxima
    classes: Ints  # the row of `maxima` that each column's classical t is compared with
    classical_error: Floats
    moderated_error: Floats

    @classmethod
    def of(cls, largest: Largest, errors: tuple[Floats, Floats], side: Side, n: int) -> Margins:
        highest = _classes(largest.l_skewness, _CLEARLY_MORE_SKEWED / math.sqrt(n))
        used, classes = np.unique(np.minimum(highest, _classes(largest.l_skewness).max()), return_inverse=True)
        tails = (0,) if side.rank > 1 else {"two-sided": (0, 1), "greater": (0,), "less": (1,)}[side.name]
        return cls(Maxima.of(largest.maxima[[*used, -1]], tails), classes, *errors)

    def pvalues(self, differences: Floats) -> Floats:
        """Of the estimates less their null values. They are single-step, as the margins are."""
        return self.maxima.pvalues(differences / self.classical_error, differences / self.moderated_error, self.classes)

    def at(self, alpha: Fraction) -> Floats:
        """How far below the estimate the lower bounds are, and how far above it the upper ones."""
        critical = self.maxima.critical_values(alpha).T
        with np.errstate(invalid="ignore"):
            return np.fmin(critical[:, self.classes] * self.classical_error, critical[:, -1:] * self.moderated_error)
