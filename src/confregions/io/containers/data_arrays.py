"""xarray: a DataArray, which may hold a Dask array; a list with one for each sample; or NetCDF files."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...data.alignment import is_count, labels_along, places_of
from ...data.dataset import Annotations, Dataset
from ...data.labelled import Axis, LabelledSpace
from ...data.space import Intent, Unit
from ...designs.names import folded, names_samples, names_subjects, words
from ...errors import InputError, listed
from ..names import find_name
from ..paths import library_for, names_of, reading_as, refuse_twice
from .options import Members, ReadOptions, aligned, first_of, is_from, is_path

_REPLICATES = re.compile(
    r"(trial|epoch|recording|member|ensemble|ens|reali[sz]ation|replicate|repetition|observation|ob)s?"
)
_PLACES = re.compile(r"[nrx]?(lat|lon)s?|(latitude|longitude|xlong|northing|easting)s?|[xyz]c?")
_OTHER_COORDINATES = re.compile(
    r"t|(time|timepoint|date|year|season|month|week|day|hour|step|lead|lag|latency|freq|frequency|frequencie|wavelength"
    r"|p?lev|level|depth|height|altitude|position|location|place|space|point|pixel|voxel|vertex|vertice|ch|chan|channel"
    r"|sensor|electrode|region|roi|node|gene|feature|variable)s?"
)
_REGRID = "Bring the samples to one grid or, if it doesn't matter, remove it with drop_vars({!r})."


def adapt(data: Any, options: ReadOptions) -> Dataset | None:
    first = data if is_from(data, "xarray") else first_of(data)
    if isinstance(data, list | tuple):  # the labels of one must not be dropped because another has none
        first = next((item for item in data if hasattr(item, "coords") and is_from(item, "xarray")), first)
    if not (str(first).lower().endswith(".nc") if is_path(first) else is_from(first, "xarray")):
        return None
    items, names = Members([data], None) if first is data and not is_path(data) else Members.of(data)
    titles = [str(item) if is_path(item) else f"sample {names[i] if names else i}" for i, item in enumerate(items)]
    if all(map(is_path, items)):
        refuse_twice(items)
        names = names or list(names_of(items, r"(?i)\.nc$"))
    arrays = [_variable(item, title, options.part) for item, title in zip(items, titles, strict=True)]
    holds_all = len(arrays) == 1 and (first is data or is_path(first))
    array = arrays[0] if holds_all else _stacked(arrays, titles, names)
    if holds_all:
        array = _with_samples_first(array, options.samples_along, is_file=is_path(first))
        _require_one_grid(array)
    elif options.samples_along:
        raise InputError("Each of several files is one sample. Leave out --samples-along.")
    rows = array.dims[0]
    space = ArraySpace.of(array.isel({rows: 0}, drop=True) if array.size else array)
    columns = {
        str(name): coord.to_numpy() for name, coord in array.coords.items() if coord.dims == (rows,) and name != rows
    }
    row_names = array.indexes.get(rows)
    values = array.data if array.chunks or not is_path(first) else array.to_numpy()
    reading = {
        "Data": listed(titles, 3) if is_path(first) else "a DataArray",
        "Samples": f"n = {array.sizes[rows]:,}, " + (f"along {rows!r}" if holds_all else "one array each"),
        "Coordinates": space.in_words,
    }
    dataset = Dataset.of(values, options.workers, row_names, space)
    return replace(dataset, reading=reading, annotations=Annotations.of(pd.DataFrame(columns)))


def _with_samples_first(array: Any, wanted: str | None, *, is_file: bool) -> Any:
    """A file's samples may be along any dimension. From Python they must be along the first."""
    if not array.dims:
        raise InputError("The DataArray is a single number. It needs samples along its first dimension.")
    if wanted is not None:
        return array.transpose(array.dims[find_name(wanted, array.dims, "dimension", "The array")], ...)
    rows, *others = array.dims
    if _holds_samples(rows):
        likely = [] if names_subjects(str(rows)) else [dim for dim in others if names_subjects(str(dim))]
    else:
        likely = list(filter(_holds_samples, others))
    if is_file and len(likely) == 1 and not _holds_samples(rows):
        return array.transpose(likely[0], ...)
    if not likely and (_holds_samples(rows) or not _holds_coordinates(array, rows)):
        return array
    if is_file:
        raise InputError(f"Which of the dimensions {listed(array.dims)} holds the samples? Give --samples-along DIM.")
    doubt = f"they seem to be along {likely[0]!r}" if likely else "that seems to hold times, places or variables"
    raise InputError(
        f"Samples must be along the first dimension, which is {rows!r}, but {doubt}. Pass "
        f"data.transpose({repr(likely[0]) if likely else 'their_dimension'}, ...). If each {rows!r} is an independent "
        f"sample, pass data.rename({{{rows!r}: 'subject'}})."
    )


