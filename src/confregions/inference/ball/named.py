"""From the options `method`, `sigma`, `bounds` and `weights` to a threshold whose needs are met."""

from ...arguments import one_of
from ...designs.model import Model
from ...errors import InputError
from ...resampling.weights import Rademacher, Scheme
from .noise_bounds import NoiseBounds
from .thresholds import Bonferroni, BoundedConcentration, Capped, Concentration, Inversion, Quantile, Threshold


def _named(declared: NoiseBounds) -> dict[str, Threshold]:
    # Data with bounds are not Gaussian.
    concentration = Concentration() if declared.bounds is None else BoundedConcentration()
    return {
        "inversion": Inversion(),
        "bonferroni": Bonferroni(),
        "concentration": concentration,
        "concentration+bonferroni": Capped(Bonferroni()),
        "quantile+bonferroni": Quantile(Bonferroni()),
        "quantile+concentration": Quantile(concentration),
        "quantile+inversion": Quantile(Inversion()),
    }


NAMES = tuple(_named(NoiseBounds(None, None)))


def threshold_of(method: str | Threshold, declared: NoiseBounds, scheme: Scheme, default: str) -> Threshold:
    """`default` is the caller's method that needs nothing declared."""
    threshold = method if isinstance(method, Threshold) else _named(declared)[one_of(method, "method", NAMES)]
    instead = ", or else `bounds` on symmetric ones" if method in ("concentration", "quantile+concentration") else ""
    wanted = {
        "sigma": f"`sigma`, a known bound on the standard deviation of Gaussian samples{instead}",
        "bounds": "`bounds`, between which every value is known to lie",
    }
    if unmet := threshold.needs & wanted.keys() - declared.given:
        raise InputError(
            f"The {threshold.name} threshold needs {wanted[min(unmet)]}. An estimate from the same data won't do. "
            f'The default, `method="{default}"`, needs neither σ nor bounds.'
        )
    if "weights" not in threshold.needs and not isinstance(scheme, Rademacher):
        raise InputError(
            f"`weights` is for the concentration thresholds; {threshold.name} doesn't use it. Leave it out."
        )
    return threshold


def assumption_of(threshold: Threshold, model: Model) -> str:
    """What the guarantee rests on."""
    parts = []
    if "sigma" in threshold.needs:
        parts.append(f"the {model.noun} are i.i.d. Gaussian, with standard deviations no larger than declared")
    if "bounds" in threshold.needs:
        parts.append(f"the {model.noun} are i.i.d., symmetric about their mean, and always within the declared bounds")
    if not parts and "flips" in threshold.needs:
        parts.append(model.assumption)
    if "trust" in threshold.needs or not parts:
        parts.append("the given bound is right")
    return ", and ".join(parts)
