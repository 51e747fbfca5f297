"""Random permutations, for when drawing them takes as long as using them."""

from typing import Any

import numpy as np
from numba.np.random.generator_core import next_uint32

from ..arrays import Array
from .compilation import compiled
from .exact import SCREENS


def shuffled(rng: np.random.Generator, values: Array, count: int) -> Array:
    """`count` copies of `values`, each shuffled along its last axis as by `rng.permuted`, with the same draws."""
    copies = np.repeat(values[None], count, axis=0)
    if SCREENS.allows(lambda: 1e-8 * copies.size):
        return rng.permuted(copies, axis=-1)
    _shuffle(rng, copies.reshape(-1, values.shape[-1]))
    return copies


@compiled
def _shuffle(rng: Any, rows: Array) -> None:
    """Fisher and Yates's shuffle. A rejected draw swaps a place with itself, since a branch would be mispredicted."""
    source = rng.bit_generator
    widest = 0
    while widest < rows.shape[1] - 1:
        widest = 2 * widest + 1
    for row in rows:
        mask = widest
        last = len(row) - 1
        while last:
            drawn = int(next_uint32(source)) & mask
            other = np.uintp(min(drawn, last))
            row[np.uintp(last)], row[other] = row[other], row[np.uintp(last)]
            last -= drawn <= last
            mask >>= last <= mask >> 1
