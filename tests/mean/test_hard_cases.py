"""Small inputs on which similar tools have gone wrong."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import reference

import confregions as cr

NOISE = reference.error_matrix("gaussian", 12, 30) + 0.5


def pvalue(values, design=None, **options):
    return float(cr.multiple_test(np.array(values, float), design, **options).pvalue)


@pytest.mark.parametrize(("alternative", "expected"), [("greater", 1 / 64), ("two-sided", 2 / 64), ("less", 1)])
def test_tails(alternative, expected):
    assert pvalue([1, 2, 4, 7, 9, 12], alternative=alternative) == expected


def test_p_is_never_zero():
    assert pvalue(np.random.default_rng(0).normal(10, 1, 30), n_resamples=99, rng=0) == 1 / 100


def test_ties():
    assert (pvalue([1, 1, -1, 0, 2], alternative="greater"), pvalue([1, 1, -1, 0, 2])) == (8 / 32, 16 / 32)


@pytest.mark.parametrize("scale", [1, 3, 1e-7, 1e9, 1e200])
@pytest.mark.parametrize("method", ["step-down", "single-step", "uncentred"])
def test_ties_in_floating_point(scale, method):
    for shift in range(4):
        assert pvalue(np.roll([0.1, 0.2, -0.3, 0.4], shift) * scale, method=method) == 10 / 16


def test_ties_survive_a_large_offset():
    assert pvalue(1e6 + np.array([0.1, 0.2, -0.3, 0.4]), null=1e6) == 10 / 16
    values, design = np.array([0.1, 0.4, 0.7, 0.2, 0.3, 0.5, 0.1]), cr.TwoSample([1, 1, 1, 0, 0, 0, 0])
    assert pvalue(1e6 + values, design) == pvalue(np.rint(10 * values), design)


@pytest.mark.parametrize("seed", [0, 1, None])
def test_enumeration(seed):
    assert pvalue([1, 2, 3, 11, 12, 14], cr.TwoSample([0, 0, 0, 1, 1, 1], equal_var=True), rng=seed) == 2 / 20


@pytest.mark.parametrize("n", [63, 64, 65, 200])
def test_every_row_is_flipped_past_64_samples(n):
    y = reference.error_matrix("gaussian", n, 60) + 0.2
    tests = cr.multiple_test(y, n_resamples=999, rng=0)
    signs = reference.drawn(tests)
    assert np.abs(np.corrcoef(signs.T) - np.eye(n)).max() < 0.2
    assert np.abs(signs.mean(0)).max() < 0.15
    np.testing.assert_array_equal(tests.pvalue_classical, reference.one_sample_pvalues(y, signs, False))


@pytest.mark.parametrize("alternative", ["two-sided", "less"])
@pytest.mark.parametrize("method", ["step-down", "single-step", "holm"])
def test_zero_column(alternative, method):
    y, options = np.column_stack([NOISE, np.zeros(12)]), {"alternative": alternative}
    tests = cr.multiple_test(y, method=method, **options)
    np.testing.assert_array_equal(tests.pvalue, [*cr.multiple_test(NOISE, method=method, **options).pvalue, 1])
    np.testing.assert_array_equal(cr.confidence_band(y, **options).high[:-1], cr.confidence_band(NOISE, **options).high)
    assert tests.statistic[-1] == 0
    assert "1 constant" in repr(tests)


def test_constant_column():
    y = np.column_stack([NOISE[:8], np.full(8, 2.7)])
    band, tests = cr.confidence_band(y, moderate=False), cr.multiple_test(y)
    assert (band.low[-1], band.high[-1], tests.pvalue_classical[-1]) == (2.7, 2.7, 2 / 256)
    assert "1 constant" in repr(band)


@pytest.mark.parametrize("equal_var", [True, False])
def test_perfect_separation(equal_var):
    assert pvalue([0] * 4 + [7] * 4, cr.TwoSample([0] * 4 + [1] * 4, equal_var=equal_var)) == 2 / 70
    assert pvalue([0] * 3 + [7] * 5, cr.TwoSample([0] * 3 + [1] * 5, equal_var=equal_var)) == 1 / 56


def test_missing_cell():
    y = NOISE[:10, :4].copy()
    y[6, 2] = np.nan
    others = np.delete(y, 2, axis=1)
    band, tests = cr.confidence_band(y), cr.multiple_test(y)
    assert np.isnan([band.estimate[2], band.low[2], band.high[2], tests.pvalue[2], tests.statistic[2]]).all()
    np.testing.assert_array_equal(np.delete(band.low, 2), cr.confidence_band(others).low)
    np.testing.assert_array_equal(np.delete(tests.pvalue, 2), cr.multiple_test(others).pvalue)
    np.testing.assert_array_equal(cr.confidence_band(np.ma.masked_invalid(y)).low, band.low)
    assert "1 left out" in repr(band)
    with pytest.raises(cr.InputError, match="sample 6, coordinate 2 is missing"):
        cr.confidence_band(y, nan_policy="raise")
    omitted = cr.confidence_band(y, nan_policy="omit")
    assert omitted.n_samples.tolist() == [10, 10, 9, 10]
    assert omitted.estimate[2] == pytest.approx(np.nanmean(y[:, 2]))


@pytest.mark.parametrize("policy", ["propagate", "omit", "raise"])
def test_infinite_cell(policy):
    frame = pd.DataFrame(NOISE[:, :3].copy(), index=[f"s{i}" for i in range(12)], columns=list("abc"))
    frame.loc["s4", "b"] = -np.inf
    with pytest.raises(cr.InputError, match="sample s4, coordinate b is infinite"):
        cr.multiple_test(frame, nan_policy=policy)


@pytest.mark.parametrize("y", [(NOISE + 1e4).astype(np.float32), (NOISE * 300).astype(np.int16), NOISE > 0.5])
def test_narrow_types(y):
    paired = cr.Paired([0, 1] * 6, np.arange(12) // 2)
    for design in (None, paired):
        np.testing.assert_array_equal(
            cr.confidence_band(y, design).low, cr.confidence_band(y.astype(float), design).low
        )
        np.testing.assert_array_equal(
            cr.multiple_test(y, design).pvalue, cr.multiple_test(y.astype(float), design).pvalue
        )


@pytest.mark.parametrize("design", [None, cr.TwoSample(np.arange(12) < 5)])
def test_extreme_scales(design):
    scales = np.resize([1e-170, 1, 1e170], 30)
    np.testing.assert_array_equal(
        cr.multiple_test(NOISE * scales, design).pvalue_classical, cr.multiple_test(NOISE, design).pvalue_classical
    )
    scaled, plain = (cr.confidence_band(y, design, moderate=False) for y in (NOISE * scales, NOISE))
    np.testing.assert_allclose(scaled.low / scales, plain.low, rtol=1e-9)
    for scale in (1e-170, 1e170):
        np.testing.assert_array_equal(
            cr.multiple_test(NOISE * scale, design).pvalue, cr.multiple_test(NOISE, design).pvalue
        )
        np.testing.assert_allclose(
            cr.confidence_band(NOISE * scale, design).low / scale, cr.confidence_band(NOISE, design).low
        )


def test_shift():
    band, shifted = cr.confidence_band(NOISE), cr.confidence_band(NOISE + 1e6)
    np.testing.assert_allclose(shifted.low - 1e6, band.low, atol=1e-8)
    np.testing.assert_allclose(shifted.high - shifted.low, band.high - band.low, rtol=1e-8)


@pytest.mark.parametrize("design", [None, cr.TwoSample(np.arange(20) < 7), cr.OneSample(gaussian=True)])
def test_workers(design):
    y = reference.error_matrix("gaussian", 20, 5000) + 0.5
    one, two = ({"rng": 1, "workers": workers, "n_resamples": 1999} for workers in (1, 2))
    np.testing.assert_array_equal(cr.confidence_band(y, design, **one).low, cr.confidence_band(y, design, **two).low)
    np.testing.assert_array_equal(cr.multiple_test(y, design, **one).pvalue, cr.multiple_test(y, design, **two).pvalue)


@pytest.mark.parametrize("function", [cr.confidence_band, cr.multiple_test])
def test_memory(function):
    def peak(n_resamples):
        tracemalloc.start()
        function(y, n_resamples=n_resamples, rng=0, workers=1)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    y = reference.error_matrix("gaussian", 30, 8000)
    function(y, n_resamples=99)
    assert peak(200_000) < peak(20_000) + 5e6  # a B × K array would be 13 GB


def test_too_few_samples():
    with pytest.raises(cr.InputError, match=r"87\.5%.*needs 6 samples.*gaussian=True"):
        cr.confidence_band(NOISE[:4])
    with pytest.raises(cr.InputError, match=r"90%.*4 in each group.*gaussian=True"):
        cr.confidence_band(NOISE[:6], cr.TwoSample([0, 0, 0, 1, 1, 1]))
    assert np.isfinite(cr.confidence_band(NOISE[:4, 0], confidence_level=0.875).low)
    assert "no p-value below 0.125" in " ".join(repr(cr.multiple_test(NOISE[:4])).split())


@pytest.mark.parametrize("function", [cr.confidence_band, cr.multiple_test, cr.mean_ball])
def test_too_few_resamples(function):
    with pytest.raises(cr.InputError, match="at least 19"):
        function(NOISE, n_resamples=9)


def test_design_order():
    frame = pd.DataFrame(NOISE, index=[f"s{i}" for i in range(12)])
    table = pd.DataFrame({"group": np.arange(12) < 5, "age": np.arange(12.0) ** 2}, index=frame.index)
    shuffled = table.sample(frac=1, random_state=0)
    for design in (lambda t: cr.TwoSample(t["group"]), lambda t: cr.LinearModel("group + age", t, "group")):
        expected = cr.confidence_band(frame, design(table), rng=0).low
        np.testing.assert_array_equal(cr.confidence_band(frame, design(shuffled), rng=0).low, expected)
        with pytest.raises(cr.InputError, match=r"Only in the data: 's3'. Only in .*: 'x'"):
            cr.confidence_band(frame, design(shuffled.rename(index={"s3": "x"})))


def test_contrast():
    with pytest.raises(cr.InputError, match=r"Which minus which.*'pre', 'post'"):
        cr.confidence_band(NOISE, cr.TwoSample(["pre", "post"] * 6))


def test_confounding():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"group": np.repeat([0, 1], 20)})
    table["age"] = 3 * table["group"] + rng.standard_normal(40)
    y = 2 * table[["age"]].to_numpy() + rng.standard_normal((40, 25))
    assert cr.multiple_test(y, cr.LinearModel("group", table, "group"), rng=0).rejected.all()
    assert not cr.multiple_test(y, cr.LinearModel("group + age", table, "group"), rng=0).rejected.any()
    assert cr.confidence_band(y, cr.LinearModel("group + age", table, "group"), rng=0).contains(0)
