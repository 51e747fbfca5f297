"""`transform`: from counts or intensities to the logarithms that are analysed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from ..arguments import one_of
from ..arrays import Array, Bools, Floats, Ints
from ..data.chunks.mapped import MappedChunks
from ..data.dataset import Dataset, Transformed
from ..designs.model import Model
from ..errors import InputError
from ..statistics.counts import expressed, log_cpm, row_totals, tmm_factors
from ..statistics.depth import bias_table, depth_misleads, log_bias, well_measured
from ..statistics.raw_counts import depth_ratio

Transform: TypeAlias = Literal["counts", "log2", "none"]
RowSums: TypeAlias = Callable[..., tuple[Any, float]]  # that of data/sums.py, with the memory of a study

_LARGEST_LOGARITHM = 25  # of normalised counts


def transformed(
    dataset: Dataset, model: Model, transform: Transform | None, row_sums: RowSums
) -> tuple[Dataset, Model]:
    """Without a `transform`, data that look like raw counts are asked about."""
    if transform is None:
        # Sequencing depth only misleads a comparison of rows.
        if model.compares_rows and (ratio := depth_ratio(dataset, model)):
            raise InputError(
                f"The data look like raw counts, and one sample's total is {ratio:.3g} times another's. A difference "
                'of depth would show as a change in every coordinate. Give `transform="counts"` for read counts, '
                '`transform="log2"` for intensities in which 0 means not measured, or `transform="none"` to compare '
                "the numbers as they are."
            )
        return dataset, model
    if one_of(transform, "transform", ("counts", "log2", "none")) == "none":
        return dataset, model
    if transform == "counts":
        return _from_counts(dataset, model, row_sums)
    chunks = MappedChunks(dataset.chunks, _log2, np.asarray(None))
    return replace(dataset, chunks=chunks, transformed=Transformed()), _of_logarithms(model, None)


def _log2(chunk: Array, _: object) -> Floats:
    if (chunk < 0).any():
        raise InputError(
            '`transform="log2"` needs values of 0 or more, but some are negative. If they are logarithms already, '
            'give `transform="none"`.'
        )
    return np.log2(np.where(chunk == 0, np.nan, chunk), dtype=np.float64)


def _from_counts(dataset: Dataset, model: Model, row_sums: RowSums) -> tuple[Dataset, Model]:
    import pandas as pd

    row_names = range(dataset.chunks.n_rows) if dataset.row_names is None else dataset.row_names
    groups, group_names = model.units.replicates(row_names)
    names = pd.Index(group_names, name="sample", tupleize_cols=False)
    counts, largest = row_sums(dataset, tuple(tuple(rows.tolist()) for rows in groups))
    _require_counts(counts, largest, names)
    kept = expressed(counts, _smallest_group(model, len(groups)))
    inside = kept & dataset.included
    if not inside.any():
        raise InputError(
            "No gene has the 10 or so reads in enough samples that a test needs. For single cells, name the donors "
            'as `subject`, so that their cells are summed; or normalise them and give `transform="none"`.'
        )
    tested = counts[:, kept]
    sizes = row_totals(tested)
    _require_reads(sizes, names)
    library = np.full(dataset.chunks.n_rows, -1)
    library[np.concatenate(groups)] = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    model = _of_logarithms(model, library)
    corrects_depth = depth_misleads(sizes, model)
    factors = _factors_of_strong_genes(tested) if corrects_depth else tmm_factors(tested)
    biases = bias_table(sizes * factors) if corrects_depth else None

    summed = Dataset.of(counts, dataset.chunks.workers, names, dataset.space)
    libraries = pd.DataFrame({"n_rows": list(map(len, groups)), "lib_size": sizes, "norm_factor": factors}, names)
    logarithms = replace(
        summed,
        chunks=MappedChunks(summed.chunks, partial(_log_cpm, sizes * factors, biases), inside),
        inside=inside,
        reading=dataset.reading,
        transformed=Transformed(libraries, ~kept, corrects_depth),
    )
    return logarithms, model


def _factors_of_strong_genes(counts: Any) -> Floats:
    strong = counts[:, well_measured(counts)]
    if not row_totals(strong).all():
        return tmm_factors(counts)
    factors = tmm_factors(strong) * row_totals(strong) / row_totals(counts)
    return np.asarray(factors / np.exp(np.log(factors).mean()))


def _log_cpm(sizes: Floats, biases: Floats | None, chunk: Array, kept: Bools) -> Floats:
    counts = chunk.compress(kept, axis=1)
    values = np.full(chunk.shape, np.nan)
    values[:, kept] = log_cpm(sizes, counts) - (0 if biases is None else log_bias(sizes, biases, counts))
    return values


def _smallest_group(model: Model, n_libraries: int) -> float:
    """One over the largest leverage of a library, which for plain groups is the size of the smallest."""
    leverage = float(model.leverage.max())
    if model.units.are_contrasts:  # each subject's own level is fitted too
        own = model.n_samples / n_libraries
        leverage = own + (1 - own) * leverage
    return 1 / leverage


def _require_counts(counts: Any, largest: float, names: Any) -> None:
    stored = counts if isinstance(counts, np.ndarray) else counts.data
    if not np.isfinite(stored).all():
        raise InputError("Counts can't be missing or infinite. Write 0 where no read was seen, or leave the gene out.")
    if stored.min(initial=0) < 0 or (largest < _LARGEST_LOGARITHM and (stored != np.rint(stored)).any()):
        raise InputError(
            '`transform="counts"` needs raw counts, but these look like logarithms: some are negative, or all are '
            "small and some not whole. Give the raw counts, or leave `transform` out."
        )
    _require_reads(row_totals(counts), names)


def _require_reads(sizes: Floats, names: Any) -> None:
    if not sizes.all():
        raise InputError(f"Sample {names[int(sizes.argmin())]} has no reads in the genes to be tested. Leave it out.")


def _of_logarithms(model: Model, library: Ints | None) -> Model:
    """The model in other words. With each row's `library`, it is a model of those sums in place of the rows."""
    is_change = len(model.sides) == 2 and model.rank == 1
    model = replace(
        model,
        effect=f"log₂ fold change ({' minus '.join(model.sides)})" if is_change else model.effect,
        contrasts={name: partial(_contrast_of_logarithms, make, library) for name, make in model.contrasts.items()},
    )
    if library is None:
        return model
    return replace(
        model,
        units=model.units.of_sums(library),
        description=model.description.replace("averaged within subject", "summed within subject"),
        sides={label: np.setdiff1d(library[rows], -1) for label, rows in model.sides.items()},
    )


def _contrast_of_logarithms(make: Callable[[], Model], library: Ints | None) -> Model:
    return _of_logarithms(make(), library)
