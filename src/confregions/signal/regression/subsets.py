"""The search for the best subset of each size. A miss costs radius, never coverage."""

import math

import numpy as np
from scipy import linalg

from ...arrays import Bools, Floats, Ints
from ...kernels.compilation import compiled
from ...kernels.interpreted import interpreted_at_first

_EXACT_VARIABLES = 32
_MOST_NODES = 5_000_000


def best_subsets(columns: Floats, y: Floats, most: int) -> tuple[list[Ints], bool]:
    """A subset of each size from 1 to `most`, and whether all are surely the best. Columns have length 1 or 0."""
    subsets = _greedy(columns, y, most)
    p = columns.shape[1]
    if p > _EXACT_VARIABLES or not subsets:
        return subsets, not subsets
    # The tiny ridge keeps dependent columns from explaining anything through their rounding errors.
    stacked = np.block([[columns, y[:, None]], [1e-11 * np.eye(p + 1)]])
    triangle = _triangle(stacked)
    inverse = linalg.solve_triangular(triangle[:p, :p], np.eye(p))
    # Put first the variables whose removal costs most. The largest branches then lack them, and are cut early.
    order = np.argsort(-((inverse @ triangle[:p, p]) ** 2) / np.sum(inverse**2, axis=1))
    members = np.zeros((most + 1, p), bool)
    rss = np.zeros(most + 1)
    for size, subset in enumerate(subsets, 1):
        members[size, subset] = True
        rss[size] = _triangle(triangle[:, [*subset, p]])[-1, -1] ** 2
    root = _triangle(triangle[:, [*order, p]])
    # Most searches end within the first budget, which is too little work to compile for.
    exact = any(_branch_and_bound(root, order, members, rss, nodes) for nodes in (_MOST_NODES // 1000, _MOST_NODES))
    return [np.flatnonzero(row) for row in members[1:]], exact


def _triangle(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _greedy(columns: Floats, y: Floats, most: int) -> list[Ints]:
    """Add the most useful variable, then swap one for another for as long as that helps."""
    lengths = np.einsum("ij,ij->j", columns, columns)
    moments = columns.T @ y
    chosen: list[int] = []
    products = np.empty((most, columns.shape[1]))  # of each chosen column with every column
    subsets = []
    for size in range(1, most + 1):
        for swap in range(10 * size):
            cross = products[: len(chosen)]
            inverse = np.linalg.inv(cross[:, chosen] + 1e-12 * np.eye(len(chosen)))
            slopes = inverse @ cross
            coefficients = inverse @ moments[chosen]
            left = lengths - np.einsum("ij,ij->j", cross, slopes)
            useful = moments - coefficients @ cross
            if swap == 0:
                gain = useful**2 / np.maximum(left, 1e-10)
                gain[chosen] = -1
                out = len(chosen)
                new = int(gain.argmax())
                chosen.append(new)
            else:
                # Taking variable i out gives back its part of each column and of y.
                pivots = np.abs(np.diag(inverse))[:, None]
                coefficient = coefficients[:, None]
                gain = (useful + slopes * coefficient / pivots) ** 2 / np.maximum(left + slopes**2 / pivots, 1e-10)
                gain -= coefficient**2 / pivots
                gain[:, chosen] = 0
                out, new = divmod(int(gain.argmax()), gain.shape[1])
                if gain[out, new] < 1e-6:  # in units of the noise's variance
                    break
                chosen[out] = new
            products[out] = columns[:, new] @ columns
        subsets.append(np.sort(chosen))
    return subsets


@interpreted_at_first(lambda _triangle, order, _members, _best, budget: 1e-4 * min(budget, 2**order.size))
@compiled
def _branch_and_bound(triangle: Floats, order: Ints, members: Bools, best: Floats, budget: int) -> bool:
    """Improves `members` and their sums of squares `best` in place; False if the budget ran out first.

    A node is the triangular factor of some variables and y, and gives the fit of each leading subset. Its children
    drop one variable each, from `position` on, so every subset leads exactly one node.
    """
    p = order.size
    most = best.size - 1
    factors = np.zeros((p, p + 1, p + 1))
    variables = np.zeros((p, p), np.int64)
    first = np.zeros(p, np.int64)
    position = np.zeros(p, np.int64)
    for i in range(p + 1):
        for j in range(p + 1):
            factors[0, i, j] = triangle[i, j]
    for i in range(p):
        variables[0, i] = order[i]
    depth = 0
    fresh = True
    while depth >= 0 and budget > 0:
        m = p - depth
        node = factors[depth]
        if fresh:
            rss = 0.0
            for size in range(m, first[depth], -1):
                rss += node[size, m] ** 2
                if size <= most and rss < best[size]:
                    best[size] = rss
                    for i in range(p):
                        members[size, i] = False
                    for i in range(size):
                        members[size, variables[depth, i]] = True
            position[depth] = min(m - 1, most)
        position[depth] -= 1
        drop = position[depth]
        if drop < first[depth]:
            depth = depth - 1
            fresh = False
            continue
        # The child holds sizes from drop + 1 on, and none of them fits better than this node's whole set.
        largest_best = 0.0
        for size in range(drop + 1, min(m, most + 1)):
            largest_best = max(largest_best, best[size])
        fresh = node[m, m] ** 2 < largest_best
        if fresh:
            _drop_column(node, factors[depth + 1], drop, m)
            for i in range(m - 1):
                variables[depth + 1, i] = variables[depth, i + (i >= drop)]
            depth = depth + 1
            budget = budget - 1
            first[depth] = drop
    return depth < 0


@interpreted_at_first(lambda _parent, _child, drop, m: 5e-7 * (m - drop) ** 2)
@compiled
def _drop_column(parent: Floats, child: Floats, drop: int, m: int) -> None:
    """Rows and columns from `drop` on of the factor without that column, by Givens rotations."""
    for j in range(drop, m):
        child[drop, j] = parent[drop, j + 1]
    for i in range(drop, m):
        length = math.sqrt(child[i, i] ** 2 + parent[i + 1, i + 1] ** 2)
        cos = child[i, i] / length
        sin = parent[i + 1, i + 1] / length
        for j in range(i, m):
            above = child[i, j]
            below = parent[i + 1, j + 1]
            child[i, j] = cos * above + sin * below
            child[i + 1, j] = cos * below - sin * above
