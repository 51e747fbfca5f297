"""The findings of clusters and of discovery bounds: on their own, together, or added to those of a band."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..inference.clusters.result import ClusterTest
from ..inference.discoveries.result import SHOWN_FDP, DiscoveryBounds
from ..inference.maps import MapResult
from ..plots.discoveries import plot_discoveries
from ..plots.layouts.base import LISTED, Forest, Layout
from ..plots.layouts.choice import layout_of
from ..plots.layouts.network import Edges
from ..plots.plot_data import PlotData
from ..words import Detail, as_detail, counted, percent, plural
from .findings import Check, Findings, Picture
from .mean_parts import SEPARATE_RATES, findings_of, followed_by, noun_in, pictures, top_table

_LISTED_EDGES = 50


def cluster_table(found: ClusterTest, bounds: DiscoveryBounds | None) -> pd.DataFrame:
    table = found.clusters
    return table if bounds is None else table.assign(true_discoveries=bounds.true_discoveries_in(found.labels))


def cluster_findings(
    found: ClusterTest, bounds: DiscoveryBounds | None = None, *, layout: Layout | None = None
) -> Findings:
    """With `bounds`, each cluster's row says how much of it is real."""
    if bounds is not None and not (
        isinstance(bounds, DiscoveryBounds)
        and np.array_equal(bounds.statistic, found.statistic, equal_nan=True)
        and bounds.alternative == found.alternative
    ):
        raise InputError("A report of clusters takes `discovery_bounds` with the same data, design, mask and null.")
    layout = layout or layout_of(found.info.space, found.estimate)
    noun = noun_in(layout, found)
    size = int(found.rejected.sum())
    count = found.n_significant
    which = "no cluster is significant"
    if count:
        verb = "is" if count == 1 else "in all are"
        which = f"{counted(count, 'cluster')} of {counted(size, noun)} {verb} significant"
    answer = f"By {found.scoring.words.name}, {which} at a family-wise error rate of {percent(found.alpha)}."
    if count and bounds is not None:
        answer += f" At least {bounds.true_discoveries(found.rejected):,} of those {plural(noun)} are real."
    numbers = {
        "cluster_method": found.scoring.words.name,
        "cluster_threshold": found.threshold,
        "n_clusters": count,
        "n_in_clusters": size,
        "n_in_clusters_classical": found.n_rejected_classical,
    }
    caption = f"Colour marks the significant clusters. Not every {noun} in them need have an effect."
    table, plot_data = _first_clusters(found, bounds, layout)
    title = f"Clusters of the {found.info.model.effect}"
    findings = findings_of(found, title, answer, table, pictures(layout, plot_data, caption), numbers)
    if count and isinstance(layout, Edges):
        findings = replace(findings, more_tables=[_edges_in_clusters(found, layout)])
    if found.is_chain and isinstance(layout, Forest):
        finding = (
            "Consecutive columns were taken as neighbours, but these look like a list and not like a curve. If their "
            "order means nothing, neither do the clusters."
        )
        findings = replace(findings, checks=[*findings.checks, Check("Neighbours", finding, False)])
    if bounds is None:
        return findings
    of_bounds = discovery_findings(bounds, layout=layout)
    of_bounds = replace(of_bounds, table_caption=Detail(of_bounds.table_caption))
    return joined(findings, of_bounds, bounds, terms="the same terms")


