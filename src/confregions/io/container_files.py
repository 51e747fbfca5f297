"""Files that hold a library's own objects. They go through the same adapters as the objects do in Python."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..data.dataset import Dataset
from ..errors import InputError
from .containers import adapted
from .containers.options import ReadOptions
from .options import SampleFiles
from .paths import misordered
from .samples import Samples, numbered
from .tables.metadata import named_by_design
from .tables.table import Table


def container_samples(
    paths: Sequence[Path], minus: Sequence[Path], source: SampleFiles, keep_partial: bool
) -> tuple[Samples, bool]:
    """The samples, and whether the files name them."""
    by_position = source.match_by == "position"
    options = ReadOptions(
        mask=source.mask,
        mesh=source.mesh or None,
        keep_partial=keep_partial,
        minus=tuple(minus),
        by_position=by_position,
        part=source.dataset,
        condition=source.condition,
        minus_condition=source.minus_condition,
    )
    dataset = adapted(list(paths), options)
    names = (
        numbered("sample", dataset.chunks.n_rows) if dataset.row_names is None else tuple(map(str, dataset.row_names))
    )
    if by_position and len(paths) > 1 and (source.design or minus) and (reason := misordered(names)):
        raise InputError(reason)
    table = _design_table(dataset, names, source) if source.has_design and source.design is None else None
    samples = Samples(dataset.values, names, dataset.reading, dataset=dataset, design_table=table)
    return samples, dataset.row_names is not None


def _design_table(dataset: Dataset, names: Sequence[str], source: SampleFiles) -> Table | None:
    """The files' own annotations, as if they had been typed. The samples' names are a column too."""
    if dataset.annotations is None:
        return None
    frame = dataset.annotations.table
    heading = "sample" if dataset.row_names is None else str(dataset.row_names.name or "sample")
    frame = frame if heading in frame else frame.assign(**{heading: names})
    # The rest are searched for subjects as they are in Python. All stay if a name is unknown, for the message.
    used = named_by_design(list(map(str, frame.columns)), source)
    frame = frame.iloc[:, used] if len(used) >= max(1, len(set(source.design_columns))) else frame
    cells = np.where(frame.isna(), "", frame.astype(str).to_numpy(object))
    return Table(
        name=f"the annotations of {source.files[0]}",
        columns=tuple(map(str, frame.columns)),
        cells=cells,
        lines=np.arange(1, len(frame) + 1),
        positions=tuple(range(frame.shape[1])),
        unit="sample",
        decimal=".",
        unnamed_first=False,
        notes=(),
        options=source.design_options,
    )
