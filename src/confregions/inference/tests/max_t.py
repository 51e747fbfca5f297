"""Tests that resample the largest statistic (Westfall and Young 1993). docs/guarantees.md has the proof."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Floats
from ...citations import WESTFALL
from ...engine.reducers import Reducer, SingleStep, StepDown
from ...engine.run import Job
from ...engine.statistic import LARGEST_T, TScale
from ...statistics.classical import classical_statistic, textbook_df, welch_groups
from ...statistics.guard import Guard
from ...statistics.moderation import Moderation
from ...statistics.student import least_squares, t_statistic
from ...wording.safeguards import Safeguards
from ...wording.tests import OR_WELCH, POOLED, Adjustment, Compared, compared_classically
from ..hypotheses import Hypotheses
from ..plan import Plan, Resampled
from .both import both_at_once
from .joint import SingleStepOfMember, StepDownOfMember, joint_pvalues
from .result import Outcome

REDUCERS: dict[str, Callable[[Floats], Reducer[Any]]] = {"step-down": StepDown.of, "single-step": SingleStep.of}
_USUAL_ALPHA = 0.05
_OF_MEMBERS = {"step-down": StepDownOfMember.of, "single-step": SingleStepOfMember.of}


class MaxTPlan(Plan[Outcome]):
    def __init__(self, hypotheses: Hypotheses, method: str) -> None:
        self.hypotheses = hypotheses
        self.method = method
        self.resamples = hypotheses.resamples()
        self.family_size = hypotheses.inputs.member.family_size
        self.reducer: Any = (REDUCERS if self.family_size == 1 else _OF_MEMBERS)[method]
        self.moderation: Moderation | None = None
        self.guard: Guard | None = None
        self.both: Job | None = None  # it stands for the exact and the classical job

    def jobs(self) -> list[Job]:
        fit = self.hypotheses.inputs.fitted()
        null = self.hypotheses.null
        side = self.hypotheses.side
        statistic = self.hypotheses.statistic or classical_statistic(fit.model, null, side)
        self.observed = statistic.observed(fit)
        self.classical = Job(statistic, self.resamples, self.reducer(self.observed))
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
            self.exact = Job(statistic, self.resamples, self.reducer(self.observed))
            self.both = both_at_once(fit.model, self.exact, self.classical, added)
        jobs = (self.both,) if self.both else (self.classical, self.exact)
        return [job for job in (*jobs, self.guard and self.guard.job) if job]

    def answer(self, resampled: Resampled) -> Outcome:
        return self._outcome(self._result(self.exact, resampled), self._result(self.classical, resampled), resampled)

    def _result(self, job: Job, resampled: Resampled) -> Any:
        return resampled[self.both][job is self.classical] if self.both else resampled[job]

    def answers(self, plans: Sequence[Any], resampled: Resampled) -> list[Outcome]:
        are_alike = all(isinstance(plan, MaxTPlan) and plan.resamples.count == self.resamples.count for plan in plans)
        if are_alike and self.hypotheses.inputs.tests_share_resamples:
            return self._together(plans, resampled)
        return [plan.alone(resampled) for plan in plans]

    def alone(self, resampled: Resampled) -> Outcome:
        """As a member of a family that has an equal share of the error rate."""
        return self._together([self], resampled, self.family_size)[0]

    @staticmethod
    def _together(plans: Sequence[MaxTPlan], resampled: Resampled, shares: int = 1) -> list[Outcome]:
        n_columns = sum(len(plan.observed) for plan in plans)

        def adjusted(jobs: list[Any]) -> list[Floats]:
            observed = [job.reducer.observed for job in jobs]
            scales = [plan._scale(job, n_columns) for plan, job in zip(plans, jobs, strict=True)]
            intervals = [plan._result(job, resampled) for plan, job in zip(plans, jobs, strict=True)]
            each = joint_pvalues(observed, intervals, scales, plans[0].resamples)
            return [np.minimum(shares * pvalues, 1.0) for pvalues in each]

        exact = adjusted([plan.exact for plan in plans])
        classical = adjusted([plan.classical for plan in plans])
        return [plan._outcome(exact[i], classical[i], resampled) for i, plan in enumerate(plans)]

    def _scale(self, job: Job, n_columns: int) -> float:
        """About the score that is significant, so that t and F, moderated or not, compete on equal terms.

        Any scale keeps the level. Unmoderated members with one law get the same, and so count as one data set.
        """
        if self.hypotheses.statistic:
            return 1.0
        model = self.hypotheses.inputs.fitted().model
        t = min(float(self.hypotheses.side.t_at(_USUAL_ALPHA / n_columns, model.df)), LARGEST_T / 2)
        score = float(TScale(job.statistic.signed(), model).scores(t)[0])
        return score * (self.moderation.floor if self.moderation and job is self.exact else 1.0)

    def _outcome(self, pvalues: Floats, classical: Floats, resampled: Resampled) -> Outcome:
        fit = self.hypotheses.inputs.fitted()
        model = fit.model
        null = self.hypotheses.null
        if custom := self.hypotheses.statistic:
            adjustment = Adjustment(f"{self.method} maximum statistic", WESTFALL)
            compared = Compared(custom.name, caveat=model.approximation)
            return Outcome(compared, adjustment, self.resamples, custom.of_data(fit), self.observed, pvalues)

        adjustment = Adjustment(f"{self.method} max-{model.letter}", WESTFALL)
        is_welch = welch_groups(model) is not None
        t = t_statistic(fit, null, welch=is_welch)
        df = textbook_df(fit) if is_welch else fit.df
        compared = compared_classically(model)
        unguarded = Outcome(compared, adjustment, self.resamples, t, self.observed, pvalues, df=df)
        if not self.hypotheses.moderate:
            return unguarded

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
            pvalues = np.maximum(pvalues, np.minimum(self.family_size * margins.pvalues(differences), 1.0))
            guarded = self.guard.statistic.t_values(differences / margins.moderated_error, model)
        safeguards = Safeguards.of(fit, bool(self.moderation), self.guard)
        return replace(
            unguarded,
            compared=replace(compared, note=note, safeguards=safeguards),
            pvalues=pvalues,
            classical=classical,
            moderated=self.moderation.t(fit, null) if self.moderation else None,
            guarded=guarded,
        )
