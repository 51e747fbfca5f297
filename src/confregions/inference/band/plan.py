"""What a band must resample, and how it follows from that."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from ...arrays import Floats
from ...designs.model import GAUSSIAN, LINEAR, Model
from ...engine.ols import OLSFit
from ...engine.run import Job
from ...errors import InputError
from ...resampling.moved_effect import MovedEffect
from ...resampling.resamples import Resamples
from ...sides import Side
from ...statistics.guard import Guard
from ...statistics.moderation import Moderation
from ...wording.safeguards import Safeguards
from ..result import ResultInfo
from .envelope import Envelope
from .inversion import InvertedTest, inversion_job
from .result import ConfidenceBand
from .student_bound import StudentBound

# These only bound the work on the test's own resamples.
_PRODUCTS = 10**9
_FEWEST_DRAWS = 1999


class BandPlan:
    """A plan that is `like` another takes its moderation, so that the two can share their exact resamples."""

    def __init__(
        self, fit: OLSFit, side: Side, n_resamples: int, seed: int, moderate: bool, like: BandPlan | None = None
    ) -> None:
        model = fit.model
        self.fit = replace(fit, model=_with_gaps(model) if model.refits_columns else model.for_band)
        self.side = side
        of_test = Resamples.of(model.scheme.for_side(side), n_resamples, seed)
        self.moderation: Moderation | None = None
        self.guard: Guard | None = None
        self.safeguards = Safeguards()
        if moderate:
            self.moderation = like.moderation if like else Moderation.for_band(fit, of_test)
            self.guard = Guard.of(fit, of_test)
            self.safeguards = Safeguards.of(fit, self.moderation is not None, self.guard)
        added = self.moderation.added_shares(fit.effects.residual_norm) if self.moderation else np.asarray(0.0)

        self.exact: Job | None = None
        if not model.refits_columns:
            resamples = Resamples.of(model.for_band.scheme.for_side(side), n_resamples, seed)
            self.exact = inversion_job(self.fit, resamples, side, added)
        # Rotations and Bonferroni's bound assume Gaussian errors, and the test doesn't. The band must hold both.
        self.of_test: Job | None = None
        if moderate and (model.refits_columns or model.scheme is not model.for_band.scheme):
            affordable = max(_FEWEST_DRAWS, _PRODUCTS // (model.n * fit.dataset.space.size))
            moved = MovedEffect(of_test.scheme, model.nuisance)
            self.of_test = inversion_job(self.fit, Resamples.of(moved, min(n_resamples, affordable), seed), side, added)
        self.jobs = [job for job in (self.exact, self.of_test, self.guard and self.guard.job) if job]

    def band(self, resampled: Mapping[Job, Any], alpha: Fraction) -> ConfidenceBand:
        fit = self.fit
        n_varying = int(fit.varies.sum())
        df = np.asarray(fit.model.df) if fit.model.refits_columns else fit.df

        def inverted(job: Job) -> InvertedTest:
            null_distribution, arcs = resampled[job]
            return InvertedTest(null_distribution, arcs, job.resamples, df, n_varying, self.side)

        envelope = Envelope(
            fit.effects,
            fit.df,
            fit.standard_error,
            inverted(self.exact) if self.exact else StudentBound(fit.df, n_varying, self.side),
            inverted(self.of_test) if self.of_test else None,
            self.moderation,
            self.guard.margins(resampled[self.guard.job], self.side) if self.guard else None,
            _rounding_of_exact_fits(fit),
            self.safeguards,
        )
        return ConfidenceBand.of(ResultInfo.of(fit, self.side, envelope.exact.resamples), envelope, alpha)


def _with_gaps(model: Model) -> Model:
    """What `StudentBound` needs of the errors."""
    if model.has_unfitted_blocks:
        raise InputError(
            "With missing cells, a band needs the blocks' own effects in the model. Add their column to the formula, "
            'or use `nan_policy="propagate"`.'
        )
    return replace(model.for_band, assumption=f"{LINEAR}{GAUSSIAN.format(units=model.noun)}")


def _rounding_of_exact_fits(fit: OLSFit) -> Floats:
    """A constant column's estimate is exact, but that of one that the model explains fully is not."""
    effects = fit.effects
    rounded = ~fit.varies & (effects.estimate != 0) & (len(fit.model.nuisance) > 0)
    return rounded * 8 * effects.rounding * effects.contrast_length if rounded.any() else np.asarray(0.0)
