"""The fixed list of windows, and sums over them in linear time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints

_FINE_UP_TO = 2**16  # points; a longer signal has 5 windows for each point, not 7


@dataclass(frozen=True)
class Scale:
    """Windows of `width` cells, one from each cell on. A cell is `step` points; the last may be shorter."""

    step: int
    width: int
    count: int


def scales(size: int) -> list[Scale]:
    """Lengths 1, 2, 3, 4, 6, 8, 12, ... up to the whole signal."""
    widths = (4, 6) if size <= _FINE_UP_TO else (2, 3)
    found = [Scale(1, width, size - width + 1) for width in range(1, min(widths[0], size + 1))]
    step = 1
    while True:
        cells = -(-size // step)
        for width in widths:
            if found[-1].count == 1:
                return found
            found.append(Scale(step, min(width, cells), max(cells - width, 0) + 1))
        step *= 2


def window_ends(size: int) -> tuple[Ints, Ints]:
    """Each window's start and stop."""
    starts = [np.arange(scale.count, dtype=np.int32) * scale.step for scale in scales(size)]
    stops = [start + scale.step * scale.width for start, scale in zip(starts, scales(size), strict=True)]
    return np.concatenate(starts), np.minimum(np.concatenate(stops), size)


def sums_by_scale(values: Floats) -> Iterator[Floats]:
    """Along the first axis. Cells are added in pairs: differences of a running sum would cancel."""
    cells = values
    step = 1
    for scale in scales(len(values)):
        if scale.step > step:
            merged = cells[::2].copy()
            merged[: len(cells) // 2] += cells[1::2]
            cells = merged
            step = scale.step
        total = cells[: scale.count].copy()
        for k in range(1, scale.width):
            total += cells[k : k + scale.count]
        yield total


def window_sums(values: Floats) -> Floats:
    return np.concatenate(list(sums_by_scale(values)))
