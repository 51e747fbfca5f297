"""The empirical-Bayes t and F (Smyth 2004): each column's variance is shrunk toward a prior that all columns share.

The model is that the errors are Gaussian, and that the columns' variances are draws of d₀s₀² / χ² on d₀ degrees of
freedom. A column with the variance s² on ν degrees of freedom then gets (d₀s₀² + νs²) / (d₀ + ν), and its t follows
Student's law on d₀ + ν degrees of freedom. docs/few-replicates.md explains when the model is used.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Floats
from ..engine.chunk_fit import ChunkFit
from ..engine.ols import OLSFit
from ..engine.welch import Welch, part_dfs, variance_weights, welch_of
from .check import Verdict
from .guard import verdict_of
from .prior import Prior, prior_of


@dataclass(frozen=True, eq=False)
class Posterior:
    prior: Prior
    fit: OLSFit  # with the posterior variances and their degrees of freedom. It has `welch` only if that must guard t
    verdict: Verdict | None  # why it must


def posterior_of(fit: OLSFit) -> Posterior | None:
    """None if there are too few columns to fit the prior."""
    return fit.derived(Posterior, lambda: _posterior_of(fit))


def _posterior_of(fit: OLSFit) -> Posterior | None:
    effects = fit.effects
    if fit.model.refits_columns:
        estimate, residual_norm = fit.measured(_of_every_column)
        effects = replace(effects, estimate=estimate, residual_norm=residual_norm)
    spreads = effects.residual_norm / np.sqrt(np.maximum(fit.df, 1))
    prior = prior_of(fit, spreads, fit.df)
    if prior is None:
        return None
    spreads, df = _shrunk(prior, spreads, fit.df)
    effects = replace(effects, residual_norm=spreads * np.sqrt(df))

    # Where the rows weigh alike, as in two equal groups or pairs, the robust t is the pooled one.
    is_robust = fit.model.rank == 1 and not fit.model.skips_cells and np.ptp(fit.model.share_of_effect) <= 1e-9
    verdict = None if fit.welch is None or is_robust else verdict_of(fit)
    robust = _robust(fit, prior.df) if verdict and verdict.counts_against_a_model(fit.model) else None
    shrunk = replace(fit, effects=effects, df=df, welch=robust, cache={})
    return Posterior(prior, shrunk, verdict if robust else None)


def _robust(fit: OLSFit, pooled_prior_df: float) -> Welch | None:
    """The same model for the HC2 variances, which allow the rows to differ in spread.

    Their logarithms vary less than those of a χ² on Satterthwaite's degrees of freedom, so d₀ would come out too large.
    """
    assert fit.welch is not None
    spreads = fit.welch.standard_error / fit.effects.contrast_length
    design_df = np.broadcast_to(fit.welch.design_df, spreads.shape)
    effect_df = np.nan_to_num(fit.welch.effect_df, nan=1.0)
    if fit.model.rank > 1:  # one column says little about how the groups differ in spread, so their mean counts too
        squares = np.nansum(fit.sample[1].residuals ** 2, axis=1, keepdims=True)
        usual = welch_of(fit.model, np.ones(1), variance_weights(fit.model) @ squares, None)
        design_df = np.minimum(design_df, usual.df)
        effect_df = np.minimum(effect_df, usual.effect_df)
    prior = prior_of(fit, spreads, design_df, pooled_prior_df)
    if prior is None:
        return None
    spreads, df = _shrunk(prior, spreads, design_df)
    # A small group may be noisy in only some columns. Its own prior then has the heavier tail, and so has t.
    by_part = np.sqrt(fit.measured(_squares_by_part)) * fit.effects.residual_norm
    priors = (prior_of(fit, own, own_df) for own, own_df in zip(by_part, part_dfs(fit.model), strict=True))
    df = np.minimum(df, design_df + min((own.df for own in priors if own), default=np.inf))
    return Welch(spreads * fit.effects.contrast_length, df, df, effect_df)


def _squares_by_part(fit: ChunkFit) -> Floats:
    return np.asarray(np.einsum("pi,ik->pk", variance_weights(fit.model), fit.residuals**2))


def _shrunk(prior: Prior, spreads: Floats, df: Array) -> tuple[Floats, Floats]:
    """The posterior standard deviations, and their degrees of freedom."""
    # Gaussian errors are never all zero. Tied values say nothing about the variance, so the prior stands in for them.
    df = np.where(spreads > 0, df, 0)
    weight = df / (prior.df + df)
    posterior = np.hypot(np.sqrt(1 - weight) * prior.spread, np.sqrt(weight) * np.nan_to_num(spreads))
    # An infinite d₀ pools all the columns, and they have only so many degrees of freedom.
    return posterior, np.minimum(prior.df + df, df.sum())


def _of_every_column(fit: ChunkFit) -> Floats:
    """Estimates and residual lengths, also where missing cells leave a column only one of the two."""
    assert fit.observed_rows is not None
    complete = [fit.effects.estimate, fit.effects.residual_norm]
    return np.where(fit.observed_rows.observed.all(axis=0), complete, fit.observed_rows.partial_fit)
