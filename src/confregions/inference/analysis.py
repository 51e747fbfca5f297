"""`analyze`: a band and the tests of the same data, from one fit and shared passes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import ArrayLike

from ..arguments import Rng, probability, seed_of
from ..designs.model import Design
from ..designs.one_sample import model_of
from ..engine.ols import NanPolicy, fit_model
from ..engine.run import run
from ..io.containers import dataset_of
from ..plots.layouts.base import Layout
from ..plots.layouts.choice import layout_of
from ..plots.layouts.peaks import peak_table
from ..plots.plot_data import PlotData
from ..resampling.resamples import Resamples
from ..sides import Alternative, Side
from ..statistics.classical import classical_measures
from .band.contrasts import JointPlan
from .band.inversion import require_reachable
from .band.plan import BandPlan
from .band.result import ConfidenceBand
from .tests.compute import planner_of, run_tests
from .tests.options import TestOptions
from .tests.result import MultipleTests

if TYPE_CHECKING:
    import pandas as pd


class Analysis(NamedTuple):
    """The result of `analyze`.

    Attributes
    ----------
    band : ConfidenceBand
    tests : MultipleTests
    peaks : pandas.DataFrame

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> band, tests = cr.analyze(y, rng=0)
    """

    band: ConfidenceBand
    tests: MultipleTests

    @property
    def peaks(self) -> pd.DataFrame:
        """The command's peaks.csv: the `peaks` of what either result found, with the intervals and the p-values."""
        return self.peaks_in(layout_of(self.band.info.space, self.tests.estimate))

    def peaks_in(self, layout: Layout) -> pd.DataFrame:
        band, tests = self
        intervals = {} if tests.info.model.contrasts else {"low": band.low, "high": band.high}
        columns = {"estimate": tests.estimate, **intervals, **tests.columns()}
        return peak_table(layout, layout.regions(self.plot_data()), columns)

    def plot_data(self) -> PlotData:
        if self.tests.info.model.contrasts:  # each contrast has peaks of its own, in the band's table
            return self.tests.plot_data()
        null = self.tests.null
        return self.band.plot_data(null if isinstance(null, float) else 0.0).over(self.tests.plot_data())


def analyze(
    data: Any,
    design: Design | None = None,
    *,
    confidence_level: float = 0.95,
    null: ArrayLike = 0.0,
    alpha: float | None = None,
    method: str = "step-down",
    alternative: Alternative = "two-sided",
    moderate: bool = True,
    mask: Any = None,
    mesh: Any = None,
    n_resamples: int = 9999,
    rng: Rng = None,
    nan_policy: NanPolicy = "propagate",
    workers: int | None = None,
) -> Analysis:
    """The results of `confidence_band` and `multiple_test` with the same seed, in fewer passes over the data.

    Parameters
    ----------
    data, design, confidence_level, alternative, moderate, mask, mesh, n_resamples, rng, nan_policy, workers
        As for `confidence_band`.
    null, method
        As for `multiple_test`.
    alpha : float, optional
        The tests' family-wise error rate. By default, 1 − `confidence_level`.

    Returns
    -------
    Analysis
        With `band` and `tests`.

    References
    ----------
    .. [1] Arlot, Blanchard and Roquain (2010). Some nonasymptotic results on resampling in high dimension, I and
       II. The Annals of Statistics 38, 51–99.
    .. [2] Westfall and Young (1993). Resampling-Based Multiple Testing. Wiley.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> both = cr.analyze(y, rng=0)
    >>> both.band.above(1), both.tests.rejected
    (array([False, False,  True]), array([False, False,  True]))
    """
    band_alpha = 1 - probability(confidence_level, "confidence_level")
    seed = seed_of(rng)
    dataset = dataset_of(data, workers, mask, mesh, nan_policy)
    model = model_of(design, dataset)
    side = Side(alternative, model.rank)
    test_alpha = band_alpha if alpha is None else probability(alpha, "alpha")
    options = TestOptions(dataset.space.flat(null, "null"), test_alpha, side, n_resamples, seed, moderate)
    if model.contrasts:  # an F test and the bands of its contrasts have no pass in common
        planner = planner_of(method, model, options)
        joint = JointPlan(dataset, model, band_alpha, Side(alternative), n_resamples, seed)
        return Analysis(joint.band(nan_policy, moderate), run_tests(dataset, model, planner, options, nan_policy))
    resamples = Resamples.of(model.for_band.scheme.for_side(side), n_resamples, seed)
    require_reachable(model.for_band, resamples, band_alpha)
    planner = planner_of(method, model, options)

    fit = fit_model(dataset, model, nan_policy, classical_measures(model))
    band = BandPlan(fit, side, n_resamples, seed, moderate)
    tests = planner(fit)
    resampled = run(dataset, fit.model, [*band.jobs, *tests.jobs])
    return Analysis(band.band(resampled, band_alpha), MultipleTests.of(options, fit, tests.outcome(resampled)))
