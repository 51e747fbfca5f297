"""The scale λ of a template: the largest at which few enough resamples have a k-th p-value below its k-th threshold.

A resample's pivot is λ_b = min_k p_(k) / shape_k, and λ is a low quantile of the pivots. So a pivot above some cap
need not be known, and neither need any p-value above the cap's last threshold. That leaves the screen a few hundred
scores a resample. Pilot runs choose the cap. It affects only the time: if it proves too low, it is raised.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from ...engine.reducers import BeyondCut
from ...engine.run import Job
from ...engine.statistic import TIED_WITH_ZERO, TScale
from ...kernels.exceedances import Cut, by_resample, contenders, last_crossings
from ...kernels.weights import Weights
from ...resampling.resamples import ROUNDING_ALLOWANCE, Resamples, largest
from ...sides import Side
from ..maps import Maps
from .templates import LARGEST_P, Template

_PILOT = 400  # resamples
_EXCEEDANCES = 2**21  # expected in a batch


@dataclass(frozen=True, eq=False)
class _Pivots(BeyondCut):
    """Each resample's λ_b, or `cap` if that is smaller."""

    scale: TScale
    side: Side
    shape: Floats
    cap: float
    thresholds: Floats  # at the cap
    bars: Floats  # the critical values: the scores whose p-values are those thresholds
    needs_whole_maps = True

    def finish(self, weights: Weights, summary: list[tuple[Floats, int]]) -> Any:
        found = by_resample(summary, len(weights))
        pivots = np.full(len(weights), self.cap)
        crossings = last_crossings(found, self.bars)
        crossed = np.flatnonzero(crossings)
        scores = [np.empty(0)]
        places: list[Ints] = [np.empty(0, np.intp)]
        for b in crossed:
            top = np.sort(np.abs(found.scores[found.starts[b] : found.starts[b + 1]]))[::-1][: crossings[b]].copy()
            places.append(contenders(top, self.bars, self.thresholds, self.shape))
            scores.append(top[places[-1]])
        pvalues = self.side.tail(self.scale.t(np.concatenate(scores)), self.scale.model.df)
        resamples = np.repeat(crossed, [len(candidates) for candidates in places[1:]])
        np.minimum.at(pivots, resamples, pvalues / self.shape[np.concatenate(places)])
        return pivots


def calibrate(maps: Maps, template: Template, alpha: Fraction) -> dict[TScale, float]:
    """λ for each source of resampled maps, by the rank rule."""
    sources = maps.sources
    caps = dict.fromkeys(sources, min(1.0, template.largest_scale))
    pilots = {
        scale: Resamples.of(draws.scheme, _PILOT, draws.seed)
        for scale, draws in sources.items()
        if draws.count > 4 * _PILOT
    }
    expected = float(alpha) * _PILOT
    generous = min(_PILOT - 1, math.ceil(expected + 2.5 * math.sqrt(expected)))
    while pilots:
        jobs = {scale: _job(maps, scale, draws, template, caps[scale]) for scale, draws in pilots.items()}
        for scale, pivots in maps.run(jobs).items():
            quantile = -largest(-pivots, generous)
            if quantile < caps[scale] or caps[scale] == template.largest_scale:
                caps[scale] = max(1e-6, 1.01 * quantile)
                del pilots[scale]
            else:
                caps[scale] = _raised(caps[scale], template)

    calibrated: dict[TScale, float] = {}
    while left := [scale for scale in sources if scale not in calibrated]:
        caps = {scale: min(caps[scale], template.largest_scale) for scale in left}
        jobs = {scale: _job(maps, scale, sources[scale], template, caps[scale]) for scale in left}
        for scale, pivots in maps.run(jobs).items():
            quantile = max(0.0, -sources[scale].threshold(-pivots, alpha))
            if quantile < caps[scale] or caps[scale] == template.largest_scale:
                calibrated[scale] = quantile / ROUNDING_ALLOWANCE
            caps[scale] = _raised(caps[scale], template)
    return calibrated


def _raised(cap: float, template: Template) -> float:
    """Raise the cap on λ. Once the last threshold has reached its limit, a higher cap lists no more scores."""
    return template.largest_scale if 3 * cap * template.shape[-1] >= LARGEST_P else 3 * cap


def _job(maps: Maps, scale: TScale, resamples: Resamples, template: Template, cap: float) -> Job:
    side = maps.info.side
    thresholds = template.thresholds(cap)
    # A little low, since Student's quantile function is not the exact inverse of its tail.
    bars = np.maximum(scale.scores(side.t_at(thresholds, scale.model.df) * (1 - 1e-7)), TIED_WITH_ZERO)
    cut = Cut(float(bars[-1]), side.is_two, float(thresholds[-1]))
    bars = np.where(thresholds > 0, bars, np.inf)
    reducer = _Pivots(maps.tested, cut, scale, side, template.shape, cap, thresholds, bars)
    return Job(scale.statistic, resamples, reducer, reducer.batch_within(_EXCEEDANCES), reducer.summary_bytes)
