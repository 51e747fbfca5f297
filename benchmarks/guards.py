"""Coverage, width, error and power at a nominal 95%, with and without the guards.

Run: python benchmarks/guards.py [band] [designs] [others] [error] [power] [found] [means] [few]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from populations import FOLDER, LAWS, ROWS, brain_images, groups, low_counts, noise, one_sample, slope, table
from scipy import stats
from timing import print_table

import confregions as cr

RUNS, SIZES = 400, (10, 20, 40, 100)
OPTIONS = {"n_resamples": 499, "workers": 1}
UNEQUAL = {
    "11 against 27, spread × 2": partial(groups, 11, 27, 2),
    "× 4": partial(groups, 11, 27, 4),
    "× 4, in strata": partial(groups, 11, 27, 4, strata=True),
    "Slope, n = 30, spread exp(0.7x)": partial(slope, 30, 0.7),
}
UNEVEN = {
    "Equal spread": partial(groups, 11, 27, 1),
    "× 2 and × ½ by turns": partial(groups, 11, 27, [2, 2, 0.5, 0.5]),
    "The same, 20 against 20": partial(groups, 20, 20, [2, 2, 0.5, 0.5]),
    "× 3 in a tenth": partial(groups, 11, 27, [3, *[1] * 9]),
}


def runs(name, study, count=RUNS):
    rng = np.random.default_rng(0)
    for _ in range(count):
        design, x, spread = study(rng)
        y, spread = noise(name, len(x), rng), spread.reshape(len(x), -1)
        yield y * spread[:, np.arange(y.shape[1]) % spread.shape[1]], design, x, {"rng": rng, **OPTIONS}


def grid(pool, cell, names, studies, corner):
    cells = [[pool.submit(cell, name, study) for study in studies.values()] for name in names]
    print_table(
        [corner, *studies], [[name, *(own.result() for own in row)] for name, row in zip(names, cells, strict=True)]
    )


def by_size(sizes=SIZES):
    return {f"n = {n}": partial(one_sample, n) for n in sizes}


def band_cell(name, study):
    """Exact → guarded coverage, and the median width over the exact band's. For Gaussian noise, the mean and most."""
    hits, ratios = [], []
    for y, design, _, options in runs(name, study):
        options["rng"] = len(hits)
        exact, band = (cr.confidence_band(y, design, moderate=moderate, **options) for moderate in (False, True))
        hits.append([exact.contains(0), band.contains(0)])
        finite = np.isfinite(exact.high) & (exact.high > exact.low)
        ratios.append((band.high - band.low)[finite] / (exact.high - exact.low)[finite])
    ratios = np.concatenate(ratios) if any(map(len, ratios)) else np.full(1, np.nan)
    width = f"{ratios.mean():.2f}, {ratios.max():.2f}" if name.startswith("Gaussian") else f"{np.median(ratios):.2f}"
    return "{:.2f} → {:.2f}".format(*np.mean(hits, axis=0)) + f" ({width})"


def band(pool):
    grid(pool, band_cell, [*ROWS, *LAWS], by_size(), "Population")


def designs(pool):
    names = ["Brain volumes", "EEG trials", "fMRI", "Microarrays", "Single cells", "Exponential, both ways", "Gaussian"]
    grid(pool, band_cell, names, UNEQUAL, "Noise")
    grid(pool, band_cell, names, dict(list(UNEVEN.items())[1:]), "Noise")
    equal = {"11 against 27": partial(groups, 11, 27, 1), "Slope, n = 30": partial(slope, 30, 0)}
    grid(pool, band_cell, ["Gaussian", "Gaussian, 12 orders of units"], by_size([30]) | equal, "Equal spread")


def others_cell(name, study):
    """Coverage of ours, Bonferroni's and the multiplier-t, with their mean widths over Bonferroni's."""
    hits, widths = [], []
    for y, _, _, options in runs(name, study):
        (n, k), band = y.shape, cr.confidence_band(y, **options)
        units = (y - y.mean(axis=0)) / y.std(axis=0) / n
        sine = np.quantile(np.abs(options["rng"].choice([-1.0, 1.0], (499, n)) @ units).max(axis=1), 0.95)
        values = stats.t.isf(0.025 / k, n - 1), np.sqrt(n - 1) * np.tan(np.arcsin(sine))
        halves = np.array([band.high - band.estimate, *np.outer(values, band.plain_standard_error)])
        hits.append((np.abs(band.estimate) <= halves).all(axis=1))
        widths.append(halves.mean(axis=1) / halves[1].mean())
    return "; ".join(map("{:.2f} ({:.2f})".format, np.mean(hits, axis=0), np.median(widths, axis=0)))


def others(pool):
    grid(pool, others_cell, ["Gaussian", "Gaussian, smooth", "Lognormal", "fMRI"], by_size([15, 100]), "Noise")


def error_cell(name, study):
    tests = [cr.multiple_test(y, design, **options) for y, design, _, options in runs(name, study)]
    return "{:.2f} → {:.3f}".format(*np.mean([[t.n_rejected_classical > 0, t.rejected.any()] for t in tests], axis=0))


