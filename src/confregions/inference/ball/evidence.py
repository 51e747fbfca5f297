"""All that a threshold may look at. Each resampling is done once, when first asked for."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...arrays import Bools, Floats
from ...data.chunks.threads import serial_blas
from ...engine.ols import OLSFit
from ...resampling.constants import Constants, constants_of
from ...resampling.resamples import Resamples
from ...resampling.scheme import ResamplingScheme
from ...resampling.sign_flips import SignFlips
from ...statistics.means import CentredMean
from .noise_bounds import NoiseBounds
from .norms import Norm, lp_norm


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