def _holds_samples(dim: object) -> bool:
    """Whether a dimension's name suggests samples. "station" does not, since stations are often the coordinates."""
    name = folded(str(dim)).removesuffix("s")
    return any(map(_REPLICATES.fullmatch, words(name))) or (names_samples(name) and "station" not in name)


def _holds_coordinates(array: Any, dim: object) -> bool:
    """Whether a dimension's name, its labels or its attributes under the CF conventions show times or places."""
    labels = array.get_index(dim)
    attributes = array[dim].attrs
    is_dated = labels.dtype.kind in "mM" or hasattr(labels, "calendar") or hasattr(labels, "freq")
    is_declared = "axis" in attributes or str(attributes.get("units", "")).startswith("degree")
    name = folded(f"{dim} {attributes.get('standard_name', '')}")
    # A grid's rows may have any name, but its latitudes tell.
    is_gridded = any(dim in coord.dims and coord.ndim > 1 and _is_place(name) for name, coord in array.coords.items())
    is_named = any(_PLACES.fullmatch(word) or _OTHER_COORDINATES.fullmatch(word) for word in words(name))
    return is_dated or is_declared or is_gridded or is_named


def _is_place(name: object) -> bool:
    return any(map(_PLACES.fullmatch, words(folded(str(name)))))


def _require_one_grid(array: Any) -> None:
    """Fields that were stacked keep each one's latitudes, if they differed."""
    rows = array.dims[0]
    for name, coord in array.coords.items():
        if _is_place(name) and rows in coord.dims and coord.ndim > 1 and not _are_alike(coord, coord.isel({rows: 0})):
            raise InputError(f"The coordinate {name!r} differs along {rows!r}. {_REGRID.format(name)}")


def _are_alike(ours: Any, theirs: Any) -> bool:
    """Whether two coordinates have the same values, to the precision of float32."""
    if not set(theirs.dims) <= set(ours.dims):
        return False
    ours = ours.variable
    theirs = theirs.variable.set_dims(ours.sizes)
    if ours.dtype.kind == theirs.dtype.kind == "f":
        return np.allclose(ours, theirs, rtol=2e-7, atol=0, equal_nan=True)
    return bool(ours.equals(theirs))


def _variable(item: Any, title: str, wanted: str | None) -> Any:
    if is_path(item):
        xarray = library_for(item, "xarray")
        with reading_as(item, "NetCDF"):
            item = xarray.load_dataset(item)
    if not is_from(item, "xarray"):
        raise InputError(f"{title} is a {type(item).__name__}, unlike other samples. Give only DataArrays.")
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
        ours = labels_along(array, dim)
        theirs = labels_along(model, dim)
        order = places_of(theirs, ours)
        if order.min(initial=0) < 0 or len(ours) != len(theirs):
            aligned(ours.tolist(), theirs.tolist(), f"labels along {dim!r}", title, model_title, remedy)
        if (order != np.arange(len(order))).any():
            array = array.isel({dim: order})
    for name, coord in model.coords.items():
        is_extra = coord.ndim and name in array.coords and name not in model.xindexes
        is_index = coord.ndim == 1 and labels_along(model, coord.dims[0]).equals(coord.to_index())
        if is_extra and not is_index and not _are_alike(coord, array[name]):
            raise InputError(
                f"The coordinate {name!r} of {title} differs from that of {model_title}. {_REGRID.format(name)}"
            )
    if names := [name for name, coord in model.coords.items() if coord.ndim]:
        array = array.drop_vars([name for name, coord in array.coords.items() if coord.ndim]).assign_coords(
            model.drop_vars([name for name in model.coords if name not in names]).coords
        )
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
            Axis.of(str(dim), labels_along(sample, dim), str(sample[dim].attrs.get("units", ""))) for dim in sample.dims
        ]
        unit = str(sample.attrs.get("units", ""))
        units = [Unit(unit, unit, 1.0, "")] * (sample.shape[0] if axes else 1) if unit else []
        names = axes[0].labels if len(axes) == 1 and (sample.indexes or not is_count(axes[0].labels)) else None
        model = sample.copy(data=np.broadcast_to(np.uint8(0), sample.shape)).drop_encoding()
        return cls(sample.shape, names, axes=axes, units=units, model=model)

    suffixes = (".nc",)

    def wrap(self, values: ArrayLike) -> Any:
        return self.model.copy(data=self.shaped(values).copy())

    def save(self, path: Path, values: ArrayLike, intent: Intent) -> None:
        array = self.wrap(values).rename(path.stem)
        array.attrs = {"units": self.units[0].stored} if self.units and intent.has_unit else {}
        array.to_netcdf(path)

    def unwrap(self, value: Any, what: str) -> Any:
        if not is_path(value) and not is_from(value, "xarray"):
            return super().unwrap(value, what)
        value = _variable(value, f"`{what}`", None)
        lacking = {dim: labels_along(self.model, dim).to_numpy() for dim in self.model.dims if dim not in value.dims}
        return _like(value.expand_dims(lacking).drop_attrs(), self.model, f"`{what}`", "the data").to_numpy()
