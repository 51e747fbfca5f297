"""The check and the bootstrap-t: their formulas against refits, and their error and power by simulation."""

import itertools

import numpy as np
import pandas as pd
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import confregions as cr
from confregions.data.dataset import Dataset
from confregions.designs.one_sample import model_of
from confregions.engine.chunk_fit import fit_chunk
from confregions.report.band import band_findings
from confregions.sides import Side
from confregions.statistics.bootstrap_t import BootstrapT, bootstrap_of
from confregions.statistics.check import l_skewness

SIDES = st.sampled_from(["two-sided", "greater", "less"])
SMALL = np.arange(38) < 11
X = stats.norm.ppf((np.arange(30) + 0.5) / 30)
SLOPE = cr.LinearModel("x", {"x": X}, "x")
THREE = np.repeat(list("abc"), [8, 12, 18])
QUICK = {"n_resamples": 299, "workers": 1}


def sparse_counts(n, rng):
    means = np.random.default_rng(0).lognormal(-2, 1.5, 300)
    return rng.poisson(means * rng.gamma(2, 0.5, (n, 300))) - means


def mixed_units(n, rng):
    """Nearly Gaussian columns beside very skewed ones, over 16 orders of magnitude."""
    shapes = np.resize([0.1, 0.2, 0.1, 0.5, 0.2, 1, 2], 300)
    return (rng.lognormal(0, shapes, (n, 300)) - np.exp(shapes**2 / 2)) * np.logspace(-8, 8, 300)


NOISES = {
    "gaussian": lambda n, rng: rng.standard_normal((n, 300)),
    "exponential": lambda n, rng: rng.standard_exponential((n, 300)) - 1,
    "both ways": lambda n, rng: (rng.lognormal(0, 1, (n, 300)) - np.exp(0.5)) * np.resize([1, -2, 3], 300),
    "sparse": sparse_counts,
    "mixed units": mixed_units,
}


@given(st.integers(3, 40), st.integers(0, 99))
def test_l_skewness_equals_scipys(n, seed):
    rows = np.random.default_rng(seed).lognormal(size=(5, n))
    np.testing.assert_allclose(l_skewness(rows.copy()), stats.lmoment(rows, 3, axis=1), atol=1e-12)


@given(st.sampled_from(["1", "x", "x + z", "g + z"]), st.integers(0, 99))
def test_bootstrap_t_equals_a_refit_of_the_drawn_rows(formula, seed):
    rng, n = np.random.default_rng(seed), 36
    table = pd.DataFrame({"x": rng.normal(size=n), "z": rng.normal(size=n), "g": np.resize(list("abc"), n)})
    dummies = (table[["g"]].to_numpy() == ["b", "c"]) * 1.0
    tested = {"1": np.ones((n, 1)), "g + z": dummies}.get(formula, table[["x"]].to_numpy())
    others = np.column_stack([np.ones(n), table["z"]])[:, : (formula != "1") + ("z" in formula)]
    matrix, rank, y = np.hstack([tested, others]), tested.shape[1], rng.lognormal(size=(n, 4))

    def residuals(columns, values, weights):
        roots = np.sqrt(weights)[:, None]
        return roots * (values - columns @ np.linalg.lstsq(columns * roots, values * roots)[0])

    ones, rows = np.ones(n), rng.integers(n, size=n)
    raw, free = residuals(matrix, y, ones), np.diag(residuals(matrix, np.eye(n), ones))
    errors = (raw / np.sqrt(free)[:, None])[rows] - (matrix @ np.linalg.lstsq(matrix, raw / np.sqrt(free)[:, None])[0])[
        rows
    ]
    weights = (1 + (np.diag(residuals(others, np.eye(n), ones)) - free) * n / rank) / 2
    variance = (residuals(matrix[rows], errors, weights[rows]) ** 2).sum(axis=0)
    variance /= (residuals(matrix, np.eye(n), weights) ** 2).sum()
    explained = (residuals(others[rows], errors, ones) ** 2 - residuals(matrix[rows], errors, ones) ** 2).sum(axis=0)
    signs = np.sign(np.linalg.lstsq(matrix[rows], errors)[0][0]) if rank == 1 else 1

    model = model_of(None if formula == "1" else cr.LinearModel(formula, table, formula[0]), Dataset.of(y, 1))
    statistic = BootstrapT(Side("greater"), model, bootstrap_of(model), np.full(4, 0.5), np.ones(4, bool))
    refits = statistic.scheme.refits(np.bincount(rows, minlength=n)[None] * 1.0)
    t = statistic.values(statistic.prepare(fit_chunk(model, y)), refits)
    np.testing.assert_allclose(t[0], signs * np.sqrt(explained / rank / (variance + 0.25)), rtol=1e-6)


