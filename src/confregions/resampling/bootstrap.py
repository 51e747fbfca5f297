"""Drawing rows with replacement, each with its covariates and its residual, and fitting the model again."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ..arrays import Array, Floats, Ints
from .scheme import MovedDirections


@dataclass(frozen=True, eq=False)
class Bootstrap(MovedDirections):
    """A resample is the weights of its refit, so that products with the residuals give t or F. See `refits`."""

    basis: Floats  # orthonormal rows that span the model; the first `rank` are tested
    rank: int
    variance_weights: Floats  # of the rows, in the residual sum of squares
    draw_of_row: Ints  # rows with the same number are drawn together
    strata: tuple[Ints, ...]  # of those numbers; each stratum keeps its size
    name = "bootstrap samples"
    size = math.inf
    least_alpha = Fraction(0)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rank + len(self.basis) + 1, len(self.draw_of_row)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        counts = np.empty((count, sum(map(len, self.strata))))
        for members in self.strata:
            counts[:, members] = rng.multinomial(len(members), np.full(len(members), 1 / len(members)), count)
        return self.refits(counts[:, self.draw_of_row]).reshape(count, -1)

    def refits(self, counts: Floats) -> Floats:
        """For each row of `counts`, which says how often each row of the data was drawn, the weights that give:

        - the tested effects, with errors of variance 1, in the first `rank` rows;
        - the fitted part of the weighted sum of squares, as a sum of squared products, in the rows that follow;
        - the weighted sum of squares, from the squared residuals, in the last.
        """
        counts = counts[:, None, :]
        others = _orthonormal(self.basis[self.rank :], counts)
        tested = self.basis[: self.rank]
        tested = _orthonormal(tested - (tested * counts) @ others.swapaxes(1, 2) @ others, counts)
        weights = counts * self.variance_weights
        return np.concatenate([tested * counts, _orthonormal(self.basis, weights) * weights, weights], axis=1)


def _orthonormal(directions: Floats, weights: Floats) -> Floats:
    """The nearest rows that are orthonormal under each set of weights. What the drawn rows can't show is left out."""
    values, vectors = np.linalg.eigh((directions * weights) @ directions.swapaxes(-1, -2))
    gains = np.where(values > 1e-9, np.maximum(values, 1e-9) ** -0.5, 0.0)
    return np.asarray((vectors * gains[:, None, :]) @ vectors.swapaxes(1, 2) @ directions)
