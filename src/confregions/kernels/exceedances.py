"""The few scores of each resample that lie beyond a cut, and where they cross a sequence of critical values."""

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


@compiled
def last_crossings(found: Exceedances, bars: Floats) -> Ints:
    """For each resample, the largest k at which its k-th largest |score| is above `bars[k - 1]`; 0 if there is none.

    The bars are critical values that fall with k. So if only j < k scores are above the k-th bar, no k beyond j will
    do, and nothing need be sorted.
    """
    crossings = np.empty(len(found.starts) - 1, np.intp)
    for b in range(len(crossings)):
        scores = found.scores[found.starts[b] : found.starts[b + 1]]
        k = min(len(scores), len(bars))
        while k:
            above = 0
            bar = bars[k - 1]
            for i in range(len(scores)):
                above += abs(scores[i]) > bar
            if above >= k:
                break
            k = above
        crossings[b] = k
    return crossings


@compiled
def contenders(top: Floats, bars: Floats, thresholds: Floats, shape: Floats) -> Ints:
    """The places k of the falling scores `top` at which p-value / shape[k] may be least, of those above their bars.

    A score between two bars has a p-value between their thresholds, which spares most of the slow exact ones.
    """
    lows = np.full(len(top), np.inf)
    least_high = np.inf
    j = 0
    for k in range(len(top)):
        if top[k] > bars[k]:
            while top[k] <= bars[j]:
                j += 1
            lows[k] = thresholds[j - 1] / shape[k] if j else 0.0
            least_high = min(least_high, thresholds[j] / shape[k])
    n_chosen = 0
    chosen = np.empty(len(top), np.intp)
    for k in range(len(top)):
        chosen[n_chosen] = k
        n_chosen += lows[k] <= 1.001 * least_high  # the bars are a little low
    return chosen[:n_chosen]
