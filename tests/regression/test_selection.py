import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats

import confregions as cr
from confregions.signal.regression import subsets


def fitted(X, y, subset, intercept=True):
    matrix = np.column_stack([np.ones((len(X), int(intercept))), X[:, list(subset)]])
    return matrix @ np.linalg.lstsq(matrix, y, rcond=1e-10)[0]


def problem(n, p, seed=0, slopes=(3, -2, 0.4)):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    return X, 5 + X[:, : len(slopes)] @ slopes + rng.normal(size=n)


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from([7, 30]), st.integers(1, 8), st.booleans(), st.booleans())
def test_best_subsets_match_brute_force(seed, n, p, intercept, dependent):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) @ rng.normal(size=(p, p))
    if dependent and p > 3:
        X[:, 0], X[:, 3] = X[:, 1] - X[:, 2], 7.0
    y = X @ rng.normal(size=p) + rng.normal(size=n)
    ball = cr.select_variables(X, y, sigma=1e-3, intercept=intercept)
    assert ball.exact
    for model, subset in zip(ball.models[:-1], ball.subsets, strict=False):
        every = itertools.combinations(range(p), len(subset))
        assert model.rss == pytest.approx(min(np.sum((y - fitted(X, y, s, intercept)) ** 2) for s in every), abs=1e-8)
        assert ball.center_of(model) == pytest.approx(fitted(X, y, subset, intercept), abs=1e-7)


def test_branch_and_bound_finds_the_pair_that_greedy_search_misses(monkeypatch):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(200, 30))
    X[:, 1] = X[:, 0] + 0.01 * X[:, 1]
    y = 300 * (X[:, 0] - X[:, 1]) + rng.normal(size=200)
    ball = cr.select_variables(X, y, sigma=1)
    assert (ball.exact, ball.selected.tolist()) == (True, [0, 1])
    monkeypatch.setattr(subsets, "_MOST_NODES", 0)
    hurried = cr.select_variables(X, y, sigma=1)
    assert (hurried.exact, hurried.subsets[2] == (0, 1)) == (False, False)


def test_no_single_swap_improves_a_greedy_subset():
    X, y = problem(40, 45, slopes=[0.5] * 8)
    ball = cr.select_variables(X, y, sigma=1, max_size=4)
    assert not ball.exact
    for model, subset in zip(ball.models[1:5], ball.subsets[1:5], strict=True):
        swaps = [{*subset, new} - {out} for out in subset for new in range(45) if new not in subset]
        assert model.rss <= min(np.sum((y - fitted(X, y, swap)) ** 2) for swap in swaps) + 1e-5


def test_weights_count_every_subset_and_more_variables_than_rows_work():
    X, y = problem(300, 2000, slopes=(3, -2, 2))
    ball = cr.select_variables(X, y, sigma=1, max_size=5)
    assert ball.selected.tolist() == [0, 1, 2]
    assert ball.radius < ball.trivial_radius
    assert ball.model.log_weight == pytest.approx(math.log(0.05 / (2 * 5 * math.comb(2000, 3))))
    counts = [math.comb(2000, len(subset)) for subset in ball.subsets]
    assert sum(count * math.exp(m.log_weight) for count, m in zip(counts, ball.models, strict=True)) == pytest.approx(
        0.05
    )


@pytest.mark.parametrize(("n", "p", "size"), [(200, 5, 3), (200, 10, 3), (200, 10, 10), (1000, 25, 12), (100, 8, 0)])
def test_a_clear_subset_is_selected_even_where_all_variables_give_a_smaller_ball(n, p, size):
    balls = [cr.select_variables(*problem(n, p, seed, slopes=[2] * size), sigma=1) for seed in range(20)]
    assert sum(ball.selected.tolist() == list(range(size)) for ball in balls) >= 18


def test_weights_of_all_subsets_add_up_to_the_error_probability_with_none_to_spare():
    ball = cr.select_variables(*problem(200, 10), sigma=1)
    weights = np.exp(ball.model_table().log_weight)
    every = [s for size in range(11) for s in itertools.combinations(range(10), size)]
    assert sum(weights[len(s)] for s in every) + weights[11] == pytest.approx(0.05)


