"""From the files named on the command line to samples and their design."""

import re
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from ..arrays import Bools
from ..data.dataset import Dataset
from ..data.network import NetworkSpace, as_networks
from ..data.row_subset import rows_of, with_rows
from ..data.space import Space
from ..errors import InputError
from .arrays import Difference, Sliceable, array_samples
from .names import numbered
from .networks import MATRIX_SUFFIX, read_networks, read_nodes
from .options import SampleFiles, TableOptions
from .paths import IMAGE_SUFFIX, MNE_SUFFIX, Kind, expand, kind_of, misordered, names_of
from .selection import Condition, SampleFileList, Selection
from .tables.design import annotations_as_table
from .tables.read import read_table
from .tables.samples import table_samples
from .tables.table import Table

_SUFFIXES = {"image": IMAGE_SUFFIX, "recording": MNE_SUFFIX}


@dataclass(frozen=True, eq=False)
class Samples:
    values: Sliceable  # samples on axis 0; for images, the voxels of the mask
    sample_names: tuple[str, ...]  # "row 1", ... where the files give none
    reading: dict[str, str]  # how the input was read, in words
    coordinate_names: tuple[str, ...] | None = None
    dataset: Dataset | None = None  # where an adapter read the files
    design_table: Table | None = None  # in the order of the samples; its lookups ignore case, its errors name the line
    has_names: bool = False  # whether the sample names come from the files
    subjects: tuple[str, ...] | None = None  # each sample's, in a long table
    kept: Bools | None = None  # among all the samples of the files, if some were left out
    subtracted: Sliceable | None = None  # the table or the array of --minus
    heading: str = ""  # over the coordinates' names

    @property
    def space(self) -> Space:
        if self.dataset is not None:
            return self.dataset.space
        names = None if self.coordinate_names is None else pd.Index(self.coordinate_names)
        return Space(tuple(self.values.shape[1:]), names, heading=self.heading)


def read_samples(source: SampleFiles, *, keep_partial: bool = False) -> Samples:
    """Read one table, one array, or the files of a container such as images, and subtract `source.minus`.

    Without a mask, voxels that are background in only some images are left out. `keep_partial` keeps them, with NaN
    for the background, for analyses that can omit missing cells.
    """
    paths = expand(source.files)
    minus = expand(source.minus)
    kind = _common_kind(paths, minus, source)
    _check_subtraction(kind, paths, minus, source)
    _check_options(kind, paths[0], source)
    design = None
    if source.design is not None:
        design = read_table(source.design, replace(source.design_options, looked_up=True))
    conditions = map(Condition.of, source.where)
    in_data = tuple(each.column for each in conditions if not (each.is_in(design) or each.is_about_matrix(source)))
    # Files and volumes are chosen before they are read, so that those left out can't refuse the run or shape the mask.
    early = None
    volumes = None
    if (source.exclude or source.where) and not in_data:
        files = file_list(paths, source)
        if len(files.groups) > 1 and not (kind == "table" and source.subject):
            early = Selection(files.names, source, has_names=True)
            early.exclude(files.at)
            design = early.choose(None, design)
            paths, minus = files.paths(early.kept), files.partners(minus, early.kept, source)
        elif kind == "image":
            from .containers.images.opening import open_maps

            count = len(open_maps(paths, on_surface=bool(source.mesh)))
            early = Selection(numbered("sample", count), source, has_names=False)
            design = early.choose(None, design)
            volumes = early.kept
    source = replace(source, design_columns=(*source.design_columns, *in_data))
    samples = _read(kind, paths, minus, design, source, keep_partial, volumes)
    if design is None and source.has_design and samples.design_table is None and kind != "table" and not in_data:
        raise InputError("--group, --subject and --formula name columns of a table. Give it with --design TABLE.")
    if early is None:
        return _chosen(samples, design, source)
    if volumes is not None:
        samples = replace(samples, sample_names=tuple(compress(early.names, volumes)))
    samples = _chosen(samples, design, replace(source, exclude=(), where=()))
    return replace(samples, kept=early.kept, reading=_with_selection(samples.reading, early))


def file_list(paths: list[Path], source: SampleFiles) -> SampleFileList:
    return SampleFileList(paths, _SUFFIXES.get(kind_of(paths[0], source.dataset), MATRIX_SUFFIX))


