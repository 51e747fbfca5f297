"""What cosines and Fourier series share: the choice between a fast transform and a plain factorisation."""

import math

from ..signal import Points
from .dense import affordable_columns
from .family import ladder


def wave_ladder(points: Points, on_grid: bool) -> list[int]:
    fast = len(points.shape) > 1 or (on_grid and points.uniform)
    return ladder(points, most=math.inf if fast else affordable_columns(points))


def use_transform(points: Points, on_grid: bool, dimension: int) -> bool:
    return len(points.shape) > 1 or (on_grid and (points.uniform or dimension > affordable_columns(points)))
