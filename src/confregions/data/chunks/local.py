"""An array in memory or on disk, cut into chunks of columns for this machine's threads."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any

import numpy as np

from ...arrays import Array, Bools, Ints
from ...kernels.lanes import BUNDLE, TILE
from ...limits import available_memory
from .base import READ_BYTES, Chunks, S, W, parts_of
from .progress import Progress
from .slabs import is_in_memory, slabs
from .threads import Threads

_TASKS = 16  # a large job is cut into up to this many, to keep the cores busy


def _chunk_width(n_rows: int, n_columns: int, workers: int) -> int:
    """About 4 MB as float64, or less to make enough tasks.

    It is at least 8 tiles, or 4 for over 1,024 rows, unless that takes over 32 MB.
    """
    n_tasks = min(_TASKS, 4 * workers) // (1 if n_rows * n_columns > 2**21 else 2)
    per_task = -(-n_columns // n_tasks) + TILE - 1
    width = max((8 if n_rows <= 1024 else 4) * TILE, min(2**19 // n_rows, per_task) // TILE * TILE)
    most = max(1, 2**22 // n_rows // BUNDLE) * BUNDLE
    return min(width, most)


def working_memory(n_rows: int, n_columns: int, workers: int) -> int:
    """About the least that the most demanding method needs besides the data: clusters, with the guard.

    That is the results and the graph, a batch of maps for each statistic, and each thread's fit of a chunk and its map.
    """
    chunk = 8 * n_rows * min(n_columns, _chunk_width(n_rows, n_columns, workers))
    maps = 2 * 8 * n_columns * min(max(10, n_rows // 64), 32)
    return 400 * n_columns + maps + workers * (6 * chunk + 100 * n_columns)


class LocalChunks(Chunks):
    def __init__(self, array: Any, workers: int, *, show_progress: bool = True) -> None:
        self.array = array
        self.workers = workers
        self.show_progress = show_progress
        self.n_rows = array.shape[0]
        self.n_columns = math.prod(array.shape[1:])
        self.in_memory = is_in_memory(array)
        self.least_tasks = _TASKS
        self.width = _chunk_width(self.n_rows, self.n_columns, workers)
        self.places: Ints | None = None  # of the columns in `array`, unless they are all of it

    def selected(self, kept: Bools) -> "LocalChunks":
        some = copy.copy(self)
        some.places = np.flatnonzero(kept) if self.places is None else self.places[kept]
        some.n_columns = len(some.places)
        some.width = _chunk_width(self.n_rows, some.n_columns, self.workers)
        return some

    def batches_per_read(self, n_batches: int, batch_bytes: int, are_maps: bool) -> int:
        # An eighth of the data's size as float32, or more where reads are slow or batches are short.
        least = READ_BYTES if are_maps else 0 if self.in_memory else 4 * READ_BYTES
        budget = max(self.n_rows * self.n_columns // 2, least)
        if n_batches == 1 or budget < 2 * batch_bytes:
            return 1
        return max(1, min(budget, available_memory() // 4) // batch_bytes)

    def widened(self) -> "LocalChunks":
        wide = copy.copy(self)
        wide.width = max(self.width, 2**21 // self.n_rows // TILE * TILE)
        wide.least_tasks = _TASKS // 4
        return wide

    @property
    def is_single(self) -> bool:
        return self.in_memory and self.n_columns <= self.width

    def batch_size(self, n_resamples: int, row_bytes: int) -> int:
        # Data of only one chunk are shared among the threads by batches of resamples instead.
        n_tasks = min(self.least_tasks, self.n_rows * self.n_columns * n_resamples // 10**8 + 1)
        batches = -(-n_tasks * self.width // self.n_columns) if self.n_columns <= self.width else 1
        return min(super().batch_size(n_resamples, row_bytes), max(1024, -(-n_resamples // min(batches, n_tasks))))

    def map(self, work: Callable[..., S], *per_column: Any) -> Iterator[S]:
        with self._threads(1) as threads, Progress("reading", self.n_columns, self.show_progress) as progress:
            tasks = ((chunk.shape[1], threads.submit(work, chunk, *parts)) for chunk, parts in self._chunks(per_column))
            for width, summary in threads.in_order(tasks):
                progress.advance(width)
                yield summary

    def fold(
        self,
        work: Callable[..., S],
        merge: Callable[[S, S], S],
        finish: Callable[[W, S, int], Any],
        draws: Sequence[Callable[[], W]],
        *per_column: Any,
    ) -> Iterator[tuple[W, Any]]:
        merged: dict[int, S] = {}
        early: dict[int, S] = {}  # each batch's first summary, for the chunks that start before any is merged

        def run(batch: int, draw: Callable[[], W], chunk: Array, parts: list[Any]) -> tuple[W, S]:
            weights = draw()
            summary = work(chunk, weights, merged.get(batch, early.get(batch)), *parts)
            early.setdefault(batch, summary)
            return weights, summary

        def tasks() -> Iterator[tuple[tuple[int, int], Future[tuple[W, S]]]]:
            for batch, draw in enumerate(draws):
                # The draw is queued before the chunks that wait for it, so they can't keep it from a thread.
                shared = draw if self.is_single else threads.submit(draw).result
                for chunk, parts in self._chunks(per_column):
                    yield (batch, chunk.shape[1]), threads.submit(run, batch, shared, chunk, parts)

        total = self.n_columns * len(draws)
        done = 0
        with self._threads(len(draws)) as threads, Progress("resampling", total, self.show_progress) as progress:
            # Batches may differ in length, as only the first have a guard's draws.
            for (batch, width), (weights, summary) in threads.in_order(tasks(), 3 if self.is_single else 1):
                merged[batch] = merge(merged[batch], summary) if batch in merged else summary
                progress.advance(width)
                done += width
                if done % self.n_columns == 0:
                    del early[batch]
                    yield weights, finish(weights, merged.pop(batch), self.workers)

    def _threads(self, n_batches: int) -> Threads:
        return Threads(min(self.workers, n_batches * -(-self.n_columns // self.width)))

    def _chunks(self, per_column: Sequence[Any]) -> Iterator[tuple[Array, list[Any]]]:
        start = 0
        for chunk in self._cut():
            yield chunk, parts_of(per_column, slice(start, start + chunk.shape[1]))
            start += chunk.shape[1]

    def _cut(self) -> Iterator[Array]:
        offset = 0
        for slab in slabs(self.array):
            length = slab.shape[1]
            yield from self._split(slab, offset)
            del slab  # before the next is read
            offset += length

    def _split(self, slab: Array, offset: int) -> Iterator[Array]:
        if self.places is None:
            for start in range(0, slab.shape[1], self.width):
                chunk = slab[:, start : start + self.width]
                # A view would keep one slab alive while the next is read.
                yield chunk if slab.shape[1] == self.n_columns else chunk.copy()
        else:
            first, last = np.searchsorted(self.places, [offset, offset + slab.shape[1]])
            for start in range(first, last, self.width):
                # `take` would first copy a whole slab that is not contiguous.
                yield np.ascontiguousarray(slab[:, self.places[start : min(start + self.width, last)] - offset])
