"""The default, which chooses a model of the noise from the data."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, signal, stats

import confregions as cr

N = 160
T = np.arange(N)
STEP = 1.0 * (T >= 70)


def autoregressive(rng, correlation):
    return signal.lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], rng.normal(size=N + 50))[50:]


KINDS = {
    "t3": lambda rng: 2.5 * STEP + rng.standard_t(3, N),
    "spread": lambda rng: 5 * STEP + rng.normal(size=N) * np.where(T < 100, 1, 4),
    "counts": lambda rng: rng.poisson(0.5 + 2 * STEP),
    "correlated": lambda rng: 6 * STEP + autoregressive(rng, 0.7),
    "glitch": lambda rng: 1.5 * STEP + rng.normal(size=N) + rng.uniform(5, 30) * (rng.integers(N) == T),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_step_is_found_in_real_noise_and_nothing_else(kind):
    rng, false, found = np.random.default_rng(0), 0, 0
    for _ in range(30):
        changes = cr.signal_band(KINDS[kind](rng), rng=rng).changes
        right = (changes["start"] < 70) & (changes["stop"] > 70) & (changes["direction"] > 0)
        false, found = false + (not right.all()), found + right.any()
    assert stats.binomtest(false, 30, 0.05, alternative="greater").pvalue > 0.01
    assert found >= 27


def test_the_largest_values_of_a_burst_count_toward_its_error_bars():
    rng = np.random.default_rng(0)
    spread = np.where((T[:100] >= 30) & (T[:100] < 40), 12, 1)
    false = sum(not cr.signal_band(rng.normal(0, spread), rng=0).changes.empty for _ in range(60))
    assert stats.binomtest(false, 60, 0.05, alternative="greater").pvalue > 0.01


def test_the_result_says_what_was_chosen_and_what_is_approximate():
    rng = np.random.default_rng(1)
    for y, noise, words in [
        (rng.normal(size=600), "gaussian", "independent and Gaussian"),
        (rng.normal(1000, 3, size=600).round(), "gaussian", "independent and Gaussian"),
        (rng.normal(size=600) * np.repeat([1, 4], 300), "gaussian", "error bars from the data"),
        (rng.poisson(3, 600), "counts", "Poisson"),
        (rng.standard_cauchy(600), "any", "median"),
    ]:
        band = cr.signal_band(y, rng=0)
        assert (band.noise, words in band.guarantee, "Why" in band.facts()) == (noise, True, True)
        assert "approximate: the choice of this model" in band.guarantee
    assert "approximate" not in cr.signal_band(y, noise="any", correlation=0).guarantee


@pytest.mark.parametrize("counted", [False, True])
def test_a_glitch_is_set_aside_and_a_narrow_peak_is_not(counted):
    rng, f = np.random.default_rng(2), 9 + 100 * np.exp(-((T - 40.3) ** 2) / 2)
    y = rng.poisson(f) if counted else rng.normal(f)
    y[120] = 10**8
    band = cr.signal_band(y[::-1], x=T[::-1], rng=0)
    assert (band.glitches.tolist(), band.peaks["x"].tolist()) == ([N - 1 - 120], [40])
    assert "Glitches" in [text.get_text() for text in band.plot().get_legend().texts]
    assert cr.signal_band(y, rng=0, noise="gaussian").peaks["x"].iloc[-1] == 120


def test_narrow_lines_and_faint_steps_are_found_where_the_spread_changes():
    x = np.arange(1200)
    f = 0.7 * (x > 200) + 60 * np.exp(-((x - 900) ** 2) / 4)
    band = cr.signal_band(np.random.default_rng(3).normal(f, np.where(x < 500, 1, 5)), rng=0)
    assert (band.changes["direction"].tolist()[0], band.changes["stop"][0] < 500) == (1, True)
    assert band.peaks["x"].tolist() == pytest.approx([900], abs=2)
    assert np.median(band.sigma[600:]) / np.median(band.sigma[:400]) == pytest.approx(5, rel=0.2)


def test_counts_that_vary_too_much_are_widened_for():
    band = cr.signal_band(np.random.default_rng(4).negative_binomial(20, 0.25, 2000), noise="counts")
    assert (band.changes.empty, band.model.dispersion) == (True, pytest.approx(4, rel=0.15))


NOISE = np.random.default_rng(5).normal(size=1000)


@pytest.mark.parametrize(
    "y",
    [
        ndimage.gaussian_filter1d(NOISE, 2),
        ndimage.gaussian_filter1d(NOISE, 6),
        ndimage.gaussian_filter1d(NOISE, 3).round(3),
        ndimage.uniform_filter1d(NOISE, 5),
        np.interp(np.arange(1000) / 7, np.arange(1000), NOISE).astype("float32"),
        np.repeat(NOISE[:100], 10),
    ],
    ids=["filtered", "wide", "rounded", "averaged", "interpolated", "held"],
)
def test_smoothed_noise_needs_its_size_or_its_correlation(y):
    with pytest.raises(cr.InputError, match=r"smooth down to its finest scale.*`sigma`.*`correlation`"):
        cr.signal_band(y)
    for options in ({"sigma": y.std()}, {"correlation": np.corrcoef(y[1:], y[:-1])[0, 1]}):
        assert cr.signal_band(y, rng=0, **options).changes.empty


@pytest.mark.parametrize(
    "f",
    [
        1e5 * np.sin(np.arange(1000) / 40),
        20 * np.sin(np.arange(1000) * 1.57),
        1e3 * (np.arange(1000) // 90 % 2),
        500 * np.exp(-((np.arange(1000) % 70 - 30) ** 2) / 8),
    ],
    ids=["slow", "fast", "steps", "lines"],
)
def test_a_strong_signal_is_not_taken_for_smoothed_or_wild_noise(f):
    for y in (f + NOISE, (f + NOISE).round(), np.maximum(f + NOISE, 0)):
        assert cr.signal_band(y, rng=0).noise == "gaussian"


@given(
    st.lists(st.sampled_from([0, 0, 1, 2, 7, 10**6]), min_size=1, max_size=70),
    st.sampled_from(["auto", "gaussian", "any", "counts"]),
    st.sampled_from([1, 3]),
)
def test_awkward_values_give_a_whole_result_or_a_refusal(values, noise, repeats):
    try:
        band = cr.signal_band(values, x=np.arange(len(values)) // repeats, rng=0, noise=noise)
    except cr.InputError:
        return
    table = band.windows
    assert ((table["low"] <= table["estimate"]) & (table["estimate"] <= table["high"])).all()
    assert (band.troughs["prominence"] >= 0).all()
    assert (band.above(0.5)["low"] > 0.5).all()
    assert np.isfinite(band.fit).all()
    assert "nan" not in f"{band} {band.methods}"
