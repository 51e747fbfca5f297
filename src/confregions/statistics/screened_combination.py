"""Fisher's and Hotelling's statistics, computed only where a screen finds that they may matter."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..kernels import sweeps
from ..kernels.columns import REFIT, Columns
from ..kernels.exact import is_plain_yet
from ..kernels.exceedances import Cut
from ..kernels.intervals import Cover
from ..kernels.weights import Weights
from .combination import Combination
from .custom import CustomStatistic

_GROWTH = 4  # of the runs of columns while little is known; each run's intervals raise the bars for the next
_MOST_WEIGHTS = 2**25
_LARGEST_SHARE = 0.1  # of a chunk's scores that are listed; beyond it, plain NumPy is about as quick
_MOST_LISTED = 2**21


@dataclass(frozen=True, eq=False)
class ScreenedCombination(CustomStatistic):
    """The joint score is √(Σ|x|² / (1 − Σ|y|²)), over all the measures' products as in `Refit`.

    That is the score of one refit, of the measures one below the other, so the kernels can screen it.
    """

    signed_scores: Combination

    def search(self, state: Any, keep: Ints, cut: Cut) -> Callable[[Weights], Floats]:
        columns = self.signed_scores.columns(state, keep)
        plain = super().search(state, keep, cut)

        def beyond_cut(weights: Weights) -> Floats:
            rows = self._listed(columns, np.full(len(keep), cut.score), np.zeros(len(weights)), weights, len(keep))
            return plain(weights) if rows is None else rows.compress(rows[:, 2] > cut.score, axis=0)

        return beyond_cut

    def cover(self, state: Any, keep: Ints, observed: Floats, weights: Weights, known: Cover | None) -> Cover:
        if is_plain_yet(weights, 4 * len(keep) * len(self.signed_scores.measures)):
            return self._plain_cover(state, keep, observed, weights)
        cover = known or Cover(np.empty((0, 3)))
        start = 0
        while start < len(keep):
            stop = len(keep) if known and start else max(1, start) * _GROWTH
            levels = observed[start:stop]
            reach = np.zeros(len(weights))
            resamples, _, ends = cover.around(levels[0])
            reach[resamples] = ends
            rows = self._listed(self.signed_scores.columns(state, keep[start:stop]), levels, reach, weights, len(keep))
            if rows is None:
                return self._plain_cover(state, keep, observed, weights)
            rows[:, 1] = levels[rows[:, 1].astype(np.intp)]
            cover = cover.joined(rows.compress(rows[:, 2] >= rows[:, 1], axis=0))
            start = stop
        return cover

    def _listed(
        self, columns: list[Columns], levels: Floats, reach: Floats, weights: Weights, n_columns: int
    ) -> Floats | None:
        """Rows of (resample, column, value) that include all at or above both bars. None where it doesn't pay."""
        combination = self.signed_scores
        if len(weights) * weights.n * len(columns) ** 2 > _MOST_WEIGHTS:
            return None
        stacked = np.concatenate([own.first for own in columns], axis=1)
        joint = columns[0]._replace(first=stacked, form=REFIT, rank=len(columns) * combination.model.rank)
        spread = weights.derived((type(combination), len(columns)), lambda: self._for_each_measure(weights))
        bars = [combination.least_joint_scores(values) - 1e-7 for values in (levels, reach)]
        capacity = min(_MOST_LISTED, int((_GROWTH + _LARGEST_SHARE * n_columns) * len(weights)))
        rows = sweeps.listed(joint, bars[0], bars[1], spread, capacity)
        if rows is not None:
            rows[:, 2] = combination.values_at(columns, weights, *rows[:, :2].T.astype(np.intp))
        return rows

    def _for_each_measure(self, weights: Weights) -> Weights:
        """Each direction once for every measure, with zeros in the rows of the others."""
        directions = self.signed_scores.directions(weights.matrix)
        spread = directions[:, :, None, None, :] * np.eye(len(self.signed_scores.measures))[:, :, None]
        return Weights(spread.reshape(len(weights), -1))
