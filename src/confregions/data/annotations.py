"""What a container says about its samples besides their names, such as AnnData's `obs`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Annotations:
    table: pd.DataFrame  # a row for each sample, in order
    # If true, a column is taken for subjects only by its heading. In an experiment, stimuli and runs repeat by design.
    by_name_only: bool

    @classmethod
    def of(cls, table: pd.DataFrame, *, by_name_only: bool = False) -> Annotations | None:
        return cls(table.reset_index(drop=True), by_name_only) if len(table.columns) else None
