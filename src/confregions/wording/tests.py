"""What multiple tests, clusters and discovery bounds say about themselves."""

from dataclasses import dataclass, field, replace

from ..arrays import Floats
from ..citations import BLANCHARD, BULLMORE, SMITH, ZALESKY, Citation
from ..data.network import NetworkSpace
from ..designs.model import GAUSSIAN, Model
from ..statistics.classical import welch_groups
from ..words import Detail, capitalised, counted, percent
from .info import Account, ResultInfo, Text
from .paragraph import text_of
from .safeguards import Safeguards

POOLED = " The tested t was pooled."
OR_WELCH = " After its first rejection, Welch's could stand in."
_SCORE_IN_STRATA = " Within strata, a score statistic with a robust variance stood in for Welch's t."
LOWERED = " Each pooled {0} was first lowered to the tail probability of its HC2 {0}, where that is less extreme."
WELCH_IS_APPROXIMATE = " With unequal variances it rests on Welch's p-values, which are approximate."


@dataclass(frozen=True)
class Compared:
    """What a test compared with its resamples, or with a law."""

    statistic: str  # the name of the one that is reported
    note: str = ""  # for the methods, where what was compared is not quite that one
    caveat: str = ""  # for the guarantee, apart from that of the safeguards
    safeguards: Safeguards = field(default_factory=Safeguards)


@dataclass(frozen=True)
class Adjustment:
    """How the tests of all coordinates were made one family."""

    name: str
    source: Citation | None
    assumption: str = ""  # if not the design's
    is_fdr: bool = False

    @property
    def error_rate(self) -> str:
        return "false discovery rate" if self.is_fdr else "family-wise error rate"


@dataclass(frozen=True)
class ClusterScore:
    name: str
    settings: str
    source: Citation
    error: str  # the event whose chance is controlled
    claim: str  # what a rejection says, and what it doesn't

    def of_overlap(self) -> "ClusterScore":
        claim = "What is shown is the overlap of the measures' clusters. Their effects need not lie within it."
        return replace(self, error=f"in some measure {self.error}", claim=f"{self.claim} {claim}")


def thresholded_score(name: str, statistic: str, threshold: float, tail: float | None) -> ClusterScore:
    uncorrected = "" if tail is None else f" (uncorrected p = {tail:.2g})"
    return ClusterScore(
        name,
        f"clusters of {statistic} beyond {threshold:.4g}{uncorrected}",
        BULLMORE,
        error="any significant cluster holds no effect at all",
        claim="A significant cluster is not a claim about each of its points, nor about where the effect starts or "
        "ends.",
    )


def enhanced_score(extent_power: float, height_power: float, of_f: bool) -> ClusterScore:
    return ClusterScore(
        "threshold-free cluster enhancement",
        f"an exact integral, E = {extent_power:g}, H = {height_power:g}"
        + (", over the z of F's p-value" if of_f else ""),
        SMITH,
        error="any point is significant with no effect anywhere in the connected region of its sign",
        claim=(
            "Each point draws its score from its surroundings, so a significant cluster is not a claim about each of "
            "its points, nor about where the effect starts or ends."
        ),
    )


def compared_classically(model: Model) -> Compared:
    groups = welch_groups(model)
    if groups is None:
        return Compared(model.letter, caveat=model.approximation)
    return Compared("Welch's t", _SCORE_IN_STRATA if len(groups.strata) > 1 else "", model.approximation)


def textbook_assumption(model: Model, *, has_sigma: bool = False, has_prior: bool = False, is_fdr: bool = False) -> str:
    text = GAUSSIAN.format(units=model.noun)
    if model.layers > 1:
        text += ", and that a subject's contrasts are uncorrelated and of one variance (sphericity)"
    if has_prior:
        text += ", with scaled inverse-χ² variances"
    if has_sigma:
        text += ", with standard deviations no larger than declared"
    if is_fdr:
        text += ", and that the p-values are independent or positively dependent (PRDS)"
    return text


def missing_in_maps(model: Model) -> str:
    if model.refits_columns:
        return " In those maps, a statistic counted for less where cells were missing."
    return " In those maps, a missing cell counted as equal to the null value." if model.skips_cells else ""


def tests_text(
    info: ResultInfo,
    compared: Compared,
    adjustment: Adjustment,
    *,
    null: float | Floats,
    alpha: float,
    n_rejected: int,
    n_classical: int | None,
    thresholds: list[float],
) -> Text:
    """`thresholds` are those of a test in rounds."""
    safeguards = compared.safeguards
    resamples = info.resamples
    tested = info.tested(safeguards.statistic or compared.statistic, null)
    if safeguards.prior and info.model.rank > 1:
        tested += ", plus the prior's"
    assumption = (adjustment.assumption or info.model.assumption) + info.about_gaps
    caveat = compared.caveat + safeguards.caveat

    exactness = info.model.exactness if resamples else "approximately," if safeguards.prior else "at this sample size"
    if adjustment.is_fdr:
        short = f"on average, at most {percent(alpha)} of the rejections are false"
        promise = capitalised(short)
        caveat += " Positive dependence is usual, but can't be checked."
    else:
        promise = f"The chance of rejecting any null value that is true is at most {percent(alpha)}"
        short = f"the chance of any false rejection is at most {percent(alpha)}"
        exactness += " and whatever the dependence between coordinates"
    guarantee = f"{promise}, {exactness.rstrip(',')}, provided that {assumption}.{caveat}"

    source = f" ({adjustment.source})" if adjustment.source else ""
    procedure = (
        f"Tests ({tested}) controlled the {adjustment.error_rate} at {percent(alpha)} by the {adjustment.name} "
        f"procedure{source}.{compared.note}"
    )
    account = Account(info, "tests", procedure, short, assumption, safeguards, bool(compared.caveat))

    facts = info.facts() | {
        "Tests": f"{tested}; {info.resampled(adjustment.name)}",
        "Rejected": Detail(f"{n_rejected:,} at a {adjustment.error_rate} of {percent(alpha)}"),
    }
    if resamples and resamples.enumerated and not n_rejected and resamples.count * alpha < 2:
        facts["Rejected"] += f"; so few samples allow no p-value below {1 / resamples.count:.3g}"
    facts |= safeguards.facts
    if n_classical is not None:
        facts["Classical"] = f"{n_classical:,} rejected, with no moderation and no guard"
    if safeguards.verdict:
        facts["Tests' guard"] = safeguards.status
    if thresholds:
        facts["Rounds"] = f"{len(thresholds)}, ending at a threshold of {thresholds[-1]:.4g}"
    return text_of(account, guarantee, facts, {*filter(None, [adjustment.source])}, promise=promise, caveat=caveat)


