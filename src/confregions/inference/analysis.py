"""The result of `analyze`: a band and the tests of the same data."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..citations import Citation, bibtex
from ..plots.layouts.base import Layout
from ..plots.layouts.choice import layout_of
from ..plots.layouts.peaks import peak_table
from ..plots.plot_data import PlotData
from ..result import aligned
from ..wording.info import Account
from ..wording.paragraph import brief_guarantee_of, methods_of
from ..words import as_detail, brief
from .band.result import ConfidenceBand
from .matrices import as_edges
from .tests.result import MultipleTests

if TYPE_CHECKING:
    import pandas as pd


class Analysis(NamedTuple):
    """The result of `analyze`.

    Attributes
    ----------
    band : ConfidenceBand
    tests : MultipleTests
    peaks : pandas.DataFrame
    methods, results_sentence, bibtex : str
        For a paper, about both results together.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> band, tests = cr.analyze(y, rng=0)
    """

    band: ConfidenceBand
    tests: MultipleTests

    @property
    def methods(self) -> str:
        return methods_of(self.accounts)

    @property
    def results_sentence(self) -> str:
        of_band = self.band.sentence_against(self._null).replace(f" for the {self.band.info.model.effect}", "", 1)
        return f"{self.tests.results_sentence} {of_band}"

    @property
    def bibtex(self) -> str:
        return bibtex(self.citations)

    @property
    def citations(self) -> set[Citation]:
        return self.band.citations | self.tests.citations

    @property
    def accounts(self) -> list[Account]:
        return [*self.band.accounts, *self.tests.accounts]

    def facts(self) -> dict[str, str]:
        """Those of both. A printed summary names only the tests' method."""
        return as_detail(self.band.facts() | self.tests.facts(), "Band", "Band's guard")

    def __repr__(self) -> str:
        lines = {"Found": self.results_sentence, **brief(self.facts()), "Guarantee": brief_guarantee_of(self.accounts)}
        return f"Analysis\n{aligned(lines.items())}"

    @property
    def _null(self) -> float:
        return self.tests.null if isinstance(self.tests.null, float) else 0.0

    @property
    def peaks(self) -> pd.DataFrame:
        """The command's peaks.csv: the `peaks` of what either result found, with the intervals and the p-values."""
        return self.peaks_in(layout_of(self.band.info.space, self.tests.estimate))

    def peaks_in(self, layout: Layout) -> pd.DataFrame:
        band = as_edges(self.band)
        tests = as_edges(self.tests)
        intervals = {} if tests.info.model.contrasts else {"low": band.low, "high": band.high}
        estimate = band.estimate if band.info.model.is_weighted else tests.estimate  # the one that the intervals have
        columns = {"estimate": estimate, **intervals, **tests.columns()}
        return peak_table(layout, layout.regions(self.plot_data()), columns)

    def plot_data(self) -> PlotData:
        if self.tests.info.model.contrasts:  # each contrast has peaks of its own, in the band's table
            return self.tests.plot_data()
        return self.band.plot_data(self._null).over(self.tests.plot_data())
