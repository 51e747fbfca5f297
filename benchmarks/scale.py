"""Growth at ten times n, K and B, and the memory of runs on a file and on images of 1.6 GB.

Run: python benchmarks/scale.py [growth] [streaming] [images]
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from peers import nilearn_call, ours
from timing import blas_rate, extra_megabytes, once, print_machine, print_table, seconds

RNG = np.random.default_rng(0)
SHAPE = (200, 2_000_000)

STREAMED = """
import sys, time, numpy as np, confregions as cr
path, function = sys.argv[1], getattr(cr, sys.argv[2])
if path.endswith(".npy"):
    data = np.load(path, mmap_mode="r")
elif path.endswith(".h5"):
    import h5py; data = h5py.File(path)["y"]
else:
    import zarr; data = zarr.open(path, mode="r")
def megabytes(key):
    return next(int(line.split()[1]) * 1024 / 1e6 for line in open("/proc/self/status") if line.startswith(key))
function(np.random.default_rng(0).random((200, 300)), n_resamples=99)
idle, start = megabytes("VmRSS"), time.perf_counter()
function(data, rng=0)
print(f"{time.perf_counter() - start:.1f} {megabytes('VmHWM') - idle:.0f} {megabytes('VmHWM'):.0f}")
"""


def growth():
    from mne.stats import permutation_t_test

    rate, rows, memory = blas_rate(), [], []
    for n, k, count in ((30, 10_000, 2000), (300, 10_000, 2000), (30, 100_000, 2000), (30, 10_000, 20_000)):
        data = RNG.standard_normal((n, k))
        calls = [*ours(data, count), partial(permutation_t_test, data, count, verbose=False)]
        times = [seconds(call, 3) for call in calls]
        times += [once(nilearn_call(np.ones((n, 1)), data, count, jobs=1)), 2 * n * k * count / rate]
        rows.append([f"{n:,} × {k:,} × {count:,}", *(f"{1e3 * t:,.0f}" for t in times)])
        memory.append([rows[-1][0], *(f"{extra_megabytes(call):,.0f}" for call in calls)])
    print_table(["Milliseconds", "Band", "Step-down", "MNE", "nilearn, one job", "BLAS floor"], rows)
    print_table(["Extra MB", "Band", "Step-down", "MNE"], memory)


def streaming():
    """Working memory, mapped pages and results included, and the whole process's peak. Linux only."""
    import h5py
    import zarr

    least = 2 * np.prod(SHAPE) * 9999 / blas_rate()
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(folder, name)) for name in ("y.npy", "y.h5", "y.zarr")]
        mapped = np.lib.format.open_memmap(paths[0], "w+", np.float32, SHAPE)
        for row in mapped:
            row[:] = RNG.standard_normal(SHAPE[1], np.float32)
        with h5py.File(paths[1], "w") as file:
            file.create_dataset("y", data=mapped)
        zarr.create_array(paths[2], data=mapped)
        del mapped, row

        def run(path, function):
            return subprocess.check_output([sys.executable, "-c", STREAMED, path, function], text=True).split()

        functions = ("confidence_band", "multiple_test", "mean_ball")
        print(f"The BLAS floor is {least:.0f} s.\n")
        print_table(
            ["200 × 2,000,000 × 9,999", "Function", "Seconds", "Extra MB", "The process's peak MB"],
            [
                [kind, f"`{function}`", *run(path, function)]
                for kind, path in zip(("NPY", "HDF5", "Zarr"), paths, strict=True)
                for function in functions
            ],
        )


def write_images(folder, n, size, skewed):
    """Balls of about `size` voxels in a grid of zeros, and their design. Skewed noise switches the guard on."""
    import nibabel
    import pandas as pd

    radius = (3 * size / 4 / np.pi) ** (1 / 3)
    length = int(2 * radius) + 8
    distances = np.linalg.norm(np.indices((length,) * 3) - length // 2 + 0.3, axis=0)
    inside = distances <= np.sort(distances, axis=None)[size - 1]
    size = int(inside.sum())
    design = pd.DataFrame({"subject": [f"sub-{i:04}" for i in range(n)], "age": RNG.normal(60, 8, n)})
    design["sex"] = RNG.choice(["f", "m"], n)
    design["score"] = RNG.exponential(size=n) if skewed else RNG.standard_normal(n)
    design.to_csv(Path(folder, "design.csv"), index=False)
    for subject, score in zip(design["subject"], design["score"], strict=True):
        volume = np.zeros(inside.shape, np.float32)
        volume[inside] = (0.5 + score) * (RNG.exponential(size=size) - 1) if skewed else RNG.standard_normal(size)
        volume[distances < 5] += 0.3 * score
        nibabel.save(nibabel.Nifti1Image(volume, np.diag([2.0, 2, 2, 1])), Path(folder, f"{subject}.nii"))


def peak_megabytes(folder, question, resamples, limit=None):
    """Of the whole command, with its report. `limit` is that of `ulimit -v`, in bytes. Linux only."""
    import resource

    command = [sys.executable, "-m", "confregions", *question.split(), f"{folder}/*.nii", "--workers", "2"]
    command += ["--design", f"{folder}/design.csv", "--formula", "score + age + sex", "--term", "score"]
    command += ["--resamples", str(resamples), "--out", f"{folder}/out", "--force"]
    cap = limit and partial(resource.setrlimit, resource.RLIMIT_AS, (limit, limit))
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=cap) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss * 1024 / 1e6


def images(n=2000, size=200_000):
    """With few resamples, which for clusters still take several reads of the data."""
    runs = {
        "off": [("band", None), ("test", None), ("clusters", None), ("clusters", 1_500_000_000)],
        "on": [("clusters", None)],
    }
    rows = []
    for guard, questions in runs.items():
        with tempfile.TemporaryDirectory() as folder:
            write_images(folder, n, size, skewed=guard == "on")
            for question, limit in questions:
                peak = peak_megabytes(folder, question, 199, limit)
                cap = f"{limit / 1e9} GB" if limit else "none"
                rows.append([f"`{question}`", guard, cap, f"{peak:,.0f} MB", f"{peak * 1e6 / (4 * n * size):.2f}"])
    print_table(["Command", "Guard", "`ulimit -v`", "Peak memory", "Over the data's size"], rows)


if __name__ == "__main__":
    print_machine()
    parts = {"growth": growth, "streaming": streaming, "images": images}
    for part in sys.argv[1:] or parts:
        parts[part]()
