"""The least-squares t: itself for the reader, and an increasing function of it for the kernels."""

from dataclasses import dataclass, field

import numpy as np
from scipy import special

from ..arrays import Floats
from ..designs.model import Model
from ..engine.chunk_fit import ChunkFit
from ..engine.ols import OLSFit
from ..engine.statistic import LinearStatistic
from ..kernels.t_values import from_sines
from ..sides import Side


@dataclass(frozen=True, eq=False)
class StudentT(LinearStatistic):
    """T_k = ⟨g, u_k⟩ against ⟨v_b, u_k⟩, for columns u_k of length one, or shorter by `Moderation.added_shares`."""

    null: Floats
    added: Floats = field(default_factory=lambda: np.asarray(0.0))
    per_column = ("null", "added")

    def prepare(self, fit: ChunkFit) -> Floats:
        sine, cosine, _ = fit.effects.angle(self.null)
        shrink = self.side.oriented(1 / np.sqrt(1 + self.added))
        return fit.combine(cosine * shrink, sine * shrink)

    def observed(self, fit: OLSFit) -> Floats:
        """The scores of the data as they are, less the allowance for ties; NaN where nothing is tested."""
        score, allowance = observed_sines(fit, self.null, self.side)
        return np.asarray((score - allowance) / np.sqrt(1 + self.added))

    def t_values(self, scores: Floats, model: Model) -> Floats:
        """With missing cells, this is the t of a column that has its null value in the gaps."""
        return from_sines(scores, model.df**0.5 * model.scheme.scale, model.scheme.scale**2)


def _gain(fit: OLSFit) -> Floats:
    return np.asarray(np.sqrt(fit.counts) if fit.model.skips_cells else 1 / fit.model.scheme.scale)


def observed_sines(fit: OLSFit, null: Floats, side: Side) -> tuple[Floats, Floats]:
    """⟨g, u_k⟩ on the scale of the scheme's rows, and the allowance for ties."""
    sine, _, size = fit.effects.angle(null)
    return side.extremeness(sine) * _gain(fit), fit.effects.tie_allowance(size) * _gain(fit)


def t_statistic(fit: OLSFit, null: Floats, *, welch: bool) -> Floats:
    """For an F test, F. ±∞ for a constant column off its null value, 0 for one on it."""
    error = fit.welch.standard_error if welch and fit.welch else fit.standard_error
    difference = fit.effects.difference(null)
    with np.errstate(invalid="ignore", divide="ignore"):
        t = np.where((difference == 0) & (error == 0), 0.0, difference / error)
    return t if fit.model.rank == 1 else t**2 / fit.model.rank


def lowered_t(fit: OLSFit, null: Floats, side: Side) -> Floats:
    """The oriented t, lowered to the t_ν quantile at its Welch tail probability where that is smaller."""
    t = side.extremeness(t_statistic(fit, null, welch=False))
    if fit.welch is None:
        return t
    robust = side.extremeness(t_statistic(fit, null, welch=True))
    if side.rank > 1:
        tail = special.fdtrc(fit.welch.effect_df, fit.welch.df, robust)
        return np.minimum(t, np.where(tail > 1e-300, side.t_at(tail.clip(1e-300), fit.df), robust))
    tail = special.stdtr(fit.welch.df, -np.abs(robust))
    # Where the tail underflows, the robust t itself is the best guide.
    matching = np.where(tail > 1e-300, np.abs(special.stdtrit(fit.df, tail.clip(1e-300))), np.abs(robust))
    return np.asarray(np.minimum(t, np.sign(robust) * matching))
