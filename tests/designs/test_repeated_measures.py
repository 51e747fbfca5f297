"""Terms within and between subjects, against contrasts made by hand, statsmodels and brute force."""

import itertools

import numpy as np
import pandas as pd
import pytest
import reference
from statsmodels.stats.anova import AnovaRM

import confregions as cr

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(itertools.product(range(8), "xyz", "lr"), columns=["id", "task", "side"])
TABLE = TABLE.assign(arm=np.where(TABLE["id"] < 4, "drug", "sham"), dose=TABLE["task"].map({"x": 0.5, "y": 1, "z": 4}))
CELLS = RNG.standard_normal((8, 3, 2, 20)) + 9 * RNG.standard_normal((8, 1, 1, 20))
CELLS[:, 2] += np.linspace(0, 3, 20)
ORDER = RNG.permutation(48)
Y, TABLE = CELLS.reshape(48, 20)[ORDER], TABLE.iloc[ORDER].reset_index(drop=True)
ARM = {"arm": ["drug"] * 4 + ["sham"] * 4}


def design(formula, term=None, table=TABLE, **options):
    return cr.LinearModel(formula, table, term, subject="id", **options)


def assert_same(first, second):
    for name in ("estimate", "statistic", "pvalue_classical"):
        np.testing.assert_allclose(getattr(first, name), getattr(second, name), atol=1e-12)


@pytest.mark.parametrize(
    ("asked", "by_hand"),
    [
        ({"term": "side"}, CELLS.mean(1)[:, 1] - CELLS.mean(1)[:, 0]),
        ({"contrast": ("x", "z")}, CELLS.mean(2)[:, 0] - CELLS.mean(2)[:, 2]),
        ({"term": "Intercept"}, CELLS.mean((1, 2))),
    ],
)
def test_a_term_within_subjects_is_one_sample_of_their_contrasts(asked, by_hand):
    ours, theirs = cr.analyze(Y, design("task * side", **asked)), cr.analyze(by_hand)
    assert_same(ours.tests, theirs.tests)
    assert ours.band.critical_value == pytest.approx(theirs.band.critical_value)


def test_a_quantity_within_subjects_is_their_own_slope():
    slopes = np.polyfit([0.5, 1, 4], CELLS.mean(2).swapaxes(0, 1).reshape(3, -1), 1)[0].reshape(8, 20)
    assert_same(cr.multiple_test(Y, design("dose + side", "dose")), cr.multiple_test(slopes))


@pytest.mark.parametrize(
    ("term", "by_hand"), [("arm", CELLS.mean((1, 2))), ("arm:side", CELLS.mean(1)[:, 1] - CELLS.mean(1)[:, 0])]
)
def test_a_term_between_subjects_compares_their_means_or_contrasts(term, by_hand):
    expected = cr.multiple_test(by_hand, cr.TwoSample(ARM["arm"], ("sham", "drug"), equal_var=True))
    assert_same(cr.multiple_test(Y, design("task * side * arm", term)), expected)


@pytest.mark.parametrize(("term", "row"), [("task", 0), ("side:task", 2)])
def test_f_equals_statsmodels(term, row):
    tests = cr.multiple_test(Y, design("task * side", term))
    expected = (
        AnovaRM(TABLE.assign(y=Y[:, 12], who=TABLE["id"]), "y", "who", ["task", "side"]).fit().anova_table.iloc[row]
    )
    assert (tests.statistic[12], tests.pvalue_uncorrected[12]) == pytest.approx(
        (expected["F Value"], expected["Pr > F"])
    )
    assert tests.n_samples == 8


def test_several_contrasts_of_a_subject_are_resampled_together():
    centred = CELLS.mean(2) - CELLS.mean((1, 2))[:, None]
    for term, weights, null in (
        ("task", reference.all_signs(8), centred),
        ("task:arm", reference.all_groupings(np.arange(8) < 4) - 0.5, centred - centred.mean(0)),
    ):
        shares = np.square(np.einsum("bi,ick->bck", weights, null)).sum(1) / np.square(null).sum((0, 1))
        tests = cr.multiple_test(Y, design("task + side" if term == "task" else "task * arm + side", term))
        np.testing.assert_allclose(tests.pvalue_classical, reference.adjusted_pvalues(shares[0], shares, True))


def test_the_band_of_a_factor_within_subjects_is_that_of_each_pair():
    band = cr.confidence_band(Y, design("task * side", "task"), confidence_level=0.94, moderate=False)
    pair = cr.Paired(TABLE["task"], TABLE["id"], ("z", "y"))
    np.testing.assert_allclose(
        band["z minus y"].low, cr.confidence_band(Y, pair, confidence_level=0.98, moderate=False).low
    )
    with pytest.raises(cr.InputError, match=r"for 3 contrasts at once is 97\.6"):
        band.at_level(0.99)


