import math

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import confregions as cr
from confregions.signal.regression.chi2 import log_tails, noncentrality, upper_quantile

LOG_TINY = -1000 * math.log(10)


def exact_log_cdf(x, dof, z):
    """The Poisson mixture of central laws, summed downward so that nothing cancels."""
    with mp.workdps(30):
        a, t, rate = mp.mpf(dof) / 2, mp.mpf(x) / 2, mp.mpf(z) / 2
        heaviest = min(z / 2, (math.sqrt(dof**2 + 4 * x * z) - dof) / 4)
        reach = 12 * math.sqrt(heaviest) + 60
        top, bottom = (int(heaviest + reach), max(int(heaviest - reach), 0)) if z else (0, 0)
        term = mp.exp((a + top) * mp.log(t) - t - mp.loggamma(a + top + 1))
        cdf = term * mp.hyp1f1(1, a + top + 1, t, maxterms=10**6)
        weight, total = mp.exp(-rate) * rate**top / mp.factorial(top), 0
        for j in range(top, bottom, -1):
            total += weight * cdf
            term *= (a + j) / t
            cdf += term
            weight *= j / rate
        return float(mp.log(total + weight * cdf))


def exact_log_upper(x, dof):
    """The density, integrated from x on."""
    with mp.workdps(30):
        a, t = mp.mpf(dof) / 2, mp.mpf(x) / 2
        scale = 1 / max(1 - (a - 1) / t, 1 / mp.sqrt(a))
        rest = mp.quad(lambda u: mp.exp((a - 1) * mp.log1p(u / t) - u), [0, scale, 5 * scale, 20 * scale, 100 * scale])
        return float((a - 1) * mp.log(t) - t - mp.loggamma(a) + mp.log(rest))


@given(st.integers(1, 3000), st.one_of(st.just(0.0), st.floats(1e-3, 1e4)), st.floats(-25, -0.01))
def test_both_tails_and_the_density_match_scipy(dof, z, log_p):
    law = stats.ncx2(dof, z) if z else stats.chi2(dof)
    for x in (law.ppf(math.exp(log_p)), law.isf(math.exp(log_p))):
        expected = math.log(law.cdf(x)), math.log(law.sf(x)), math.log(law.pdf(x))
        assert log_tails(x, float(dof), z)[:3] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("dof", [1, 2, 7, 1000, 10**6])
@pytest.mark.parametrize("log_p", [math.log(0.05), -40.0, LOG_TINY])
@pytest.mark.parametrize("excess", [0.0, 300.0])
def test_noncentrality_matches_mpmath_and_errs_upward(dof, log_p, excess):
    z, _ = noncentrality(dof + excess, float(dof), log_p)
    assert -2e-5 < exact_log_cdf(dof + excess, dof, z) - log_p <= 0


@pytest.mark.parametrize("dof", [1, 2, 33, 10**6])
@pytest.mark.parametrize("log_p", [math.log(0.05), -599.0, -601.0, LOG_TINY, -1e5])
def test_quantile_matches_mpmath_and_errs_upward(dof, log_p):
    assert -1e-3 < exact_log_upper(float(upper_quantile(dof, log_p)), dof) - log_p <= 0


@pytest.mark.parametrize("x", [1e3, 1e8, 9e13, 2e14, 1e30])
def test_one_degree_of_freedom_matches_the_normal_law_however_large_the_residual(x):
    z, _ = noncentrality(x, 1.0, -50.0)
    assert 1 <= z / (math.sqrt(x) + stats.norm.isf(math.exp(-50))) ** 2 < 1 + 1e-6


def test_no_noncentrality_where_the_central_law_is_already_unlikely():
    assert noncentrality(50.0, 100.0, math.log(0.01))[0] == 0


@pytest.mark.parametrize(("n", "dimension"), [(50, 3), (10**6, 200)])
def test_paper_radius_at_weight_1e_minus_1000_matches_mpmath(n, dimension):
    """Baraud's (21): the chance to accept the model and to miss peaks at the weight."""
    squared = cr.baraud_radius(n, dimension, fit_level=0.2, log_weight=LOG_TINY) ** 2
    limit, dof = stats.chi2.isf(0.2, n - dimension), n - dimension
    z = np.linspace(0, squared, 4001)[:-1]
    log_miss = [log_tails(limit, float(dof), v)[0] + log_tails(squared - v, float(dimension), 0.0)[1] for v in z]
    worst = z[np.argmax(log_miss)]
    accept = exact_log_cdf(limit, dof, worst)
    assert accept + exact_log_upper(squared - worst, dimension) == pytest.approx(max(log_miss), abs=1e-6)
    assert max(log_miss) <= LOG_TINY < accept + exact_log_upper(squared * 0.999 - worst, dimension)
