"""The result of `mean_ball`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats
from ...citations import ARLOT, Citation
from ...plots.plot_data import ABOVE, BELOW, PlotData
from ...resampling.weights import Scheme
from ...words import counted, percent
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

    @property
    def guarantee(self) -> str:
        return (
            f"With probability at least {percent(self.confidence_level)}, the {self.norm.name} of the centre's error "
            f"is at most {self.radius:.4g}, at this sample size and whatever the dependence between coordinates, "
            f"provided that {self._assumption}."
        )

    @property
    def methods(self) -> str:
        return (
            f"A {percent(self.confidence_level)} confidence region for the mean of {self.info.model.description} at "
            f"{counted(self.info.n_present, 'coordinate')}, a ball of radius {self.radius:.4g} in the "
            f"{self.norm.name} around the sample mean, was computed with confregions, in the non-asymptotic framework "
            f"of Arlot, Blanchard and Roquain (2010). The threshold was {self._how}. The coverage holds at this "
            f"sample size if {self._assumption}."
        )

    @property
    def citations(self) -> set[Citation]:
        return {ARLOT}

    @property
    def unbounded(self) -> str:
        return "the radius. Lower `confidence_level`, or raise `n_resamples`." if math.isinf(self.radius) else ""

    def facts(self) -> dict[str, str]:
        radius = f"{self.radius:.4g} in the {self.norm.name}, at {percent(self.confidence_level)}"
        if isinstance(self.norm, Lp):
            typical = self.radius / self.info.n_present ** (1 / self.norm.p)
            radius += f"; {typical:.4g} per coordinate on average, which is no bound on any one of them"
        return self.info.facts() | {"Radius": radius, "Threshold": self._how}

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

    @property
    def _assumption(self) -> str:
        return assumption_of(self.method, self.info.model)

    @property
    def _how(self) -> str:
        return self.info.resampled(self.method.name)
