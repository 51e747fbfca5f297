"""What a method of testing is given, and what it hands back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from ...arrays import Array, Bools, Floats
from ...citations import Citation
from ...designs.model import Model
from ...engine.run import Job
from ...errors import InputError
from ...resampling.resamples import Resamples
from ...resampling.weights import Rademacher, Scheme
from ...sides import Side
from ...wording.safeguards import Safeguards
from ...words import percent
from ..ball.noise_bounds import NoiseBounds


@dataclass(frozen=True, eq=False)
class TestOptions:
    """The checked arguments of one call."""

    null: Floats
    alpha: Fraction
    side: Side
    n_resamples: int
    seed: int
    moderate: bool
    declared: NoiseBounds = field(default_factory=lambda: NoiseBounds(None, None))
    weights: Scheme = field(default_factory=Rademacher)

    def __post_init__(self) -> None:
        if self.side.rank > 1 and (self.null.any() or self.declared.given):
            raise InputError(
                f"This is an F test of whether {self.side.rank} contrasts are all zero. Leave out "
                f"`{min(self.declared.given, default='null')}`, or name one difference with `contrast`."
            )

    def resamples(self, model: Model) -> Resamples:
        """Those of a test, if there are enough."""
        scheme = model.scheme
        sides = 1 if self.side.is_two else 2
        # The plain designs say in their summary that no p-value can be small; these have a way out.
        if scheme.moves_directions and scheme.least_alpha > sides * self.alpha:
            raise InputError(
                f"With {model.description}, there are only {scheme.size:,} {scheme.name}, and no p-value can be below "
                f"{float(scheme.least_alpha) / sides:.3g}. An error rate of {percent(float(self.alpha))} needs "
                f"{scheme.samples_needed(sides * self.alpha)}. If the errors are Gaussian, say so with "
                "`gaussian=True` in the design."
            )
        resamples = Resamples.of(scheme.for_side(self.side), self.n_resamples, self.seed)
        resamples.require_enough(self.alpha)
        return resamples

    def refuse_unused(self, method: str, used: set[str]) -> None:
        given = self.declared.given | (set() if self.weights == Rademacher() else {"weights"})
        if given - used:
            raise InputError(f'`method="{method}"` has no use for `{min(given - used)}`. Leave it out.')


class Round(NamedTuple):
    threshold: float  # on the scale of the means
    n_rejected: int  # in this round


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one method found, as flat arrays. It has p-values, or rejections, or both."""

    method: str
    source: Citation | None
    resamples: Resamples | None
    statistic_name: str
    statistic: Floats
    strength: Floats  # the order in which it rejects; NaN where nothing was tested
    pvalues: Floats | None
    rejected: Bools | None = None
    rounds: Sequence[Round] = ()
    assumption: str | None = None  # if not the design's
    note: str = ""  # for the methods, where what was compared is not quite the statistic that is reported
    caveat: str = ""  # for the guarantee
    classical: Floats | None = None  # the p-values with no moderation and no guard, if they may differ
    safeguards: Safeguards = field(default_factory=Safeguards)
    moderated: Floats | None = None  # the statistics that were tested, where they are not `statistic`
    guarded: Floats | None = None
    df: Array | None = None  # of the statistic's Student law, if it has one
    is_fdr: bool = False  # it controls the false discovery rate, and not the family-wise one


@dataclass(frozen=True, eq=False)
class TestPlan:
    """What a method must resample, and how its outcome follows from that."""

    jobs: Sequence[Job]
    outcome: Callable[[Mapping[Job, Any]], Outcome]
