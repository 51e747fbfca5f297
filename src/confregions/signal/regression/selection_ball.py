"""The result of variable selection."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...arrays import Floats, Ints
from ...wording import regression as wording
from .base import ModelBall

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

SUBSETS = "best subsets"
FULL = "all variables"


@dataclass(frozen=True, eq=False, repr=False)
class SelectionBall(ModelBall):
    """A ball around the fit of the selected variables. It bounds the fitted means; the subset may be wrong.

    Attributes
    ----------
    center : ndarray
        The fit.
    radius, rms_radius, confidence_level : float
    selected, needed : ndarray of int
        Columns of X.
    coefficients : ndarray
    intercept : float

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 6))
    >>> y = rng.normal(3 * X[:, 4])
    >>> cr.select_variables(X, y, sigma=1).needed
    array([4])
    """

    names: tuple[str, ...]  # of all columns
    selected: Ints
    needed: Ints  # under the linear model, all of these have a nonzero coefficient
    coefficients: Floats  # of all columns; zero where not selected
    intercept: float
    subsets: tuple[tuple[int, ...], ...]  # the columns of each of `models`
    exact: bool  # whether each subset is surely the best of its size
    fit_level: float | None

    @property
    def selected_names(self) -> list[str]:
        return [self.names[j] for j in self.selected]

    @property
    def needed_names(self) -> list[str]:
        return [self.names[j] for j in self.needed]

    @property
    def verdict(self) -> str:
        """What was selected, in a sentence."""
        return wording.selection_verdict(self._summary, self._selection)

    @property
    def guarantee(self) -> str:
        return wording.selection_guarantee(self._summary)

    @property
    def methods(self) -> str:
        return wording.selection_methods(self._summary, self._selection, self.fit_level)

    def facts(self) -> dict[str, str]:
        return wording.selection_facts(self._summary, self._selection)

    def to_frame(self) -> pd.DataFrame:
        """One row for each variable."""
        import pandas as pd

        columns = np.arange(len(self.names))
        flags = {"selected": np.isin(columns, self.selected), "needed": np.isin(columns, self.needed)}
        return pd.DataFrame({"coefficient": self.coefficients, **flags}, pd.Index(self.names, name="name"))

    def fitted_frame(self) -> pd.DataFrame:
        """One row for each observation."""
        return super().to_frame()

    def model_table(self) -> pd.DataFrame:
        """The best subset of each size with its radius, then all variables and, with a known σ, no model at all."""
        variables = [
            ", ".join(self.names[j] for j in subset) if len(subset) < len(self.names) else "all"
            for subset in self.subsets
        ]
        return super().model_table().assign(variables=variables)

    def plot(self, ax: Axes | None = None) -> Axes:
        """The radius of the best subset of each size."""
        return self.plot_radii(ax)

    @property
    def _selection(self) -> wording.SelectionSummary:
        searched = [k for k, model in enumerate(self.models) if model.family == SUBSETS]
        return wording.SelectionSummary(
            n_variables=len(self.names),
            selected=self.selected_names,
            coefficients=self.coefficients[self.selected].tolist(),
            intercept=self.intercept,
            needed=self.needed_names,
            model=self.model.name,
            is_data=self.model.fit.is_data,
            least_subset_radius=min(self.models[k].radius for k in searched),
            full_radius=next(model.radius for model in self.models if model.family == FULL),
            largest_size=max(len(self.subsets[k]) for k in searched),
            exact=self.exact,
        )
