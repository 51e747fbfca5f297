"""`cluster_test`: where neighbouring coordinates together show an effect, at a family-wise error rate."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...arguments import Rng, one_of, probability, seed_of
from ...arrays import Floats, Ints
from ...data.dataset import Dataset
from ...data.masking import unmasked
from ...designs.model import Design, Model
from ...designs.one_sample import model_of
from ...engine.ols import NanPolicy
from ...engine.run import Job
from ...errors import InputError
from ...io.containers import dataset_of
from ...kernels.graph import graph_of
from ...limits import require_memory
from ...resampling.resamples import ROUNDING_ALLOWANCE, Resamples
from ...sides import Alternative, Side
from ...statistics.t_scale import LARGEST_T, TScale
from ..maps import Maps
from ..tests.options import TestOptions
from .enhanced import BATCH_VALUES, LEAST_BATCH, TFCE
from .neighbours import neighbours_of
from .result import ClusterTest, Scored
from .scoring import Field, Scoring
from .thresholded import Extent, Mass

_DEFAULT_TAIL = 0.001


def cluster_test(
    data: Any,
    design: Design | None = None,
    *,
    method: str = "tfce",
    threshold: float | None = None,
    connectivity: int = 1,
    adjacency: Any = None,
    mask: Any = None,
    mesh: Any = None,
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
    method : {"tfce", "mass", "extent"}, default "tfce"
        Threshold-free cluster enhancement, with no step size; or a cluster's sum of |t|, or its size.
    threshold : float, optional
        For mass and extent: clusters form where t is beyond this, in the direction of `alternative`. By default the
        t with an uncorrected p-value of 0.001. For an F test, read F for t.
    connectivity : int, default 1
        As in `scipy.ndimage`: neighbours differ by one step along up to this many axes. In a volume, 1 gives 6
        neighbours, 2 gives 18, and 3 gives 26.
    adjacency : sparse matrix, optional
        Not zero where two coordinates are neighbours; one triangle is enough. It covers all of a sample in C order,
        or its first axis, such as sensors or vertices. The other axes, such as time, then form a grid.
    mask, mesh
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
    dataset = dataset_of(data, workers, mask, mesh, nan_policy)
    model = model_of(design, dataset)
    space = dataset.space
    side = Side(alternative, model.rank)
    level = probability(alpha, "alpha")
    options = TestOptions(space.flat(null, "null"), level, side, n_resamples, seed_of(rng), moderate)
    scoring = _scoring_of(method, threshold, extent_power, height_power, model, side)
    inside = dataset.included
    _require_room(dataset, model, int(inside.sum()))
    neighbours = neighbours_of(space, connectivity, adjacency)

    maps = Maps.of(dataset, inside, model, options, nan_policy)
    graph = graph_of(neighbours.among(unmasked(maps.tested, inside)))
    field = Field(maps.tested, graph, side.is_two)
    units = scoring.units(field, maps.classical.scale, maps.classical.observed)
    scores = {own: scoring.scores(field, own.scale, own.observed * (units >= 0)) for own in maps.observed}
    lowered = {own: values / ROUNDING_ALLOWANCE for own, values in scores.items()}

    def job(scale: TScale, resamples: Resamples) -> Job:
        observed = np.concatenate([lowered[own] for own in lowered if own.scale is scale])
        return scoring.job(field, scale, resamples, observed)

    largest = maps.run({scale: job(scale, resamples) for scale, resamples in maps.sources.items()})
    pvalues = {own: _pooled(own.resamples.pvalues_of(lowered[own], largest[own.scale]), units) for own in lowered}
    guarded = np.max([pvalues[own] for own in maps.guarded], axis=0)
    clusters = scoring.listed(field, units, maps.classical.observed * (guarded <= float(options.alpha)))
    scored = Scored(scores[maps.classical], guarded, pvalues[maps.classical], clusters)
    return ClusterTest.of(maps, scoring, neighbours.description, neighbours.is_chain, scored)


def _pooled(pvalues: Floats, units: Ints) -> Floats:
    """Each unit's least p-value. A classical cluster holds any effect that a guard's cluster inside it does."""
    least = np.ones(len(units) + 1)  # the last is for the coordinates in no unit
    np.minimum.at(least, units[units >= 0], pvalues[units >= 0])
    return least[units]


def _require_room(dataset: Dataset, model: Model, size: int) -> None:
    """Refuse, before anything is read, data whose `size` coordinates can't be held as whole maps."""
    copies = 4 if model.equal_var else 6  # at most: ties and the guard each add a statistic, of up to two matrices
    for_batches = (dataset.chunks.workers + 1) * (8 * max(BATCH_VALUES, LEAST_BATCH * size) + 60 * size)
    require_memory(
        8 * copies * model.n * size + 400 * dataset.space.size + for_batches,
        f"Clusters need whole maps. Holding {model.n:,} samples of {size:,} coordinates",
        "Restrict the data with `mask`, or use fewer `workers`. Bands, tests and discovery bounds have no such limit.",
    )


def _scoring_of(
    method: str, threshold: float | None, extent_power: float, height_power: float, model: Model, side: Side
) -> Scoring:
    if one_of(method, "method", ("tfce", "mass", "extent")) == "tfce":
        if threshold is not None:
            raise InputError('TFCE has no `threshold`. Leave it out, or use `method="mass"`.')
        return TFCE(_power(extent_power, "extent_power"), _power(height_power, "height_power"), model.rank > 1)
    if (extent_power, height_power) != (0.5, 2):
        raise InputError(f'`method="{method}"` has no use for `extent_power` or `height_power`. Leave them out.')
    if threshold is None:
        threshold = float(side.t_at(_DEFAULT_TAIL, model.df))
    if isinstance(threshold, bool) or not isinstance(threshold, numbers.Real) or not 0 <= threshold < LARGEST_T:
        raise InputError(
            f"`threshold` must be {'a t' if model.rank == 1 else 'an F'} value from 0 to {LARGEST_T:,.0f}, "
            f"not {threshold!r}. Give it without a sign: `alternative` sets the direction."
        )
    return (Mass if method == "mass" else Extent)(
        float(threshold), float(side.tail(float(threshold), model.df)), model.letter
    )


def _power(value: float, name: str) -> float:
    if not isinstance(value, numbers.Real) or not 0 <= value <= 10:
        raise InputError(f"`{name}` must be a number from 0 to 10, not {value!r}. TFCE's usual powers are 0.5 and 2.")
    return float(value)
