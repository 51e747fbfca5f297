"""The guard against noise that is not independent and Gaussian of one size."""

import numpy as np
import pytest
from scipy import signal, stats

import confregions as cr
from confregions.signal.regression.departures import _serial_variance

N = 300
T = np.arange(N) / N
WAVE = np.cos(6 * T)
TRENDS = np.polynomial.legendre.legvander(2 * T - 1, 4)[:, 1:]
LEVERS = np.random.default_rng(0).normal(size=(N, 1)) ** 3
MODELS = [cr.models.Cosines(), cr.models.Wavelets()]


def correlated(rng, r):
    return signal.lfilter([np.sqrt(1 - r**2)], [1, -r], rng.normal(size=N + 50))[50:]


def glitched(rng):
    return rng.normal(size=N) + 25 * (np.arange(N) == rng.integers(N))


# The signal, its noise, and a ball.
CASES = {
    "correlated": (
        WAVE,
        lambda rng: correlated(rng, 0.55),
        lambda y, **o: cr.regression_ball(y, sigma=1, models=MODELS, **o),
    ),
    "glitch": (WAVE, glitched, lambda y, **o: cr.regression_ball(y, sigma=1, models=MODELS, **o)),
    "trends": (TRENDS[:, 0], lambda rng: correlated(rng, 0.7), lambda y, **o: cr.select_variables(TRENDS, y, **o)),
    "levers": (
        LEVERS[:, 0],
        lambda rng: rng.normal(0, 1 + np.abs(LEVERS[:, 0])),
        lambda y, **o: cr.select_variables(LEVERS, y, **o),
    ),
    "selected glitch": (TRENDS[:, 0], glitched, lambda y, **o: cr.select_variables(TRENDS, y, sigma=1, **o)),
}


@pytest.mark.parametrize("name", CASES)
def test_other_noise_is_covered_only_with_the_guard(name):
    (f, noise, make_ball), rng = CASES[name], np.random.default_rng(1)
    data = [f + noise(rng) for _ in range(20)]
    guarded, plain = (sum(not make_ball(y, noise=kind).contains(f) for y in data) for kind in ("auto", "gaussian"))
    assert stats.binomtest(guarded, 20, 0.05, alternative="greater").pvalue > 0.05
    assert stats.binomtest(plain, 20, 0.05, alternative="greater").pvalue < 0.01
    assert "approximate" in make_ball(data[0]).guarantee


@pytest.mark.parametrize("name", ["glitch", "trends", "selected glitch"])
def test_gaussian_noise_leaves_a_ball_as_it_is(name):
    (f, _, make_ball), rng = CASES[name], np.random.default_rng(2)
    data = [rng.normal(f) for _ in range(15)]
    assert sum(make_ball(y).radius != make_ball(y, noise="gaussian").radius for y in data) <= 1


def test_an_estimator_that_keeps_a_glitch_answers_for_it():
    y = WAVE + glitched(np.random.default_rng(3))
    balls = [
        cr.estimator_ball(y, lambda v, _: np.where(v > 12, v, 0), sigma=1, rng=0, noise=k) for k in ("auto", "gaussian")
    ]
    assert [ball.contains(WAVE) for ball in balls] == [True, False]


def test_a_hot_pixel_is_a_glitch_and_a_thin_line_is_not():
    image = np.random.default_rng(4).normal(size=(16, 64))
    image[:, 9] += 20
    image[5, 40] += 30
    assert cr.regression_ball(image, sigma=1).departures.glitches.tolist() == [5 * 64 + 40]


def test_replicates_are_refused_if_correlated_and_widened_for_if_uneven():
    rng, options = np.random.default_rng(5), {"x": np.arange(N) // 5, "sigma": "replicates", "models": MODELS}
    with pytest.raises(cr.InputError, match="like errors"):
        cr.regression_ball(correlated(rng, 0.6), **options)
    y = rng.normal(0, np.where(T < 0.2, 4, 1))
    assert cr.regression_ball(y, **options).radius > 1.05 * cr.regression_ball(y, noise="gaussian", **options).radius


@pytest.mark.parametrize("groups", [np.arange(30) // 2, np.arange(30) % 6, np.repeat(range(6), [1, 2, 3, 9, 1, 4])])
def test_the_variance_of_the_serial_check_is_that_of_gaussian_replicates(groups):
    sizes = np.bincount(groups)[groups]
    y = np.random.default_rng(7).normal(size=(40_000, groups.size))
    errors = y - y @ ((groups[:, None] == groups) / sizes)
    products = (errors[:, 1:] * errors[:, :-1]).sum(axis=1) / (errors**2).sum(axis=1) * np.sum(1 - 1 / sizes)
    assert _serial_variance(groups, sizes) == pytest.approx(products.var(), rel=0.03)


def test_correlated_triplicates_are_refused_and_independent_ones_are_not():
    rng, options = np.random.default_rng(8), {"x": np.arange(N) // 3, "sigma": "replicates", "models": MODELS[0]}
    refused = {0: 0, 0.5: 0}
    for r in [0, 0.5] * 60:
        try:
            cr.regression_ball(correlated(rng, r), **options)
        except cr.InputError:
            refused[r] += 1
    assert stats.binomtest(refused[0], 60, 0.01, alternative="greater").pvalue > 0.01
    assert stats.binomtest(refused[0.5], 60, 0.55, alternative="greater").pvalue < 0.01


def test_one_copy_of_a_row_is_harmless_and_many_are_refused():
    y = np.random.default_rng(6).normal(WAVE)
    for make_ball in (
        lambda rows: cr.regression_ball(y[rows], x=T[rows], sigma=1, models=MODELS),
        lambda rows: cr.estimator_ball(y[rows], lambda v, _: 0 * v, x=T[rows], sigma=1, rng=0),
        lambda rows: cr.select_variables(TRENDS[rows], y[rows]),
    ):
        assert make_ball(np.r_[:N, 7]).rms_radius == pytest.approx(make_ball(np.r_[:N]).rms_radius, rel=0.05)
        with pytest.raises(cr.InputError, match=r"identical to others.*Remove the duplicates"):
            make_ball(np.r_[:N, :N])
