"""The first pass over the data: estimates, spreads, and the cells that can't be used."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from ..arguments import one_of
from ..arrays import Array, Bools, Floats, Ints
from ..data.chunks.base import parts_of
from ..data.dataset import Dataset
from ..data.masking import masked
from ..designs.model import Model
from ..designs.units import Units
from ..errors import InputError
from ..kernels.projection import moments
from .chunk_fit import ChunkFit, Effects, fit_chunk
from .diagnostics import Diagnostics, Outlier, count_skewed, diagnose
from .pooling import columns_with_outliers, evenly_spaced
from .welch import Welch, incomplete_sums, variance_weights, welch_of

NanPolicy: TypeAlias = Literal["propagate", "raise", "omit"]
Measure: TypeAlias = Callable[[ChunkFit], Array]  # with the columns along its last axis
T = TypeVar("T")

_SAMPLED_CELLS = 2**15
_FEWEST_SAMPLED = 200  # columns


@dataclass(frozen=True, eq=False)
class OLSFit:
    dataset: Dataset
    model: Model
    effects: Effects
    counts: Ints  # units behind each coordinate: one number, unless missing cells are skipped
    df: Array
    spreads_without_largest: Floats  # of each column, once the row of its largest residual is left out
    welch: Welch | None
    diagnostics: Diagnostics
    cache: dict[Hashable, Any]

    def derived(self, key: Hashable, make: Callable[[], T]) -> T:
        """`make()`, computed once for all the results of this fit."""
        if key not in self.cache:
            self.cache[key] = make()
        return cast(T, self.cache[key])

    def measured(self, measure: Measure) -> Array:
        """`measure` of all columns. Unless `fit_model` was told of it, that takes a pass over the data."""
        work = partial(_measure, self.model, measure)
        return self.derived(measure, lambda: np.concatenate(list(self.dataset.chunks.map(work)), axis=-1))

    @property
    def sample(self) -> tuple[Ints, ChunkFit]:
        """Some columns that stand for all in a pilot run or a check, and their fit. Columns of zeros are left out."""

        def take() -> tuple[Ints, ChunkFit]:
            among = self.varies | (self.present & (self.effects.estimate != 0))
            columns = evenly_spaced(among, sample_size(self.model.n))
            chosen = np.zeros(len(among), np.bool_)
            chosen[columns] = True
            pieces = self.dataset.chunks.selected(chosen).map(partial(_units_of, self.model)) if len(columns) else ()
            values = np.hstack([np.empty((self.model.n, 0)), *pieces])
            return columns, fit_chunk(replace(self.model, units=Units(self.model.units.names)), values)

        return self.derived(evenly_spaced, take)

    @property
    def within_mask(self) -> "OLSFit":
        """The same fit of only the columns inside the mask, for methods that need whole maps."""
        inside = self.dataset.included
        return self if inside.all() else self.derived(masked, lambda: self._of_columns(inside))

    def _of_columns(self, chosen: Bools) -> "OLSFit":
        columns = np.flatnonzero(chosen)

        def sliced(record: T) -> T:
            values = [np.asarray(value) for value in vars(record).values()]
            return type(record)(*parts_of(values, columns))

        outliers = [
            cell._replace(column=int(np.searchsorted(columns, cell.column))) for cell in self.diagnostics.outliers
        ]
        counts, df, without_largest = parts_of([self.counts, self.df, self.spreads_without_largest], columns)
        return OLSFit(
            masked(self.dataset, chosen),
            self.model,
            sliced(self.effects),
            counts,
            df,
            without_largest,
            self.welch and sliced(self.welch),
            replace(self.diagnostics, outliers=tuple(outliers)),
            {},
        )

    @property
    def spreads(self) -> Floats:
        """Each column's standard deviation."""
        return np.asarray(self.effects.residual_norm / np.sqrt(np.maximum(self.df, 1)))

    @property
    def present(self) -> Bools:
        return ~np.isnan(self.effects.estimate)

    @property
    def varies(self) -> Bools:
        return self.effects.residual_norm > 0

    @property
    def standard_error(self) -> Floats:
        """The textbook one. NaN for a column that is left out, or has one cell."""
        with np.errstate(invalid="ignore", divide="ignore"):
            scale = self.effects.contrast_length / np.sqrt(self.df)
            return np.where(self.present, self.effects.residual_norm * scale, np.nan)


