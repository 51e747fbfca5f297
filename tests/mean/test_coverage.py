"""Coverage and family-wise error: exactly, over a whole group on fixed errors, and by simulation for rotations."""

import itertools

import numpy as np
import pandas as pd
import pytest
from reference import all_groupings, all_signs, assert_covers, error_matrix

import confregions as cr

PLAIN = {"moderate": False, "rng": 0}


def miss_rates(datasets, truth, design=None, levels=(0.95, 0.8), **options):
    bands = [cr.confidence_band(y, design, confidence_level=min(levels), **PLAIN, **options) for y in datasets]
    return {level: np.mean([not band.at_level(level).contains(truth) for band in bands]) for level in levels}


def assert_within(rates):
    assert all(rate <= 1 - level + 1e-12 for level, rate in rates.items()), rates


@pytest.mark.parametrize("kind", ["heavy", "scaled", "smooth", "two-point"])
@pytest.mark.parametrize(
    ("n", "k", "alternative"),
    [(7, 1, "two-sided"), (8, 4, "two-sided"), (7, 120, "two-sided"), (8, 120, "two-sided"), (7, 2, "greater")],
)
def test_band_over_all_sign_flips(kind, n, k, alternative):
    errors, truth = error_matrix(kind, n, k, seed=n), np.linspace(-3, 3, k)
    # A two-sided band misses under a flip exactly when it does under the opposite one.
    flips = all_signs(n)[: 2 ** (n - 1) if alternative == "two-sided" else None]
    assert_within(miss_rates([truth + s[:, None] * errors for s in flips], truth, alternative=alternative))


def test_the_enumeration_would_notice_a_band_that_is_too_narrow():
    bands = [cr.confidence_band(s[:, None] * error_matrix("heavy", 7, 1), confidence_level=0.8) for s in all_signs(7)]
    assert np.mean([abs(band.estimate) > 0.7 * (band.high - band.estimate) for band in bands]) > 0.2


@pytest.mark.parametrize("alternative", ["two-sided", "less"])
@pytest.mark.parametrize("kind", ["heavy", "smooth", "two-point"])
def test_missing_cells_over_all_sign_flips(kind, alternative):
    errors = error_matrix(kind, 8, 4)
    errors[0, 1] = errors[2, 2] = errors[5, 2] = np.nan
    datasets = [2 + s[:, None] * errors for s in all_signs(8)]
    options = {"nan_policy": "omit", "alternative": alternative}
    rates = miss_rates(datasets, 2, levels=(0.9, 0.6), **options)
    assert_within(rates)
    assert rates[0.6] > 0
    assert np.mean([cr.multiple_test(y, null=2, alpha=0.2, **options).rejected.any() for y in datasets]) <= 0.2


@pytest.mark.parametrize(
    "method", ["step-down", "single-step", "uncentred", "hybrid", "inversion", "quantile+inversion"]
)
@pytest.mark.parametrize("kind", ["heavy", "two-point"])
def test_familywise_error_over_all_sign_flips(method, kind):
    errors, effects = error_matrix(kind, 7, 6), np.array([0, 0, 0, 1, 5, 500])
    results = [cr.multiple_test(effects + s[:, None] * errors, method=method, alpha=0.2) for s in all_signs(7)]
    assert np.mean([tests.rejected[:3].any() for tests in results]) <= 0.2
    assert np.mean([tests.rejected[5] for tests in results]) > 0.5


def rearranged(errors, in_group, strata):
    """Every assignment of the rows of `errors` to the two groups, within strata."""
    for labels in all_groupings(in_group, strata):
        y = np.empty_like(errors)
        for stratum, side in itertools.product(set(strata), (True, False)):
            y[(strata == stratum) & (in_group == side)] = errors[(strata == stratum) & (labels == side)]
        yield y


