"""One-sample bands against the plain reference, and the result's methods."""

import dataclasses
import math
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import confregions as cr
from confregions.inference.band.bonferroni import shared_alpha

ALTERNATIVES = ["two-sided", "greater", "less"]
KINDS = ["gaussian", "heavy", "scaled", "smooth", "two-point"]


@given(st.sampled_from(KINDS), st.integers(9, 70), st.sampled_from(ALTERNATIVES), st.integers(0, 99))
def test_critical_value_equals_the_reference(kind, n, alternative, seed):
    y = reference.error_matrix(kind, n, 300, seed) + 2
    y = y[:, y.std(0) > 0]
    band = cr.confidence_band(y, alternative=alternative, n_resamples=999, rng=seed, moderate=False)
    signs = reference.all_signs(n) if band.enumerated else reference.drawn(band)
    expected = reference.one_sample_critical_value(y, signs, 0.95, band.enumerated, alternative)
    assert band.critical_value == pytest.approx(expected, rel=1e-9)
    np.testing.assert_allclose(band.estimate, y.mean(0), rtol=1e-12, atol=1e-12 * np.abs(y).max())
    np.testing.assert_allclose(band.standard_error, stats.sem(y), rtol=1e-12)


def test_thousands_of_near_identical_columns_equal_the_reference():
    rng = np.random.default_rng(0)
    y = rng.standard_normal((30, 1)) + 1e-6 * rng.standard_normal((30, 3000)) + 0.4
    band = cr.confidence_band(y, n_resamples=999, rng=1, moderate=False)
    tests = cr.multiple_test(y, n_resamples=199, rng=1)
    expected = reference.one_sample_critical_value(y, reference.drawn(band), 0.95, False)
    assert band.critical_value == pytest.approx(expected, rel=1e-9)
    np.testing.assert_array_equal(
        tests.pvalue_classical, reference.one_sample_pvalues(y, reference.drawn(tests), False)
    )


def test_rank_is_computed_from_the_decimal_as_typed():
    y = reference.error_matrix("gaussian", 20, 200)
    band = cr.confidence_band(y, confidence_level=0.9, n_resamples=999, rng=0, moderate=False)
    assert band.info.resamples.allowed(1 - Fraction("0.9")) == 99  # 98 in floats
    assert band.critical_value == pytest.approx(
        reference.one_sample_critical_value(y, reference.drawn(band), 0.9, False)
    )


def test_one_sided_bands_mirror_each_other():
    y = reference.error_matrix("heavy", 14, 40)
    lower, upper = (cr.confidence_band(s * y, alternative=a, rng=0) for s, a in ((1, "greater"), (-1, "less")))
    np.testing.assert_array_equal(lower.low, -upper.high)
    assert np.isposinf(lower.high).all()
    assert np.isneginf(upper.low).all()


@pytest.mark.parametrize("k", [3, 150])
@pytest.mark.parametrize("gaussian", [False, True])
def test_at_level_equals_a_new_call(k, gaussian):
    y, design = reference.error_matrix("gaussian", 16, k), cr.OneSample(gaussian=gaussian)
    band = cr.confidence_band(y, design, rng=3)
    for level in (0.8, 0.99):
        np.testing.assert_array_equal(
            band.at_level(level).low, cr.confidence_band(y, design, confidence_level=level, rng=3).low
        )


@pytest.mark.parametrize("shape", [(), (1,), (6, 7), (3, 4, 5), (2, 3, 2, 3)])
def test_any_sample_shape_gives_the_flat_result(shape):
    y = np.random.default_rng(0).standard_normal((12, *shape)) + 1
    band, tests = cr.confidence_band(y, rng=0), cr.multiple_test(y, rng=0)
    assert band.low.shape == band.above(0).shape == tests.pvalue.shape == tests.fdp_set(0.1).shape == shape
    np.testing.assert_array_equal(band.low.ravel(), cr.confidence_band(y.reshape(12, -1), rng=0).low)
    assert len(band.to_frame()) == len(tests.to_frame()) == math.prod(shape)


def test_labels_carry_through_and_series_are_matched_by_name():
    frame = pd.DataFrame(reference.error_matrix("gaussian", 12, 3) + np.array([0, 10, 20]), columns=list("abc"))
    band, truth = cr.confidence_band(frame), pd.Series({"c": 20, "a": 0, "b": 10})
    assert list(band.to_frame().index) == list("abc")
    assert band.contains(truth)
    assert not band.contains(truth.to_numpy())
    assert not cr.multiple_test(frame, null=truth).rejected.any()
    assert (band.above(5).tolist(), band.below(15).tolist(), band.within(5, 15).tolist()) == (
        [False, True, True],
        [True, True, False],
        [False, True, False],
    )


def test_result_is_frozen_repeatable_and_leaves_the_input_alone():
    y = reference.error_matrix("gaussian", 20, 150)
    before = y.copy()
    band = cr.confidence_band(y, rng=np.random.default_rng(5))
    np.testing.assert_array_equal(y, before)
    np.testing.assert_array_equal(cr.confidence_band(y, rng=band.seed).low, band.low)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(band)).at_level(0.9).low, band.at_level(0.9).low)
    assert cr.confidence_band(y).seed != cr.confidence_band(y).seed
    with pytest.raises(dataclasses.FrozenInstanceError):
        band.low = 0
    with pytest.raises(ValueError, match="read-only"):
        band.low[0] = 0
    assert "symmetrically" in band.guarantee
    assert f"seed {band.seed}" in " ".join(repr(band).split())


