"""The guard against noise that is not independent and Gaussian of one size. It only widens, and is approximate.

A fit's loss is its residual sum of squares, less the noise's own, plus twice the noise that the fit takes up. So a ball
is too small if the fit takes up more than white noise would give it: a glitch, or the slow part of correlated noise.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import signal, sparse, special

from ...arguments import one_of
from ...arrays import Floats, Ints
from ...errors import InputError
from ..correlation import estimate_correlation
from ..curve import Curve
from ..diagnosis import LEAST_POINTS, Diagnosis
from ..noise import f_ball_squared
from ..observations import Observations, Scaled
from ..signal import group_means, squared_norm
from .chi2 import upper_quantile
from .model_radii import ModelRow

_SIGNIFICANT = 2.6  # standard errors, which Gaussian noise exceeds once in 200 times
_HARMLESS = 0.1  # The guard against an overstated σ makes up for so slight a correlation.


@dataclass(frozen=True, eq=False)
class Departures:
    """What the data show. With the defaults nothing is widened."""

    correlation: float = 0.0  # between neighbours
    gain: float = 1.0  # the most noise that a fit takes up, over what it takes of white noise
    most: float = math.inf  # the most that it takes up beyond that, in variances
    glitches: Ints = field(default_factory=lambda: np.arange(0))  # flat positions in y
    levels: Floats = field(default_factory=lambda: np.zeros(0))  # about what y would be there without them

    def extra_squared(self, data: Scaled, center: Floats | None, noise_term: float, dimension: int = 0) -> float:
        """What a squared radius must grow by, in variances. White noise gives the fit up to `noise_term`."""
        noise = data.noise
        # The guard against an overstated σ has seen the same correlation, and has allowed for part of it.
        # Its smaller σ raises the bound on the bias, and lowers that on the noise.
        allowed = max(data.observed.y.size - 2 * dimension, 0) * (noise.stated_low**2 - noise.low**2)
        extra = max(2 * min((self.gain - 1) * noise_term, self.most) - allowed, 0)
        if center is None:
            return extra
        # A glitch that the fit misses is counted as bias already.
        sigma = np.broadcast_to(noise.sigma, center.shape).flat[self.glitches]
        fit = center.flat[self.glitches]
        missed = squared_norm((data.observed.y.flat[self.glitches] - fit) / sigma)
        return extra + max(squared_norm((self.levels - fit) / sigma) - missed, 0)

    def widened(self, data: Scaled, models: Sequence[ModelRow]) -> tuple[ModelRow, ...]:
        """The models' rows with their wider radii."""
        if self.gain == 1 and not self.glitches.size:
            return tuple(models)
        if data.noise.dof:  # The F ball is all noise, and the gain was measured on it.
            return tuple(replace(model, radius=model.radius * math.sqrt(self.gain)) for model in models)
        rows = []
        for model in models:
            center = data.restore(model.fit.center()) if self.glitches.size else None
            # The data themselves take up all of the noise whatever its correlation, which only makes that less steady.
            noise_term = float(upper_quantile(model.dimension, model.log_weight)) - model.fit.is_data * model.dimension
            extra = math.sqrt(self.extra_squared(data, center, noise_term, model.dimension))
            rows.append(replace(model, radius=math.hypot(model.radius, data.noise.unit * extra)))
        return tuple(rows)


def is_guarded(noise: str) -> bool:
    return one_of(noise, "noise", ["auto", "gaussian"]) == "auto"


def refuse_copies(observed: Observations) -> None:
    """Copies share their noise. A few do no harm, and a few replicates may be equal by chance."""
    copies = observed.copies
    if observed.position is None or copies.sum() <= 1 + copies.size / 20:
        return
    if 2 * copies.sum() > copies.size - np.unique(observed.position).size:
        raise InputError(
            f"{copies.sum():,} of the {copies.size:,} rows are identical to others, so their noise is not independent. "
            'Remove the duplicates. If they are equal by chance, give `noise="gaussian"`.'
        )


def among_neighbours(data: Scaled) -> Departures:
    """Of a curve, or of an image that is read along each of its axes in turn. `data` has been through `guarded`."""
    observed = data.observed
    y = np.squeeze(observed.y)
    if y.size < LEAST_POINTS:
        return Departures()
    sigma = np.broadcast_to(data.noise.sigma, observed.y.shape).ravel()
    levels = y.flatten()
    error = 1 / math.sqrt(y.size)  # about the standard error of a relative scatter; that of the correlation is twice it
    wild = []
    correlations = []
    for axis in range(y.ndim):
        order = np.moveaxis(np.arange(y.size).reshape(y.shape), axis, -1).ravel()
        curve = Curve.of(Observations.checked(y.flat[order], observed.position), sigma[order])
        seen = Diagnosis(curve, data.reference / curve.unit)
        wild.append(order[curve.source[seen.glitches]])
        levels[wild[-1]] = curve.restore(seen.repaired[seen.glitches])
        # Correlated noise scatters less among neighbours than σ says, and no signal can fake that.
        if data.noise.scatter < data.noise.stated_low * (1 - 1.5 * error):
            serial = estimate_correlation(replace(curve, y=seen.repaired), seen.stated)
            is_clear = serial.estimate > max(_SIGNIFICANT * 2 * error, _HARMLESS)
            correlations.append(serial.allowed if is_clear else 0.0)
    glitches = functools.reduce(np.intersect1d, wild)
    r = np.array(correlations)
    # An autoregression's spectrum peaks at (1 + r)/(1 − r), and (2/π) arcsin r of it lies above that of white noise.
    gain = float(np.prod((1 + r) / (1 - r)))
    most = y.size * float(1 - np.prod(1 - 2 / np.pi * np.arcsin(r)))
    return Departures(float(r.max(initial=0)), gain, most, glitches, levels[glitches])


