"""The guards: their formulas against refitting in plain NumPy, and their error and power by simulation."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import reference
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats

import confregions as cr
from confregions.band.guard import guard_job
from confregions.data.dataset import Dataset
from confregions.designs.one_sample import model_of
from confregions.engine.block_fit import fit_block
from confregions.engine.ols import fit_model
from confregions.engine.reducers import StepDown
from confregions.engine.run import Job, run, run_one
from confregions.multitest.comparisons import classical_statistic
from confregions.report.band import band_findings
from confregions.resampling.resamples import Resamples
from confregions.resampling.sign_flips import SignFlips
from confregions.sides import Side
from confregions.statistics.ties import distinct_values, rounding_shares
from confregions.statistics.wild import WildT

SIDES = st.sampled_from(["two-sided", "greater", "less"])
SMALL = np.arange(38) < 11
X = stats.norm.ppf((np.arange(30) + 0.5) / 30)
SLOPE = cr.LinearModel("x", {"x": X}, "x")
QUICK = {"n_resamples": 299, "workers": 1}


def fitted(y, design=None):
    dataset = Dataset.of(y, 1)
    return fit_model(dataset, model_of(design, dataset), "propagate")


def sparse_counts(n, rng):
    means = np.random.default_rng(0).lognormal(-2, 1.5, 300)
    return rng.poisson(means * rng.gamma(2, 0.5, (n, 300))) - means


NOISES = {
    "gaussian": lambda n, rng: rng.standard_normal((n, 300)),
    "exponential": lambda n, rng: rng.standard_exponential((n, 300)) - 1,
    "both ways": lambda n, rng: (rng.lognormal(0, 1, (n, 300)) - np.exp(0.5)) * np.resize([1, -2, 3], 300),
    "sparse": sparse_counts,
}


@given(st.sampled_from(["gaussian", "heavy", "two-point"]), st.integers(7, 40), SIDES, st.integers(0, 99))
@example("heavy", 2100, "greater", 0)  # by matrix products
def test_subsample_records_equal_those_of_the_kept_rows(kind, n, alternative, seed):
    y, side = reference.error_matrix(kind, n, 70, seed), Side(alternative)
    y = y[:, y.std(0) > 0]
    fit = fitted(y)
    job = guard_job(fit, side, seed)
    tails, excess, flat = run(fit.dataset, fit.model, [job])[job]
    signs = job.resamples.take(0, job.resamples.count).matrix
    kept = np.array([y[row > 0] for row in signs])
    m = kept.shape[1]
    error, spread = (
        reference.oriented(kept.mean(1) - y.mean(0), alternative) / (1 / m - 1 / n) ** 0.5,
        kept.std(1, ddof=1),
    )
    t = np.divide(error, spread, out=np.zeros_like(error), where=spread > 0)
    np.testing.assert_allclose(tails, stats.t.sf(t.max(1).clip(0), m - 1), rtol=1e-6)
    np.testing.assert_allclose(
        excess, (error - job.reducer.slope * spread).max(1).clip(0) / n**0.5, rtol=1e-6, atol=1e-7
    )
    np.testing.assert_array_equal(flat, (spread == 0).any(0))
    np.testing.assert_allclose(
        job.statistic.values(job.statistic.prepare(fit_block(fit.model, y)), signs), t, atol=1e-6
    )


@given(st.booleans(), SIDES, st.integers(0, 99))
def test_wild_scores_are_those_of_scipys_t_on_the_flipped_residuals(pooled, alternative, seed):
    rng, group = np.random.default_rng(seed), np.arange(13) < 5
    y = rng.standard_normal((13, 300)) * (1 + 2 * group[:, None])
    fit, weights = fitted(y, cr.TwoSample(group)), Resamples.of(SignFlips(13), 40, seed).take(0, 40)
    residuals = np.vstack([(own - own.mean(0)) * (1 - 1 / len(own)) ** -0.5 for own in (y[:5], y[5:])])
    flipped = weights.matrix[:, :, None] * residuals
    t = stats.ttest_ind(flipped[:, :5], flipped[:, 5:], axis=1, equal_var=pooled).statistic
    wild = WildT(Side(alternative), fit.model, pooled, np.asarray(0.0))
    state, expected = wild.prepare(fit_block(fit.model, y)), wild.score_of(reference.oriented(t, alternative), fit)
    np.testing.assert_allclose(wild.values(state, weights.matrix), expected, atol=1e-9)
    np.testing.assert_allclose(wild.maxima(state, np.arange(300), weights, None), expected.max(1), atol=1e-9)


def test_tied_columns_are_tested_with_their_rounding_variance():
    group = np.arange(10) < 5
    y = np.random.default_rng(0).poisson(1.5, (10, 40)) * 0.3 + 0.6 * group[:, None] * (np.arange(40) < 10)
    y = y.round(9)
    gaps = np.array([np.diff(np.unique(column)).min() for column in y.T])

    def t(labels):
        variance = (y[labels].var(0, ddof=1) + y[~labels].var(0, ddof=1)) / 2 + gaps**2 / 12
        return np.abs(y[labels].mean(0) - y[~labels].mean(0)) / np.sqrt(variance)

    expected = reference.adjusted_pvalues(
        t(group), np.array([*map(t, reference.all_groupings(group))]), True, True, 1e-9
    )
    for equal_var in (True, False):
        fit, null = fitted(y, cr.TwoSample(group, equal_var=equal_var)), np.asarray(0.0)
        statistic = replace(classical_statistic(fit.model, null, Side("two-sided")), ties=rounding_shares(fit, null))
        job = Job(statistic, Resamples.of(fit.model.scheme, 252, 0), StepDown.of(statistic.observed(fit)))
        np.testing.assert_array_equal(run_one(fit, job), expected)


@given(st.sampled_from(list(NOISES)), SIDES, st.booleans(), st.integers(0, 99))
def test_a_guard_only_widens_and_only_raises(noise, alternative, two_groups, seed):
    y, design = NOISES[noise](38, np.random.default_rng(seed)) + 0.3, cr.TwoSample(SMALL) if two_groups else None
    options = {"alternative": alternative, "rng": seed, **QUICK}
    (band, tests), exact = cr.analyze(y, design, **options), cr.confidence_band(y, design, moderate=False, **options)
    assert (band.low <= exact.low).all()
    assert (band.high >= exact.high).all()
    assert (band.at_level(0.99).high >= band.high).all()
    assert (tests.pvalue >= tests.pvalue_classical).all()
    if alternative == "two-sided":
        np.testing.assert_allclose(band.high - band.estimate, band.critical_value * band.standard_error, atol=1e-12)


@pytest.mark.parametrize(
    ("noise", "design", "spread"),
    [
        ("exponential", None, np.ones(30)),
        ("both ways", None, np.ones(20)),
        ("sparse", None, np.ones(40)),
        ("gaussian", cr.TwoSample(SMALL), 1 + 3.0 * SMALL),
        ("exponential", cr.TwoSample(SMALL, strata=np.arange(38) % 2), 1.0 + SMALL),
        ("gaussian", SLOPE, np.exp(0.7 * X)),
    ],
)
def test_the_guards_hold_where_the_exact_methods_fail(noise, design, spread):
    rng = np.random.default_rng(0)
    datasets = [NOISES[noise](len(spread), rng) * spread[:, None] for _ in range(150)]
    results = [cr.analyze(y, design, rng=rng, **QUICK) for y in datasets]
    reference.assert_covers([band.contains(0) for band, _ in results], 0.95)
    reference.assert_covers([not tests.rejected.any() for _, tests in results], 0.95)
    assert np.mean([tests.n_rejected_classical > 0 for _, tests in results]) > 0.25
    assert np.mean([cr.confidence_band(y, design, moderate=False, **QUICK).contains(0) for y in datasets[:40]]) < 0.85


@pytest.mark.parametrize(
    ("design", "effect"),
    [
        (None, np.full(30, 0.9)),
        (cr.TwoSample(SMALL), 1.8 * SMALL),
        (SLOPE, 0.95 * X),
        (cr.LinearModel("g + age", {"g": SMALL * 1.0, "age": np.sin(np.arange(38)) + SMALL / 2}, "g"), 1.8 * SMALL),
    ],
)
def test_gaussian_data_in_any_units_pay_little(design, effect):
    rng, kept, classical = np.random.default_rng(0), 0, 0
    for _ in range(10):
        y = rng.standard_normal((len(effect), 1000)) + effect[:, None] * (np.arange(1000) % 5 == 0)
        band, tests = cr.analyze(y * np.logspace(-6, 6, 1000), design, n_resamples=1999, rng=rng)
        assert (band.standard_error / band.plain_standard_error).max() <= 1.5
        assert cr.confidence_band(y, design, rng=rng, **QUICK).widening <= 1.05
        kept, classical = kept + tests.rejected.sum(), classical + tests.n_rejected_classical
    assert kept >= 0.88 * classical > 500


def test_low_counts_dont_take_the_high_ones_with_them():
    rng, group = np.random.default_rng(0), np.arange(12) < 6
    means = np.concatenate([rng.uniform(50, 500, 200), rng.lognormal(2.3, 2.5, 19_800)])
    changed = means * np.where(group[:, None] & (np.arange(20_000) < 200), 8, 1)
    y = np.log2(1 + rng.poisson(changed * rng.gamma(20, 0.05, changed.shape)))
    band, tests = cr.analyze(y, cr.TwoSample(group))
    assert (tests.n_rejected_classical, tests.rejected[200:].sum()) == (0, 0)
    assert tests.rejected[:200].sum() >= 180
    assert np.isfinite(band.high[means > 200]).mean() > 0.99
    assert np.isinf(cr.confidence_band(y, cr.TwoSample(group), moderate=False).high).all()
    assert True not in [check.passed for check in band_findings(band, tests).checks]


def test_declarations_skip_their_part_of_the_guard():
    y = NOISES["exponential"](38, np.random.default_rng(0)) * (1 + SMALL[:, None])
    for equal_var, gaussian in itertools.product([False, True], repeat=2):
        tests = cr.multiple_test(y, cr.TwoSample(SMALL, equal_var=equal_var, gaussian=gaussian), rng=0, **QUICK)
        assert (tests.outcome.guarding.for_spread, tests.outcome.guarding.for_skew) == (not equal_var, not gaussian)
    np.testing.assert_array_equal(tests.pvalue, tests.pvalue_classical)


def test_the_summary_gives_the_three_counts_and_both_statistics():
    y = pd.DataFrame(NOISES["exponential"](30, np.random.default_rng(0)) + np.resize([0, -1.5, 3], 300))
    band, tests = cr.analyze(y, rng=0)
    findings = band_findings(band, tests)
    for count in (band.above(0).sum(), tests.rejected.sum(), tests.n_rejected_classical):
        assert f"at {count}" in findings.answer
    assert {"t", "guarded t", "adjusted p", "classical p"} <= set(findings.table)
    assert "skewed" in findings.facts["Tests' guard"]


def test_a_large_effect_against_the_skew_is_found():
    y = NOISES["exponential"](30, np.random.default_rng(0))
    y[:, :40] -= 3
    rejected = cr.multiple_test(y, rng=0).rejected
    assert rejected[:40].sum() >= 25
    assert not rejected[40:].any()


@pytest.mark.parametrize("strata", [None, np.arange(38) % 3])
def test_a_variable_group_that_missed_its_rare_values_is_no_finding(strata):
    rng, design = np.random.default_rng(0), cr.TwoSample(SMALL, strata=strata)
    depth = rng.lognormal(0, 0.4, (3000, 1))
    cells = np.log1p(rng.poisson(depth * rng.lognormal(-2.5, 1.8, 500) * rng.gamma(2, 0.5, (3000, 500))) / depth)
    samples = (rng.choice(cells - cells.mean(axis=0), 38) * np.where(SMALL, 4, 1)[:, None] for _ in range(40))
    errors = sum(cr.multiple_test(y, design, rng=rng, **QUICK).rejected.any() for y in samples)
    assert stats.binomtest(errors, 40, 0.05, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize("covariate", [False, True])
def test_sparse_counts_of_equal_spread_keep_their_power(covariate):
    rng, small, found = np.random.default_rng(0), np.arange(160) < 40, np.zeros(2)
    design = cr.LinearModel("g + age", {"g": small * 1.0, "age": rng.normal(size=160)}, "g")
    for _ in range(4):
        means = rng.lognormal(-1.5, 1.5, 1000) / np.where(small[:, None] & (np.arange(1000) < 100), 4, 1)
        y = np.log1p(rng.poisson(means * rng.gamma(2, 0.5, means.shape)))
        tests = cr.multiple_test(y, design if covariate else cr.TwoSample(small), rng=rng, **QUICK)
        found += [(tests.pvalue_classical[:100] <= 0.05).sum(), tests.rejected[:100].sum()]
    assert found[1] > 0.8 * found[0] > 20


@pytest.mark.parametrize("group", [SMALL, np.arange(40) < 20])
def test_spreads_that_differ_both_ways_dont_hide_the_skew(group):
    rng, spread = np.random.default_rng(0), np.where(group[:, None], np.resize([2, 0.5], 300), 1)
    samples = (NOISES["exponential"](len(group), rng) * spread for _ in range(60))
    results = [cr.multiple_test(y, cr.TwoSample(group), rng=rng, **QUICK) for y in samples]
    reference.assert_covers([not tests.rejected.any() for tests in results], 0.95)
    assert np.mean([tests.n_rejected_classical > 0 for tests in results]) > 0.25


@given(st.integers(2, 12), st.integers(0, 99))
def test_distinct_values_are_counted_in_each_group_without_the_gaps(size, seed):
    rng, group = np.random.default_rng(seed), np.arange(2 * size + 1) < size
    y = rng.integers(0, 5, (len(group), 30)) * 0.1
    expected = [len(set(column[group])) + len(set(column[~group])) for column in y.T]
    assert distinct_values(fit_block(fitted(y, cr.TwoSample(group)).model, y)).tolist() == expected
    y[1:][rng.random(y[1:].shape) < 0.3] = np.nan
    expected = [len(set(column[~np.isnan(column)])) for column in y.T]
    assert distinct_values(fit_block(fitted(np.ones(y.shape)).model.omitting(True), y)).tolist() == expected


def test_the_guard_moves_with_the_null_value():
    group = np.arange(40) < 20
    y = NOISES["both ways"](40, np.random.default_rng(1)) * np.where(group[:, None], np.resize([3, 1, 1], 300), 1)
    at_0, at_10 = (
        cr.multiple_test(y + null * group[:, None], cr.TwoSample(group), null=null, rng=0, **QUICK) for null in (0, 10)
    )
    np.testing.assert_allclose(at_10.statistic_guarded, at_0.statistic_guarded, rtol=1e-7)
    assert np.abs(at_0.statistic_guarded).max() < 0.9 * np.abs(at_0.statistic).max()
