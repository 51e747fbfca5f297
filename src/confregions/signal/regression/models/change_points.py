"""Step functions whose jumps may be anywhere."""

from collections.abc import Iterator

import numpy as np

from ....arrays import Floats, Ints
from ....kernels.compilation import compiled
from ....kernels.interpreted import interpreted_at_first
from ....words import counted
from ...signal import Points, log_binomial
from .family import Projection, SizedFamily, geometric_sizes
from .steps import piecewise_constant

# Dynamic programming finds up to this many jumps, among this many places.
_EXACT_JUMPS = 24
_PLACES = 1000


class ChangePoints(SizedFamily):
    """Sizes are numbers of jumps. The weight counts every way to place them, so the search can't harm coverage.

    The search is exact for up to 24 jumps among 1,000 points. Beyond, it merges neighbours and then moves each jump.

    Parameters
    ----------
    sizes : sequence of int, optional
        By default, chosen from the length of the data.
    weights : sequence of float, optional
        Each size's share of the error probability. By default the k-th gets 2⁻ᵏ.

    References
    ----------
    .. [1] Baraud (2004). Confidence balls in Gaussian regression. The Annals of Statistics 32, 528–551.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> f = np.sin(np.linspace(0, 6, 500))
    >>> y = np.random.default_rng(0).normal(f, 0.3)
    >>> family = cr.models.ChangePoints([4, 8])
    >>> cr.regression_ball(y, sigma=0.3, models=family).contains(f)
    True
    """

    label = "change points"
    least_size = 0

    def default_sizes(self, points: Points) -> list[int]:
        # Past an eighth of the points, counting the placements costs more than not smoothing at all.
        most = min(points.size - 1, points.n // 8)
        return [
            *range(min(most, _EXACT_JUMPS) + 1),
            *geometric_sizes(points, least=_EXACT_JUMPS + 1, most=max(most, 1)),
        ]

    def describe(self, size: int) -> str:
        return counted(size, "jump")

    def project(self, points: Points, sizes: list[int]) -> Iterator[Projection]:
        sizes = [min(size, points.size - 1) for size in sizes]
        found = _search(points, sizes)
        for size in sizes:
            yield piecewise_constant(points, found[size])._replace(log_count=log_binomial(points.size - 1, size))


def _search(points: Points, sizes: list[int]) -> dict[int, Ints]:
    """Edges for each number of jumps. Running sums only guide the search; the fits are computed afresh."""
    weight = np.maximum((points.precision / points.precision.max()) ** 2, 1e-8)
    mass = np.cumulative_sum(weight, include_initial=True)
    total = np.cumulative_sum(weight * (points.y - np.average(points.y, weights=weight)), include_initial=True)
    places = min(_PLACES, points.size - 1)
    found = _merge(mass, total, {places, *(size for size in sizes if size > _EXACT_JUMPS)})
    if few := [size for size in sizes if size <= _EXACT_JUMPS]:
        found |= _best_among(mass, total, found[places], few)
    for size in sizes:
        _settle(mass, total, found[size])
    return found


def _merge(mass: Floats, total: Floats, sizes: set[int]) -> dict[int, Ints]:
    """Start with every jump, and drop the cheapest in rounds."""
    edges: Ints = np.arange(mass.size)
    found = {}
    for size in sorted(sizes, reverse=True):
        while (excess := edges.size - 2 - size) > 0:
            weight = np.diff(mass[edges])
            cost = np.diff(np.diff(total[edges]) / weight) ** 2 / (1 / weight[1:] + 1 / weight[:-1])
            count = min(excess, 1 + edges.size // 4)
            cheap = np.sort(np.argpartition(cost, count - 1)[:count])
            # A cost assumes that the neighbouring jumps stay, so drop only every other one of a run.
            run_start = np.maximum.accumulate(np.where(np.diff(cheap, prepend=-2) > 1, cheap, 0))
            edges = np.delete(edges, 1 + cheap[(cheap - run_start) % 2 == 0])
        found[size] = edges.copy()
    return found


def _best_among(mass: Floats, total: Floats, places: Ints, sizes: list[int]) -> dict[int, Ints]:
    """Dynamic programming: best[k, j] is the largest explained sum of squares of k pieces that end at place j."""
    mass = mass[places]
    total = total[places]
    best = np.full((max(sizes) + 2, places.size), -np.inf)
    best[0, 0] = 0
    start = np.zeros(best.shape, int)
    pieces = np.arange(max(sizes) + 1)
    for j in range(1, places.size):
        options = best[:-1, :j] + (total[j] - total[:j]) ** 2 / (mass[j] - mass[:j])
        start[1:, j] = options.argmax(axis=1)
        best[1:, j] = options[pieces, start[1:, j]]
    found = {}
    for size in sizes:
        path = [places.size - 1]
        for k in range(size + 1, 0, -1):
            path.append(start[k, path[-1]])
        found[size] = places[path[::-1]]
    return found


@interpreted_at_first(lambda mass, *_: 4e-6 * mass.size)
@compiled
def _settle(mass: Floats, total: Floats, edges: Ints) -> None:
    """Move each jump to the best place between its neighbours, twice over."""
    for _ in range(2):
        for k in range(1, edges.size - 1):
            a = edges[k - 1]
            b = edges[k + 1]
            most = -1.0
            mean = (total[b] - total[a]) / (mass[b] - mass[a])
            for i in range(a + 1, b):
                left = mass[i] - mass[a]
                gain = (total[i] - total[a] - mean * left) ** 2 / (left * (mass[b] - mass[i]))
                if gain > most:
                    most = gain
                    edges[k] = i