def error(pool):
    skewed = [name for name in (*LAWS, *ROWS) if not name.startswith("Gaussian") and name not in ("ERP", "Temperature")]
    grid(pool, error_cell, skewed, by_size([10, 30, 100]), "One sample")
    names = ["Gaussian", "Exponential", "Wide lognormal, both ways", "Microarrays", "Single cells", "fMRI"]
    grid(pool, error_cell, names, UNEQUAL, "Noise")
    grid(pool, error_cell, [*names, "EEG trials", "Brain volumes"], UNEVEN, "Noise")


def power_row(label, name, study, effect):
    found = []
    for y, design, x, options in runs(name, study, 60):
        changed = np.arange(y.shape[1]) % 5 == 0
        spread = noise(name, 500, np.random.default_rng(1)).std(axis=0)
        tests = cr.multiple_test(y + effect * np.outer(x, changed * spread), design, **options | {"n_resamples": 1999})
        found.append([(tests.pvalue_classical <= 0.05)[changed].mean(), tests.rejected[changed].mean()])
    classical, guarded = np.mean(found, axis=0)
    return [label, name, effect, f"{classical:.2f}", f"{guarded:.2f}", f"{guarded / classical:.0%}"]


def power(pool):
    thirty = "One sample of 30", partial(one_sample, 30)
    cases = [(*thirty, name, 0.8) for name in ("Gaussian", "Gaussian, 12 orders of units")]
    cases += [(f"{a} against {b}", partial(groups, a, b, 1), "Gaussian", d) for a, b, d in ((11, 27, 1.7), (6, 6, 3.8))]
    cases.append(("11 against 27, and a covariate", partial(groups, 11, 27, 1, covariate=True), "Gaussian", 1.7))
    cases += [("Slope, n = 30", partial(slope, 30, 0), "Gaussian", effect) for effect in (0.9, 1.5)]
    skewed = ("Single cells", "Exponential", "Microarrays", "fMRI")
    cases += [("11 against 27", partial(groups, 11, 27, 1), name, 1.7) for name in skewed]
    cases += [(*thirty, name, 1.2) for name in ("Brain volumes", "EEG trials", "Microarrays", "fMRI", "Exponential")]
    cases += [(*thirty, "Exponential", effect) for effect in (-1.2, -2, -3)]
    rows = [pool.submit(power_row, label, name, study, effect) for label, study, name, effect in cases]
    print_table(["Design", "Noise", "Effect", "Classical", "Guarded", "Kept"], [row.result() for row in rows])


def found(_):
    covariates = pd.read_csv(FOLDER / "emotion-fmri/behavioral.tsv", sep="\t")
    cases = {
        "Golub": (table("golub/expression.csv").T, cr.TwoSample(table("golub/labels.csv")["group"], ("AML", "ALL"))),
        "fMRI": (brain_images(), None),
        "fMRI, with `X_RVLPFC`": (brain_images(), cr.LinearModel("X_RVLPFC", covariates, "X_RVLPFC")),
        "ERP": (ROWS["ERP"](), None),
        "Low counts, 200 changes": low_counts(np.random.default_rng(0)),
        "The same, twice the dispersion": low_counts(np.random.default_rng(0), 0.1),
    }
    rows = []
    for name, (y, design) in cases.items():
        results = [cr.analyze(y, design, rng=seed) for seed in range(10)]
        counts = [[t.n_rejected_classical, t.rejected.sum(), (b.above(0) | b.below(0)).sum()] for b, t in results]
        rows.append([name, *(f"{np.median(own):.0f} ({min(own)} to {max(own)})" for own in zip(*counts, strict=True))])
    print_table(["Data", "Classical test", "Guarded test", "Band"], rows)


def means_cell(name, study):
    """Coverage of the ball in three norms; then the error of three tests on the raw mean."""
    hits = []
    for y, _, _, options in runs(name, study):
        balls = [cr.mean_ball(y, norm=norm, **options).contains(0) for norm in (np.inf, 2, 1)]
        tests = [cr.multiple_test(y, method=method, **options) for method in ("inversion", "hybrid", "uncentred")]
        hits.append([*balls, *(test.rejected.any() for test in tests)])
    return "{:.2f}, {:.2f}, {:.2f}; {:.2f}, {:.2f}, {:.2f}".format(*np.mean(hits, axis=0))


def means(pool):
    names = [name for name in (*ROWS, *LAWS) if not name.startswith("Gaussian") and name != "Lognormal"]
    grid(pool, means_cell, names, by_size([10, 40]), "Population")


def few(_):
    rng, sizes = np.random.default_rng(0), (1, 5, 10, 50, 100, 101)
    values = [
        np.mean([cr.confidence_band(rng.standard_normal((20, k)), rng=rng).critical_value for _ in range(200)])
        for k in sizes
    ]
    ratios = [f"{value / stats.t.isf(0.025 / k, 19):.3f}" for value, k in zip(values, sizes, strict=True)]
    print_table(["Independent coordinates", *sizes], [["Critical value over Bonferroni's", *ratios]])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (band, designs, others, error, power, found, means, few)}
    with ProcessPoolExecutor() as workers:
        for part in sys.argv[1:] or parts:
            parts[part](workers)
