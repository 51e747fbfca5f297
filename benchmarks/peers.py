"""Whole warm calls beside MNE, nilearn, multtest and the BLAS floor, in one run.

Run: python benchmarks/peers.py [mne] [floor] [multtest]

Needs `pip install '.[benchmarks]'`, 8 GB for MNE, and R with multtest (Debian: r-bioc-multtest).
"""

import io
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from timing import blas_rate, extra_megabytes, once, print_machine, print_table, seconds

import confregions as cr

RNG = np.random.default_rng(0)


def ours(data, count, design=None):
    options = {"n_resamples": count, "rng": 0}
    return [partial(function, data, design, **options) for function in (cr.confidence_band, cr.multiple_test)]


def nilearn_call(tested, data, count, confounds=None, jobs=-1):
    from nilearn.mass_univariate import permuted_ols

    intercept = np.ptp(tested) > 0
    return partial(permuted_ols, tested, data, confounds, model_intercept=intercept, n_perm=count, n_jobs=jobs)


def mne():
    from mne.stats import permutation_t_test

    data, ones = RNG.standard_normal((30, 50_000)), np.ones((30, 1))
    band, tests = ours(data, 5000)
    exact, both = partial(band, moderate=False), partial(cr.analyze, data, n_resamples=5000, rng=0)
    peer = partial(permutation_t_test, data, 5000, verbose=False)
    times = [
        *(seconds(call, 15) for call in (exact, band, tests, both)),
        seconds(peer, 2),
        once(nilearn_call(ones, data, 5000)),
    ]
    # nilearn's workers are other processes, and its memory does not grow with the permutations.
    memory = map(extra_megabytes, (exact, band, tests, both, peer, nilearn_call(ones, data, 100, jobs=1)))
    names = [
        "The exact band",
        "`confidence_band`",
        "`multiple_test`",
        "`analyze`",
        "MNE `permutation_t_test`",
        "nilearn `permuted_ols`",
    ]
    print_table(
        ["30 × 50,000 × 5,000", "Seconds", "Extra MB"],
        [[name, f"{t:.3g}", f"{mb:,.0f}"] for name, t, mb in zip(names, times, memory, strict=True)],
    )


def designs_for(n):
    table = pd.DataFrame({"group": (np.arange(n) < 5 * n // 12) * 1.0, "age": RNG.standard_normal(n)})
    return table, {
        "two samples, pooled": cr.TwoSample(table["group"], equal_var=True),
        "two samples, default": cr.TwoSample(table["group"]),
        "linear model, default": cr.LinearModel("group + age", table, "group"),
    }


def floor():
    rate, rows = blas_rate(), []
    cases = [("one sample", RNG.standard_normal(shape), None) for shape in ((30, 200_000), (1000, 16_384))]
    cases.append(("two groups, pooled", RNG.standard_normal((60, 100_000)), designs_for(60)[1]["two samples, pooled"]))
    cases.append(("one sample", RNG.standard_normal((100_000, 20)), None))
    for name, data, design in cases:
        least, calls = 2 * data.size * 9999 / rate, ours(data, 9999, design)
        times = [f"{t / least:.2f}" for t in (seconds(call, 3) for call in calls)]
        memory = f"{max(map(extra_megabytes, calls)):.0f}"
        rows.append(
            [name, "{:,} × {:,}".format(*data.shape), f"{least:.2f}", *times, memory, f"{data.nbytes / 1e6:.0f}"]
        )
    y = cases[0][1][:, :50_000]
    balls = [seconds(partial(cr.mean_ball, y, norm=p, rng=0), 2) / (2 * y.size * 9999 / rate) for p in (1, 1.5, 2, 3)]
    print_table(["`mean_ball`, 30 × 50,000", "ℓ1", "ℓ1.5", "ℓ2", "ℓ3"], [["Of floor", *(f"{t:.2f}" for t in balls)]])
    print(f"A 4096² float32 product runs at {rate / 1e9:.0f} GFLOP/s.\n")
    print_table(["Design", "n × K", "Floor, s", "Band", "Step-down", "Extra MB", "Input MB"], rows)


def multtest():
    def r(code):
        script = f"suppressMessages(library(multtest)); data(golub); {code}"
        return subprocess.run(["Rscript", "-e", script], capture_output=True, text=True, check=True).stdout

    table, rows = pd.read_csv(io.StringIO(r("write.csv(cbind(golub.cl, t(golub)), row.names=FALSE)"))).to_numpy(), []
    for name, test, equal_var in (("Welch", "t", False), ("pooled", "t.equalvar", True)):
        call = ours(table[:, 1:], 100_000, cr.TwoSample(table[:, 0], equal_var=equal_var))[1]
        wall, start = seconds(call), time.process_time()
        call()
        cpu = time.process_time() - start
        peer = float(
            r(f"cat('\\n', system.time(mt.maxT(golub, golub.cl, test='{test}', B=1e5))[['user.self']])").split()[-1]
        )
        rows.append([name, f"{wall:.2f}", f"{cpu:.2f}", f"{peer:.0f}", f"{peer / cpu:.0f}"])
    print_table(
        ["Golub, 100,000 permutations", "Seconds", "CPU seconds", "multtest, CPU seconds", "Ratio of CPU"], rows
    )


if __name__ == "__main__":
    print_machine()
    parts = {"mne": mne, "floor": floor, "multtest": multtest}
    for part in sys.argv[1:] or parts:
        parts[part]()
