"""Westfall and Young's tests over all the members of a family, from resamples that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Floats
from ...engine.reducers import SingleStep, StepDown
from ...kernels.intervals import Cover
from ...kernels.weights import Weights
from ...resampling.resamples import Resamples


@dataclass(frozen=True, eq=False)
class StepDownOfMember(StepDown):
    """It keeps each resample's intervals, so that they can be joined with those of other members."""

    counts_repeats = False

    def collect(self, collected: list[Any], weights: Weights, summary: Cover) -> None:
        before = collected[-1][0] if collected else 0
        collected.append((before + len(weights), summary.rows + np.array([before, 0, 0])))

    def result(self, collected: list[Any], resamples: Resamples) -> Floats:
        return np.vstack([rows for _, rows in collected])


@dataclass(frozen=True, eq=False)
class SingleStepOfMember(SingleStep):
    """The same form: a resample counts against every score up to its largest."""

    def result(self, collected: list[Floats], resamples: Resamples) -> Floats:
        largest = np.concatenate(collected)
        return np.column_stack([np.arange(len(largest)), np.full(len(largest), -np.inf), largest])


def joint_pvalues(
    observed: Sequence[Floats], intervals: Sequence[Floats], scales: Sequence[float], resamples: Resamples
) -> list[Floats]:
    """Those of the members' columns side by side, once each member's scores are divided by its scale."""
    union = Cover(np.empty((0, 3)))
    for rows, scale in zip(intervals, scales, strict=True):
        union = union.union(Cover(rows / np.array([1, scale, scale])))
    whole = StepDown.of(np.concatenate([scores / scale for scores, scale in zip(observed, scales, strict=True)]))
    pvalues = whole.result([union.depth(whole.observed[whole.order])], resamples)
    return np.split(pvalues, np.cumsum(list(map(len, observed)))[:-1])
