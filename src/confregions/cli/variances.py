"""--variances: files that go with the samples' own."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..data.dataset import Dataset
from ..data.row_subset import with_rows
from ..errors import InputError
from ..io.options import SampleFiles
from ..io.paths import expand, kind_of, misordered, refuse_twice
from ..io.samples import Samples, file_list, read_samples
from ..io.variances import variances_for


def read_variances(source: SampleFiles, samples: Samples, dataset: Dataset) -> Floats | None:
    """In the shape of the data. Those of the two sides of a difference are added."""
    if source.minus_variances and not (source.variances and source.minus):
        raise InputError("--minus-variances are those of the files after --minus. Give --minus and --variances too.")
    if not source.variances:
        return None
    refuse_twice(expand([*source.files, *source.minus, *source.variances, *source.minus_variances]))
    sides = [(source.variances, source.condition)]
    if source.minus_variances or source.minus_condition:
        sides.append((source.minus_variances or source.variances, source.minus_condition or source.condition))
    ours = dataset if samples.has_names else replace(dataset, row_names=None)
    total = sum(variances_for(ours, _read(files, condition, source, samples)) for files, condition in sides)
    return np.reshape(total, (-1, *dataset.space.shape))


def _read(files: Sequence[str | Path], condition: str | None, source: SampleFiles, samples: Samples) -> Dataset:
    paths = expand(files)
    ours = file_list(expand(source.files), source)
    if samples.kept is not None and len(ours.groups) == len(samples.kept) and len(file_list(paths, source).groups) > 1:
        paths = ours.partners(paths, samples.kept, source)
    like = replace(source, files=tuple(paths), minus=(), condition=condition, minus_condition=None, zeros="values")
    read = None
    if kind_of(paths[0], source.dataset) == "table":
        with suppress(InputError):  # the design shows where a table's samples are, but its columns may be absent here
            read = read_samples(like)
    read = read or read_samples(like.without_design(), keep_partial=True)
    theirs = read.dataset or Dataset.of(read.values, 1, None, read.space)
    if read.has_names and samples.has_names:
        return replace(theirs, row_names=pd.Index(read.sample_names))
    if samples.kept is not None and len(read.sample_names) == len(samples.kept):
        theirs = with_rows(theirs, np.flatnonzero(samples.kept))
    if reason := misordered(read.sample_names) or misordered(samples.sample_names):
        raise InputError(reason)
    return replace(theirs, row_names=None)
