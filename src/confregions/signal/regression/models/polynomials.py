"""Polynomials in x."""

import numpy as np

from ...signal import Points
from .family import Projection, SizedFamily
from .least_squares import affordable_columns, nested_projections


class Polynomials(SizedFamily):
    """Sizes are degrees; by default 0 to 10.

    Parameters
    ----------
    sizes : sequence of int, optional
        By default, chosen from the length of the data.
    weights : sequence of float, optional
        Each size's share of the error probability. By default the k-th gets 2⁻ᵏ.

    References
    ----------
    .. [1] Baraud (2004). Confidence balls in Gaussian regression. The Annals of Statistics 32, 528–551.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> f = np.sin(np.linspace(0, 6, 500))
    >>> y = np.random.default_rng(0).normal(f, 0.3)
    >>> family = cr.models.Polynomials([3, 5])
    >>> cr.regression_ball(y, sigma=0.3, models=family).contains(f)
    True
    """

    label = "polynomials"
    least_size = 0

    def default_sizes(self, points: Points) -> list[int]:
        return list(range(min(11, points.size, max(points.n - 1, 1), max(affordable_columns(points), 3))))

    def describe(self, size: int) -> str:
        return f"a polynomial of degree {size}"

    def project(self, points: Points, sizes: list[int]) -> list[Projection]:
        # Chebyshev's polynomials span what the powers do, without their ill conditioning.
        angle = np.arccos(2 * points.position - 1)
        return nested_projections(points, lambda k: np.cos(k * angle), [degree + 1 for degree in sizes])
