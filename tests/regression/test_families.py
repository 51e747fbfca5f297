import itertools
import math

import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from scipy import interpolate

import confregions as cr
from confregions import models
from confregions.signal.observations import Observations
from confregions.signal.regression.model_radii import rounding_allowances

CURVE_FAMILIES = [
    models.Fourier(),
    models.Cosines(),
    models.Polynomials(),
    models.Splines(),
    models.Steps(),
    models.ChangePoints(),
    models.Wavelets(),
]
DESIGNS = {
    "even": lambda rng, n: np.arange(n, dtype=float),
    "shuffled": lambda rng, n: rng.permutation(n) * 0.1,
    "uneven": lambda rng, n: rng.uniform(size=n),
    "repeated": lambda rng, n: rng.integers(0, n // 2 + 1, n).astype(float),
    "gap": lambda rng, n: rng.uniform(size=n) + 1e6 * (np.arange(n) % 2),
    "decades": lambda rng, n: 10 ** rng.uniform(-30, 0, n),
}


def signal_of(y, x=None, sigma=1.0):
    return Observations.checked(y, x).with_sigma(sigma, 0.0).signal


def assert_least_squares(fit, signal, matrix):
    weighted, y = matrix * signal.precision[:, None], signal.y * signal.precision
    coefficients, _, rank, _ = np.linalg.lstsq(weighted, y, rcond=1e-11)
    assert fit.dimension == rank
    assert fit.center() == pytest.approx(matrix @ coefficients, abs=1e-7 + 5 * fit.error)
    assert fit.rss == pytest.approx(np.sum((y - weighted @ coefficients) ** 2), abs=1e-7)


def design_matrix(family, size, x):
    distinct = np.unique(x)
    spacing = np.ptp(x) / (distinct.size - 1)
    u = (x - x.min() + spacing / 2) / (np.ptp(x) + spacing)
    if family is models.Polynomials:
        return np.vander(u - 0.5, size + 1)
    if family is models.Cosines:
        return np.cos(np.pi * np.outer(u, np.arange(size)))
    if family is models.Fourier:
        angles = 2 * np.pi * np.outer(u, np.arange(size + 1))
        return np.hstack([np.cos(angles), np.sin(angles)])
    if family is models.Steps:
        return (np.floor(u * size)[:, None] == np.arange(size)).astype(float)
    knots = np.r_[[x.min()] * 3, np.quantile(distinct, np.linspace(0, 1, size - 2)), [x.max()] * 3]
    return interpolate.BSpline.design_matrix(x, knots, 3).toarray()


@pytest.mark.parametrize("family", [models.Polynomials, models.Cosines, models.Fourier, models.Steps, models.Splines])
@pytest.mark.parametrize("design", ["even", "shuffled", "uneven", "repeated"])
@pytest.mark.parametrize("n", [61, 62])
@pytest.mark.parametrize("weighted", [False, True])
def test_fits_match_lstsq_on_the_textbook_matrix(family, design, n, weighted):
    rng = np.random.default_rng(1)
    x = DESIGNS[design](rng, n)
    signal = signal_of(rng.normal(size=n), x, rng.uniform(1, 3, n) if weighted else 1.0)
    for size, fit in zip([5, 7], family([5, 7]).fits(signal), strict=True):
        assert_least_squares(fit, signal, design_matrix(family, size, x))


@pytest.mark.parametrize("family", CURVE_FAMILIES[:5], ids=lambda family: family.label)
@pytest.mark.parametrize("design", DESIGNS)
def test_each_model_is_an_orthogonal_projection_of_its_stated_dimension(family, design):
    """All that the guarantee needs, also where the textbook matrix is singular to working precision."""
    rng, n = np.random.default_rng(2), 40
    x, sigma = DESIGNS[design](rng, n), rng.uniform(1, 4, n)
    signals = [signal_of(sigma * unit, x, sigma) for unit in np.eye(n)]
    for fits in zip(*(family.fits(signal) for signal in signals), strict=True):
        projector = np.array([fit.center() for fit in fits]) * signals[0].precision
        assert np.allclose(projector, projector.T, rtol=0, atol=1e-12)
        assert np.allclose(projector @ projector, projector, rtol=0, atol=1e-12)
        assert np.trace(projector) == pytest.approx(fits[0].dimension)
        assert [fit.rss for fit in fits] == pytest.approx(1 - np.diag(projector), abs=1e-12)


@given(st.integers(1, 70), st.sampled_from(list(DESIGNS)), st.booleans(), st.integers(0, 99))
def test_any_length_gives_consistent_fits_and_shares_below_one(n, design, weighted, seed):
    rng = np.random.default_rng(seed)
    signal = signal_of(rng.normal(size=n), DESIGNS[design](rng, n), rng.uniform(1, 3, n) if weighted else 1.0)
    for family in [*CURVE_FAMILIES, models.Splines([4, 99]), models.Fourier([99]), models.ChangePoints([99])]:
        fits = family.fits(signal)
        assert sum(fit.share for fit in fits) < 1
        for fit in fits:
            assert 0 < fit.dimension <= n
            assert fit.rss == pytest.approx(np.sum(((signal.y - fit.center()) * signal.precision) ** 2), abs=1e-9)


@pytest.mark.parametrize("family", CURVE_FAMILIES, ids=lambda family: family.label)
@pytest.mark.parametrize("design", ["even", "repeated"])
def test_rounding_stays_within_the_allowance_when_the_signal_dwarfs_the_noise(family, design):
    rng, n = np.random.default_rng(3), 2**14
    x, noise = DESIGNS[design](rng, n), np.round(rng.normal(size=n) * 1024) / 1024  # exact next to 2^40
    sized = type(family)([4, 16])
    large, small = signal_of(2.0**40 + noise, x), signal_of(noise, x)
    fits = sized.fits(large)
    for fit, allowance, reference in zip(fits, rounding_allowances(large, fits), sized.fits(small), strict=True):
        if fit.log_count:  # a search may find another model; it must still be fitted consistently
            assert abs(math.sqrt(fit.rss) - np.linalg.norm(large.y - fit.center())) < allowance
        else:
            assert abs(math.sqrt(fit.rss) - math.sqrt(reference.rss)) < allowance / 2
            assert np.linalg.norm(fit.center() - 2.0**40 - reference.center()) < allowance / 2


@pytest.mark.parametrize("weighted", [False, True])
def test_change_points_match_brute_force_and_count_every_placement(weighted):
    rng, n = np.random.default_rng(4), 11
    signal = signal_of(2 * rng.normal(size=n), sigma=rng.uniform(1, 3, n) if weighted else 1.0)
    for jumps, fit in enumerate(models.ChangePoints(range(5)).fits(signal)):
        matrices = [np.arange(n)[:, None] >= [0, *cuts] for cuts in itertools.combinations(range(1, n), jumps)]
        assert fit.rss == pytest.approx(min(other.rss for other in models.Matrices(matrices).fits(signal)))
        assert (fit.dimension, fit.log_count) == (jumps + 1, pytest.approx(math.log(len(matrices))))


@pytest.mark.parametrize("jumps", [8, 45])
def test_change_points_of_a_long_signal_fit_as_well_as_the_true_ones(jumps):
    rng, n = np.random.default_rng(5), 20_000
    f = 2.0 * (np.searchsorted(np.sort(rng.choice(n // 50, jumps, replace=False)) * 50 + 7, np.arange(n)) % 2)
    y = f + rng.normal(size=n)
    (fit,) = models.ChangePoints([jumps]).fits(signal_of(y))
    assert fit.rss <= np.sum((y - f) ** 2)


@pytest.mark.parametrize("wavelet", ["haar", "db4", "sym8"])
@pytest.mark.filterwarnings("ignore:Level value")
def test_wavelets_keep_the_largest_terms_of_pywavelets(wavelet):
    y = np.random.default_rng(6).normal(size=64)
    terms = np.sort(np.concatenate(pywt.wavedec(y, wavelet, mode="periodization", level=6)) ** 2)
    (fit,) = models.Wavelets([5], wavelet=wavelet).fits(signal_of(y))
    assert fit.rss == pytest.approx(terms[:-5].sum())
    assert fit.log_count == pytest.approx(math.log(math.comb(64, 5)))


@pytest.mark.parametrize("shape", [(13,), (6, 7), (3, 4, 5)])
def test_the_wavelet_transform_is_orthonormal_at_any_shape(shape):
    y = np.random.default_rng(7).normal(size=shape)
    some, everything = models.Wavelets([4, y.size]).fits(signal_of(y))
    assert np.sum(some.center() ** 2) + some.rss == pytest.approx(np.sum(y**2))
    assert everything.center() == pytest.approx(y.ravel())


@pytest.mark.parametrize("weighted", [False, True])
def test_cosines_of_an_image_match_lstsq(weighted):
    rng = np.random.default_rng(8)
    signal = signal_of(rng.normal(size=(8, 8)), sigma=rng.uniform(1, 3, (8, 8)) if weighted else 1.0)
    waves = np.cos(np.pi * np.outer(np.arange(3), (np.arange(8) + 0.5) / 8))
    lowest = [np.outer(waves[i], waves[j]).ravel() for i, j in [(0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (2, 0)]]
    assert_least_squares(models.Cosines([6]).fits(signal)[0], signal, np.transpose(lowest))


def test_fourier_with_a_period_matches_lstsq():
    rng = np.random.default_rng(9)
    x, signal = np.arange(50.0), signal_of(rng.normal(size=50))
    matrix = np.transpose([np.ones(50), np.cos(2 * np.pi * x / 7.3), np.sin(2 * np.pi * x / 7.3)])
    assert_least_squares(models.Fourier([1], period=7.3).fits(signal)[0], signal, matrix)


@pytest.mark.parametrize(
    "family", [models.Splines([4]), models.Matrices([np.ones((10**6, 1))])], ids=["spline", "matrix"]
)
def test_rounding_errors_that_all_lean_one_way_stay_within_the_allowance(family):
    """A million nearly equal terms: the error grows like n, not like its root."""
    noise = np.round(np.random.default_rng(3).normal(size=10**6) * 1024) / 1024
    large = signal_of(2.0**40 + noise)
    (fit,), (reference,) = family.fits(large), family.fits(signal_of(noise))
    assert np.linalg.norm(fit.center() - 2.0**40 - reference.center()) < rounding_allowances(large, [fit])[0] / 2


def test_matrices_may_be_rank_deficient_empty_or_in_any_units():
    rng = np.random.default_rng(10)
    matrix, signal = rng.normal(size=(30, 3)), signal_of(rng.normal(size=30), sigma=rng.uniform(1, 2, 30))
    padded = np.column_stack([matrix * [1e-170, 1, 1e170], matrix[:, 0] + matrix[:, 1], np.zeros(30)])
    full, empty = models.Matrices({"padded": padded, "none": np.empty((30, 0))}).fits(signal)
    assert_least_squares(full, signal, matrix)
    assert (full.name, empty.dimension, np.abs(empty.center()).max()) == ("padded", 0, 0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: models.Splines([3]), "at least 4"),
        (lambda: models.Cosines([2.5]), "whole number"),
        (lambda: models.Cosines([]), "at least one size"),
        (lambda: models.Cosines([2, 4], weights=[0.5, 0.5]), "less than 1"),
        (lambda: models.Cosines(weights=[0.5]), "list of sizes"),
        (lambda: models.Cosines(range(1, 2000)), "Give `weights`"),
        (lambda: models.Wavelets(wavelet="bior2.2"), "orthogonal"),
        (lambda: models.Wavelets(wavelet="dmey"), "orthogonal"),
        (lambda: models.Fourier(period=0), "`period`"),
        (lambda: models.Splines().fits(signal_of(np.ones((4, 4)))), "cosines or wavelets"),
        (lambda: list(models.Matrices([np.ones((3, 1))]).fits(signal_of(np.ones(4)))), "one row for each"),
    ],
)
def test_bad_families_are_explained(make, message):
    with pytest.raises(cr.InputError, match=message):
        make()
