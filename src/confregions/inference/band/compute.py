"""`confidence_band`: intervals for every coordinate that hold all at once."""

from typing import Any

from ...arguments import Rng, probability, seed_of
from ...designs.model import Design
from ...designs.one_sample import model_of
from ...engine.ols import NanPolicy, fit_model
from ...engine.run import run
from ...io.containers import dataset_of
from ...resampling.resamples import Resamples
from ...sides import Alternative, Side
from .contrasts import JointPlan
from .inversion import require_reachable
from .plan import BandPlan
from .result import ConfidenceBand


def confidence_band(
    data: Any,
    design: Design | None = None,
    *,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    moderate: bool = True,
    mask: Any = None,
    mesh: Any = None,
    n_resamples: int = 9999,
    rng: Rng = None,
    nan_policy: NanPolicy = "propagate",
    workers: int | None = None,
) -> ConfidenceBand:
    """Intervals for the effect at every coordinate, which all hold with probability `confidence_level` or more.

    Parameters
    ----------
    data : array_like
        Samples along axis 0, of any shape: an array or a data frame, or a memory-mapped, HDF5, Zarr or Dask array.
        Or brain images, MNE's objects, a DataArray or an AnnData, or the paths of their files.
    design : OneSample, Paired, TwoSample or LinearModel, optional
        It decides what the effect is and what is assumed. By default, the mean of one sample.
    confidence_level : float, default 0.95
        The least probability that every interval holds.
    alternative : {"two-sided", "greater", "less"}
        "greater" gives lower bounds only, "less" upper bounds only.
    moderate : bool, default True
        Moderate t with the variance of the other coordinates, check the design's assumption, and guard with a
        bootstrap-t if the check fails. False gives the classical result, with none of the three.
    mask : image, path or array_like of bool, optional
        The coordinates to analyse. For images, by default those that are not NaN or zero in any sample.
    mesh : path, mesh or list of them, optional
        The surface that the data lie on, which gives the vertices their places and their neighbours.
    n_resamples : int, default 9999
        Random resamples; if the design has no more than this, all are used.
    rng : int, numpy.random.Generator or numpy.random.SeedSequence, optional
        The result records the seed that repeats it.
    nan_policy : {"propagate", "omit", "raise"}
        "propagate" leaves out a coordinate with a missing value, "omit" uses its other cells, "raise" refuses.
    workers : int, optional
        Threads; by default all cores. The result does not depend on it.

    Returns
    -------
    ConfidenceBand
        For a term with several columns it is a `JointBand`, with a first axis for the term's contrasts.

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
    >>> cr.confidence_band(y, rng=0).above(1)
    array([False, False,  True])
    """
    alpha = 1 - probability(confidence_level, "confidence_level")
    side = Side(alternative)
    dataset = dataset_of(data, workers, mask, mesh, nan_policy)
    model = model_of(design, dataset)
    seed = seed_of(rng)
    if model.contrasts:
        return JointPlan(dataset, model, alpha, side, n_resamples, seed).band(nan_policy, moderate)
    require_reachable(model.for_band, Resamples.of(model.for_band.scheme.for_side(side), n_resamples, seed), alpha)

    fit = fit_model(dataset, model, nan_policy)
    plan = BandPlan(fit, side, n_resamples, seed, moderate)
    return plan.band(run(dataset, fit.model, plan.jobs), alpha)
