"""The main ratios of speed in one table, from whole default calls. It takes about a minute.

Run: python benchmarks/targets.py [mne] [floor] [nilearn] [guard] [first]

Needs `pip install '.[benchmarks]'`, and 8 GB for MNE.
"""

import os
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from unittest import mock

import numpy as np
from peers import RNG, designs_for, nilearn_call, ours
from scipy import ndimage
from timing import blas_rate, once, print_machine, print_table, seconds

import confregions as cr

CALLS = "Band", "Step-down"


def mne():
    from mne.stats import permutation_t_test

    data = RNG.standard_normal((30, 50_000))
    peer = seconds(partial(permutation_t_test, data, 5000, verbose=False), 2)
    for name, call in zip(CALLS, ours(data, 5000), strict=True):
        yield f"{name}, 30 × 50,000 × 5,000, times as fast as MNE", peer / seconds(call, 15)


def floor():
    white = RNG.standard_normal((60, 100_000))
    least = 2 * white.size * 9999 / blas_rate()
    table, designs = designs_for(60)
    table[["x", "sex"]] = np.column_stack([RNG.standard_normal(60), RNG.integers(0, 2, 60)])
    slope = cr.LinearModel("x + age + sex", table, "x")
    for design_name, design in ("two groups", designs["two samples, default"]), ("a slope with two covariates", slope):
        for kind, data in ("", white), (" of smooth noise", ndimage.gaussian_filter1d(white, 15)):
            for name, call in zip(CALLS, ours(data, 9999, design), strict=True):
                yield f"{name}, {design_name}, 60 × 100,000{kind}, share of the BLAS floor", seconds(call, 3) / least


def nilearn():
    data = RNG.standard_normal((60, 10_000))
    table, designs = designs_for(60)
    for name, design, confounds in (
        ("two groups, pooled", designs["two samples, pooled"], None),
        ("a linear model", designs["linear model, default"], table[["age"]].to_numpy()),
    ):
        peer = seconds(nilearn_call(table[["group"]].to_numpy(), data, 9999, confounds), 1)  # once its workers are up
        own = seconds(ours(data, 9999, design)[1])
        yield f"Step-down, {name}, 60 × 10,000, times as fast as nilearn", peer / own


def guard():
    skewed = RNG.exponential(size=(30, 50_000)) - 1
    calls = [*ours(skewed, 9999), partial(cr.cluster_test, skewed, method="mass", rng=0)]
    for name, call in zip((*CALLS, "Cluster mass"), calls, strict=True):
        guarded = seconds(call)
        with mock.patch("confregions.statistics.check.Verdict.fails", False):
            yield f"{name}, 30 × 50,000 skewed, with the guard over without it", guarded / seconds(call)


def first():
    script = "import confregions, numpy; confregions.confidence_band(numpy.random.rand(30, 200_000) - 0.5)"
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        band = partial(subprocess.run, [sys.executable, "-c", script], env=environment, check=True)
        yield "A first large band, seconds more than a warm one", once(band) - seconds(band, 1)


if __name__ == "__main__":
    print_machine()
    warnings.simplefilter("ignore")  # the peers' notices
    parts = {part.__name__: part for part in (mne, floor, nilearn, guard, first)}
    rows = [[name, f"{ratio:.3g}"] for part in sys.argv[1:] or parts for name, ratio in parts[part]()]
    print_table(["Work", "Measured"], rows)
