"""One screen for the moderated and the classical step-down changes neither's p-values."""

from unittest import mock

import numpy as np
import pytest
from scipy import ndimage

import confregions as cr
from confregions.engine import statistic
from confregions.inference.tests import both, max_t

N = 16
TABLE = {"arm": list("abcd") * 4, "age": np.random.default_rng(0).normal(size=N)}
DESIGNS = {
    "one sample": None,
    "Welch": cr.TwoSample(np.arange(N) < 7),
    "Welch, first larger": cr.TwoSample(np.arange(N) < 9),
    "Welch, equal groups": cr.TwoSample(np.arange(N) < 8),
    "Welch within strata": cr.TwoSample(np.arange(N) < 7, strata=[0, 1] * 8),
    "slope": cr.LinearModel("arm + age", TABLE, "age"),
    "F": cr.LinearModel("arm + age", TABLE, "arm"),
}
KINDS = [("rough", "two-sided"), ("smooth", "less"), ("counts", "two-sided"), ("all effects", "greater")]


def data(kind):
    rng = np.random.default_rng(3)
    y = rng.standard_normal((N, 4400))
    if kind == "counts":
        return rng.poisson(0.7, y.shape) - 1.0
    if kind == "all effects":
        y += ((np.arange(N) < 7) + TABLE["age"] + 1)[:, None]
    if kind == "smooth":
        y = ndimage.gaussian_filter1d(y, 5) * 4
    y *= rng.lognormal(0, 0.7, 4400)
    y[:7] *= rng.choice([0.1, 1, 3], 4400)  # Welch's t is far from the pooled one
    y[:, 1000:2500] += np.outer((np.arange(N) < 7) + TABLE["age"] + 1, rng.uniform(-2, 2, 1500))
    y[:, 3000:3005] = [0, 1, np.nan, 0, 2]
    return y


@pytest.mark.usefixtures("no_guard")
@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("kind", "side"), KINDS)
def test_the_pvalues_are_those_of_plain_float64(design, kind, side, monkeypatch):
    def ask():
        alternative = "two-sided" if design == "F" else side
        return cr.multiple_test(
            data(kind), DESIGNS[design], alternative=alternative, n_resamples=1000, rng=0, workers=2
        )

    with mock.patch.object(both.sweeps, "covers", wraps=both.sweeps.covers) as sweep:
        shared = ask()
    assert sum(call.args[1] is not None for call in sweep.call_args_list) > 1
    monkeypatch.setattr(max_t, "both_at_once", lambda *_: None)
    monkeypatch.setattr(statistic, "is_plain_yet", lambda *_: True)
    plain = ask()
    np.testing.assert_array_equal(shared.pvalue, plain.pvalue)
    np.testing.assert_array_equal(shared.pvalue_classical, plain.pvalue_classical)


@pytest.mark.usefixtures("no_guard")
@pytest.mark.parametrize("seed", range(3))
def test_columns_that_vary_only_in_a_stratum_of_one_group_hide_no_effect(seed):
    rng = np.random.default_rng(seed)
    rows = rng.permutation(23)
    strata = np.where(rows < 18, rows % 2, 2)
    treated = (rows // 2 % 2 == 0) & (strata < 2)
    y = rng.standard_normal((23, 600))
    y[:, :50] += 4 * treated[:, None]
    y[strata < 2, 100:] = 0.0  # Welch's t sees only their rounding
    design = cr.TwoSample(treated, strata=strata)
    default = cr.multiple_test(y, design, n_resamples=999, rng=0)
    classical = cr.multiple_test(y, design, n_resamples=999, rng=0, moderate=False)
    assert classical.rejected.sum() > 40
    np.testing.assert_array_equal(default.pvalue_classical, classical.pvalue)
