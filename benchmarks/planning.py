"""Forecasts from a pilot, beside simulated studies that go through the default analysis.

python benchmarks/planning.py [STUDIES] [WORD ...]
python benchmarks/planning.py speed

The words choose rows of the table, such as "smooth". The effect is at every 25th coordinate, and its size at each n
gives a power near a half, where an error in the threshold counts most.
"""

import sys
import time

import numpy as np
import pandas as pd
from populations import FOLDER
from scipy import ndimage
from timing import print_table

import confregions as cr

THICKNESS = FOLDER / "populations" / "brain_thickness.csv.gz"
SIZES = (10, 20, 60, 200)
PILOTS = 40
IN_TWO_GROUPS = "independent", "unequal spreads", "smooth image", "t5", "smooth curve"
MANY = "independent", "unequal spreads", "smooth image", "t5", "gamma(4)"  # tests; the others need more studies


def smooth(rng, n, shape, width):
    kernel = ndimage.gaussian_filter(np.eye(1, np.prod(shape)).reshape(shape), width, mode="wrap")
    noise = ndimage.gaussian_filter(rng.standard_normal((n, *shape)), (0, *[width] * len(shape)), mode="wrap")
    return noise.reshape(n, -1) / np.linalg.norm(kernel)


def people():
    table = pd.read_csv(THICKNESS, index_col=0).to_numpy()
    return lambda rng, n: (table - table.mean(axis=0))[rng.choice(len(table), n)]


SPREADS = np.exp(0.5 * np.random.default_rng(0).standard_normal(1000))
NOISES = {
    "independent": lambda rng, n: rng.standard_normal((n, 2000)),
    "unequal spreads": lambda rng, n: rng.standard_normal((n, 1000)) * SPREADS,
    "smooth curve": lambda rng, n: smooth(rng, n, (500,), 10),
    "smooth image": lambda rng, n: smooth(rng, n, (50, 50), 2),
    "common factor": lambda rng, n: (rng.standard_normal((n, 1000)) + rng.standard_normal((n, 1))) / 2**0.5,
    "forty": lambda rng, n: rng.standard_normal((n, 40)),
    "five": lambda rng, n: rng.standard_normal((n, 5)),
    "t5": lambda rng, n: rng.standard_t(5, (n, 1000)) * 0.6**0.5,
    "gamma(4)": lambda rng, n: (rng.gamma(4, size=(n, 1000)) - 4) / 2,
} | ({"thickness": people()} if THICKNESS.exists() else {})


def measure(studies, design, pilot_size, name):
    """For each n, the mean forecast over the studies' mean: for the half-width, and for the power."""
    rng = np.random.default_rng(1)
    noise = NOISES[name]

    def design_of(n):
        group = 1.0 * (np.arange(n) % 2 if design == "two groups" else np.ones(n))
        return group, cr.TwoSample(group) if design == "two groups" else None

    pilots = [noise(rng, pilot_size) for _ in range(PILOTS)]
    where = np.arange(pilots[0].shape[1]) % 25 == 0
    for n in SIZES:
        group, of_study = design_of(n)
        test = cr.confidence_band(noise(rng, n), of_study, n_resamples=999, rng=0)
        effect = where * 0.95 * np.median(test.high - test.low) / 2
        plans = [cr.plan_study(y, design_of(pilot_size)[1], n=n, effect=effect, n_resamples=999, rng=0) for y in pilots]
        found = []
        for seed in range(studies * (1 if name in MANY else 8)):
            y = noise(rng, n) + np.outer(group, effect)
            band, tests = cr.analyze(y, of_study, n_resamples=999, rng=seed, workers=1)
            found.append([np.median(band.high - band.low) / 2, tests.rejected[where].mean()])
        yield pd.concat(plans).mean().to_numpy(), np.mean(found, axis=0)


def speed():
    """CPU seconds for 30 maps of 75,000 voxels, once the kernels are loaded."""
    y = smooth(np.random.default_rng(0), 30, (50, 50, 30), 1.5)
    calls = {
        "analyze": lambda: cr.analyze(y, rng=0, workers=1),
        "effect_size_band": lambda: cr.effect_size_band(y, rng=0, workers=1),
        "plan_study, five sizes": lambda: cr.plan_study(y, effect=0.5, rng=0, workers=1),
    }
    for name, call in calls.items():
        call()
        start = time.process_time()
        call()
        print(f"{name}: {time.process_time() - start:.2f}")


def table():
    studies = int(sys.argv[1]) if sys.argv[1:] else 40
    widths = []
    powers = []
    for design, pilot_size in ("one sample", 15), ("two groups", 16):
        for name in NOISES if design == "one sample" else IN_TWO_GROUPS:
            if set(sys.argv[2:]) <= {*design.split(), *name.split()}:
                results = list(measure(studies, design, pilot_size, name))
                widths.append([design, name, *(f"{ours[0] / true[0]:.2f}" for ours, true in results)])
                powers.append([design, name, *(f"{ours[1]:.2f} / {true[1]:.2f}" for ours, true in results)])
    header = ["Design", "Noise", *(f"n = {n}" for n in SIZES)]
    print("Forecast half-width, over the simulated one")
    print_table(header, widths)
    print("Forecast power / simulated power")
    print_table(header, powers)


if __name__ == "__main__":
    speed() if sys.argv[1:] == ["speed"] else table()
