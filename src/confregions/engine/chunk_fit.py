"""The least-squares fit of one chunk of columns. Every pass over the data starts here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..designs.model import Model
from ..kernels.projection import LeastSquares, project, rotated
from .gaps import ObservedRows, fit_observed_rows

EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class Effects:
    """One number per column. A column that is left out has a NaN estimate."""

    estimate: Floats
    residual_norm: Floats
    contrast_length: Floats  # one number, unless cells are missing
    rounding: Floats  # about the length of the rounding errors that the column came with

    def along(self, null: Floats) -> Floats:
        """⟨g, column⟩, once the null value is subtracted."""
        along = (self.estimate - null) / self.contrast_length
        along[(self.residual_norm == 0) & (np.abs(along) <= 4 * self.rounding)] = 0.0
        return along

    def difference(self, null: Floats) -> Floats:
        """The estimate less the null value, or 0 where that is only rounding."""
        return self.along(null) * self.contrast_length

    def angle(self, null: Floats) -> tuple[Floats, Floats, Floats]:
        """sin θ and cos θ of the column against the residual space, and its length. NaN where that is zero."""
        along = self.along(null)
        size = np.hypot(along, self.residual_norm)
        with np.errstate(invalid="ignore"):
            return along / size, self.residual_norm / size, size

    def tie_allowance(self, size: Floats) -> Floats:
        """Scores closer than this, as a share of the column's length, are equal up to rounding. NaN for length 0."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.where(size > 0, 1e-12 + np.minimum(2 * self.rounding / size, 1e-7), np.nan)


@dataclass(frozen=True, eq=False)
class ChunkFit:
    model: Model
    chunk: Array  # as it was read
    residuals: Floats  # unit vectors, or zero; shared by all the statistics of a pass
    projection: LeastSquares
    observed: Bools | None  # only where missing cells are skipped
    largest: Floats
    directions: Floats | None = None  # each column's own g, where they differ
    observed_rows: ObservedRows | None = None

    @property
    def values(self) -> Floats:
        """The data, with a row for each independent unit, such as a subject's mean or a pair's difference."""
        return self.model.units.values(self.chunk, self.model.skips_rows)

    @cached_property
    def counts(self) -> Ints:
        return np.asarray(self.model.n if self.observed is None else self.observed.sum(axis=0))

    @property
    def df(self) -> Ints:
        return self.counts - len(self.model.basis) if self.observed_rows is None else self.observed_rows.df

    @cached_property
    def effects(self) -> Effects:
        model = self.model
        projection = self.projection
        estimate = projection.along * model.contrast_length + projection.anchor * model.effect_of_constant
        rounding = EPSILON * np.sqrt(model.n) * self.largest
        lengths = (
            contrast_lengths(model, self.counts) if self.observed_rows is None else self.observed_rows.contrast_length
        )
        return Effects(estimate, projection.residual_norm, lengths, rounding)

    def combine(self, cosine: Floats, sine: Floats) -> Floats:
        """The columns cosine · e + sine · g."""
        if self.directions is not None:
            return self.residuals * cosine + self.directions * sine
        if self.observed is None:
            return rotated(self.residuals, cosine, self.model.basis[0], sine)
        return self.residuals * cosine + self.observed * (sine / np.sqrt(np.maximum(self.counts, 1)))

    def unit_columns(self, null: Floats) -> Floats:
        """The columns less the nuisance and their null values, scaled to length one."""
        sine, cosine, _ = self.effects.angle(null)
        return self.combine(cosine, sine)


def fit_chunk(model: Model, chunk: Array) -> ChunkFit:
    values = model.units.values(chunk, model.skips_rows)
    if model.rank > 1 or model.refits_columns:
        return _fit_for_f_test(model, chunk, values)
    observed = _fill_missing(values) if model.skips_cells else None
    projection = project(values, model.basis, model.spans_constants)  # this turns `values` into unit residuals
    if observed is not None:
        values *= observed
    return ChunkFit(model, chunk, values, projection, observed, model.units.largest(chunk, projection.largest))


def _fit_for_f_test(model: Model, chunk: Array, values: Floats) -> ChunkFit:
    """For an F test, a column's g is its own fitted effect. That makes the estimate a length, and t² = rank · F."""
    largest = None
    observed = None
    observed_rows = None
    with np.errstate(invalid="ignore"):  # infinite cells are reported by name
        lengths, directions = _fitted_effects(model, values)
        if model.refits_columns:
            observed = ~np.isnan(values)
            largest = np.fmax.reduce(np.abs(values), initial=0.0)
            observed_rows = fit_observed_rows(model, values, observed, directions)
            lengths, _ = _fitted_effects(model, values)
    projection = project(values, model.basis, model.spans_constants)
    if model.rank > 1:
        along = np.where(np.isnan(projection.along), np.nan, lengths)
        projection = projection._replace(along=along, anchor=np.zeros(len(along)))
    if observed is not None:
        values *= observed
    largest = model.units.largest(chunk, projection.largest if largest is None else largest)
    return ChunkFit(model, chunk, values, projection, observed, largest, directions, observed_rows)


def _fitted_effects(model: Model, values: Floats) -> tuple[Floats, Floats]:
    """Return the length of each column's projection on the tested directions, and that projection at length one.

    With only one tested direction, the second is g.
    """
    tested = model.basis[: model.rank]
    if model.rank == 1:
        return np.empty(0), np.tile(tested.T, values.shape[1])
    products = np.einsum("ji,ik->jk", tested, values - values[0] if model.ignores_constants else values)
    lengths = np.hypot.reduce(products)
    return lengths, np.einsum("ji,jk->ik", tested, products / np.where(lengths > 0, lengths, 1.0))


def contrast_lengths(model: Model, counts: Ints) -> Floats:
    """The standard error of the estimate for errors of variance 1, given how many of a column's cells are there."""
    return np.asarray(model.contrast_length * np.sqrt(model.n / np.maximum(counts, 1)))


def _fill_missing(values: Floats) -> Bools:
    """Replace missing cells by their column's mean. The estimate is unchanged, and those cells have no residual."""
    observed = ~np.isnan(values)
    first = values[observed.argmax(axis=0), np.arange(values.shape[1])]
    with np.errstate(invalid="ignore"):
        # A running sum, as NumPy's `sum` would add up a chunk of one column in another order.
        mean = first + np.where(observed, values - first, 0.0).cumsum(axis=0)[-1] / observed.sum(axis=0)
    np.copyto(values, mean, where=~observed)
    return observed