def test_a_missing_cell_costs_its_subject_at_that_coordinate_only():
    y = Y.copy()
    y[np.flatnonzero(TABLE["id"] == 3)[0], 15] = np.nan
    tests, others = cr.multiple_test(y, design("task * side", "task"), nan_policy="omit"), TABLE["id"] != 3
    without = cr.multiple_test(Y[others], design("task * side", "task", TABLE[others].reset_index(drop=True)))
    assert tests.statistic[15] == pytest.approx(without.statistic[15])
    assert tests.n_samples.tolist() == [8] * 15 + [7] + [8] * 4


def test_a_gap_in_one_of_a_subjects_repeats_still_counts_in_the_resamples():
    y = Y.copy()
    y[0] = np.nan
    expected = cr.multiple_test(pd.DataFrame(y).groupby(TABLE["id"]).mean().to_numpy())
    assert_same(cr.multiple_test(y, cr.OneSample(subject=TABLE["id"]), nan_policy="omit"), expected)


def test_a_constant_column_has_no_effect():
    tests = cr.multiple_test(np.full(48, 0.1), design("task * side", "task:side"))
    assert (tests.estimate, tests.pvalue) == (0, 1)


def test_an_incomplete_subject_is_named():
    kept = ~((TABLE["id"] == 5) & (TABLE["task"] == "y") & (TABLE["side"] == "r"))
    table = TABLE[kept].reset_index(drop=True)
    with pytest.raises(cr.InputError, match="5 has no row with task 'y', side 'r'"):
        cr.multiple_test(Y[kept], design("task * side", "side", table))
    assert cr.multiple_test(Y[kept], design("task * side", table=table, contrast=("z", "x"))).n_samples == 8


def test_a_subject_who_lacks_a_session_is_kept_if_the_others_show_the_effect():
    kept = ~((TABLE["id"] == 5) & (TABLE["task"] == "y"))
    table = TABLE[kept].reset_index(drop=True)
    sides = CELLS.mean(1)[:, 1] - CELLS.mean(1)[:, 0]
    sides[5] = CELLS[5, ::2, 1].mean(0) - CELLS[5, ::2, 0].mean(0)
    tests = cr.multiple_test(Y[kept], design("task + side", "side", table))
    assert_same(tests, cr.multiple_test(sides))
    assert tests.facts()["Incomplete subjects"].startswith("5, kept")
    slopes = np.polyfit([0.5, 1, 4], CELLS.mean(2).swapaxes(0, 1).reshape(3, -1), 1)[0].reshape(8, 20)
    slopes[5] = (CELLS[5, 2] - CELLS[5, 0]).mean(0) / 3.5
    assert_same(cr.multiple_test(Y[kept], design("dose * side", "dose", table)), cr.multiple_test(slopes))
    with pytest.raises(cr.InputError, match=r"5 has no row with task 'y'.*two labels") as refusal:
        cr.multiple_test(Y[kept], design("task + side", "task", table))
    assert f"np.delete(data, {np.flatnonzero(table['id'] == 5).tolist()}, axis=0)" in str(refusal.value)


def test_a_subject_with_neither_condition_is_named():
    kept = (TABLE["id"] != 5) | (TABLE["task"] == "y")
    table = TABLE[kept].reset_index(drop=True)
    for own in (design("task", table=table, contrast=("z", "x")), cr.Paired(table["task"], table["id"], ("z", "x"))):
        assert cr.multiple_test(Y[kept], own).facts()["Subjects left out"] == "5, with neither condition"


def test_every_term_of_the_erp_study_equals_its_contrast(real_data):
    y, table = (pd.read_csv(real_data / "erp" / name) for name in ("signal.csv.gz", "design.csv"))
    y, factors = y.select_dtypes("number").to_numpy()[:, -819::9], ["visibility", "emotion", "direction"]
    signs = {name: np.where(table[name] == table[name].max(), 1.0, -1.0) for name in factors}
    for term in (own for size in (1, 2, 3) for own in itertools.combinations(factors, size)):
        weights = np.prod([signs[name] for name in term], axis=0) * 2 ** len(term)
        by_hand = pd.DataFrame(y * weights[:, None]).groupby(table["id"]).mean().to_numpy()
        tests = cr.multiple_test(y, design(" * ".join(factors), ":".join(term), table), n_resamples=2**14)
        assert_same(tests, cr.multiple_test(by_hand, n_resamples=2**14))
    for term in ("visibility", "sex", "visibility:sex"):
        tests = cr.multiple_test(y, design(" * ".join([*factors, "sex"]), term, table), n_resamples=999, rng=0)
        assert tests.rejected.any() == (term == "visibility")


def test_labels_within_subjects_may_be_numbers():
    table = TABLE.assign(task=TABLE["task"].map({"x": 1, "y": 2, "z": 3}))
    ours = cr.multiple_test(Y, design("C(task)", "task", table), rng=0, n_resamples=199)
    assert_same(ours, cr.multiple_test(Y, design("task", "task"), rng=0, n_resamples=199))
