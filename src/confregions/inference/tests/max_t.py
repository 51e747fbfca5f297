"""Tests that resample the largest statistic (Westfall and Young 1993). docs/guarantees.md has the proof."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...arrays import Floats
from ...citations import WESTFALL
from ...engine.reducers import Reducer, SingleStep, StepDown
from ...engine.run import Job
from ...statistics.classical import classical_statistic, textbook_df, welch_groups
from ...statistics.guard import Guard
from ...statistics.moderation import Moderation
from ...statistics.student import least_squares, t_statistic
from ...wording.safeguards import Safeguards
from ...wording.tests import OR_WELCH, POOLED, Adjustment, Compared, compared_classically
from ..hypotheses import Hypotheses
from ..plan import Plan, Resampled
from .result import Outcome

REDUCERS: dict[str, Callable[[Floats], Reducer[Any]]] = {"step-down": StepDown.of, "single-step": SingleStep.of}


class MaxTPlan(Plan[Outcome]):
    def __init__(self, hypotheses: Hypotheses, method: str) -> None:
        self.hypotheses = hypotheses
        self.method = method
        self.resamples = hypotheses.resamples()
        self.moderation: Moderation | None = None
        self.guard: Guard | None = None

    def jobs(self) -> list[Job]:
        fit = self.hypotheses.inputs.fitted()
        null = self.hypotheses.null
        side = self.hypotheses.side
        statistic = self.hypotheses.statistic or classical_statistic(fit.model, null, side)
        self.observed = statistic.observed(fit)
        self.classical = Job(statistic, self.resamples, REDUCERS[self.method](self.observed))
        self.exact = self.classical
        if not self.hypotheses.moderate:
            return [self.classical]

        self.moderation = Moderation.for_test(fit, null, self.resamples)
        self.guard = Guard.of(fit, self.resamples)
        # The default tests the statistic that the band inverts, so that the two agree.
        if self.moderation or welch_groups(fit.model):
            _, _, lengths = fit.effects.angle(null)
            added = self.moderation.added_shares(lengths) if self.moderation else np.asarray(0.0)
            statistic = least_squares(fit.model, null, side, added)
            self.observed = statistic.observed(fit)
            self.exact = Job(statistic, self.resamples, REDUCERS[self.method](self.observed))
        return [job for job in (self.classical, self.exact, self.guard and self.guard.job) if job]

    def answer(self, resampled: Resampled) -> Outcome:
        fit = self.hypotheses.inputs.fitted()
        model = fit.model
        null = self.hypotheses.null
        pvalues = resampled[self.exact]
        if custom := self.hypotheses.statistic:
            adjustment = Adjustment(f"{self.method} maximum statistic", WESTFALL)
            compared = Compared(custom.name, caveat=model.approximation)
            return Outcome(compared, adjustment, self.resamples, custom.of_data(fit), self.observed, pvalues)

        adjustment = Adjustment(f"{self.method} max-{model.letter}", WESTFALL)
        is_welch = welch_groups(model) is not None
        t = t_statistic(fit, null, welch=is_welch)
        df = textbook_df(fit) if is_welch else fit.df
        compared = compared_classically(model)
        if not self.hypotheses.moderate:
            return Outcome(compared, adjustment, self.resamples, t, self.observed, pvalues, df=df)

        classical = resampled[self.classical]
        note = POOLED if is_welch else ""
        if self.guard and is_welch:
            # Pooling loses power where the larger group varies more, so Welch's test may stand in. It counts only
            # once the pooled test has found something, which keeps the level where nothing has an effect.
            pvalues = np.minimum(pvalues, np.maximum(classical, pvalues.min()))
            note += OR_WELCH
        guarded = None
        if self.guard:
            margins = self.guard.margins(resampled[self.guard.job], self.hypotheses.side)
            differences = fit.effects.difference(null)
            pvalues = np.maximum(pvalues, margins.pvalues(differences))
            guarded = self.guard.statistic.t_values(differences / margins.moderated_error, model)
        safeguards = Safeguards.of(fit, bool(self.moderation), self.guard)
        return Outcome(
            Compared(compared.statistic, note, compared.caveat, safeguards),
            adjustment,
            self.resamples,
            t,
            self.observed,
            pvalues,
            df=df,
            classical=classical,
            moderated=self.moderation.t(fit, null) if self.moderation else None,
            guarded=guarded,
        )
