"""Clusters: the connected parts of the coordinates beyond a cut, each of one sign."""

import numpy as np

from ..arrays import Floats, Ints
from .compilation import compiled
from .exceedances import Exceedances
from .graph import Graph, find, row_of


@compiled
def cluster_sums(found: Exceedances, amounts: Floats, graph: Graph) -> tuple[Ints, Floats, Floats]:
    """Each exceedance's cluster, as the place of its first member; the sum of `amounts` there; each resample's largest.

    The work is in proportion to the exceedances, not to the maps.
    """
    neighbours, starts, width = graph
    clusters = np.arange(len(amounts))
    sums = np.zeros(len(amounts))
    largest = np.zeros(len(found.starts) - 1)
    # A coordinate's place among its resample's exceedances, from 1, with its sign.
    places = np.zeros(len(starts), np.int32)
    for b in range(len(largest)):
        first = found.starts[b]
        last = found.starts[b + 1]
        for i in range(first, last):
            sign = 1 if found.scores[i] > 0 else -1
            start, stop = row_of(starts, width, found.columns[i])
            for j in range(start, stop):
                place = sign * places[neighbours[j]]
                if place > 0:
                    ours = find(clusters, i)
                    theirs = find(clusters, first + place - 1)
                    clusters[max(ours, theirs)] = min(ours, theirs)
            places[found.columns[i]] = sign * (i - first + 1)
        for i in range(first, last):
            places[found.columns[i]] = 0
            clusters[i] = clusters[clusters[i]]  # a parent comes before its child, so it points at the root by now
            sums[clusters[i]] += amounts[i]
            largest[b] = max(largest[b], sums[clusters[i]])
    return clusters, sums, largest
