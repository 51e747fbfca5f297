"""The result of `discovery_bounds`."""

from __future__ import annotations

import numbers
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Bools, Floats, Ints
from ...errors import InputError
from ...plots.plot_data import PlotData, Statistic
from ...wording.info import Text
from ...wording.results import discoveries_sentence
from ...wording.safeguards import Safeguards
from ...wording.tests import discoveries_text
from ...words import percent
from ..maps import MapResult
from .templates import Template

if TYPE_CHECKING:
    import pandas as pd

SHOWN_FDP = 0.1  # of the set that summaries and plots show


@dataclass(frozen=True, eq=False, repr=False)
class DiscoveryBounds(MapResult):
    """The result of `discovery_bounds`. All its answers hold at once, however many questions are put to it.

    Attributes
    ----------
    estimate, statistic, statistic_guarded : ndarray
        The effect, its t, and the t that the guard tested, in the shape of one sample.
    fdp : ndarray
        The least `fdp` at which each coordinate is in `largest_set`.
    classical : DiscoveryBounds
        The same with no moderation and no guard.
    confidence_level : float

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal(size=(20, 100))
    >>> y[:, 40:50] += 2
    >>> bounds = cr.discovery_bounds(y, rng=0)
    >>> bounds.true_discoveries(np.arange(100) < 45), int(bounds.largest_set(fdp=0).sum())
    (5, 10)
    """

    confidence_level: float
    template: Template
    ranks: Ints  # the first k whose threshold a coordinate's p-value is below; above k_max if there is none
    classical_ranks: Ints

    @property
    def classical(self) -> DiscoveryBounds:
        compared = replace(self.compared, safeguards=Safeguards())
        return replace(self, ranks=self.classical_ranks, statistic_guarded=self.statistic, compared=compared)

    @property
    def n_real(self) -> int:
        """`true_discoveries` of all the coordinates."""
        return int(self.strongest_first[1].max(initial=0))

    def true_discoveries(self, selection: ArrayLike) -> int:
        """At least this many of the selected coordinates have a real effect.

        Parameters
        ----------
        selection : array_like of bool
            In the shape of one sample. It may be chosen after looking at the data, in any way.

        Returns
        -------
        int
        """
        return int(self.true_discoveries_in(self.info.shaped(self.info.space.selection(selection, "selection"))).sum())

    def true_discoveries_in(self, labels: ArrayLike) -> Ints:
        """`true_discoveries` of each numbered region, such as those of an atlas, or `ClusterTest.labels`.

        Parameters
        ----------
        labels : array_like of int
            In the shape of one sample. The regions are numbered from 1.

        Returns
        -------
        ndarray of int
            Entry i is for the label i + 1.
        """
        regions = self.info.space.labelling(labels, "labels")
        ranks = self.ranks.ravel()
        members = np.flatnonzero((regions > 0) & (ranks <= len(self.template.shape)))
        members = members[np.lexsort((ranks[members], regions[members]))]
        labelled = regions[members]
        n_before = np.arange(len(members)) - np.searchsorted(labelled, labelled)  # in the same region
        bounds = np.zeros(regions.max(), np.intp)
        np.maximum.at(bounds, labelled - 1, self._real(n_before, ranks[members]))
        return bounds

    def largest_set(self, fdp: float = SHOWN_FDP) -> Bools:
        """The largest set of which at most a share `fdp` is false.

        Parameters
        ----------
        fdp : float, default 0.1
            From 0 to below 1. It too may be chosen after looking.

        Returns
        -------
        ndarray of bool
            In the shape of one sample. It holds the strongest coordinates.
        """
        if not isinstance(fdp, numbers.Real) or not 0 <= fdp < 1:
            raise InputError(f"`fdp` must be at least 0 and below 1, not {fdp!r}. Write 10% as 0.1.")
        return self.fdp <= float(fdp)

    @cached_property
    def fdp(self) -> Floats:
        order, real = self.strongest_first
        sizes = np.arange(1, len(order) + 1)
        fdp = np.full(self.ranks.size, np.nan)
        fdp[order] = np.minimum.accumulate(((sizes - real) / sizes)[::-1])[::-1]
        fdp.flags.writeable = False
        return fdp.reshape(self.ranks.shape)

    @cached_property
    def strongest_first(self) -> tuple[Ints, Ints]:
        """The coordinates in order, and the true discoveries among those up to each."""
        ranks = self.ranks.ravel()
        strength = self.info.side.extremeness(self.statistic.ravel())
        order = np.lexsort((-strength, ranks, np.isnan(strength)))[: np.count_nonzero(~np.isnan(strength))]
        return order, np.maximum.accumulate(self._real(np.arange(len(order)), ranks[order]))

    def _real(self, n_before: Ints, ranks: Ints) -> Ints:
        """The least number of real effects among a coordinate of rank k and those before it.

        At most k − 1 true nulls have a rank of k or less.
        """
        return np.where(ranks <= len(self.template.shape), np.maximum(n_before + 1 - (ranks - 1), 0), 0)

    def _describe(self) -> Text:
        return discoveries_text(
            self.info,
            self.compared,
            null=self.null,
            level=self.confidence_level,
            template=self.template.description,
            n_real=self.n_real,
            n_classical=self.classical.n_real,
            set_sizes={share: int(self.largest_set(share).sum()) for share in (0, 0.05, SHOWN_FDP, 0.2)},
        )

    @property
    def results_sentence(self) -> str:
        n_chosen = int(self.largest_set().sum())
        return discoveries_sentence(
            self.info, level=self.confidence_level, n_real=self.n_real, n_chosen=n_chosen, fdp=SHOWN_FDP
        )

    def to_frame(self) -> pd.DataFrame:
        """A row for each coordinate."""
        return self._frame(estimate=self.estimate, statistic=self.statistic, fdp=self.fdp)

    def plot_data(self) -> PlotData:
        label = f"at most {percent(SHOWN_FDP)} false"
        statistic = Statistic(self.statistic.ravel(), self.compared.statistic)
        return self._tested_plot(self.estimate, statistic, self.null, self.largest_set(), label)
