"""Noticing several rows from one subject. They are not independent, and would make a region far too small."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Floats
from ..errors import InputError
from .names import folded, names_replicates, names_subjects

if TYPE_CHECKING:
    import pandas as pd


def refuse_repeats(
    table: pd.DataFrame, groups: Array | None, remedy: str, modelled: Collection[Any] = (), *, declared: bool = False
) -> None:
    """Refuse a column that shows several rows to come from one subject.

    `groups` are the values whose effect is wanted, and `modelled` the columns that the design allows for. In `remedy`,
    ``{column}`` stands for the culprit. `declared` says that the table is known to hold subjects only.
    """
    import pandas as pd

    group = pd.factorize(np.zeros(len(table)) if groups is None else groups)[0]
    for heading, column in sorted(table.items(), key=lambda item: not names_subjects(str(item[0]))):
        named = declared or names_subjects(str(heading))
        if not named and (column.nunique() < 4 or (column.dtype.kind == "f" and (column.dropna() % 1 != 0).any())):
            continue
        rows = pd.DataFrame({"label": column.astype(str).to_numpy(), "group": group})[column.notna().to_numpy()]
        # A term for the subjects allows for one row in each condition, but not for more.
        again = rows.duplicated() if heading in modelled else rows.duplicated("label")
        if not again.any():
            continue
        if named or (heading not in modelled and _nests(rows, column) and not _joins(column, table)):
            label = rows["label"][again].iloc[0]
            raise InputError(
                f"Going by {heading!r}, subject {label} has several rows, which are not independent samples: "
                f"{len(rows):,} rows come from {rows['label'].nunique():,} subjects. "
                + remedy.replace("{column}", repr(heading))
            )


def _nests(rows: pd.DataFrame, column: pd.Series[Any]) -> bool:
    """Whether there are several labels that mostly repeat, each within one group."""
    distinct = rows.drop_duplicates()
    counts = rows["label"].value_counts().to_numpy()
    if len(distinct) != len(counts) or len(counts) < 4 or 2 * counts[counts > 1].sum() < len(rows):
        return False
    # Ages also repeat and nest, in the groups "young" and "old". Unlike subjects' numbers, they repeat unevenly.
    is_even = counts.min() > 1 and counts.max() <= 1.5 * counts.min()
    if column.dtype.kind in "iuf" and not (is_even or is_numbering(np.unique(column.dropna().to_numpy(np.float64)))):
        return False
    shares = rows["group"].value_counts(normalize=True).to_numpy()
    if len(shares) > 1 and math.prod(float((shares**count).sum()) for count in counts) > 0.07:
        return False  # they could fall within the groups by chance
    # A group with a single label suggests a stage or a dose, not subjects. The exceptions are many groups, as when
    # the tested values are the subjects' ages, and many labels with a few rows each.
    per_group = distinct["group"].value_counts()
    return bool(per_group.min() >= 2 or len(per_group) >= 5 or (len(counts) >= 6 and counts.max() <= 5))


def is_numbering(levels: Floats) -> bool:
    """Whether sorted whole numbers count from 0, 1, 101 or the like, with few gaps."""
    return bool(np.ptp(levels) < 1.5 * len(levels) and (levels[0] == 0 or levels[0] % 100 == 1))


def numbers_trials(heading: str, column: ArrayLike) -> bool:
    """Whether a column is called `trial` or the like, and holds 1, 2, 3, ... A stride's length would not."""
    if not names_replicates(heading):
        return False
    labels = set(map(str, np.ravel(column)))
    return all(map(str.isdecimal, labels)) and is_numbering(np.sort(np.array(list(labels), np.float64)))


def _joins(column: pd.Series[Any], table: pd.DataFrame) -> bool:
    """Whether the labels only spell out two other columns, as WT_treated does genotype and treatment."""
    labels = [folded(str(label)) for label in column]

    def is_part(other: pd.Series[Any]) -> bool:
        parts = [folded(str(part)) for part in other]
        inside = all(part in label and not part.isdecimal() for part, label in zip(parts, labels, strict=True))
        return inside and 1 < len(set(parts)) < len(set(labels))

    return sum(is_part(other) for _, other in table.items()) >= 2
