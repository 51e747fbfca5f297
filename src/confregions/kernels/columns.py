"""The columns that a kernel runs over, the score that it takes from each, and the t of a score."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from ..arrays import Floats, Ints
from .compilation import compiled, inlined
from .lanes import BUNDLE, TILE, aligned

# With x = ⟨weights, first column⟩ and y = ⟨weights, second column⟩, the score is:
LINEAR = 0  # x
RATIO = 1  # x / √(1 + y)
ANGLE = 2  # r · sin(arctan(tangent(x / r, y / r))), with the column's own r
REFIT = 3  # |x| / √(1 − |y|²), where a row of weights is several directions: `rank` for x, and the others for y

LEAST_RESIDUAL = 1e-12
NEARLY_ONE = 1 - 1e-12


class Columns(NamedTuple):
    """Columns in bundles, shaped (bundle, row, lane). The last bundle is filled up with copies of the last column."""

    first: Floats
    second: Floats
    roots: Floats
    form: int
    two_sided: bool  # take |x|, and for ANGLE |y|
    rank: int = 1


def columns_of(
    first: Floats,
    keep: Ints,
    *,
    two_sided: bool = True,
    form: int = LINEAR,
    second: Floats | None = None,
    roots: Floats | None = None,
) -> Columns:
    """The columns `keep` of n × K matrices, in that order."""
    keep = padded(keep)
    return Columns(
        _bundled(first, keep),
        np.empty((0, 0, BUNDLE)) if second is None else _bundled(second, keep),
        np.empty(0) if roots is None else roots[keep],
        form,
        two_sided,
    )


def padded(keep: Ints, width: int = BUNDLE) -> Ints:
    """Filled up to a multiple of `width` with copies of the last entry."""
    return np.concatenate([keep, np.repeat(keep[-1:], -len(keep) % width)])


def _bundled(matrix: Floats, keep: Ints) -> Floats:
    bundles = aligned(len(matrix) * len(keep), np.float64).reshape(-1, len(matrix), BUNDLE)
    _gather(np.ascontiguousarray(matrix), keep, bundles)
    return bundles


@inlined
def bundle_at(bundles: Floats, tile: int, place: int) -> int:
    """The last tile is filled up with copies of the last bundle."""
    return min(tile * (TILE // BUNDLE) + place, len(bundles) - 1)


@compiled
def _gather(matrix: Floats, keep: Ints, bundles: Floats) -> None:
    # Rows outermost: a row stays in cache while `keep` jumps about in it.
    for i in range(len(matrix)):
        for bundle in range(len(bundles)):
            for lane in range(BUNDLE):
                bundles[bundle, i, lane] = matrix[i, np.uintp(keep[bundle * BUNDLE + lane])]


@register_jitable(error_model="numpy")  # type: ignore[untyped-decorator]
def tangent(a: Any, w: Any) -> Any:
    """tan θ for the largest θ at which w sin φ + a cos φ reaches sin θ for some φ ≤ θ; 0 ≤ a < ∞.

    That is ∞ where a² + w² ≥ 1, a / (1 − w) where a² ≤ w (1 − w), and √((a² + w²) / (1 − a² − w²)) elsewhere. The
    code has no branches, so that it serves both arrays and compiled code.
    """
    square = a * a + w * w
    is_finite = square < NEARLY_ONE  # first, because rounding can hide w = 1
    is_before_peak = is_finite & (a * a <= w * (1 - w))  # never where w < 0
    before_peak = a / (1 - w * is_before_peak)
    at_peak = np.sqrt(square / np.abs((1 - square) * is_finite))
    return is_before_peak * before_peak + (1 - is_before_peak) * at_peak


def tangents(a: Floats, w: Floats) -> Floats:
    """`tangent` of each entry of a matrix `a` with its row's w."""
    with np.errstate(divide="ignore"):
        return np.asarray(tangent(a, w[:, None]))


def random_sums(columns: Columns) -> Floats:
    """One random combination of the first columns and one of the second, each scaled to a largest entry of 1."""
    sums = np.zeros((2, columns.first.shape[1]))
    for total, bundles in zip(sums, (columns.first, columns.second), strict=True):
        if len(bundles):
            bundles = np.where(np.isnan(bundles), 0.0, bundles)
            factors = np.random.default_rng(0).standard_normal((len(bundles), BUNDLE))
            total[:] = np.einsum("jil,jl->i", bundles, factors / np.abs(bundles).max(axis=1).clip(1e-300))
    return sums


def from_sines(scores: Floats, gain: float, curvature: float) -> Floats:
    """Turn a score s, scaled by the total sum of squares, into t, which is scaled by the residual sum of squares.

    t = gain · s / √(1 − curvature · s²), which is infinite where the root vanishes.
    """
    return _from_sines(np.ravel(scores), gain, curvature).reshape(scores.shape)


@compiled
def _from_sines(scores: Floats, gain: float, curvature: float) -> Floats:
    t = np.empty(len(scores))
    for i in range(len(scores)):
        t[i] = gain * scores[i] / math.sqrt(max(1 - curvature * scores[i] * scores[i], 0.0))
    return t