def clusters_text(
    info: ResultInfo,
    compared: Compared,
    score: ClusterScore,
    *,
    null: float | Floats,
    alpha: float,
    neighbours: str,
    n_clusters: int,
    n_rejected: int,
    n_classical: int,
) -> Text:
    tested = _tested_in_maps(info, compared, null)
    is_nbs = isinstance(info.space, NetworkSpace) and score.source is BULLMORE
    source = ZALESKY if is_nbs else score.source
    cited = f"the network-based statistic; {source}" if is_nbs else source
    procedure = (
        f"Cluster tests ({tested}) controlled the family-wise error rate at {percent(alpha)} by the largest "
        f"{score.name} ({cited}), with {score.settings}, and {neighbours}."
    )
    facts = {
        "Clusters": info.resampled(f"{score.name} of {tested}"),
        "Settings": f"{score.settings}; {neighbours}",
        "Significant": Detail(
            f"{counted(n_clusters, 'cluster')} with {counted(n_rejected, info.noun)}, at a family-wise error rate "
            f"of {percent(alpha)}"
        ),
    }
    if compared.safeguards.acted:
        facts["Classical clusters"] = f"{counted(n_classical, info.noun)} in the significant ones"
    if compared.safeguards.verdict:
        facts["Clusters' guard"] = compared.safeguards.status
    promise = f"The chance that {score.error} is at most {percent(alpha)}"
    short = f"the chance of any false cluster is at most {percent(alpha)}, but a cluster is no claim about each point"
    account = _of_maps(info, compared, "cluster tests", procedure, short)
    return _map_text(account, compared, promise, score.claim, facts, source)


def discoveries_text(
    info: ResultInfo,
    compared: Compared,
    *,
    null: float | Floats,
    level: float,
    template: str,
    n_real: int,
    n_classical: int,
    set_sizes: dict[float, int],
) -> Text:
    """`set_sizes` are those of the largest sets, by the share that may be false."""
    tested = _tested_in_maps(info, compared, null)
    procedure = (
        f"The number of real effects in any set was bounded from below ({BLANCHARD}), from p-values ({tested}) whose "
        f"thresholds ({template}) were calibrated to a joint error rate of {percent(1 - level)}."
    )
    sets = ", ".join(f"{size:,} at {percent(share)}" for share, size in set_sizes.items())
    largest = f"by the share that may be false: {sets}"
    facts = {
        "Bounds": info.resampled(f"{tested}; {template}"),
        "Real effects": Detail(f"at least {counted(n_real, info.noun)} in all, with {percent(level)} confidence"),
        "Largest sets": largest if n_real else Detail(largest),
    }
    if compared.safeguards.acted:
        facts["Classical bound"] = f"at least {counted(n_classical, info.noun)} in all"
    if compared.safeguards.verdict:
        facts["Bounds' guard"] = compared.safeguards.status
    promise = (
        f"With probability at least {percent(level)}, every set of coordinates has at least as many real effects as "
        "its bound says, even a set chosen after looking"
    )
    short = f"with probability at least {percent(level)}, the bounds hold for all sets, even those chosen after looking"
    account = _of_maps(info, compared, "discovery bounds", procedure, short)
    return _map_text(account, compared, promise, "A bound says how many are real, not which.", facts, BLANCHARD)


def _tested_in_maps(info: ResultInfo, compared: Compared, null: float | Floats) -> str:
    moderated = "moderated " if compared.safeguards.is_moderated else ""
    return info.tested(moderated + compared.statistic, null)


def _of_maps(info: ResultInfo, compared: Compared, subject: str, procedure: str, promise: str) -> Account:
    procedure += compared.note
    return Account(info, subject, procedure, promise, info.assumption, compared.safeguards, bool(compared.caveat))


def _map_text(
    account: Account, compared: Compared, promise: str, limits: str, facts: dict[str, str], source: Citation
) -> Text:
    info = account.info
    caveat = compared.caveat + compared.safeguards.caveat
    guarantee = (
        f"{promise}, {info.model.exactness} and whatever the dependence between coordinates, provided that "
        f"{info.assumption}.{caveat} {limits}"
    )
    return text_of(account, guarantee, info.facts() | facts, {source}, promise=promise, caveat=caveat, limits=limits)
