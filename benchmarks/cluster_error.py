"""The error and the power of clusters and discovery bounds, with and without the guard; and the choice of template.

Run: python benchmarks/cluster_error.py [simulated] [real] [templates]

The last two need the real data sets, as populations.py says.
"""

import sys

import nibabel
import numpy as np
import pandas as pd
from populations import FOLDER, brain_images, erp, table
from scipy import special
from timing import print_table

import confregions as cr

RUNS, SHAPE = 200, (32, 32)
PATCH = np.zeros(SHAPE, bool)
PATCH[:12, :12] = True
SMALL_GROUP, COVARIATE = np.arange(38) < 11, special.ndtri((np.arange(30) + 0.5) / 30)


def fields(n, rng):
    return cr.torus_fields(n, SHAPE, width=2.5, rng=rng)


def lognormal(z):
    return (np.exp(z) - np.exp(0.5)) / np.sqrt(np.e * (np.e - 1))


def by_row(values):
    return np.reshape(values, (-1, 1, 1))


GROUPS, SLOPE = cr.TwoSample(SMALL_GROUP), cr.LinearModel("x", pd.DataFrame({"x": COVARIATE}), "x")
# The errors, the design, and each row's share of an effect.
CASES = {
    "Gaussian, n = 30": (lambda rng: fields(30, rng), None, np.full(30, 0.7)),
    "Lognormal, n = 30": (lambda rng: lognormal(fields(30, rng)), None, np.full(30, 0.7)),
    "Lognormal, a negative effect": (lambda rng: lognormal(fields(30, rng)), None, np.full(30, -0.7)),
    "Student's t₃, n = 30": (
        lambda rng: fields(30, rng) / by_row(np.sqrt(rng.chisquare(3, 30))),
        None,
        np.full(30, 0.7),
    ),
    "11 against 27": (lambda rng: fields(38, rng), GROUPS, 1.4 * SMALL_GROUP),
    "The 11 with 3 times the spread": (
        lambda rng: fields(38, rng) * by_row(1 + 2 * SMALL_GROUP),
        GROUPS,
        3.8 * SMALL_GROUP,
    ),
    "A covariate x, n = 30": (lambda rng: fields(30, rng), SLOPE, 0.7 * COVARIATE),
    "Spread exp(0.7x)": (lambda rng: fields(30, rng) * by_row(np.exp(0.7 * COVARIATE)), SLOPE, 1.7 * COVARIATE),
}


def found(y, design, where, seed):
    """How many of the coordinates `where` each method finds: without the guard, and with it."""
    options = {"n_resamples": 199, "rng": seed, "workers": 1}
    tests = [cr.cluster_test(y, design, method=method, **options) for method in ("tfce", "mass", "extent")]
    bounds = cr.discovery_bounds(y, design, **options)
    counts = [[(p[where] <= 0.05).sum() for p in (own.pvalue_classical, own.pvalue)] for own in tests]
    return [*counts, [own.true_discoveries(where) for own in (bounds.classical, bounds)]]


