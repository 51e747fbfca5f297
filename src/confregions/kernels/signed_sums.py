"""Products of signs with columns, in float64, from tables of the 16 signed sums of every four rows.

That is a quarter of the additions of a matrix product, and no multiplications.
"""

import numpy as np

from ..arrays import Array, Floats
from .compilation import called, inlined
from .lanes import (
    BUNDLE,
    QUARTER,
    Operation,
    Vector,
    add,
    aligned,
    lanes_above,
    load_bundle,
    load_quarter,
    magnitude,
    multiply,
    multiply_add,
    prefetch,
    store,
)

AT_ONCE = 1024  # resamples whose sums stay in the level-2 cache
_STAGE = 8  # octets of signs whose tables, 32 kB, stay in the level-1 cache
_FEW = 40  # for so few resamples, summing directly is quicker than building a table
_SIGNS = 2.0 * np.unpackbits(np.arange(16, dtype=np.uint8)[:, None], axis=1)[:, 4:] - 1


def new_table() -> Floats:
    return aligned(_STAGE * 32 * BUNDLE, np.float64)


@called
def signed_sums(bundle: Floats, signs: Array, resamples: Array, bars: Floats, table: Floats, sums: Floats) -> int:
    """Fill `sums` with a bundle of products for each of the `resamples`, which are rows of the packed `signs`.

    If there are `bars`, a resample whose sums are all within ± its bar may be taken off the list. Returns its length.
    """
    if len(resamples) <= _FEW:
        for at in range(len(resamples)):
            store(sums, at * BUNDLE, _signed_sum(bundle, signs, resamples[at]))
        return len(resamples)
    if not _is_narrow(bundle):
        return _by_tables(load_bundle, bundle, signs, resamples, bars, table, sums)
    kept = _by_tables(load_quarter, bundle, signs, resamples, bars, table, sums)
    for at in range(kept):
        for lane in range(QUARTER, BUNDLE):
            sums[at * BUNDLE + lane] = sums[at * BUNDLE + QUARTER - 1]
    return kept


@inlined
def _is_narrow(bundle: Floats) -> bool:
    """Whether the bundle is only padding after its first quarter. With few columns, skipping that saves much time."""
    for i in range(len(bundle)):
        for lane in range(QUARTER, BUNDLE):
            if bundle[i, lane] != bundle[i, QUARTER - 1]:
                return False
    return True


@inlined
def _by_tables(
    load: Operation, bundle: Floats, signs: Array, resamples: Array, bars: Floats, table: Floats, sums: Floats
) -> int:
    zero = multiply(load(bundle, 0), 0.0)
    kept = 0
    for start in range(0, signs.shape[1], _STAGE):
        octets = min(_STAGE, signs.shape[1] - start)
        for nibble in range(2 * octets):
            _tabulate(bundle, 8 * start + 4 * nibble, table, 16 * nibble * BUNDLE)
        drops = len(bars) > 0 and start + octets == signs.shape[1]
        kept = 0
        for at in range(len(resamples)):
            b = resamples[at]
            total = load(sums, at * BUNDLE) if start else zero
            if start + 128 < signs.shape[1]:  # the processor can't predict reads from so many long rows
                prefetch(signs, np.uintp(np.intp(b) * signs.shape[1] + start + 64))
            for place in range(_STAGE):  # a fixed count, so that it is unrolled
                if place == octets:
                    break
                octet = np.intp(signs[b, np.uintp(start + place)])
                total = add(total, load(table, (32 * place + (octet >> 4)) * BUNDLE))
                total = add(total, load(table, (32 * place + 16 + (octet & 15)) * BUNDLE))
            if not drops:
                store(sums, at * BUNDLE, total)
            elif lanes_above(magnitude(total), bars[b]):
                store(sums, kept * BUNDLE, total)
                resamples[np.uintp(kept)] = b
                kept += 1
    return kept if len(bars) else len(resamples)


@inlined
def _signed_sum(bundle: Floats, signs: Array, b: int) -> Vector:
    n = len(bundle)
    total = multiply(load_bundle(bundle, 0), 0.0)
    for first in range(0, n, 4):
        nibble = np.uintp((signs[b, np.uintp(first >> 3)] >> (4 - (first & 4))) & 15)
        four = multiply(load_bundle(bundle, first * BUNDLE), _SIGNS[nibble, 0])
        for i in range(1, 4):
            if first + i < n:  # a product with ±1 is exact, so fusing it changes nothing
                four = multiply_add(load_bundle(bundle, (first + i) * BUNDLE), _SIGNS[nibble, i], four)
        total = add(total, four)
    return total


@inlined
def _tabulate(bundle: Floats, first_row: int, table: Floats, at: int) -> None:
    zero = multiply(load_bundle(bundle, 0), 0.0)
    store(table, at, zero)
    for i in range(4):
        row = load_bundle(bundle, (first_row + i) * BUNDLE) if first_row + i < len(bundle) else zero
        bit = 8 >> i
        for known in range(0, 16, 2 * bit):
            before = load_bundle(table, at + known * BUNDLE)
            store(table, at + (known + bit) * BUNDLE, add(before, row))
            store(table, at + known * BUNDLE, multiply_add(row, -1.0, before))
