"""What bands and mean balls say about themselves."""

import numpy as np

from ..arrays import Floats
from ..citations import ARLOT, WESTFALL
from ..errors import listed
from ..words import Detail, capitalised, counted, percent, rounded_up
from .info import Account, ResultInfo, Text
from .paragraph import text_of
from .safeguards import Safeguards

_NOUNS = {"two-sided": "intervals", "greater": "lower bounds", "less": "upper bounds"}
INFINITE_RADIUS = "the radius. Lower `confidence_level`, or raise `n_resamples`."


def bounds_named(info: ResultInfo) -> str:
    """Such as "lower confidence bounds"."""
    *side, noun = _NOUNS[info.side.name].split()
    return " ".join([*side, "confidence", noun])


def band_text(
    info: ResultInfo,
    safeguards: Safeguards,
    *,
    level: float,
    critical_value: float | Floats,
    bonferroni_value: float,
    widening: float,
    also_resampled: str,
    unbounded: str,
    contrasts: tuple[str, ...],
) -> Text:
    """`also_resampled` names the test's own resamples, if the band holds their inversion too."""
    model = info.model
    nouns = _NOUNS[info.side.name]
    subject = (
        f"value of each of {counted(len(contrasts), 'contrast')} for the {model.effect}" if contrasts else model.effect
    )
    critical = _critical(critical_value, varies_with_n=bool(info.counts.ndim))
    exactness = "approximately" if safeguards.prior else "at this sample size"
    guarantee = (
        f"With probability at least {percent(level)}, the {nouns} hold the true {subject} at every {info.noun} at "
        f"once, {exactness} and whatever the dependence between coordinates, provided that "
        f"{info.assumption}.{safeguards.caveat}"
    )

    how = f"(after {ARLOT}) inverted the max-t test ({WESTFALL})" if info.resamples else "used Bonferroni's bound"
    shared = f" The {len(contrasts):,} contrasts shared the error rate equally." if contrasts[1:] else ""
    wider = f", and contained those from {also_resampled}" if also_resampled else ""
    procedure = f"Simultaneous {percent(level)} {bounds_named(info)} {how}{wider}.{shared}"
    promise = f"with probability at least {percent(level)}, all {nouns} hold at once"
    account = Account(info, nouns, procedure, promise, info.assumption, safeguards)

    statistic = f", by the {safeguards.statistic}" if safeguards.statistic else ""
    facts = info.facts() | {
        **({"Contrasts": Detail(listed(contrasts, 6))} if contrasts else {}),
        "Band": info.resampled(f"{percent(level)}, {info.side.name}{statistic}"),
        "Critical value": Detail(f"{critical} (Bonferroni's, for Gaussian data only: {bonferroni_value:.3f})"),
        **safeguards.facts,
    }
    if safeguards.n_bootstrap:
        facts["Band's guard"] = Detail(f"{safeguards.status}; it adds {widening - 1:.0%} to the median width")
    elif safeguards.verdict or not safeguards.prior:
        facts["Band's guard"] = safeguards.status
    if unbounded:
        facts["Unbounded"] = unbounded
    return text_of(account, guarantee, facts, {ARLOT, WESTFALL} if info.resamples else set(), caveat=safeguards.caveat)


def why_unbounded(n_infinite: int, n_intervals: int) -> str:
    """Empty if no interval is infinite."""
    if not n_infinite:
        return ""
    if n_infinite < n_intervals:
        return (
            f"{counted(n_infinite, 'interval')}, at coordinates with too few distinct values to show a spread, as low "
            "counts have. The others hold as stated."
        )
    return (
        f"{counted(n_infinite, 'interval')}: there are too few samples, or too few distinct values, for this level. "
        "Lower `confidence_level`, or add samples."
    )


def _critical(critical_value: float | Floats, varies_with_n: bool) -> str:
    least = np.nanmin(critical_value)
    most = np.nanmax(critical_value)
    if varies_with_n:
        return f"{least:.3f} at the coordinates with the most samples, and larger at the others"
    return f"{least:.3f}" if least == most else f"{least:.3f} to {most:.3f}"


def ball_text(
    info: ResultInfo, *, level: float, radius: float, norm: str, power: float | None, threshold: str, assumption: str
) -> Text:
    """`power` is the p of an ℓp norm with p finite."""
    bound = f"{rounded_up(radius):.4g}".replace("inf", "∞")
    promise = f"with probability at least {percent(level)}, the {norm} of the centre's error is at most {bound}"
    guarantee = (
        f"{capitalised(promise)}, at this sample size and whatever the dependence between coordinates, "
        f"provided that {assumption}."
    )
    procedure = (
        f"A non-asymptotic {percent(level)} confidence region ({ARLOT}) was formed as a ball in the {norm} around the "
        f"estimate (threshold: {threshold})."
    )
    size = f"{bound} in the {norm}, at {percent(level)}"
    if power is not None:
        typical = radius / info.n_present ** (1 / power)
        size += f"; {typical:.4g} per {info.noun} on average, which is no bound on any one of them"
    found = (
        f"With {percent(level)} confidence, the true {info.model.effect} lay within {bound} of its estimate, in the "
        f"{norm} over {counted(info.n_present, info.noun)}."
    )
    facts = info.facts() | {"Radius": size, "Threshold": info.resampled(threshold)}
    account = Account(info, "ball", procedure, promise, assumption, None)
    return text_of(account, guarantee, facts, {ARLOT}, results_sentence=found)
