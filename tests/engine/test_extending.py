"""A scheme, a statistic and a container of one's own, added as CONTRIBUTING.md says."""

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
from confregions.engine.reducers import SingleStep, StepDown
from confregions.engine.run import Job, run
from confregions.engine.statistic import Statistic
from confregions.io import containers
from confregions.kernels.intervals import Cover
from confregions.resampling.resamples import Resamples
from confregions.resampling.scheme import ResamplingScheme
from confregions.resampling.sign_flips import SignFlips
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


@dataclasses.dataclass(frozen=True, eq=False)
class SignedRanks(Statistic):
    null: np.ndarray
    per_column = ("null",)

    def prepare(self, fit):
        columns = fit.unit_columns(self.null)
        return np.sign(columns) * stats.rankdata(np.abs(columns), axis=0)

    def values(self, state, weights):
        return np.abs(weights @ state)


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


def test_a_new_statistic_needs_only_its_plain_form():
    y, null, signs = Y[:8, ::2], np.linspace(-1, 0, 1250), all_signs(8)
    ranks = np.sign(y - null) * stats.rankdata(np.abs(y - null), axis=0)
    observed, dataset = np.abs(ranks.sum(axis=0)), Dataset.of(y, 2)
    jobs = [
        Job(SignedRanks(null), Resamples.of(SignFlips(8), 256, 0), kind.of(observed)) for kind in (StepDown, SingleStep)
    ]
    pvalues = run(dataset, model_of(None, dataset), jobs)
    for job, step_down in zip(jobs, (True, False), strict=True):
        np.testing.assert_array_equal(pvalues[job], adjusted_pvalues(observed, np.abs(signs @ ranks), True, step_down))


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
