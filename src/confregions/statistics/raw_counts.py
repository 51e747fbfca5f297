"""Recognising read counts that have not been normalised."""

from functools import partial

import numpy as np

from ..arrays import Array, Floats, Ints
from ..data.chunks.slabs import is_sparse
from ..data.dataset import Dataset
from ..designs.model import Model

_FEWEST_GENES = 50
_LARGEST_RATING = 10  # scores on a scale are whole numbers too
_WHOLE = 1 / 4  # RSEM and Salmon share out some reads among genes, so not all their counts are whole
_UNEQUAL = 1.1  # the largest total over the smallest
_MOST = 2 / 3  # by chance, half of the columns rise with the total of the others


def depth_ratio(dataset: Dataset, model: Model) -> float | None:
    """The largest row total over the smallest, if the data are counts and most columns follow those totals."""
    space = dataset.space
    if not space.is_table or space.size < _FEWEST_GENES or dataset.values is None:
        return None
    # A bare array of floats on disk is not read for this.
    is_at_hand = dataset.chunks.in_memory or is_sparse(dataset.values)
    if not (is_at_hand or space.is_list or dataset.values.dtype.kind in "iu"):
        return None
    is_local = dataset.chunks.is_local
    if is_local and not _are_counts(np.nan_to_num(np.asarray(dataset.values[:1, :_FEWEST_GENES], np.float64))):
        return None
    rows = model.units.rows_used
    totals = np.zeros(1)
    largest = 0.0
    for summary in dataset.chunks.map(partial(_totals, rows)):
        if summary is None:
            return None
        totals = totals + summary[0]
        largest = max(largest, summary[1])
    if largest <= _LARGEST_RATING or totals.max() <= _UNEQUAL * totals.min():
        return None
    rising, varying = dataset.chunks.total(partial(_rising_with, rows, totals))
    return float(totals.max() / max(1, totals.min())) if rising > _MOST * varying else None


def _are_counts(values: Array) -> bool:
    filled = values[values != 0]
    return bool((filled > 0).all() and np.count_nonzero(filled == np.rint(filled)) >= _WHOLE * filled.size)


def _totals(rows: Ints | slice, chunk: Array) -> tuple[Floats, float] | None:
    """And the largest cell. None if the chunk doesn't hold counts."""
    values = np.nan_to_num(chunk[rows].astype(np.float64))
    return (values.sum(axis=1), values.max()) if _are_counts(values) and values.max() < 2**53 else None


def _rising_with(rows: Ints | slice, totals: Floats, chunk: Array) -> Ints:
    """How many columns rise with the total of the other columns, and how many vary at all."""
    values = np.nan_to_num(chunk[rows].astype(np.float64))
    values -= values.mean(axis=0)
    squares = np.einsum("ik,ik->k", values, values)
    return np.array([np.count_nonzero(totals @ values > squares), np.count_nonzero(squares)])
