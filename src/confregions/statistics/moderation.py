"""The moderated t (Tusher, Tibshirani and Chu 2001), with the classical t beside it, as one statistic.

Let S be a column's sum of squares about its null value, and A a share of the usual one. The moderated score is the
classical one times √(S / (S + A)). That factor is never taken below a floor r, so a column in small units is judged by
its classical t, at a threshold 1/r times as high. No resample changes S. docs/moderation.md says what that proves.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..data.chunks.base import parts_of
from ..data.chunks.threads import serial_blas
from ..engine.chunk_fit import Effects
from ..engine.ols import OLSFit
from ..engine.pooling import usual_spreads
from ..engine.statistic import Statistic
from ..resampling.resamples import Resamples, largest
from ..sides import Side
from .prior import prior_of
from .student import least_squares

ADDED_SHARE = 0.5  # of the usual variance
# The floor is the ratio of the two statistics' thresholds at these error rates, which share 5%. It serves any level.
MODERATED_LEVEL = Fraction(1, 30)
CLASSICAL_LEVEL = Fraction(1, 60)
_PILOT_DRAWS = 999
_FAR_FROM_NULL = 0.001  # an uncorrected p-value
_LARGEST_PRIOR_DF = 1000  # as good as infinite
_NO_FLOOR = 1e-6


@dataclass(frozen=True, eq=False)
class Moderation:
    added_length: Floats  # √A, for each column
    floor: float  # r

    @classmethod
    def for_band(cls, fit: OLSFit, resamples: Resamples) -> Moderation | None:
        """From the residuals. None if too few columns vary."""
        key = "moderation", resamples.count, resamples.guard_seed
        return fit.derived(key, lambda: cls._about(fit, fit.effects.estimate, resamples))

    @classmethod
    def for_test(cls, fit: OLSFit, null: Floats, resamples: Resamples) -> Moderation | None:
        """From the data less their null values, unless those are so far off that effects would count as noise."""
        of_residuals = cls.for_band(fit, resamples) if _is_far_from_null(fit, null) else None
        return of_residuals or cls._about(fit, null, resamples)

    @classmethod
    def _about(cls, fit: OLSFit, centre: Floats, resamples: Resamples) -> Moderation | None:
        _, _, lengths = fit.effects.angle(centre)
        roots = np.sqrt(np.maximum(fit.df, 0) + fit.model.rank)
        prior = prior_of(fit, lengths / roots, roots**2) if fit.dataset.holds_log_counts else None
        if prior is None:
            added_length = np.sqrt(ADDED_SHARE) * usual_spreads(lengths / roots) * roots
        else:  # with A = d₀s₀², the moderated score orders the genes as the empirical-Bayes t does
            added_length = np.nan_to_num(np.sqrt(min(prior.df, _LARGEST_PRIOR_DF)) * prior.spread)
        if not added_length.any():
            return None
        shares = cls(added_length, _NO_FLOOR).added_shares(lengths)
        moderated, classical = _pilot(
            fit, centre, resamples, (shares, MODERATED_LEVEL), (np.zeros_like(shares), CLASSICAL_LEVEL)
        )
        return cls(added_length, moderated / classical if 0 < moderated < classical else 1.0)

    def added_shares(self, lengths: Floats) -> Floats:
        """A / S for columns of the lengths √S, as far as the floor allows. A score is divided by √(1 + this)."""
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            return np.fmin((self.added_length / lengths) ** 2, self.floor**-2 - 1)

    def t(self, fit: OLSFit, null: Floats) -> Floats:
        """The moderated t, or F, as a reader knows it: estimate / √(se² + a)."""
        spreads = np.hypot(fit.effects.residual_norm, self.added_length) / np.sqrt(np.maximum(fit.df, 1))
        t = fit.effects.along(null) / spreads
        return np.asarray(t if fit.model.rank == 1 else t**2 / fit.model.rank)

    def half_widths(self, critical_value: Floats, effects: Effects, df: Ints) -> Floats:
        """How far from the estimate a null value must be for the statistic to pass a critical value of t."""
        residual_norm = effects.residual_norm
        tangent = critical_value / np.sqrt(np.maximum(df, 1))
        moderated = tangent * np.hypot(residual_norm, self.added_length)
        sine = np.sin(np.arctan(tangent)) / self.floor
        with np.errstate(invalid="ignore", divide="ignore"):
            classical = np.where(sine < 1, residual_norm * sine / np.sqrt(1 - sine**2), np.inf)
        return np.asarray(np.minimum(moderated, classical) * effects.contrast_length)


def _is_far_from_null(fit: OLSFit, null: Floats) -> bool:
    """Whether the typical column of some unit has a clear effect, or effects hide the gap between two units."""
    model = fit.model
    far = float(Side("two-sided", model.rank).t_at(_FAR_FROM_NULL, model.df))
    far_square = far**2 if model.rank == 1 else far * model.rank
    _, _, lengths = fit.effects.angle(null)
    tested = lengths > 0
    usual = usual_spreads(lengths[tested])
    residual_norm = fit.effects.residual_norm[tested]
    if len(np.unique(usual)) < len(np.unique(usual_spreads(residual_norm))):
        return True
    return any(
        length > np.median(residual_norm[usual == length]) * np.sqrt(1 + far_square / model.df)
        for length in np.unique(usual)
    )


def ties_blind_classical_t(fit: OLSFit, null: Floats, resamples: Resamples) -> bool:
    """Whether resamples so often separate some tied column perfectly that the classical threshold is infinite."""
    return _pilot(fit, null, resamples, (np.asarray(0.0), CLASSICAL_LEVEL))[0] > 1 - 1e-6


def _pilot(fit: OLSFit, centre: Floats, resamples: Resamples, *asked: tuple[Floats, Fraction]) -> list[float]:
    """For each added share and level, the threshold of the largest sine, from a short run on some of the columns."""
    model = fit.model
    side = Side("two-sided", model.rank)
    columns, sample = fit.sample
    keep = np.flatnonzero(sample.effects.angle(*parts_of([centre], columns))[2] > 0)
    if not len(keep):
        return [0.0] * len(asked)
    # Exactness needs all the resamples, or draws that are independent of the test's own.
    count = resamples.count if resamples.enumerated else _PILOT_DRAWS
    pilot = Resamples.of(model.scheme.for_side(side), count, resamples.guard_seed + 1)
    statistics: list[Statistic[Any]] = [least_squares(model, centre, side, added).part(columns) for added, _ in asked]
    states = [(statistic, statistic.prepare(sample)) for statistic in statistics]
    maxima = []
    with serial_blas():
        for batch in pilot.batches(fit.dataset.chunks.batch_size(pilot.count, pilot.scheme.row_bytes)):
            weights = Resamples.take(*batch)
            maxima.append([statistic.maxima(state, keep, weights, None) for statistic, state in states])
    scale = 1.0 if model.refits_columns else model.scheme.scale
    each = zip(np.hstack(maxima), asked, strict=True)
    return [scale * largest(own, int(level * pilot.count)) for own, (_, level) in each]
