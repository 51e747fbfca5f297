"""Several rows from each subject: averaged within a condition, then combined into the subject's own contrasts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..errors import InputError, listed
from .rows import rows_by_label
from .units import Averages, Combinations


class Subjects:
    """The `used` rows by subject, and within a subject by cell: rows with the same `condition`."""

    def __init__(self, ids: Array, condition: Array | None = None, used: Bools | Ints | slice = slice(None)) -> None:
        places = np.arange(len(ids))[used]
        condition = np.zeros(len(ids)) if condition is None else condition
        by_subject = rows_by_label(ids[places])
        self.names = list(by_subject)
        self.rows = [places[members] for members in by_subject.values()]
        self.n_rows = len(places)
        self.cells = [[rows[cell_rows] for cell_rows in rows_by_label(condition[rows]).values()] for rows in self.rows]
        self.leaders = [np.array([cell[0] for cell in cells]) for cells in self.cells]  # the first row of each cell

    def __len__(self) -> int:
        return len(self.names)

    def varying_in(self, values: Array) -> Any:
        """The first subject whose rows differ in `values`; None if there is none."""
        pairs = zip(self.names, self.rows, strict=True)
        return next((name for name, rows in pairs if (values[rows] != values[rows[0]]).any()), None)

    def require(self, condition: Array, wanted: Mapping[Any, str], otherwise: str = "") -> None:
        """Refuse, by name, the subjects who lack one of the conditions. `wanted` has them in words."""
        lacking = {
            name: [words for key, words in wanted.items() if key not in condition[rows]]
            for name, rows in zip(self.names, self.leaders, strict=True)
        }
        if incomplete := [name for name in lacking if lacking[name]]:
            raise InputError(
                f"Every subject is needed in all {len(wanted)} conditions, but one is missing for "
                f"{listed(incomplete)}: {incomplete[0]} has no row with {lacking[incomplete[0]][0]}. "
                f"Leave those subjects out{otherwise}."
            )

    def blocks(self, labels: Array) -> Array:
        """Each subject's block, from those of the rows."""
        if (subject := self.varying_in(labels)) is not None:
            raise InputError(f"Subject {subject} is in two of the `blocks`. With `subject`, they must group subjects.")
        return labels[[rows[0] for rows in self.rows]]

    def averaged(self, within: str = "") -> str:
        """For a description; empty if nothing was averaged."""
        any_averaged = self.n_rows > sum(map(len, self.cells))
        return f", from {self.n_rows} rows averaged within subject{within}" if any_averaged else ""

    def means(self) -> Averages:
        return Averages(self.names, self.rows)

    def combined(self, weights: Sequence[Floats]) -> Combinations:
        """Each subject has a matrix, with a column for each of their cells. Its rows become layers of units."""
        layers = len(weights[0])
        start = 0
        members = np.empty((len(self), max(map(len, self.cells))), np.intp)
        padded = np.zeros((layers, *members.shape))
        for subject, matrix in enumerate(weights):
            # A cell that has no weight may be missing.
            needed = np.flatnonzero(np.abs(matrix).max(axis=0) > 1e-12 * np.abs(matrix).max())
            members[subject] = start + needed[0]
            members[subject, : len(needed)] = start + needed
            padded[:, subject, : len(needed)] = matrix[:, needed]
            start += matrix.shape[1]
        return Combinations(
            self.names * layers,
            [cell for cells in self.cells for cell in cells],
            members=np.tile(members, (layers, 1)),
            weights=padded.reshape(layers * len(self), -1),
        )
