"""The band of a term with several columns: a band for each of its contrasts, which share the error rate equally."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ...arguments import probability
from ...arrays import Floats
from ...errors import InputError, listed
from ...plots.plot_data import PlotData
from ...plots.style import plain
from ...wording.safeguards import Safeguards
from ...words import counted
from . import wording
from .inversion import require_reachable
from .result import ConfidenceBand

if TYPE_CHECKING:
    from fractions import Fraction

    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class JointBand(ConfidenceBand):
    """The result of `confidence_band` for a term with several columns, or for several rows of weights.

    Its intervals hold for all contrasts at all coordinates at once. The arrays of a `ConfidenceBand` have a first axis
    for the contrasts here, and `band[name]` is the band of one of them.

    Attributes
    ----------
    contrasts : tuple of str
        For a factor, its pairwise differences.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal(size=(30, 2))
    >>> y[20:, 1] += 3
    >>> band = cr.confidence_band(y, cr.LinearModel("g", {"g": np.repeat(list("abc"), 10)}, "g"), rng=0)
    >>> band.contrasts
    ('b minus a', 'c minus a', 'c minus b')
    >>> band["c minus a"].above(0)
    array([False,  True])
    """

    bands: Mapping[str, ConfidenceBand]

    @classmethod
    def joining(cls, effect: str, bands: Mapping[str, ConfidenceBand], alpha: Fraction) -> JointBand:
        first = next(iter(bands.values()))
        info = replace(first.info, model=replace(first.info.model, effect=effect))

        def stacked(name: str) -> Floats:
            return np.stack(np.broadcast_arrays(*(getattr(band, name) for band in bands.values())))

        estimate, low, high, error, critical = map(
            stacked, ("estimate", "low", "high", "standard_error", "critical_value")
        )
        if critical.ndim == 1:
            critical = critical.reshape(-1, *[1] * first.estimate.ndim)
        widening = float(np.median(stacked("widening")))
        return cls(info, estimate, low, high, error, critical, float(1 - alpha), widening, first.envelope, bands)

    @property
    def contrasts(self) -> tuple[str, ...]:
        return tuple(self.bands)

    def __getitem__(self, contrast: str | int) -> ConfidenceBand:
        name = contrast if isinstance(contrast, str) else self.contrasts[contrast]
        if name not in self.bands:
            raise InputError(f"The band has no contrast {name!r}. Its contrasts are {listed(self.contrasts, 20)}.")
        return self.bands[name]

    @property
    def strongest_first(self) -> list[str]:
        """The contrasts, by how many intervals exclude zero and then by how nearly one does."""

        def strength(name: str) -> tuple[int, float]:
            plot_data = self.bands[name].plot_data()
            return int(np.count_nonzero(plot_data.classes)), np.fmax.reduce(plot_data.strength, initial=-np.inf)

        return sorted(self.bands, key=strength, reverse=True)

    def at_level(self, confidence_level: float) -> JointBand:
        alpha = 1 - probability(confidence_level, "confidence_level")
        for band in self.bands.values():
            require_reachable(band.info.model, band.envelope.exact.resamples, alpha, len(self.bands))
        bands = {name: band.at_alpha(alpha / len(self.bands)) for name, band in self.bands.items()}
        return self.joining(self.info.model.effect, bands, alpha)

    def contains(self, mu: ArrayLike) -> bool:
        """`mu` is the same for all contrasts, or has a first axis for them."""
        each = np.asarray(mu) if np.shape(mu) == self.estimate.shape else [mu] * len(self.bands)
        return all(band.contains(own) for band, own in zip(self.bands.values(), each, strict=True))

    @property
    def plain_standard_error(self) -> Floats:
        return np.stack([band.plain_standard_error for band in self.bands.values()])

    @property
    def bonferroni_value(self) -> float:
        return self[0].bonferroni_value

    @property
    def safeguards(self) -> Safeguards:
        """Those of the contrast whose check came out worst."""
        return max(
            (band.safeguards for band in self.bands.values()), key=lambda own: own.verdict.z if own.verdict else 0
        )

    @property
    def subject(self) -> str:
        return f"value of each of {counted(len(self.bands), 'contrast')} for the {self.info.model.effect}"

    @property
    def methods(self) -> str:
        return f"{wording.methods(self)} The error rate was divided equally among the contrasts."

    def facts(self) -> dict[str, str]:
        facts = super().facts()
        return {"Effect": facts["Effect"], "Contrasts": listed(self.contrasts, 6)} | facts

    def to_frame(self) -> pd.DataFrame:
        """A row for each contrast and coordinate."""
        import pandas as pd

        return pd.concat({name: band.to_frame() for name, band in self.bands.items()}, names=["contrast"])

    @property
    def peaks(self) -> pd.DataFrame:
        """Those of each contrast."""
        import pandas as pd

        return pd.concat({name: band.peaks for name, band in self.bands.items()}, names=["contrast"])

    def plot_data(self, reference: float = 0.0) -> PlotData:
        return self[self.strongest_first[0]].plot_data(reference)

    def plot(self, ax: Axes | None = None, *, kind: str | None = None, background: Any = None) -> Axes:
        """Draw the strongest contrast. `band[name].plot()` draws any other."""
        name = self.strongest_first[0]
        ax = self[name].plot(ax, kind=kind, background=background)
        ax.set_title(plain(name), loc="right")
        return ax
