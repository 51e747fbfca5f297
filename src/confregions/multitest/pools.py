"""The sets of columns whose skew is pooled.

Permutations are exact under any skew that two groups share, so it matters only as far as their spreads differ. If one
group is the more variable in some columns and the other in others, the skews of the estimates cancel over all columns.
Each kind then needs a pool of its own. The constants were set by measuring, as in benchmarks/guards.py.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from ..designs.model import Model
from ..engine.block_fit import BlockFit
from ..engine.ols import OLSFit
from ..statistics.wild import side_df, side_squares

_CLEAR_T = 3.0  # an effect changes the spread of counts, which says nothing about the true nulls
_FEWEST = 50  # columns that can show the spreads to be alike
_CLEAR_LOG_RATIO, _CLEAR_EXCESS = 0.2, 0.4  # at these, a pool counts in full
_TAIL = 0.4  # of the columns, in the pool of either group


class Pool(NamedTuple):
    columns: Bools  # all of them vary
    weight: float  # from 0 to 1


def permutes_groups(model: Model) -> bool:
    return model.scheme.allows_skew and model.sides_are_groups


def fourth_powers(fit: BlockFit) -> Floats:
    squares = fit.residuals**2
    return np.asarray(np.einsum("i,ik,ik->k", fit.model.sides.any(axis=0) * 1.0, squares, squares))


def pools_of(fit: OLSFit, along: Floats) -> list[Pool]:
    """`along` is ⟨g, column⟩, once the null value is subtracted."""
    if not permutes_groups(fit.model):
        return [Pool(fit.varies, 1.0)]
    squares, df, sizes = fit.measured(side_squares), side_df(fit.model), fit.model.sides.sum(axis=1)
    total, n = squares.sum(axis=0), int(sizes.sum())
    quiet = (total > 1e-9) & (np.abs(along) * np.sqrt(fit.df) < _CLEAR_T * fit.effects.residual_norm)
    if np.count_nonzero(quiet) < _FEWEST or df.min() < 1:
        return [Pool(fit.varies, 1.0)]
    squares, total, fourths = squares[:, quiet], total[quiet], fit.measured(fourth_powers)[quiet]
    # The first group's sum of squares, against its mean and variance under permutation. That allows for any tails.
    variance = sizes.prod() / (n * (n - 1)) * np.maximum(fourths - total**2 / n, 1e-9 * total**2)
    z = (squares[0] - df[0] / df.sum() * total) / np.sqrt(variance)
    first, second = (squares.mean(axis=1) / df).clip(1e-12)
    unlike = (np.log(first / second) / _CLEAR_LOG_RATIO) ** 2 + _excess(z, n) ** 2
    pools = [Pool(fit.varies, min(1.0, unlike))]
    if weight := _excess(z - z.mean(), n):
        for own in (z, -z):
            columns = quiet.copy()
            columns[quiet] = own >= np.quantile(own, 1 - _TAIL)
            pools.append(Pool(columns, weight))
    return pools


def _excess(z: Floats, n: int) -> float:
    """How clearly the z scatter by more than chance. Residuals about two means raise z² by up to 6 / n."""
    return float(np.clip((np.minimum(z**2, 4).mean() - 1 - 6 / n) / _CLEAR_EXCESS, 0, 1))
