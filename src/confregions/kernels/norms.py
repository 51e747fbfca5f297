"""ℓp norms over the columns, per resample."""

import numpy as np

from ..arrays import Array, Floats
from .columns import columns_of
from .compilation import compiled
from .interpreted import interpreted_at_first
from .lanes import BUNDLE, add, aligned, load_bundle, magnitude, multiply, root, store
from .signed_sums import AT_ONCE, new_table, signed_sums
from .weights import Weights

_PIECE = 2**17  # numbers in one piece of a product, or of the weights as float64


def lp_norms(matrix: Floats, weights: Weights, p: float) -> Floats:
    """The ℓp norm of each row of `weights @ matrix`, a piece at a time."""
    if weights.are_signs and p <= 8 and 2 * p % 1 == 0:
        bundles = columns_of(matrix, np.arange(matrix.shape[1])).first
        bundles[-1, :, (matrix.shape[1] - 1) % BUNDLE + 1 :] = 0.0  # the padding must not count
        scale = float(np.abs(bundles).max()) or 1.0  # keeps the powers in range
        bundles /= scale
        totals = np.zeros((len(weights), BUNDLE))
        table = new_table()
        sums = aligned(AT_ONCE * BUNDLE, np.float64)
        for at in range(0, len(weights), AT_ONCE):
            _add_powers(bundles, weights.stored[at : at + AT_ONCE], int(2 * p), table, sums, totals[at : at + AT_ONCE])
        return np.asarray(scale * totals.sum(axis=1) ** (1 / p))
    norms = np.zeros(len(weights))
    for start, rows in weights.pieces(max(16, _PIECE // max(512, len(matrix)))):
        rows = rows.astype(np.float64, copy=False)
        parts = [row_norms(rows @ matrix[:, k : k + 512], p) for k in range(0, matrix.shape[1], 512)]
        norms[start : start + len(rows)] = row_norms(np.column_stack(parts), p) if parts else 0.0
    return norms


@compiled
def _add_powers(bundles: Floats, signs: Array, halves: int, table: Floats, sums: Floats, totals: Floats) -> None:
    """Add |sum| to the power `halves` / 2, lane by lane."""
    resamples = np.arange(len(signs), dtype=np.uint32)
    no_bars = np.empty(0)
    for bundle in range(len(bundles)):
        signed_sums(bundles[bundle], signs, resamples, no_bars, table, sums)
        for b in range(len(totals)):
            power = size = magnitude(load_bundle(sums, b * BUNDLE))
            if halves % 2:
                power = multiply(power, root(size))
            for _ in range(halves // 2 - 1):
                power = multiply(power, size)
            store(totals, b * BUNDLE, add(load_bundle(totals, b * BUNDLE), power))


def gram_norms(gram: Floats, weights: Weights) -> Floats:
    """`lp_norms` for p = 2, from the Gram matrix `matrix @ matrix.T`."""
    squares = np.empty(len(weights))
    for start, rows in weights.pieces(512):
        rows = rows.astype(np.float64, copy=False)
        squares[start : start + len(rows)] = np.einsum("bi,bi->b", rows @ gram, rows)
    return np.sqrt(np.maximum(squares, 0.0))


@interpreted_at_first(lambda matrix, _: 1.5e-6 * matrix.size)
@compiled
def row_norms(matrix: Floats, p: float) -> Floats:
    norms = np.zeros(len(matrix))
    for b in range(len(matrix)):
        row = matrix[b]
        top = 0.0
        total = 0.0
        for k in range(len(row)):
            top = max(top, abs(row[k]))
            total += abs(row[k])
        if p == 1 or top == 0 or p == np.inf:
            norms[b] = total if p == 1 else top
            continue
        # Dividing by the largest entry keeps the powers in range for any p.
        total = 0.0
        whole = int(min(p, 64))
        for k in range(len(row)):
            share = abs(row[k]) / top
            total += share**whole if whole == p else share**p
        norms[b] = top * total ** (1 / p)
    return norms
