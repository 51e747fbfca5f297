"""Unions of intervals, one union a resample: all that one chunk's step-down sweep needs to tell the others."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from .compilation import compiled
from .interpreted import interpreted_at_first


class TooManyIntervalsError(Exception):
    """The unions outgrew their memory; sweep equivalent resamples once, or fewer at a time.

    A union is one or two intervals as a rule, but a resample that leaves the data as they are has one per column.
    """


@dataclass(frozen=True)
class Cover:
    rows: Floats  # (resample, start, end) of closed intervals: sorted, and disjoint within a resample

    @classmethod
    def of(cls, observed: Floats, scores: Floats) -> "Cover":
        """The plain form of a sweep: from each resample's scores, over columns sorted by `observed`."""
        reach = np.maximum.accumulate(scores, axis=1)
        opens = reach >= observed
        joined = reach[:, :-1] >= observed[1:]
        closes = opens.copy()
        opens[:, 1:] &= ~joined
        closes[:, :-1] &= ~joined
        resample, first = np.divmod(np.flatnonzero(opens), max(1, len(observed)))
        return cls(np.column_stack([resample, observed[first], reach[closes]]))

    def union(self, other: "Cover", limit: float = np.inf) -> "Cover":
        merged = np.empty((len(self.rows) + len(other.rows), 3))
        size = _merge(self.rows, other.rows, merged)
        if size > limit:
            raise TooManyIntervalsError
        return Cover(merged[:size])

    def joined(self, rows: Floats) -> "Cover":
        """With more intervals, which may overlap and come in any order."""
        by_start = np.argsort(rows[:, 1])
        keys = np.sort(rows[by_start, 0].astype(np.int64) << 32 | np.arange(len(rows)))  # quicker than `lexsort`
        return self.union(Cover(rows.take(by_start[keys & (2**32 - 1)], axis=0))) if len(rows) else self

    def around(self, point: float) -> tuple[Ints, Floats, Floats]:
        """The resamples that cover `point`, and their intervals that do."""
        resample, start, end = self.rows.compress((self.rows[:, 1] <= point) & (point <= self.rows[:, 2]), axis=0).T
        return resample.astype(np.intp), start, end

    def depth(self, points: Floats, repeats: Ints | None = None) -> Ints:
        """How many resamples cover each of the sorted `points`, counting each as often as it `repeats`."""
        resamples, starts, ends = self.rows.T
        counts = None if repeats is None or repeats.max() == 1 else repeats[resamples.astype(np.intp)]
        if counts is None:  # sorted values are found more quickly
            starts, ends = np.sort([starts, ends])
        opened = np.bincount(np.searchsorted(points, starts, "left"), counts, len(points) + 1)
        closed = np.bincount(np.searchsorted(points, ends, "right"), counts, len(points) + 1)
        return np.cumsum(opened - closed, dtype=np.intp)[:-1]


@interpreted_at_first(lambda _left, _right, merged: 3e-6 * len(merged), 0.1)
@compiled
def _merge(left: Floats, right: Floats, merged: Floats) -> int:
    i = j = size = 0
    while i < len(left) or j < len(right):
        if j == len(right) or (i < len(left) and (left[i, 0], left[i, 1]) <= (right[j, 0], right[j, 1])):
            resample = left[i, 0]
            start = left[i, 1]
            end = left[i, 2]
            i += 1
        else:
            resample = right[j, 0]
            start = right[j, 1]
            end = right[j, 2]
            j += 1
        if size and merged[size - 1, 0] == resample and start <= merged[size - 1, 2]:
            merged[size - 1, 2] = max(merged[size - 1, 2], end)
        else:
            merged[size, 0] = resample
            merged[size, 1] = start
            merged[size, 2] = end
            size += 1
    return size
