"""The textbook adjustments of t or z tests, which assume Gaussian data and resample nothing."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...citations import BENJAMINI, HOLM, Citation
from ...errors import InputError
from ...statistics.classical import textbook_df
from ...statistics.student import lowered_t, t_statistic
from ...wording.tests import LOWERED, WELCH_IS_APPROXIMATE, Adjustment, Compared, textbook_assumption
from ..hypotheses import Hypotheses
from ..plan import Plan, Resampled
from .result import Outcome


def _holm(pvalues: Floats) -> Floats:
    order = np.argsort(pvalues)
    result = np.empty(len(pvalues))
    result[order] = np.maximum.accumulate(pvalues[order] * np.arange(len(order), 0, -1))
    return result


def _benjamini_hochberg(pvalues: Floats) -> Floats:
    from scipy.stats import false_discovery_control

    return np.asarray(false_discovery_control(pvalues))


ADJUSTMENTS: dict[str, tuple[str, Citation | None, Callable[[Floats], Floats]]] = {
    "holm": ("Holm", HOLM, _holm),
    "bonferroni": ("Bonferroni", None, lambda pvalues: pvalues * len(pvalues)),
    "fdr": ("Benjamini–Hochberg", BENJAMINI, _benjamini_hochberg),
}


class TextbookPlan(Plan[Outcome]):
    def __init__(self, hypotheses: Hypotheses, method: str, sigma: Floats | None) -> None:
        if hypotheses.inputs.model.has_unfitted_blocks:
            raise InputError(
                f'`method="{method}"` resamples nothing, so it can\'t allow for `blocks`. Add their column to the '
                "formula."
            )
        self.hypotheses = hypotheses
        self.method = method
        self.sigma = sigma

    def answer(self, resampled: Resampled) -> Outcome:
        fit = self.hypotheses.inputs.fitted()
        model = fit.model
        null = self.hypotheses.null
        side = self.hypotheses.side
        if self.sigma is None:
            label = "Welch's t" if model.is_welch else model.letter
            compared = Compared(label, caveat="" if model.equal_var else WELCH_IS_APPROXIMATE)
            statistic = t_statistic(fit, null, welch=model.is_welch)
            df = textbook_df(fit)
        else:
            compared = Compared("z")
            statistic = fit.effects.along(null) / self.sigma
            df = np.asarray(np.inf)
        name, source, adjust = ADJUSTMENTS[self.method]
        is_fdr = self.method == "fdr"
        assumption = textbook_assumption(model, has_sigma=self.sigma is not None, is_fdr=is_fdr)
        _, _, lengths = fit.effects.angle(null)

        def adjusted(scores: Floats) -> Floats:
            uncorrected = side.tail(scores, df)
            family = (lengths > 0) & ~np.isnan(uncorrected)
            pvalues = np.ones(len(scores))
            pvalues[family] = np.minimum(adjust(uncorrected[family]), 1.0)
            return pvalues

        strength = np.where(lengths > 0, side.extremeness(statistic), np.nan)
        adjustment = Adjustment(name, source, assumption, is_fdr)
        outcome = Outcome(compared, adjustment, None, statistic, strength, adjusted(strength), df=df)
        if self.sigma is not None or model.equal_var or model.is_welch or not self.hypotheses.moderate:
            return outcome
        # A linear model's pooled t assumes one variance, which the user has not declared.
        lowered = lowered_t(fit, null, side)
        return replace(
            outcome,
            compared=replace(compared, note=LOWERED.format(model.letter)),
            pvalues=adjusted(lowered),
            classical=outcome.pvalues,
            guarded=np.copysign(lowered, statistic),
        )
