"""`statistic=`, against SciPy's exact tests and against brute force."""

import numpy as np
import pytest
from reference import adjusted_pvalues, all_groupings, all_signs, oriented
from scipy import ndimage, stats

import confregions as cr

RNG = np.random.default_rng(0)
Y = RNG.standard_t(3, (8, 40)) + np.linspace(0, 3, 40)
BEFORE = RNG.standard_normal((8, 40))
IN_GROUP = np.arange(8) < 3
PAIRED = cr.Paired(["post"] * 8 + ["pre"] * 8, [*range(8), *range(8)], ("post", "pre"))
SIDES = ["two-sided", "greater", "less"]


def median(x, axis):
    return np.median(x, axis)


def difference_of_medians(x, y, axis):
    return np.median(x, axis) - np.median(y, axis)


def exact(observed, resampled, alternative="two-sided"):
    return adjusted_pvalues(oriented(observed, alternative), oriented(np.array(resampled), alternative), True)


@pytest.mark.parametrize("alternative", SIDES)
def test_one_sample(alternative):
    tests = cr.multiple_test(Y, statistic=median, null=0.5, alternative=alternative)
    resampled = [median(signs[:, None] * (Y - 0.5), 0) for signs in all_signs(8)]
    np.testing.assert_allclose(tests.statistic, median(Y - 0.5, 0))
    np.testing.assert_allclose(tests.pvalue, exact(tests.statistic, resampled, alternative))
    assert "median" in tests.methods


@pytest.mark.parametrize("alternative", SIDES)
def test_two_groups(alternative):
    tests = cr.multiple_test(Y, cr.TwoSample(IN_GROUP), statistic=difference_of_medians, alternative=alternative)
    resampled = [difference_of_medians(Y[first], Y[~first], 0) for first in np.array(all_groupings(IN_GROUP), bool)]
    np.testing.assert_allclose(tests.statistic, difference_of_medians(Y[IN_GROUP], Y[~IN_GROUP], 0))
    np.testing.assert_allclose(tests.pvalue, exact(tests.statistic, resampled, alternative))


@pytest.mark.parametrize(
    ("data", "design", "samples", "function", "kind"),
    [
        (Y, None, (Y,), median, "samples"),
        (np.vstack([Y, BEFORE]), PAIRED, (Y - BEFORE,), median, "samples"),
        (np.vstack([Y, BEFORE]), PAIRED, (Y, BEFORE), difference_of_medians, "samples"),
        (Y, cr.TwoSample(IN_GROUP), (Y[IN_GROUP], Y[~IN_GROUP]), difference_of_medians, "independent"),
    ],
    ids=["one sample", "differences", "both sides", "two groups"],
)
def test_one_coordinate_is_scipys_permutation_test(data, design, samples, function, kind):
    for k in (3, 20):
        columns = [sample[:, k] for sample in samples]
        theirs = stats.permutation_test(columns, function, permutation_type=kind, alternative="greater")
        ours = cr.multiple_test(data[:, [k]], design, statistic=function, alternative="greater")
        assert (ours.statistic[0], ours.pvalue[0]) == pytest.approx((theirs.statistic, theirs.pvalue))


@pytest.mark.parametrize(
    "function",
    [stats.ttest_ind, lambda x, y: stats.ttest_ind(x, y).statistic],
    ids=["SciPy's own, with an axis", "as in MNE, with none"],
)
def test_a_t_function_gives_the_classical_test(function):
    design = cr.TwoSample(IN_GROUP, equal_var=True)
    expected = cr.multiple_test(Y, design, moderate=False).pvalue
    np.testing.assert_allclose(cr.multiple_test(Y, design, statistic=function).pvalue, expected)


@pytest.mark.parametrize("unit", [1e-15, 1e15])
def test_the_unit_of_a_statistic_does_not_matter(unit):
    expected = cr.multiple_test(Y, statistic=np.mean).pvalue
    np.testing.assert_array_equal(cr.multiple_test(Y * unit, statistic=np.mean).pvalue, expected)


