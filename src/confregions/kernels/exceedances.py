"""The few scores of each resample that lie beyond a cut."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .compilation import compiled


class Cut(NamedTuple):
    score: float  # not negative
    both_signs: bool  # scores below its negative count too
    share: float  # of the scores that are expected to pass; it only sizes buffers


class Exceedances(NamedTuple):
    """Resample b's are at `starts[b]:starts[b + 1]`, in the order of their columns."""

    starts: Ints
    columns: Ints
    scores: Floats


def rows_beyond(scores: Floats, cut: Cut) -> Floats:
    """Rows of (resample, column, score), from all the scores."""
    resamples, columns = np.nonzero((np.abs(scores) if cut.both_signs else scores) > cut.score)
    return np.column_stack([resamples, columns, scores[resamples, columns]])


def by_resample(chunks: Sequence[tuple[Floats, int]], count: int) -> Exceedances:
    """From consecutive chunks: the rows of each, and how many columns it has."""
    sizes = np.zeros(count + 1, np.intp)
    for rows, _ in chunks:
        _count(rows, sizes[1:])
    starts = np.cumsum(sizes)
    found = Exceedances(starts, np.empty(starts[-1], np.uint32), np.empty(starts[-1]))
    ends = starts.copy()
    offset = 0
    for rows, n_columns in chunks:
        _place(rows, offset, ends, found.columns, found.scores)
        offset += n_columns
    return found


@compiled
def _count(rows: Floats, sizes: Ints) -> None:
    for i in range(len(rows)):
        sizes[int(rows[i, 0])] += 1


@compiled
def _place(rows: Floats, offset: int, ends: Ints, columns: Ints, scores: Floats) -> None:
    for i in range(len(rows)):
        b = int(rows[i, 0])
        columns[ends[b]] = offset + int(rows[i, 1])
        scores[ends[b]] = rows[i, 2]
        ends[b] += 1