def sample_size(n: int) -> int:
    """The most columns in `OLSFit.sample`, for n rows."""
    return max(_FEWEST_SAMPLED, _SAMPLED_CELLS // n)


class _Part(NamedTuple):
    numbers: dict[str | Measure, Array]  # with the columns along the last axis
    n_skewed: int
    row_squares: Floats
    infinite: tuple[int, int] | None = None  # the first such cell
    missing: tuple[int, int] | None = None


def fit_model(
    dataset: Dataset, model: Model, nan_policy: NanPolicy, measures: Sequence[Measure] = (), *, can_omit: bool = True
) -> OLSFit:
    omit = one_of(nan_policy, "nan_policy", ("propagate", "raise", "omit")) == "omit"
    summarise = partial(_summarise, model.omitting(True) if omit else model, measures)
    numbers: dict[str | Measure, Array] = {}
    start = 0
    n_skewed = 0
    row_squares = np.zeros(model.n)
    for part in dataset.chunks.map(summarise, dataset.included):
        _refuse_cells(dataset, part, start, nan_policy)
        # Filled as the chunks arrive, which halves the peak memory of a long file.
        for name, values in part.numbers.items():
            if not start:
                numbers[name] = np.empty((*values.shape[:-1], dataset.space.size), values.dtype)
            numbers[name][..., start : start + values.shape[-1]] = values
        start += len(part.numbers["estimate"])
        n_skewed += part.n_skewed
        row_squares += part.row_squares
    if np.isnan(numbers["estimate"]).all():
        if omit:
            raise InputError("No coordinate has enough cells for this design. Leave out the samples that are empty.")
        remedy = ', or use `nan_policy="omit"`' if can_omit else ""
        raise InputError(f"Every coordinate has a missing value. Leave out the samples that are empty{remedy}.")
    # Without gaps in the columns that count, "omit" is the same as any other policy.
    incomplete = omit and bool((~np.isnan(numbers["estimate"]) & (numbers["counts"] < model.n)).any())
    if not incomplete:
        complete = {"counts": model.n, "df": model.df, "contrast_length": model.contrast_length}
        numbers |= {name: np.asarray(value) for name, value in complete.items()}
    residual_norm = numbers["residual_norm"]
    sums = numbers.get("incomplete_sums") if incomplete else None
    # Leaving a row out takes e² / (1 − h) from the residual sum of squares.
    largest_share = numbers["largest_square"] / (1 - model.leverage[numbers["largest_row"]])
    spreads = residual_norm / np.sqrt(np.maximum(numbers["df"], 1))
    without_largest = spreads * np.sqrt(np.maximum(1 - largest_share, 0))
    flagged = columns_with_outliers(spreads, without_largest)
    outliers = tuple(
        Outlier(column, model.units.name(int(numbers["largest_row"][column])), dataset.space.name(column))
        for column in flagged.tolist()
    )
    return OLSFit(
        dataset,
        model.omitting(incomplete) if omit else model,
        Effects(numbers["estimate"], residual_norm, numbers["contrast_length"], numbers["rounding"]),
        numbers["counts"],
        numbers["df"],
        without_largest,
        None if model.equal_var else welch_of(model, residual_norm, numbers["squares"], sums),
        diagnose(model, n_skewed, int(np.count_nonzero(residual_norm)), row_squares, outliers),
        {measure: numbers[measure] for measure in measures},
    )


def _units_of(model: Model, chunk: Array) -> Floats:
    return model.units.values(chunk, model.skips_rows)


def _refuse_cells(dataset: Dataset, part: _Part, start: int, nan_policy: NanPolicy) -> None:
    if part.infinite:
        cell = dataset.cell(part.infinite[0], start + part.infinite[1])
        raise InputError(f"The value at {cell} is infinite. Correct it, or make it NaN if it is missing.")
    if part.missing and nan_policy == "raise":
        cell = dataset.cell(part.missing[0], start + part.missing[1])
        raise InputError(f'The value at {cell} is missing. `nan_policy="propagate"` leaves that coordinate out.')


def _measure(model: Model, measure: Measure, chunk: Array) -> Array:
    return measure(fit_chunk(model, chunk))


def _summarise(model: Model, measures: Sequence[Measure], chunk: Array, inside: Bools) -> _Part:
    chunk_fit = fit_chunk(model, chunk)
    effects = chunk_fit.effects
    sums = moments(chunk_fit.residuals, np.empty((0, model.n)) if model.equal_var else variance_weights(model))
    numbers: dict[str | Measure, Array] = {
        name: getattr(effects, name) for name in ("estimate", "residual_norm", "rounding")
    }
    numbers["squares"] = sums.squares
    numbers["largest_square"] = sums.largest_square.astype(np.float32)
    numbers["largest_row"] = sums.largest_row.astype(np.min_scalar_type(model.n))
    if model.skips_cells:
        numbers |= {"counts": chunk_fit.counts, "df": chunk_fit.df, "contrast_length": effects.contrast_length}
    if chunk_fit.observed_rows is not None and not model.equal_var:
        numbers["incomplete_sums"] = incomplete_sums(model, chunk_fit.residuals, chunk_fit.observed_rows)
    for measure in measures:
        numbers[measure] = measure(chunk_fit)
    part = _Part(numbers, count_skewed(sums.cubes, chunk_fit.counts), sums.row_squares)
    if not model.skips_cells and not np.isnan(effects.estimate).any():
        return part
    rows = np.arange(len(chunk))[model.units.rows_used]
    cells = chunk[model.units.rows_used]
    return part._replace(infinite=_first(np.isinf(cells), rows), missing=_first(np.isnan(cells) & inside, rows))


def _first(found: Bools, rows: Ints) -> tuple[int, int] | None:
    if not found.any():
        return None
    column = int(found.any(axis=0).argmax())
    return int(rows[found[:, column].argmax()]), column
