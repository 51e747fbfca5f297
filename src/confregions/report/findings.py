"""Everything that a run tells its reader. The terminal summary, summary.json and report.html all show one of these."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..citations import Citation

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from ..wording.info import Account


@dataclass(frozen=True)
class Picture:
    """A figure, drawn only if a page is written."""

    draw: Callable[[Axes], object]
    caption: str
    size: tuple[float, float] = (8.0, 4.0)  # inches
    table: int = 0  # the table that it stands above: the first, or one of `more_tables`, from 1


@dataclass(frozen=True)
class Check:
    """One assumption, and what the data say about it."""

    name: str
    finding: str  # printed if the check failed, unless it is a `Detail`
    passed: bool | None  # None where the data can't tell

    @property
    def failed(self) -> bool:
        return self.passed is not None and not self.passed


@dataclass(frozen=True)
class Findings:
    title: str
    answer: str
    facts: dict[str, str]  # each is printed, unless it is a `Detail`
    guarantee: str
    methods: str
    references: Collection[Citation | str]  # only a `Citation` makes a full entry in BibTeX
    table: pd.DataFrame  # only the few rows worth reading first
    table_caption: str
    numbers: dict[str, Any]  # for summary.json
    pictures: Sequence[Picture] = ()
    checks: Sequence[Check] = ()
    more_tables: Sequence[tuple[pd.DataFrame, str]] = ()  # with their captions; not printed if that is a `Detail`
    reading: dict[str, str] = field(default_factory=dict)  # how the input files were read
    brief_guarantee: str = ""  # two sentences, printed in place of `guarantee`
    results_sentence: str = ""  # for a paper, if that is not `answer`
    accounts: Sequence[Account] = ()  # what `methods` and `brief_guarantee` were made from
    least_rows: int = 20  # of each table, that are printed even if the summary then outgrows one screen

    @property
    def tables(self) -> list[tuple[pd.DataFrame, str]]:
        """With their captions. Some may be empty."""
        return [(self.table, self.table_caption), *self.more_tables]
