"""Noise with a known mean of zero, real and simulated, and the designs that it is put in.

The real sets, named in docs/evidence.md, are not part of this project. CONFREGIONS_DATA names their folder.
"""

import functools
import os
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage

import confregions as cr

FOLDER = Path(os.environ.get("CONFREGIONS_DATA", Path(__file__).parents[2] / "shared" / "data"))
K = 500


def table(name):
    return pd.read_csv(FOLDER / name, index_col=0)


@functools.cache
def brain_images():
    import nibabel

    mask = nibabel.load(FOLDER / "emotion-fmri/mask.nii.gz").get_fdata() > 0
    return np.array([nibabel.load(path).get_fdata()[mask] for path in sorted(FOLDER.glob("emotion-fmri/sub-*"))])


def sparse_counts():
    """Simulated: log(1 + count / depth) for 3,000 cells, 82% zeros."""
    rng = np.random.default_rng(1)
    depth = rng.lognormal(0, 0.4, (3000, 1))
    return np.log1p(rng.poisson(depth * rng.lognormal(-2.5, 1.8, K) * rng.gamma(2, 0.5, (3000, K))) / depth)


def erp():
    return table("erp/visibility_166ms.csv") - table("erp/visibility_16ms.csv")


# A few dozen rows are no population: drawn from 30 rows of symmetric t₃ noise, even the exact band covers in 44%.
ROWS = {
    "Brain volumes": lambda: table("populations/brain_volumes.csv.gz"),
    "Cortical thickness": lambda: table("populations/brain_thickness.csv.gz"),
    "Blood cells": lambda: np.load(FOLDER / "pbmc/cells.npz")["expression"],
    "Sparse counts": sparse_counts,
}
_SHAPES = np.resize([0.1, 0.2, 0.1, 0.3, 0.5, 0.8, 1.2, 2.5], K)
_UNEVEN = np.random.default_rng(2).lognormal(0, 0.7, K)
_BOTH_WAYS = np.resize([1, -1], K) * _UNEVEN
_SPREADS = np.random.default_rng(3).lognormal(0, 1, K)
_TAPS = np.exp(-((np.arange(-60, 61) / 20) ** 2))
LAWS = {
    "Gaussian": lambda rng, n: rng.standard_normal((n, K)),
    "Gaussian, smooth": lambda rng, n: ndimage.convolve1d(rng.standard_normal((n, K)), _TAPS, mode="wrap"),
    "Gaussian, spreads exp(z)": lambda rng, n: rng.standard_normal((n, K)) * _SPREADS,
    "Gaussian, 12 orders of units": lambda rng, n: rng.standard_normal((n, K)) * np.logspace(-6, 6, K),
    "Student's t₃": lambda rng, n: rng.standard_t(3, (n, K)),
    "Exponential": lambda rng, n: rng.standard_exponential((n, K)) - 1,
    "Lognormal": lambda rng, n: rng.lognormal(0, 0.5, (n, K)) - np.exp(1 / 8),
    "Wide lognormal, both ways": lambda rng, n: (rng.lognormal(0, 1, (n, K)) - np.exp(0.5)) * _BOTH_WAYS,
    "Zero-inflated": lambda rng, n: (rng.random((n, K)) < 0.3) * rng.standard_exponential((n, K)) - 0.3,
    "Mixed skews and units": lambda rng, n: (
        (rng.lognormal(0, _SHAPES, (n, K)) - np.exp(_SHAPES**2 / 2)) * np.logspace(-6, 6, K)
    ),
    "Exponential, K = 5": lambda rng, n: rng.standard_exponential((n, 5)) - 1,
    "Wide lognormal, K = 1": lambda rng, n: rng.lognormal(0, 1, (n, 1)) - np.exp(0.5),
}


@functools.cache
def _centred(name):
    rows = np.asarray(ROWS[name](), float)
    return rows - rows.mean(axis=0)


def noise(name, n, rng):
    """n rows of a law, or drawn with replacement from a population."""
    return LAWS[name](rng, n) if name in LAWS else _centred(name)[rng.integers(len(_centred(name)), size=n)]


# Each of these gives a design, the regressor of its effect, and each row's spread, or a cycle of them for its columns.
def one_sample(n, rng):
    return None, np.ones(n), np.ones(n)


def groups(small, large, spread, rng, covariate=False):
    first = np.arange(small + large) < small
    design = cr.TwoSample(first)
    if covariate:
        design = cr.LinearModel("g + age", {"g": first * 1.0, "age": rng.normal(first / 2)}, "g")
    return design, first * 1.0, np.where(first[:, None], spread, 1.0)


def slope(n, growth, rng):
    x = rng.standard_normal(n)
    return cr.LinearModel("x", {"x": x}, "x"), x, np.exp(growth * x)


def low_counts(rng, dispersion=0.05):
    """log₂(count + 1) of 20,000 genes, 6 against 6. The first 200, of mean count 20 or more, change eightfold."""
    means = rng.lognormal(2.3, 2.5, 20_000)
    means[:200] = rng.choice(means[means >= 20], 200)
    first = np.arange(12) < 6
    means = means * np.where(first[:, None] & (np.arange(20_000) < 200), 8, 1)
    return np.log2(1 + rng.poisson(means * rng.gamma(1 / dispersion, dispersion, means.shape))), cr.TwoSample(first)
