"""The tests' guard on clusters and discovery bounds: the error where the classical test fails, and the power kept."""

import numpy as np
import pandas as pd
import pytest
from reference import all_signs, assert_covers, error_matrix
from scipy import ndimage

import confregions as cr
from confregions.data.dataset import Dataset
from confregions.designs.one_sample import model_of
from confregions.engine.chunk_fit import fit_chunk
from confregions.engine.statistic import TScale
from confregions.kernels.exceedances import Cut, rows_beyond
from confregions.resampling.resamples import Resamples
from confregions.sides import Side
from confregions.statistics.student import StudentT
from confregions.statistics.welch import WelchT

SMALL, X = np.arange(24) < 7, np.linspace(-1.7, 1.7, 24)


def curves(seed):
    noise = ndimage.gaussian_filter1d(np.random.default_rng(seed).standard_normal((24, 200)), 1.5, mode="wrap")
    return noise / noise.std()


def counts(y, design, method, seed=0):
    """The coordinates found without the guard, and with it."""
    if method == "bounds":
        bounds = cr.discovery_bounds(y, design, n_resamples=99, rng=seed, workers=1)
        return bounds.classical.n_real, bounds.n_real
    found = cr.cluster_test(y, design, method=method, n_resamples=99, rng=seed, workers=1)
    return found.n_rejected_classical, found.rejected.sum()


SLOPE = cr.LinearModel("x", pd.DataFrame({"x": X}), "x")
FAULTS = {
    "lognormal": (lambda z: np.exp(z) - np.exp(0.5), None),
    "groups": (lambda z: z * np.where(SMALL, 4, 1)[:, None], cr.TwoSample(SMALL)),
    "covariate": (lambda z: z * np.exp(X)[:, None], SLOPE),
}


@pytest.mark.parametrize(
    ("fault", "method"),
    [
        ("lognormal", "mass"),
        ("lognormal", "tfce"),
        ("lognormal", "bounds"),
        ("groups", "mass"),
        ("covariate", "bounds"),
    ],
)
def test_the_guard_keeps_the_level_where_the_classical_test_loses_it(fault, method):
    distort, design = FAULTS[fault]
    errs = np.array([counts(distort(curves(seed)), design, method, seed) for seed in range(40)]) > 0
    assert errs[:, 0].mean() > 0.2
    assert_covers(~errs[:, 1], 0.95)


@pytest.mark.parametrize("method", ["tfce", "mass", "bounds"])
@pytest.mark.parametrize(("design", "effect"), [(None, np.ones(24)), (cr.TwoSample(SMALL), 2.5 * SMALL), (SLOPE, X)])
def test_the_guard_costs_little_on_gaussian_data(method, design, effect):
    signal = np.outer(effect, np.arange(200) < 50)
    classical, guarded = np.sum([counts(curves(seed) + signal, design, method) for seed in range(3)], axis=0)
    assert guarded >= 0.85 * classical > 75


@pytest.mark.parametrize("method", ["tfce", "mass", "bounds"])
def test_low_counts_dont_blind_the_rest(method):
    rng, first = np.random.default_rng(0), np.arange(10) < 5
    y = rng.poisson(0.7, (10, 3000)).clip(0, 1) * 1.0
    y[:, :30] = rng.standard_normal((10, 30)) + 9 * first[:, None]
    classical, guarded = counts(y, cr.TwoSample(first), method)
    assert classical < 30
    assert 28 <= guarded <= 36


@pytest.mark.parametrize("kind", ["gaussian", "two-point"])
def test_a_cluster_with_no_effect_is_seldom_significant_beside_one_that_has(kind):
    errors, effect = error_matrix(kind, 5, 30), 3.0 * (np.arange(30) < 8)
    misses = []
    for signs in all_signs(5):
        found = cr.cluster_test(signs[:, None] * errors + effect, method="mass", threshold=1, alpha=0.25)
        misses.append(bool(set(found.labels[found.rejected]) - set(found.labels[:8])))
    assert np.mean(misses) <= 0.25


@pytest.mark.parametrize("both_signs", [True, False])
@pytest.mark.parametrize("gaussian", [False, True], ids=["signs", "rotations"])
def test_every_screen_lists_the_plain_exceedances(both_signs, gaussian):
    y, side, zero = curves(0) * np.where(SMALL, 3, 1)[:, None], Side("greater"), np.asarray(0.0)
    model = model_of(cr.TwoSample(SMALL, gaussian=gaussian), Dataset.of(y, 1))
    weights, keep = Resamples.of(model.scheme, 200, 0).take(0, 200), np.flatnonzero(np.arange(200) % 7)
    statistics = [StudentT(side, zero)]
    if not gaussian:
        statistics += [WelchT(side, zero, model.scheme.relabelling())]
    for statistic in statistics:
        state = statistic.prepare(fit_chunk(model, y))
        scores = statistic.values(state, weights.matrix)[:, keep]
        cut = Cut(1.5 * scores.std(), both_signs, 0.0)  # with no share expected, the first buffer overflows
        rows = statistic.search(state, keep, cut)(weights)
        np.testing.assert_allclose(rows[np.argsort(rows[:, 0], kind="stable")], rows_beyond(scores, cut), rtol=1e-12)


@pytest.mark.parametrize("method", ["tfce", "mass", "bounds"])
@pytest.mark.parametrize("sign", [1, -1], ids=["along", "against"])
def test_effects_of_either_sign_are_found_in_skewed_data(method, sign):
    signal = sign * 2.5 * (np.arange(200) < 50)
    classical, guarded = counts(FAULTS["lognormal"][0](curves(0)) + signal, None, method)
    assert guarded >= 0.6 * min(classical, 50) > 20


@pytest.mark.parametrize("fault", FAULTS)
def test_without_moderation_maps_are_the_classical_ones(fault):
    distort, design = FAULTS[fault]
    y, options = distort(curves(1)), {"n_resamples": 99, "rng": 0}
    default, plain = (cr.cluster_test(y, design, moderate=moderate, **options) for moderate in (True, False))
    np.testing.assert_array_equal([plain.pvalue, plain.pvalue_classical], [default.pvalue_classical] * 2)
    np.testing.assert_array_equal(plain.statistic_guarded, plain.statistic)
    assert (default.pvalue > plain.pvalue).any()
    default, plain = (cr.discovery_bounds(y, design, moderate=moderate, **options) for moderate in (True, False))
    assert plain.to_frame().equals(default.classical.to_frame())
    assert plain.methods == default.classical.methods
    assert "guard" in default.methods


def test_within_strata_t_is_infinite_only_without_residuals():
    site = np.arange(24) % 2 * (np.arange(24) > 3)
    model = model_of(cr.TwoSample(SMALL, strata=site), Dataset.of(curves(0), 1))
    statistic = WelchT(Side("greater"), np.asarray(0.0), model.scheme.relabelling())
    y = np.outer(SMALL, np.linspace(0, 30, 200)) * np.where(site[:, None], 1, np.geomspace(0.2, 5, 200)) + curves(0)
    scale, scores = TScale(statistic, model), statistic.values(statistic.prepare(fit_chunk(model, y)), 2 * SMALL - 1)
    assert 10 < scale.t(scores).max() < 1000
    np.testing.assert_allclose(scale.scores(scale.t(scores[-5:])), scores[-5:])