def _read(
    kind: Kind,
    paths: list[Path],
    minus: list[Path],
    design: Table | None,
    source: SampleFiles,
    keep_partial: bool,
    volumes: Bools | None,
) -> Samples:
    if (networks := read_networks(paths, minus, source)) is not None:
        names = names_of(paths, MATRIX_SUFFIX)
        return Samples(networks.values, names, networks.reading, dataset=networks, has_names=True)
    if kind == "table":
        return _from_tables(paths, minus, design, source)
    if kind == "array":
        _require_one_array(paths, minus)
        values, reading = array_samples(paths[0], minus[0] if minus else None, source)
        subtracted = values.second if isinstance(values, Difference) else None
        return Samples(values, numbered("sample", values.shape[0]), reading, subtracted=subtracted)
    return _from_containers(paths, minus, source, keep_partial, volumes)


def _chosen(samples: Samples, design: Table | None, source: SampleFiles) -> Samples:
    """The samples that --exclude and --where leave, with their rows of the design."""
    selection = Selection(samples.sample_names, source, has_names=samples.has_names)
    table = selection.choose(samples.design_table, design, samples.subjects)
    samples = replace(samples, design_table=table, reading=_with_selection(samples.reading, selection))
    if not selection.kept.all():
        rows = np.flatnonzero(selection.kept)
        dataset = samples.dataset and with_rows(samples.dataset, rows)
        samples = replace(
            samples,
            values=dataset.values if dataset else rows_of(samples.values, rows),
            sample_names=tuple(compress(samples.sample_names, selection.kept)),
            dataset=dataset,
            subjects=samples.subjects and tuple(compress(samples.subjects, selection.kept)),
            kept=selection.kept,
            subtracted=None if samples.subtracted is None else rows_of(samples.subtracted, rows),
        )
    return _by_edges(samples, source)


def _with_selection(reading: dict[str, str], selection: Selection) -> dict[str, str]:
    reading = reading | selection.reading | ({"Design table": selection.matching} if selection.matching else {})
    if selection.kept.all():
        return reading
    # What the readers counted may include the samples left out.
    reading.pop("Missing cells", None)
    count = f"n = {selection.kept.sum():,} of {len(selection.kept):,}"
    return reading | {"Samples": re.sub(r"^n = [\d,]*\d|^$", count, reading.get("Samples", "").partition(":")[0])}


def _by_edges(samples: Samples, source: SampleFiles) -> Samples:
    """Symmetric matrices become networks here, so that the result files are those of the edges."""
    if source.nodes is None and not (source.finds_networks and len(samples.values.shape) == 3):
        return samples
    dataset = samples.dataset or Dataset.of(samples.values, 1)
    if isinstance(dataset.space, NetworkSpace):
        return samples
    edges = as_networks(replace(dataset, reading=samples.reading), read_nodes(source.nodes))
    if not isinstance(edges.space, NetworkSpace):
        return samples
    return replace(samples, values=edges.values, reading=edges.reading, coordinate_names=None, dataset=edges)


def _from_tables(paths: list[Path], minus: list[Path], design: Table | None, source: SampleFiles) -> Samples:
    matrix, reading = table_samples(paths, minus, design, source)
    if isinstance(matrix, Dataset):
        assert matrix.row_names is not None
        if source.has_design and design is None:
            raise InputError(f"{paths[0]} doesn't say which sample is in which group. Give --design TABLE.")
        return Samples(matrix.values, tuple(matrix.row_names), reading, dataset=matrix, has_names=True)
    names = matrix.samples or numbered(matrix.samples_in.removesuffix("s"), len(matrix.values))
    has_names = matrix.samples is not None
    samples = Samples(
        matrix.values, names, reading, matrix.coordinates, None, matrix.design, has_names, matrix.subjects
    )
    samples = replace(samples, subtracted=matrix.subtracted)
    if matrix.samples_in == "columns" and matrix.id_column is not None:
        samples = replace(samples, heading=matrix.table.columns[matrix.id_column])
    if matrix.space is None:
        return samples
    values = matrix.values.reshape(len(names), *matrix.space.shape)
    return replace(samples, values=values, dataset=Dataset.of(values, 1, None, matrix.space))


