"""From the files named on the command line to samples and their design."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from ..errors import InputError
from .design import match_design
from .kinds import kind_of
from .options import SampleFiles, TableOptions
from .paths import expand
from .tables.read import read_table

if TYPE_CHECKING:
    import numpy as np

    from ..data.dataset import Dataset
    from .tables.table import Table


class Sliceable(Protocol):
    """An array in memory or on disk."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, key: Any, /) -> Any: ...


@dataclass(frozen=True, eq=False)
class Samples:
    values: Sliceable  # samples on axis 0; for images, the voxels of the mask
    sample_names: tuple[str, ...]  # "row 1", ... where the files give none
    reading: dict[str, str]  # how the input was read, in words
    coordinate_names: tuple[str, ...] | None = None
    dataset: Dataset | None = None  # where an adapter read the files
    design_table: Table | None = None  # in the order of the samples; its lookups ignore case, its errors name the line


def numbered(noun: str, count: int) -> tuple[str, ...]:
    return tuple(f"{noun} {i}" for i in range(1, count + 1))


def read_samples(source: SampleFiles, *, keep_partial: bool = False) -> Samples:
    """Read one table, one array, or the files of a container such as images, less `source.minus`.

    Without a mask, voxels that are background in only some images are left out. `keep_partial` keeps them, with NaN
    for the background, for analyses that can omit missing cells.
    """
    from .arrays import array_samples
    from .tables.samples import table_samples

    paths = expand(source.files)
    minus = expand(source.minus)
    kind = _kind(paths, minus, source)
    sheet = None if source.design is None else read_table(source.design, replace(source.design_options, looked_up=True))
    if kind == "table":
        samples, named = table_samples(paths, minus, sheet, source)
    elif kind == "array":
        samples = array_samples(paths[0], minus[0] if minus else None, source)
        named = False
    else:
        from .container_files import container_samples

        samples, named = container_samples(paths, minus, source, keep_partial)
    if sheet is None:
        if source.has_design and samples.design_table is None and kind != "table":
            raise InputError("--group, --subject and --formula name columns of a table. Give it with --design TABLE.")
        return samples
    names = samples.sample_names
    matched = match_design(sheet, names if named else None, len(names), source)
    return replace(samples, design_table=matched[0], reading={**samples.reading, "Design table": matched[1]})


def _kind(paths: list[Path], minus: list[Path], source: SampleFiles) -> str:
    """The one kind of all the files, once the options are known to fit it."""
    if not paths:
        raise InputError("No input file is given. Write FILE first: all the names after --minus are subtracted.")
    kind = kind_of(paths[0], source.dataset)
    for path in (*paths, *minus):
        if kind_of(path, source.dataset) != kind:
            raise InputError(f"{paths[0]} and {path} are different kinds of file. Give only one kind.")
    if kind == "array":
        for group in (paths, minus):
            if len(group) > 1:
                raise InputError(
                    f"{group[0]} and {group[1]} are both given, but all samples must be in one {kind}. "
                    f"For paired {kind}s write FIRST --minus SECOND."
                )
    if kind == "labelled" and minus:
        raise InputError(
            f"--minus can't pair {paths[0].suffix} files. Put both conditions in one, and give --group and --subject."
        )
    if kind in ("table", "array") and minus and paths[0].samefile(minus[0]):
        raise InputError(f"{paths[0]} would be subtracted from itself. Give the other condition to --minus.")
    if source.minus_condition and not source.condition:
        raise InputError("--minus-condition is subtracted from --condition. Give both.")
    if source.minus_condition and source.minus_condition == source.condition and not minus:
        raise InputError(f"{source.condition!r} would be subtracted from itself. Give the other as --minus-condition.")
    unfit = {
        "--mask is for images": source.mask is not None and kind != "image",
        "--mesh is for surfaces and source estimates": bool(source.mesh) and kind not in ("image", "recording"),
        "--condition is for MNE's files": bool(source.condition or source.minus_condition) and kind != "recording",
        "--dataset is for HDF5, Zarr, MAT, h5ad and NetCDF files": source.dataset is not None
        and kind not in ("array", "labelled"),
        "--samples-in is for tables and arrays": source.samples_in is not None and kind not in ("table", "array"),
        "--id-column is for tables": source.id_column is not None and kind != "table",
        "Options such as --sheet and --drop are for tables": source.table_options != TableOptions() and kind != "table",
    }
    for problem, found in unfit.items():
        if found:
            raise InputError(f"{problem}, which {paths[0]} is not. Leave that out.")
    return kind
