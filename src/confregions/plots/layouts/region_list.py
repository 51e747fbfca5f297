"""The layout of an atlas's regions."""

from dataclasses import dataclass
from functools import partial

from .. import forest
from ..plot_data import PlotData
from .base import Forest, View

_MOST_ROWS = 140  # on a page, in two columns


@dataclass(frozen=True, eq=False)
class RegionList(Forest):
    noun = "region"

    def views(self, plot_data: PlotData) -> list[View]:
        """Where the first forest plot has only the strongest, a second has all."""
        strongest = super().views(plot_data)[:1]
        size = self.space.size
        if not self.ROWS < size <= _MOST_ROWS:
            return strongest
        draw = partial(forest.plot_forest_in_columns, self._rows(plot_data, list(range(size))))
        return [*strongest, View("regions", draw, "All regions, in the atlas's order.", forest.page_size(size))]
