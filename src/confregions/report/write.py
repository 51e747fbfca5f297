"""The report page for people who work in Python."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..inference.ball.result import MeanBall
from ..inference.band.joint import JointBand
from ..inference.band.result import ConfidenceBand
from ..inference.clusters.result import ClusterTest
from ..inference.discoveries.result import DiscoveryBounds
from ..inference.effect_size.result import EffectSizeBand
from ..inference.family import Family
from ..inference.matrices import as_edges
from ..inference.planning.result import StudyPlan
from ..inference.result import MeanResult
from ..inference.tests.result import MultipleTests
from ..io.output import scratch_folder
from ..plots.layouts.choice import layout_of
from ..result import Result
from ..signal.multiscale.result import SignalBand
from ..signal.regression.ball import RegressionBall
from ..signal.regression.estimator import EstimatorBall
from ..signal.regression.selection_ball import SelectionBall
from .band import band_findings, multiple_test_findings
from .effect_size import effect_size_findings
from .family import family_findings
from .findings import Findings
from .joint_band import joint_findings
from .maps import cluster_findings, discovery_findings
from .mean_ball import mean_ball_findings
from .page import write_page
from .planning import plan_findings
from .regression import estimator_findings, regression_findings, selection_findings
from .signal import signal_findings

# What to say about each kind of result. A subclass without an entry is described as its base class is.
_DESCRIBERS: dict[type, Callable[..., Findings]] = {
    ConfidenceBand: band_findings,
    JointBand: joint_findings,
    MultipleTests: multiple_test_findings,
    ClusterTest: cluster_findings,
    DiscoveryBounds: discovery_findings,
    EffectSizeBand: effect_size_findings,
    StudyPlan: plan_findings,
    MeanBall: mean_ball_findings,
    RegressionBall: regression_findings,
    SelectionBall: selection_findings,
    EstimatorBall: estimator_findings,
    SignalBand: signal_findings,
}


def write_report(
    path: str | Path, result: Result | StudyPlan, *others: Result, overwrite: bool = False, **options: Any
) -> Path:
    """Write the self-contained HTML page that the command line writes.

    Parameters
    ----------
    path : str or Path
    result : Result
    *others : Result
        A band takes the tests of the same data, and clusters take its discovery bounds.
    overwrite : bool, default False
        Replace an existing file.
    **options
        For a band `above`, `below` and `within`; for a regression ball `mean_over`; for a signal band `above`,
        `below` and `mean_over`. For Cohen's d `above` or `below`; for a plan `power` and `half_width`.
        For brain images `background`, an anatomical image to draw the slices over.

    Returns
    -------
    Path

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> cr.write_report("report.html", *cr.analyze(y, rng=0), above=1).name
    'report.html'
    """
    findings = _findings_of([result, *others], options)
    path = Path(path)
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Can't write the page to {path}. Give a file name in a folder that exists.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Give another path, or `overwrite=True` to replace it.")
    with scratch_folder(path.parent) as scratch:  # an interrupted call leaves no half page
        write_page(scratch / path.name, findings)
        (scratch / path.name).replace(path)
    return path


def _findings_of(results: Sequence[Any], options: dict[str, Any]) -> Findings:
    if isinstance(family := results[0], Family):
        members = {member.name: [each.results[member] for each in results] for member in family.results}
        return family_findings({name: _findings_of(own, dict(options)) for name, own in members.items()})
    # The result of `analyze` is a pair.
    result, *others = (as_edges(part) for each in results for part in (each if isinstance(each, tuple) else [each]))
    describe = next((_DESCRIBERS[kind] for kind in type(result).__mro__ if kind in _DESCRIBERS), None)
    if describe is None:
        kinds = ", ".join(kind.__name__ for kind in _DESCRIBERS)
        raise InputError(f"Give a path and then a result ({kinds}), not a {type(result).__name__}.")
    if isinstance(result, MeanResult) and (background := options.pop("background", None)) is not None:
        options["layout"] = layout_of(result.info.space.with_background(background), result.plot_data().estimate)
    return describe(result, *others, **options)
