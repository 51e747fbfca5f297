"""All that a threshold may look at. Each resampling is done once, when first asked for."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...arrays import Bools, Floats
from ...data.chunks.threads import serial_blas
from ...engine.ols import OLSFit
from ...resampling.resamples import Resamples
from ...resampling.scheme import ResamplingScheme
from ...resampling.sign_flips import SignFlips
from ...statistics.means import CentredMean
from .noise_bounds import NoiseBounds
from .norms import Norm, lp_norm

_MAX_EXACT = 2048  # up to this many samples, C_W comes from an n × n eigenvalue problem


@dataclass(frozen=True, eq=False)
class ResampleSets:
    """The lists of weights, and what depends on them alone. They stay the same through the rounds of a test."""

    flips: Resamples
    weights: Resamples  # for the concentration thresholds

    @classmethod
    def of(cls, weights: ResamplingScheme, n_resamples: int, seed: int) -> ResampleSets:
        return cls(Resamples.of(SignFlips(weights.n), n_resamples, seed), Resamples.of(weights, n_resamples, seed))

    def used_by(self, needs: frozenset[str]) -> Resamples | None:
        """The list to report for a threshold with these needs."""
        if "flips" in needs and ("weights" not in needs or self.weights.enumerated > self.flips.enumerated):
            return self.flips  # the drawn one, so that the seed is reported
        return self.weights if "weights" in needs else None

    @cached_property
    def constants(self) -> Constants:
        with serial_blas():
            return constants_of(self.weights)

    @cached_property
    def sign_means(self) -> Floats:
        """|W̄_b| of the sign flips."""
        n = self.flips.scheme.n
        count = self.flips.count
        step = max(1, 2**23 // n)
        sums = [self.flips.take(at, min(at + step, count)).dot(np.ones(n)) for at in range(0, count, step)]
        return np.asarray(np.abs(np.concatenate(sums)) / n)


@dataclass(frozen=True, eq=False)
class Evidence:
    fit: OLSFit
    norm: Norm
    declared: NoiseBounds
    lists: ResampleSets
    keep: Bools
    _resampled: dict[tuple[Norm, Resamples], Floats] = field(default_factory=dict)

    @property
    def n(self) -> int:
        return self.fit.model.n

    @property
    def n_coordinates(self) -> int:
        return int(self.keep.sum())

    @property
    def sigma_norm(self) -> float:
        """‖σ‖_p."""
        assert self.declared.sigma is not None
        return self._size(self.declared.sigma)

    @property
    def bound(self) -> float:
        """M with ‖Y_i − μ‖_p ≤ M: a symmetric value in [lo, hi] is within (hi − lo)/2 of its mean."""
        assert self.declared.bounds is not None
        return self._size((self.declared.bounds[1] - self.declared.bounds[0]) / 2)

    def flipped(self) -> Floats:
        """ψ(Z_b) for each of `lists.flips`, where Z_W = Σ_i (W_i − W̄) Y_i / n."""
        return self._norms(self.lists.flips)

    def reweighted(self) -> Floats:
        """The same for each of `lists.weights`."""
        return self._norms(self.lists.weights)

    def symmetrised(self) -> Evidence:
        return replace(self, norm=self.norm.symmetrised())

    def among(self, keep: Bools) -> Evidence:
        return replace(self, keep=keep, _resampled={})

    def _size(self, values: Floats) -> float:
        return lp_norm(np.broadcast_to(values, self.keep.shape)[self.keep], self.norm.p)

    def _norms(self, resamples: Resamples) -> Floats:
        key = (self.norm, resamples)
        if key not in self._resampled:
            varying = self.keep & self.fit.varies
            scale = float(self.fit.effects.residual_norm[self.keep].max()) or 1.0
            norms = self.norm.resampled(self.fit, CentredMean(self.norm.side, scale, varying), resamples)
            if self.norm.is_box and (varying != self.keep).any():  # a constant column is zero once centred
                norms = np.maximum(norms, 0.0)
            self._resampled[key] = norms * (scale * resamples.scheme.scale / math.sqrt(self.n))
        return self._resampled[key]


@dataclass(frozen=True, eq=False)
class Constants:
    """The constants of the concentration theorems, for any fixed list of weight vectors, drawn or complete.

    Here d_j is the j-th weight vector minus its mean.
    """

    b: float  # B_W = mean_j ‖d_j‖ / √n
    c: float  # C_W² = λ_max(mean_j d_j d_jᵀ), or for many samples a bound on it
    sizes: Floats  # a_i = mean_j |d_ji|


def constants_of(resamples: Resamples) -> Constants:
    n = resamples.scheme.n
    count = resamples.count
    lengths = 0.0
    sizes = np.zeros(n)
    largest_eigenvalue = 0.0
    moments = np.zeros((n, n)) if n <= _MAX_EXACT else None
    step = min(2**14, max(1, 2**21 // n))
    for start in range(0, count, step):
        d = resamples.take(start, min(start + step, count)).matrix * (resamples.scheme.scale * math.sqrt(n))
        d -= d.mean(axis=1, keepdims=True)
        lengths += float(np.linalg.norm(d, axis=1).sum())
        sizes += np.abs(d).sum(axis=0)
        if moments is None:
            # By Weyl's inequality, λ_max of a sum is at most the sum of the λ_max.
            largest_eigenvalue += np.linalg.eigvalsh(d @ d.T)[-1]
        else:
            moments += d.T @ d
    if moments is not None:
        largest_eigenvalue = np.linalg.eigvalsh(moments)[-1]
    return Constants(lengths / count / math.sqrt(n), math.sqrt(max(largest_eigenvalue, 0.0) / count), sizes / count)
