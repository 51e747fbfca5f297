"""The SciPy-like functions. Each puts one question to a `Study`."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from ..arguments import Rng
from ..designs.model import Design
from ..engine.ols import NanPolicy
from ..resampling.weights import Scheme
from ..sides import Alternative
from ..statistics.custom import UserStatistic
from .analysis import Analysis
from .ball.thresholds import Threshold
from .band.result import ConfidenceBand
from .clusters.result import ClusterTest
from .discoveries.result import DiscoveryBounds
from .effect_size.result import EffectSizeBand
from .plan import Answer
from .study import Study
from .tests.result import MultipleTests
from .transform import Transform


def confidence_band(
    data: Any,
    design: Design | Mapping[str, Design] | None = None,
    *,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    moderate: bool = True,
    mask: Any = None,
    mesh: Any = None,
    atlas: Any = None,
    atlas_names: Any = None,
    zeros: str = "auto",
    transform: Transform | None = None,
    variances: Any = None,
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
        Or brain images, MNE's objects, a DataArray or an AnnData, or the paths of their files. Or `Parts`, for
        several data sets on the same samples.
    design : OneSample, Paired, TwoSample or LinearModel, optional
        It decides what the effect is and what is assumed. By default, the mean of one sample. A dict of designs asks
        several questions at one error rate.
    confidence_level : float, default 0.95
        The least probability that every interval holds.
    alternative : {"two-sided", "greater", "less"}
        "greater" gives lower bounds only, "less" upper bounds only.
    moderate : bool, default True
        Moderate t with the variance of the other coordinates, check the design's assumption, and guard with a
        bootstrap-t if the check fails. With too few samples to resample, use the empirical-Bayes model instead. False
        gives the classical result, with none of these.
    mask : image, path or array_like of bool, optional
        The coordinates to analyse. For images, by default those that have a value in every sample.
    mesh : path, mesh or list of them, optional
        The surface that the data lie on, which gives the vertices their places and their neighbours.
    atlas : image, path, list of them, or array_like, optional
        Regions, whose names the tables then give as `label`: a volume of codes on any grid, annotation, label GIFTI
        or dlabel files, or a code or a name for each coordinate. `Study.regions` gives intervals for their means.
    atlas_names : path, dict or list, optional
        The names of the codes: a table, a plain list, a FreeSurfer colour table or FSL's XML file.
    zeros : {"auto", "missing", "values"}
        Whether a zero stands for "not measured". By default images are judged by their other values, and in other
        data a zero is a value. "values" also accepts the chunks that a Zarr or HDF5 array lacks.
    transform : {"counts", "log2", "none"}, optional
        "counts" sums a subject's raw counts, filters, normalises and takes log₂. "log2" is for intensities, with zeros
        missing. By default the data are analysed as they are, unless they look like raw counts.
    variances : like `data`, optional
        The squared standard error of each value, such as FSL's varcopes. Precise subjects then count for more. It is
        for the mean of one sample, of pairs, or of one contrast within subjects.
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
        For a term with several columns it is a `JointBand`, with a first axis for the term's contrasts. With
        `Parts` or several terms, this and every other function gives a `Family` of results.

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
    return _ask(Study.band, **locals())


def multiple_test(
    data: Any,
    design: Design | Mapping[str, Design] | None = None,
    *,
    null: ArrayLike = 0.0,
    alpha: float = 0.05,
    method: str | Threshold = "step-down",
    statistic: UserStatistic | None = None,
    combine: str | None = None,
    alternative: Alternative = "two-sided",
    moderate: bool = True,
    sigma: ArrayLike | None = None,
    bounds: tuple[ArrayLike, ArrayLike] | None = None,
    weights: str | Scheme = "rademacher",
    mask: Any = None,
    mesh: Any = None,
    atlas: Any = None,
    atlas_names: Any = None,
    zeros: str = "auto",
    transform: Transform | None = None,
    variances: Any = None,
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
        "step-down" and "single-step" resample the largest t. "holm" and "bonferroni" adjust empirical-Bayes t tests,
        or z tests if `sigma` is given, and assume Gaussian data. So does "fdr" (Benjamini and Hochberg), which also
        assumes positive dependence, and bounds only the average share of false rejections. The others compare raw
        means, for one sample or pairs: "uncentred", "hybrid", and a step-down with any method of `mean_ball`, by name
        or as an object.
    statistic : callable or Statistic, optional
        In place of t, for one sample, pairs or two groups: `f(*samples, axis)`, as in `scipy.stats.permutation_test`.
        It must treat each coordinate on its own. A two-sided test takes its absolute value, so centre it on zero.
        It is neither moderated nor guarded.
    combine : {"all", "fisher", "hotelling"}, optional
        For `Parts` that are measures at the same coordinates, one result: where all of them have an effect, or where
        some has one, by Fisher's −2 Σ log p or by Hotelling's T².
    sigma, bounds, weights
        As for `mean_ball`. With `Paired`, `sigma` and `bounds` are those of a subject's difference.
    alternative, moderate, mask, mesh, atlas, atlas_names
        As for `confidence_band`.
    zeros, transform, variances, n_resamples, rng, nan_policy, workers
        Likewise.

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
    return _ask(Study.tests, **locals())


def analyze(
    data: Any,
    design: Design | Mapping[str, Design] | None = None,
    *,
    confidence_level: float = 0.95,
    null: ArrayLike = 0.0,
    alpha: float | None = None,
    method: str = "step-down",
    alternative: Alternative = "two-sided",
    moderate: bool = True,
    mask: Any = None,
    mesh: Any = None,
    atlas: Any = None,
    atlas_names: Any = None,
    zeros: str = "auto",
    transform: Transform | None = None,
    variances: Any = None,
    n_resamples: int = 9999,
    rng: Rng = None,
    nan_policy: NanPolicy = "propagate",
    workers: int | None = None,
) -> Analysis:
    """The results of `confidence_band` and `multiple_test` with the same seed, in fewer passes over the data.

    Parameters
    ----------
    data, design, confidence_level, alternative, moderate
        As for `confidence_band`.
    mask, mesh, atlas, atlas_names, zeros, transform, variances, n_resamples, rng, nan_policy, workers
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
    return _ask(Study.analyze, **locals())