def among_replicates(data: Scaled, groups: Ints, beta: float) -> Departures:
    """Correlated replicates are refused. Heavy tails or an uneven spread leave the F ball fewer degrees of freedom."""
    y = data.observed.y.ravel() / data.reference
    sizes = np.bincount(groups)[groups]
    errors = y - group_means(y, groups, np.ones(y.size))[groups]
    variances = 1 - 1 / sizes
    # In the order of the rows, which is as a rule that of the measurements.
    covariances = -(groups[1:] == groups[:-1]).astype(float) / sizes[1:]
    products = errors[1:] * errors[:-1] - covariances
    # Their sum has the standard error of Gaussian noise, raised if they scatter more than it would make them.
    scatter = squared_norm(products) / max(np.sum(variances[1:] * variances[:-1] + covariances**2), 1)
    error = max(_serial_variance(groups, sizes) * max(scatter, 1), 1) ** 0.5
    if products.sum() > _SIGNIFICANT * error:
        raise InputError(
            "Replicates in neighbouring rows have like errors, so their scatter understates the noise. Average the "
            'rows that share an error, or give `sigma`. If the rows are sorted by value, give `noise="gaussian"`.'
        )
    dof = data.noise.dof
    kurtosis = np.sum(errors**4) / np.sum(variances**2)
    if kurtosis < 3 + _SIGNIFICANT * math.sqrt(24 / dof):
        return Departures()
    # A sum of squares then varies as much as one of so many times fewer Gaussian terms (Satterthwaite 1946).
    fewer = (kurtosis - 1) / 2
    dimension = y.size - dof
    return Departures(
        gain=fewer * f_ball_squared(dimension / fewer, dof / fewer, beta) / f_ball_squared(dimension, dof, beta)
    )


def _serial_variance(groups: Ints, sizes: Ints) -> float:
    """Of the sum of products of neighbouring residuals, in units of their mean square (Durbin and Watson 1950)."""
    means = sparse.csr_array((sizes**-0.5, (np.arange(groups.size), groups)))  # an orthonormal basis of the fit
    neighbours = sparse.diags_array([0.5, 0.5], offsets=[-1, 1], shape=(groups.size, groups.size))
    fitted = means.T @ neighbours @ means
    squares = neighbours.power(2).sum() - 2 * (neighbours @ means).power(2).sum() + fitted.power(2).sum()
    dof = groups.size - means.shape[1]
    return float(2 * (dof * squares - fitted.trace() ** 2) / (dof + 2))


def in_regression(data: Scaled, basis: Floats, center: Floats, beta: float) -> Departures:
    """From the residuals of the fit `center`, whose model has the orthonormal `basis` in units of the noise."""
    y = data.observed.y.ravel()
    n, dimension = basis.shape
    dof = n - dimension
    if dof < max(LEAST_POINTS, n / 4) or not dimension:
        return Departures()
    errors = (y - center) / np.ravel(data.noise.sigma)
    leverage = np.einsum("ij,ij->i", basis, basis)
    found = Departures()
    if not data.noise.dof:  # An estimated σ grows with a glitch, and so does the ball.
        limit = -special.ndtri(0.005 / n) * max(data.noise.high, np.median(np.abs(errors)) / special.ndtri(0.75))
        glitches = np.flatnonzero(np.abs(errors) > limit)
        # This is the fit without that row.
        levels = y[glitches] - (y - center)[glitches] / np.maximum(1 - leverage[glitches], 1 / n)
        found = replace(found, glitches=glitches, levels=levels)

    # Durbin and Watson's test, unless the rows were sorted by y. The fit itself lowers the correlation by this much.
    lowered = np.vdot(basis[1:], basis[:-1]) / dof
    r = float(errors[1:] @ errors[:-1] / (squared_norm(errors) or 1.0) + lowered)
    is_sorted = np.all(y[1:] >= y[:-1]) or np.all(y[1:] <= y[:-1])
    r = min(r + 1 / math.sqrt(dof), 0.98) if r > _SIGNIFICANT / math.sqrt(dof) and not is_sorted else 0.0
    # Koenker's (1981) test of whether the noise is larger where the leverage is.
    squares = errors**2 / np.maximum(1 - leverage, 1 / n)
    lever = leverage - leverage.mean()
    uneven = lever @ squares > _SIGNIFICANT * np.std(squares) * np.linalg.norm(lever) + 1e-9
    if not r and not uneven:
        return found

    # The sandwich estimate of the covariance of the fit's coordinates, for noise of variance 1 on average.
    weighted = basis * np.sqrt(squares / squares.mean())[:, None] if uneven else basis
    half = weighted.T @ signal.lfilter([1], [1, -r], weighted, axis=0)
    covariance = half + half.T - weighted.T @ weighted
    total = float(np.trace(covariance))
    terms = total**2 / squared_norm(covariance)  # of the χ² with the same mean and variance (Satterthwaite 1946)
    left = max(n - total, dof / 4) / dof  # the part of the noise's variance that the residuals keep
    wider = total / terms * f_ball_squared(terms, dof * (1 - r**2) / (1 + r**2), beta) / left
    return replace(found, correlation=round(r, 2), gain=max(wider / f_ball_squared(dimension, dof, beta), 1.0))
