"""The result of variable selection."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...arrays import Floats, Ints
from ...words import counted, percent
from .ball import construction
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
        if self.model.fit.is_data:
            return "No subset beats the trivial ball around the data themselves, so nothing is selected."
        if not self.selected.size:
            found = "No variable is selected: the fit without any will do."
        elif self.selected.size == len(self.names) > 1:
            found = f"No subset will do in place of {self.model.name}."
        else:
            total = counted(len(self.names), "variable")
            found = f"Selected {self.selected.size:,} of {total}: {_listed(self.selected_names)}."
        least = min(model.radius for model in self.models if model.family == SUBSETS)
        if not self.data.noise.dof and least >= self.trivial_radius:
            found += " No subset beats the trivial ball around the data themselves."
        return found

    @property
    def guarantee(self) -> str:
        scope = (
            "if the mean is linear in the variables and the noise is independent and Gaussian, of one unknown variance"
            if self.data.noise.dof
            else f"for any mean, {self._assumption}"
        )
        return (
            f"{self._claim} This counts the search, and holds {scope}. On the same event, if the mean is linear, "
            "each needed variable has a nonzero coefficient. The selected set may not be the true one."
        )

    @property
    def methods(self) -> str:
        how = (
            "Assuming the linear model in all variables, with independent Gaussian noise of one variance, the smallest "
            "subset whose fit lay in the F confidence ball of the full fit was selected; its radius is that of the F "
            "ball plus the distance between the two fits."
            if self.data.noise.dof
            else f"The noise was taken to be independent and Gaussian, with standard deviation "
            f"{self.data.noise.description}, and the error probability was shared among all subsets. "
            f"{self.data.noise.guard_method}"
            f"{construction(self.fit_level)} Subsets were ranked by radius, under weights that fall with their size."
        )
        return (
            f"Subsets of {counted(len(self.names), 'variable')} were fitted to {self.center.size:,} observations by "
            f"least squares ({self._search}). {how} {self.verdict} With {percent(self.confidence_level)} confidence, "
            f"the root-mean-square error of the fitted means is at most {self.in_units(self.rms_radius)}."
        )

    def facts(self) -> dict[str, str]:
        full = next(model for model in self.models if model.family == FULL)
        facts = {
            "Selected": self.verdict,
            "Coefficients": self._coefficients_text,
            "Needed": _listed(self.needed_names) or "none that the data can single out",
            **self._radius_facts(),
            "All variables": f"{self.in_units(full.radius / math.sqrt(self.center.size))} RMS"
            if full.radius < math.inf
            else "rejected by the test of fit",
            "Search": self._search,
        }
        if not self.selected.size:
            del facts["Coefficients"]
        if self.data.noise.dof:  # the classical ball is that of all variables
            del facts["Classical ball"]
        return facts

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
    def _search(self) -> str:
        most = max(
            len(subset) for subset, model in zip(self.subsets, self.models, strict=True) if model.family == SUBSETS
        )
        return f"{'exact' if self.exact else 'greedy, with swaps,'} for subsets of up to {counted(most, 'variable')}"

    @property
    def _coefficients_text(self) -> str:
        terms = [f"{self.names[j]} {self.coefficients[j]:.4g}" for j in self.selected]
        return _listed([f"intercept {self.intercept:.4g}", *terms] if self.intercept else terms)


def _listed(items: list[str]) -> str:
    return ", ".join(items[:20]) + (f" and {len(items) - 20:,} more" if len(items) > 20 else "")
