"""The mean of one sample."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..data.dataset import Dataset
from ..errors import InputError, listed
from ..resampling.rotations import Rotations
from ..resampling.sign_flips import SignFlips
from ..words import counted
from .model import GAUSSIAN, SYMMETRIC, Design, Model, difference
from .names import names_metadata
from .rows import Rows
from .subjects import Subjects
from .units import Units

_AVERAGE = "Average each subject's rows first."


@dataclass(frozen=True, eq=False)
class OneSample(Design):
    """The mean of independent rows, each symmetric about it.

    Parameters
    ----------
    gaussian : bool, default False
        Assume i.i.d. Gaussian errors and use rotations, which work from two samples up.
    subject : array_like or str, optional
        One label per row, or a level of the data's index. Each subject's rows are averaged first. By default the
        subjects are read from names such as sub-01_run-2.

    References
    ----------
    .. [1] Arlot, Blanchard and Roquain (2010). Some nonasymptotic results on resampling in high dimension, I and
       II. The Annals of Statistics 38, 51–99.
    .. [2] Langsrud (2005). Rotation tests. Statistics and Computing 15, 53–60.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> cr.confidence_band(y[:4], cr.OneSample(gaussian=True), rng=0).n_samples
    4
    """

    _: KW_ONLY
    gaussian: bool = False
    subject: Any = None

    def model(self, rows: Rows) -> Model:
        ids = rows.subjects if self.subject is None else rows.labels(self.subject, "subject")
        if ids is not None:
            return _mean_of_subjects(ids, "mean", self.gaussian)
        rows.refuse_repeats(None, "Give the subjects as `subject`, to average each one's rows.")
        return mean_of(Units(rows.names), "mean", counted(rows.count, "sample"), "samples", self.gaussian)


@dataclass(frozen=True)
class Differences(Design):
    """Rows that already are each pair's `first` minus its `second`."""

    first: str
    second: str
    gaussian: bool

    def model(self, rows: Rows) -> Model:
        effect = difference(self.first, self.second)
        if (ids := rows.subjects) is not None:
            model = _mean_of_subjects(ids, effect, self.gaussian)
        else:
            rows.refuse_repeats(None, _AVERAGE)
            model = mean_of(Units(rows.names), effect, counted(rows.count, "pair"), "pairs' differences", self.gaussian)
        return replace(model, subtracted=(self.first, self.second))


class PlainMean(Design):
    """For methods that take no design, so that no message names its options."""

    def model(self, rows: Rows) -> Model:
        rows.refuse_repeats(None, _AVERAGE)
        return OneSample().model(rows)


def _mean_of_subjects(ids: Array, effect: str, gaussian: bool) -> Model:
    subjects = Subjects(ids)
    description = counted(len(subjects), "subject") + subjects.averaged()
    return mean_of(subjects.means(), effect, description, "subjects' means", gaussian)


def mean_of(units: Units, effect: str, description: str, noun: str, gaussian: bool) -> Model:
    n = len(units.names)
    nuisance = np.empty((0, n))
    return Model(
        units,
        contrast=np.full(n, 1 / n),
        nuisance=nuisance,
        scheme=Rotations(n, nuisance) if gaussian else SignFlips(n),
        effect=effect,
        description=description,
        noun=noun,
        gaussian=gaussian,
        assumption=(GAUSSIAN if gaussian else SYMMETRIC).format(units=noun),
    )


def model_of(design: Design | None, dataset: Dataset) -> Model:
    if design is not None and not isinstance(design, Design):
        raise InputError(
            f"`design` must be OneSample, Paired, TwoSample or LinearModel, not {type(design).__name__}. "
            "For two groups, stack the samples and pass `TwoSample(labels, contrast)`."
        )
    rows = Rows(dataset.chunks.n_rows, dataset.row_names, dataset.space.names, dataset.annotations, dataset.misordered)
    model = (design or OneSample()).model(rows)
    # Columns that describe the samples usually stand at one end of a table.
    edges = () if rows.coordinates is None else dict.fromkeys([*rows.coordinates[:20], *rows.coordinates[-20:]])
    if metadata := [name for name in edges if names_metadata(str(name))]:
        rows.facts["Also analysed"] = f"{listed(metadata)}, as measurements. Drop any that only describe the samples"
    return replace(model, facts=model.facts | rows.facts)
