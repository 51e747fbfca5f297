"""Threshold-free cluster enhancement, with no step size (Smith and Nichols 2009).

TFCE(v) = ∫ from 0 to |t_v| of extent(v, h)^E h^H dh. With the level F = h^(H+1) / (H+1) as the variable, that is
∫ extent^E dF, and the extent changes only where a coordinate joins. So coordinates are added from the highest down.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats, Ints
from .compilation import compiled, inlined
from .graph import Graph, find, mark, row_of
from .lanes import prefetch

_STAGES = 16  # after each, the bounds on a map's largest score say whether to go on, and with which sign
_SORTED = 2**16  # levels that are sorted in one call, if maps are small
_AHEAD = 6  # coordinates between a prefetch and the use of what it fetched


class Enhancement(NamedTuple):
    graph: Graph
    gains: Floats  # extent^E of 0, 1, 2, ... coordinates; with areas, the most that it can be
    extent_power: float
    power: float  # H + 1
    both_signs: bool

    @classmethod
    def of(cls, graph: Graph, extent_power: float, height_power: float, both_signs: bool) -> "Enhancement":
        areas = np.sort(graph.areas)[::-1] if len(graph.areas) else np.ones(len(graph.starts) - 1)
        gains = np.concatenate([[0.0], np.cumsum(areas) ** extent_power])
        return cls(graph, gains, float(extent_power), height_power + 1.0, both_signs)

    @property
    def index_mask(self) -> int:
        """`largest_tfce` keeps a coordinate's number in these last bits of its level, so that one sort orders both."""
        return (1 << (len(self.gains) - 1).bit_length()) - 1

    @property
    def precision(self) -> float:
        """The relative error that this leaves in a score."""
        return (self.index_mask + 1) * 2.0**-52


@inlined
def _level(t: float, power: float, both_signs: bool) -> float:
    """|t|^power with the sign of t, or 0 for a sign that doesn't count. The caller divides by the power."""
    level = t * t * t if power == 3 else math.copysign(abs(t) ** power, t)
    return level if (abs(level) if both_signs else level) > 1e-200 else 0.0


@inlined
def _gain(enhancement: Enhancement, extent: float) -> float:
    """extent^E. A table is quicker than a power, but serves only whole numbers."""
    if not len(enhancement.graph.areas):
        return float(enhancement.gains[np.uintp(extent)])
    if enhancement.extent_power == 0.5:
        return math.sqrt(extent)
    return extent if enhancement.extent_power == 1 or extent == 0 else math.pow(extent, enhancement.extent_power)


def tfce(t: Floats, enhancement: Enhancement) -> Floats:
    """The score of every coordinate of one map."""
    return _tfce(t, np.argsort(-np.abs(t), kind="stable"), enhancement)


@compiled
def _tfce(t: Floats, order: Ints, enhancement: Enhancement) -> Floats:
    graph, _, _, power, both_signs = enhancement
    neighbours, starts, width = graph[:3]
    levels = np.zeros(len(t))
    scores = np.zeros(len(t))
    # `below` is the next coordinate to join a component, and so the tree of all components. `roots` shortens its paths.
    below = np.arange(len(t))
    roots = np.arange(len(t))
    sizes = graph.areas.copy() if len(graph.areas) else np.ones(len(t))
    marks = np.full((2, graph.n_slots), -1)  # for each sign, the coordinate that has joined
    for v in order:
        levels[v] = _level(t[v], power, both_signs)
        if levels[v] == 0:
            continue
        sign = int(levels[v] > 0)
        start, stop = row_of(starts, width, v)
        for slot in neighbours[start:stop]:
            root = v if marks[sign, slot] < 0 else find(roots, marks[sign, slot])
            if root != v:
                below[root] = roots[root] = v
                sizes[v] += sizes[root]
        mark(marks, sign, graph, v, v)
    for v in order[::-1]:
        floor = 0.0 if below[v] == v else levels[below[v]]
        scores[v] = scores[below[v]] + _gain(enhancement, sizes[v]) * abs(levels[v] - floor) / power
    return scores