@pytest.mark.parametrize("method", ["residual", "baraud"])
@pytest.mark.parametrize(("n", "p"), [(20, 4), (30, 6), (40, 5), (60, 10)])
def test_the_verdict_on_the_trivial_ball_agrees_with_the_table(n, p, method):
    for seed in range(6):
        ball = cr.select_variables(*problem(n, p, seed), sigma=1, method=method)
        table = ball.model_table().set_index("family").radius
        bar = table["no smoothing"] if ball.model is ball.models[-1] else math.sqrt(stats.chi2.isf(0.05, n))
        assert ("No subset beats" in ball.verdict) == (table["best subsets"].min() >= bar)


def test_unknown_sigma_gives_the_smallest_subset_in_the_f_ball():
    X, y = problem(50, 6)
    ball, full = cr.select_variables(X, y), fitted(X, y, range(6))
    reach = math.sqrt(7 * np.sum((y - full) ** 2) / 43 * stats.f.isf(0.05, 7, 43))
    every = [s for size in range(7) for s in itertools.combinations(range(6), size)]
    assert ball.selected.size == min(len(s) for s in every if np.linalg.norm(fitted(X, y, s) - full) <= reach)
    assert ball.models[-1].radius == pytest.approx(reach)
    assert ball.radius == pytest.approx(reach + np.linalg.norm(ball.center - full))
    assert ball.needed.tolist() == [
        j for j in range(6) if np.linalg.norm(fitted(X, y, {*range(6)} - {j}) - full) > reach
    ]
    assert ball.needed.size


@pytest.mark.parametrize("sigma", [None, 1.0, np.linspace(0.9, 1.1, 200)], ids=["unknown", "one", "each"])
def test_coefficients_give_the_center_in_any_units_and_names_carry_through(sigma):
    X, y = problem(200, 4, slopes=(3, -2))
    frame = pd.DataFrame(X * [1e-150, 1e150, 1, 1], columns=["tiny", "$huge$", "c", "d"])
    ball = cr.select_variables(frame, y, sigma=sigma)
    assert ball.intercept + frame.to_numpy() @ ball.coefficients == pytest.approx(ball.center)
    assert ball.needed_names == ["tiny", "$huge$"]
    assert ball.to_frame().query("selected").index.tolist() == ball.selected_names
    assert ball.model_table().variables[2] == "tiny, $huge$"
    assert f"intercept {ball.intercept:.4g}, tiny {ball.coefficients[0]:.4g}" in repr(ball)
    assert len(ball.fitted_frame()) == 200
    assert ball.plot(Figure().add_subplot()).lines


@pytest.mark.parametrize("sigma", [None, 1.0])
def test_a_variable_with_a_stand_in_is_never_needed(sigma):
    X, y = problem(200, 4, slopes=(30, -20))
    X = np.column_stack([X, 1e6 + 3 * X[:, 0] - X[:, 2], np.ones(200)])
    ball = cr.select_variables(X, y, sigma=sigma)
    assert ball.needed.tolist() == [1]
    assert next(model for model in ball.models if model.family == "all variables").dimension == 5


def test_a_single_variable_is_reported_in_the_singular():
    assert cr.select_variables(*problem(50, 1, slopes=[3])).verdict == "Selected 1 of 1 variable: x0."


def test_it_says_so_when_no_subset_beats_the_trivial_ball():
    X, _ = problem(30, 100)
    y = 10 * np.random.default_rng(2).normal(size=30)
    ball = cr.select_variables(X, y, sigma=1)
    assert "No subset beats the trivial ball" in repr(ball)
    assert (ball.selected.size, ball.needed.size, np.isnan(ball.coefficients).all()) == (0, 0, True)
    assert ball.center == pytest.approx(y)


def test_the_papers_method_selects_among_accepted_subsets():
    X, y = problem(200, 6, slopes=(3, -2))
    ball = cr.select_variables(X, y, sigma=1, sigma_tolerance=0, method="baraud", fit_level=0.05)
    assert (ball.selected.tolist(), ball.models[1].radius) == ([0, 1], math.inf)
    assert ball.radius == pytest.approx(
        cr.baraud_radius(200, 3, fit_level=0.05, weight=0.05 / (2 * 5 * math.comb(6, 2)))
    )
