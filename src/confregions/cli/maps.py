"""confregions clusters, confregions discoveries, and the options of `confregions band` that add them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from .help import SectionedCommand
from .options import choice_option, gathered
from .parts import combine_option
from .runner import alpha_option, error_rate, refuse_alpha_with_level, run_study, study_options
from .samples import Output, RunOptions

if TYPE_CHECKING:
    import pandas as pd

    from ..arrays import Array
    from ..inference.clusters.result import ClusterTest
    from ..inference.discoveries.result import DiscoveryBounds
    from ..inference.plan import Inputs, Plan
    from ..inference.study import Study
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
    clusters: str | None = None
    threshold: float | None = None
    connectivity: int | None = None
    adjacency: str | None = None
    min_neighbours: int | None = None
    extent_power: float | None = None
    height_power: float | None = None
    skeleton: bool = False
    alpha: float | None = None
    discoveries: bool = False
    template: str = "elbow"
    k_max: int | None = None

    @property
    def columns(self) -> list[str]:
        return [*(_CLUSTER_COLUMNS if self.clusters else ()), *(["fdp"] if self.discoveries else ())]

    @property
    def tables(self) -> list[str]:
        return ["clusters", "cluster_peaks"] if self.clusters else []

    def check(self) -> None:
        """Refuse the options of clusters where they would have no effect."""
        if self.threshold is not None and self.clusters not in ("mass", "extent"):
            raise InputError("--cluster-threshold is for --clusters mass and --clusters extent. TFCE needs none.")
        powers = {"extent_power": self.extent_power, "height_power": self.height_power}
        of_tfce = powers | {"skeleton": self.skeleton or None}
        of_all = {"connectivity": self.connectivity, "adjacency": self.adjacency, "min_neighbours": self.min_neighbours}
        for name, value in (of_all | of_tfce).items():
            if value is not None and not self.clusters:
                raise InputError(f"`{name}` is for clusters. Add --clusters tfce, mass or extent, or leave it out.")
            if value is not None and name in of_tfce and self.clusters != "tfce":
                raise InputError(f"`{name}` is for TFCE, and not for clusters by {self.clusters}. Leave it out.")

    def plans(self, inputs: Inputs, run: RunOptions) -> list[Plan[Any]]:
        from ..inference.clusters.plan import ClusterPlan
        from ..inference.discoveries.plan import DiscoveryPlan

        plans: list[Plan[Any]] = []
        if self.clusters:
            alpha = error_rate(self.alpha, run)
            # A skeleton is a thin sheet in a volume, so its voxels often touch only at a corner.
            is_volume = self.adjacency is None and inputs.dataset.space.grid.ndim == 3
            connectivity = self.connectivity or (3 if self.skeleton and is_volume else 1)
            usual_extent = 1.0 if self.skeleton else 0.5
            extent = usual_extent if self.extent_power is None else self.extent_power
            height = 2 if self.height_power is None else self.height_power
            settings = connectivity, _adjacency(self.adjacency), (extent, height), self.min_neighbours or 0
            plans.append(ClusterPlan(inputs, run.null, alpha, self.clusters, self.threshold, None, *settings))
        if self.discoveries:
            plans.append(DiscoveryPlan(inputs, run.null, run.level, self.template, self.k_max))
        return plans

    def results(self, answers: Sequence[Any]) -> MapResults:
        """From the answers to the `plans`."""
        return MapResults(answers[0] if self.clusters else None, answers[-1] if self.discoveries else None)


def _adjacency(given: str | None) -> Any:
    from ..io.adjacency import read_adjacency

    return given if given in (None, "consecutive") else read_adjacency(Path(given))


@dataclass(frozen=True, eq=False)
class MapResults:
    clusters: ClusterTest | None = None
    bounds: DiscoveryBounds | None = None

    @property
    def results(self) -> list[ClusterTest | DiscoveryBounds]:
        return [result for result in (self.clusters, self.bounds) if result]

    @property
    def columns(self) -> dict[str, Array]:
        columns = {}
        if self.clusters:
            columns = {name: getattr(self.clusters, attribute) for name, attribute in _CLUSTER_COLUMNS.items()}
        if self.bounds:
            columns["fdp"] = self.bounds.fdp
        return columns

    def tables(self) -> dict[str, pd.DataFrame]:
        from ..report.maps import cluster_table

        if not self.clusters:
            return {}
        return {"clusters": cluster_table(self.clusters, self.bounds), "cluster_peaks": self.clusters.peaks}

    def findings(self, layout: Layout) -> Findings:
        from ..report.maps import cluster_findings, discovery_findings

        if self.clusters:
            return cluster_findings(self.clusters, self.bounds, layout=layout)
        assert self.bounds is not None
        return discovery_findings(self.bounds, layout=layout)


def _maps(options: MapOptions, study: Study, run: RunOptions) -> Output:
    answers = study.ask_all(lambda inputs: options.plans(inputs, run), run.combine, **run.resampling)
    return study.joined({member: _output(options.results(each), run) for member, each in answers.items()})


def _output(maps: MapResults, run: RunOptions) -> Output:
    from ..plots.layouts.choice import layout_of

    first = maps.results[0]
    layout = layout_of(first.info.space, first.estimate, run.plot)
    columns = {"estimate": first.estimate, "statistic": first.statistic, **maps.columns}
    return Output(maps.findings(layout), columns, maps.tables)


_METHODS = click.Choice(["tfce", "mass", "extent"], case_sensitive=False)
_threshold_option = partial(
    click.option,
    type=float,
    metavar="T",
    help="The t beyond which clusters form, for mass and extent. By default, that of p = 0.001.",
)
_CLUSTER_OPTIONS = (
    click.option(
        "--connectivity",
        type=click.IntRange(min=1),
        metavar="N",
        help="Neighbours share a face (1, the default), an edge (2) or a corner (3).",
    ),
    click.option(
        "--adjacency",
        metavar="FILE",
        help="A square table or array that is not 0 for neighbours, matched by its names; or 'consecutive'.",
    ),
    click.option(
        "--min-neighbours",
        type=click.IntRange(min=0),
        metavar="N",
        help="For mass and extent: a point needs this many neighbouring sensors beyond the threshold.",
    ),
    click.option("--extent-power", type=float, metavar="E", help="TFCE's power of the extent.  [default: 0.5]"),
    click.option("--height-power", type=float, metavar="H", help="TFCE's power of the height.  [default: 2]"),
    click.option("--skeleton", is_flag=True, help="TFCE as randomise's --T2: E = 1, and 26 neighbours in a volume."),
)
_discoveries_option = click.option(
    "--discoveries", is_flag=True, help="Also bound how many effects are real, in all and in each cluster."
)

map_options = gathered(
    "maps",
    MapOptions,
    click.option("--clusters", type=_METHODS, help="Also test clusters of neighbouring voxels, pixels or columns."),
    _threshold_option("--cluster-threshold", "threshold"),
    *_CLUSTER_OPTIONS,
    _discoveries_option,
)


@click.command("clusters", cls=SectionedCommand, short_help="Clusters of neighbours that hold an effect.")
@gathered(
    "maps",
    MapOptions,
    click.option("--method", "clusters", type=_METHODS, default="tfce", show_default=True, help="A cluster's score."),
    _threshold_option("--threshold", "--cluster-threshold", "threshold"),
    *_CLUSTER_OPTIONS,
    alpha_option,
    _discoveries_option,
)
@combine_option
@study_options
def clusters(*, maps: MapOptions, **shared: Any) -> None:
    """Find clusters of neighbouring voxels, vertices, channels or time points that hold an effect.

    FILE is read as for `confregions band`.

    \b
    confregions clusters sub-*.nii.gz --mask mask.nii.gz --out results
    confregions clusters after.csv --minus before.csv --method mass --out results
    """
    refuse_alpha_with_level(maps.alpha)
    if maps.alpha is not None and maps.discoveries:
        raise InputError("With --discoveries, give --level in place of --alpha. It then serves both.")
    if maps.threshold is not None and maps.clusters == "tfce":
        raise InputError("--threshold is for --method mass and --method extent. TFCE needs none.")
    if maps.discoveries and shared["parts"].combine:
        raise InputError("--combine has no discovery bounds. Leave out --discoveries.")
    maps.check()
    run_study(partial(_maps, maps), ["estimate", "statistic", *maps.columns], maps.tables, **shared)


@click.command("discoveries", cls=SectionedCommand, short_help="How many effects are real, in any set that you pick.")
@choice_option("--template", among="elbow linear shifted", help="The family of thresholds.")
@click.option("--k-max", type=click.IntRange(min=1), metavar="K", help="The number of thresholds.")
@study_options
def discoveries(*, template: str, k_max: int | None, **shared: Any) -> None:
    """Bound from below the number of real effects, in all sets of coordinates at once.

    FILE is read as for `confregions band`.

    \b
    confregions discoveries sub-*.nii.gz --mask mask.nii.gz --out results
    confregions discoveries genes.csv --design samples.csv --group type --contrast AML ALL --out results
    """
    maps = MapOptions(discoveries=True, template=template, k_max=k_max)
    run_study(partial(_maps, maps), ["estimate", "statistic", *maps.columns], maps.tables, **shared)
