"""Seeded simulations. Levels are low on purpose: frequent misses give a binomial test its power."""

import numpy as np
import pytest
from scipy import signal, stats

import confregions as cr
from confregions.signal.multiscale.curve import Curve
from confregions.signal.multiscale.sigma_bound import sigma_bound
from confregions.signal.observations import Observations

T = np.arange(24)
F3 = np.repeat([1.5, 0.5, 2.0, 0.0], [299, 300, 200, 201])


def misses(band, f):
    own, running = band.intervals, np.r_[0, np.cumsum(f)]
    start, stop = own.start[: own.n_plain], own.stop[: own.n_plain]
    error = band.curve.restore(own.estimate[: own.n_plain]) - (running[stop] - running[start]) / (stop - start)
    return bool(np.any(np.abs(error) > band.curve.unit * own.half_width[: own.n_plain]))


def autoregressive(rng, n, correlation):
    return signal.lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], rng.normal(size=n + 50))[50:]


def at_most(count, runs, level):
    return stats.binomtest(int(count), runs, level, alternative="greater").pvalue > 1e-3


@pytest.mark.parametrize("sigma", [2.0, np.linspace(1, 1.9, 24)], ids=["one", "each"])
def test_with_a_known_sigma_the_level_is_exact(sigma):
    rng, f = np.random.default_rng(0), 5 * np.sin(T)
    count = sum(
        misses(cr.signal_band(rng.normal(f, sigma), sigma, None, 0.7, rng, correlation=0), f) for _ in range(250)
    )
    assert stats.binomtest(count, 250, 0.3).pvalue > 1e-3


def test_weighted_windows_share_the_level():
    rng, sigma, count = np.random.default_rng(1), np.where(T % 3, 1.0, 9.0), 0
    for _ in range(200):
        band = cr.signal_band(rng.normal(0, sigma), sigma, None, 0.7, rng, correlation=0)
        count += np.any(
            np.abs(band.curve.restore(band.intervals.estimate)) > band.curve.unit * band.intervals.half_width
        )
    assert stats.binomtest(int(count), 200, 0.3).pvalue > 1e-3


@pytest.mark.parametrize("f", [0 * T, 3.0 * (T > 10), 4 * np.sin(T)], ids=["flat", "step", "wave"])
def test_with_an_unknown_sigma_all_windows_hold(f):
    rng = np.random.default_rng(2)
    count = sum(misses(cr.signal_band(rng.normal(f), None, None, 0.7, rng, correlation=0), f) for _ in range(80))
    assert at_most(count, 80, 0.3)


@pytest.mark.parametrize(("n", "repeats"), [(2, 1), (9, 1), (60, 1), (60, 3)])
def test_the_bound_on_sigma_holds_on_pure_noise_where_it_is_tightest(n, repeats):
    rng, x = np.random.default_rng(3), np.arange(n) // repeats
    curves = [Curve.of(Observations.checked(rng.normal(size=n), x), None) for _ in range(300)]
    count = sum(sigma_bound(curve, 0.3) * curve.unit < 1 for curve in curves)
    assert at_most(count, 300, 0.3)
    assert count > 15


@pytest.mark.parametrize("f", [1e4 * np.sin(np.arange(1000) / 30), 1e4 * F3], ids=["smooth", "jumps"])
def test_a_strong_signal_is_taken_neither_for_noise_nor_for_correlation(f):
    rng = np.random.default_rng(4)
    x = np.arange(1000)
    bands = [cr.signal_band(rng.normal(f), x=x, confidence_level=0.999) for _ in range(10)]
    assert max(band.sigma for band in bands) < 1.4
    assert sum(band.correlation > 0 for band in bands) <= 1


def test_the_three_jumps_of_the_papers_step_signal_are_located():
    rng, found = np.random.default_rng(5), 0
    for _ in range(20):
        changes = cr.signal_band(rng.normal(F3), rng=rng).changes
        found += changes["direction"].tolist() == [-1, 1, -1] and bool(
            ((changes["start"] < [299, 599, 799]) & (changes["stop"] > [299, 599, 799])).all()
        )
    assert found >= 18


@pytest.mark.parametrize("sigma", [1, None])
def test_correlated_noise_makes_false_changes_only_if_declared_independent(sigma):
    rng = np.random.default_rng(6)
    noises = [autoregressive(rng, 2500, 0.5) for _ in range(25)]
    assert sum(not cr.signal_band(y, sigma).changes.empty for y in noises) <= 2
    assert sum(not cr.signal_band(y, sigma, correlation=0.5).changes.empty for y in noises[:8]) <= 1
    assert sum(not cr.signal_band(y, sigma, correlation=0).changes.empty for y in noises[:8]) >= 4