@given(st.sampled_from(list(NOISES)), SIDES, st.booleans(), st.integers(0, 99))
def test_the_guard_only_widens_and_only_raises(noise, alternative, two_groups, seed):
    y = NOISES[noise](38, np.random.default_rng(seed)) * (1 + two_groups * SMALL[:, None]) + 0.3
    design = cr.LinearModel("g", {"g": SMALL * 1.0}, "g") if two_groups else None
    options = {"alternative": alternative, "rng": seed, **QUICK}
    band, tests = cr.analyze(y, design, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("confregions.statistics.guard.check", lambda fit: None)
        exact = cr.analyze(y, design, **options)
    assert (band.low <= exact.band.low).all()
    assert (band.high >= exact.band.high).all()
    assert (band.at_level(0.99).high >= band.high).all()
    assert (tests.pvalue >= exact.tests.pvalue).all()
    if alternative == "two-sided":
        np.testing.assert_allclose(band.high - band.low, 2 * band.critical_value * band.standard_error, rtol=1e-6)


@pytest.mark.parametrize(
    ("design", "n"), [(None, 30), (cr.TwoSample(SMALL), 38), (SLOPE, 30), (cr.LinearModel("g", {"g": THREE}, "g"), 38)]
)
@pytest.mark.parametrize("df", [3, 1000])
def test_data_that_agree_with_the_assumption_are_seldom_guarded(design, n, df):
    rng = np.random.default_rng(0)
    results = [cr.multiple_test(rng.standard_t(df, (n, 300)), design, rng=0, **QUICK) for _ in range(50)]
    reference.assert_covers([np.array_equal(tests.statistic_guarded, tests.statistic) for tests in results], 0.92)


PAIRS = pd.DataFrame({"x": np.random.default_rng(0).standard_normal(40), "family": np.arange(40) // 2})
TIMES = pd.DataFrame({"time": np.resize(list("abc"), 60), "id": np.arange(60) // 3})
FAULTS = {
    "one sample": ("exponential", None, np.ones(30)),
    "few samples": ("exponential", None, np.ones(10)),
    "both ways": ("both ways", None, np.ones(20)),
    "sparse": ("sparse", None, np.ones(40)),
    "mixed units": ("mixed units", None, np.ones(40)),
    "two groups": ("gaussian", cr.TwoSample(SMALL), 1 + 3.0 * SMALL),
    "a tenth": ("sparse", cr.TwoSample(SMALL), 1 + np.outer(SMALL, 2 * (np.arange(300) % 10 == 0))),
    "by turns": ("exponential", cr.TwoSample(SMALL), np.where(SMALL[:, None], np.resize([2, 0.5], 300), 1)),
    "strata": ("exponential", cr.TwoSample(SMALL, strata=np.arange(38) % 2), 1.0 + SMALL),
    "slope": ("gaussian", SLOPE, np.exp(0.7 * X)),
    "sparse slope": ("sparse", SLOPE, np.exp(X / 2)),
    "sparse, and a slight slope": ("sparse", SLOPE, np.exp(X / 10)),
    "both ends": ("gaussian", SLOPE, np.exp(0.7 * np.abs(X))),
    "F": ("gaussian", cr.LinearModel("g", {"g": THREE}, "g"), 1 + 2.0 * (THREE == "a")),
    "a third group": (
        "gaussian",
        cr.LinearModel("g", {"g": THREE}, "g", contrast=("b", "a")),
        3 - 2.0 * (THREE == "c"),
    ),
    "blocks": ("gaussian", cr.LinearModel("x", PAIRS, "x", blocks="family"), np.exp(1.5 * PAIRS["x"].to_numpy())),
    "repeated": ("exponential", cr.LinearModel("time", TIMES, "time", subject="id"), np.resize([4, 1, 1], 60)),
}


@pytest.mark.parametrize("name", FAULTS)
def test_the_guard_holds_where_the_classical_test_fails(name):
    (noise, design, spread), rng = FAULTS[name], np.random.default_rng(0)
    datasets = (NOISES[noise](len(spread), rng) * spread.reshape(len(spread), -1) for _ in range(60))
    results = [cr.analyze(y, design, rng=rng, **QUICK) for y in datasets]
    reference.assert_covers([band.contains(0) for band, _ in results], 0.95)
    reference.assert_covers([not tests.rejected.any() for _, tests in results], 0.95)
    assert np.mean([tests.n_rejected_classical > 0 for _, tests in results]) > 0.2


@pytest.mark.parametrize("design", [None, cr.TwoSample(SMALL)])
def test_the_guard_holds_with_missing_cells(design):
    rng, results = np.random.default_rng(0), []
    for _ in range(40):
        y = NOISES["exponential"](38, rng) * (1 + SMALL[:, None])
        y[rng.random(y.shape) < 0.1] = np.nan
        results.append(cr.analyze(y, design, rng=rng, nan_policy="omit", **QUICK))
    reference.assert_covers([band.contains(0) and not tests.rejected.any() for band, tests in results], 0.95)
    assert np.mean([tests.n_rejected_classical > 0 for _, tests in results]) > 0.5


def test_effects_against_the_skew_are_found():
    y = NOISES["exponential"](30, np.random.default_rng(0))
    y[:, :100] -= 1.2
    tests = cr.multiple_test(y, rng=0)
    assert tests.rejected[:100].sum() >= 0.8 * (tests.pvalue_classical[:100] <= 0.05).sum() > 60
    assert not tests.rejected[100:].any()


def test_a_larger_group_that_varies_more_costs_no_power():
    rng = np.random.default_rng(0)
    y = NOISES["gaussian"](38, rng) * np.where(SMALL, 1, 2.5)[:, None] + np.outer(SMALL, 2.5 * (np.arange(300) < 100))
    tests = cr.multiple_test(y, cr.TwoSample(SMALL), rng=0)
    assert tests.rejected.sum() >= 0.85 * tests.n_rejected_classical > 40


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


@pytest.mark.parametrize("noise", ["gaussian", "exponential"])
@pytest.mark.parametrize("design", [None, cr.TwoSample(np.arange(20) < 7)])
def test_a_wild_cell_is_named_and_leaves_the_other_intervals_alone(noise, design):
    values = NOISES[noise](20, np.random.default_rng(0)) * (1 + (noise != "gaussian") * (np.arange(20) < 7))[:, None]
    y = pd.DataFrame(values, [f"s{i}" for i in range(20)], [f"c{k}" for k in range(300)])
    clean = cr.confidence_band(y, design, rng=0)
    y.loc["s3", "c77"] = 999
    band = cr.confidence_band(y, design, rng=0)
    np.testing.assert_allclose(*(np.delete(own.high - own.low, 77) for own in (band, clean)), rtol=0.05)
    assert band.contains(0)
    assert "sample s3 at coordinate c77" in band.facts()["Wild cells"]
    assert "Wild cells" not in clean.facts()


@pytest.mark.parametrize("factor", [1e-6, 1000])
def test_columns_in_other_units_leave_the_others_alone(factor):
    y = np.random.default_rng(0).lognormal(size=(20, 200))
    plain, mixed = (cr.confidence_band(own, rng=0) for own in (y, y * np.resize([factor, 1], 200)))
    np.testing.assert_allclose((mixed.high - mixed.low) / np.resize([factor, 1], 200), plain.high - plain.low, rtol=0.2)


def test_very_skewed_columns_dont_widen_the_mild_ones():
    y = mixed_units(40, np.random.default_rng(0))
    default, exact = (cr.confidence_band(y, rng=0, moderate=moderate) for moderate in (True, False))
    assert np.median((default.high - default.low) / (exact.high - exact.low)) < 2.5


def test_what_is_declared_is_not_checked():
    y = NOISES["exponential"](38, np.random.default_rng(0)) * (1 + SMALL[:, None])
    for equal_var, gaussian in itertools.product([False, True], repeat=2):
        band = cr.confidence_band(y, cr.TwoSample(SMALL, equal_var=equal_var, gaussian=gaussian), rng=0, **QUICK)
        assert (band.widening == 1) == equal_var
    assert cr.confidence_band(y, cr.OneSample(gaussian=True), rng=0, **QUICK).widening == 1


def test_the_summary_gives_the_three_counts_and_the_reason():
    y = pd.DataFrame(NOISES["exponential"](30, np.random.default_rng(0)) + np.resize([0, -1.5, 3], 300))
    band, tests = cr.analyze(y, rng=0)
    findings = band_findings(band, tests)
    for count in (band.above(0).sum(), tests.rejected.sum(), tests.n_rejected_classical):
        assert f"at {count}" in findings.answer
    assert {"t", "guarded t", "adjusted p", "classical p"} <= set(findings.table)
    assert "show skew" in findings.facts["Tests' guard"]
    assert {check.name: check.passed for check in findings.checks}["Skew"] is False
    assert [findings.methods.count(author) for author in ("Tusher", "Hosking", "bootstrap-t")] == [1, 1, 1]
    assert findings.guarantee.count("approximate") == 1


def test_the_guard_moves_with_the_null_value():
    group = np.arange(40) < 20
    y = NOISES["both ways"](40, np.random.default_rng(1)) * np.where(group[:, None], np.resize([3, 1, 1], 300), 1)
    at_0, at_10 = (
        cr.multiple_test(y + null * group[:, None], cr.TwoSample(group), null=null, rng=0, **QUICK) for null in (0, 10)
    )
    np.testing.assert_allclose(at_10.statistic_guarded, at_0.statistic_guarded, rtol=1e-7)
    assert np.abs(at_0.statistic_guarded).max() < 0.9 * np.abs(at_0.statistic).max()


def test_the_guard_doesnt_depend_on_the_blocks():
    da = pytest.importorskip("dask.array")
    y = np.random.default_rng(0).lognormal(size=(20, 3000))
    whole, chunked = (cr.analyze(own, null=1, rng=0, n_resamples=999) for own in (y, da.from_array(y, (20, 700))))
    assert whole.band.widening > 1
    assert whole.band.to_frame().equals(chunked.band.to_frame())
    assert whole.tests.to_frame().equals(chunked.tests.to_frame())
