"""Coverage of the band for Cohen's d, and its width beside the exact Bonferroni band's.

python benchmarks/effect_size.py [RUNS] [WORD ...]

The words choose rows of the table, such as "smooth" or "t5".
"""

import sys
from functools import cache

import numpy as np
import pandas as pd
from populations import FOLDER
from scipy import ndimage, optimize, special, stats
from timing import print_table

import confregions as cr

FIELDS = {"smooth": (200, 5), "rough": (200, 0), "few": (3, 0)}  # coordinates, and the smoothing kernel's σ
FIELDS["thickness"] = 148, 0
THICKNESS = FOLDER / "populations" / "brain_thickness.csv.gz"
LAWS = {
    "Gaussian": stats.norm(),
    "t5": stats.t(5),
    "t5 rows": None,  # each sample is a Gaussian field times its own scale
    "Laplace": stats.laplace(),
    "gamma(4)": stats.gamma(4),
    "exponential": stats.expon(),
}
SIZES = {"0": 0.0, "0.5": 0.5, "1": 1.0, "2": 2.0, "-1": -1.0, "-1 to 1": None}
SCORES = np.linspace(-7, 7, 1401)


@cache
def quantiles(law):
    frozen = LAWS[law]
    return (frozen.ppf(special.ndtr(SCORES)) - frozen.mean()) / frozen.std()


@cache
def people():
    return stats.zscore(pd.read_csv(THICKNESS, index_col=0).to_numpy())


def errors(rng, n, field, law):
    """Of mean 0 and variance 1. The law is that of each coordinate after smoothing."""
    if field == "thickness":
        return rng.choice(people(), n)
    size, width = FIELDS[field]
    values = rng.standard_normal((n, size))
    if width:
        kernel = ndimage.gaussian_filter1d(np.eye(1, size)[0], width, mode="wrap")
        values = ndimage.gaussian_filter1d(values, width, mode="wrap") / np.linalg.norm(kernel)
    if LAWS[law] is None:
        return values / np.sqrt(rng.chisquare(5, (n, 1)) / 3)
    return np.interp(values, SCORES, quantiles(law))


@cache
def exact_lower_bounds(df, size):
    """Bonferroni's, for the noncentrality, on a grid of t."""
    grid = np.sinh(np.linspace(-4.5, 4.5, 91))

    def bound(t):
        reach = 8 * np.sqrt(1 + t * t / df)
        return optimize.brentq(lambda value: stats.nct.sf(t, df, value) - 0.025 / size, t - reach, t)

    return grid, np.array([bound(t) for t in grid])


def measure(runs, design, n, field, law, size):
    rng = np.random.default_rng(1)
    count = FIELDS[field][0]
    d = np.linspace(-1, 1, count) if SIZES[size] is None else np.full(count, SIZES[size])
    is_one = design == "one sample"
    group = np.ones(n) if is_one else 1.0 * (np.arange(n) < n // 3)
    unit = n**-0.5 if is_one else np.sqrt(1 / group.sum() + 1 / (n - group.sum()))
    of_study = None if is_one else cr.TwoSample(group)
    if design == "slope":  # of a covariate with a long tail
        group = stats.zscore(np.exp(stats.norm.ppf((np.arange(n) + 0.5) / n)))
        unit = n**-0.5
        of_study = cr.LinearModel("x", {"x": group}, "x")
    scales = np.where(group, 2.0 if design == "spread × 2" else 1.0, 1.0)
    scales /= np.sqrt((scales @ scales - 2.0**2 - 1) / (n - 2)) if design == "spread × 2" else 1  # pooled to 1
    table = exact_lower_bounds(n - 1 if is_one else n - 2, count)
    rows = []
    for seed in range(runs):
        y = errors(rng, n, field, law) * scales[:, None] + np.outer(group, d)
        band = cr.effect_size_band(y, of_study, n_resamples=999, rng=seed, workers=1)
        t = band.estimate / unit
        low = np.interp(t, *table) * unit
        high = -np.interp(-t, *table) * unit
        width = np.median(band.high - band.low) / np.median(high - low)
        rows.append([band.contains(d), ((low <= d) & (d <= high)).all(), width])
    return np.mean(rows, axis=0)


def cases():
    three = "Gaussian", "t5", "exponential"
    rows = [("one sample", 15, "smooth", law) for law in LAWS]
    rows += [
        ("one sample", n, field, law) for n, field in ((15, "rough"), (15, "few"), (40, "smooth")) for law in three
    ]
    rows += [(design, 30, "smooth", law) for design in ("two groups", "spread × 2", "slope") for law in three]
    rows += [("one sample", 30, "thickness", "real")] * THICKNESS.exists()
    return rows


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 400
    coverages = []
    widths = []
    for case in cases():
        if set(sys.argv[2:]) <= set(map(str, case)):
            ours, bonferroni, width = np.transpose([measure(runs, *case, size) for size in SIZES])
            coverages.append([*case, *(f"{share:.3f}" for share in ours), f"{bonferroni.min():.2f}"])
            widths.append([*case, *(f"{ratio:.2f}" for ratio in width)])
    header = ["Design", "n", "Field", "Law", *(f"d = {size}" for size in SIZES)]
    print("Coverage")
    print_table([*header, "Bonferroni's, at worst"], coverages)
    print("Median width, over that of Bonferroni's band")
    print_table(header, widths)
