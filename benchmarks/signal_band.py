"""The signal band: false findings beside power under many kinds of noise, the least steps, peers, time and memory.

Run: python benchmarks/signal_band.py [errors] [steps] [smooth] [peers] [speed] [--runs 200]

`peers` uses ruptures and mosum, if they are installed.
"""

import argparse
import contextlib
import importlib.util
import time
import warnings

import numpy as np
from scipy import interpolate, ndimage, signal
from timing import extra_megabytes, print_machine, print_table

import confregions as cr

SEED = 2718  # not one that the method was developed on


def autoregressive(shocks, correlation):
    """Of the shocks' variance. The first 100 are spent on settling down."""
    return signal.lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], shocks)[100:]


def fourfold(n, start, stop):
    place = np.arange(n) / n
    return np.where((start <= place) & (place < stop), 4.0, 1.0)


def with_glitches(rng, noise):
    noise[rng.choice(noise.size, 2, replace=False)] += rng.choice([-1, 1], 2) * rng.uniform(5, 30, 2)
    return noise


NOISES = {
    "Gaussian": lambda rng, n: rng.normal(size=n),
    "t₅": lambda rng, n: rng.standard_t(5, n),
    "t₃": lambda rng, n: rng.standard_t(3, n),
    "Spread × 4 in a third": lambda rng, n: rng.normal(size=n) * fourfold(n, 0.55, 0.88),
    "Spread × 4 in a tenth": lambda rng, n: rng.normal(size=n) * fourfold(n, 0.3, 0.4),
    "Spread growing × 4": lambda rng, n: rng.normal(size=n) * np.geomspace(1, 4, n),
    "AR(1), 0.4": lambda rng, n: autoregressive(rng.normal(size=n + 100), 0.4),
    "AR(1), 0.8": lambda rng, n: autoregressive(rng.normal(size=n + 100), 0.8),
    "Two glitches": lambda rng, n: with_glitches(rng, rng.normal(size=n)),
    "t₃ and spread × 4": lambda rng, n: rng.standard_t(3, n) * fourfold(n, 0.55, 0.88),
    "AR(1), 0.6, and t₃": lambda rng, n: autoregressive(rng.standard_t(3, n + 100), 0.6),
    "AR(1), 0.6, and spread × 4": lambda rng, n: NOISES["AR(1), 0.6"](rng, n) * fourfold(n, 0.55, 0.88),
    "AR(1), 0.6, and glitches": lambda rng, n: with_glitches(rng, NOISES["AR(1), 0.6"](rng, n)),
    "AR(1), 0.6": lambda rng, n: autoregressive(rng.normal(size=n + 100), 0.6),
}
RATES = {"Poisson, 0.5": 0.5, "Poisson, 10": 10, "Poisson, 200": 200}


def draw(rng, name, f):
    """For counts, f is in standard deviations of the least rate."""
    if name in RATES:
        return rng.poisson(RATES[name] + np.sqrt(RATES[name]) * (f - f.min()))
    return f + NOISES[name](rng, f.size)


def stairs(rng, n):
    """Three jumps of random sign, about a quarter of the signal apart, each of 30/√n."""
    places = (n * (np.array([0.25, 0.5, 0.75]) + rng.uniform(-0.04, 0.04, 3))).astype(int)
    return 30 / np.sqrt(n) * (np.arange(n)[:, None] >= places) @ rng.choice([-1, 1], 3)


def stretches(y):
    return cr.signal_band(y, rng=0).changes[["start", "stop", "direction"]].to_numpy()


def judged(found, f):
    """Whether a stretch has no jump of its direction, the share of the jumps that are in one, and their lengths."""
    jumps = np.flatnonzero(np.diff(f)) + 1
    start, stop, direction = np.reshape(found, (-1, 3)).T[:, :, None]
    holds = (start < jumps) & (jumps < stop) & (direction * (f[jumps] - f[jumps - 1]) >= 0)
    return not holds.any(axis=1).all(), holds.any(axis=0).sum() / max(jumps.size, 1), (stop - start).ravel()


