"""A sharper two-sided threshold where coordinates are few.

The plain bound lets each resample pick the angle φ that suits it. But column k has one true φ for all resamples, so
those that reach sin θ through it are at most the deepest overlap of the arcs {φ : |w sin φ + a cos φ| ≥ sin θ}.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...arrays import Array, Floats, Ints
from ...kernels.columns import NEARLY_ONE

MAX_COLUMNS = 100


@dataclass(frozen=True, eq=False)
class Arcs:
    """The (resample, column) pairs with the largest τ. A pair has an arc within [−θ, θ] only if τ ≥ tan θ."""

    tangent: Floats
    a: Floats
    w: Floats
    column: Ints
    floor: float = 0.0  # no pair that was dropped has a larger τ
    n_fixed: int = 0  # resamples with |w| = 1: they always count, once

    @classmethod
    def of(cls, a: Floats, w: Floats, tangents: Floats, most: int) -> "Arcs":
        """From a batch's products a[b, k] = ⟨v_b, e_k⟩ and w[b] = ⟨v_b, g⟩."""
        fixed = w * w >= NEARLY_ONE
        flat = np.where(fixed[:, None], 0.0, tangents).ravel()
        floor = _floor(flat, most)
        kept = np.flatnonzero(flat > floor)
        b, k = np.divmod(kept, a.shape[1])
        return cls(flat[kept], a[b, k], w[b], k.astype(np.uint8), floor, int(fixed.sum()))

    def joined(self, other: "Arcs", most: int) -> "Arcs":
        tangent, a, w, column = (np.concatenate(pair) for pair in zip(self._pairs, other._pairs, strict=True))
        both = Arcs(tangent, a, w, column, max(self.floor, other.floor), self.n_fixed + other.n_fixed)
        return both._above(max(both.floor, _floor(tangent, most)))

    def threshold(self, allowed: int, at_most: float) -> float:
        """The least tan θ, up to `at_most`, at which no more than `allowed` resamples can reach sin θ."""
        arcs = self
        low = math.atan(self.floor)
        high = math.atan(at_most)
        probe = high - 1e-9
        if probe <= low or arcs._count(probe) > allowed:
            return at_most
        high = probe
        while high - low > 1e-12 * high + 1e-300:  # the count falls as θ grows
            middle = (low + high) / 2
            if arcs._count(middle) > allowed:
                low = middle
                arcs = arcs._above(math.tan(middle) * NEARLY_ONE)
            else:
                high = middle
        return math.tan(high)

    @property
    def _pairs(self) -> tuple[Array, ...]:
        return self.tangent, self.a, self.w, self.column

    def _above(self, floor: float) -> "Arcs":
        kept = self.tangent > floor
        return Arcs(self.tangent[kept], self.a[kept], self.w[kept], self.column[kept], floor, self.n_fixed)

    def _count(self, theta: float) -> int:
        near = self._above(math.tan(theta) * NEARLY_ONE)
        if not len(near.a):
            return self.n_fixed
        # w sin φ + a cos φ = R cos(φ − centre), and φ matters modulo π.
        centre = np.arctan2(np.where(near.a < 0, -near.w, near.w), np.abs(near.a))
        half = np.arccos(np.minimum(math.sin(theta) * NEARLY_ONE / np.hypot(near.a, near.w), 1.0))
        ends = np.concatenate([centre - half, centre + half]).clip(-theta, theta)
        # Stable sorts put an arc that opens before one that closes at the same angle.
        order = np.argsort(ends, kind="stable")
        columns = np.tile(near.column, 2)
        order = order[np.argsort(columns[order], kind="stable")]
        depth = np.cumsum(np.where(order < len(centre), 1, -1))
        starts = np.flatnonzero(np.diff(columns[order].astype(np.intp), prepend=-1))
        return self.n_fixed + int(np.maximum.reduceat(depth, starts).sum())


def _floor(tangents: Floats, most: int) -> float:
    return float(np.partition(tangents, -most - 1)[-most - 1]) if len(tangents) > most else 0.0
