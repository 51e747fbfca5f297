"""Rough looks at the assumptions. They describe the data for the reader."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from ..arrays import Floats, Ints
from ..designs.model import Model


class Outlier(NamedTuple):
    column: int
    sample: str
    coordinate: str


@dataclass(frozen=True)
class Diagnostics:
    skewed_share: float  # of the coordinates whose skewness is outside the range of 95% of Gaussian ones
    looks_skewed: bool
    heaviest_sample: str
    heaviest_share: float  # of the squared residuals, on average over the coordinates
    fair_share: float
    hangs_on_one_sample: bool
    spread_ratio: float | None  # the highest typical standard deviation in a smaller group, over the largest group's
    outliers: tuple[Outlier, ...]  # the worst first

    @property
    def outliers_in_words(self) -> str:
        """Empty if there are none."""
        places = [f"sample {cell.sample} at coordinate {cell.coordinate}" for cell in self.outliers[:3]]
        more = len(self.outliers) - len(places)
        return "; ".join(places) + (f"; and {more:,} more" if more else "")


def count_skewed(cubes: Floats, counts: Ints) -> int:
    """From each column's Σe³. The skewness is √m Σe³; for m Gaussian values its variance is 6(m−2) / ((m+1)(m+3))."""
    m = np.maximum(counts, 3.0)
    return int(np.count_nonzero(np.abs(cubes) > 1.96 * np.sqrt(6 * (m - 2) / ((m + 1) * (m + 3) * m))))


def diagnose(
    model: Model, n_skewed: int, n_varying: int, row_squares: Floats, outliers: tuple[Outlier, ...]
) -> Diagnostics:
    n = model.n_samples
    k = max(1, n_varying)
    by_sample = row_squares.reshape(model.layers, n).sum(axis=0)
    skewed = n_skewed / k
    heaviest = int(by_sample.argmax())
    share = float(by_sample[heaviest] / k)
    # The limits allow for chance, which matters most with few coordinates. They have a floor, because coordinates
    # are correlated and so chance doesn't average out as their number grows.
    return Diagnostics(
        skewed,
        skewed > max(0.2, 0.05 + 3 * math.sqrt(0.05 * 0.95 / k)),
        model.units.name(heaviest),
        share,
        1 / n,
        share > max(0.1, 3 / n, float(special.chdtri(k, 0.01 / n)) / (k * n)),
        _spread_ratio(model, row_squares) if model.two_groups or model.compares_groups else None,
        outliers,
    )


def _spread_ratio(model: Model, row_squares: Floats) -> float | None:
    groups = model.parts if model.compares_groups else (model.contrast > 0, model.contrast < 0)
    *smaller, large = sorted(groups, key=np.sum)
    if smaller[0].sum() < 2 or not row_squares[large].any():
        return None
    *smaller_variances, large_variance = (
        row_squares[rows].sum() / (1 - model.leverage[rows]).sum() for rows in (*smaller, large)
    )
    return math.sqrt(max(smaller_variances) / large_variance)
