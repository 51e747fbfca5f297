"""Which bundles of a tile may hold a score that reaches a bar, judged from rough sums and bounds on their errors."""

import numpy as np

from .columns import ANGLE, RATIO
from .compilation import inlined
from .lanes import Vector, add, bundles_reaching, magnitude, multiply, multiply_add, peak


@inlined
def linear_mask(sums: Vector, two_sided: bool, bar: float, error: float, only_top: bool) -> int:
    """The bundles whose score may reach `bar`. With `only_top`, just those that may hold the tile's maximum."""
    if two_sided:
        sums = magnitude(sums)
    top = peak(sums)
    if top < bar - error:
        return 0
    return np.intp(bundles_reaching(sums, max(bar, top - error) - error if only_top else bar - error))  # type: ignore[return-value]


@inlined
def may_reach(x: float, y: float, form: int, bar: float) -> bool:
    """Whether a score of two sums may reach `bar`, if the first is at most x, and the `oriented` second at most y."""
    x = max(x, 0.0)
    y = max(y, 0.0)
    if form == ANGLE:
        return bar <= 0 or x * x + y * y >= bar * bar
    return bar <= 0 or x * x >= bar * bar * (1 - y)


@inlined
def oriented(y: Vector, form: int) -> Vector:
    """The second sum, with its sign chosen so that a larger value gives a larger score."""
    return multiply(y, -1) if form == RATIO else magnitude(y)


@inlined
def paired_mask(x: Vector, y: Vector, form: int, two_sided: bool, bar: float, x_error: float, y_error: float) -> int:
    """The bundles whose score of two sums may reach `bar`. The sums are in float32."""
    x = add(magnitude(x) if two_sided else x, x_error)
    bar = max(bar, -1e9)
    square = bar * abs(bar)
    if form == RATIO:
        # x / √(1 + y) ≥ bar  ⟺  x|x| − bar|bar|·y ≥ bar|bar|
        margin = multiply_add(y, -square, multiply(x, magnitude(x)))
        cut = square - bar * bar * y_error
    else:
        # An ANGLE score is at most √(x² + y²).
        y = add(magnitude(y), y_error)
        margin = multiply_add(y, y, multiply(x, x))
        cut = square
    return np.intp(bundles_reaching(margin, cut)) if peak(margin) >= np.float32(cut) else 0  # type: ignore[return-value]
