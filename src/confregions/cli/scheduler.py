"""--scheduler: the samples as a Dask array on a running cluster."""

import contextlib
import importlib.util
import logging
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array, Bools
from ..data.chunks.slabs import is_in_memory, is_sparse, slabs
from ..data.row_subset import rows_of
from ..errors import InputError
from ..io.arrays import Sliceable
from ..io.options import SampleFiles
from ..io.paths import expand, kind_of
from ..io.samples import read_samples
from ..limits import require_memory

_PIECE_BYTES = 2**25


@dataclass(frozen=True)
class _Reopened:
    """An array file that each worker opens for itself, so that only its path is sent."""

    source: SampleFiles
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    kept: Bools | None

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __getitem__(self, key: Any) -> Array:
        values = read_samples(self.source).values
        return np.array((values if self.kept is None else rows_of(values, np.flatnonzero(self.kept)))[key])


@contextlib.contextmanager
def on_cluster(address: str, source: SampleFiles, values: Sliceable, kept: Bools | None) -> Iterator[Any]:
    if importlib.util.find_spec("distributed") is None:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'dask[array,distributed]'")
    import distributed

    cluster: Any = distributed
    # It would log tracebacks above the one line that says that the scheduler is gone.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = cluster.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Check the address, as in tcp://HOST:8786."
        ) from error
    with client:
        if not client.nthreads():
            raise InputError(f"The Dask scheduler at {address} has no workers. Start some with: dask worker {address}")
        files, minus = (tuple(map(os.path.abspath, expand(paths))) for paths in (source.files, source.minus))
        if kind_of(expand(files)[0], source.dataset) == "array":
            reopened = replace(source.without_design(), files=files, minus=minus, zeros="values")
            yield _in_pieces(_Reopened(reopened, values.shape, values.dtype, kept), values.dtype.itemsize)
        else:
            yield _sent(values)


def _sent(values: Sliceable) -> Any:
    """The data are part of the graph, so the scheduler can give them to another worker if one dies."""
    from scipy import sparse

    from ..data.chunks.cluster import sending_large_graphs

    itemsize: float = values.dtype.itemsize
    matrix: Any
    if is_sparse(values):
        matrix = sparse.hstack([sparse.csc_matrix(slab) for slab in slabs(values)], "csc")
        itemsize = (itemsize + 4) * max(matrix.nnz / math.prod(matrix.shape), 1e-3)
    else:
        size = (2 if is_in_memory(values) else 3) * itemsize * math.prod(values.shape)
        require_memory(size, "Sending the data to the cluster", "Leave out --scheduler, or save them as Zarr or NPY.")
        matrix = values if is_in_memory(values) else np.hstack(list(slabs(values))).reshape(values.shape)
    with sending_large_graphs():
        return _in_pieces(matrix, itemsize).persist()


def _in_pieces(values: Any, itemsize: float) -> Any:
    """Each piece has all the samples."""
    import dask.array

    library: Any = dask.array
    n, _, *rest = values.shape
    width = max(1, int(_PIECE_BYTES / (itemsize * n * math.prod(rest))))
    meta = values[:0, :0] if hasattr(values, "tocsc") else np.empty((0,) * len(values.shape), values.dtype)
    return library.from_array(values, (n, width, *rest), name=False, asarray=False, meta=meta)
