"""The result of `cluster_test`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...plots.layouts.base import Layout, Regions
from ...plots.layouts.choice import layout_of
from ...plots.plot_data import PlotData, Statistic
from ...wording.info import Text
from ...wording.results import clusters_sentence, peak_at, statistic_at
from ...wording.tests import clusters_text
from ..maps import MapResult, Maps
from .areas import areas_of
from .scoring import Scoring

if TYPE_CHECKING:
    import pandas as pd


class Scored(NamedTuple):
    """One entry for each tested coordinate."""

    scores: Floats
    pvalues: Floats
    classical: Floats
    clusters: Ints  # any number for each; -1 outside them


@dataclass(frozen=True, eq=False, repr=False)
class ClusterTest(MapResult):
    """The result of `cluster_test`. Its arrays have the shape of one sample; floats are NaN where data were left out.

    Attributes
    ----------
    estimate, statistic, statistic_guarded : ndarray
        The effect, its t, and the t that the guard tested.
    score : ndarray
        TFCE, or the mass or extent of the coordinate's cluster. It has no sign, and comes from the unguarded t.
    pvalue, pvalue_classical : ndarray
        Adjusted for the whole map, with and without the guard. By mass or extent a coordinate has its cluster's, or 1.
    rejected : ndarray of bool
        Where `pvalue` is at most `alpha`.
    labels : ndarray of int
        Each coordinate's row in `clusters`, from 1; 0 outside them.
    clusters : pandas.DataFrame
    threshold : float or None
        The t beyond which clusters formed.
    alpha : float

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal(size=(20, 100))
    >>> y[:, 40:50] += 2
    >>> found = cr.cluster_test(y, method="mass", rng=0)
    >>> np.flatnonzero(found.labels == 1)
    array([40, 41, 42, 43, 44, 45, 46, 47, 48, 49])
    """

    score: Floats
    pvalue: Floats
    pvalue_classical: Floats
    rejected: Bools
    labels: Ints
    alpha: float
    scoring: Scoring
    neighbours: str
    is_chain: bool  # a cluster is a run of coordinates
    is_overlap: bool = False  # of one cluster from each of several measures

    @classmethod
    def of(cls, maps: Maps, scoring: Scoring, neighbours: str, is_chain: bool, scored: Scored) -> ClusterTest:
        alpha = float(maps.hypotheses.alpha)
        pvalue = maps.spread(scored.pvalues, 1.0)
        return cls(
            **maps.result_fields(),
            score=maps.spread(scored.scores, 0.0),
            pvalue=pvalue,
            pvalue_classical=maps.spread(scored.classical, 1.0),
            rejected=pvalue <= alpha,
            labels=maps.spread(numbered(scored), 0),
            alpha=alpha,
            scoring=scoring,
            neighbours=neighbours,
            is_chain=is_chain,
        )

    @property
    def threshold(self) -> float | None:
        return self.scoring.threshold

    @property
    def n_significant(self) -> int:
        """The number of significant clusters. They come first in `clusters`."""
        return int(self.labels[self.rejected].max(initial=0))

    @property
    def n_rejected_classical(self) -> int:
        return int((self.pvalue_classical <= self.alpha).sum())

    @property
    def clusters(self) -> pd.DataFrame:
        """A row for each cluster, most significant first.

        By mass or extent these are all the clusters beyond the threshold. By TFCE they are the connected parts of
        `rejected`, each of one sign, with the best score and p-values of their coordinates.

        Returns
        -------
        pandas.DataFrame
            `size`; `peak`, the most extreme t, and its `place`; on a curve `first` and `last`, and elsewhere the place
            and the extent as in `peaks`; with an atlas, the peak's `label` and the `regions` that hold most of
            the cluster; on a mesh `size_mm2`; then `score`, `pvalue`, `pvalue_classical` and
            `rejected`. The index is the number in `labels`.
        """
        import pandas as pd

        regions = self.all_regions
        layout = layout_of(self.info.space, self.estimate)

        def best(pick: np.ufunc, values: Any) -> Any:
            return pick.reduceat(values.ravel()[regions.members], regions.starts)

        table: dict[str, Any] = {"size": regions.sizes, "peak": self.statistic.ravel()[regions.peaks]}
        named = {"place": regions.peaks}
        if self.is_chain:
            named |= zip(("first", "last"), regions.ends(regions.members), strict=True)
        table |= {column: np.array([layout.name(int(k)) for k in places], str) for column, places in named.items()}
        if len(places := self.info.space.places(regions.peaks)) > 1:
            table |= {name: values for name, values in (places | layout.extents(regions)).items() if name not in table}
        if atlas := self.info.space.atlas:
            table["label"] = atlas.labels(regions.peaks)
            table["regions"] = list(map(atlas.shares, np.split(regions.members, regions.starts)[1:]))
        if (areas := areas_of(self.info.space)) is not None:
            table["size_mm2"] = best(np.add, areas)
        table |= {
            "score": best(np.maximum, self.score),
            "pvalue": best(np.minimum, self.pvalue),
            "pvalue_classical": best(np.minimum, self.pvalue_classical),
            "rejected": best(np.logical_or, self.rejected),
        }
        return pd.DataFrame(table, pd.RangeIndex(1, len(regions) + 1, name="cluster"))

    @property
    def all_regions(self) -> Regions:
        members = np.flatnonzero(self.labels)
        return Regions.numbered(members, self.labels.ravel()[members], np.abs(self.statistic.ravel()))

    def regions(self, layout: Layout, plot_data: PlotData) -> Regions:
        return self.all_regions.head(self.n_significant)

    def _describe(self) -> Text:
        return clusters_text(
            self.info,
            self.compared,
            self.scoring.words.of_overlap() if self.is_overlap else self.scoring.words,
            null=self.null,
            alpha=self.alpha,
            neighbours=self.neighbours,
            n_clusters=self.n_significant,
            n_rejected=int(self.rejected.sum()),
            n_classical=self.n_rejected_classical,
        )

    @property
    def results_sentence(self) -> str:
        is_first = self.labels == 1
        k = self._strongest(np.abs(self.statistic), is_first)
        statistic = statistic_at(self.info, self.compared.statistic, self.statistic.flat[k])
        return clusters_sentence(
            self.info,
            null=self.null,
            alpha=self.alpha,
            sizes=np.bincount(self.labels[self.rejected])[1:].tolist(),
            pvalue=self.pvalue[is_first].min(initial=1.0),
            peak=peak_at(self._place(k, self.estimate), statistic),
        )

    def to_frame(self) -> pd.DataFrame:
        """A row for each coordinate."""
        columns = "estimate", "statistic", "score", "pvalue", "pvalue_classical", "rejected"
        return self._frame(**{name: getattr(self, name) for name in columns}, cluster=self.labels)

    def plot_data(self) -> PlotData:
        name = self.compared.statistic
        statistic = Statistic(self.statistic.ravel(), name)
        if self.threshold is not None:
            statistic = self._thresholded(self.statistic, name, self.threshold, "cluster-forming threshold")
        plot_data = self._tested_plot(self.estimate, statistic, self.null, self.rejected, "significant cluster")
        labels = self.labels.ravel()
        least = np.full(labels.max() + 1, np.nan)
        np.fmin.at(least, labels[labels > 0], self.pvalue.ravel()[labels > 0])
        return replace(plot_data, cluster_pvalue=least[labels])


def numbered(scored: Scored) -> Ints:
    """Clusters from 1, by their least p-value and then their highest score."""
    members = np.flatnonzero(scored.clusters >= 0)
    ordered = scored.clusters[members[np.lexsort((-scored.scores[members], scored.pvalues[members]))]]
    clusters, first = np.unique(ordered, return_index=True)
    labels = np.zeros(len(scored.clusters), np.intp)
    labels[members] = 1 + np.argsort(np.argsort(first))[np.searchsorted(clusters, scored.clusters[members])]
    return labels
