"""The critical value of a band, by inverting the max-t test. docs/guarantees.md has the proof."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...designs.model import Model
from ...engine.ols import OLSFit
from ...engine.reducers import Maximum, Reducer
from ...engine.run import Job
from ...engine.statistic import Statistic
from ...errors import InputError
from ...kernels.columns import NEARLY_ONE, tangents
from ...kernels.exact import products
from ...kernels.weights import Weights
from ...resampling.resamples import ROUNDING_ALLOWANCE, Resamples
from ...sides import Side
from ...statistics.means import Residuals, ResidualsWithMissing
from ...statistics.weighted import WeightedResiduals
from ...words import at_most, percent
from .bonferroni import bonferroni_t, shared_alpha
from .few_coordinates import MAX_COLUMNS, Arcs


@dataclass(frozen=True, eq=False)
class InvertedTest:
    """What the resamples gave: enough for the critical value at any level."""

    null_distribution: Floats  # τ_b; with missing cells, max_k √n_k · sin(arctan τ_bk)
    arcs: Arcs | None
    resamples: Resamples
    df: Ints  # one number, unless cells are missing
    n_varying: int
    side: Side

    def reaches(self, alpha: Fraction) -> bool:
        """Whether there are enough resamples for this level. Those that come back to ±g, with τ = ∞, bound nothing."""
        n_infinite = int(np.isinf(self.null_distribution).sum())
        return self.resamples.scheme.least_alpha <= alpha and self.resamples.allowed(alpha) >= n_infinite

    def critical_value(self, alpha: Fraction) -> Floats:
        """c = √ν · (the rank rule's threshold of the τ_b), or less by the Gaussian cap or for few coordinates."""
        if self.df.ndim:
            return self._with_missing_cells(alpha)
        cap = np.inf
        if self.resamples.scheme.is_spherical and (shared := shared_alpha(alpha, self.resamples.count)):
            alpha = shared
            cap = max(0.0, bonferroni_t(shared, int(self.df), self.n_varying, self.side.is_two))
        tau = self.resamples.threshold(self.null_distribution, alpha)
        if self.arcs is not None:
            tau = self.arcs.threshold(self.resamples.allowed(alpha), tau)
        return np.asarray(min(cap, np.sqrt(self.df) * tau * ROUNDING_ALLOWANCE))

    def _with_missing_cells(self, alpha: Fraction) -> Floats:
        """c_k = s √((n_k − 1) / (n_k − s²)), which is infinite where s² ≥ n_k."""
        s = self.resamples.threshold(self.null_distribution, alpha) * ROUNDING_ALLOWANCE
        counts = self.df + 1
        finite = (s * s < counts * NEARLY_ONE) & (self.df > 0)
        critical = np.full(len(counts), np.inf)
        critical[finite] = s * np.sqrt(self.df[finite] / (counts[finite] - s * s))
        return critical


def inversion_job(fit: OLSFit, resamples: Resamples, side: Side, added: Floats) -> Job:
    """Its result is the `null_distribution` and `arcs` of an `InvertedTest`."""
    if (weights := fit.dataset.weights) is not None:
        gain = float(weights.max() ** -0.5)
        weighted = WeightedResiduals(side, added, weights=weights.T, gain=gain)
        return Job(weighted, resamples, _OfWeighted(fit.present, gain, None if fit.df.ndim else fit.model.n))
    if fit.model.skips_cells and not fit.model.refits_columns:
        # A constant column has no residual, but missing cells give it a direction g that differs from the others'.
        return Job(ResidualsWithMissing(side, added), resamples, _Maxima(fit.present))
    statistic = Residuals(side, added)
    effect = fit.model.basis[0]
    scale = resamples.scheme.scale
    if side.is_two and 0 < (count := int(fit.varies.sum())) <= MAX_COLUMNS:
        reducer = _TangentsAndArcs(fit.varies, effect, scale, min(2 * resamples.count, 2**20))
        return Job(statistic, resamples, reducer, batch_limit=2**18 // count)
    return Job(statistic, resamples, _Tangents(fit.varies, effect, scale, side))


class _Maxima(Maximum):
    def result(self, collected: list[Floats], resamples: Resamples) -> tuple[Floats, None]:
        return np.concatenate(collected), None


@dataclass(frozen=True, eq=False)
class _OfWeighted(_Maxima):
    gain: float
    n: int | None  # None if cells are missing, since `InvertedTest` then takes the scores as they are

    def result(self, collected: list[Floats], resamples: Resamples) -> tuple[Floats, None]:
        scores = np.concatenate(collected) / self.gain
        if self.n is None:
            return scores, None
        return tangents(scores[:, None] / np.sqrt(self.n), np.zeros(len(scores)))[:, 0], None  # from sines


@dataclass(frozen=True, eq=False)
class _Tangents(_Maxima):
    effect: Floats  # g
    scale: float
    side: Side

    def collect(self, collected: list[Floats], weights: Weights, summary: Floats) -> None:
        """τ_b. The `summary` is max_k |⟨weights_b, e_k⟩|, from `Maximum`, and v_b is the weights times `scale`."""
        a = np.maximum(summary, 0.0) * self.scale
        w = weights.dot(self.effect) * self.scale
        collected.append(tangents(a[:, None], np.abs(w) if self.side.is_two else w)[:, 0])


@dataclass(frozen=True, eq=False)
class _TangentsAndArcs(Reducer[Floats]):
    keep: Bools
    effect: Floats
    scale: float
    most: int
    per_column = ("keep",)

    def reduce(self, statistic: Statistic[Any], state: Floats, weights: Weights, known: Floats | None) -> Floats:
        return products(weights, state, np.flatnonzero(self.keep))

    def merge(self, left: Floats, right: Floats) -> Floats:
        return np.hstack([left, right])

    def collect(self, collected: list[Any], weights: Weights, summary: Floats) -> None:
        a = summary * self.scale
        w = weights.dot(self.effect) * self.scale
        slopes = tangents(np.abs(a), np.abs(w))
        arcs = Arcs.of(a, w, slopes, self.most)
        collected += [slopes.max(axis=1), collected.pop().joined(arcs, self.most) if collected else arcs]

    def result(self, collected: list[Any], resamples: Resamples) -> tuple[Floats, Arcs]:
        return np.concatenate(collected[:-1]), collected[-1]


def require_reachable(model: Model, resamples: Resamples | None, alpha: Fraction, n_contrasts: int = 1) -> None:
    """Refuse a level that the number of samples or resamples can't give, before any computing."""
    if resamples is None:
        return
    if model.scheme.least_alpha * n_contrasts > alpha:
        shared = f" for {n_contrasts} contrasts at once" if n_contrasts > 1 else ""
        raise InputError(
            f"With {model.description}, the highest level that can be guaranteed{shared} is "
            f"{at_most(max(Fraction(0), 1 - model.scheme.least_alpha * n_contrasts))}; {percent(float(1 - alpha))} "
            f"needs {model.scheme.samples_needed(alpha / n_contrasts)}. Lower `confidence_level`, or, if the errors "
            "are Gaussian, say so with `gaussian=True` in the design."
        )
    resamples.require_enough(alpha / n_contrasts)
