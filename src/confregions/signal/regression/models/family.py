"""The protocol of a family, how families combine, and how a family shares out its error probability."""

from __future__ import annotations

import dataclasses
import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, NamedTuple, Protocol, runtime_checkable

import numpy as np

from ....arguments import whole_number
from ....arrays import Floats
from ....errors import InputError
from ...inputs import finite_array
from ...signal import Fit, Points, Signal


@runtime_checkable
class Family(Protocol):
    def fits(self, signal: Signal) -> Iterable[Fit]:
        """The fit in each model. Shares add up to less than 1; the rest goes to the ball around the data."""


def combined_fits(families: Sequence[Family], signal: Signal) -> list[Fit]:
    """Each family gets an equal part of the error probability."""
    fits = []
    for family in families:
        family_fits = list(family.fits(signal))
        sound = all(
            0 <= fit.dimension <= signal.y.size
            and fit.share > 0
            and min(fit.log_count, fit.error) >= 0
            and 0 <= fit.rss < math.inf
            for fit in family_fits
        )
        if not sound or spare_share(family_fits) <= 0:
            raise InputError(
                f"{type(family).__name__} must give dimensions from 0 to n, finite sums of squares, and positive "
                "shares that add up to less than 1."
            )
        # Rounded down to 40 bits, so that the shares can't add up to 1 by rounding.
        part = 2**40 // len(families) / 2**40
        fits += [dataclasses.replace(fit, share=fit.share * part) for fit in family_fits]
    return fits


def spare_share(fits: Iterable[Fit]) -> float:
    return math.fsum([1.0, *(-fit.share for fit in fits)])


def listed_shares(count: int, weights: Sequence[float] | None) -> list[float]:
    """The k-th model of a list gets 2⁻ᵏ, as in the paper, unless weights are given."""
    if weights is None:
        if count > 500:
            raise InputError(f"Halving the weight {count:,} times leaves nothing for the last model. Give `weights`.")
        return [2.0**-k for k in range(1, count + 1)]
    shares = finite_array(weights, "weights")
    if shares.shape != (count,) or np.any(shares < 1e-200) or math.fsum(shares) >= 1:
        raise InputError(
            f"`weights` must be {count} positive numbers, one for each model, that add up to less than 1. The rest "
            "goes to the ball around the data themselves."
        )
    return [float(share) for share in shares]


def geometric_sizes(points: Points, least: int = 1, most: float = math.inf) -> list[int]:
    """Dimensions a factor √2 apart, up to three quarters of the observations or all the distinct x."""
    top = int(min(most, points.size, max(0.75 * points.n, 1)))
    sizes = {round(2 ** (k / 2)) for k in range(2 * top.bit_length())}
    if top == points.size:
        sizes.add(top)
    return sorted(size for size in sizes if least <= size <= top)


class Projection(NamedTuple):
    """A fit at the distinct points, before it has a name and a share."""

    dimension: int
    rss: float
    center: Callable[[], Floats]
    log_count: float = 0.0
    error: float = 0.0


@dataclass(frozen=True)
class SizedFamily(ABC):
    """A family with one model for each size in a list. Without a list it picks sizes to suit the data's length."""

    sizes: Sequence[int] | None = None
    _: KW_ONLY
    weights: Sequence[float] | None = None

    label: ClassVar[str]
    least_size: ClassVar[int] = 1
    fits_images: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.sizes is None:
            if self.weights is not None:
                raise InputError(
                    f"`weights` need the list of sizes that they go with, as in {type(self).__name__}([4, 8], ...)."
                )
            return
        sizes = tuple(self.sizes) if isinstance(self.sizes, Iterable) else (self.sizes,)
        if not sizes:
            raise InputError(f"{type(self).__name__} needs at least one size, or no list at all.")
        object.__setattr__(self, "sizes", tuple(whole_number(size, "sizes", self.least_size) for size in sizes))
        object.__setattr__(self, "weights", tuple(listed_shares(len(sizes), self.weights)))

    def fits(self, signal: Signal) -> list[Fit]:
        if len(signal.shape) > 1 and not self.fits_images:
            raise InputError(
                f"The {self.label} family fits curves, but `y` has shape {signal.shape}. "
                "For an image use cosines or wavelets."
            )
        points = signal.points
        sizes = self.default_sizes(points) if self.sizes is None else list(self.sizes)
        if not sizes:
            return []
        # A small share costs a small model most, so the shares fall slowly. A tenth is left for the data themselves.
        slow_decay = 1 / np.arange(4, len(sizes) + 4)
        shares = self.weights or (0.9 * slow_decay / slow_decay.sum()).tolist()
        return [
            Fit(
                family=self.label,
                name=self.describe(size),
                dimension=projection.dimension,
                rss=projection.rss + points.within,
                center=functools.partial(points.spread, projection.center),
                share=share,
                log_count=projection.log_count,
                error=projection.error,
            )
            for size, share, projection in zip(sizes, shares, self.project(points, sizes), strict=True)
        ]

    @abstractmethod
    def default_sizes(self, points: Points) -> list[int]:
        """May depend on x and on the precisions, never on y."""

    @abstractmethod
    def describe(self, size: int) -> str:
        """Completes "the model with ..."."""

    @abstractmethod
    def project(self, points: Points, sizes: list[int]) -> Iterable[Projection]:
        """One fit for each size."""
