"""What the moderation, the check and the guard did for one result, in words."""

from __future__ import annotations

from dataclasses import dataclass

from ..citations import TUSHER, WESTFALL, Citation
from ..engine.ols import OLSFit
from ..statistics.check import Verdict
from ..statistics.guard import Guard, verdict_of


@dataclass(frozen=True)
class Safeguards:
    letter: str = "t"
    is_moderated: bool = False
    verdict: Verdict | None = None  # None if nothing was checked
    n_bootstrap: int = 0

    @classmethod
    def of(cls, fit: OLSFit, is_moderated: bool, guard: Guard | None) -> Safeguards:
        return cls(fit.model.letter, is_moderated, verdict_of(fit), guard.resamples.count if guard else 0)

    @property
    def acted(self) -> bool:
        """Whether the result may differ from the classical one."""
        return self.is_moderated or self.n_bootstrap > 0

    @property
    def citations(self) -> set[Citation]:
        works = [TUSHER] if self.acted else []
        works += [self.verdict.source] if self.verdict else []
        works += [WESTFALL] if self.n_bootstrap else []
        return set(works)

    @property
    def for_methods(self) -> str:
        return self.moderation + self.guard

    @property
    def moderation(self) -> str:
        if not self.is_moderated:
            return ""
        return (
            f" The {self.letter} statistic was moderated by adding half of the median variance to each coordinate's "
            f"({TUSHER}), and calibrated together with the classical one."
        )

    @property
    def guard(self) -> str:
        if self.verdict is None:
            return ""
        text = (
            f" By a check pooled over the coordinates ({self.verdict.source}), the data {self.verdict.finding} "
            f"(z = {self.verdict.z:.1f})."
        )
        if not self.n_bootstrap:
            return text
        return (
            f"{text} As an approximate guard, the results therefore also had to pass a moderated "
            f"bootstrap-{self.letter} of {self.n_bootstrap:,} samples ({WESTFALL})."
        )

    @property
    def caveat(self) -> str:
        """What a guarantee must add to its terms."""
        text = ""
        if self.is_moderated:
            text += " The proof treats the moderation as fixed, though it is estimated from all the coordinates."
        if self.verdict and self.n_bootstrap:
            text += f" These data {self.verdict.finding}, so the level rests on a guard, which is approximate."
        return text

    @property
    def status(self) -> str:
        """For a summary."""
        if self.verdict is None:
            return "not used"
        guard = f"a bootstrap-{self.letter}" if self.n_bootstrap else "not needed"
        return f"{guard}, because the data {self.verdict.finding} (z = {self.verdict.z:.1f})"
