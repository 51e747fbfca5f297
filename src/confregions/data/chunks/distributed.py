"""A Dask array, on whatever scheduler is current.

Dask's own chunks are called pieces here. A worker cuts each of its pieces into chunks of columns with `LocalChunks`.
"""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import dask

from ...arrays import Array
from .base import Chunks, S, W, parts_of
from .local import LocalChunks
from .progress import Progress

_delayed: Any = dask.delayed  # type: ignore[attr-defined]


class DaskChunks(Chunks):
    def __init__(self, array: Any, workers: int) -> None:
        self.n_rows = array.shape[0]
        self.n_columns = math.prod(array.shape[1:])
        self.workers = workers
        matrix = array.reshape(self.n_rows, self.n_columns)
        if matrix.numblocks[0] > 1:  # a column's statistic needs all its samples; they move between workers only
            matrix = matrix.rechunk({0: -1, 1: "auto"})
        pairs = zip(matrix.to_delayed().ravel(), matrix.chunks[1], strict=True)
        self._pieces = [(piece, width) for piece, width in pairs if width]

    def map(self, work: Callable[..., S], *per_column: Any) -> Iterator[S]:
        summaries = self._tasks(partial(_map_piece, work), per_column)
        for piece in _delayed(list)(summaries).compute():
            yield from piece

    def total(self, work: Callable[..., Any], *per_column: Any) -> Any:
        return _merged(self._tasks(partial(_total_piece, work), per_column), operator.add).compute()

    def fold(
        self, work: Callable[..., S], merge: Callable[[S, S], S], draws: Sequence[Callable[[], W]], *per_column: Any
    ) -> Iterator[tuple[W, S]]:
        with Progress("resampling", len(draws)) as progress:
            for draw in draws:
                # Workers draw the same resamples from the seed, which is less to send than the resamples.
                summaries = self._tasks(partial(_fold_piece, work, merge), per_column, _delayed(draw)())
                yield draw(), _merged(summaries, merge).compute()
                progress.advance(1)

    def _tasks(self, run: Callable[..., Any], per_column: Sequence[Any], *shared: Any) -> list[Any]:
        tasks = []
        start = 0
        call = _delayed(run)
        for piece, width in self._pieces:
            tasks.append(call(piece, *shared, *parts_of(per_column, slice(start, start + width))))
            start += width
        return tasks


def _merged(summaries: list[Any], merge: Callable[[Any, Any], Any]) -> Any:
    if len(summaries) == 1:
        return summaries[0]
    half = len(summaries) // 2
    return _delayed(merge)(_merged(summaries[:half], merge), _merged(summaries[half:], merge))


def _local(piece: Array) -> LocalChunks:
    return LocalChunks(piece, workers=1, show_progress=False)  # the scheduler decides what runs side by side


def _map_piece(work: Callable[..., S], piece: Array, *parts: Any) -> list[S]:
    return list(_local(piece).map(work, *parts))


def _total_piece(work: Callable[..., Any], piece: Array, *parts: Any) -> Any:
    return _local(piece).total(work, *parts)


def _fold_piece(work: Callable[..., S], merge: Callable[[S, S], S], piece: Array, weights: Any, *parts: Any) -> S:
    ((_, summary),) = _local(piece).fold(work, merge, [lambda: weights], *parts)
    return summary
