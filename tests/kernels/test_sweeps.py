"""The kernels against the whole float64 product."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import tau, unit

from confregions.arguments import stream
from confregions.kernels import blas_tiles, exact, subset_sums, sweeps
from confregions.kernels.columns import ANGLE, LINEAR, RATIO, columns_of
from confregions.kernels.norms import gram_norms, lp_norms
from confregions.kernels.projection import moments, project
from confregions.kernels.weights import Weights
from confregions.resampling.resamples import Resamples
from confregions.resampling.sign_flips import SignFlips

KINDS = ["gaussian", "near-identical", "identical", "integers", "spiky", "uneven"]


def columns(kind, n, k, rng):
    x = rng.standard_normal((n, k))
    if kind in ("near-identical", "identical"):
        x = x[:, :1] + 1e-7 * x * (kind != "identical")
    x = {"integers": np.rint(x), "spiky": x**9}.get(kind, x)
    return unit(x) * (10.0 ** rng.integers(-8, 1, k) if kind == "uneven" else 1)


def signs(count, n, rng):
    return Weights(rng.choice(np.array([-1, 1], np.int8), (count, n)))


@given(
    st.sampled_from(KINDS),
    st.sampled_from([2, 7, 8, 9, 30, 41, 65, 300]),
    st.integers(1, 700),
    st.sampled_from([1, 40, 1500]),
    st.booleans(),
    st.booleans(),
    st.integers(0, 99),
)
def test_maxima_equal_the_product(kind, n, k, count, dense, two_sided, seed):
    rng = np.random.default_rng(seed)
    x, weights = columns(kind, n, k, rng), Weights(rng.standard_normal((count, n))) if dense else signs(count, n, rng)
    product = weights.matrix @ x
    found = sweeps.maxima(columns_of(x, np.arange(k), two_sided=two_sided), weights, None)
    np.testing.assert_allclose(found, (np.abs(product) if two_sided else product).max(1), rtol=0, atol=1e-12)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [3, 30, 64, 130, 3000])
def test_screens_agree_to_the_bit_even_where_sums_are_largest(kind, n, monkeypatch):
    rng = np.random.default_rng(n)
    x = columns(kind, n, 300, rng)
    # Signs that match a column's make its sum as large as any can be.
    weights = Weights(
        np.vstack([signs(1000 if n < 100 else 100, n, rng).matrix, np.where(x.T[::3] > 0, 1, -1).astype(np.int8)])
    )
    results = []
    for screen in (exact.sweep_unscreened, subset_sums.sweep_subset_sums, blas_tiles.sweep_blas):
        monkeypatch.setattr(sweeps, "_sweep", screen)
        results.append(sweeps.maxima(columns_of(x, np.arange(300)), weights, None))
    np.testing.assert_array_equal(results[0], results[1])
    np.testing.assert_array_equal(results[0], results[2])
    plain = exact.plain_dot(weights.matrix.T[:, :, None], x[:, None])
    np.testing.assert_array_equal(results[0], np.abs(plain).max(axis=1))
    np.testing.assert_array_equal(exact.products(weights, x, np.arange(20)), plain[:, :20])


@pytest.mark.parametrize("two_sided", [True, False])
@pytest.mark.parametrize("noise", [0, 1e-15, 1e-9, 1e-2])
@pytest.mark.parametrize("throughout", [True, False])
def test_near_identical_columns_change_the_screen_but_no_result(noise, two_sided, throughout):
    rng = np.random.default_rng(0)
    x, weights = rng.standard_normal((27, 5000)), signs(1100, 27, rng)
    alike = slice(None) if throughout else slice(700, 3300)  # there bytes, and then int16, let everything through
    x[:, alike] = 3 * x[:, :1] + noise * x[:, alike]
    x[:, 3500:3800] *= throughout
    plain = exact.plain_dot(weights.matrix.T[:, :, None], x[:, None])
    scores, bundled = np.abs(plain) if two_sided else plain, columns_of(x, np.arange(5000), two_sided=two_sided)
    np.testing.assert_array_equal(sweeps.maxima(bundled, weights, None), scores.max(axis=1))
    observed = np.sort(np.r_[rng.uniform(-5, 30, 4900), scores[:100, 2000]])
    expected = (np.maximum.accumulate(scores, axis=1) >= observed).sum(0)
    np.testing.assert_array_equal(sweeps.cover(bundled, observed, weights, None).depth(observed), expected)


@given(st.integers(1, 150), st.integers(1, 60), st.integers(0, 99))
def test_packed_signs_act_as_their_matrix(n, count, seed):
    rng = np.random.default_rng(seed)
    weights, x = Resamples(SignFlips(n), count, False, seed).take(0, count), rng.standard_normal((n, 2))
    octets = stream(seed, 0).integers(0, 256, (count, -(-n // 8)), np.uint8)
    matrix = 2.0 * np.unpackbits(octets, axis=1, count=n) - 1
    np.testing.assert_array_equal(weights.matrix, matrix)
    np.testing.assert_array_equal(weights.dot(np.full(n, 0.5)), matrix.sum(axis=1) / 2)
    np.testing.assert_allclose(weights.dot(x[:, 0]), matrix @ x[:, 0], atol=1e-12)
    np.testing.assert_allclose(weights.times(x), matrix @ x, atol=1e-12)


@given(st.sampled_from(KINDS[:5]), st.sampled_from([6, 21, 90]), st.booleans(), st.booleans(), st.integers(0, 99))
def test_scores_of_two_sums_equal_their_formulas(kind, n, ratio, two_sided, seed):
    rng = np.random.default_rng(seed)
    x, weights, observed = columns(kind, n, 300, rng), signs(300, n, rng), rng.random((n, 300)) < 0.8
    observed[0] = True
    roots = np.sqrt(observed.sum(0))
    second = rng.uniform(-0.99, 0.99) * x * x if ratio else observed / roots
    first, other = weights.matrix @ x, weights.matrix @ second
    first = np.abs(first) if two_sided else first
    if ratio:
        expected = first / np.sqrt(1 + other)
    else:
        expected = roots * np.sin(
            np.arctan(tau(first.clip(0) / roots, (np.abs(other) if two_sided else other) / roots))
        )
    given_columns = columns_of(
        x, np.arange(300), two_sided=two_sided, form=RATIO if ratio else ANGLE, second=second, roots=roots
    )
    np.testing.assert_allclose(sweeps.maxima(given_columns, weights, None), expected.max(1), rtol=0, atol=1e-7)


@given(st.sampled_from(KINDS), st.integers(1, 400), st.integers(1, 5), st.booleans(), st.integers(0, 99))
def test_covers_of_any_split_count_like_a_running_maximum(kind, k, n_blocks, with_known, seed):
    rng = np.random.default_rng(seed)
    x, weights, observed = columns(kind, 12, k, rng), signs(60, 12, rng), np.sort(rng.exponential(1.0, k))
    running = np.maximum.accumulate(np.abs(weights.matrix @ x), axis=1)
    union, block_of = None, rng.integers(0, n_blocks, k)
    for block in range(n_blocks):
        keep = np.flatnonzero(block_of == block)
        own = sweeps.cover(columns_of(x, keep, form=LINEAR), observed[keep], weights, union if with_known else None)
        union = own if union is None else union.union(own, limit=10**6)
    np.testing.assert_array_equal(union.depth(observed), (running >= observed).sum(0))


@pytest.mark.parametrize("n", [9, 48, 101])
@pytest.mark.parametrize("p", [1, 1.5, 1.7, 2, 3, 4.5, 400])
def test_norms_equal_numpys(p, n):
    rng = np.random.default_rng(0)
    x, weights = 0.6 / n**0.5 * rng.standard_normal((n, 1300)), signs(1100, n, rng)
    np.testing.assert_allclose(lp_norms(x, weights, p), np.linalg.norm(weights.matrix @ x, p, axis=1), rtol=1e-12)
    np.testing.assert_allclose(gram_norms(x @ x.T, weights), np.linalg.norm(weights.matrix @ x, axis=1), rtol=1e-12)


def test_projection_equals_least_squares():
    rng = np.random.default_rng(0)
    y, basis = rng.standard_normal((11, 600)), np.linalg.qr(rng.standard_normal((11, 3)))[0].T.copy()
    residuals, block, weights = y - basis.T @ basis @ y, y.copy(), rng.random((2, 11))
    found = project(block, basis, False)
    own = moments(block, weights)
    np.testing.assert_allclose(block * found.residual_norm, residuals, atol=1e-13)
    np.testing.assert_allclose(found.along, basis[0] @ y, atol=1e-13)
    np.testing.assert_allclose(own.cubes, (unit(residuals) ** 3).sum(0), atol=1e-13)
    np.testing.assert_allclose(own.squares, weights @ unit(residuals) ** 2, atol=1e-13)
    np.testing.assert_allclose(own.row_squares, (unit(residuals) ** 2).sum(1), rtol=1e-6)
