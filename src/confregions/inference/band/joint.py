"""The band of a term with several columns: a band for each of its contrasts, which share the error rate equally."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ...arguments import probability, whole_number
from ...arrays import Floats
from ...designs.model import Model
from ...designs.units import Units
from ...engine.ols import fit_model
from ...engine.run import run
from ...errors import InputError, listed
from ...limits import MAX_RESAMPLES, require_memory
from ...plots.fonts import with_fonts
from ...plots.plot_data import PlotData
from ...plots.style import plain
from ...statistics.empirical_bayes import posterior_of
from ...wording.safeguards import Safeguards
from ..few_resamples import needs_model
from ..plan import Inputs, Plan, Resampled
from .by_model import ModelBandPlan
from .inversion import require_reachable
from .plan import BandPlan, shares_of_bands
from .result import ConfidenceBand

if TYPE_CHECKING:
    from fractions import Fraction

    import pandas as pd
    from matplotlib.axes import Axes

_BYTES_PER_INTERVAL = 120
_BEYOND = 10  # resamples beyond a contrast's critical value, at least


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
            shares = len(self.bands) * band.envelope.exact_shares
            require_reachable(band.info.model, band.envelope.exact.resamples, alpha, shares)
        bands = {name: band.of(band.info, band.envelope, alpha / len(self.bands)) for name, band in self.bands.items()}
        return self.joining(self.info.model.effect, bands, alpha)

    def contains(self, mu: ArrayLike) -> bool:
        """`mu` is the same for all contrasts, or has a first axis for them."""
        has_axis = np.shape(mu) == (len(self.bands), *self.info.space.sample_shape)
        each = np.asarray(mu) if has_axis else [mu] * len(self.bands)
        return all(band.contains(values) for band, values in zip(self.bands.values(), each, strict=True))

    @property
    def plain_standard_error(self) -> Floats:
        return np.stack([band.plain_standard_error for band in self.bands.values()])

    @property
    def bonferroni_value(self) -> float:
        return self[0].bonferroni_value

    @property
    def safeguards(self) -> Safeguards:
        """Those of the contrast whose check came out worst."""
        each = [band.safeguards for band in self.bands.values()]
        return max(each, key=lambda safeguards: safeguards.verdict.z if safeguards.verdict else 0)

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
        return with_fonts(ax)


def plan_band(inputs: Inputs, confidence_level: float) -> Plan[ConfidenceBand]:
    alpha = 1 - probability(confidence_level, "confidence_level")
    if inputs.model.contrasts:
        return JointPlan(inputs, alpha)
    is_reachable = inputs.model.scheme.least_alpha * shares_of_bands(inputs) <= alpha
    return ModelBandPlan(inputs, alpha) if needs_model(inputs, alpha, is_reachable) else BandPlan(inputs, alpha)


class JointPlan(Plan[JointBand]):
    """Each contrast has a model of its own, and so its own fit and its own pass."""

    def __init__(self, inputs: Inputs, alpha: Fraction) -> None:
        model = inputs.model
        count = len(model.contrasts)
        require_memory(
            count * (_BYTES_PER_INTERVAL * inputs.dataset.space.size + 40 * model.basis.size),
            f"A band for {count:,} contrasts",
            "Name two labels with `contrast`.",
        )
        shares = count * inputs.member.family_size
        enough = min(MAX_RESAMPLES, math.ceil(_BEYOND * shares / alpha))
        n_resamples = max(whole_number(inputs.n_resamples, "n_resamples"), enough)
        self.effect = model.effect
        self.alpha = alpha
        inputs = replace(inputs, n_resamples=n_resamples, bands_share_resamples=False)
        each = {name: _under(make(), inputs) for name, make in model.contrasts.items()}
        least_alpha = shares * max(contrast.model.for_band.scheme.least_alpha for contrast in each.values())
        is_reachable = max(least_alpha, model.scheme.least_alpha) <= alpha
        # A contrast within subjects has fewer degrees of freedom to fit the prior from than the whole term has.
        by_model = needs_model(inputs, alpha, is_reachable) and all(posterior_of(c.fitted()) for c in each.values())
        kind = ModelBandPlan if by_model else BandPlan
        self.plans = {name: kind(contrast, alpha, count) for name, contrast in each.items()}

    def answer(self, resampled: Resampled) -> JointBand:
        bands = {}
        firsts: dict[Units, tuple[BandPlan, Any]] = {}
        for name in list(self.plans):
            plan = self.plans.pop(name)  # its fit is freed with it
            if not isinstance(plan, BandPlan):
                bands[name] = plan.answer({})
                continue
            fit = plan.inputs.fitted()
            # Rotations can't tell one direction from another, so contrasts with the same residuals share their test.
            can_share = fit.model.for_band.scheme.is_spherical and not fit.model.skips_rows
            first, inverted = firsts.get(fit.model.units, (None, None)) if can_share else (None, None)
            jobs = plan.jobs(like=first)
            results = {plan.exact: inverted} if first and plan.exact else {}
            results |= run(fit.dataset, fit.model, [job for job in jobs if job not in results])
            if can_share and plan.exact:
                firsts.setdefault(fit.model.units, (plan, results[plan.exact]))
            bands[name] = plan.answer(results)
        return JointBand.joining(self.effect, bands, self.alpha)


def _under(model: Model, inputs: Inputs) -> Inputs:
    fitted = functools.cache(lambda: fit_model(inputs.dataset, model, inputs.nan_policy))
    return replace(inputs, model=model, fitted=fitted)
