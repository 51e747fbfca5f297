"""What the data say about the assumptions of a signal band. They can warn, but never confirm."""

from ..signal.multiscale.result import SignalBand
from ..wording import signal as wording
from .findings import Check

_SLOW = "Slow noise, such as drift, can't be told from signal."


def signal_checks(band: SignalBand) -> list[Check]:
    summary = band.summary
    if not summary.inspected and not summary.smooth:
        return [Check("Noise", "There are too few points to look at it.", None)]
    checks = [_noise_level(summary), _wild_points(summary)] if summary.inspected else []
    checks.append(_neighbours(band))
    cautions = wording.cautions(summary)
    return [Check(check.name, cautions[check.name], False) if check.name in cautions else check for check in checks]


def _noise_level(band: wording.SignalSummary) -> Check:
    name = "Noise level"
    if band.noise == "any":
        return Check(name, "Nothing is assumed of it.", True)
    if band.overdispersed:
        return Check(name, "The counts vary more than Poisson's do. That is allowed for, approximately.", None)
    if band.local:
        return Check(name, "It changes along the signal. That is allowed for, approximately.", None)
    return Check(name, "Nowhere do neighbours scatter clearly more than is allowed for.", True)


def _wild_points(band: wording.SignalSummary) -> Check:
    name = "Wild points"
    if band.noise == "any":
        return Check(name, "They can't mislead a median.", True)
    if band.n_replaced:
        return Check(name, f"{wording.glitches(band)}.", None)
    return Check(name, "No point is far from both its neighbours.", True)


def _neighbours(band: SignalBand) -> Check:
    name = "Independent noise"
    if band.correlation:
        finding = f"The intervals are widened for a correlation of {band.correlation:g}, so the level is approximate."
        return Check(name, f"{finding} {_SLOW}", False)
    if band.correlation_given:
        return Check(name, "Declared with `correlation=0`.", None)
    return Check(name, f"Neighbours show no correlation that calls for wider intervals. {_SLOW}", True)
