"""A scheme, a design, a statistic, a method and a container of one's own, added as CONTRIBUTING.md says."""

import dataclasses
import math
import types
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import adjusted_pvalues, all_signs
from scipy import stats

import confregions as cr
from confregions.data.dataset import Dataset
from confregions.designs.model import Design
from confregions.designs.one_sample import model_of
from confregions.engine.chunk_fit import fit_chunk
from confregions.engine.reducers import SingleStep
from confregions.engine.run import Job
from confregions.inference.plan import Plan
from confregions.io import containers
from confregions.kernels.intervals import Cover
from confregions.resampling.resamples import Resamples
from confregions.resampling.scheme import ResamplingScheme
from confregions.sides import Side
from confregions.statistics.means import ResidualsWithMissing
from confregions.statistics.student import StudentT
from confregions.statistics.welch import WelchT

Y = np.random.default_rng(0).standard_normal((12, 2500)) + np.linspace(0, 2, 2500)


@dataclasses.dataclass(frozen=True)
class Spins(ResamplingScheme):
    """Rotations, but with rows of length 7."""

    n: int
    name = "spins"
    size = math.inf
    scale = 1 / 7
    least_alpha = Fraction(0)

    def draw(self, rng, count):
        rows = rng.standard_normal((count, self.n))
        return 7 * rows / np.linalg.norm(rows, axis=1, keepdims=True)


class Spun(Design):
    def model(self, rows):
        return dataclasses.replace(cr.OneSample().model(rows), scheme=Spins(rows.count))


class SignedRanks(cr.Statistic):
    def prepare(self, fit):
        return np.sign(fit.values) * stats.rankdata(np.abs(fit.values), axis=0)

    def values(self, state, weights):
        return weights @ state


class LargestSum(Plan):
    """A method with one job: p-values from the largest resampled sum."""

    def __init__(self, inputs):
        self.inputs = inputs

    def jobs(self):
        statistic = Sums()
        observed = statistic.observed(self.inputs.fitted())
        resamples = Resamples.of(self.inputs.model.scheme, self.inputs.n_resamples, self.inputs.seed)
        self.job = Job(statistic, resamples, SingleStep.of(observed))
        return [self.job]

    def answer(self, resampled):
        return resampled[self.job]


class Sums(cr.Statistic):
    def prepare(self, fit):
        return fit.values

    def values(self, state, weights):
        return weights @ state


def test_a_new_scheme_is_scaled_as_it_says():
    y = np.cumsum(Y, axis=1)  # well correlated, so that the Gaussian cap is idle
    ours, theirs = (cr.analyze(y, design, n_resamples=999, rng=0) for design in (Spun(), cr.OneSample(gaussian=True)))
    np.testing.assert_array_equal(ours.tests.pvalue, theirs.tests.pvalue)
    # The cap of rotations costs a little α.
    assert ours.band.at_level(0.953).critical_value == pytest.approx(theirs.band.critical_value, rel=1e-9)
    assert "999 random spins" in ours.band.methods


@pytest.mark.parametrize("missing", ["name", "size", "scale", "least_alpha", "draw"])
def test_a_scheme_that_leaves_something_unsaid_cant_be_made(missing):
    said = {name: getattr(Spins, name) for name in ("name", "size", "scale", "least_alpha", "draw") if name != missing}
    with pytest.raises(TypeError, match=missing):
        type("Vague", (ResamplingScheme,), said)()


@pytest.mark.parametrize("method", ["step-down", "single-step"])
def test_a_new_statistic_needs_only_its_plain_form(method):
    y = Y[:8, ::2]
    ranks = np.sign(y) * stats.rankdata(np.abs(y), axis=0)
    expected = adjusted_pvalues(np.abs(ranks.sum(axis=0)), np.abs(all_signs(8) @ ranks), True, method == "step-down")
    tests = cr.multiple_test(y, statistic=SignedRanks(), method=method, workers=2)
    np.testing.assert_array_equal(tests.pvalue, expected)
    np.testing.assert_array_equal(tests.statistic, ranks.sum(axis=0))


def test_a_new_method_is_one_plan():
    y = Y[:8, ::100]
    study = cr.Study(y)
    expected = adjusted_pvalues(y.sum(axis=0), all_signs(8) @ y, True, step_down=False)
    np.testing.assert_array_equal(study.answer(LargestSum(study.inputs())), expected)


@given(st.sampled_from(["two-sided", "greater", "less"]), st.integers(0, 99))
def test_every_screened_form_equals_its_plain_form(alternative, seed):
    rng, side, null = np.random.default_rng(seed), Side(alternative), np.asarray(0.1)
    y, keep = rng.standard_normal((12, 300)), rng.permutation(300)[:200]
    model = model_of(cr.TwoSample(np.arange(12) < 5), Dataset.of(y, 1))
    incomplete = dataclasses.replace(model_of(None, Dataset.of(y, 1)), skips_cells=True)
    weights, observed = Resamples.of(model.scheme, 99, seed).take(0, 99), np.sort(rng.uniform(0, 4, 200))
    for statistic, fit in [
        (StudentT(side, null), fit_chunk(model, y)),
        (WelchT(side, null, model.scheme.relabelling()), fit_chunk(model, y)),
        (ResidualsWithMissing(side), fit_chunk(incomplete, np.where(rng.random(y.shape) < 0.1, np.nan, y))),
    ]:
        state = statistic.prepare(fit)
        scores = statistic.values(state, weights.matrix)[:, keep]
        np.testing.assert_allclose(statistic.maxima(state, keep, weights, None), scores.max(axis=1), atol=1e-7)
        screened = statistic.cover(state, keep, observed, weights, None)
        np.testing.assert_array_equal(screened.depth(observed), Cover.of(observed, scores).depth(observed))


def test_a_new_container_is_one_function(monkeypatch):
    def adapt(data, options):
        return Dataset.of(list(data.values()), options.workers) if isinstance(data, dict) else None

    monkeypatch.setattr(containers, "_ADAPTERS", [*containers._ADAPTERS, types.SimpleNamespace(adapt=adapt)])
    np.testing.assert_array_equal(cr.confidence_band(dict(enumerate(Y)), rng=0).low, cr.confidence_band(Y, rng=0).low)
