"""Mean balls: the slides' constants and thresholds against plain formulas, and their coverage."""

import math

import numpy as np
import pytest
import reference
from scipy import stats

import confregions as cr
from confregions.inference.ball import evidence
from confregions.resampling.resamples import Resamples
from confregions.resampling.weights import Efron, HoldOut, LeaveOneOut, Rademacher, VFold

T = cr.thresholds
Y = np.clip(reference.error_matrix("gaussian", 20, 70), -3, 3) + 1
NORMS = {
    "sup": ({}, lambda z: np.abs(z).max(-1), math.inf),
    "greater": ({"alternative": "greater"}, lambda z: z.max(-1), math.inf),
    "less": ({"alternative": "less"}, lambda z: (-z).max(-1), math.inf),
    "l1": ({"norm": 1}, lambda z: np.abs(z).sum(-1), 1),
    "l2": ({"norm": 2}, lambda z: np.linalg.norm(z, axis=-1), 2),
    "l2.5": ({"norm": 2.5}, lambda z: np.linalg.norm(z, 2.5, axis=-1), 2.5),
    "own": ({"norm": lambda x: np.linalg.norm(x.clip(0)), "p": 2}, lambda z: np.linalg.norm(z.clip(0), axis=-1), 2),
}


def rademacher_b(n):
    return stats.binom(n, 0.5).expect(lambda k: np.sqrt(1 - (2 * k / n - 1) ** 2))


@pytest.mark.parametrize(
    ("scheme", "n", "b", "c"),
    [
        (Rademacher(), 10, rademacher_b(10), 1),
        (HoldOut(4), 12, math.sqrt(2), math.sqrt(12 / 11 * 2)),
        (HoldOut(), 12, 1, math.sqrt(12 / 11)),
        (LeaveOneOut(), 12, 11**-0.5, math.sqrt(12) / 11),
        (VFold(4), 12, 3**-0.5, math.sqrt(12) / 3),
        (Efron(), 2, 0.5, 1),
    ],
)
def test_table_of_constants(scheme, n, b, c):
    resamples = Resamples.of(scheme.resampling(n), 9999, 0)
    found = evidence.constants_of(resamples)
    assert resamples.enumerated
    assert (found.b, found.c) == pytest.approx((b, c))


def test_efron_constants_and_drawn_lists(monkeypatch):
    complete = evidence.constants_of(Resamples.of(Efron().resampling(5), 9999, 0))
    assert 0.8 < complete.b < 1
    assert complete.c == pytest.approx(1)
    drawn = Resamples.of(Rademacher().resampling(400), 400, 0)
    exact = evidence.constants_of(drawn).c
    assert exact == pytest.approx(2, abs=0.1)
    monkeypatch.setattr(evidence, "_MAX_EXACT", 10)
    assert evidence.constants_of(drawn).c == pytest.approx(exact)  # one batch, so the bound is attained


@pytest.mark.parametrize("norm", NORMS)
def test_thresholds_equal_their_formulas(norm):
    options, psi, p = NORMS[norm]
    sigma, n = np.linspace(1, 2, 70), 20

    def radius(method, **declared):
        return cr.mean_ball(Y, method=method, n_resamples=999, rng=0, **declared, **options).radius

    signs = reference.drawn(cr.mean_ball(Y, n_resamples=999, rng=0))
    d, means = signs - signs.mean(1, keepdims=True), np.abs(signs.mean(1))
    z, size = d @ Y / n, np.linalg.norm(sigma, p)
    b, c = np.linalg.norm(d, axis=1).mean() / n**0.5, np.linalg.norm(d, 2) / 999**0.5
    a, tails = np.abs(d).mean(0), 70 if "alternative" in options else 140

    def inversion(level):
        return reference.rank_threshold(np.maximum(psi(z), psi(-z)) / (1 - means), level, False)

    def bonferroni(alpha, tails=tails):
        return size * stats.norm.isf(alpha / tails) / n**0.5

    def concentration(first, second):
        return psi(z).mean() / b + size * (stats.norm.isf(first) / n**0.5 + stats.norm.isf(second) * c / (n * b))

    def quantile(f):  # ⌊0.045 · 1000⌋ − 1 = 44 = 40 + 4
        return np.sort(psi(z))[-41] + np.sort(means)[-5] * f

    bounded = psi(z).mean() / a.mean() + 2 * 3 * 70 ** (1 / p) / n * math.sqrt(
        ((1 + a / a.mean()) ** 2).sum() * math.log(20) / 2
    )
    assert radius("inversion") == pytest.approx(inversion(0.95), rel=1e-9)
    assert radius("bonferroni", sigma=sigma) == pytest.approx(bonferroni(0.05))
    assert radius("concentration", sigma=sigma) == pytest.approx(concentration(0.025, 0.025))
    assert radius("concentration", bounds=(-2, 4)) == pytest.approx(bounded)
    assert radius("concentration+bonferroni", sigma=sigma) == pytest.approx(
        min(bonferroni(0.045), concentration(0.0225, 0.0025))
    )
    assert radius("quantile+bonferroni", sigma=sigma) == pytest.approx(quantile(bonferroni(0.005, 140)))
    assert radius("quantile+inversion") == pytest.approx(quantile(inversion(0.995)))
    assert radius(T.Quantile(T.Deterministic(lambda alpha: 1 / alpha))) == pytest.approx(quantile(200))


