"""The screen for any weights: float32 matrix products, in pieces that stay in cache."""

import numpy as np

from ..arrays import Array
from .columns import LEAST_RESIDUAL, REFIT, Columns
from .compilation import compiled, inlined
from .exact import refine
from .lanes import BUNDLE, TILE, Vector, add, aligned, at_least, divide, load_tile, multiply, multiply_add, root
from .masks import linear_mask
from .records import Sweep, let_through, n_tiles, span
from .weights import Weights

_TILES = 4  # a piece has this many tiles
_RESAMPLES = 512  # and this many resamples
# The bundles of each turn, one bit each. The first tile may meet no bars yet, so it starts with a few bundles.
_FIRST_TURNS = 0b1, 0b110, 0b11111000
_ONE_TURN = 0b11111111, 0, 0


def sweep_blas(columns: Columns, weights: Weights, sweep: Sweep) -> None:
    n = columns.first.shape[1]
    narrow, error = weights.derived((sweep_blas, n), lambda: _narrowed(weights, n))
    width = narrow.shape[1]
    buffer = aligned(_RESAMPLES * width * _TILES * TILE, np.float32)
    per_tile = TILE // BUNDLE
    for tile in range(0, n_tiles(sweep), _TILES):
        stop = min(tile + _TILES, n_tiles(sweep))
        bundles = columns.first.take(range(tile * per_tile, stop * per_tile), 0, mode="clip")
        # Columns of length at most 1 neither overflow nor lose more than the bound to underflow.
        scale = 1 / max(float(np.sqrt(np.einsum("jil,jil->jl", bundles, bundles).max())), 1e-150)
        piece = np.empty((n, len(bundles) * BUNDLE), np.float32)
        np.multiply(bundles.swapaxes(0, 1), scale, out=piece.reshape(n, -1, BUNDLE))
        for start in range(0, len(weights), _RESAMPLES):
            rows = narrow[start : start + _RESAMPLES].reshape(-1, n)
            product = np.matmul(rows, piece, out=buffer[: len(rows) * piece.shape[1]].reshape(len(rows), -1))
            _scan(product.reshape(-1, width, piece.shape[1]), start, tile, scale, error, columns, sweep)


def _narrowed(weights: Weights, n: int) -> tuple[Array, float]:
    """The weights, shaped (resample, direction, row), and the greatest length of the error in a column's products."""
    # Higham's bound γ for a float32 dot product, with room for the conversions, the norms and the comparison.
    roundoff = (weights.n + 16) * 2.0**-24
    longest = np.sqrt(np.einsum("bi,bi->b", weights.matrix, weights.matrix, dtype=float).max())
    return weights.matrix.astype(np.float32).reshape(len(weights), -1, n), float(roundoff / (1 - roundoff) * longest)


@inlined
def _length(product: Array, row: int, start: int, stop: int, place: int, error: float) -> Vector:
    """At least the length of a resample's products with some of its directions."""
    _, width, size = product.shape
    total = multiply(load_tile(product, 0), 0.0)
    for j in range(start, stop):
        sums = load_tile(product, (row * width + j) * size + place * TILE)
        total = multiply_add(sums, sums, total)
    return add(root(total), error)


@compiled
def _scan(
    product: Array, first_resample: int, first_tile: int, scale: float, error: float, columns: Columns, sweep: Sweep
) -> None:
    count, width, size = product.shape
    bars = sweep.bars
    stretch = sweep.twin.largest_gain / scale  # a twin's gain stretches y too; the bars allow only for x
    for place in range(size // TILE):
        tile = first_tile + place
        lowest, highest = span(sweep, tile)
        for bundles in _ONE_TURN if tile else _FIRST_TURNS:
            if not bundles:
                break
            for row in range(count):
                b = first_resample + row
                bar = max(bars[b], lowest) * scale
                if columns.form == REFIT:
                    x = _length(product, row, 0, columns.rank, place, error)
                    y = multiply(_length(product, row, columns.rank, width, place, error), stretch)
                    left = at_least(add(multiply(multiply(y, y), -1.0), 1.0), LEAST_RESIDUAL / 2)
                    mask = linear_mask(divide(x, root(left)), False, bar, 0.0, False)
                else:
                    sums = load_tile(product, row * size + place * TILE)
                    mask = linear_mask(sums, columns.two_sided, bar, error, bars[b] >= highest)
                let_through(sweep.buffers.hits, sweep.buffers.n_hits, b, mask & bundles)
            refine(columns, tile, sweep)
