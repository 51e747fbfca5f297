"""Error, coverage, width and power at a nominal 95%, of the classical results and of the defaults.

Run: python benchmarks/guards.py [level] [spread] [others] [power] [found] [means] [few]
"""

import itertools
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from populations import FOLDER, LAWS, ROWS, brain_images, erp, groups, low_counts, noise, one_sample, slope, table
from scipy import stats
from timing import print_table

import confregions as cr

RUNS, SIZES = 400, (10, 20, 40, 100)
OPTIONS = {"n_resamples": 499, "workers": 1}
ARROW = "{:.2f} → {:.3f}"
UNEQUAL = {
    "Spread × 2": lambda n: partial(groups, 3 * n // 10, 7 * n // 10, 2),
    "× 3 in a tenth": lambda n: partial(groups, 3 * n // 10, 7 * n // 10, [3, *[1] * 9]),
    "Spread × 1.2": lambda n: partial(groups, 3 * n // 10, 7 * n // 10, 1.2),
    "Slope, spread exp(x/2)": lambda n: partial(slope, n, 0.5),
    "Slope, spread exp(x/10)": lambda n: partial(slope, n, 0.1),
}


def runs(name, study, count=RUNS):
    rng = np.random.default_rng(0)
    for _ in range(count):
        design, x, spread = study(rng)
        y, spread = noise(name, len(x), rng), spread.reshape(len(x), -1)
        yield y * spread[:, np.arange(y.shape[1]) % spread.shape[1]], design, x, {"rng": rng, **OPTIONS}


def grid(pool, cell, names, studies):
    """The results of `cell`, shaped (name, study, number)."""
    futures = [[pool.submit(cell, name, study) for study in studies.values()] for name in names]
    return np.array([[own.result() for own in row] for row in futures])


def print_cells(title, names, studies, cells, form):
    rows = [[name, *(form.format(*own) for own in row)] for name, row in zip(names, cells, strict=True)]
    print_table([title, *studies], rows)


def print_rows(header, names, studies, cells):
    """With a row for each name and study, and a column for each number."""
    labels = itertools.product(names, studies)
    rows = zip(labels, cells.reshape(len(names) * len(studies), -1), strict=True)
    print_table(header, [[", ".join(label), *map("{:.2f}".format, row)] for label, row in rows])


def by_size(sizes=SIZES, study=lambda n: partial(one_sample, n)):
    return {f"n = {n}": study(n) for n in sizes}


def level_cell(name, study):
    """The tests' error and the band's coverage, classical → default; and the median ratio of the bands' widths."""
    rows, ratios = [], []
    for y, design, _, options in runs(name, study):
        options["rng"] = len(rows)
        band, tests = cr.analyze(y, design, **options)
        exact = cr.confidence_band(y, design, moderate=False, **options)
        rows.append([tests.n_rejected_classical > 0, tests.rejected.any(), exact.contains(0), band.contains(0)])
        finite = np.isfinite(exact.high) & (exact.high > exact.low)
        ratios.append((band.high - band.low)[finite] / (exact.high - exact.low)[finite])
    return *np.mean(rows, axis=0), np.median(np.concatenate(ratios))


def level(pool):
    names = [*ROWS, *LAWS]
    cells = grid(pool, level_cell, names, by_size())
    for title, form in ("Error", ARROW), ("Coverage", "{2:.2f} → {3:.3f}"), ("Width", "{4:.2f}"):
        print_cells(title, names, by_size(), cells, form)


def spread_cell(name, study):
    """The tests' error, classical → default, and the default band's coverage."""
    results = (cr.analyze(y, design, **options) for y, design, _, options in runs(name, study))
    rows = [[tests.n_rejected_classical > 0, tests.rejected.any(), band.contains(0)] for band, tests in results]
    return np.mean(rows, axis=0)


def spread(pool):
    names = [*ROWS, "Gaussian", "Student's t₃", "Exponential", "Lognormal", "Zero-inflated"]
    lowest = []
    for title, study in UNEQUAL.items():
        cells = grid(pool, spread_cell, names, by_size(study=study))
        print_cells(title, names, by_size(), cells, ARROW)
        lowest.append(cells.min(axis=0))
    print_cells("Lowest coverage", UNEQUAL, by_size(), lowest, "{2:.3f}")


def others_cell(name, study):
    """Coverage of ours, Bonferroni's and the multiplier-t, with their mean widths over Bonferroni's."""
    hits, widths = [], []
    for y, _, _, options in runs(name, study):
        (n, k), band = y.shape, cr.confidence_band(y, **options)
        units = (y - y.mean(axis=0)) / y.std(axis=0) / n
        sine = np.quantile(np.abs(options["rng"].choice([-1.0, 1.0], (499, n)) @ units).max(axis=1), 0.95)
        values = stats.t.isf(0.025 / k, n - 1), np.sqrt(n - 1) * np.tan(np.arcsin(sine))
        halves = np.array([(band.high - band.low) / 2, *np.outer(values, band.plain_standard_error)])
        hits.append([band.contains(0), *(np.abs(band.estimate) <= halves[1:]).all(axis=1)])
        widths.append(halves.mean(axis=1) / halves[1].mean())
    return *np.mean(hits, axis=0), *np.median(widths, axis=0)[::2]


def others(pool):
    names, sizes = ["Gaussian", "Gaussian, smooth", "Lognormal", "Brain volumes"], by_size([15, 100])
    header = ["Noise", "Coverage: ours", "Bonferroni", "Multiplier t", "Width: ours", "Multiplier t"]
    print_rows(header, names, sizes, grid(pool, others_cell, names, sizes))


def power_row(label, name, study, effect):
    found = []
    for y, design, x, options in runs(name, study, 60):
        changed = np.arange(y.shape[1]) % 5 == 0
        spread = noise(name, 500, np.random.default_rng(1)).std(axis=0)
        tests = cr.multiple_test(y + effect * np.outer(x, changed * spread), design, **options | {"n_resamples": 1999})
        found.append([(tests.pvalue_classical <= 0.05)[changed].mean(), tests.rejected[changed].mean()])
    classical, default = np.mean(found, axis=0)
    return [label, name, effect, f"{classical:.2f}", f"{default:.2f}", f"{default / classical:.0%}"]


def power(pool):
    thirty = "One sample of 30", partial(one_sample, 30)
    gaussian = "Gaussian", "Gaussian, spreads exp(z)", "Gaussian, 12 orders of units"
    cases = [(*thirty, name, 0.8) for name in (*gaussian, "Student's t₃", "Exponential")]
    cases += [(*thirty, "Exponential", -1.2), (*thirty, "Brain volumes", 0.6), (*thirty, "Blood cells", 0.8)]
    cases += [(f"{a} against {b}", partial(groups, a, b, 1), "Gaussian", d) for a, b, d in ((11, 27, 1.7), (6, 6, 3.8))]
    cases.append(("11 against 27, and a covariate", partial(groups, 11, 27, 1, covariate=True), "Gaussian", 1.7))
    cases.append(("Slope, n = 30", partial(slope, 30, 0), "Gaussian", 0.9))
    skewed = "Exponential", "Blood cells", "Sparse counts"
    cases += [("11 against 27", partial(groups, 11, 27, 1), name, 1.7) for name in skewed]
    rows = [pool.submit(power_row, label, name, study, effect) for label, study, name, effect in cases]
    print_table(["Design", "Noise", "Effect", "Classical", "Default", "Ratio"], [row.result() for row in rows])


def found(_):
    covariates = pd.read_csv(FOLDER / "emotion-fmri/behavioral.tsv", sep="\t")
    cases = {
        "Golub": (table("golub/expression.csv").T, cr.TwoSample(table("golub/labels.csv")["group"], ("AML", "ALL"))),
        "fMRI": (brain_images(), None),
        "fMRI, with `X_RVLPFC`": (brain_images(), cr.LinearModel("X_RVLPFC", covariates, "X_RVLPFC")),
        "ERP": (erp(), None),
        "Low counts, 200 changes": low_counts(np.random.default_rng(0)),
        "The same, twice the dispersion": low_counts(np.random.default_rng(0), 0.1),
    }
    rows = []
    for name, (y, design) in cases.items():
        results = [cr.analyze(y, design, rng=seed) for seed in range(10)]
        exact = [cr.confidence_band(y, design, rng=seed, moderate=False) for seed in range(10)]
        counts = [
            [
                tests.n_rejected_classical,
                tests.rejected.sum(),
                *((b.above(0) | b.below(0)).sum() for b in (plain, band)),
            ]
            for (band, tests), plain in zip(results, exact, strict=True)
        ]
        rows.append([name, *(f"{np.median(own):.0f} ({min(own)} to {max(own)})" for own in zip(*counts, strict=True))])
    print_table(["Data", "Classical test", "Default test", "Classical band", "Default band"], rows)


def means_cell(name, study):
    """Coverage of the ball in three norms; then the error of three tests on the raw mean."""
    hits = []
    for y, _, _, options in runs(name, study):
        balls = [cr.mean_ball(y, norm=norm, **options).contains(0) for norm in (np.inf, 2, 1)]
        tests = [cr.multiple_test(y, method=method, **options) for method in ("inversion", "hybrid", "uncentred")]
        hits.append([*balls, *(test.rejected.any() for test in tests)])
    return np.mean(hits, axis=0)


def means(pool):
    names = [*ROWS, "Exponential", "Wide lognormal, both ways", "Zero-inflated", "Wide lognormal, K = 1"]
    header = ["Population", "Coverage: ℓ∞", "ℓ2", "ℓ1", "Error: inversion", "Hybrid", "Uncentred"]
    print_rows(header, names, by_size([10, 40]), grid(pool, means_cell, names, by_size([10, 40])))


def few(_):
    rng, sizes = np.random.default_rng(0), (1, 5, 10, 50, 100, 101)
    values = [
        np.mean(
            [
                cr.confidence_band(rng.standard_normal((20, k)), rng=rng, moderate=False).critical_value
                for _ in range(200)
            ]
        )
        for k in sizes
    ]
    ratios = [f"{value / stats.t.isf(0.025 / k, 19):.3f}" for value, k in zip(values, sizes, strict=True)]
    print_table(["Independent coordinates", *sizes], [["Critical value over Bonferroni's", *ratios]])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (level, spread, others, power, found, means, few)}
    with ProcessPoolExecutor() as workers:
        for part in sys.argv[1:] or parts:
            parts[part](workers)
