"""Sums over sets of rows, such as a donor's cells. A sparse matrix is neither made dense nor copied whole."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Array
from .chunks.slabs import SparseColumns, is_sparse
from .dataset import Dataset

_STORED_AT_ONCE = 2**20  # cells


def row_sums(dataset: Dataset, groups: Sequence[Sequence[int]]) -> tuple[Any, float]:
    """A row for each group, before any mask, and the largest cell. Sparse rows that stand alone stay sparse."""
    from scipy import sparse

    rows = np.concatenate(groups)
    sums_of = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    members = sparse.csc_array((np.ones(len(rows)), (sums_of, rows)), (len(groups), dataset.chunks.n_rows))
    if not isinstance(dataset.values, SparseColumns):
        chunks = dataset.chunks if dataset.values is None else Dataset.of(dataset.values, dataset.chunks.workers).chunks
        stays_sparse = is_sparse(dataset.values) and len(rows) == len(groups)
        sums, largest = zip(*chunks.map(partial(_of_chunk, members, stays_sparse)), strict=True)
        return sparse.hstack(sums).tocsr() if stays_sparse else np.hstack(sums), max(largest)

    matrix = dataset.values.matrix
    matrix = matrix if matrix.format == "csc" else matrix.tocsr()
    if len(rows) == len(groups):
        return matrix.tocsr()[rows], float(matrix.data.max(initial=0))
    total = np.zeros((len(groups), matrix.shape[1]))
    length = len(matrix.indptr) - 1
    step = max(1, _STORED_AT_ONCE * length // max(1, matrix.nnz))
    for start in range(0, length, step):
        part = slice(start, start + step)
        if matrix.format == "csc":
            total[:, part] = (members @ matrix[:, part]).toarray()
        else:
            stripe = members[:, part].tocsr()
            present = np.flatnonzero(np.diff(stripe.indptr))
            total[present] += (stripe[present] @ matrix[part]).toarray()
    return total, float(matrix.data.max(initial=0))


def _of_chunk(members: Any, stays_sparse: bool, chunk: Array) -> tuple[Any, float]:
    from scipy import sparse

    sums = members @ chunk.astype(np.float64)
    return sparse.csc_array(sums) if stays_sparse else sums, float(chunk.max())
