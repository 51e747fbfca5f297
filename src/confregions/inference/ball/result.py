"""The result of `mean_ball`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats
from ...plots.plot_data import ABOVE, BELOW, PlotData
from ...resampling.weights import Scheme
from ...wording.band import INFINITE_RADIUS, ball_text
from ...wording.info import Text
from ..result import MeanResult
from .named import assumption_of
from .norms import Lp, Norm
from .thresholds import Threshold

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class MeanBall(MeanResult):
    """The result of `mean_ball`.

    Attributes
    ----------
    center : ndarray
        The sample mean.
    radius, confidence_level : float

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> ball = cr.mean_ball(y, rng=0)
    >>> ball.distance([0, 0, 0]) > ball.radius
    True
    """

    center: Floats
    radius: float
    confidence_level: float
    norm: Norm
    method: Threshold
    weights: Scheme

    def distance(self, mu: ArrayLike) -> float:
        """ψ(center − mu), over the coordinates that were not left out."""
        coordinates = self.info.space
        mu = np.where(np.isnan(self.center), 0.0, coordinates.spread(mu, "mu"))
        return self.norm(self.center.ravel() - coordinates.flat(mu, "mu"))

    def contains(self, mu: ArrayLike) -> bool:
        return self.distance(mu) <= self.radius

    def _describe(self) -> Text:
        return ball_text(
            self.info,
            level=self.confidence_level,
            radius=self.radius,
            norm=self.norm.name,
            power=self.norm.p if isinstance(self.norm, Lp) else None,
            threshold=self.method.name,
            assumption=assumption_of(self.method, self.info.model),
        )

    @property
    def unbounded(self) -> str:
        return INFINITE_RADIUS if math.isinf(self.radius) else ""

    def to_frame(self) -> pd.DataFrame:
        return self._frame(**self.columns())

    def columns(self) -> dict[str, Floats]:
        """The centre; for the maximum, whose ball is a box, also each coordinate's bounds."""
        plot_data = self.plot_data()
        return {"center": plot_data.estimate} | ({"low": plot_data.low, "high": plot_data.high} if self.is_box else {})

    @property
    def is_box(self) -> bool:
        return self.norm.is_box

    def plot_data(self) -> PlotData:
        center = self.center.ravel()
        side = self.info.side
        if not self.is_box:
            return PlotData(center, center * math.nan, center * math.nan, np.abs(center), {})
        low = center - (math.inf if side.name == "less" else self.radius)
        high = center + (math.inf if side.name == "greater" else self.radius)
        verdicts = {ABOVE: ("surely above 0", low > 0), BELOW: ("surely below 0", high < 0)}
        return PlotData(center, low, high, side.extremeness(center), verdicts)
