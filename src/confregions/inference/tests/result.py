"""The result of `multiple_test`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from ...arguments import probability
from ...arrays import Array, Bools, Floats
from ...citations import Citation
from ...engine.ols import OLSFit
from ...errors import InputError
from ...plots.plot_data import PlotData
from ...words import percent
from ..result import MeanResult, ResultInfo
from .options import Outcome, Round, TestOptions

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class MultipleTests(MeanResult):
    """The result of `multiple_test`.

    Attributes
    ----------
    estimate, statistic : ndarray
        In the shape of one sample. For an F test, the estimate is the root mean square of the fitted effect.
    pvalue : ndarray
        Adjusted for the whole family, moderated and guarded. NaN for the methods that only compare with thresholds.
    pvalue_classical : ndarray
        The same with no moderation and no guard: the numbers of multtest, MNE and randomise.
    pvalue_uncorrected : ndarray
        Of each coordinate on its own, by Student's law. It is neither adjusted nor guarded.
    rejected : ndarray of bool
        By `pvalue`.
    alpha : float
    null : float or ndarray

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> cr.multiple_test(y, rng=0).to_frame().query('rejected').index.tolist()
    [2]
    """

    estimate: Floats
    statistic: Floats
    pvalue: Floats
    pvalue_classical: Floats
    rejected: Bools
    alpha: float
    null: float | Floats
    outcome: Outcome

    @classmethod
    def of(cls, options: TestOptions, fit: OLSFit, outcome: Outcome) -> MultipleTests:
        info = ResultInfo.of(fit, options.side, outcome.resamples)
        null = options.null
        alpha = options.alpha
        pvalues = np.where(fit.present, math.nan if outcome.pvalues is None else outcome.pvalues, math.nan)
        rejected = pvalues <= float(alpha) if outcome.rejected is None else outcome.rejected
        shaped = info.shaped
        return cls(
            info,
            shaped(fit.effects.estimate),
            shaped(outcome.statistic),
            shaped(pvalues),
            shaped(pvalues if outcome.classical is None else np.where(fit.present, outcome.classical, math.nan)),
            shaped(rejected),
            float(alpha),
            shaped(null.copy()) if null.ndim else float(null),
            outcome,
        )

    @property
    def rounds(self) -> tuple[Round, ...]:
        """For tests on the raw means: each round's threshold, and how many it rejected."""
        return tuple(self.outcome.rounds)

    @property
    def statistic_moderated(self) -> Floats:
        """The moderated t or F that was tested. It is `statistic` where there was no moderation."""
        return self._or_statistic(self.outcome.moderated)

    @property
    def statistic_guarded(self) -> Floats:
        """The t or F that the guard tested. It is `statistic` where there was no guard."""
        return self._or_statistic(self.outcome.guarded)

    def _or_statistic(self, own: Floats | None) -> Floats:
        if own is None:
            return self.statistic
        return np.where(np.isnan(self.info.shaped(own)), self.statistic, self.info.shaped(own))

    @property
    def n_rejected_classical(self) -> int:
        if self.outcome.classical is None:
            return int(self.rejected.sum())
        return int((self.pvalue_classical <= self.alpha).sum())

    @property
    def pvalue_uncorrected(self) -> Floats:
        """Of the textbook t or z test of each coordinate on its own, with no guard. NaN for tests on the raw means."""
        df = self.outcome.df
        untested = np.isnan(self.outcome.strength)
        if df is None:
            return np.full(self.estimate.shape, math.nan)
        pvalues = self.info.side.tail(self.info.side.extremeness(self.outcome.statistic), df)
        return np.where(np.isnan(self.estimate), math.nan, self.info.shaped(np.where(untested, 1.0, pvalues)))

    @property
    def error_rate(self) -> str:
        """What `alpha` bounds."""
        return "false discovery rate" if self.outcome.is_fdr else "family-wise error rate"

    def fdp_set(self, gamma: float) -> Bools:
        """`rejected` and the next strongest coordinates, so that P(more than a share γ of them are false) ≤ α."""
        if self.outcome.is_fdr:
            raise InputError(
                '`fdp_set` extends a family-wise result, which `method="fdr"` does not give. Use the default method, '
                "or `discovery_bounds`."
            )
        share = probability(gamma, "gamma") if gamma != 0 else Fraction(0)
        chosen = self.rejected.flatten()
        extra = math.floor(share * int(chosen.sum()) / (1 - share))
        others = np.flatnonzero(~chosen & ~np.isnan(self.outcome.strength))
        chosen[others[np.lexsort((-self.outcome.strength[others], self.pvalue.ravel()[others]))[:extra]]] = True
        return chosen.reshape(self.rejected.shape)

    @property
    def guarantee(self) -> str:
        exactness = self.info.model.exactness if self.outcome.resamples else "at this sample size"
        dependence = "" if self.outcome.is_fdr else " and whatever the dependence between coordinates"
        return f"{self._promise}, {exactness}{dependence}, provided that {self._assumption}.{self.outcome.caveat}"

    def guarantee_after(self, assumption: str) -> str:
        """The guarantee, for a text that has just stated `assumption`."""
        return (
            f"{self._promise}, on the same terms.{self.outcome.caveat}"
            if assumption == self._assumption
            else self.guarantee
        )

    @property
    def methods(self) -> str:
        return self.info.methods(self.procedure + self.outcome.safeguards.for_methods, self._assumption)

    @property
    def procedure(self) -> str:
        """The sentence of `methods` that says how the tests were done."""
        method = self.outcome.method
        source = self.outcome.source
        how = self.info.resampled(f"{method} ({source})" if source else method)
        return (
            f"Each coordinate was tested by {self._tested}, with the {self.error_rate} controlled at "
            f"{percent(self.alpha)} by {how}.{self.outcome.note}"
        )

    @property
    def citations(self) -> set[Citation]:
        scheme = self.info.resamples.scheme.citations if self.info.resamples else ()
        return {*scheme, *filter(None, [self.outcome.source]), *self.outcome.safeguards.citations}

    def facts(self) -> dict[str, str]:
        how = self.info.resampled(self.outcome.method)
        lines = self.info.facts() | {
            "Tests": f"{self._tested}; {how}",
            "Rejected": f"{int(self.rejected.sum()):,} at a {self.error_rate} of {percent(self.alpha)}",
        }
        resamples = self.info.resamples
        if resamples and resamples.enumerated and not self.rejected.any() and resamples.count * self.alpha < 2:
            lines["Rejected"] += f"; so few samples allow no p-value below {1 / resamples.count:.3g}"
        if self.outcome.classical is not None:
            lines["Classical"] = f"{self.n_rejected_classical:,} rejected, with no moderation and no guard"
        if self.outcome.safeguards.verdict:
            lines["Tests' guard"] = self.outcome.safeguards.status
        if self.rounds:
            lines["Rounds"] = f"{len(self.rounds)}, ending at a threshold of {self.rounds[-1].threshold:.4g}"
        return lines

    def to_frame(self) -> pd.DataFrame:
        return self._frame(estimate=self.estimate, **self.columns())

    def columns(self) -> dict[str, Array]:
        """The guard's t is among them where it is not `statistic`."""
        names = ["statistic", "pvalue", "rejected", "pvalue_classical", "pvalue_uncorrected"]
        if not np.allclose(self.statistic_guarded, self.statistic, rtol=1e-3, equal_nan=True):
            names.append("statistic_guarded")
        return {name: getattr(self, name) for name in names}

    def plot_data(self) -> PlotData:
        estimate = self.estimate.ravel()
        rejected = self.rejected.ravel()
        above = self.statistic.ravel() > 0
        strength = np.where(
            np.isnan(self.outcome.strength), math.nan, self.info.side.extremeness(self.statistic.ravel())
        )
        verdicts = self.info.verdicts("test rejects", rejected, above)
        unbounded = estimate * math.nan
        reference = self.null if isinstance(self.null, float) else None
        pvalue = self.pvalue_uncorrected.ravel()
        return PlotData(estimate, unbounded, unbounded, strength, verdicts, reference=reference, pvalue=pvalue)

    @property
    def _promise(self) -> str:
        if self.outcome.is_fdr:
            return f"On average, at most {percent(self.alpha)} of the rejections are false"
        return f"The chance of rejecting any null value that is true is at most {percent(self.alpha)}"

    @property
    def _tested(self) -> str:
        safeguards = self.outcome.safeguards
        name = f"moderated {safeguards.letter}" if safeguards.is_moderated else self.outcome.statistic_name
        return self.info.tested(name, self._null)

    @property
    def _null(self) -> str:
        return f"{self.null:g}" if isinstance(self.null, float) else "the given null values"

    @property
    def _assumption(self) -> str:
        return self.outcome.assumption or self.info.assumption
