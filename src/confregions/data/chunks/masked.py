"""Data whose columns outside a mask read as missing. Only the chunk that is being worked on is copied."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Array, Bools
from .base import Chunks, S, W


class MaskedChunks(Chunks):
    def __init__(self, whole: Chunks, inside: Bools) -> None:
        self.whole = whole
        self.inside = inside
        self.n_rows = whole.n_rows
        self.n_columns = whole.n_columns
        self.workers = whole.workers
        self.in_memory = whole.in_memory

    def batch_size(self, n_resamples: int, row_bytes: int) -> int:
        return self.whole.batch_size(n_resamples, row_bytes)

    def map(self, work: Callable[..., S], *per_column: Any) -> Iterator[S]:
        return self.whole.map(partial(_blanked, work), *per_column, self.inside)

    def fold(
        self, work: Callable[..., S], merge: Callable[[S, S], S], draws: Sequence[Callable[[], W]], *per_column: Any
    ) -> Iterator[tuple[W, S]]:
        return self.whole.fold(partial(_blanked, work), merge, draws, *per_column, self.inside)


def _blanked(work: Callable[..., S], chunk: Array, *arguments: Any) -> S:
    *others, inside = arguments
    return work(chunk if inside.all() else np.where(inside, chunk, np.nan), *others)
