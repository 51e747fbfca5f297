"""The functions ψ that a ball around a mean can be measured in, and how each is resampled."""

from __future__ import annotations

import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Array, Bools, Floats, Ints
from ...designs.model import Model
from ...engine.chunk_fit import fit_chunk
from ...engine.ols import OLSFit
from ...engine.reducers import Maximum, Reducer
from ...engine.run import Job, run_one
from ...engine.statistic import Statistic
from ...errors import InputError
from ...kernels.norms import gram_norms, lp_norms, row_norms
from ...kernels.weights import Weights
from ...resampling.resamples import Resamples
from ...sides import Side
from ...statistics.means import CentredMean

_MAX_GRAM = 2048  # samples


class Norm(ABC):
    """Subadditive, positively homogeneous, and at most the ℓp norm in absolute value."""

    p: float
    side = Side("two-sided")
    is_box = False

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def __call__(self, x: Floats) -> float:
        """ψ of a flat vector, whose NaN entries are coordinates that were left out."""

    @abstractmethod
    def resampled(self, fit: OLSFit, means: CentredMean, resamples: Resamples) -> Floats:
        """ψ of each resample's reweighted means."""

    def symmetrised(self) -> Norm:
        """max(ψ(x), ψ(−x))."""
        return self


@dataclass(frozen=True)
class SupNorm(Norm):
    side: Side
    p = math.inf
    is_box = True

    @property
    def name(self) -> str:
        return "sup norm" if self.side.is_two else "one-sided maximum"

    def __call__(self, x: Floats) -> float:
        return float(np.nanmax(self.side.extremeness(x)))

    def resampled(self, fit: OLSFit, means: CentredMean, resamples: Resamples) -> Floats:
        return run_one(fit, Job(means, resamples, Maximum(means.keep)))

    def symmetrised(self) -> Norm:
        return SupNorm(Side("two-sided"))


@dataclass(frozen=True)
class Lp(Norm):
    p: float

    @property
    def name(self) -> str:
        return f"ℓ{self.p:g} norm"

    def __call__(self, x: Floats) -> float:
        return lp_norm(x[~np.isnan(x)], self.p)

    def resampled(self, fit: OLSFit, means: CentredMean, resamples: Resamples) -> Floats:
        chunks = fit.dataset.chunks
        if self.p != 2 or fit.model.n > min(_MAX_GRAM, max(64, chunks.n_columns)):
            return run_one(fit, Job(means, resamples, _LpNorms(self.p)))
        gram = chunks.total(partial(_gram, fit.model, means.scale), means.keep)
        batches = resamples.batches(2**21 // fit.model.n)
        return np.concatenate([gram_norms(gram, Resamples.take(*batch)) for batch in batches])


@dataclass(frozen=True, eq=False)
class Custom(Norm):
    """The user's function of an array in the shape of one sample. Coordinates that were left out are zero."""

    function: Callable[[Floats], float]
    p: float
    shape: tuple[int, ...]
    both_signs: bool = False

    @property
    def name(self) -> str:
        return f"given function (at most the ℓ{self.p:g} norm)"

    def __call__(self, x: Floats) -> float:
        x = np.where(np.isnan(x), 0.0, x)
        bound = lp_norm(x, self.p)
        values = [float(self.function((sign * x).reshape(self.shape))) for sign in (1, -1)[: 1 + self.both_signs]]
        if not all(abs(value) <= bound * (1 + 1e-6) for value in values):
            raise InputError(
                f"`norm` gave {max(values, key=abs):g} for a vector whose ℓ{self.p:g} norm is {bound:g}. It must never "
                "exceed the ℓp norm in absolute value: declare a smaller `p`, or scale the function down."
            )
        return max(values)

    def resampled(self, fit: OLSFit, means: CentredMean, resamples: Resamples) -> Floats:
        return run_one(fit, Job(means, resamples, _CustomNorms(self), batch_limit=2**21 // len(means.keep)))

    def symmetrised(self) -> Norm:
        return replace(self, both_signs=True)

    def check_axioms(self, x: Floats, y: Floats) -> None:
        slack = 1e-6 * (lp_norm(x, self.p) + lp_norm(y, self.p))
        if abs(self(2 * x) - 2 * self(x)) > slack or self(x + y) > self(x) + self(y) + slack:
            raise InputError(
                "`norm` must scale like a length and obey the triangle inequality: ψ(2x) = 2ψ(x) and "
                "ψ(x + y) ≤ ψ(x) + ψ(y). This one doesn't; a sum of squares, for one, needs its square root."
            )


def norm_of(norm: float | Callable[[Floats], float], p: float | None, side: Side, shape: tuple[int, ...]) -> Norm:
    if callable(norm) != (p is not None):
        raise InputError("`p` goes with a function as `norm`, and only with one: declare a p with |ψ(x)| ≤ ‖x‖_p.")
    power = p if callable(norm) else norm
    if not isinstance(power, numbers.Real) or not float(power) >= 1:
        raise InputError(f"`norm` must be inf, a number of at least 1, or a function with such a `p`, not {power!r}.")
    if not callable(norm) and norm == math.inf:
        return SupNorm(side)
    if not side.is_two:
        raise InputError("A one-sided `alternative` is for the maximum over coordinates: use `norm=inf`.")
    return Custom(norm, float(power), shape) if callable(norm) else Lp(float(power))


def lp_norm(x: Floats, p: float) -> float:
    return float(row_norms(np.array(x, np.float64, ndmin=2), p)[0])


def _gram(model: Model, scale: float, chunk: Array, keep: Bools) -> Floats:
    centred = CentredMean(Norm.side, scale, keep).prepare(fit_chunk(model, chunk))
    return centred @ centred.T


@dataclass(frozen=True)
class _LpNorms(Reducer[Floats]):
    p: float

    def reduce(self, statistic: Statistic[Any], state: Floats, weights: Weights, known: Floats | None) -> Floats:
        return lp_norms(state, weights, self.p)

    def merge(self, left: Floats, right: Floats) -> Floats:
        return row_norms(np.column_stack([left, right]), self.p)


@dataclass(frozen=True)
class _CustomNorms(Reducer[Floats]):
    """The user's function sees whole vectors, and runs in the user's own thread."""

    norm: Custom | None

    def part(self, columns: slice | Ints) -> _CustomNorms:
        return _CustomNorms(None)  # the function may not be one that can be sent to Dask workers

    def reduce(self, statistic: Statistic[Any], state: Floats, weights: Weights, known: Floats | None) -> Floats:
        return weights.times(state)

    def merge(self, left: Floats, right: Floats) -> Floats:
        return np.hstack([left, right])

    def collect(self, collected: list[Any], weights: Weights, summary: Floats) -> None:
        assert self.norm is not None
        self.norm.check_axioms(summary[len(summary) // 3], summary[len(summary) // 2])
        collected.append([self.norm(vector) for vector in summary])