def test_an_infinite_critical_value_gives_infinite_intervals_even_without_spread():
    y = np.column_stack([reference.all_signs(6).T, np.full(6, 2.0)])
    band = cr.confidence_band(y, moderate=False)
    assert np.isneginf(band.low).all()
    assert np.isposinf(band.high).all()
    assert "Unbounded" in band.facts()


@pytest.mark.parametrize(("count", "m"), [(19, 0), (99, 4), (999, 47), (9999, 491)])
def test_gaussian_cap_level_is_the_largest_that_the_integral_allows(count, m):
    def error(m):
        level = m / (count + 1)
        return level + integrate.quad(lambda p: stats.binom.cdf(m - 1, count, p), level, 1, points=[2 * level])[0]

    assert shared_alpha(Fraction(1, 20), count) == Fraction(m, count + 1)
    assert error(m) <= 0.05 < error(m + 1)


def test_triplicates_get_a_band_no_wider_than_the_capped_bonferroni():
    y, design = reference.error_matrix("gaussian", 3, 500), cr.OneSample(gaussian=True)
    classical, moderated = (cr.confidence_band(y, design, rng=0, moderate=moderate) for moderate in (False, True))
    assert classical.critical_value == pytest.approx(stats.t.isf(0.0491 / 1000, 2))
    assert moderated.critical_value < classical.critical_value / 3


@pytest.mark.parametrize(("k", "limit"), [(1, 1.05), (5, 1.07)])
def test_few_coordinates_come_close_to_the_textbook_intervals(k, limit):
    values = [cr.confidence_band(reference.error_matrix("gaussian", 20, k, s), rng=s).critical_value for s in range(20)]
    assert np.mean(values) <= limit * stats.t.isf(0.025 / k, 19)


@pytest.mark.parametrize(("kind", "k"), [("gaussian", 1), ("heavy", 3), ("scaled", 8)])
def test_refinement_is_the_least_threshold_that_a_grid_of_angles_allows(kind, k):
    y, signs = reference.error_matrix(kind, 9, k), reference.all_signs(9)
    critical = cr.confidence_band(y, confidence_level=0.9).critical_value
    a, w = signs @ reference.unit(y - y.mean(0)) / 3, signs.mean(1)

    def count(c):
        theta = math.atan(c / math.sqrt(8))
        phi = np.linspace(-theta, theta, 4001)[:, None, None]
        reached = np.abs(np.sin(phi) * w[1:-1, None] + np.cos(phi) * a[1:-1]) >= math.sin(theta)
        return 2 + reached.sum(1).max(0).sum()

    plain = reference.one_sample_critical_value(y, signs, 0.9, True)
    assert critical <= plain * (1 + 1e-9)
    assert count(critical) <= 51 or critical == pytest.approx(plain)
    assert count(critical * 0.995) > 51


@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_missing_cells_equal_the_reference(alternative):
    rng = np.random.default_rng(0)
    y = rng.standard_normal((24, 200)) + 1
    y[rng.random(y.shape) < 0.15] = np.nan
    y[2:, 0], y[1:, 1], y[:, 2] = np.nan, np.nan, np.nan
    options = {"nan_policy": "omit", "alternative": alternative, "n_resamples": 999, "rng": 0}
    band, tests = cr.confidence_band(y, moderate=False, **options), cr.multiple_test(y, **options)
    kept = np.delete(y, 2, axis=1)
    counts, signs = (~np.isnan(kept)).sum(0), reference.drawn(band)
    residuals = reference.unit(np.nan_to_num(kept - np.nanmean(kept, 0))) * (-1 if alternative == "less" else 1)
    a, w = signs @ residuals / np.sqrt(counts), signs @ ~np.isnan(kept) / counts
    slopes = reference.tau(np.abs(a), np.abs(w)) if alternative == "two-sided" else reference.tau(a.clip(0), w)
    top = reference.rank_threshold((np.sqrt(counts) * np.sin(np.arctan(slopes))).max(1), 0.95, False)
    finite = counts > top**2
    expected = top * np.sqrt((counts[finite] - 1) / (counts[finite] - top**2))
    np.testing.assert_allclose(np.delete(band.critical_value, 2)[finite], expected, rtol=1e-8)
    assert np.isneginf(band.low[:2]).all()
    assert np.isposinf(band.high[:2]).all()
    assert np.isnan([band.low[2], tests.pvalue[2]]).all()
    np.testing.assert_array_equal(band.to_frame()["n"], (~np.isnan(y)).sum(0))
    np.testing.assert_allclose(tests.statistic[3:], stats.ttest_1samp(y[:, 3:], 0, nan_policy="omit").statistic)
    np.testing.assert_array_equal(
        np.delete(tests.pvalue_classical, 2), reference.one_sample_pvalues(kept, signs, False, alternative)
    )


def test_a_list_of_series_is_aligned_by_name():
    samples = [pd.Series({"a": i, "b": 100.0 + i})[:: (-1) ** i] for i in range(8)]
    assert cr.confidence_band(samples).to_frame()["estimate"].to_dict() == pytest.approx({"a": 3.5, "b": 103.5})
