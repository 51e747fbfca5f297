"""What the user declares about the noise, and whether the data plainly contradict it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ...arrays import Array, Floats
from ...data.space import Space
from ...designs.model import Model
from ...engine.ols import OLSFit
from ...errors import InputError

_FALSE_ALARM = 1e-7  # the chance of refusing Gaussian data whose σ is as declared


@dataclass(frozen=True, eq=False)
class NoiseBounds:
    """Each is one number or one per coordinate."""

    sigma: Floats | None
    bounds: tuple[Floats, Floats] | None

    @classmethod
    def of(cls, sigma: ArrayLike | None, bounds: Any, space: Space) -> NoiseBounds:
        sigmas = None if sigma is None else space.flat(sigma, "sigma")
        if sigmas is not None and (sigmas <= 0).any():
            raise InputError("`sigma` must be positive: the standard deviation of one sample, or a bound on it.")
        if bounds is None:
            return cls(sigmas, None)
        if not hasattr(bounds, "__len__") or len(bounds) != 2:
            raise InputError("`bounds` must be a pair (lo, hi) between which every value must lie.")
        lo, hi = (space.flat(bound, "bounds") for bound in bounds)
        if (lo > hi).any():
            raise InputError("`bounds` has its lower end above its upper end. Give the lower one first.")
        return cls(sigmas, (lo, hi))

    @property
    def given(self) -> set[str]:
        return {name for name, value in vars(self).items() if value is not None}

    def check(self, fit: OLSFit) -> None:
        name = fit.dataset.space.name
        df = fit.df
        if self.sigma is not None:
            spread = np.nan_to_num(fit.standard_error / fit.effects.contrast_length)
            limit = np.sqrt(special.chdtri(df, _FALSE_ALARM / len(spread)) / df)
            if (too_large := spread / self.sigma > limit).any():
                k = int(np.where(too_large, spread / self.sigma, 0).argmax())
                raise InputError(
                    f"The data are plainly more variable than `sigma` says: coordinate {name(k)} has a standard "
                    f"deviation of {spread[k]:.4g}, against {np.broadcast_to(self.sigma, spread.shape)[k]:.4g}. "
                    f"`sigma` is that of the {fit.model.noun}, not of their mean. Raise it, or use the default."
                )
        if self.bounds is not None:
            least, most = np.hstack(list(fit.dataset.chunks.map(partial(_extremes, fit.model))))
            if (outside := (least < self.bounds[0]) | (most > self.bounds[1])).any():
                k = int(outside.argmax())
                raise InputError(
                    f"At coordinate {name(k)} the {fit.model.noun} run from {least[k]:g} to {most[k]:g}, "
                    "outside `bounds`. They must hold for any that could occur: widen them, or use the default."
                )


def _extremes(model: Model, chunk: Array) -> Floats:
    values = model.units.values(chunk)
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