def cluster_test(
    data: Any,
    design: Design | Mapping[str, Design] | None = None,
    *,
    method: str = "tfce",
    threshold: float | None = None,
    statistic: UserStatistic | None = None,
    combine: str | None = None,
    connectivity: int = 1,
    adjacency: Any = None,
    min_neighbours: int = 0,
    mask: Any = None,
    mesh: Any = None,
    atlas: Any = None,
    atlas_names: Any = None,
    zeros: str = "auto",
    transform: Transform | None = None,
    variances: Any = None,
    extent_power: float = 0.5,
    height_power: float = 2,
    null: ArrayLike = 0.0,
    alpha: float = 0.05,
    alternative: Alternative = "two-sided",
    moderate: bool = True,
    n_resamples: int = 9999,
    rng: Rng = None,
    nan_policy: NanPolicy = "propagate",
    workers: int | None = None,
) -> ClusterTest:
    """Find clusters of neighbouring coordinates that hold an effect; the chance of any false one is at most `alpha`.

    A significant cluster is not a claim about each of its points. `discovery_bounds` says how many of them are real.

    Parameters
    ----------
    data, design
        As for `confidence_band`. A sample may be a curve, an image or a volume, or have an `adjacency`.
        Symmetric matrices are networks, whose edges are neighbours if they share a node.
    method : {"tfce", "mass", "extent"}, default "tfce"
        Threshold-free cluster enhancement, with no step size; or a cluster's sum of |t|, or its size.
        On a mesh, each vertex counts by its area.
    threshold : float, optional
        For mass and extent: clusters form where t is beyond this, in the direction of `alternative`. By default the
        t with an uncorrected p-value of 0.001. For an F test, read F for t.
    statistic : callable or Statistic, optional
        As for `multiple_test`. Mass and extent then need a `threshold`, in its units.
    combine : {"all", "fisher", "hotelling"}, optional
        As for `multiple_test`.
    connectivity : int, default 1
        As in `scipy.ndimage`: neighbours differ by one step along up to this many axes. In a volume, 1 gives 6
        neighbours, 2 gives 18, and 3 gives 26.
    adjacency : matrix, labelled matrix or "consecutive", optional
        Not zero where two coordinates are neighbours; one triangle is enough. It covers all of a sample in C order,
        or its first axis, such as sensors or vertices. The other axes, such as time, then form a grid. A frame,
        a DataArray or MNE's pair of a matrix and names is matched by name, to whichever axis has those labels.
        "consecutive" takes named coordinates as a curve or a grid in their order.
    min_neighbours : int, default 0
        For mass and extent over sensors: a point joins a cluster only if this many neighbouring sensors do so too, at
        the same time and frequency. It is FieldTrip's `minnbchan`.
    mask, mesh, atlas, atlas_names, zeros, transform, variances
        As for `confidence_band`.
    extent_power, height_power : float, default 0.5 and 2
        E and H of TFCE, from 0 to 10.
    null, alpha
        As for `multiple_test`.
    alternative, moderate, n_resamples, rng, nan_policy, workers
        As for `confidence_band`.

    Returns
    -------
    ClusterTest

    References
    ----------
    .. [1] Smith and Nichols (2009). Threshold-free cluster enhancement: addressing problems of smoothing, threshold
       dependence and localisation in cluster inference. NeuroImage 44, 83–98.
    .. [2] Bullmore et al. (1999). Global, voxel, and cluster tests, by theory and permutation, for a difference
       between two groups of structural MR images of the brain. IEEE Transactions on Medical Imaging 18, 32–42.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal(size=(20, 100))
    >>> y[:, 40:50] += 2
    >>> found = cr.cluster_test(y, method="mass", rng=0)
    >>> found.clusters.query("rejected")[["size", "first", "last"]].to_numpy().tolist()
    [[10, '40', '49']]
    """
    return _ask(Study.clusters, **locals())


