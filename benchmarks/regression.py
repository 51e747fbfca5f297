"""Time and memory of the default regression ball, and of exact subset search, each beside a peer.

Run: python benchmarks/regression.py
With `noise`, it measures the balls' coverage under other kinds of noise instead, and with `hidden`, under correlation
that the data hardly show.
"""

import itertools
import resource
import sys
import time

import numpy as np
from scipy import interpolate, ndimage
from signal_band import NOISES, SEED, autoregressive
from timing import print_machine, print_table

import confregions as cr


def timed(function, *args, **options):
    start = time.perf_counter()
    result = function(*args, **options)
    return time.perf_counter() - start, result


def scipy_splines(x, y, dimensions):
    """The peer: only the fits of the ball's spline models, with no other family and no radius."""
    for dimension in dimensions:
        interpolate.LSQUnivariateSpline(x, y, np.linspace(x[0], x[-1], dimension - 2)[1:-1]).get_residual()


def enumerate_subsets(X, y):
    """The peer: every subset's normal equations, solved in batches."""
    X, y = X - X.mean(axis=0), y - y.mean()
    gram, moments = X.T @ X, X.T @ y
    for size in range(1, X.shape[1] + 1):
        subsets = np.array(list(itertools.combinations(range(X.shape[1]), size)))
        np.linalg.solve(gram[subsets[:, :, None], subsets[:, None, :]], moments[subsets][..., None])


def main():
    rng = np.random.default_rng(0)
    cr.regression_ball(rng.normal(size=50), sigma=1).contains(np.zeros(50), intersection=True)  # compiles everything
    cr.select_variables(rng.normal(size=(20, 3)), rng.normal(size=20))

    print("        n  models  seconds  ns / (n log2 n)  peak MB  SciPy's splines alone  ratio")
    for n in (10**4, 10**5, 10**6):
        x = np.arange(n) / n
        y = np.sin(12 * x) + (x > 0.6) + rng.normal(size=n)
        seconds, ball = timed(cr.regression_ball, y, sigma=1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        peer, _ = timed(scipy_splines, x, y, [model.dimension for model in ball.models if model.family == "splines"])
        rate = 1e9 * seconds / (n * np.log2(n))
        print(f"{n:9,} {len(ball.models):7} {seconds:8.2f} {rate:16.0f} {peak:8.0f} {peer:22.2f} {seconds / peer:6.2f}")

    print("\n  p  exact  seconds  enumeration  ratio")
    for p in (18, 30):
        X = rng.normal(size=(200, p)) + rng.normal(size=(200, 1))
        y = X @ rng.normal(scale=0.1, size=p) + rng.normal(size=200)
        seconds, ball = timed(cr.select_variables, X, y)
        peer = timed(enumerate_subsets, X, y)[0] if p < 20 else np.nan
        print(f"{p:3} {ball.exact!s:>6} {seconds:8.3f} {peer:12.2f} {seconds / peer:6.3f}")


def other_noise(n=500, runs=100):
    """The stated σ is the noise's true root mean square, without its glitches."""
    x = np.arange(n) / n
    curve = np.sin(9 * x) + 2 * (x > 0.7)
    rng = np.random.default_rng(SEED)
    trends = ndimage.gaussian_filter1d(rng.normal(size=(n, 4)), n / 30, axis=0)
    trends /= trends.std(axis=0)
    repeated = np.arange(n) // 5
    balls = {
        "`regression_ball`": (curve, lambda y, **o: cr.regression_ball(y, sigma=1, **o)),
        "`regression_ball`, replicates": (
            curve[5 * repeated],
            lambda y, **o: cr.regression_ball(y, x=repeated, sigma="replicates", **o),
        ),
        "`estimator_ball`": (
            curve,
            lambda y, **o: cr.estimator_ball(y, lambda v, _: ndimage.gaussian_filter1d(v, 4), sigma=1, rng=rng, **o),
        ),
        "`select_variables`": (trends[:, 0], lambda y, **o: cr.select_variables(trends, y, **o)),
        "`select_variables`, with σ": (trends[:, 0], lambda y, **o: cr.select_variables(trends, y, sigma=1, **o)),
    }
    noises = NOISES | {"Poisson, 0.5": lambda rng, n: rng.poisson(0.5, n) - 0.5}
    rows = []
    refusals = []
    for name, noise in noises.items():
        rows.append([name])
        refusals.append([name])
        sigma = noise(rng, 10**6).std()
        for f, make_ball in balls.values():
            misses = {"gaussian": 0, "auto": 0}
            refused = {"gaussian": 0, "auto": 0}
            for _ in range(runs):
                y = f + noise(rng, n) / sigma
                for kind in misses:
                    try:
                        misses[kind] += not make_ball(y, noise=kind).contains(f)
                    except cr.InputError:
                        refused[kind] += 1
            rows[-1].append(f"{misses['gaussian']} → {misses['auto']}")
            refusals[-1].append(refused["auto"])
    print(f'Misses in {runs} runs, with noise="gaussian" → by default')
    print_table(["Noise", *balls], rows)
    print("Refusals by default")
    print_table(["Noise", *balls], [row for row in refusals if any(row[1:])])


def hidden_correlation(n=120, runs=100):
    """The noise is AR(1) in the order of measurement, and replicates are measured in a row or in sweeps."""
    rng = np.random.default_rng(SEED)
    row = np.arange(n)

    def replicated(x):
        f = np.sin(9 * x / x.max())
        return lambda noise: cr.regression_ball(f + noise, x=x, sigma="replicates").contains(f)

    def shuffled(noise):
        trends = ndimage.gaussian_filter1d(rng.normal(size=(n, 4)), n / 30, axis=0)
        order = rng.permutation(n)
        return cr.select_variables(trends[order], (trends[:, 0] + noise)[order]).contains(trends[order, 0])

    cases = {f"{size} replicates in a row": replicated(row // size) for size in (2, 3, 5, 10)}
    cases |= {"5 sweeps over all x": replicated(row % (n // 5)), "`select_variables`, rows shuffled": shuffled}
    rows = []
    for name, covers in cases.items():
        rows.append([name])
        for correlation in (0, 0.2, 0.4, 0.8):
            misses = refused = 0
            for _ in range(runs):
                try:
                    misses += not covers(autoregressive(rng.normal(size=n + 100), correlation))
                except cr.InputError:
                    refused += 1
            rows[-1].append(f"{misses} ({refused})")
    print(f"Misses (refusals) in {runs} runs")
    print_table(["Rows", "Independent", "AR(1), 0.2", "AR(1), 0.4", "AR(1), 0.8"], rows)


if __name__ == "__main__":
    print_machine()
    {"noise": other_noise, "hidden": hidden_correlation}.get(sys.argv[-1], main)()
