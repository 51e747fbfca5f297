"""What the results of bands, tests, clusters, discovery bounds and mean balls share."""

from __future__ import annotations

import re
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Bools, Floats, Ints
from ..citations import Citation, bibtex
from ..engine.diagnostics import Diagnostics
from ..errors import InputError, listed
from ..plots.fonts import with_fonts
from ..plots.layouts.base import Forest, Layout, Regions
from ..plots.layouts.choice import layout_of
from ..plots.layouts.peaks import peak_table
from ..plots.plot_data import FOUND, PlotData, Statistic, by_direction
from ..result import Result
from ..sides import Alternative
from ..wording.info import Account, ResultInfo, Text
from ..wording.nouns import position_in_words
from ..words import brief, capitalised

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class MeanResult(Result):
    info: ResultInfo

    @property
    def alternative(self) -> Alternative:
        return self.info.side.name

    @property
    def n_samples(self) -> int | Ints:
        """Independent samples; with `nan_policy="omit"` and missing cells, the number at each coordinate."""
        counts = self.info.counts
        return self.info.shaped(counts.copy()) if counts.ndim else int(counts)

    @property
    def n_resamples(self) -> int:
        return self.info.resamples.size if self.info.resamples else 0

    @property
    def enumerated(self) -> bool:
        """Whether every resample was used, so that the seed played no part."""
        return bool(self.info.resamples and self.info.resamples.enumerated)

    @property
    def seed(self) -> int | None:
        """Passing this as `rng` gives the same result. None if nothing was resampled."""
        return self.info.resamples.seed if self.info.resamples else None

    @property
    def names(self) -> pd.Index[Any] | None:
        """The columns of the data frame, if the data were one."""
        return self.info.space.names

    @property
    def libraries(self) -> pd.DataFrame | None:
        """With `transform="counts"`: for each library, the rows summed in it, its size and its TMM factor."""
        return self.info.transformed.libraries if self.info.transformed else None

    @property
    def diagnostics(self) -> Diagnostics:
        return self.info.diagnostics

    @abstractmethod
    def _describe(self) -> Text:
        """A call to the package `wording`."""

    @cached_property
    def text(self) -> Text:
        return self._describe()

    @property
    def guarantee(self) -> str:
        return self.text.guarantee

    @property
    def methods(self) -> str:
        return self.text.methods

    def facts(self) -> dict[str, str]:
        return dict(self.text.facts)

    @property
    def citations(self) -> set[Citation]:
        """The works that `methods` cites."""
        return set(self.text.citations)

    @property
    def accounts(self) -> list[Account]:
        """For a paragraph on this result and others."""
        return [self.text.account] if self.text.account else []

    @property
    def bibtex(self) -> str:
        """The entries of those works, and of confregions itself."""
        return bibtex(self.citations)

    @property
    def results_sentence(self) -> str:
        """What was found, with the numbers, for the results section of a paper."""
        return self.text.results_sentence

    def _printed(self) -> dict[str, str]:
        found = {"Found": sentence} if (sentence := self.results_sentence) else {}
        return found | brief(self.facts()) | {"Guarantee": self.text.brief_guarantee or self.guarantee}

    def _extremeness(self, statistic: Floats) -> Floats:
        """A combination of measures is large where there is an effect, whichever side is tested."""
        return np.abs(statistic) if self.info.combination else self.info.side.extremeness(statistic)

    def _strongest(self, strength: Floats, found: Bools) -> int:
        return int(np.where(np.ravel(found), np.nan_to_num(np.ravel(strength)), -np.inf).argmax())

    def _place(self, k: int, estimate: Floats) -> str:
        """As the tables name it, with a unit or the noun beside a bare number."""
        name = layout_of(self.info.space, estimate).name(k)
        return position_in_words(self.info.space, self.info.noun, name) if re.fullmatch(r"[-+.e\d]+", name) else name

    @property
    def unbounded(self) -> str:
        """Why some bounds are infinite; empty if none is."""
        return ""

    @abstractmethod
    def plot_data(self) -> PlotData:
        """What a layout needs to draw the result."""

    def regions(self, layout: Layout, plot_data: PlotData) -> Regions:
        """What was found, in the groups that `peaks` lists."""
        return layout.regions(plot_data)

    @property
    def peaks(self) -> pd.DataFrame:
        """A row for the peak of each region that was found, and for its other local maxima.

        Where places are in mm, a local maximum within 8 mm of a higher one that is listed is left out.

        Returns
        -------
        pandas.DataFrame
            The index numbers the regions, as the figures do. Then come `subpeak`, which is 0 for the peak itself; the
            place, such as x, y and z in mm, or channel and time; with an atlas, its `label`;
            the region's `size` and extent; and the columns of
            `to_frame` at that place. For a list of names, it has a row for each name that was found.
        """
        plot_data = self.plot_data()
        frame = self.to_frame()
        layout = layout_of(self.info.space, plot_data.estimate)
        columns = {str(name): column.to_numpy() for name, column in frame.items() if name != "unit"}
        return peak_table(layout, self.regions(layout, plot_data), columns)

    def plot(self, ax: Axes | None = None, *, kind: str | None = None, background: Any = None) -> Axes:
        """Draw the result as its coordinates suggest, with the strongest of `peaks` numbered.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.
        kind : str, optional
            "curve" or "forest"; "statistic" for the groups' mean curves above the t curve; "volcano" and "ma" for
            named coordinates; "image", "channels" or "topomap" for sensors; "slices", "glass" or "surface" for
            brains; "network" or "matrix" for networks.
        background : image or path, optional
            An anatomical image to draw slices over, in the same space but on any grid. By default it is the MNI
            template, if the data are in its space and nilearn is installed.

        Returns
        -------
        matplotlib.axes.Axes
        """
        plot_data = self.plot_data()
        space = self.info.space if background is None else self.info.space.with_background(background)
        arranged: Any = {"curve": "curve", "forest": "forest", "volcano": "forest", "ma": "forest"}.get(kind or "")
        layout = layout_of(space, plot_data.estimate, arranged)
        if kind == "statistic" and isinstance(layout, Forest):
            layout = layout_of(space, plot_data.estimate, "curve")
        peaks = layout.listed(plot_data, self.regions(layout, plot_data)).peaks.tolist()
        views = {view.kind: view for view in layout.views(replace(plot_data, peaks=peaks))}
        if kind is not None and kind not in views:
            raise InputError(f"This result can't be drawn with `kind={kind!r}`. Use {listed(views)}, or leave it out.")
        return with_fonts(views[kind or next(iter(views))].draw(ax=ax))

    def wrap(self, values: ArrayLike) -> Any:
        """One value per coordinate, such as `estimate`, in the type that a sample came in."""
        return self.info.space.wrap(values)

    def _tested_plot(
        self, estimate: Floats, statistic: Statistic, null: float | Floats, found: Bools, label: str
    ) -> PlotData:
        """For a test, which has no intervals. An F test has no direction either.

        Nor has a user's statistic whose sign differs from the estimate's.
        """
        is_found = found.ravel()
        is_above = np.ravel(estimate > null)
        has_direction = self.info.model.rank == 1 and not self.info.combination
        has_direction = has_direction and (is_above == (statistic.values > 0))[is_found].all()
        verdicts = by_direction(label, is_found, is_above) if has_direction else {FOUND: (label, is_found)}
        unbounded = np.full(estimate.size, np.nan)
        strength = self._extremeness(statistic.values)
        reference = null if isinstance(null, float) else None
        plot_data = PlotData(estimate.ravel(), unbounded, unbounded, strength, verdicts, reference=reference)
        return self._with_levels(replace(plot_data, statistic=statistic))

    def _thresholded(self, values: Floats, title: str, threshold: float | Floats, whose: str) -> Statistic:
        """With a line on each side that is tested."""
        signs = {"greater": [1], "less": [-1]}.get(self.alternative, [1, -1] if self.info.side.rank == 1 else [1])
        signs = [1] if self.info.combination and not (values < 0).any() else signs
        lines = [np.full(values.size, sign * np.ravel(threshold)) for sign in signs]
        return Statistic(values.ravel(), title, lines, whose + ("" if np.ndim(threshold) else f", {threshold:.3g}"))

    def _with_levels(self, plot_data: PlotData) -> PlotData:
        level, effect = plot_data.titles
        model = self.info.model
        if self.info.transformed:
            level = "Mean log₂ intensity" if self.libraries is None else "Mean log₂ counts per million"
            effect = "log₂ fold change" if model.rank == 1 and len(model.sides) == 2 else "Estimate, in log₂ units"
        elif self.info.combination:
            effect = "Root mean square of the standardised effects"
        else:
            effect = capitalised(model.effect) if model.rank == 1 else f"Root mean square of the {model.effect}"
        return replace(plot_data, levels=self.info.levels, groups=self.info.groups, titles=(level, effect))

    def _frame(self, **columns: Array) -> pd.DataFrame:
        import pandas as pd

        if self.info.counts.ndim:
            columns["n"] = self.info.counts
        columns |= self.info.columns
        return pd.DataFrame(self.info.space.with_units(columns), self.info.space.index())
