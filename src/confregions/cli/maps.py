"""--clusters and --discoveries of `confregions band`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from .options import gathered
from .samples import RunOptions

if TYPE_CHECKING:
    import pandas as pd

    from ..arrays import Array
    from ..data.dataset import Dataset
    from ..designs.model import Design
    from ..inference.clusters.result import ClusterTest
    from ..inference.discoveries.result import DiscoveryBounds
    from ..plots.layouts.base import Layout
    from ..report.findings import Findings

# Each result file, and the attribute that it holds.
_CLUSTER_COLUMNS = {
    "cluster": "labels",
    "cluster_score": "score",
    "cluster_pvalue": "pvalue",
    "cluster_rejected": "rejected",
    "cluster_pvalue_classical": "pvalue_classical",
}


@dataclass(frozen=True)
class MapOptions:
    clusters: str | None
    threshold: float | None
    connectivity: int | None
    discoveries: bool

    def check(self) -> None:
        if self.threshold is not None and self.clusters not in ("mass", "extent"):
            raise InputError("--cluster-threshold is for --clusters mass and --clusters extent. TFCE needs none.")
        if self.connectivity is not None and not self.clusters:
            raise InputError("--connectivity is for clusters. Add --clusters tfce, mass or extent, or leave it out.")

    @property
    def columns(self) -> list[str]:
        return [*(_CLUSTER_COLUMNS if self.clusters else ()), *(["fdp"] if self.discoveries else ())]

    @property
    def table_names(self) -> list[str]:
        return ["clusters.csv", "cluster_peaks.csv"] if self.clusters else []

    def compute(self, dataset: Dataset, design: Design | None, run: RunOptions, **shared: Any) -> MapResults:
        from ..arguments import probability
        from ..inference.clusters.compute import cluster_test
        from ..inference.discoveries.compute import discovery_bounds

        found = None
        bounds = None
        shared = shared | run.resampling
        if self.clusters:
            alpha = float(1 - probability(run.level, "confidence_level"))
            how: dict[str, Any] = {"threshold": self.threshold, "connectivity": self.connectivity or 1, "alpha": alpha}
            found = cluster_test(dataset, design, method=self.clusters, **how, **shared)
        if self.discoveries:
            bounds = discovery_bounds(dataset, design, confidence_level=run.level, **shared)
        return MapResults(found, bounds)


@dataclass(frozen=True, eq=False)
class MapResults:
    found: ClusterTest | None
    bounds: DiscoveryBounds | None

    @property
    def columns(self) -> dict[str, Array]:
        columns = {name: getattr(self.found, own) for name, own in _CLUSTER_COLUMNS.items()} if self.found else {}
        return columns | ({"fdp": self.bounds.fdp} if self.bounds else {})

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        from ..report.maps import cluster_table

        return (
            {"clusters": cluster_table(self.found, self.bounds), "cluster_peaks": self.found.peaks}
            if self.found
            else {}
        )

    def added_to(self, findings: Findings, layout: Layout) -> Findings:
        from ..report.maps import cluster_findings, discovery_findings, joined

        results = [result for result in (self.found, self.bounds) if result]
        if self.found:
            return joined(findings, cluster_findings(self.found, self.bounds, layout=layout), *results)
        return joined(findings, discovery_findings(self.bounds, layout=layout), *results) if self.bounds else findings


map_options = gathered(
    "maps",
    MapOptions,
    click.option(
        "--clusters",
        type=click.Choice(["tfce", "mass", "extent"], case_sensitive=False),
        help="Also test clusters of neighbouring voxels, pixels or columns.",
    ),
    click.option(
        "--cluster-threshold",
        "threshold",
        type=float,
        metavar="T",
        help="The t beyond which clusters form, for mass and extent. By default, that of p = 0.001.",
    ),
    click.option(
        "--connectivity",
        type=click.IntRange(min=1),
        metavar="N",
        help="Neighbours share a face (1, the default), an edge (2) or a corner (3).",
    ),
    click.option(
        "--discoveries", is_flag=True, help="Also bound how many effects are real, in all and in each cluster."
    ),
)
