"""Tests on t statistics: resampled, or adjusted as in the textbooks."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Array, Floats
from ...citations import BENJAMINI, HOLM, WESTFALL, Citation
from ...designs.model import GAUSSIAN, Model
from ...engine.ols import OLSFit
from ...engine.reducers import Reducer, SingleStep, StepDown
from ...engine.run import Job
from ...errors import InputError
from ...resampling.resamples import Resamples
from ...statistics.classical import Comparison, classical_name, classical_note, classical_statistic, welch_groups
from ...statistics.guard import Guard
from ...statistics.moderation import Moderation
from ...statistics.refit import least_squares
from ...statistics.student import lowered_t, t_statistic
from ...wording.safeguards import Safeguards
from .options import Outcome, TestOptions, TestPlan

_REDUCERS: dict[str, Callable[[Floats], Reducer[Any]]] = {"step-down": StepDown.of, "single-step": SingleStep.of}
_POOLED = " The t that was tested pooled the two groups' variances."
_OR_WELCH = " Once that test had found an effect, Welch's could stand in for it."
_LOWERED = " Each pooled {0} was first lowered to the tail probability of its HC2 {0}, where that is less extreme."
_POSITIVE_DEPENDENCE = (
    ", and that the p-values are independent or positively dependent (PRDS), which is usual but can't be checked"
)
_APPROXIMATE = " With unequal variances it rests on Welch's p-values, which are approximate."


def max_t_tests(method: str, model: Model, options: TestOptions) -> Callable[[OLSFit], TestPlan]:
    options.refuse_unused(method, used=set())
    return partial(_max_t_plan, method, options.resamples(model), options)


def _max_t_plan(method: str, resamples: Resamples, options: TestOptions, fit: OLSFit) -> TestPlan:
    model = fit.model
    null = options.null
    side = options.side
    is_welch = welch_groups(model) is not None
    moderation = Moderation.for_test(fit, null, resamples) if options.moderate else None
    guard = Guard.of(fit, resamples) if options.moderate else None
    classical = exact = Comparison.of(classical_statistic(model, null, side), fit, resamples)
    # The default tests the statistic that the band inverts, so that the two agree.
    if moderation or (options.moderate and is_welch):
        added = moderation.added_shares(fit.effects.angle(null)[2]) if moderation else np.asarray(0.0)
        exact = Comparison.of(least_squares(model, null, side, added), fit, resamples)
    jobs = {own: Job(own.statistic, resamples, _REDUCERS[method](own.observed)) for own in (classical, exact)}

    def outcome(resampled: Mapping[Job, Any]) -> Outcome:
        found = Outcome(
            f"{method} max-{model.letter}",
            WESTFALL,
            resamples,
            classical_name(model),
            t_statistic(fit, null, welch=is_welch),
            exact.observed,
            resampled[jobs[exact]],
            note=classical_note(model),
            caveat=model.approximation,
            df=_textbook_df(fit) if is_welch else fit.df,
        )
        if not options.moderate:
            return found
        pvalues = resampled[jobs[exact]]
        classical_pvalues = resampled[jobs[classical]]
        if guard and is_welch:
            # Pooling loses power where the larger group varies more, so Welch's test may stand in. It counts only
            # once the pooled test has found something, which keeps the level where nothing has an effect.
            pvalues = np.minimum(pvalues, np.maximum(classical_pvalues, pvalues.min()))
        guarded = None
        if guard:
            margins = guard.margins(resampled[guard.job], side)
            differences = fit.effects.difference(null)
            pvalues = np.maximum(pvalues, margins.pvalues(differences))
            guarded = (differences / margins.moderated_error) ** min(2, model.rank)
        safeguards = Safeguards.of(fit, moderation is not None, guard)
        return replace(
            found,
            pvalues=pvalues,
            note=_POOLED * is_welch + _OR_WELCH * (is_welch and guard is not None),
            caveat=model.approximation + safeguards.caveat,
            classical=classical_pvalues,
            safeguards=safeguards,
            moderated=moderation.t(fit, null) if moderation else None,
            guarded=guarded,
        )

    return TestPlan([*jobs.values(), *([guard.job] if guard else [])], outcome)


def textbook_tests(method: str, model: Model, options: TestOptions) -> Callable[[OLSFit], TestPlan]:
    """Adjustments of t or z tests that assume Gaussian data and resample nothing."""
    options.refuse_unused(method, used={"sigma"})
    if model.has_unfitted_blocks:
        raise InputError(
            f'`method="{method}"` resamples nothing, so it can\'t allow for `blocks`. Add their column to the formula.'
        )
    return lambda fit: TestPlan([], lambda _: _textbook_outcome(method, fit, options))


def _textbook_outcome(method: str, fit: OLSFit, options: TestOptions) -> Outcome:
    model = fit.model
    null = options.null
    side = options.side
    sigma = options.declared.sigma
    label = "Welch's t" if model.is_welch else model.letter
    statistic = t_statistic(fit, null, welch=model.is_welch)
    assumption = GAUSSIAN.format(units=model.noun)
    caveat = "" if model.equal_var else _APPROXIMATE
    df = _textbook_df(fit)
    if model.layers > 1:
        assumption += ", and that a subject's contrasts are uncorrelated and of one variance (sphericity)"
    if sigma is not None:
        label = "z"
        statistic = fit.effects.along(null) / sigma
        df = np.asarray(np.inf)
        caveat = ""
        assumption += ", with standard deviations no larger than declared"
    name, source, adjust = _ADJUSTMENTS[method]
    tested = fit.effects.angle(null)[2] > 0
    is_fdr = method == "fdr"
    assumption += _POSITIVE_DEPENDENCE if is_fdr else ""

    def adjusted(scores: Floats) -> Floats:
        uncorrected = side.tail(scores, df)
        result = np.ones(len(scores))
        family = tested & ~np.isnan(uncorrected)
        result[family] = np.minimum(adjust(uncorrected[family]), 1.0)
        return result

    strength = np.where(tested, side.extremeness(statistic), np.nan)
    pvalues = adjusted(strength)
    outcome = Outcome(
        name, source, None, label, statistic, strength, pvalues, None, (), assumption, "", caveat, df=df, is_fdr=is_fdr
    )
    if sigma is not None or model.equal_var or model.is_welch or not options.moderate:
        return outcome
    lowered = lowered_t(fit, null, side)
    return replace(
        outcome,
        pvalues=adjusted(lowered),
        classical=pvalues,
        guarded=np.copysign(lowered, statistic),
        note=_LOWERED.format(model.letter),
    )


def _textbook_df(fit: OLSFit) -> Array:
    return fit.welch.data_df if fit.welch is not None and fit.model.is_welch else fit.df


def _holm(pvalues: Floats) -> Floats:
    order = np.argsort(pvalues)
    result = np.empty(len(pvalues))
    result[order] = np.maximum.accumulate(pvalues[order] * np.arange(len(order), 0, -1))
    return result


def _benjamini_hochberg(pvalues: Floats) -> Floats:
    from scipy.stats import false_discovery_control

    return np.asarray(false_discovery_control(pvalues))


_ADJUSTMENTS: dict[str, tuple[str, Citation | None, Callable[[Floats], Floats]]] = {
    "holm": ("Holm", HOLM, _holm),
    "bonferroni": ("Bonferroni", None, lambda pvalues: pvalues * len(pvalues)),
    "fdr": ("Benjamini–Hochberg", BENJAMINI, _benjamini_hochberg),
}
