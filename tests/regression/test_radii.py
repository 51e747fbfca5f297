import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import confregions as cr
from confregions.signal.regression.squared_radius import lower_squared, residual_squared, split_weight, upper_squared


def test_table_one_to_the_printed_digits():
    models = [(2 ** (k + 1) + 1, 0.1 / 2**k) for k in range(1, 9)] + [(1000, 0.1 / 2**8)]
    squared = [cr.baraud_radius(1000, d, fit_level=0.2, weight=w) ** 2 / 1000 for d, w in models]
    assert np.round(squared, 3).tolist() == [0.118, 0.136, 0.155, 0.181, 0.222, 0.293, 0.425, 0.681, 1.157]


def worst_miss(squared, n, dimension, alpha, eta):
    """The paper's (21), on a grid of variances and biases."""
    variance = np.linspace(1 - eta, 1, 41 if eta else 1)[:, None]
    bias = squared * np.r_[0, np.geomspace(1e-6, 0.01, 50), np.linspace(0.01, 1, 600)]
    accept = stats.ncx2.cdf(stats.chi2.isf(alpha, n - dimension) / variance, n - dimension, bias / variance)
    miss = stats.chi2.sf((squared - bias) / variance, dimension) if dimension else bias >= squared
    return np.max(accept * miss)


@pytest.mark.parametrize("eta", [0, 0.04, 0.6])
@pytest.mark.parametrize(("n", "dimension"), [(2, 1), (10, 0), (10, 9), (40, 5), (300, 150), (300, 297)])
@pytest.mark.parametrize(("alpha", "weight"), [(0.2, 0.05), (0.01, 1e-6)])
def test_paper_radius_is_the_least_that_keeps_the_level_on_a_scipy_grid(n, dimension, alpha, weight, eta):
    squared = cr.baraud_radius(n, dimension, fit_level=alpha, weight=weight, eta=eta) ** 2
    assert (
        worst_miss(squared, n, dimension, alpha, eta) <= weight < worst_miss(0.999 * squared, n, dimension, alpha, eta)
    )


def residual_on_a_grid(n, dimension, rss, weight, low):
    dof = n - dimension
    bias_weight = weight * dof**0.5 / (dof**0.5 + dimension**0.5)
    noise = stats.chi2.isf(weight - bias_weight, dimension) if dimension else 0

    def bias(r, p):
        return optimize.brentq(lambda z: stats.ncx2.cdf(r, dof, z) - p, 0, 9 * r + 99)

    least = bias(stats.chi2.median(dof), max(bias_weight, 0.05))

    def squared(variance):
        return variance * (noise + max(least, bias(max(rss / variance, stats.chi2.ppf(0.1, dof)), bias_weight)))

    values = [squared(variance) for variance in np.linspace(low, 1, 25 if low < 1 else 1)]
    return max(values), int(np.argmax(values))


@pytest.mark.parametrize(
    ("n", "dimension", "rss", "weight", "low"),
    [
        (1000, 5, 1020, 0.05, 1),
        (1000, 5, 900, 0.05, 1),
        (1000, 5, 900, 1e-4, 0.9),
        (1000, 0, 4000, 1e-3, 0.5),
        (30, 28, 3, 0.01, 0.2),
        (50, 10, 10, 1e-5, 0.1),
    ],
)
def test_residual_radius_matches_scipy_on_a_grid_and_errs_upward(n, dimension, rss, weight, low):
    (squared,) = residual_squared(n, np.array([dimension]), np.array([float(rss)]), np.log([weight]), low)
    assert 1 <= squared / residual_on_a_grid(n, dimension, rss, weight, low)[0] < 1.001


@pytest.mark.parametrize("low", [1, 0.9])
@pytest.mark.parametrize("quantile", [0.001, 0.07, 0.3, 0.9])
@pytest.mark.parametrize(("n", "dimension"), [(1000, 0), (1000, 5), (12, 9)])
def test_a_higher_level_never_gives_a_smaller_residual_ball(n, dimension, quantile, low):
    log_weight = np.log(np.geomspace(0.9, 1e-6, 80))
    rss = np.full(80, stats.chi2.ppf(quantile, n - dimension))
    assert np.all(np.diff(residual_squared(n, np.full(80, dimension), rss, log_weight, low)) > -1e-9)


@pytest.mark.parametrize("weight", [0.7, 0.3, 0.05, 0.003])
@pytest.mark.parametrize(("n", "dimension"), [(3, 1), (40, 0), (40, 1), (400, 30)])
def test_the_residual_ball_misses_at_most_its_weight_by_integration_over_the_residual(n, dimension, weight):
    edges = np.r_[np.linspace(0, weight, 100), np.linspace(weight, 1, 100)[1:]]
    for z in (0.5, 4, 30, 300, 1e4):
        rss = stats.ncx2.ppf(edges[:-1], n - dimension, z)  # the least of each cell, so the sum errs upward
        room = residual_squared(n, np.full(rss.size, dimension), rss, np.full(rss.size, math.log(weight)), 1) - z
        miss = np.diff(edges) @ (stats.chi2.sf(room, dimension) if dimension else room < 0)
        assert miss <= weight * (1 + 1e-6)
    assert miss > 0.4 * weight  # far from the model there is little slack for a fault to hide in


def test_a_supremum_inside_the_variance_range_is_found():
    expected, where = residual_on_a_grid(200, 10, 400, 1e-3, 0.1)
    assert 0 < where < 24
    assert 1 <= residual_squared(200, np.array([10]), np.array([400.0]), np.log([1e-3]), 0.1)[0] / expected < 1.001


@given(
    st.sampled_from([2, 10, 1000, 10**6]),
    st.floats(0, 1),
    st.floats(0.01, 0.5),
    st.one_of(st.floats(-10, -3), st.floats(-2303, -10)),
    st.sampled_from([0, 0.04, 0.3]),
)
def test_radii_lie_between_the_bounds_of_the_theory(n, fraction, alpha, log_weight, eta):
    dimension = round(n * fraction)
    lower = lower_squared(n, dimension, alpha, 0.05, eta)
    squared = cr.baraud_radius(n, dimension, fit_level=alpha, log_weight=log_weight, eta=eta) ** 2
    assert lower <= squared <= upper_squared(n, dimension, alpha, log_weight, eta)

    model = np.array([dimension]), np.array([log_weight])
    rss = stats.chi2.isf(alpha, n - dimension) if dimension < n else 0.0
    (squared,) = residual_squared(n, model[0], np.array([rss]), model[1], 1 - eta)
    assert lower <= squared <= upper_squared(n, dimension, alpha, np.min(split_weight(n, *model)), eta)


def test_the_upper_bound_is_the_papers_up_to_half_the_dimension():
    l_model, l_alpha = 7.0, math.log(5)
    paper = 2 * 90 * 0.1 + 10 + 2 * 90**0.5 * (3 * l_model**0.5 + 2 * l_alpha**0.5) + 10 * l_model + 4 * l_alpha
    assert upper_squared(100, 10, 0.2, -l_model, 0.1) == pytest.approx(paper)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dimension": 11, "weight": 0.1}, "can't exceed"),
        ({"dimension": 1}, "either `weight` or `log_weight`"),
        ({"dimension": 1, "weight": 1e-1000}, "underflow"),
        ({"dimension": 1, "log_weight": 3.0}, "negative"),
        ({"dimension": 1, "weight": 0.5, "fit_level": 0.5}, "less than 1"),
        ({"dimension": 1, "weight": 0.1, "eta": 1}, "`eta`"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(cr.InputError, match=message):
        cr.baraud_radius(10, **options)
