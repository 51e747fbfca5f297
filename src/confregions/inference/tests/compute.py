"""`multiple_test`: which coordinates differ from their null values, with the family-wise error rate controlled."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from ...arguments import Rng, one_of, probability, seed_of
from ...data.dataset import Dataset
from ...designs.model import Design, Model
from ...designs.one_sample import model_of
from ...engine.ols import NanPolicy, OLSFit, fit_model
from ...engine.run import run
from ...io.containers import dataset_of
from ...resampling.weights import Scheme, scheme_of
from ...sides import Alternative, Side
from ...statistics.classical import classical_measures
from ..ball.named import NAMES
from ..ball.noise_bounds import NoiseBounds
from ..ball.thresholds import Threshold
from .mean_tests import UNCENTRED, mean_tests
from .options import TestOptions, TestPlan
from .result import MultipleTests
from .t_tests import max_t_tests, textbook_tests


def multiple_test(
    data: Any,
    design: Design | None = None,
    *,
    null: ArrayLike = 0.0,
    alpha: float = 0.05,
    method: str | Threshold = "step-down",
    alternative: Alternative = "two-sided",
    moderate: bool = True,
    sigma: ArrayLike | None = None,
    bounds: tuple[ArrayLike, ArrayLike] | None = None,
    weights: str | Scheme = "rademacher",
    mask: Any = None,
    mesh: Any = None,
    n_resamples: int = 9999,
    rng: Rng = None,
    nan_policy: NanPolicy = "propagate",
    workers: int | None = None,
) -> MultipleTests:
    """Test at every coordinate that the effect equals `null`; the chance of any false rejection is at most `alpha`.

    Parameters
    ----------
    data, design
        As for `confidence_band`.
    null : float or array_like, default 0
        One number, or one per coordinate.
    alpha : float, default 0.05
        The family-wise error rate, or with "fdr" the false discovery rate.
    method : str or Threshold, default "step-down"
        "step-down" and "single-step" resample the largest t. "holm" and "bonferroni" adjust t tests, or z tests if
        `sigma` is given, and assume Gaussian data. So does "fdr" (Benjamini and Hochberg), which also assumes
        positive dependence, and bounds only the average share of false rejections. The others compare raw means, for
        one sample or pairs: "uncentred", "hybrid", and a step-down with any method of `mean_ball`, by name or as an
        object.
    sigma, bounds, weights
        As for `mean_ball`. With `Paired`, `sigma` and `bounds` are those of a subject's difference.
    alternative, moderate, mask, mesh, n_resamples, rng, nan_policy, workers
        As for `confidence_band`.

    Returns
    -------
    MultipleTests

    References
    ----------
    .. [1] Westfall and Young (1993). Resampling-Based Multiple Testing. Wiley.
    .. [2] Arlot, Blanchard and Roquain (2010). Some nonasymptotic results on resampling in high dimension, I and
       II. The Annals of Statistics 38, 51–99.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> cr.multiple_test(y, rng=0).rejected
    array([False, False,  True])
    """
    dataset = dataset_of(data, workers, mask, mesh, nan_policy)
    model = model_of(design, dataset)
    space = dataset.space
    options = TestOptions(
        space.flat(null, "null"),
        probability(alpha, "alpha"),
        Side(alternative, model.rank),
        n_resamples,
        seed_of(rng),
        moderate,
        NoiseBounds.of(sigma, bounds, space),
        scheme_of(weights),
    )
    return run_tests(dataset, model, planner_of(method, model, options), options, nan_policy)


def run_tests(
    dataset: Dataset, model: Model, planner: Callable[[OLSFit], TestPlan], options: TestOptions, nan_policy: NanPolicy
) -> MultipleTests:
    fit = fit_model(dataset, model, nan_policy, classical_measures(model))
    options.declared.check(fit)
    plan = planner(fit)
    return MultipleTests.of(options, fit, plan.outcome(run(dataset, fit.model, plan.jobs)))


def planner_of(method: str | Threshold, model: Model, options: TestOptions) -> Callable[[OLSFit], TestPlan]:
    """Refuses what the method can't do before the data are read."""
    methods = {
        "step-down": max_t_tests,
        "single-step": max_t_tests,
        "holm": textbook_tests,
        "bonferroni": textbook_tests,
        "fdr": textbook_tests,
    }
    if isinstance(method, str) and method in methods:
        return methods[method](method, model, options)
    if not isinstance(method, Threshold):
        one_of(method, "method", dict.fromkeys([*methods, *UNCENTRED, *NAMES]))
    return mean_tests(method, model, options)
