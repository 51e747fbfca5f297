"""The empirical-Bayes t: against limma's stored results, the paper's formulas, and simulations of its model."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, optimize, special, stats

import confregions as cr


def drawn(rng, n, k, prior_df=4):
    return rng.standard_normal((n, k)) * np.sqrt(prior_df / rng.chisquare(prior_df, k))


def halves(n):
    return cr.TwoSample(np.arange(2 * n) < n)


def smyth(y, matrix, tested):
    """Each column's moderated F and its p-value, one least-squares fit at a time."""
    rows = []
    for column in y.T:
        seen = ~np.isnan(column)
        fits = [part[seen] for part in (matrix, np.delete(matrix, tested, axis=1))]
        full, null = (np.square(column[seen] - x @ np.linalg.lstsq(x, column[seen])[0]).sum() for x in fits)
        rows.append((full, null - full, seen.sum() - matrix.shape[1]))
    squares, explained, df = np.transpose(rows)
    logs = np.log(squares / df) - special.digamma(df / 2) + np.log(df / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, df / 2).mean()
    half = optimize.brentq(lambda x: special.polygamma(1, x) - excess, 0.01, 1e6, xtol=1e-13)
    prior = np.exp(logs.mean() + special.digamma(half) - np.log(half))
    f = explained / len(tested) / ((2 * half * prior + squares) / (2 * half + df))
    return f, stats.f.sf(f, len(tested), 2 * half + df), 2 * half


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("term", ["g", "age"])
def test_t_and_f_follow_the_paper(term, missing):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"g": list("abc") * 5, "age": rng.normal(size=15)})
    y = drawn(rng, 15, 80)
    y[3:][rng.random((12, 80)) < missing] = np.nan
    matrix = np.column_stack([pd.get_dummies(table.g).to_numpy()[:, 1:], table.age, np.ones(15)])
    f, pvalues, prior_df = smyth(y, matrix, [0, 1] if term == "g" else [2])
    tests = cr.multiple_test(y, cr.LinearModel("g + age", table, term, equal_var=True), method="fdr", nan_policy="omit")
    np.testing.assert_allclose(tests.statistic ** (1 if term == "g" else 2), f)
    np.testing.assert_allclose(tests.pvalue, stats.false_discovery_control(pvalues))
    assert tests.prior.df == pytest.approx(prior_df)


@given(st.integers(0, 10**6), st.sampled_from([1e-150, 1e-3, 1e150]))
def test_the_band_is_bonferronis_test_in_any_unit(seed, unit):
    rng = np.random.default_rng(seed)
    y = drawn(rng, 6, 100)
    y[:3] += np.linspace(-15, 15, 100)
    band = cr.confidence_band(y * unit, halves(3))
    tests = cr.multiple_test(y, halves(3), method="single-step")
    np.testing.assert_array_equal(band.above(0) | band.below(0), tests.rejected)


def test_coverage_and_power_in_its_own_model():
    rng = np.random.default_rng(1)
    effects = np.where(np.arange(600) < 30, 10.0, 0.0)
    bands = [cr.confidence_band(drawn(rng, 5, 600) + effects) for _ in range(200)]
    assert stats.binomtest(sum(band.contains(effects) for band in bands), 200, 0.95).pvalue > 0.01
    assert np.mean([band.above(0)[:30].mean() for band in bands]) > 0.9
    assert "not on the exact guarantee" in " ".join(repr(bands[0]).split())


