"""Refusing a σ that is plainly too large for the residuals."""

import math
from collections.abc import Sequence

from ...errors import InputError
from .chi2 import log_tails
from .model_radii import ModelRow, allowances
from .noise import Noise
from .signal import Signal

# The guard makes up for a σ that is somewhat too large. Below this factor, σ or the data are not what the user thinks.
_GROSS = 0.7


def refuse_overstated_sigma(signal: Signal, models: Sequence[ModelRow], noise: Noise) -> None:
    """Too large a σ hides bias and shrinks the ball. False alarms have at most 1% of the models' weights."""
    for model, allowance in zip(models, allowances(signal, [model.fit for model in models]), strict=True):
        require_plausible(
            (math.sqrt(model.fit.rss) + allowance) ** 2,
            signal.y.size - model.dimension,
            model.log_weight,
            least_plausible(noise),
            noise,
            f"The model with {model.name}",
        )


def least_plausible(noise: Noise) -> float:
    """The least factor on σ that is guarded against rather than refused."""
    return max(noise.low, _GROSS * noise.stated_low)


def require_plausible(rss: float, dof: int, log_weight: float, factor: float, noise: Noise, subject: str) -> None:
    if dof and log_tails(rss / factor**2, float(dof), 0.0)[0] < math.log(0.01) + log_weight:
        remedy = (
            "The replicates differ by more than independent noise would; look for a drift or a batch effect."
            if noise.dof
            else "Check `sigma`. Smoothed, interpolated or coarsely rounded data do this too."
        )
        raise InputError(
            f"{subject} fits too well: its residuals are only {math.sqrt(rss / dof):.3g} times the standard deviation "
            f"of the noise. An overstated noise level hides bias and makes the ball too small. {remedy}"
        )