def test_cluster_mass_against_brute_force():
    def masses(scores):
        per_point = np.zeros(len(scores))
        for signed in (scores, -scores):
            labels, count = ndimage.label(signed > 0.8)
            for label in range(1, count + 1):
                per_point[labels == label] = signed[labels == label].sum()
        return per_point

    found = cr.cluster_test(Y, method="mass", threshold=0.8, statistic=median)
    largest = np.array([masses(median(signs[:, None] * Y, 0)).max() for signs in all_signs(8)])
    observed = masses(median(Y, 0))
    np.testing.assert_allclose(found.score, observed)
    np.testing.assert_allclose(found.pvalue, (largest[:, None] >= observed - 1e-9).mean(axis=0))
    assert found.rejected.any()


def test_tfce_of_a_t_function_is_the_classical_one():
    def t(x, axis):
        return stats.ttest_1samp(x, 0, axis=axis)

    expected = cr.cluster_test(Y, moderate=False)
    found = cr.cluster_test(Y, statistic=t)
    np.testing.assert_allclose(found.score, expected.score)
    np.testing.assert_allclose(found.pvalue, expected.pvalue)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"statistic": "median"}, "must be a function"),
        ({"statistic": difference_of_medians}, r"f\(x, axis\)"),
        ({"statistic": lambda x: x.mean()}, "one number for each coordinate"),
        ({"statistic": lambda x: x.mean(0) / x.std()}, "each on its own"),
        ({"statistic": median, "design": cr.OneSample(gaussian=True)}, "without `gaussian=True`"),
        ({"statistic": median, "method": "holm"}, "statistic"),
        ({"statistic": stats.mannwhitneyu, "design": cr.TwoSample(IN_GROUP)}, "Subtract its mean"),
        ({"statistic": lambda x, axis: stats.wilcoxon(x, axis=axis), "alternative": "less"}, "Subtract its mean"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(cr.InputError, match=message):
        cr.multiple_test(Y, **options)


@pytest.mark.parametrize(
    "function",
    [
        stats.f_oneway,
        lambda x, y, axis: stats.mannwhitneyu(x, y, axis=axis, method="asymptotic").statistic - 7.5,
        lambda x, y, axis: np.log(x.var(axis) / y.var(axis)),
        lambda x, y, axis: y.mean(axis) - x.mean(axis),
    ],
    ids=["F", "centred U", "spreads", "the other way round"],
)
@pytest.mark.parametrize("columns", [slice(None), [5], [6]])
def test_statistics_that_are_no_signed_shift_are_taken(function, columns):
    y = Y[:, columns]
    tests = cr.multiple_test(y, cr.TwoSample(IN_GROUP), statistic=function)
    scores = [function(y[first], y[~first], axis=0) for first in np.array(all_groupings(IN_GROUP), bool)]
    resampled = [getattr(score, "statistic", score) for score in scores]
    np.testing.assert_allclose(tests.pvalue, exact(tests.statistic, resampled))


def test_omitted_cells_need_a_function_that_skips_them():
    y = np.where(np.eye(8, 40) > 0, np.nan, Y)
    with pytest.raises(cr.InputError, match="skips them"):
        cr.multiple_test(y, statistic=np.median, nan_policy="omit")
    tests = cr.multiple_test(y, statistic=np.nanmedian, nan_policy="omit")
    resampled = [np.nanmedian(signs[:, None] * y, 0) for signs in all_signs(8)]
    np.testing.assert_allclose(tests.pvalue, exact(np.nanmedian(y, 0), resampled))


def test_a_figure_takes_its_direction_from_the_statistic():
    y = np.vstack([Y, BEFORE]) + 5
    y[0, 0] = -200
    tests = cr.multiple_test(y[:, :1], statistic=median, alternative="greater")
    assert tests.rejected[0]
    assert tests.estimate[0] < 0
    labels = tests.plot().get_legend_handles_labels()[1]
    assert not [label for label in labels if "below" in label]


def test_clusters_of_a_users_statistic_have_no_default_threshold():
    with pytest.raises(cr.InputError, match="threshold"):
        cr.cluster_test(Y, method="mass", statistic=median)
