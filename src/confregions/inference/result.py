"""How a result came about: the part that bands, tests and mean balls share."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Bools, Ints
from ..citations import Citation
from ..data.space import Space
from ..designs.model import Model
from ..engine.diagnostics import Diagnostics
from ..engine.ols import OLSFit
from ..errors import InputError, listed
from ..plots.layouts.base import Layout
from ..plots.layouts.choice import layout_of
from ..plots.layouts.peaks import peak_table
from ..plots.layouts.regions import Regions
from ..plots.plot_data import FOUND, PlotData, Verdicts, by_direction
from ..resampling.resamples import Resamples
from ..result import Result
from ..sides import Alternative, Side
from ..words import counted

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class ResultInfo:
    model: Model
    space: Space
    side: Side
    resamples: Resamples | None
    counts: Ints
    n_missing: int
    n_constant: int
    diagnostics: Diagnostics
    n_masked: int = 0
    reading: dict[str, str] = field(default_factory=dict)  # how the container was read

    @classmethod
    def of(cls, fit: OLSFit, side: Side, resamples: Resamples | None) -> ResultInfo:
        counts = np.asarray(fit.counts // fit.model.layers)
        dataset = fit.dataset
        n_masked = int((~fit.dataset.included).sum())
        absent = int((~fit.present).sum()) - n_masked, int((fit.present & ~fit.varies).sum())
        return cls(
            fit.model, dataset.space, side, resamples, counts, *absent, fit.diagnostics, n_masked, dataset.reading
        )

    @property
    def n_present(self) -> int:
        return self.space.size - self.n_masked - self.n_missing

    @property
    def assumption(self) -> str:
        unrelated = "the errors or the design" if self.model.refits_columns else "the signs of the errors"
        gaps = f", and which cells are missing has nothing to do with {unrelated}" if self.counts.ndim else ""
        return self.model.assumption + gaps

    def resampled(self, method: str) -> str:
        """Such as "step-down max-t, over all 32,768 sign flips"."""
        if self.resamples is None:
            return method
        size = self.resamples.size
        name = self.resamples.scheme.name
        if self.resamples.enumerated:
            return f"{method}, over all {size:,} {name}"
        return f"{method}, over {size:,} random {name} (seed {self.resamples.seed})"

    def tested(self, statistic: str, null: str) -> str:
        """Such as "t against 0, two-sided"."""
        if self.model.rank > 1:
            return f"{statistic} on {self.model.rank} and {self.model.df:,} degrees of freedom"
        return f"{statistic} against {null}, {self.side.name}"

    def verdicts(self, label: str, found: Bools, above: Bools) -> Verdicts:
        """For a plot of what a test found. An F test has no direction."""
        return {FOUND: (label, found)} if self.model.rank > 1 else by_direction(label, found, above)

    def methods(self, procedure: str, assumption: str) -> str:
        """A paragraph for a paper, around the sentences that say how the tests were done."""
        return (
            f"The {self.model.effect} at {counted(self.n_present, 'coordinate')} was estimated with confregions from "
            f"{self.model.description}. {procedure} This assumes that {assumption}."
        )

    def shaped(self, values: Array) -> Any:
        return values.reshape(self.space.shape)

    def facts(self) -> dict[str, str]:
        notes = [counted(self.space.size, "coordinate")]
        if self.n_masked:
            notes.append(f"{self.n_masked:,} outside the mask")
        if self.n_missing:
            notes.append(f"{self.n_missing:,} left out for missing values")
        if self.n_constant:
            notes.append(f"{self.n_constant:,} constant (no residual variation)")
        if self.counts.ndim:
            gaps = self.counts[(self.counts > 0) & (self.counts < self.model.n_samples)]
            notes.append(f"{len(gaps):,} with missing cells, down to n = {gaps.min()}")
        lines = {
            "Effect": self.model.effect,
            "From": self.model.description,
            **self.model.facts,
            "At": "; ".join(notes),
        }
        if wild := self.diagnostics.wild_cells_in_words:
            lines["Wild cells"] = f"{wild}. Check for errors; these values were analysed as they are"
        return lines | {label: text for label, text in self.reading.items() if label == "Left out"}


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
    def diagnostics(self) -> Diagnostics:
        return self.info.diagnostics

    @property
    @abstractmethod
    def citations(self) -> set[Citation]:
        """The works that `methods` cites."""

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
        """A row for the peak of each region that was found, and for up to three more of its summits.

        Returns
        -------
        pandas.DataFrame
            The index numbers the regions, as the figures do. Then come `subpeak`, which is 0 for the peak itself; the
            place, such as x, y and z in mm, or channel and time; the region's `size` and extent; and the columns of
            `to_frame` at that place. For a list of names, it has a row for each name that was found.
        """
        plot_data = self.plot_data()
        frame = self.to_frame()
        layout = layout_of(self.info.space, plot_data.estimate)
        columns = {str(name): own.to_numpy() for name, own in frame.items() if name != "unit"}
        return peak_table(layout, self.regions(layout, plot_data), columns)

    def plot(self, ax: Axes | None = None, *, kind: str | None = None, background: Any = None) -> Axes:
        """Draw the result as its coordinates suggest, with the strongest of `peaks` numbered.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.
        kind : str, optional
            "curve" or "forest"; "volcano" for tests of named coordinates; "image", "channels" or "topomap" for
            sensors; "slices" or "surface" for brains.
        background : image or path, optional
            An anatomical image to draw slices over, in the same space but on any grid.

        Returns
        -------
        matplotlib.axes.Axes
        """
        plot_data = self.plot_data()
        space = self.info.space if background is None else self.info.space.with_background(background)
        arranged: Any = {"curve": "curve", "forest": "forest", "volcano": "forest"}.get(kind or "")
        layout = layout_of(space, plot_data.estimate, arranged)
        peaks = layout.listed(plot_data, self.regions(layout, plot_data)).peaks.tolist()
        views = {view.kind: view for view in layout.views(replace(plot_data, peaks=peaks))}
        if kind is not None and kind not in views:
            raise InputError(f"This result can't be drawn with `kind={kind!r}`. Use {listed(views)}, or leave it out.")
        return views[kind or next(iter(views))].draw(ax=ax)

    def wrap(self, values: ArrayLike) -> Any:
        """One value per coordinate, such as `estimate`, in the type that a sample came in."""
        return self.info.space.wrap(values)

    def _frame(self, **columns: Array) -> pd.DataFrame:
        import pandas as pd

        if self.info.counts.ndim:
            columns["n"] = self.info.counts
        return pd.DataFrame(self.info.space.with_units(columns), self.info.space.index())
