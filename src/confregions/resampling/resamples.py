"""One fixed list of resamples, made a batch at a time, and the rank rule on it."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..arguments import stream, whole_number
from ..arrays import Floats, Ints
from ..errors import InputError
from ..kernels.weights import Weights
from ..limits import MAX_RESAMPLES
from ..words import percent
from .scheme import ResamplingScheme

# Thresholds grow by this factor, so that a value equal to one up to rounding counts as a tie.
ROUNDING_ALLOWANCE = 1 + 1e-10


@dataclass(frozen=True)
class Resamples:
    """The whole scheme if it has at most `n_resamples` members, else that many independent draws."""

    scheme: ResamplingScheme
    count: int
    enumerated: bool
    seed: int
    exact: bool = True  # a guard's p-values are plain shares, so that its few draws set no floor under the test's

    @classmethod
    def of(cls, scheme: ResamplingScheme, n_resamples: int, seed: int) -> "Resamples":
        n_resamples = whole_number(n_resamples, "n_resamples")
        if n_resamples > MAX_RESAMPLES:
            raise InputError(
                f"`n_resamples` is {n_resamples:,}, above the limit of {MAX_RESAMPLES:,}. "
                "The guarantee holds at any number; 9,999 is enough for most uses."
            )
        return cls(scheme, int(min(scheme.size, n_resamples)), scheme.size <= n_resamples, seed)

    @property
    def size(self) -> int:
        """The number to report: half of the sign flips stand for all of them."""
        return self.count * (self.scheme.multiplicity if self.enumerated else 1)

    @property
    def guard_seed(self) -> int:
        """For the draws of a guard. An enumerated result must not depend on the seed."""
        return 0 if self.enumerated else self.seed

    def batches(self, size: int) -> list["Batch"]:
        # A page that two batches share is drawn twice. For signs, a few even batches matter more.
        if self.scheme.page * (4 if self.scheme.gives_signs else 1) < size < self.count:
            size -= size % self.scheme.page
        return [Batch(self, start, min(start + size, self.count)) for start in range(0, self.count, size)]

    def take(self, start: int, stop: int) -> Weights:
        if self.enumerated:
            return Weights(self.scheme.members(np.arange(start, stop)))
        # Each page has its own stream, so the draws don't depend on how they are batched.
        first = start // self.scheme.page
        pages = [
            self.scheme.draw_stored(
                stream(self.seed, page), min(self.scheme.page, self.count - page * self.scheme.page)
            )
            for page in range(first, -(-stop // self.scheme.page))
        ]
        rows = np.concatenate(pages) if len(pages) > 1 else pages[0]
        skipped = first * self.scheme.page
        return Weights(rows[start - skipped : stop - skipped], self.scheme.n * self.scheme.width)

    @property
    def _unlisted(self) -> int:
        """The identity counts as one more resample, unless the list has it already."""
        return 1 if self.exact and not self.enumerated else 0

    def allowed(self, alpha: Fraction) -> int:
        """How many resamples may reach the observed statistic in a test that rejects; -1 if it never does."""
        return math.floor(alpha * (self.count + self._unlisted)) - self._unlisted

    def pvalues(self, reaching: Ints) -> Floats:
        return np.divide(reaching + self._unlisted, self.count + self._unlisted, dtype=np.float64)

    def pvalues_of(self, observed: Floats, null_distribution: Floats) -> Floats:
        """Against one value for each resample."""
        return self.pvalues(len(null_distribution) - np.searchsorted(np.sort(null_distribution), observed, "left"))

    def threshold(self, values: Floats, alpha: Fraction) -> float:
        return largest(values, self.allowed(alpha))

    def require_enough(self, alpha: Fraction) -> None:
        if not self.enumerated and self.allowed(alpha) < 0:
            raise InputError(
                f"{self.count:,} resamples are too few for an error rate of {percent(float(alpha))}: that takes at "
                f"least {math.ceil(1 / alpha) - 1:,}. Raise `n_resamples`; more give a steadier result."
            )


class Batch(NamedTuple):
    resamples: Resamples
    start: int
    stop: int


def largest(values: Floats, skipped: int) -> float:
    """The largest value after the `skipped` largest; infinite for a negative count."""
    if skipped < 0:
        return math.inf
    place = len(values) - 1 - skipped
    return float(np.partition(values, place)[place])
