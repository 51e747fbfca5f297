"""Cohen's d at every coordinate: noncentral t intervals, at the level that makes them hold together."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import special

from ...arguments import probability
from ...arrays import Floats
from ...designs.model import Model
from ...engine.ols import OLSFit
from ...engine.reducers import Maximum
from ...engine.run import Job
from ...errors import InputError
from ...kernels.columns import NEARLY_ONE
from ...resampling.resamples import Resamples
from ...resampling.rotations import Rotations
from ...sides import Side
from ...statistics.bootstrap_t import rounded
from ...statistics.guard import Guard
from ...statistics.student import least_squares
from ...wording.effect_size import name_of
from ...wording.info import ResultInfo
from ...wording.safeguards import Safeguards
from ..plan import Inputs, Plan, Resampled
from .influence import Influence, excess_of, kurtosis_of
from .noncentral import Excess, lower_bounds, normal_score
from .result import EffectSizeBand


def require_one_noise(model: Model, what: str) -> None:
    """Refuse a model without one contrast, or whose residuals are more than noise."""
    if model.rank > 1:
        raise InputError(
            f"{what} is about one contrast, and the {model.effect} has {model.rank}. "
            "Name one difference with `contrast`."
        )
    if model.has_unfitted_blocks:
        raise InputError(
            f"{what} needs the noise within `blocks`, so their own effects must be in the model. Add their column to "
            "the formula."
        )


class EffectSizePlan(Plan[EffectSizeBand]):
    def __init__(self, inputs: Inputs, confidence_level: float) -> None:
        model = inputs.model
        require_one_noise(model, "A standardised effect")
        self.inputs = inputs
        self.level = probability(confidence_level, "confidence_level")
        self.alpha = (1 - self.level) / inputs.member.family_size
        self.side = Side(inputs.alternative)
        # Within the residuals' own space, Gaussian multipliers give a true t field, with one degree of freedom less. So
        # the draws measure the dependence alone, and the residuals' low rank doesn't pass for dependence.
        self.resamples = Resamples.of(Rotations(model.n, model.basis), inputs.n_resamples, inputs.seed)
        self.resamples.require_enough(self.alpha)

    def jobs(self) -> list[Job]:
        inputs = self.inputs
        fit = inputs.fitted()
        if not fit.varies.any():
            raise InputError("No coordinate varies between the samples, so no effect can be standardised.")
        of_test = Resamples.of(fit.model.scheme.for_side(self.side), inputs.n_resamples, inputs.seed)
        self.guard = Guard.of(fit, of_test) if inputs.moderate else None
        self.largest = Job(Influence(self.side), self.resamples, Maximum(fit.varies))
        # With heavy tails, a small group or an extreme covariate gives t heavier tails than Student's. Permutations of
        # the residuals show that. Under sign flips the tails only get lighter.
        is_reachable = of_test.scheme.least_alpha <= self.alpha and of_test.allowed(self.alpha) >= 0
        self.permuted = None
        if inputs.moderate and is_reachable and not fit.model.gaussian and not of_test.scheme.flips_rows:
            residuals = least_squares(fit.model, fit.effects.estimate, self.side)
            self.permuted = Job(residuals, of_test, Maximum(fit.varies))
        return [job for job in (self.largest, self.permuted, self.guard and self.guard.job) if job]

    def answer(self, resampled: Resampled) -> EffectSizeBand:
        fit = self.inputs.fitted()
        df = np.maximum(fit.df, 1.0)
        errors = np.where(fit.varies, fit.standard_error, np.nan)
        t = fit.effects.estimate / errors
        tail = self._tail(fit, resampled)
        of_low = of_high = np.asarray(-special.ndtri(tail))
        if self.guard:
            # The guard's margins for the mean become levels, so a bound passes zero only where the guard's does.
            margins = self.guard.margins(resampled[self.guard.job], self.side).at(self.alpha)
            with np.errstate(invalid="ignore", divide="ignore"):
                of_low, of_high = np.fmax(of_low, normal_score(np.minimum(margins / errors, 1e100), 0.0, df))
        allows_tails = self.inputs.moderate and not fit.model.gaussian

        def bound(sign: int, critical: Floats) -> Floats:
            excess = excess_of(fit, sign, bool(self.guard)) if allows_tails else Excess(*np.zeros((4, 1)))
            return sign * lower_bounds(sign * t, df, critical, excess)

        unbounded = np.where(fit.varies, np.inf, np.nan)
        low = -unbounded if self.side.name == "less" else bound(1, of_low)
        high = unbounded if self.side.name == "greater" else bound(-1, of_high)
        info = ResultInfo.of(fit, self.side, self.resamples)
        units = [unit._replace(stored="", shown=name_of(fit.model), scale=1.0) for unit in info.space.units]
        return EffectSizeBand(
            replace(info, space=replace(info.space, units=units)),
            estimate=info.shaped(t * fit.effects.contrast_length),
            low=info.shaped(low * fit.effects.contrast_length),
            high=info.shaped(high * fit.effects.contrast_length),
            confidence_level=float(self.level),
            pointwise_level=1 - tail * self._tails,
            is_permuted=bool(self.permuted),
            kurtosis=kurtosis_of(fit)[0] if allows_tails else None,
            safeguards=Safeguards.of(fit, False, self.guard) if self.inputs.moderate else Safeguards(),
        )

    @property
    def _tails(self) -> int:
        return 2 if self.side.is_two else 1

    def _tail(self, fit: OLSFit, resampled: Resampled) -> float:
        """The error rate of one bound. For Gaussian errors it lies between Bonferroni's and a single coordinate's."""
        model = fit.model

        def beyond(job: Job, df: int, scale: float = 1.0) -> float:
            """Student's tail at the threshold of the largest score, which is the sine of t's angle over `scale`."""
            sine = rounded(np.asarray(job.resamples.threshold(resampled[job], self.alpha) * scale)).clip(0, NEARLY_ONE)
            return float(special.betaincc(0.5, df / 2, sine**2) / 2) if df else 0.0

        single = float(self.alpha) / self._tails
        tail = float(np.clip(beyond(self.largest, model.df - 1), single / np.count_nonzero(fit.varies), single))
        if self.permuted:
            tail = min(tail, beyond(self.permuted, model.df, 1.0 if model.refits_columns else model.scheme.scale))
        return tail
