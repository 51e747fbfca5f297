"""The result of `confidence_band`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from ...arguments import probability
from ...arrays import Floats
from ...plots.plot_data import ABOVE, BELOW, PlotData, Statistic
from ...statistics.prior import Prior
from ...wording.band import band_text, why_unbounded
from ...wording.info import ResultInfo, Text
from ...wording.results import amount, band_sentence, peak_at
from ...wording.safeguards import Safeguards
from .bonferroni import bonferroni_t
from .envelope import Envelope, median_ratio
from .intervals import Intervals
from .inversion import require_reachable

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class ConfidenceBand(Intervals):
    """The result of `confidence_band`.

    Attributes
    ----------
    estimate, low, high : ndarray
        In the shape of one sample. Unless the guard acts, `low` and `high` are
        `estimate ∓ critical_value · standard_error`. The guard may widen one side more than the other.
    standard_error : ndarray
        Moderated and guarded: half an interval's width, over `critical_value`.
    critical_value : float or ndarray
        In textbook standard errors, for the median coordinate and before the guard. An array with
        `nan_policy="omit"` and missing cells.
    confidence_level : float
    widening : float
        The median factor by which the guard widens the intervals; 1 if it wasn't needed.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> cr.confidence_band(y, rng=0).at_level(0.99).contains([0, 0, 3])
    True
    """

    standard_error: Floats
    critical_value: float | Floats
    confidence_level: float
    widening: float
    envelope: Envelope

    @classmethod
    def of(cls, info: ResultInfo, envelope: Envelope, alpha: Fraction) -> ConfidenceBand:
        estimate = envelope.effects.estimate.copy()
        unguarded, critical = envelope.unguarded(alpha)
        below, above = envelope.guarded(unguarded, alpha)
        if info.side.name == "greater":
            half_width = below
            above = np.asarray(np.inf)
        elif info.side.name == "less":
            half_width = above
            below = np.asarray(np.inf)
        else:
            half_width = below / 2 + above / 2
        error = envelope.standard_error.copy()
        if envelope.moderation or envelope.of_test or envelope.margins or np.any(envelope.rounding):
            np.divide(half_width, critical, out=error, where=(critical > 0) & (critical < np.inf) & ~np.isnan(error))
        shaped = info.shaped
        return cls(
            info,
            shaped(estimate),
            shaped(estimate - below),
            shaped(estimate + above),
            shaped(error),
            shaped(critical) if critical.ndim else float(critical),
            float(1 - alpha),
            median_ratio(half_width, unguarded),
            envelope,
        )

    def at_level(self, confidence_level: float) -> ConfidenceBand:
        """The band at another level, from the same resamples."""
        alpha = 1 - probability(confidence_level, "confidence_level")
        require_reachable(self.info.model, self.envelope.exact.resamples, alpha, self.envelope.exact_shares)
        return self.of(self.info, self.envelope, alpha)

    @property
    def plain_standard_error(self) -> Floats:
        """The textbook standard error, before moderation and the guard."""
        return self.info.shaped(self.envelope.standard_error.copy())  # type: ignore[no-any-return]

    @property
    def bonferroni_value(self) -> float:
        """What Bonferroni's t intervals, which assume Gaussian data, would use in place of `critical_value`."""
        alpha = 1 - self.confidence_level
        info = self.info
        return bonferroni_t(alpha, info.model.df, self.envelope.exact.n_varying, info.side.is_two)

    @property
    def safeguards(self) -> Safeguards:
        return self.envelope.safeguards

    @property
    def prior(self) -> Prior | None:
        """Of the variances, with `df` (d₀) and `variance` (s₀²), if the band rests on the empirical-Bayes model."""
        return self.safeguards.prior

    @property
    def contrasts(self) -> tuple[str, ...]:
        """Empty, except for a `JointBand`."""
        return ()

    @property
    def unbounded(self) -> str:
        n_infinite = int(np.count_nonzero(np.isinf(self.low) & np.isinf(self.high)))
        return why_unbounded(n_infinite, int(np.count_nonzero(~np.isnan(self.estimate))))

    def _describe(self) -> Text:
        of_test = self.envelope.of_test
        return band_text(
            self.info,
            self.safeguards,
            level=self.confidence_level,
            critical_value=self.critical_value,
            bonferroni_value=self.bonferroni_value,
            widening=self.widening,
            also_resampled=of_test.resamples.scheme.name if of_test else "",
            unbounded=self.unbounded,
            contrasts=self.contrasts,
        )

    @property
    def results_sentence(self) -> str:
        return self.sentence_against(0.0)

    def sentence_against(self, null: float) -> str:
        """`results_sentence`, for another value than 0."""
        above = self.above(null)
        below = self.below(null)
        peak = ""
        if not self.contrasts:
            k = self._strongest(self.plot_data(null).strength, above | below)
            estimate = f"estimate {amount(self.info, k, self.estimate.flat[k])}"
            interval = f"interval {amount(self.info, k, self.low.flat[k], self.high.flat[k])}"
            peak = peak_at(self._place(k, self.estimate), estimate, interval)
        return band_sentence(
            self.info,
            level=self.confidence_level,
            null=null,
            n_above=int(above.sum()),
            n_below=int(below.sum()),
            n_contrasts=len(self.contrasts),
            peak=peak,
        )

    def to_frame(self) -> pd.DataFrame:
        return self._frame(estimate=self.estimate, low=self.low, high=self.high, standard_error=self.standard_error)

    def plot_data(self, reference: float = 0.0) -> PlotData:
        """The band against a reference value, ready for a layout to draw."""
        with np.errstate(invalid="ignore", divide="ignore"):
            # The side of the interval that faces the reference sets the scale, so that what is excluded comes first.
            reach = np.where(self.estimate > reference, self.estimate - self.low, self.high - self.estimate)
            error = np.where((reach > 0) & (reach < np.inf), reach / self.critical_value, self.standard_error)
            inverted = (self.estimate - reference) / error
            t = np.ravel((self.estimate - reference) / self.plain_standard_error)
        strength = self.info.side.extremeness(inverted)
        verdicts = {
            ABOVE: (f"surely above {reference:g}", np.ravel(self.above(reference))),
            BELOW: (f"surely below {reference:g}", np.ravel(self.below(reference))),
        }
        verdicts.pop({"greater": BELOW, "less": ABOVE}.get(self.alternative, 0), None)
        values = self.estimate.ravel(), self.low.ravel(), self.high.ravel()
        pvalue = None
        if self.info.levels is not None:  # a table, which may be drawn as a volcano
            pvalue = np.ravel(self.info.side.tail(self.info.side.extremeness(t), self.envelope.df))
        title = "guarded t" if self.widening > 1 else "moderated t"
        title = "t" if np.allclose(inverted.ravel(), t, equal_nan=True) else title
        tested = self._thresholded(inverted, title, self.critical_value, "the band's critical value")
        plot_data = PlotData(*values, np.ravel(strength), verdicts, reference=reference, pvalue=pvalue)
        return self._with_levels(replace(plot_data, statistic=Statistic(t, "t"), tested=tested))