def largest_tfce(pieces: Sequence[Floats], enhancement: Enhancement, observed: Floats | None = None) -> Floats:
    """The largest score of each map. Side by side, the pieces have a row of t values for each.

    Given the sorted scores `observed`, a result may be lower than the largest score, but reaches the same ones.
    """
    graph, gains, _, power, both_signs = enhancement
    targets = np.empty(0) if observed is None else observed
    count = len(pieces[0])
    size = len(gains) - 1
    mask = np.uint64(enhancement.index_mask)
    if not size:
        return np.zeros(count)
    step = max(1, _SORTED // size)
    largest = []
    buffer = np.empty((min(step, count), size))
    space = np.empty((2, 3, max(size, graph.n_slots) + 1), np.uint32), np.empty((2, 3, size + 1))
    for start in range(0, count, step):
        maps = buffer[: count - start]
        offset = 0
        for piece in pieces:
            _pack(piece[start : start + step], offset, power, both_signs, mask, maps)
            offset += piece.shape[1]
        maps.sort(axis=1)
        largest.append(_largest(maps, mask, enhancement, observed is None, targets, *space))
    return np.concatenate(largest)


@compiled
def _pack(piece: Floats, offset: int, power: float, both_signs: bool, mask: np.uint64, maps: Floats) -> None:
    for b in range(len(piece)):
        t = piece[b]
        levels = maps[b, offset : offset + piece.shape[1]]
        bits = levels.view(np.uint64)
        if power == 3:  # a loop of its own, which vectorises
            for v in range(len(t)):
                levels[v] = _level(t[v], 3.0, both_signs)
        else:
            for v in range(len(t)):
                levels[v] = _level(t[v], power, both_signs)
        for v in range(len(t)):
            bits[v] = (bits[v] & ~mask) | np.uint64(offset + v) if bits[v] else bits[v]


@compiled
def _largest(
    maps: Floats,
    mask: np.uint64,
    enhancement: Enhancement,
    exact: bool,
    targets: Floats,
    tables: Array,
    accounts: Floats,
) -> Floats:
    """The largest score of each map, whose levels are packed and sorted.

    The positive and the negative levels are added in stages, always to the sign whose score has the higher upper
    bound. Once that sign is complete, it holds the maximum.
    """
    graph, gains, _, power, _ = enhancement
    size = maps.shape[1]
    largest = np.zeros(len(maps))
    done = np.empty((2, _STAGES + 1), np.intp)
    floors = np.zeros((2, _STAGES + 1))
    rest = np.zeros((2, _STAGES + 1))
    bounds = np.empty(2)
    stages = np.empty(2, np.intp)
    n_peaks = np.empty(2, np.intp)
    firsts = (0, size - 1)  # the negative levels lie at the start of a row, the positive at its end
    steps = (1, -1)
    for b in range(len(maps)):
        levels = maps[b]
        counts = _count_below(levels, 0.0), size - _count_below(levels, 1e-300)
        for sign in range(2):
            done[sign, _STAGES] = counts[sign]
            for stage in range(_STAGES - 1, -1, -1):
                done[sign, stage] = counts[sign] * stage // _STAGES
                floors[sign, stage] = abs(levels[firsts[sign] + steps[sign] * done[sign, stage]])
                # No component is larger than all that has been added.
                drop = floors[sign, stage] - floors[sign, stage + 1]
                rest[sign, stage] = rest[sign, stage + 1] + gains[done[sign, stage + 1]] * drop
            bounds[sign] = rest[sign, 0]
            stages[sign] = 0 if counts[sign] else _STAGES
            n_peaks[sign] = 0
            tables[sign, 0] = 0
            tables[sign, 1, 0] = 0
        while stages[np.argmax(bounds)] < _STAGES:
            sign = int(np.argmax(bounds))
            stage = stages[sign] = stages[sign] + 1
            first = firsts[sign] + steps[sign] * done[sign, stage - 1]
            count = done[sign, stage] - done[sign, stage - 1]
            table = tables[sign]
            credit = accounts[sign, 0]
            work = levels, first, steps[sign], count, mask, enhancement, table, accounts[sign], n_peaks[sign]
            # Volumes and triangle meshes have six neighbours. A constant lets the compiler unroll the loops over them.
            n_peaks[sign] = _flood(6, *work) if graph.width == 6 else _flood(graph.width, *work)
            best = reached = 0.0
            for peak in range(1, n_peaks[sign] + 1):
                best = max(best, credit[peak] - accounts[sign, 2, peak] * floors[sign, stage])
                reached = max(reached, credit[peak])
            bounds[sign] = best + rest[sign, stage]
            largest[b] = max(largest[b], reached / power)
            highest = max(bounds[0], bounds[1]) / power * (1 + 1e-9)
            if not exact and _count_below(targets, largest[b]) == _count_below(targets, highest):
                break
    return largest


@inlined
def _count_below(levels: Floats, bar: float) -> int:
    low = 0
    high = len(levels)
    while low < high:
        middle = (low + high) // 2
        if levels[middle] < bar:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _flood(
    width: int,
    levels: Floats,
    first: int,
    step: int,
    count: int,
    mask: np.uint64,
    enhancement: Enhancement,
    table: Array,
    account: Floats,
    n_peaks: int,
) -> int:
    """Add `count` coordinates, and return the number of peaks so far.

    A component goes by the number of one of its peaks, from 1. `label` is a coordinate's component when it joined, and
    `root` what that has since become; `ring` links the peaks of a component. `credit` is the best score in a component
    if it grew no more. So growing from s to s′ at level F adds (s′^E − s^E) F. `sizes` and `gains` hold each s and s^E.
    """
    graph = enhancement.graph
    neighbours, starts = graph[:2]
    label = table[0]
    root = table[1]
    ring = table[2]
    credit = account[0]
    sizes = account[1]
    gains = account[2]
    bits = levels.view(np.uint64)
    one = np.uintp(1)
    two = np.uintp(2)
    for i in range(count):
        at = first + i * step
        if i + 4 * _AHEAD < count:
            start, stop = row_of(starts, width, bits[np.uintp(at + 4 * _AHEAD * step)] & mask)
            prefetch(neighbours, start)
            prefetch(neighbours, stop - one)
            start, stop = row_of(starts, width, bits[np.uintp(at + _AHEAD * step)] & mask)
            for j in range((stop - start) // two):
                prefetch(label, neighbours[start + two * np.uintp(j)])
                prefetch(label, neighbours[start + two * np.uintp(j) + one])
        v = bits[np.uintp(at)] & mask
        level = abs(levels[np.uintp(at)])
        start, stop = row_of(starts, width, v)
        # Nearly always the neighbours are in one component or not yet added, which this finds without a branch.
        component: Any = np.uint32(0)
        least = np.uint32(2**32 - 1)
        for pair in range((stop - start) // two):
            j = start + two * np.uintp(pair)
            left = root[label[neighbours[j]]]
            right = root[label[neighbours[j + one]]]
            component = max(component, max(left, right))
            least = min(least, min(np.uint32(left - 1), np.uint32(right - 1)))  # 0 wraps around
        if component == 0:
            n_peaks += 1
            component = np.uint32(n_peaks)
            root[component] = component
            ring[component] = component
            sizes[component] = 0.0
            gains[component] = 0.0
            credit[component] = 0.0
        elif component != least + 1:
            for j in range(start, stop):
                other = root[label[neighbours[j]]]
                if other == 0 or other == component:
                    continue
                if sizes[other] > sizes[component]:
                    component, other = other, component
                sizes[component] += sizes[other]
                gain = _gain(enhancement, sizes[component])
                credit[component] = max(
                    credit[component] + (gain - gains[component]) * level,
                    credit[other] + (gain - gains[other]) * level,
                )
                gains[component] = gain
                peak = other
                while root[peak] != component:
                    root[peak] = component
                    peak = ring[peak]
                ring[component], ring[other] = ring[other], ring[component]
        mark(table, 0, graph, v, component)
        sizes[component] += graph.areas[v] if len(graph.areas) else 1.0
        gain = _gain(enhancement, sizes[component])
        credit[component] += (gain - gains[component]) * level
        gains[component] = gain
    return n_peaks
