"""Which coordinates are neighbours, and the clusters that they form beyond a cut, each of one sign."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats, Ints
from .compilation import compiled, inlined
from .exceedances import Exceedances


class Graph(NamedTuple):
    """Rows of neighbours, one after the other. A row is filled up to an even length with its own coordinate."""

    neighbours: Array  # uint32
    starts: Array  # uintp
    width: int  # of every row, or 0 if they differ


def graph_of(adjacency: Any) -> Graph:
    """From a symmetric matrix in CSR form."""
    degrees = np.diff(adjacency.indptr)
    widths = np.maximum(degrees + degrees % 2, 2)
    # Rows of one length need no look-up, and their loops are predicted. That pays unless a few are very long.
    longest = int(widths.max(initial=0))
    width = longest if longest * len(widths) <= 2 * widths.sum() else 0
    widths = np.maximum(widths, width)
    starts = np.concatenate([[0], np.cumsum(widths)])
    neighbours = np.repeat(np.arange(len(degrees), dtype=np.uint32), widths)
    neighbours[np.arange(adjacency.nnz) + np.repeat(starts[:-1] - adjacency.indptr[:-1], degrees)] = adjacency.indices
    return Graph(neighbours, starts.astype(np.uintp), width)


@inlined
def row_of(starts: Array, width: int, v: Any) -> tuple[Any, Any]:
    """Where v's neighbours start and stop. Unsigned, which spares Numba's check for negative indices."""
    if width:
        start = np.uintp(v) * np.uintp(width)
        return start, start + np.uintp(width)
    return starts[np.uintp(v)], starts[np.uintp(v) + np.uintp(1)]


@inlined
def find(parents: Array, node: Any) -> Any:
    """The root of a node's tree in a union-find forest, halving the path to it."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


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