def discovery_findings(bounds: DiscoveryBounds, *, layout: Layout | None = None) -> Findings:
    layout = layout or layout_of(bounds.info.space, bounds.estimate)
    noun = noun_in(layout, bounds)
    plot_data = bounds.plot_data()
    chosen = bounds.largest_set()
    share = percent(SHOWN_FDP)
    answer = (
        f"With {percent(bounds.confidence_level)} confidence, at least {bounds.n_real:,} of all "
        f"{counted(bounds.info.n_present, noun)} have a real effect"
    )
    answer += f", and at most {share} of the strongest {int(chosen.sum()):,} are false." if chosen.any() else "."
    if not bounds.n_real:
        answer = f"At {percent(bounds.confidence_level)} confidence, no set of {plural(noun)} surely holds an effect."
    curves = {"bound": bounds.strongest_first[1]}
    if not np.array_equal(bounds.ranks, bounds.classical_ranks):
        curves["classical"] = bounds.classical.strongest_first[1]
    columns = {"estimate": bounds.estimate, bounds.compared.statistic: bounds.statistic, "false share": bounds.fdp}
    table, plot_data = top_table(layout, plot_data, columns, f"in the largest set with at most {share} false", bounds)
    of_set = pictures(layout, plot_data, f"Colour marks the largest set of which at most {share} is false.")
    of_sizes = partial(plot_discoveries, curves, plural(noun))
    drawn = [Picture(of_sizes, "The bounds for sets of every size hold at once.", (8, 3)), of_set[0]]
    numbers: dict[str, Any] = {
        "discovery_template": bounds.template.description,
        "n_true_discoveries": bounds.n_real,
        "n_true_discoveries_classical": bounds.classical.n_real,
        "largest_set": {"fdp": SHOWN_FDP, "size": int(chosen.sum())},
    }
    title = f"Bounds on real effects in the {bounds.info.model.effect}"
    return findings_of(bounds, title, answer, table, drawn, numbers)


def joined(first: Findings, second: Findings, *results: MapResult, terms: str = "the band's terms") -> Findings:
    """`first` with the findings `second`, which are those of `results` on the same data."""
    model = results[0].info.model
    if model.rotation or model.contrasts or model.refits_columns:  # the band has terms of its own
        terms = f"the terms of a test by {model.scheme.name}" + (", approximately" if model.approximation else "")
    promises = "".join(f" {result.text.promise}, on {terms}. {result.text.limits}" for result in results)
    caveats = dict.fromkeys(result.safeguards.caveat for result in results)
    promises += "".join(caveat for caveat in caveats if caveat not in first.guarantee)
    facts = as_detail(second.facts, "Clusters", "Bounds", "Largest sets")
    return replace(
        followed_by(first, second),
        answer=f"{first.answer} {second.answer}",
        facts=first.facts | {label: text for label, text in facts.items() if label not in first.facts},
        guarantee=f"{first.guarantee.removesuffix(SEPARATE_RATES)}{promises}{SEPARATE_RATES}",
        results_sentence=f"{first.results_sentence} {second.results_sentence}",
        numbers=second.numbers | first.numbers,
        checks=list({check.name: check for check in (*first.checks, *second.checks)}.values()),
    )


def _edges_in_clusters(found: ClusterTest, layout: Edges) -> tuple[pd.DataFrame, str]:
    members = found.all_regions.head(found.n_significant).members
    edges = members[:_LISTED_EDGES]
    table = {
        "edge": list(map(layout.name, edges)),
        "cluster": found.labels[edges],
        "estimate": found.estimate[edges],
        found.compared.statistic: found.statistic[edges],
    }
    which = "The edges" if len(edges) == len(members) else f"The first {len(edges)} of the {len(members):,} edges"
    return pd.DataFrame(table), Detail(f"{which} in significant clusters, strongest first in each.")


def _first_clusters(
    found: ClusterTest, bounds: DiscoveryBounds | None, layout: Layout
) -> tuple[tuple[pd.DataFrame, str], PlotData]:
    """As `top_table` gives them."""
    count = found.n_significant
    noun = noun_in(layout, found)
    plot_data = found.plot_data()
    regions = found.all_regions.head(min(count, LISTED) or LISTED // 2)
    if not len(regions):
        return top_table(
            layout, plot_data, {found.compared.statistic: found.statistic}, "in a significant cluster", found
        )
    table = cluster_table(found, bounds).head(len(regions))
    labels = layout.space.labels(regions.peaks)
    shown = pd.DataFrame({"peak": table["place"], **labels, plural(noun): table["size"], **layout.spans(regions)})
    if found.is_chain:
        shown["run"] = [f"{first} to {last}" for first, last in zip(table["first"], table["last"], strict=True)]
    headings = {"true_discoveries": "real, at least", "peak": found.compared.statistic, "pvalue": "adjusted p"}
    if found.safeguards.acted:
        headings["pvalue_classical"] = "classical p"
    shown = shown.assign(**{heading: table[column] for column, heading in headings.items() if column in table})
    which = f"The first of the {count:,} significant clusters" if count > LISTED else "The significant clusters"
    caption = f"{which}, by {found.scoring.words.name}." if count else "No cluster is significant. These come closest."
    return (shown, caption), replace(plot_data, peaks=regions.peaks.tolist())