def errors(runs):
    """A refusal counts as a false finding."""
    sizes = {100: 2 * runs, 1000: runs, 10_000: runs // 2, 100_000: runs // 4}
    rows = []
    shares_found = []
    for name in [*list(NOISES)[:-1], *RATES]:
        false = []
        power = []
        for n, count in sizes.items():
            rng = np.random.default_rng([SEED, n])
            outcomes = []
            for run in range(count + count // 4):  # The last fifth have a signal.
                f = stairs(rng, n) * (run >= count)
                try:
                    outcomes.append(judged(stretches(draw(rng, name, f)), f)[:2])
                except cr.InputError:
                    outcomes.append((True, 0))
            false.append(f"{np.mean(outcomes[:count], axis=0)[0]:.3f}")
            power.append(np.mean(outcomes[count:], axis=0))
        rows.append([name, *false, f"{np.mean(power, axis=0)[0]:.3f}"])
        shares_found.append([name, *(f"{found:.2f}" for _, found in power)])
    header = ["Noise", *(f"n = {n:,}" for n in sizes)]
    print(f"Share of runs with a false finding. Runs with no signal: {list(sizes.values())}")
    print_table([*header, "With jumps, any n"], rows)
    print("Share of the jumps found")
    print_table(header, shares_found)


def steps(runs):
    """The median over runs of the least height, in standard deviations, at which a change is found."""
    shapes = {
        "A step at 60% of 100": (100, 60, 100),
        "A step at 35% of 1,000": (1000, 350, 1000),
        "A step at 92% of 1,000": (1000, 920, 1000),
        "A step at 55% of 20,000": (20_000, 11_000, 20_000),
        "A plateau of 150 in 1,000": (1000, 213, 363),
        "A plateau of 30 in 1,000": (1000, 707, 737),
        "A plateau of 6 in 1,000": (1000, 555, 561),
    }
    rows = []
    for name, (n, start, stop) in shapes.items():
        rng = np.random.default_rng(SEED)
        f = (start <= np.arange(n)) & (np.arange(n) < stop)
        least = []
        for _ in range(runs // 4):
            noise = rng.normal(size=n)
            low, high = 0.02, 8.0
            for _ in range(8):
                middle = np.sqrt(low * high)
                low, high = (low, middle) if len(stretches(noise + middle * f)) else (middle, high)
            least.append(np.sqrt(low * high))
        rows.append([name, f"{np.median(least):.3f}"])
    print_table(["Signal", "Least height"], rows)


def smooth(runs):
    def interpolated(kind, factor):
        return lambda noise: interpolate.interp1d(np.arange(noise.size), noise, kind)(np.arange(noise.size) / factor)

    filters = {
        "Gaussian filter, σ = 1.5": lambda noise: ndimage.gaussian_filter1d(noise, 1.5),
        "Gaussian filter, σ = 4": lambda noise: ndimage.gaussian_filter1d(noise, 4),
        "Moving average of 7": lambda noise: ndimage.uniform_filter1d(noise, 7),
        "Savitzky–Golay, 15 and 2": lambda noise: signal.savgol_filter(noise, 15, 2),
        "Linear interpolation × 3": interpolated("linear", 3),
        "Cubic interpolation × 6": interpolated("cubic", 6),
    }
    rows = []
    for name, smoothed in filters.items():
        rows.append([name])
        for n in (200, 2000):
            rng = np.random.default_rng(SEED)
            found = []
            for _ in range(runs // 2):
                with contextlib.suppress(cr.InputError):
                    found.append(len(stretches(smoothed(rng.normal(size=n)).round(5))) > 0)
            rows[-1] += [f"{1 - len(found) / (runs // 2):.2f}", f"{sum(found) / (runs // 2):.2f}"]
    print_table(["Noise", "Refused, 200", "False, 200", "Refused, 2,000", "False, 2,000"], rows)


def peers(runs):
    """A peer gives points. One counts as right within 50 of a jump, so it is taken as a stretch of 101."""

    def around(points):
        return [(point - 50, point + 51, 0) for point in points]

    def pelt(factor):
        def find(y):
            import ruptures

            variance = (np.median(np.abs(np.diff(y))) / 0.9539) ** 2 or np.var(y)
            search = ruptures.KernelCPD("linear").fit(np.asarray(y, float))
            return around(search.predict(pen=factor * 2 * variance * np.log(y.size))[:-1])

        return find

    def moving_sums(y):
        import mosum

        with warnings.catch_warnings(action="ignore"):
            return around(mosum.multiscale_bottomUp(np.asarray(y, float), G=[50, 100, 200], alpha=0.05).cpts)

    methods = {"`signal_band`": stretches}
    if importlib.util.find_spec("ruptures"):
        methods |= {f"ruptures' PELT, BIC × {factor}": pelt(factor) for factor in (1, 3, 9)}
    if importlib.util.find_spec("mosum"):
        methods["mosum"] = moving_sums
    noises = ["Gaussian", "t₃", "Spread × 4 in a third", "Poisson, 0.5", "AR(1), 0.6", "Two glitches"]
    false = []
    rows = []
    for method, find in methods.items():
        false.append([method])
        rows.append([method])
        lengths = []
        seconds = []
        for name in noises:
            rng = np.random.default_rng(SEED)
            outcomes = []
            for _ in range(runs // 2):
                f = stairs(rng, 1000)
                y = draw(rng, name, f)
                begin = time.process_time()
                found = find(y)
                seconds.append(time.process_time() - begin)
                *outcome, length = judged(found, f)
                outcomes.append(outcome)
                lengths += list(length) if name == "Gaussian" else []
            share_false, share_found = np.mean(outcomes, axis=0)
            false[-1].append(f"{share_false:.2f}")
            rows[-1].append(f"{share_found:.2f}")
        y = draw(rng, "Gaussian", stairs(rng, 100_000))
        rows[-1] += [
            f"{np.median(lengths):.0f}" if find is stretches else "–",
            f"{1000 * np.median(seconds):.1f}",
            f"{cpu_seconds(find, y):.2f}",
        ]
    print("Share of runs with a false finding")
    print_table(["Method", *noises], false)
    print("Share of the jumps found")
    print_table(["Method", *noises, "Length", "CPU ms", "CPU s at 100,000"], rows)


def cpu_seconds(call, *arguments):
    start = time.process_time()
    call(*arguments)
    return time.process_time() - start


def speed(_):
    def ours(y):
        band = cr.signal_band(y, rng=0)
        return band.changes, band.peaks

    def peer(y):
        """Moving averages alone, at every power of two: no intervals and no search."""
        return [ndimage.uniform_filter1d(y, 2**k, output=float).max() for k in range(y.size.bit_length())]

    rng = np.random.default_rng(0)
    rows = []
    for n in (10**5, 10**6):
        for name in ("Gaussian", "t₃", "Poisson, 10"):
            y = draw(rng, name, stairs(rng, n))
            seconds, floor = (min(cpu_seconds(call, y) for _ in range(3)) for call in (ours, peer))
            megabytes = extra_megabytes(lambda y=y: ours(y))
            rows.append([name, f"{n:,}", f"{seconds:.2f}", f"{seconds / floor:.1f}", f"{megabytes:.0f}"])
    print_table(["Noise", "n", "CPU seconds", "Time over the peer's", "Peak MB"], rows)


if __name__ == "__main__":
    print_machine()
    tables = {table.__name__: table for table in (errors, steps, smooth, peers, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--runs", type=int, default=200)
    options = parser.parse_args()
    for table in options.tables:
        tables[table](options.runs)
