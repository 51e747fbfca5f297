"""`discovery_bounds`: how many of the coordinates in any set have a real effect, at least."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...arguments import Rng, probability, seed_of
from ...arrays import Ints
from ...designs.model import Design
from ...designs.one_sample import model_of
from ...engine.ols import NanPolicy
from ...io.containers import dataset_of
from ...sides import Alternative, Side
from ..maps import Maps, SignedMap
from ..tests.options import TestOptions
from .calibration import calibrate
from .result import DiscoveryBounds
from .templates import Template


def discovery_bounds(
    data: Any,
    design: Design | None = None,
    *,
    confidence_level: float = 0.95,
    template: str = "elbow",
    k_max: int | None = None,
    mask: Any = None,
    mesh: Any = None,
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
    mask, mesh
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
    alpha = 1 - probability(confidence_level, "confidence_level")
    dataset = dataset_of(data, workers, mask, mesh, nan_policy)
    model = model_of(design, dataset)
    inside = dataset.included
    side = Side(alternative, model.rank)
    options = TestOptions(dataset.space.flat(null, "null"), alpha, side, n_resamples, seed_of(rng), moderate)
    Template.of(template, k_max, int(inside.sum()))  # refuses before the data are read

    maps = Maps.of(dataset, inside, model, options, nan_policy)
    family = Template.of(template, k_max, max(1, int(maps.tested.sum())))
    scales = calibrate(maps, family, alpha)

    def ranks(own: SignedMap) -> Ints:
        thresholds = family.thresholds(scales[own.scale])
        t = np.abs(own.scale.t(own.observed))
        # Student's tail is slow, and few coordinates are near enough to a threshold to need it.
        pvalues = np.ones(len(t))
        near = t > 0.99 * side.t_at(thresholds[-1], model.df)
        pvalues[near] = side.tail(t[near], model.df)
        return np.searchsorted(thresholds, pvalues, "right") + 1

    by_map = {own: ranks(own) for own in maps.observed}
    never = len(family.shape) + 1
    guarded = np.max([by_map[own] for own in maps.guarded], axis=0)
    both = (maps.spread(own, never) for own in (guarded, by_map[maps.classical]))
    return DiscoveryBounds(*DiscoveryBounds.shared(maps), float(confidence_level), family, *both)
