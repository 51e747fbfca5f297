"""xarray: a DataArray, which may hold a Dask array; a list with one for each sample; or NetCDF files."""

from __future__ import annotations

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...data.dataset import Annotations, Dataset
from ...data.labelled import Axis, LabelledSpace
from ...data.space import Intent, Unit
from ...designs.names import folded, names_samples
from ...errors import InputError, listed
from ..paths import library_for, names_of, reading_as, refuse_twice
from .options import Members, ReadOptions, aligned, first_of, is_from, is_path

_REPLICATES = ("trial", "epoch", "member", "realization", "replicate", "observation", "obs")


def adapt(data: Any, options: ReadOptions) -> Dataset | None:
    first = data if is_from(data, "xarray") else first_of(data)
    if not (str(first).lower().endswith(".nc") if is_path(first) else is_from(first, "xarray")):
        return None
    import pandas as pd

    items, names = Members([data], None) if first is data and not is_path(data) else Members.of(data)
    titles = [str(item) if is_path(item) else f"sample {names[i] if names else i}" for i, item in enumerate(items)]
    if all(map(is_path, items)):
        refuse_twice(items)
        names = names or list(names_of(items, r"(?i)\.nc$"))
    arrays = [_variable(item, title, options.part) for item, title in zip(items, titles, strict=True)]
    holds_all = len(arrays) == 1 and (first is data or is_path(first))
    array = arrays[0] if holds_all else _stacked(arrays, titles, names)
    array = _with_samples_first(array, may_transpose=is_path(first))
    rows = array.dims[0]
    space = ArraySpace.of(array.isel({rows: 0}, drop=True) if array.size else array)
    columns = {
        str(name): coord.to_numpy() for name, coord in array.coords.items() if coord.dims == (rows,) and name != rows
    }
    row_names = array.indexes.get(rows)
    values = array.data if array.chunks or not is_path(first) else array.to_numpy()
    reading = {
        "Data": listed(titles, 3) if is_path(first) else "a DataArray",
        "Samples": f"n = {array.sizes[rows]:,}, along {rows!r}",
        "Coordinates": space.in_words,
    }
    dataset = Dataset.of(values, options.workers, row_names, space)
    return replace(dataset, reading=reading, annotations=Annotations.of(pd.DataFrame(columns)))


def _with_samples_first(array: Any, *, may_transpose: bool) -> Any:
    """If another dimension seems to hold the samples, transpose a file's array, and refuse one from Python."""
    if not array.dims:
        raise InputError("The DataArray is a single number. It needs samples along its first dimension.")
    rows, *dims = array.dims
    likely = [dim for dim in dims if _holds_samples(dim)]
    if _holds_samples(rows) or not likely:
        return array
    if not may_transpose:
        raise InputError(
            f"Samples must be along the first dimension, which is {rows!r}, but they seem to be along "
            f"{likely[0]!r}. Pass data.transpose({likely[0]!r}, ...), or data.data if they are along {rows!r}."
        )
    return array.transpose(likely[0], ...)


def _holds_samples(dim: object) -> bool:
    """Whether a dimension's name suggests samples. "station" does not, since stations are often the coordinates."""
    name = folded(str(dim)).removesuffix("s")
    return name in _REPLICATES or (names_samples(name) and name != "station")


def _variable(item: Any, title: str, wanted: str | None) -> Any:
    if is_path(item):
        xarray = library_for(item, "xarray")
        with reading_as(item, "NetCDF"):
            item = xarray.load_dataset(item)
    if not is_from(item, "xarray"):
        raise InputError(f"{title} is a {type(item).__name__}, unlike the first sample. Give only DataArrays.")
    if not hasattr(item, "data_vars"):
        return item if hasattr(item, "coords") else sys.modules["xarray"].DataArray(item)
    names = [name for name in item.data_vars if wanted in (None, name)]
    if len(names) != 1:
        raise InputError(
            f"The dataset holds the variables {listed(item.data_vars, 12)}. Choose one with --dataset, or in Python "
            "with data[name]."
        )
    return item[names[0]]


def _stacked(arrays: list[Any], titles: list[str], names: list[str] | None) -> Any:
    import pandas as pd

    arrays = [_like(array, arrays[0], title, titles[0]) for array, title in zip(arrays, titles, strict=True)]
    rows = "sample_" if "sample" in arrays[0].coords else "sample"
    stacked = sys.modules["xarray"].concat(arrays, rows, coords="different", compat="equals", join="exact")
    candidates = (
        stacked[name].to_numpy() for name in stacked.coords if stacked[name].dims == (rows,) and _holds_samples(name)
    )
    labels = names or next((labels for labels in candidates if pd.Index(labels).is_unique), None)
    return stacked if labels is None else stacked.assign_coords({rows: labels})


def _like(array: Any, model: Any, title: str, model_title: str) -> Any:
    """`array` with its dimensions and its labels in the order of the `model`."""
    remedy = "Select the same labels in all."
    aligned(list(array.dims), list(model.dims), "dimensions", title, model_title, "Name them alike.")
    for dim in model.dims:
        ours = array.get_index(dim).tolist()
        theirs = model.get_index(dim).tolist()
        if ours != theirs:
            array = array.isel({dim: aligned(ours, theirs, f"labels along {dim!r}", title, model_title, remedy)})
    unit = array.attrs.get("units")
    model_unit = model.attrs.get("units")
    if unit and model_unit and unit != model_unit:
        raise InputError(f"{title} is in {unit}, but {model_title} is in {model_unit}. Convert them to one unit.")
    return array.transpose(*model.dims)


@dataclass(frozen=True, eq=False, kw_only=True)
class ArraySpace(LabelledSpace):
    model: Any  # one sample, without its values

    @classmethod
    def of(cls, sample: Any) -> ArraySpace:
        axes = [
            Axis.of(str(dim), sample.get_index(dim), str(sample[dim].attrs.get("units", ""))) for dim in sample.dims
        ]
        unit = str(sample.attrs.get("units", ""))
        units = [Unit(unit, unit, 1.0, "")] * (sample.shape[0] if axes else 1) if unit else []
        names = axes[0].labels if len(axes) == 1 and sample.indexes else None
        model = sample.copy(data=np.broadcast_to(np.uint8(0), sample.shape)).drop_encoding()
        return cls(sample.shape, names, axes=axes, units=units, model=model)

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (".nc",)

    def wrap(self, values: ArrayLike) -> Any:
        return self.model.copy(data=self.shaped(values).copy())

    def save(self, path: Path, values: ArrayLike, intent: Intent) -> None:
        array = self.wrap(values).rename(path.stem)
        array.attrs = {"units": self.units[0].stored} if self.units and intent.has_unit else {}
        array.to_netcdf(path)

    def unwrap(self, value: Any, what: str) -> Any:
        if not is_from(value, "xarray"):
            return super().unwrap(value, what)
        lacking = {dim: self.model[dim].to_numpy() for dim in self.model.dims if dim not in value.dims}
        return _like(value.expand_dims(lacking).drop_attrs(), self.model, f"`{what}`", "the data").to_numpy()
