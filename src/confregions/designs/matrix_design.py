"""A design that comes as matrices, as FSL's do."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats
from ..errors import InputError
from ..words import counted
from .hypotheses import Hypothesis, in_words
from .model import Design, Model
from .regression import Regression
from .rows import Rows
from .units import Units

# A column counts as demeaned if its mean is below this share of its SD, since typed numbers are rounded.
_CENTRED = 0.01


@dataclass(frozen=True, eq=False)
class MatrixDesign(Design):
    """The rows of `matrix` are in the order of the samples. With `demean`, a constant is added if it lacks one."""

    source: str
    matrix: Floats
    weights: Floats
    names: tuple[str, ...]
    blocks: Array | None
    demean: bool | None
    equal_var: bool
    gaussian: bool

    def model(self, rows: Rows) -> Model:
        if len(self.matrix) != rows.count:
            raise InputError(
                f"{self.source} has {len(self.matrix):,} rows, but there are {rows.count:,} samples. It needs one row "
                "for each, in their order."
            )
        columns = [f"EV{j + 1}" for j in range(self.matrix.shape[1])]
        words = [f"{name}: {in_words(row, columns)}" for name, row in zip(self.names, self.weights, strict=True)]
        matrix = self.matrix
        weights = self.weights
        added = self._needs_constant()
        if added:
            matrix = np.column_stack([matrix - matrix.mean(axis=0), np.ones(rows.count)])
            weights = np.pad(weights, ((0, 0), (0, 1)))
        regression = Regression(
            Units(rows.names),
            matrix,
            [*columns, "the mean"][: matrix.shape[1]],
            f"{counted(rows.count, 'sample')}, modelled by {self.source}" + (" and a constant" if added else ""),
            self.equal_var,
            self.gaussian,
            self.blocks,
            facts={"Model": f"{'; '.join(words)}. Row 1 is {rows.names[0]}, and row {rows.count} {rows.names[-1]}"},
        )
        effect = f"joint effect of {', '.join(self.names)}" if self.names[1:] else f"contrast {self.names[0]}"
        return regression.model(Hypothesis(effect, weights, self.names))

    def _needs_constant(self) -> bool:
        if self.demean is not None:
            return self.demean
        ones = np.ones(len(self.matrix))
        if np.allclose(self.matrix @ np.linalg.lstsq(self.matrix, ones, rcond=None)[0], 1, atol=1e-6):
            return False
        if (np.abs(self.matrix.mean(axis=0)) > _CENTRED * self.matrix.std(axis=0)).any():
            raise InputError(
                f"{self.source} doesn't model the mean, and its columns are not demeaned. Give `demean=True`, as "
                "randomise's -D; or `demean=False`, if the data really are zero where the columns are."
            )
        return True  # it changes no estimate, and keeps the mean out of the noise
