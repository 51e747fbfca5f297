"""Cohen's d: its values against SciPy and plain formulas, and its coverage by simulation."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, optimize, special, stats

import confregions as cr
from confregions.inference.effect_size.noncentral import Excess, lower_bounds

OPTIONS = {"n_resamples": 299, "rng": 0, "workers": 1}
Y = np.random.default_rng(0).standard_normal((24, 40)) * np.linspace(1, 3, 40) + np.linspace(-4, 4, 40)
GROUP = np.arange(24) % 3 == 0


def exact_low(t, df, tail):
    return optimize.brentq(lambda value: stats.nct.sf(t, df, value) - tail, t - 7 * np.sqrt(1 + t * t / df), t)


def smooth(rng, n, size=60, width=4):
    kernel = ndimage.gaussian_filter1d(np.eye(1, size)[0], width, mode="wrap")
    return ndimage.gaussian_filter1d(rng.standard_normal((n, size)), width, mode="wrap") / np.linalg.norm(kernel)


@given(st.floats(-15, 15), st.integers(8, 300), st.floats(1, 4.5))
def test_a_bound_leaves_the_tail_of_scipys_noncentral_t(t, df, z):
    (low,) = lower_bounds(np.array([t]), np.asarray(float(df)), np.asarray(z), Excess(0.0, 0.0, 0.0, 0.0))
    assert stats.nct.sf(t, df, low) == pytest.approx(special.ndtr(-z), rel=0.02)


def test_one_coordinate_gets_the_exact_interval():
    band = cr.effect_size_band(Y[:, -1], moderate=False, **OPTIONS)
    t = stats.ttest_1samp(Y[:, -1], 0).statistic
    expected = np.array([t, exact_low(t, 23, 0.025), -exact_low(-t, 23, 0.025)]) / 24**0.5
    np.testing.assert_allclose([band.estimate, band.low, band.high], expected, rtol=1e-3)


def test_the_estimates_are_the_textbook_ones():
    def estimate(design):
        return cr.effect_size_band(Y, design, **OPTIONS).estimate

    np.testing.assert_allclose(estimate(None), Y.mean(axis=0) / Y.std(axis=0, ddof=1))
    differences = Y[1::2] - Y[::2]
    paired = estimate(cr.Paired([0, 1] * 12, np.repeat(range(12), 2)))
    np.testing.assert_allclose(paired, differences.mean(axis=0) / differences.std(axis=0, ddof=1))
    table = {"after": ["no", "yes"] * 12, "id": np.arange(24) // 2}
    np.testing.assert_allclose(estimate(cr.LinearModel("after", table, "after", subject="id")), paired)
    pooled = stats.ttest_ind(Y[GROUP], Y[~GROUP]).statistic * np.sqrt(1 / 8 + 1 / 16)
    np.testing.assert_allclose(estimate(cr.TwoSample(GROUP)), pooled)
    x = np.linspace(-5, 5, 24)
    coefficients, squares, *_ = np.linalg.lstsq(np.column_stack([np.ones(24), GROUP, x]), Y)
    slope = estimate(cr.LinearModel("g + x", {"g": 1 * GROUP, "x": x}, "x"))
    np.testing.assert_allclose(slope, coefficients[2] / np.sqrt(squares / 21))


@pytest.mark.parametrize(("law", "d"), [("Gaussian", 2.0), ("t5", 1.0), ("exponential", 0.0), ("two groups", 1.0)])
def test_coverage(law, d):
    rng = np.random.default_rng(1)
    group = np.arange(21) < 7
    missed = 0
    for _ in range(120):
        y = smooth(rng, 21 if law == "two groups" else 15)
        if law == "t5":
            y /= np.sqrt(rng.chisquare(5, (15, 1)) / 3)
        elif law == "exponential":
            y = -special.log_ndtr(y) - 1
        y += d * group[:, None] if law == "two groups" else d
        missed += not cr.effect_size_band(y, cr.TwoSample(group) if law == "two groups" else None, **OPTIONS).contains(
            d
        )
    assert stats.binomtest(missed, 120, 0.05, alternative="greater").pvalue > 0.01


def test_a_long_tail_that_draws_the_estimate_to_zero_is_allowed_for():
    rng = np.random.default_rng(4)
    missed = sum(not cr.effect_size_band(rng.chisquare(2, (15, 200)) - 4, **OPTIONS).contains(-1) for _ in range(80))
    assert stats.binomtest(missed, 80, 0.05, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize("n", [2, 3, 5])
def test_few_samples_dont_make_independent_coordinates_look_dependent(n):
    band = cr.effect_size_band(Y[:n], moderate=False, **OPTIONS | {"n_resamples": 4999})
    assert 1 - band.pointwise_level < 1.5 * 0.05 / 40


def test_a_huge_effect_is_bounded_as_the_standard_deviation_is():
    band = cr.effect_size_band(Y[:, 0] + 1e9, moderate=False, **OPTIONS)
    expected = np.sqrt(stats.chi2.ppf([0.025, 0.975], 23) / 23)
    np.testing.assert_allclose([band.low, band.high], band.estimate * expected, rtol=1e-3)


def test_an_extreme_covariate_with_heavy_tails_gives_no_more_false_signs_than_permutations(no_guard):
    rng = np.random.default_rng(3)
    design = cr.LinearModel("x", {"x": np.append(np.linspace(0, 1, 19), 5)}, "x")
    bands = [cr.effect_size_band(rng.standard_t(4, (20, 50)), design, **OPTIONS) for _ in range(40)]
    assert stats.binomtest(sum(not band.contains(0) for band in bands), 40, 0.05, alternative="greater").pvalue > 0.01


def test_it_is_narrower_than_bonferronis_band_on_a_smooth_field():
    band = cr.effect_size_band(smooth(np.random.default_rng(2), 20, 200, 8) + 0.5, **OPTIONS)
    t = band.estimate[::10] * 20**0.5
    widths = [-exact_low(-value, 19, 0.025 / 200) - exact_low(value, 19, 0.025 / 200) for value in t]
    assert 0.8 < np.median((band.high - band.low)[::10] * 20**0.5 / widths) < 0.95


def test_units_signs_and_workers_change_nothing():
    band = cr.effect_size_band(Y, moderate=False, **OPTIONS)
    other = cr.effect_size_band(-Y * np.logspace(-9, 9, 40), moderate=False, **OPTIONS | {"workers": 2})
    np.testing.assert_allclose([-other.high, -other.low], [band.low, band.high], atol=1e-6)


def test_one_side_and_a_lower_level_are_sharper():
    study = cr.Study(Y, **OPTIONS)
    band = study.effect_size()
    greater = study.effect_size(alternative="greater")
    less = study.effect_size(alternative="less")
    assert (greater.low > band.low).all()
    assert (less.high < band.high).all()
    assert np.isposinf(greater.high).all()
    assert np.isneginf(less.low).all()
    assert (study.effect_size(0.8).low > band.low).all()
    with pytest.raises(cr.InputError, match="no upper bounds"):
        greater.plot(below=-0.5)


@pytest.mark.parametrize("design", [None, cr.TwoSample(GROUP)])
def test_missing_cells_constant_columns_and_masks(design):
    y = Y.copy()
    y[:7, 0] = np.nan
    y[:, 1] = 3
    y[1:, 3] = np.nan
    band = cr.effect_size_band(y, design, nan_policy="omit", mask=np.arange(40) != 2, **OPTIONS)
    rest = cr.effect_size_band(y[7:, 0], design and cr.TwoSample(GROUP[7:]), **OPTIONS)
    assert band.estimate[0] == pytest.approx(rest.estimate)
    assert band.low[0] < rest.low < rest.high < band.high[0]
    for values in (band.estimate, band.low, band.high):
        assert np.isnan(values).nonzero()[0].tolist() == [1, 2, 3]


def test_the_sets_are_nested_and_drawn():
    band = cr.effect_size_band(pd.DataFrame(Y).add_prefix("gene "), **OPTIONS)
    possibly, estimated, surely = (mask for _, mask in band.nested(above=0.5).plot_data().verdicts.values())
    np.testing.assert_array_equal([surely, possibly], [band.above(0.5), ~band.below(0.5)])
    assert 0 < surely.sum() < (surely | estimated).sum() < (estimated | possibly).sum() == possibly.sum()
    legend = [text.get_text() for text in band.plot(below=-0.3).get_legend().get_texts()]
    assert legend[-3:] == ["possibly below -0.3", "estimated below -0.3", "surely below -0.3"]
    assert "approximate" in band.guarantee
    assert "Bowring" in band.methods


def test_parts_share_the_error_rate():
    family = cr.effect_size_band(cr.Parts(a=Y, b=Y**3), **OPTIONS)
    np.testing.assert_array_equal(family["a"].low, cr.effect_size_band(Y, confidence_level=0.975, **OPTIONS).low)
    assert family["a"].confidence_level == 0.95


def test_what_has_no_effect_size_is_refused():
    with pytest.raises(cr.InputError, match="Name one difference with `contrast`"):
        cr.effect_size_band(Y, cr.LinearModel("g", {"g": list("abc") * 8}, "g"))
    with pytest.raises(cr.InputError, match="Add their column to the formula"):
        cr.effect_size_band(Y, cr.LinearModel("g", {"g": 1 * GROUP, "site": np.arange(24) // 12}, "g", blocks="site"))
    with pytest.raises(cr.InputError, match="No coordinate varies"):
        cr.effect_size_band(np.ones((10, 3)))