@pytest.mark.parametrize("equal_var", [True, False])
@pytest.mark.parametrize(
    ("groups", "strata", "kind", "k", "alternative"),
    [
        ("111000000", "000000000", "heavy", 2, "two-sided"),
        ("11110000", "00000000", "two-point", 3, "two-sided"),
        ("111100000", "000000000", "smooth", 120, "greater"),
        ("1100011000", "0000011111", "scaled", 3, "two-sided"),
        ("1110010000", "0000011111", "smooth", 120, "two-sided"),
    ],
)
def test_two_samples_over_all_permutations(groups, strata, kind, k, alternative, equal_var):
    in_group, strata = np.array(list(groups)) == "1", np.array(list(strata), int)
    truth = np.where(np.arange(k) == 0, 50.0, 0.0)
    shift = in_group[:, None] * truth + 7 * strata[:, None]
    datasets = [errors + shift for errors in rearranged(error_matrix(kind, len(strata), k), in_group, strata)]
    design = cr.TwoSample(in_group, equal_var=equal_var, strata=strata)
    assert_within(miss_rates(datasets, truth, design, alternative=alternative))
    results = [cr.multiple_test(y, design, alpha=0.2, alternative=alternative) for y in datasets]
    assert np.mean([tests.rejected[1:].any() for tests in results]) <= 0.2


@pytest.mark.parametrize(("n", "k"), [(3, 30), (6, 2), (12, 150)])
def test_rotations_by_simulation(n, k):
    design, options = cr.OneSample(gaussian=True), {"n_resamples": 99, "confidence_level": 0.8, "moderate": False}
    datasets = [error_matrix("smooth" if seed % 2 else "gaussian", n, k, seed) for seed in range(400)]
    assert_covers([cr.confidence_band(y, design, rng=s, **options).contains(0) for s, y in enumerate(datasets)], 0.8)
    tests = [cr.multiple_test(y, design, rng=s, alpha=0.2, n_resamples=99) for s, y in enumerate(datasets)]
    assert_covers([not result.rejected.any() for result in tests], 0.8)


def test_linear_model_by_simulation_with_a_covariate_that_goes_with_the_group():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"group": np.arange(20) < 7})
    table["age"] = 2 * table["group"] + rng.standard_normal(20)
    signal = np.outer(table["age"], rng.normal(0, 3, 150)) + 1.5 * table[["group"]].to_numpy()
    design, hits, clean = cr.LinearModel("group + age", table, "group"), [], []
    for seed in range(300):
        y = signal + rng.standard_normal((20, 150))
        hits.append(cr.confidence_band(y, design, n_resamples=199, rng=seed).contains(1.5))
        clean.append(not cr.multiple_test(y, design, null=1.5, n_resamples=199, rng=seed).rejected.any())
    assert np.mean(hits) >= 0.93
    assert_covers(clean, 0.95)


@pytest.mark.parametrize(("k", "levels"), [(2, 2), (6, 2), (40, 3), (200, 3)])
@pytest.mark.parametrize("two_groups", [False, True])
def test_tied_columns_keep_the_level_over_the_whole_group(two_groups, k, levels, no_guard):
    rng, n = np.random.default_rng(k), 10 if two_groups else 8
    errors = np.hstack([rng.integers(0, levels, (n, k)) - 0.5, rng.standard_normal((n, 3)), np.zeros((n, 2))])
    in_group, truth = np.arange(n) < 5, np.resize([0.0, 1, 0.3], k + 5)
    if two_groups:
        datasets = [y + in_group[:, None] * truth for y in rearranged(errors, in_group, np.zeros(n))]
    else:
        datasets = [truth + s[:, None] * errors for s in all_signs(n)[:128]]
    design, misses, false = cr.TwoSample(in_group) if two_groups else None, [], []
    for y in datasets:
        band, tests = cr.analyze(y, design, confidence_level=0.8, null=truth)
        misses.append(((truth < band.low - 1e-12) | (truth > band.high + 1e-12)).any())
        false.append(tests.rejected.any())
    assert max(np.mean(misses), np.mean(false)) <= 0.2