def test_when_it_is_the_default():
    rng = np.random.default_rng(2)
    table = drawn(rng, 18, 600)
    curves = ndimage.gaussian_filter1d(table, 4)
    triplicates = cr.LinearModel("g", {"g": list("abc") * 3}, "g")
    pairs = cr.LinearModel("C(donor) + g", {"g": list("ab") * 5, "donor": np.arange(10) // 2}, "g")
    for y, design, is_model in [
        (table[:10], halves(5), True),
        (table[:12], halves(6), False),
        (table[:8], None, True),
        (table[:9], None, False),
        (table[:9], triplicates, True),
        (table[:10], pairs, True),
        (table[:8, :100], None, False),
        (curves[:8], None, False),
        (curves[:5], None, True),
        (table[:4], cr.OneSample(gaussian=True), False),
    ]:
        both = cr.analyze(y, design, n_resamples=199)
        assert (both.band.prior is not None, both.tests.prior is not None) == (is_model, is_model)
    for y, moderate in ((table[:6, :10], True), (table[:6], False)):
        with pytest.raises(cr.InputError, match="highest level"):
            cr.confidence_band(y, halves(3), moderate=moderate)


def test_a_prior_for_the_term_but_not_for_its_contrasts_is_not_enough():
    design = cr.LinearModel("c", {"s": list("111222333"), "c": list("abc") * 3}, "c", subject="s")
    with pytest.raises(cr.InputError, match="level"):
        cr.confidence_band(np.random.default_rng(0).normal(size=(9, 60)), design)


def test_a_small_group_with_more_spread_is_guarded():
    rng = np.random.default_rng(3)
    group = np.arange(38) < 11
    runs = [drawn(rng, 38, 300) * np.where(group, 2, 1)[:, None] for _ in range(40)]
    pooled, default = (
        sum(cr.multiple_test(y, cr.TwoSample(group, equal_var=equal), method="holm").rejected.any() for y in runs)
        for equal in (True, False)
    )
    assert pooled > 25
    assert stats.binomtest(default, 40, 0.05, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize(("labels", "spread"), [("aabbbbbb", 1.6), ("aaabbbcccddd", 3)])
def test_few_replicates_with_more_spread_are_guarded(labels, spread):
    rng = np.random.default_rng(5)
    is_first = np.array(list(labels))[:, None] == "a"
    design = cr.LinearModel("g", {"g": list(labels)}, "g")
    effect = 10 * spread * is_first * (np.arange(1000) < 20)
    runs = (drawn(rng, len(labels), 1000) * np.where(is_first, spread, 1) + effect for _ in range(40))
    found = np.array([cr.multiple_test(y, design).rejected for y in runs])
    assert found[:, :20].mean() > 0.6
    assert stats.binomtest(int(found[:, 20:].any(axis=1).sum()), 40, 0.05, alternative="greater").pvalue > 0.05


def test_a_small_group_that_is_noisy_in_a_tenth_of_the_columns_is_guarded():
    rng = np.random.default_rng(6)
    is_first = np.arange(10) < 3
    spreads = np.where(np.outer(is_first, np.arange(1000) % 10 == 0), 3, 1)
    effect = 15 * np.outer(is_first, np.arange(1000) % 50 == 1)
    runs = (rng.standard_t(8, (10, 1000)) * spreads + effect for _ in range(60))
    found = np.array([cr.multiple_test(y, cr.TwoSample(is_first)).rejected for y in runs])
    assert found[:, effect[0] > 0].mean() > 0.8
    errors = int(found[:, effect[0] == 0].any(axis=1).sum())
    assert stats.binomtest(errors, 60, 0.05, alternative="greater").pvalue > 0.05


@pytest.mark.parametrize("method", ["step-down", "holm", "fdr"])
@pytest.mark.parametrize("moderate", [True, False])
@pytest.mark.parametrize("k", [3, 300])
def test_tied_values_are_not_significant(method, moderate, k):
    y = 0.01 * drawn(np.random.default_rng(4), 6, k)
    y[:, 0] = [1, 1, 1, 0, 0, 0]
    assert cr.multiple_test(y, halves(3), method=method, moderate=moderate).pvalue[0] >= 0.1


def test_many_tied_values_are():
    y = np.repeat([[1.0], [0.0]], 20, axis=0)
    assert 1 / special.comb(40, 20) < cr.multiple_test(y, halves(20), method="holm").pvalue[0] < 1e-10


@pytest.mark.parametrize("contrast", [("Ubi6", "Ctrl"), ("Ctrl", "Ubi6")])
def test_ubilength(real_data, contrast):
    folder = real_data / "ubilength"
    limma = pd.read_csv(folder / "limma.csv.gz", index_col=0)
    design = cr.LinearModel("condition", pd.read_csv(folder / "samples.csv"), contrast=contrast)
    study = cr.Study(folder / "proteinGroups.txt.gz", design)
    ours = study.tests(method="fdr").to_frame()
    assert ours.index.equals(limma.index)
    np.testing.assert_allclose(ours.statistic, limma.t * (1 if contrast[0] == "Ubi6" else -1), rtol=1e-5)
    np.testing.assert_allclose(ours.pvalue_uncorrected, limma.p, rtol=1e-5)
    assert (ours.rejected.sum(), study.tests().rejected.sum()) == (124, 22)
    assert ours.only_in.value_counts()[["Ctrl", "Ubi6"]].tolist() == [263, 100]
