"""The screens for refits and the solver for missing cells against plain float64."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from confregions.kernels import sweeps
from confregions.kernels.columns import LEAST_RESIDUAL, REFIT, columns_of, padded
from confregions.kernels.exceedances import Cut, rows_beyond
from confregions.kernels.gaps import explained
from confregions.kernels.intervals import Cover
from confregions.kernels.records import Twin
from confregions.kernels.weights import Weights


def frames(rng, count, width, n, power=1):
    return np.linalg.qr(rng.standard_normal((count, n, width)) ** power)[0].swapaxes(1, 2)


@given(
    n=st.sampled_from([9, 31, 64, 65, 129, 300, 600]),
    rank=st.integers(1, 4),
    others=st.integers(0, 4),
    power=st.sampled_from([1, 5]),
    two_sided=st.booleans(),
    seed=st.integers(0, 99),
)
def test_the_screen_changes_no_result(n, rank, others, power, two_sided, seed):
    rng = np.random.default_rng(seed)
    directions, columns = frames(rng, 41, rank + others, n, power), rng.standard_normal((n, 700)) ** power
    # Columns that a resample nearly fits are where the sums are largest, and where y decides.
    columns[:, 300::10] = np.einsum("bj,bji->ib", rng.standard_normal((40, rank + others)) ** 3, directions[1:]) * 300
    columns[:, 300::10] += rng.standard_normal((n, 40))
    columns *= rng.choice([1, 1, 0.3, 0], 700) / np.linalg.norm(columns, axis=0) * rng.choice([1, 1.6])
    directions[:, :rank] *= rng.choice([1, 0.2, 3])  # as the wild bootstrap's are not of length one
    products = directions @ columns
    tested = products[:, 0] if rank == 1 else np.linalg.norm(products[:, :rank], axis=1)
    signed = tested / np.sqrt(np.maximum(1 - np.square(products[:, rank:]).sum(axis=1), LEAST_RESIDUAL))
    scores, weights = np.abs(signed) if two_sided else signed, Weights(directions.reshape(41, -1))
    bundled = columns_of(columns, np.arange(700), two_sided=two_sided, form=REFIT)._replace(rank=rank)

    np.testing.assert_allclose(sweeps.maxima(bundled, weights, None), scores.max(axis=1), rtol=1e-7)
    observed = np.sort(rng.uniform(0, 1.2 * scores.max(axis=1).mean(), 700))
    found = sweeps.cover(bundled, observed, weights, None)
    np.testing.assert_array_equal(found.depth(observed), Cover.of(observed, scores).depth(observed))
    cut = Cut(np.quantile(scores, 0.99) * (1 + 1e-6), two_sided, 0.01)
    rows = sweeps.exceedances(bundled, 700, cut, weights)
    np.testing.assert_allclose(rows[np.lexsort((rows[:, 1], rows[:, 0]))], rows_beyond(signed, cut), rtol=1e-7)


@given(
    shape=st.sampled_from([(12, 700), (130, 700), (600, 700), (600, 200)]),
    rank=st.integers(1, 2),
    others=st.integers(0, 2),
    two_sided=st.booleans(),
    seed=st.integers(0, 99),
)
def test_a_twin_gets_the_cover_of_its_own_columns_in_any_order(shape, rank, others, two_sided, seed):
    rng = np.random.default_rng(seed)
    n, k = shape
    directions, columns = frames(rng, 41, rank + others, n), rng.standard_normal(shape)
    columns[:, :200:5] += np.einsum("bj,bji->ib", rng.standard_normal((40, rank + others)) ** 3, directions[1:]) * 9
    columns /= np.linalg.norm(columns, axis=0)
    gains, weights = rng.uniform(1, 1.5, k), Weights(directions.reshape(41, -1))
    products = np.array([directions @ (columns / gains), directions @ columns])
    tested = products[:, :, 0] if rank == 1 else np.linalg.norm(products[:, :, :rank], axis=2)
    scores = (np.abs(tested) if two_sided else tested) / np.sqrt(1 - np.square(products[:, :, rank:]).sum(axis=2))
    observed = rng.uniform(rng.choice([-2, 0, 2]), 5, k) * rng.uniform(0.8, 1.2, (2, k)) / np.sqrt(n)
    known = None
    for keep in np.array_split(np.argsort(observed[0] + rng.choice([0, 9]) * rng.random(k))[::-1], 2):
        keep = keep[::-1]
        own = columns_of(columns / gains, keep, two_sided=two_sided, form=REFIT)._replace(rank=rank)
        found = sweeps.covers(own, Twin.of(gains[padded(keep)]), observed[:, keep], weights, known)
        known = [new.union(old) for new, old in zip(found, known or found, strict=True)]
    for cover, own_scores, levels in zip(known, scores, observed, strict=True):
        order = np.argsort(levels)
        reaching = (np.maximum.accumulate(own_scores[:, order], axis=1) >= levels[order]).sum(axis=0)
        np.testing.assert_array_equal(cover.depth(levels[order]), reaching)


@given(rank=st.integers(1, 3), others=st.integers(0, 2), seed=st.integers(0, 99))
def test_gaps_equal_least_squares_on_the_rows_that_are_left(rank, others, seed):
    rng, n = np.random.default_rng(seed), 11
    constant, observed = np.full((1, n), n**-0.5), rng.random((n, 4)) < 0.75
    raw = rng.integers(0, 2, (70, n, rank + others)) + np.eye(n, rank + others)  # often dependent on the rows left
    directions = np.linalg.qr(np.concatenate([np.ones((70, n, 1)), raw], axis=2))[0][..., 1:].swapaxes(1, 2)
    columns = rng.standard_normal((n, 4)) * observed
    columns -= observed * columns.sum(axis=0) / observed.sum(axis=0)
    tested, fitted = explained(directions, rank, constant, columns, observed)

    def square(matrix, k):
        matrix, own = np.vstack([constant, matrix]).T[observed[:, k]], columns[observed[:, k], k]
        return np.square(matrix @ np.linalg.lstsq(matrix, own, rcond=1e-7)[0]).sum()

    for b in (0, 63, 64, 69):
        np.testing.assert_allclose(fitted[b], [square(directions[b, rank:], k) for k in range(4)], atol=1e-7)
        np.testing.assert_allclose(tested[b] ** 2 + fitted[b], [square(directions[b], k) for k in range(4)], atol=1e-7)
