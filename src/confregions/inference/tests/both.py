"""The step-downs of the moderated and of the classical statistic, from one sweep of the resamples.

A classical column is the moderated one times a gain. So the two share their sums, and one screen serves both.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Self

import numpy as np

from ...arrays import Array, Floats, Ints
from ...designs.model import Model
from ...engine.chunk_fit import ChunkFit
from ...engine.reducers import Reducer, StepDown
from ...engine.run import Job
from ...engine.statistic import Statistic
from ...kernels import sweeps
from ...kernels.columns import Columns, padded
from ...kernels.exact import is_plain_yet
from ...kernels.intervals import Cover, TooManyIntervalsError
from ...kernels.lanes import BUNDLE
from ...kernels.records import Twin
from ...kernels.weights import Weights
from ...resampling.resamples import Resamples, largest
from ...statistics.welch import WelchT

_LEAST_VARIANCE = 0.5  # for groups of more unequal sizes, the bound lets so much through that two sweeps are quicker

States = list[Callable[[], Any]]  # each is prepared when it is first needed


def both_at_once(model: Model, moderated: Job, classical: Job, added: Floats) -> Job | None:
    """A job that gives the results of the two, in this order. None where no useful bound is known."""
    if model.skips_cells or not isinstance(moderated.reducer, StepDown) or not isinstance(classical.reducer, StepDown):
        return None
    if isinstance(classical.statistic, WelchT):
        least, _ = classical.statistic.least_variance()
        if least < _LEAST_VARIANCE:
            return None
    pair = _Pair((moderated.statistic, classical.statistic), np.sqrt(1 + added))
    return Job(pair, moderated.resamples, _StepDowns((moderated.reducer, classical.reducer)))


@dataclass(frozen=True, eq=False)
class _Pair(Statistic[States]):
    """Alone, the pair stands for the classical statistic. Resamples that are equivalent for that are so for both."""

    each: tuple[Statistic[Any], ...]
    gains: Floats
    per_column = ("gains",)

    def part(self, columns: slice | Ints) -> Self:
        return replace(super().part(columns), each=tuple(statistic.part(columns) for statistic in self.each))

    def prepare(self, fit: ChunkFit) -> States:
        return [cache(partial(statistic.prepare, fit)) for statistic in self.each]

    def values(self, state: States, weights: Array) -> Floats:
        return self.each[1].values(state[1](), weights)

    def screened(self, state: States, keep: Ints) -> Columns | None:
        return self.each[1].screened(state[1](), keep)

    def twin_of(self, columns: Columns, keep: Ints) -> Twin:
        classical = self.each[1]
        return classical.twin_of(columns) if isinstance(classical, WelchT) else Twin.of(self.gains[padded(keep)])


@dataclass(frozen=True, eq=False)
class _StepDowns(Reducer[list[Cover]]):
    each: tuple[StepDown, ...]

    @property
    def counts_repeats(self) -> bool:  # type: ignore[override]
        return self.each[0].counts_repeats

    def part(self, columns: slice | Ints) -> Self:
        return replace(self, each=tuple(reducer.part(columns) for reducer in self.each))

    def reduce(self, statistic: Any, state: States, weights: Weights, known: list[Cover] | None) -> list[Cover]:
        moderated, classical = self.each
        order = moderated.order
        is_alike = np.array_equal(np.isnan(moderated.observed), np.isnan(classical.observed))
        if len(order) and is_alike and weights.repeats is None and not is_plain_yet(weights, 2 * len(order)):
            order = _in_runs(order, moderated.observed[order], classical.observed[order], known[0]) if known else order
            columns = statistic.each[0].screened(state[0](), order)
            observed = np.array([reducer.observed[order] for reducer in self.each])
            # Tied columns give the same intervals again and again, and only a sorted sweep joins them as it goes.
            with contextlib.suppress(TooManyIntervalsError):
                return sweeps.covers(columns, statistic.twin_of(columns, order), observed, weights, known)
        parts = zip(self.each, statistic.each, state, known or (None, None), strict=True)
        return [reducer.reduce(own, own_state(), weights, cover) for reducer, own, own_state, cover in parts]

    def merge(self, left: list[Cover], right: list[Cover]) -> list[Cover]:
        return [reducer.merge(ours, theirs) for reducer, ours, theirs in zip(self.each, left, right, strict=True)]

    def collect(self, collected: list[Any], weights: Weights, summary: list[Cover]) -> None:
        collected[:] = collected or [[], []]
        for reducer, own, cover in zip(self.each, collected, summary, strict=True):
            reducer.collect(own, weights, cover)

    def result(self, collected: list[Any], resamples: Resamples) -> list[Any]:
        return [reducer.result(own, resamples) for reducer, own in zip(self.each, collected, strict=True)]


def _in_runs(order: Ints, levels: Floats, twin_levels: Floats, known: Cover) -> Ints:
    """Put the columns that nearly all resamples are known to cover back in the data's order, but for the weakest.

    In smooth data the large scores of a resample are neighbours, and then they fall in few bundles.
    """
    _, _, ends = known.around(levels[:BUNDLE].max())
    covered = np.searchsorted(levels, largest(ends, len(ends) * 99 // 100)) if len(ends) else 0
    order = order.copy()
    weakest = max(BUNDLE, int(twin_levels.argmin()) + 1)  # no bar holds until the weakest of both have been seen
    order[weakest:covered].sort()
    return order
