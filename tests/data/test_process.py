"""The engine as a guest in someone else's process."""

import io
import os
import shutil
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import confregions as cr
from confregions.data.chunks import progress
from confregions.kernels import compilation

Y = np.random.default_rng(0).standard_normal((20, 4000))
IMPATIENT = "from confregions.kernels.interpreted import Budget; Budget.allows = lambda *_: False"
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def python(code, **options):
    setup = "import numpy as np, confregions as cr\ny = np.random.default_rng(0).standard_normal((20, 4000))\n"
    return subprocess.Popen(
        [sys.executable, "-c", setup + textwrap.dedent(code)], stdout=subprocess.PIPE, text=True, **options
    )


def test_calls_from_several_threads_agree_and_leave_blas_to_the_user():
    child = python("""
        from concurrent.futures import ThreadPoolExecutor
        import scipy.linalg, threadpoolctl

        def threads():
            return {library["num_threads"] for library in threadpoolctl.threadpool_info()}

        def limited(count):
            with threadpoolctl.threadpool_limits(count):
                return threads()

        def low(seed):
            return cr.confidence_band(y, cr.OneSample(gaussian=seed % 2 == 0), n_resamples=999, rng=seed).low[0]

        with ThreadPoolExecutor(1) as pool:  # even on one core; from a thread that ends, and so holds no claim
            pool.submit(threadpoolctl.threadpool_limits, 3).result()
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(low, range(16)))
            print(threads(), found == list(map(low, range(16))), pool.submit(limited, 2).result(), threads())
    """)
    assert child.communicate(timeout=120)[0] == "{3} True {2} {3}\n"


@posix
def test_a_forked_child_agrees_with_its_parent():
    child = python("""
        import multiprocessing
        def low(gaussian):
            return cr.confidence_band(y, cr.OneSample(gaussian=gaussian), n_resamples=999, rng=0, workers=2).low[0]
        expected = [low(False), low(True)]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map_async(low, [False, True]).get(60) == expected)
    """)
    assert child.communicate(timeout=120)[0] == "True\n"


@posix
def test_ctrl_c_stops_a_run_of_an_hour_and_the_next_call_works():
    child = python("""
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        expected = cr.confidence_band(y, n_resamples=99, rng=0).critical_value
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            cr.confidence_band(np.tile(y[:, :1], (3, 100_000)), n_resamples=10**7, workers=2)
        except KeyboardInterrupt:
            print(cr.confidence_band(y, n_resamples=99, rng=0).critical_value == expected)
    """)
    try:
        assert child.communicate(timeout=120)[0] == "True\n"
    finally:
        child.send_signal(signal.SIGKILL)


def test_a_second_process_compiles_nothing():
    cr.confidence_band(Y, n_resamples=99)
    child = python(f"""
        {IMPATIENT}
        from numba.core import event
        with event.install_recorder("numba:compile") as compilations:
            cr.confidence_band(y, n_resamples=99)
        print(len(compilations.buffer))
    """)
    assert child.communicate(timeout=120)[0] == "0\n"


@pytest.mark.parametrize("has_home", [True, False])
def test_an_install_that_cant_be_written_to(tmp_path, has_home):
    package = shutil.copytree(
        Path(cr.__file__).parent, tmp_path / "confregions", ignore=shutil.ignore_patterns("__pycache__")
    )
    # A file in the folder's place stops even root from writing there.
    (package / "kernels" / "__pycache__").touch()
    home = tmp_path / "home"
    home.mkdir() if has_home else home.touch()
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "HOME": str(home), "XDG_CACHE_HOME": str(home)}
    environment.pop("NUMBA_CACHE_DIR", None)
    child = python(f"{IMPATIENT}\nprint(cr.__file__, cr.multiple_test(y, method='holm').statistic[0])", env=environment)
    path, statistic = child.communicate(timeout=120)[0].split()
    assert Path(path).parent == package
    assert float(statistic) == cr.multiple_test(Y, method="holm").statistic[0]
    assert bool(list(tmp_path.rglob("*.nbi"))) == has_home


@posix
def test_a_cache_that_fills_the_disk_costs_nothing(tmp_path):
    code = """
        import resource, signal
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        from confregions.kernels.projection import rotated
        print(rotated.dispatcher(np.ones((1, 1)), *np.full((3, 1), 0.5)).item())
    """
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    assert python(code, env=environment).communicate(timeout=120)[0] == "0.75\n"


def test_an_edit_to_code_that_is_compiled_in_changes_the_cache_key(tmp_path):
    package = shutil.copytree(
        Path(cr.__file__).parent, tmp_path / "confregions", ignore=shutil.ignore_patterns("__pycache__")
    )
    with (package / "signal" / "regression" / "chi2.py").open("a") as file:
        file.write("# edited\n")
    code = "from confregions.kernels.compilation import _SOURCES; print(_SOURCES)"
    key = python(code, env=os.environ | {"PYTHONPATH": str(tmp_path)}).communicate(timeout=120)[0]
    assert int(key) != compilation._SOURCES


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal(terminal, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    cr.confidence_band(Y, n_resamples=99)
    assert ("resampling" in screen.getvalue()) == terminal


def test_a_small_first_job_compiles_nothing_and_gives_the_compiled_numbers(tmp_path):
    code = """
        import hashlib
        from numba.core import event
        y = np.exp(y[:12, :150]).round(1) - 1
        with event.install_recorder("numba:compile") as compilations:
            for design in (None, cr.TwoSample(np.arange(12) < 5)):
                for columns in (y, y[:, :4]):
                    for result in cr.analyze(columns, design, n_resamples=299, rng=0):
                        print(hashlib.sha1(result.to_frame().to_numpy(float).tobytes()).hexdigest())
        print(len(compilations.buffer))
    """
    cold = python(code, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}).communicate(timeout=120)[0].split()
    compiled = python(IMPATIENT + textwrap.dedent(code)).communicate(timeout=240)[0].split()
    assert cold == [*compiled[:8], "0"]


def test_a_first_job_on_constant_data_finds_nothing(tmp_path):
    code = """
        design = cr.LinearModel("x", {"x": np.arange(12.0)}, "x")
        print(cr.cluster_test(np.zeros((12, 30)), design, method="mass", n_resamples=99).n_significant)
    """
    assert python(code, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}).communicate(timeout=240)[0] == "0\n"


def test_a_kernel_is_compiled_once_its_budget_is_spent_and_then_stays_compiled(tmp_path):
    code = """
        from confregions.kernels.projection import rotated
        for rows in (10, 2 * 10**6):
            rotated(np.ones((rows, 1)), np.ones(1), np.ones(rows), np.ones(1))
            print(len(rotated.dispatcher.signatures))
    """
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (python(code, env=environment).communicate(timeout=120)[0].split() for _ in range(2))
    assert (first, second) == (["0", "1"], ["1", "1"])


def test_importing_changes_no_settings():
    code = """
        import gc, importlib, os, pkgutil
        import matplotlib, nibabel, numba, pandas, scipy.stats, threadpoolctl
        def settings():
            blas = [library["num_threads"] for library in threadpoolctl.threadpool_info()]
            return dict(os.environ), np.geterr(), gc.get_threshold(), repr(matplotlib.rcParams), blas
        before = settings()
        for module in pkgutil.walk_packages(cr.__path__, "confregions."):
            importlib.import_module(module.name)
        print(settings() == before)
    """
    assert python(code).communicate(timeout=120)[0] == "True\n"
