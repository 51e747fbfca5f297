"""The user's own models, as design matrices."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ....errors import InputError
from ...inputs import finite_array
from ...signal import Fit, Signal, squared_norm
from ..linear import column_span, unit_columns
from .family import listed_shares


class Matrices:
    """Each matrix has one row for each observation, and its columns span one model; they may be dependent.

    Give a list, or a dict whose keys name the models. No constant column is added. The matrices must be chosen
    without looking at y.

    Parameters
    ----------
    matrices : sequence or mapping of array_like
    weights : sequence of float, optional

    References
    ----------
    .. [1] Baraud (2004). Confidence balls in Gaussian regression. The Annals of Statistics 32, 528–551.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> f = np.sin(np.linspace(0, 6, 500))
    >>> y = np.random.default_rng(0).normal(f, 0.3)
    >>> family = cr.models.Matrices([np.vander(np.linspace(-1, 1, 500), 6)])
    >>> cr.regression_ball(y, sigma=0.3, models=family).contains(f)
    True
    """

    def __init__(self, matrices: Sequence[Any] | Mapping[str, Any], *, weights: Sequence[float] | None = None) -> None:
        if getattr(matrices, "ndim", 3) < 3:
            matrices = [matrices]
        if not isinstance(matrices, Mapping):
            matrices = {f"matrix {k}": matrix for k, matrix in enumerate(matrices, 1)}
        self._matrices = {str(name): finite_array(matrix, "matrices") for name, matrix in matrices.items()}
        self._shares = listed_shares(len(self._matrices), weights)

    def fits(self, signal: Signal) -> Iterator[Fit]:
        rows = signal.y.size if signal.groups is None else signal.groups.size
        y = signal.y * signal.precision
        for (name, matrix), share in zip(self._matrices.items(), self._shares, strict=True):
            if matrix.ndim not in (1, 2) or len(matrix) != rows:
                raise InputError(
                    f"{name!r} must have one row for each of the {rows:,} observations, not shape {matrix.shape}."
                )
            matrix = matrix[:, None] if matrix.ndim == 1 else matrix
            if signal.groups is not None:
                once = matrix[np.unique(signal.groups, return_index=True)[1]]
                if not np.allclose(once[signal.groups], matrix, rtol=1e-9, atol=0):
                    raise InputError(f"{name!r} differs between rows of equal `x`, so those rows are not replicates.")
                matrix = once
            basis = column_span(unit_columns(matrix, signal.precision)[0])
            projection = basis @ (basis.T @ y)
            center = projection / signal.precision
            yield Fit("matrices", name, basis.shape[1], squared_norm(y - projection), center.view, share)
