"""What the wording of bands, tests, clusters, discovery bounds and mean balls shares."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..citations import WINKLER_COMBINATION, Citation
from ..data.dataset import Transformed
from ..data.space import Space
from ..designs.model import Model
from ..engine.diagnostics import Diagnostics
from ..engine.groups import Group, groups_of
from ..engine.ols import OLSFit
from ..engine.tables import mean_level, only_in
from ..resampling.resamples import Resamples
from ..sides import Side
from ..words import Detail, counted
from .nouns import noun_of
from .safeguards import Safeguards
from .transform import transform_facts, transform_methods


class Account(NamedTuple):
    """What one result adds to a methods paragraph, and to a short guarantee."""

    info: ResultInfo
    subject: str  # in the plural, such as "intervals"
    procedure: str  # whole sentences, without the resamples and the safeguards
    promise: str  # one short clause
    assumption: str
    safeguards: Safeguards | None  # None for a method that has none
    is_approximate: bool = False  # even where the assumption holds
    member: str = ""  # its name, in a family of analyses with one error rate


class Text(NamedTuple):
    """All that one result says about itself. Those with defaults may be left out."""

    guarantee: str
    methods: str
    facts: dict[str, str]
    citations: set[Citation]
    promise: str = ""  # the guarantee, less its terms
    assumption: str = ""
    caveat: str = ""  # why the promise may be approximate
    limits: str = ""  # what the promise doesn't say
    brief_guarantee: str = ""  # two sentences, for a printed summary
    results_sentence: str = ""  # what was found, with the numbers, for a paper
    account: Account | None = None  # for a paragraph on several results


def null_in_words(null: float | Floats) -> str:
    return f"{null:g}" if isinstance(null, float) else "the given null values"


@dataclass(frozen=True, eq=False)
class ResultInfo:
    """How a result for many samples came about."""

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
    combination: str = ""  # how several measures became one statistic, which has no direction
    transformed: Transformed | None = None
    levels: Floats | None = None  # each coordinate's mean, in a table
    only_in: Array | None = None  # the one group that has a coordinate, or ""
    groups: Sequence[Group] = ()  # their mean curves

    @classmethod
    def of(cls, fit: OLSFit, side: Side, resamples: Resamples | None) -> ResultInfo:
        counts = np.asarray(fit.counts // fit.model.layers)
        n_masked = int(np.count_nonzero(~fit.dataset.included))
        return cls(
            fit.model,
            fit.dataset.space,
            side,
            resamples,
            counts,
            n_missing=int(np.count_nonzero(~fit.present)) - n_masked,
            n_constant=int(np.count_nonzero(fit.present & ~fit.varies)),
            diagnostics=fit.diagnostics,
            n_masked=n_masked,
            reading=fit.dataset.reading,
            transformed=fit.dataset.transformed,
            levels=fit.cache.get(mean_level),
            only_in=only_in(fit),
            groups=groups_of(fit),
        )

    def with_coordinates_of(self, posterior: OLSFit) -> ResultInfo:
        """The empirical-Bayes fit also has the coordinates whose cells show an effect but no spread."""
        return replace(self, n_missing=int(np.count_nonzero(~posterior.present)) - self.n_masked)

    @property
    def n_present(self) -> int:
        return self.space.size - self.n_masked - self.n_missing

    @property
    def noun(self) -> str:
        return noun_of(self.space, self.transformed)

    @property
    def filtered(self) -> Bools | None:
        return self.transformed.filtered if self.transformed else None

    @property
    def columns(self) -> dict[str, Array]:
        """Further columns for a table of results, which say why some coordinates have none."""
        columns = {
            "mean_log2": self.levels if self.transformed else None,
            "filtered": self.filtered,
            "only_in": self.only_in,
        }
        return {name: values for name, values in columns.items() if values is not None}

    @property
    def preparation(self) -> str:
        """For a methods paragraph: what was done to the values first."""
        return transform_methods(self.transformed)[0] if self.transformed else ""

    @property
    def citations(self) -> set[Citation]:
        of_values = transform_methods(self.transformed)[1] if self.transformed else set()
        return of_values | ({WINKLER_COMBINATION} if self.combination else set())

    @property
    def assumption(self) -> str:
        return self.model.assumption + self.about_gaps

    @property
    def about_gaps(self) -> str:
        """What an assumption must add where cells are missing."""
        unrelated = "the errors and the design" if self.model.refits_columns else "the signs of the errors"
        return f", and that missing cells are unrelated to {unrelated}" if self.counts.ndim else ""

    def resampled(self, method: str) -> str:
        """Such as "step-down max-t, over all 32,768 sign flips"."""
        if self.resamples is None:
            return method
        size = self.resamples.size
        name = self.resamples.scheme.name
        if self.resamples.enumerated:
            return f"{method}, over all {size:,} {name}"
        return f"{method}, over {size:,} {name} (seed {self.resamples.seed})"

    def tested(self, statistic: str, null: float | Floats) -> str:
        """Such as "t against 0, two-sided"."""
        if self.model.rank > 1:
            return f"{statistic} on {self.model.rank} and {self.model.df:,} degrees of freedom"
        side = self.side.name if self.side.is_two else f"one-sided, {self.side.name}"
        return f"{statistic} against {null_in_words(null)}, {side}"

    def shaped(self, values: Array) -> Any:
        return values.reshape(self.space.shape)

    def facts(self) -> dict[str, str]:
        notes = [counted(self.space.size, self.noun)]
        n_filtered = 0 if self.filtered is None else int(self.filtered.sum())
        if n_filtered:
            notes.append(f"{n_filtered:,} filtered out for too few reads")
        if self.n_masked > n_filtered:
            notes.append(f"{self.n_masked - n_filtered:,} outside the mask")
        if self.n_missing:
            notes.append(f"{self.n_missing:,} left out for missing values")
        if self.n_constant:
            notes.append(f"{self.n_constant:,} constant (no residual variation)")
        if self.counts.ndim:
            gaps = self.counts[(self.counts > 0) & (self.counts < self.model.n_samples)]
            notes.append(f"{len(gaps):,} with missing cells (n ≥ {gaps.min()})")
        lines = {
            "Effect": Detail(self.model.effect),
            "From": self.model.description,
            **self.model.facts,
            "At": "; ".join(notes) if notes[1:] else Detail(notes[0]),
        }
        if self.transformed:
            lines |= transform_facts(self.transformed)
        if self.only_in is not None:
            each = (f"{np.count_nonzero(self.only_in == label):,} only in {label}" for label in self.model.sides)
            lines["In one group"] = f"{' and '.join(each)}, so not tested; see the column only_in"
        if outliers := self.diagnostics.outliers_in_words:
            lines["Wild cells"] = f"{outliers}. Check for errors; these values were analysed as they are"
        return lines | {label: text for label, text in self.reading.items() if label not in ("Data", "Coordinates")}
