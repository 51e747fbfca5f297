"""Radii of a ball around a mean (Blanchard, Arlot and Roquain); public as `confregions.thresholds`.

Each threshold t satisfies P(ψ(Ȳ − μ) > t) ≤ α under its assumption. docs/guarantees.md has the proofs.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction

import numpy as np
from scipy import special

from ...arguments import probability
from ...errors import InputError
from ...resampling.resamples import ROUNDING_ALLOWANCE, largest
from .evidence import Evidence

__all__ = [
    "Bonferroni",
    "BoundedConcentration",
    "Capped",
    "Concentration",
    "Deterministic",
    "Evidence",
    "Inversion",
    "Quantile",
    "Threshold",
]


class Threshold(ABC):
    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def needs(self) -> frozenset[str]:
        """Of "sigma" (Gaussian data), "bounds", "weights", "flips" and "trust" (in a bound that the user gives)."""

    @abstractmethod
    def radius(self, evidence: Evidence, alpha: Fraction) -> float:
        """The threshold. For step-down tests, it must not grow when coordinates are removed."""


@dataclass(frozen=True)
class Inversion(Threshold):
    """For symmetric rows, with no σ and no bounds. A ψ that is not symmetric gets the radius of max(ψ(x), ψ(−x)).

    References
    ----------
    .. [1] Arlot, Blanchard and Roquain (2010). Some nonasymptotic results on resampling in high dimension, I and
       II. The Annals of Statistics 38, 51–99.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> method = cr.thresholds.Inversion()
    >>> cr.mean_ball(y, method=method, rng=0).contains([0, 0, 3])
    True
    """

    name = "inversion"
    needs = frozenset({"flips"})

    def radius(self, evidence: Evidence, alpha: Fraction) -> float:
        # The flipped statistic at the true mean is at most ψ(Z_b) + |W̄_b| ψ(Ȳ − μ).
        flipped = evidence.symmetrised().flipped()
        slack = 1 - evidence.lists.sign_means
        ratios = np.divide(flipped, slack, out=np.full(len(slack), np.inf), where=slack > 0)
        return evidence.lists.flips.threshold(ratios, alpha) * ROUNDING_ALLOWANCE


@dataclass(frozen=True)
class Bonferroni(Threshold):
    """The union bound for Gaussian coordinates; with an ℓp norm, the norm of its box.

    References
    ----------
    .. [1] Arlot, Blanchard and Roquain (2010). Some nonasymptotic results on resampling in high dimension, I and
       II. The Annals of Statistics 38, 51–99.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> method = cr.thresholds.Bonferroni()
    >>> cr.mean_ball(y, method=method, sigma=1, rng=0).contains([0, 0, 3])
    True
    """

    name = "Bonferroni"
    needs = frozenset({"sigma"})

    def radius(self, evidence: Evidence, alpha: Fraction) -> float:
        tails = evidence.n_coordinates * (2 if evidence.norm.side.is_two else 1)
        return evidence.sigma_norm * max(0.0, _upper_quantile(alpha / tails)) / math.sqrt(evidence.n)


@dataclass(frozen=True)
class Deterministic(Threshold):
    """A bound that the user knows: `bound(alpha)` must not depend on the data, and is taken on trust.

    As the f of `Quantile`, it must bound max(ψ(x), ψ(−x)).

    Parameters
    ----------
    bound : callable
        From α to the radius.

    References
    ----------
    .. [1] Arlot, Blanchard and Roquain (2010). Some nonasymptotic results on resampling in high dimension, I and
       II. The Annals of Statistics 38, 51–99.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> method = cr.thresholds.Deterministic(lambda alpha: (0.15 / alpha) ** 0.5)
    >>> cr.mean_ball(y, method=method, rng=0).contains([0, 0, 3])
    True
    """

    bound: Callable[[float], float]
    name = "a given bound"
    needs = frozenset({"trust"})

    def radius(self, evidence: Evidence, alpha: Fraction) -> float:
        value = float(self.bound(float(alpha)))
        if not value >= 0:
            raise InputError(f"The deterministic `bound` gave {value} at level {float(alpha):g}. It must be 0 or more.")
        return value


@dataclass(frozen=True)
class Concentration(Threshold):
    """The concentration theorem for i.i.d. Gaussian rows.

    References
    ----------
    .. [1] Arlot, Blanchard and Roquain (2010). Some nonasymptotic results on resampling in high dimension, I and
       II. The Annals of Statistics 38, 51–99.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> method = cr.thresholds.Concentration()
    >>> cr.mean_ball(y, method=method, sigma=1, rng=0).contains([0, 0, 3])
    True
    """

    name = "concentration"
    needs = frozenset({"sigma", "weights"})

    def radius(self, evidence: Evidence, alpha: Fraction) -> float:
        return _gaussian_concentration(evidence, alpha / 2, alpha / 2)


@dataclass(frozen=True)
class Capped(Threshold):
    """The smaller of a deterministic threshold and the Gaussian concentration one, at a cost of δα.

    Parameters
    ----------
    cap : Bonferroni or Deterministic
    delta : float, default 0.1

    References
    ----------
    .. [1] Arlot, Blanchard and Roquain (2010). Some nonasymptotic results on resampling in high dimension, I and
       II. The Annals of Statistics 38, 51–99.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> method = cr.thresholds.Capped(delta=0.2)
    >>> cr.mean_ball(y, method=method, sigma=1, rng=0).contains([0, 0, 3])
    True
    """

    cap: Bonferroni | Deterministic = Bonferroni()
    _: KW_ONLY
    delta: float = 0.1

    def __post_init__(self) -> None:
        probability(self.delta, "delta")
        if not isinstance(self.cap, Bonferroni | Deterministic):
            raise InputError("`cap` must not depend on the data: give Bonferroni() or Deterministic(bound).")

    @property
    def name(self) -> str:
        return f"concentration + {self.cap.name}"

    @property
    def needs(self) -> frozenset[str]:
        return self.cap.needs | Concentration.needs

    def radius(self, evidence: Evidence, alpha: Fraction) -> float:
        spent = alpha * probability(self.delta, "delta")
        rest = alpha - spent
        return min(self.cap.radius(evidence, rest), _gaussian_concentration(evidence, rest / 2, spent / 2))


@dataclass(frozen=True)
class BoundedConcentration(Threshold):
    """The concentration theorem for i.i.d. rows that are symmetric and bounded, by McDiarmid's inequality.

    References
    ----------
    .. [1] Arlot, Blanchard and Roquain (2010). Some nonasymptotic results on resampling in high dimension, I and
       II. The Annals of Statistics 38, 51–99.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> method = cr.thresholds.BoundedConcentration()
    >>> cr.mean_ball(y, method=method, bounds=(-9, 9), rng=0).contains([0, 0, 3])
    True
    """

    name = "bounded concentration"
    needs = frozenset({"bounds", "weights"})

    def radius(self, evidence: Evidence, alpha: Fraction) -> float:
        sizes = evidence.lists.constants.sizes
        if not sizes.any():
            return math.inf
        spread = math.sqrt(((1 + sizes / sizes.mean()) ** 2).sum() * -math.log(alpha) / 2)
        return float(evidence.reweighted().mean() / sizes.mean() + 2 * evidence.bound / evidence.n * spread)


@dataclass(frozen=True)
class Quantile(Threshold):
    """The recentred quantile for symmetric rows, plus a second-order term in another threshold `f`.

    `f` runs at level `share` · α, and may itself be a `Quantile`. Of the rest, `delta` goes to the second term.

    Parameters
    ----------
    f : Threshold, default Inversion()
    delta, share : float, default 0.1

    References
    ----------
    .. [1] Arlot, Blanchard and Roquain (2010). Some nonasymptotic results on resampling in high dimension, I and
       II. The Annals of Statistics 38, 51–99.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> method = cr.thresholds.Quantile(cr.thresholds.Bonferroni())
    >>> cr.mean_ball(y, method=method, sigma=1, rng=0).contains([0, 0, 3])
    True
    """

    f: Threshold = Inversion()
    _: KW_ONLY
    delta: float = 0.1
    share: float = 0.1

    def __post_init__(self) -> None:
        probability(self.delta, "delta")
        probability(self.share, "share")
        if not isinstance(self.f, Threshold):
            raise InputError(f"`f` must be a threshold, such as Bonferroni(), not {self.f!r}.")

    @property
    def name(self) -> str:
        return f"quantile + {self.f.name}"

    @property
    def needs(self) -> frozenset[str]:
        return self.f.needs | {"flips"}

    def radius(self, evidence: Evidence, alpha: Fraction) -> float:
        alpha_f = alpha * probability(self.share, "share")
        allowed = evidence.lists.flips.allowed(alpha - alpha_f)
        f = self.f.radius(evidence.symmetrised(), alpha_f)
        if allowed < 0 or math.isinf(f):
            return math.inf
        # No more than m₀ + m₁ resamples can have ψ(Z_b) + |W̄_b| f above the sum of the two order statistics.
        m1 = math.floor(allowed * probability(self.delta, "delta"))
        first = largest(evidence.flipped(), allowed - m1)
        second = largest(evidence.lists.sign_means, m1) * f
        return first + second + (ROUNDING_ALLOWANCE - 1) * (abs(first) + second)


def _gaussian_concentration(evidence: Evidence, of_mean: Fraction, of_resampling: Fraction) -> float:
    """ψ(Ȳ − μ) and its resampled estimate each stray from their common expectation with these probabilities."""
    constants = evidence.lists.constants
    n = evidence.n
    if not constants.b:  # a short list of constant weight vectors
        return math.inf
    deviations = _upper_quantile(of_mean) / math.sqrt(n)
    deviations += _upper_quantile(of_resampling) * constants.c / (n * constants.b)
    return float(evidence.reweighted().mean() / constants.b + evidence.sigma_norm * deviations)


def _upper_quantile(tail: Fraction) -> float:
    return -float(special.ndtri(float(tail)))