def discovery_bounds(
    data: Any,
    design: Design | Mapping[str, Design] | None = None,
    *,
    confidence_level: float = 0.95,
    template: str = "elbow",
    k_max: int | None = None,
    mask: Any = None,
    mesh: Any = None,
    atlas: Any = None,
    atlas_names: Any = None,
    zeros: str = "auto",
    transform: Transform | None = None,
    variances: Any = None,
    null: ArrayLike = 0.0,
    alternative: Alternative = "two-sided",
    moderate: bool = True,
    n_resamples: int = 9999,
    rng: Rng = None,
    nan_policy: NanPolicy = "propagate",
    workers: int | None = None,
) -> DiscoveryBounds:
    """Lower bounds on the number of real effects in every set of coordinates, all valid at once.

    So a set may be chosen after looking: a cluster, a pathway, the corner of a volcano plot.

    Parameters
    ----------
    data, design, confidence_level
        As for `confidence_band`.
    template : {"elbow", "linear", "shifted"}, default "elbow"
        The shape of the thresholds for the sorted p-values: max(k/4, k − 6), k, or max(0, k − 27). "linear" is best
        for sets of a few coordinates. "shifted" is best for very large sets, and says nothing about 27 or fewer.
        Choose it before looking.
    k_max : int, optional
        The number of thresholds. By default 2% of the coordinates, but from 1,000 to 5,000. More take longer, and
        raise the bounds of sets that have thousands of false members.
    mask, mesh, atlas, atlas_names, zeros, transform, variances
        As for `confidence_band`.
    null
        As for `multiple_test`.
    alternative, moderate, n_resamples, rng, nan_policy, workers
        As for `confidence_band`.

    Returns
    -------
    DiscoveryBounds

    References
    ----------
    .. [1] Blanchard, Neuvial and Roquain (2020). Post hoc confidence bounds on false positives using reference
       families. The Annals of Statistics 48, 1281–1303.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal(size=(20, 100))
    >>> y[:, 40:50] += 2
    >>> bounds = cr.discovery_bounds(y, rng=0)
    >>> bounds.true_discoveries(bounds.estimate > 1)
    10
    """
    return _ask(Study.discoveries, **locals())


def effect_size_band(
    data: Any,
    design: Design | Mapping[str, Design] | None = None,
    *,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    moderate: bool = True,
    mask: Any = None,
    mesh: Any = None,
    atlas: Any = None,
    atlas_names: Any = None,
    zeros: str = "auto",
    transform: Transform | None = None,
    n_resamples: int = 9999,
    rng: Rng = None,
    nan_policy: NanPolicy = "propagate",
    workers: int | None = None,
) -> EffectSizeBand:
    """Cohen's d at every coordinate, with intervals that all hold with a probability of about `confidence_level`.

    d is the effect over the standard deviation: of the samples, of the pairs' differences, within the groups, or of a
    linear model's residuals. The band is approximate.

    Parameters
    ----------
    moderate : bool, default True
        Allow for heavy tails, check the design's assumption, and guard with a bootstrap-t if the check fails. False
        assumes Gaussian errors of one variance. d itself is never moderated.
    data, design, confidence_level, alternative
        As for `confidence_band`. A term must have one contrast.
    mask, mesh, atlas, atlas_names, zeros, transform, n_resamples, rng, nan_policy, workers
        As for `confidence_band`.

    Returns
    -------
    EffectSizeBand

    References
    ----------
    .. [1] Bowring, Telschow, Schwartzman and Nichols (2021). Confidence sets for Cohen's d effect size images.
       NeuroImage 226, 117477.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 30], 10, size=(20, 3))
    >>> cr.effect_size_band(y, rng=0).above(0.8)
    array([False, False,  True])
    """
    return _ask(Study.effect_size, **locals())


def _ask(question: Callable[..., Answer], **arguments: Any) -> Answer:
    """Make a `Study` from the arguments that it takes, and give the others to its method."""
    of_study = {name: arguments.pop(name) for name in inspect.signature(Study).parameters if name in arguments}
    return question(Study(**of_study), **arguments)