def _from_containers(
    paths: list[Path], minus: list[Path], source: SampleFiles, keep_partial: bool, volumes: Bools | None
) -> Samples:
    """Files that hold another library's objects go through the same adapters as those objects do in Python."""
    from .containers import adapted
    from .containers.options import ReadOptions

    by_position = source.match_by == "position"
    options = ReadOptions(
        workers=source.workers,
        mask=source.mask,
        mesh=source.mesh or None,
        keep_partial=keep_partial,
        zeros=source.zeros,
        minus=tuple(minus),
        volumes=volumes,
        by_position=by_position,
        part=source.dataset,
        samples_along=source.samples_along,
        condition=source.condition,
        minus_condition=source.minus_condition,
    )
    dataset = adapted(list(paths), options)
    rows = dataset.row_names
    names = numbered("sample", dataset.chunks.n_rows) if rows is None else tuple(map(str, rows))
    if by_position and len(paths) > 1 and (source.design or minus) and (reason := misordered(names)):
        raise InputError(reason)
    has_names = rows is not None
    design = None
    if source.has_design and (source.design is None or source.where) and dataset.annotations is not None:
        heading = "sample" if rows is None else str(rows.name or "sample")
        design = annotations_as_table(dataset.annotations.table, heading, names, source)
    return Samples(dataset.values, names, dataset.reading, dataset=dataset, design_table=design, has_names=has_names)


def _common_kind(paths: list[Path], minus: list[Path], source: SampleFiles) -> Kind:
    if not paths:
        raise InputError(
            "No input file is given. Write FILE first: "
            "all the names after --minus are subtracted, and those after --exclude left out."
        )
    kind = kind_of(paths[0], source.dataset)
    for path in (*paths, *minus):
        if kind_of(path, source.dataset) != kind:
            raise InputError(f"{paths[0]} and {path} are different kinds of file. Give only one kind.")
    return kind


def _require_one_array(paths: list[Path], minus: list[Path]) -> None:
    for group in (paths, minus):
        if len(group) > 1:
            raise InputError(
                f"{group[0]} and {group[1]} are both given, but all samples must be in one array, unless each is a "
                "symmetric matrix. For paired arrays write FIRST --minus SECOND."
            )


def _check_subtraction(kind: Kind, paths: list[Path], minus: list[Path], source: SampleFiles) -> None:
    if kind == "labelled" and minus:
        raise InputError(
            f"--minus can't pair {paths[0].suffix} files. Put both conditions in one, and give --group and --subject."
        )
    if kind in ("table", "array") and minus and paths[0].samefile(minus[0]):
        raise InputError(f"{paths[0]} would be subtracted from itself. Give the other condition to --minus.")
    if source.zeros == "missing" and kind != "image" and (minus or source.minus_condition):
        raise InputError("--zeros missing would act on the differences. Set the zeros to NaN in the files.")
    if source.minus_condition and not source.condition:
        raise InputError("--minus-condition is subtracted from --condition. Give both.")
    if source.minus_condition and source.minus_condition == source.condition and not minus:
        raise InputError(f"{source.condition!r} would be subtracted from itself. Give the other as --minus-condition.")


def _check_options(kind: Kind, path: Path, source: SampleFiles) -> None:
    """Refuse the options that are meant for another kind of file."""
    is_netcdf = path.suffix.lower() == ".nc"
    is_spatial = kind in ("image", "recording")
    is_table = kind == "table"
    # What some options are for, whether any is given, and whether this file is of that kind.
    for purpose, is_given, is_suited in (
        ("--mask is for images, MNE's files and NetCDF", source.mask is not None, is_spatial or is_netcdf),
        ("--samples-along is for NetCDF files", source.samples_along is not None, is_netcdf),
        ("--mesh is for surfaces and source estimates", source.mesh, is_spatial),
        ("--condition is for MNE's files", source.condition or source.minus_condition, kind == "recording"),
        ("--dataset is for HDF5, Zarr, MAT, h5ad and NetCDF files", source.dataset is not None, not is_spatial),
        ("--samples-in is for tables and arrays", source.samples_in, kind in ("table", "array")),
        ("--id-column is for tables", source.id_column is not None, is_table),
        ("--sample, --key and --value are for tables", source.sample or source.key or source.value, is_table),
        ("Options such as --sheet and --drop are for tables", source.table_options != TableOptions(), is_table),
    ):
        if is_given and not is_suited:
            raise InputError(f"{purpose}, which {path} is not. Leave that out.")
