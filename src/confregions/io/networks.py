"""Networks from a file for each sample, and the names of their nodes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..data.alignment import is_count, places_of
from ..data.dataset import Dataset
from ..data.labelled import Axis, LabelledSpace
from ..data.network import NetworkSpace, as_networks
from ..errors import InputError, listed
from .arrays import Difference, open_array
from .options import SampleFiles, TableOptions
from .paths import kind_of, misordered, names_of, paired, refuse_twice
from .tables.numerals import to_number
from .tables.rows import first_rows, open_rows
from .tables.square import read_square

MATRIX_SUFFIX = re.compile(r"(\.(txt|tsv|csv|tab|dat|edge|netcc|xlsx?|ods|npy|mat|h5|gz))+$", re.IGNORECASE)
_HEADING = re.compile(r"((node|region|roi|label|parcel)[ _.]?)?(name|label|node|region|roi|parcel)s?", re.IGNORECASE)


def read_networks(paths: Sequence[Path], minus: Sequence[Path], source: SampleFiles) -> Dataset | None:
    """None unless each file is one symmetric or triangular matrix."""
    if len(paths) < 2 or kind_of(paths[0], source.dataset) not in ("table", "array"):
        return None
    try:
        first = _matrix(paths[0], source)
    except InputError:  # the reader of other tables will say what is wrong
        return None
    if first is None:
        return None
    refuse_twice([*paths, *minus])
    values = np.stack([_like(first, paths[0], path, source) for path in paths])
    names = names_of(paths, MATRIX_SUFFIX)
    data = f"{len(paths):,} files ({paths[0]} to {paths[-1]})"
    by_position = source.match_by == "position"
    if minus:
        if len(minus) != len(paths):
            raise InputError(f"There are {len(paths):,} files, but {len(minus):,} after --minus. Each needs one.")
        order, how = paired(paths, minus, MATRIX_SUFFIX, by_position)
        values = Difference(values, np.stack([_like(first, paths[0], minus[i], source) for i in order]))[...]
        data += f" minus {len(minus):,} files, paired by {how}"
    axes = [Axis("node", labels, is_ordered=False) for labels in first.axes]
    dataset = Dataset.of(values, 1, pd.Index(names), LabelledSpace(first.shape, axes=axes))
    reading = {"Data": data, "Samples": f"n = {len(paths):,}: {names[0]} to {names[-1]}"}
    dataset = as_networks(replace(dataset, reading=reading), read_nodes(source.nodes))
    if not isinstance(dataset.space, NetworkSpace):
        return None
    if by_position and (source.design or minus) and (reason := misordered(names)):
        raise InputError(reason)
    return dataset


def _matrix(path: Path, source: SampleFiles) -> Any:
    if kind_of(path, source.dataset) == "table":
        return read_square(path, source.table_options)
    array, _ = open_array(path, replace(source, samples_in="rows"))
    is_square = len(array.shape) == 2 and array.shape[0] == array.shape[1]
    return pd.DataFrame(np.asarray(array[...], np.float64)) if is_square else None


def _like(model: Any, model_path: Path, path: Path, source: SampleFiles) -> Any:
    """The file's matrix, with its nodes in the order of the `model`."""
    matrix = _matrix(path, source)
    if matrix is None or matrix.shape != model.shape:
        found = "is not a square matrix" if matrix is None else f"has {len(matrix):,} rows"
        raise InputError(f"{path} {found}, but {model_path} is a matrix of {len(model):,} rows. Check the file.")
    rows, columns = map(places_of, model.axes, matrix.axes)
    if min(rows.min(), columns.min()) < 0:
        lacking = model.index[rows < 0].union(model.columns[columns < 0], sort=False)
        fault = "has names" if is_count(model.index) else f"lacks or repeats {listed(lacking)}"
        raise InputError(f"The nodes of {path} differ from those of {model_path}: it {fault}. Name them alike.")
    return matrix.to_numpy()[np.ix_(rows, columns)]


def read_nodes(path: str | Path | None) -> list[str] | None:
    """A name on each line. In a table they are the column headed so, or else the first column of text."""
    if path is None:
        return None
    path = Path(path)
    options = TableOptions(separator=None if path.suffix.lower() == ".csv" else "tab")
    rows = [cells for _, cells in first_rows(open_rows(path, options), None)]
    if not rows or len(set(map(len, rows))) > 1:
        raise InputError(f"{path} must have a node's name on each line, or be a table with a column of them.")
    columns = list(zip(*rows, strict=True))
    texts = [column for column in columns if to_number(column[-1]) is None] or columns
    headed = [column[i + 1 :] for column in texts for i, cell in enumerate(column[:5]) if _HEADING.fullmatch(cell)]
    names = list((headed or texts)[0])
    if not all(names):
        raise InputError(f"{path} has a row with no name. Name every node, and remove any other rows.")
    return names