def simulated():
    errors, powers, everywhere = [], [], np.ones(SHAPE, bool)
    for case, (name, (noise, design, effect)) in enumerate(CASES.items()):
        rng = np.random.default_rng(case)
        shifted = [found(noise(rng) + by_row(effect) * PATCH, design, PATCH, run) for run in range(RUNS // 8)]
        powers.append([name, *("{:.2f} → {:.2f}".format(*own) for own in np.mean(shifted, axis=0) / PATCH.sum())])
        if effect.sum() > -1:  # a negative effect has the same errors as a positive one
            wrong = np.mean([np.array(found(noise(rng), design, everywhere, run)) > 0 for run in range(RUNS)], axis=0)
            errors.append([name, *("{:.3f} → {:.3f}".format(*own) for own in wrong)])
    for title, rows in (("Error", errors), ("Power", powers)):
        print_table([title, "TFCE", "Mass", "Extent", "Bounds"], rows)


def real_sets():
    """Name, data, design, mask, and the covariate that the design tests."""
    mask = nibabel.load(FOLDER / "emotion-fmri/mask.nii.gz").get_fdata() > 0
    maps, scores = np.zeros((30, *mask.shape)), pd.read_csv(FOLDER / "emotion-fmri/behavioral.tsv", sep="\t")
    maps[:, mask] = brain_images()
    yield "fMRI contrasts", maps, None, mask, None
    yield "The same, on a covariate", maps, cr.LinearModel("X_RVLPFC", scores, "X_RVLPFC"), mask, scores["X_RVLPFC"]
    yield "ERP curves", erp().to_numpy(), None, None, None


def real():
    rows = []
    for name, y, design, mask, _ in real_sets():
        single = cr.multiple_test(y if mask is None else y[:, mask], design, rng=0)
        tests = [cr.cluster_test(y, design, method=own, mask=mask, rng=0) for own in ("tfce", "mass", "extent")]
        bounds = cr.discovery_bounds(y, design, mask=mask, rng=0)
        counts = [(own.n_rejected_classical, own.rejected.sum()) for own in (single, *tests)]
        counts.append([own.true_discoveries(tests[1].rejected) for own in (bounds.classical, bounds)])
        rows.append([name, *("{:,} → {:,}".format(*own) for own in counts)])
    print_table(["Coordinates found", "Step-down", "TFCE", "Mass", "Extent", "Real in those of mass"], rows)


def sizes(pvalues, thresholds):
    """The largest sets with false shares of 0 and 10%, and the bound on all coordinates."""
    ranks, count = np.searchsorted(thresholds, np.sort(pvalues), "right"), np.arange(1, len(pvalues) + 1)
    bound = np.maximum.accumulate(np.where(ranks < len(thresholds), count - ranks, 0).clip(0))
    return *((count * (count - bound <= share * count)).max() for share in (0, 0.1)), bound[-1]


def learned(y, covariate, pvalues_of, k_max, count=2000):
    """Notip's template: the quantile curves of a second set of resamples. The highest that keeps the level is taken."""
    rng, n = np.random.default_rng(0), len(y)
    draws = rng.choice([-1.0, 1.0], (2 * count, n)) if covariate is None else rng.standard_normal((2 * count, n))
    if covariate is not None:
        draws = rng.permuted(np.tile(covariate, (2 * count, 1)), axis=1) if covariate.dtype == bool else draws
    top = np.vstack([np.partition(pvalues_of(own), k_max - 1)[:, :k_max] for own in np.split(draws * 1.0, 40)])
    top.sort(axis=1)
    curves = np.sort(top[count:], axis=0)
    return next(curve for curve in curves[count // 10 :: -1] if (top[:count] < curve).any(axis=1).mean() <= 0.05)


def templates():
    genes, labels = table("golub/expression.csv"), table("golub/labels.csv")
    aml, smooth = (labels["group"] == "AML").to_numpy(), cr.torus_fields(30, (36, 36, 36), width=1.8, rng=0)
    smooth[:, :12, :12, :12] += 0.8
    more = [("Microarrays, pooled t", genes.to_numpy().T, cr.TwoSample(aml, equal_var=True), None, aml)]
    rows = []
    for name, y, design, mask, covariate in [
        *real_sets(),
        *more,
        ("Smooth Gaussian volumes", smooth, None, None, None),
    ]:
        y = y.reshape(len(y), -1) if mask is None else y[:, mask]
        ours = [cr.discovery_bounds(y, design, template=own, rng=0).classical for own in ("elbow", "linear", "shifted")]
        cells = [(own.largest_set(0).sum(), own.largest_set(0.1).sum(), own.n_real) for own in ours]
        covariate = None if covariate is None else np.asarray(covariate)
        df, columns = len(y) - 1 - (covariate is not None), y if covariate is None else y - y.mean(axis=0)
        columns, grid = columns / np.linalg.norm(columns, axis=0), np.linspace(0, 0.9999, 20_001)
        tails = 2 * special.stdtr(df, -grid * np.sqrt(df / (1 - grid**2)))

        def pvalues_of(weights, columns=columns, tails=tails, centred=covariate is not None):
            weights = weights - centred * weights.mean(axis=1, keepdims=True)
            correlations = np.abs(weights @ columns) / np.linalg.norm(weights, axis=1, keepdims=True)
            return tails[np.rint(correlations * 20_000 / 0.9999).astype(int).clip(0, 20_000)]

        pvalues = 2 * special.stdtr(df, -np.abs(ours[0].statistic))
        cells.append(sizes(pvalues, learned(y, covariate, pvalues_of, len(ours[0].template.shape))))
        cells.append(sizes(pvalues, 0.05 * np.arange(1, len(pvalues) + 1) / len(pvalues)))
        rows.append((name, cells))
    for i, title in enumerate(["Largest set, none false", "Largest set, 10% false", "Real among all"]):
        header = [title, "Elbow", "Linear", "Shifted", "Learned", "Parametric Simes"]
        print_table(header, [[name, *(f"{own[i]:,}" for own in cells)] for name, cells in rows])


if __name__ == "__main__":
    parts = {"simulated": simulated, "real": real, "templates": templates}
    for part in sys.argv[1:] or parts:
        parts[part]()