def test_quantiles_iterate():
    options = {"sigma": 1.5, "n_resamples": 9999, "rng": 0}
    inner = cr.mean_ball(Y, method=T.Quantile(T.Bonferroni()), confidence_level=0.995, **options).radius
    twice = cr.mean_ball(Y, method=T.Quantile(T.Quantile(T.Bonferroni())), **options)
    assert twice.radius == pytest.approx(
        cr.mean_ball(Y, method=T.Quantile(T.Deterministic(lambda _: inner)), **options).radius
    )
    assert "quantile + quantile + Bonferroni" in twice.methods


def test_unequal_folds_equal_the_formula():
    folds = np.repeat(list("abc"), [3, 7, 10])
    d = np.array([(folds != fold) / (folds != fold).mean() - 1 for fold in "abc"])
    b, c = np.linalg.norm(d, axis=1).mean() / 20**0.5, np.linalg.norm(d, 2) / 3**0.5
    expected = np.abs(d @ Y / 20).max(1).mean() / b + 1.5 * stats.norm.isf(0.025) * (c / (20 * b) + 20**-0.5)
    assert cr.mean_ball(Y, method="concentration", sigma=1.5, weights=VFold(folds)).radius == pytest.approx(expected)


def test_l2_is_the_same_with_and_without_the_gram_matrix():
    tall = reference.error_matrix("gaussian", 80, 5)
    padded = np.hstack([tall, np.zeros((80, 100))])
    assert cr.mean_ball(tall, norm=2, rng=0).radius == pytest.approx(cr.mean_ball(padded, norm=2, rng=0).radius)


@pytest.mark.parametrize("norm", ["sup", "l1", "l2", "own"])
@pytest.mark.parametrize("scale", [1e-170, 1e170])
def test_radius_follows_scale_and_ignores_shift_and_missing_columns(norm, scale):
    options = {"norm": lambda x: x.max(), "p": math.inf} if norm == "own" else NORMS[norm][0]
    moved = np.column_stack([(Y + 100) * scale, np.full(20, np.nan)])
    ball, plain = (cr.mean_ball(y, n_resamples=199, rng=0, **options) for y in (moved, Y))
    assert ball.radius / scale == pytest.approx(plain.radius)
    assert ball.contains(101 * scale)
    assert not ball.contains(99 * scale)


@pytest.mark.parametrize("kind", ["heavy", "two-point"])
@pytest.mark.parametrize("norm", ["sup", "greater", "l2"])
@pytest.mark.parametrize("method", ["inversion", T.Quantile(share=0.5), T.Quantile(T.Quantile(share=0.5), share=0.5)])
def test_symmetric_thresholds_over_all_sign_flips(kind, norm, method):
    errors, options = reference.error_matrix(kind, 7, 3), {"method": method, "confidence_level": 0.8, **NORMS[norm][0]}
    assert (
        np.mean([not cr.mean_ball(1 + s[:, None] * errors, **options).contains(1) for s in reference.all_signs(7)])
        <= 0.2
    )


@pytest.mark.parametrize("method", ["concentration", "quantile+concentration"])
def test_bounded_thresholds_over_all_two_point_samples(method):
    options = {"method": method, "bounds": (-1, 1), "confidence_level": 0.6}
    assert np.mean([not cr.mean_ball(signs, **options).contains(0) for signs in reference.all_signs(8)]) <= 0.4


@pytest.mark.parametrize(
    ("method", "weights"),
    [
        *((method, "rademacher") for method in ("bonferroni", "quantile+bonferroni", "quantile+concentration")),
        *(("concentration", weights) for weights in ("rademacher", "efron", "hold-out", "leave-one-out", "v-fold")),
        ("concentration+bonferroni", "efron"),
    ],
)
def test_gaussian_thresholds_by_simulation(method, weights):
    options = {"method": method, "weights": weights, "sigma": 1.06, "confidence_level": 0.7, "n_resamples": 99}
    kinds = ("smooth", "gaussian")
    hits = [
        cr.mean_ball(reference.error_matrix(kinds[s % 2], 15, 8, s), rng=s, **options).contains(0) for s in range(200)
    ]
    reference.assert_covers(hits, 0.7)


def test_torus_fields_have_unit_variance_and_the_filters_correlation():
    fields = cr.torus_fields(400, (32, 48), width=3, rng=0)
    assert fields.var() == pytest.approx(1, abs=0.03)
    for lag in (2, 5):
        assert (fields * np.roll(fields, lag, axis=2)).mean() == pytest.approx(math.exp(-(lag**2) / 18), abs=0.03)
    assert (fields[:, 0] * fields[:, -1]).mean() == pytest.approx(math.exp(-1 / 18), abs=0.06)


@pytest.mark.parametrize(("width", "expected"), [(2, [6.05, 4.69, 5.03, 4.69]), (30, [4.23, 4.32, 3.72, 3.27])])
def test_slides_setting_matches_an_independent_run(width, expected):
    fields = cr.torus_fields(1000, width=width, rng=1)
    methods = ("concentration", "concentration+bonferroni", "quantile+bonferroni", "inversion")
    radii = [cr.mean_ball(fields, method=method, sigma=1, n_resamples=999, rng=0).radius for method in methods]
    np.testing.assert_allclose(np.multiply(radii, 1000**0.5), expected, atol=0.1)
