"""The slides' tests on the raw means: reject above a threshold, recompute it on the rest, and repeat.

Each round depends on the one before, so they run their own passes.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...arrays import Bools, Floats
from ...citations import ARLOT
from ...designs.model import Model
from ...engine.ols import OLSFit
from ...engine.reducers import Maximum, StepDown
from ...engine.run import Job, run, run_one
from ...errors import InputError
from ...resampling.resamples import Resamples
from ...statistics.guard import Guard
from ...statistics.means import RawMean
from ...wording.safeguards import Safeguards
from ..ball.evidence import Evidence, ResampleSets
from ..ball.named import assumption_of, threshold_of
from ..ball.norms import SupNorm
from ..ball.thresholds import Inversion, Threshold
from .options import Outcome, Round, TestOptions, TestPlan

UNCENTRED = ("uncentred", "hybrid")


def mean_tests(method: str | Threshold, model: Model, options: TestOptions) -> Callable[[OLSFit], TestPlan]:
    if method == "hybrid" and not options.side.is_two:
        raise InputError('The hybrid is two-sided. For a one-sided `alternative`, use `method="uncentred"`.')
    _require_flips(model)
    threshold = threshold_of(
        Inversion() if method in UNCENTRED else method, options.declared, options.weights, "step-down"
    )
    lists = ResampleSets.of(options.weights.resampling(model.n), options.n_resamples, options.seed)
    if "flips" in threshold.needs:
        lists.flips.require_enough(options.alpha)

    def outcome(fit: OLSFit) -> Outcome:
        _require_flips(fit.model)
        evidence = Evidence(fit, SupNorm(options.side), options.declared, lists, fit.present)
        means = fit.effects.difference(options.null)
        if method in UNCENTRED:
            found = _uncentred(str(method), evidence, means, options)
        else:
            found = _recentred(threshold, evidence, means, options)
        inverts = method != "uncentred" and threshold == Inversion()
        return _guarded(found, fit, options, lists.flips) if inverts and options.moderate else found

    return lambda fit: TestPlan([], lambda _: outcome(fit))


def _guarded(outcome: Outcome, fit: OLSFit, options: TestOptions, flips: Resamples) -> Outcome:
    """A rejection stands if the guard of the max-t test agrees."""
    assert outcome.rejected is not None
    guard = Guard.of(fit, flips)
    rejected = outcome.rejected
    if guard:
        margins = guard.margins(run(fit.dataset, fit.model, [guard.job])[guard.job], options.side)
        rejected = rejected & (margins.pvalues(outcome.statistic) <= float(options.alpha))
    safeguards = Safeguards.of(fit, False, guard)
    return replace(outcome, rejected=rejected, safeguards=safeguards, caveat=safeguards.caveat)


def _require_flips(model: Model) -> None:
    if not model.scheme.flips_rows or model.skips_cells:
        raise InputError(
            "Tests on the raw means are for one sample or pairs, without `gaussian=True` or "
            '`nan_policy="omit"`. The default, `method="step-down"`, serves every design.'
        )


def _recentred(threshold: Threshold, evidence: Evidence, means: Floats, options: TestOptions) -> Outcome:
    fit = evidence.fit
    scores = options.side.extremeness(means)
    left, rounds = _in_rounds(scores, fit.present, lambda kept: threshold.radius(evidence.among(kept), options.alpha))
    name = f"step-down, {threshold.name}"
    resamples = evidence.lists.used_by(threshold.needs)
    assumption = assumption_of(threshold, fit.model)
    return Outcome(name, ARLOT, resamples, "mean", means, scores, None, fit.present & ~left, rounds, assumption)


def _uncentred(method: str, evidence: Evidence, means: Floats, options: TestOptions) -> Outcome:
    fit = evidence.fit
    flips = evidence.lists.flips
    alpha = options.alpha
    hybrid = method == "hybrid"
    statistic = RawMean(options.side, float(np.nanmax(fit.effects.angle(options.null)[2])) or 1.0, options.null)
    observed = statistic.observed(fit)
    unit = statistic.scale / fit.model.n
    scores = observed * unit
    tested = ~np.isnan(observed)

    def exact_threshold(kept: Bools) -> float:
        return unit * flips.threshold(run_one(fit, Job(statistic, flips, Maximum(kept))), alpha)

    # On the same statistic and resamples, the recentred step errs only where the exact test does: no α is spent.
    left, first = _in_rounds(scores, tested, lambda kept: Inversion().radius(evidence.among(kept), alpha), int(hybrid))
    left, rest = _in_rounds(scores, left, exact_threshold)
    pvalues = None if hybrid else run_one(fit, Job(statistic, flips, StepDown.of(observed)))
    return Outcome(f"{method} step-down", ARLOT, flips, "mean", means, scores, pvalues, tested & ~left, first + rest)


def _in_rounds(
    scores: Floats, left: Bools, threshold_on: Callable[[Bools], float], most: int | None = None
) -> tuple[Bools, list[Round]]:
    """The coordinates that are left, and the rounds. Valid for any threshold that can't grow as coordinates leave."""
    rounds: list[Round] = []
    while left.any() and len(rounds) != most and (not rounds or rounds[-1].n_rejected):
        threshold = threshold_on(left)
        rejected = left & (scores > threshold)
        rounds.append(Round(threshold, int(np.count_nonzero(rejected))))
        left = left & ~rejected
    return left, rounds
