"""What the results of clusters and of discovery bounds share."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats
from ..designs.model import Model
from ..plots.plot_data import PlotData
from ..statistics.classical import classical_name, classical_note
from ..wording.safeguards import Safeguards
from .maps import Maps
from .result import MeanResult, ResultInfo

_GAPS = " In those maps, a missing cell counted as equal to the null value."
_OWN_ROWS = " In those maps, a statistic counted for less where cells were missing."


def _gaps(model: Model) -> str:
    return _OWN_ROWS if model.refits_columns else _GAPS if model.skips_cells else ""


@dataclass(frozen=True, eq=False, repr=False)
class MapResult(MeanResult):
    estimate: Floats
    statistic: Floats
    statistic_guarded: Floats
    null: float | Floats
    statistic_name: str
    note: str
    caveat: str
    safeguards: Safeguards

    @staticmethod
    def shared(maps: Maps) -> tuple[ResultInfo, Floats, Floats, Floats, float | Floats, str, str, str, Safeguards]:
        """The fields of this class."""
        null = maps.options.null
        model = maps.fit.model
        return (
            maps.info,
            maps.shaped(maps.fit.effects.estimate),
            maps.shaped(maps.t),
            maps.shaped(maps.guarded_t),
            maps.info.shaped(null.copy()) if null.ndim else float(null),
            classical_name(model),
            classical_note(model) + _gaps(model),
            model.approximation + maps.safeguards.caveat,
            maps.safeguards,
        )

    @property
    @abstractmethod
    def procedure(self) -> str:
        """The sentences of `methods` that say what was done."""

    @property
    @abstractmethod
    def promise(self) -> str:
        """The guarantee, less its terms."""

    @property
    @abstractmethod
    def limits(self) -> str:
        """What the guarantee doesn't say."""

    @property
    def guarantee(self) -> str:
        return (
            f"{self.promise}, {self.info.model.exactness} and whatever the dependence between coordinates, "
            f"provided that {self.info.assumption}.{self.caveat} {self.limits}"
        )

    @property
    def methods(self) -> str:
        return self.info.methods(self.procedure + self.safeguards.for_methods, self.info.assumption)

    @property
    def _tested(self) -> str:
        null = f"{self.null:g}" if isinstance(self.null, float) else "the given null values"
        moderated = "moderated " if self.safeguards.is_moderated else ""
        return self.info.tested(moderated + self.statistic_name, null)

    def _marked(self, found: Bools, label: str) -> PlotData:
        estimate = self.estimate.ravel()
        found = found.ravel()
        t = self.statistic.ravel()
        verdicts = self.info.verdicts(label, found, t > 0)
        unbounded = np.full(len(t), np.nan)
        reference = self.null if isinstance(self.null, float) else None
        return PlotData(estimate, unbounded, unbounded, self.info.side.extremeness(t), verdicts, reference=reference)
