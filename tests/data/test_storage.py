"""Every way of storing the data gives the in-memory result."""

import os
import threading
import tracemalloc

import dask
import dask.array as da
import distributed
import h5py
import numpy as np
import pytest
import zarr

import confregions as cr
from confregions.data.chunks import slabs

RNG = np.random.default_rng(0)
Y = (RNG.standard_normal((20, 12, 10, 11)) + np.linspace(-1, 2, 11)).astype(np.float32)
Y[3, 1, 2, 3] = np.nan
Y[:, 0] = 0
GROUP = np.arange(20) < 8


def results(data):
    options = {"n_resamples": 499, "rng": 0}
    exact, close = [], []
    for design, policy in (
        (None, "omit"),
        (cr.TwoSample(GROUP), "propagate"),
        (cr.OneSample(gaussian=True), "propagate"),
    ):
        exact.append(cr.multiple_test(data, design, null=np.linspace(0, 1, 11), nan_policy=policy, **options).pvalue)
        close.append(cr.confidence_band(data, design, nan_policy=policy, **options).low)
    exact.append(cr.multiple_test(data, method="hybrid", **options).rejected)
    close += [cr.mean_ball(data, norm=norm, **options).radius for norm in (1, 2, np.inf)]
    close.append(cr.mean_ball(data, norm=lambda x: x[5:].max(), p=np.inf, **options).radius)
    close.append(cr.mean_ball(data, method="concentration", bounds=(-9, 9), weights="efron", **options).radius)
    close.append(cr.confidence_band(data[:, 5, :2], **options).low)
    return exact, close


@pytest.fixture(scope="module")
def expected():
    return results(Y)


def assert_same(data, expected):
    exact, close = results(data)
    np.testing.assert_equal(exact, expected[0])
    for found, wanted in zip(close, expected[1], strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-11)


@pytest.mark.parametrize("slab_bytes", [3000, 30_000])
@pytest.mark.parametrize("kind", ["npy", "fortran", "hdf5", "zarr"])
def test_arrays_on_disk(kind, slab_bytes, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(slabs, "_SLAB_BYTES", slab_bytes)
    monkeypatch.setattr(slabs, "_CHUNKED_SLAB_BYTES", 2 * slab_bytes)
    if kind == "hdf5":
        with h5py.File(tmp_path / "y.h5", "w") as file:
            assert_same(file.create_dataset("y", data=Y, chunks=(7, 5, 4, 11)), expected)
    elif kind == "zarr":
        assert_same(zarr.create_array(tmp_path / "y.zarr", data=Y, chunks=(20, 5, 10, 11)), expected)
    else:
        np.save(tmp_path / "y.npy", np.asfortranarray(Y) if kind == "fortran" else Y)
        assert_same(np.load(tmp_path / "y.npy", mmap_mode="r"), expected)


@pytest.mark.parametrize("mode", ["c", "r+"])
def test_changes_to_a_mapped_array_survive(mode, tmp_path):
    np.save(tmp_path / "y.npy", np.zeros_like(Y))
    mapped = np.load(tmp_path / "y.npy", mmap_mode=mode)
    mapped[:] = Y
    cr.confidence_band(mapped, n_resamples=99)
    np.testing.assert_array_equal(mapped, Y)


def test_a_file_is_never_loaded_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(slabs, "_SLAB_BYTES", 2**20)
    with h5py.File(tmp_path / "y.h5", "w") as file:
        data = file.create_dataset("y", data=RNG.standard_normal((400, 20_000)))
        cr.multiple_test(data[:, :200], n_resamples=99)
        tracemalloc.start()
        cr.multiple_test(data, n_resamples=99, workers=2)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < data.nbytes / 3


def test_many_samples_never_hold_all_their_signs():
    y = RNG.standard_normal((50_000, 2))
    cr.confidence_band(y[:50], n_resamples=99)
    tracemalloc.start()
    band = cr.confidence_band(y, n_resamples=4999, rng=0, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000 * 4999 / 3
    assert band.critical_value == pytest.approx(2.24, abs=0.08)  # Šidák's, for two independent coordinates


@pytest.mark.parametrize("chunks", [(20, 5, 10, 11), (7, 12, 4, 5)])
def test_dask_arrays_on_the_current_scheduler(chunks, expected):
    with dask.config.set(scheduler="threads" if chunks[0] == 20 else "synchronous"):
        assert_same(da.from_array(Y, chunks), expected)


def test_an_error_names_the_cell_in_the_whole_array():
    y = np.zeros((10, 5000))
    y[7, 4321] = np.inf
    for data in (y, da.from_array(y, (10, 700))):
        with pytest.raises(cr.InputError, match="sample 7, coordinate 4321 "):
            cr.confidence_band(data)


def test_a_cluster_that_loses_a_worker_gives_the_same_pvalues_and_sends_only_summaries(tmp_path):
    marker, client_process = tmp_path / "died", os.getpid()

    def block(index):
        return np.random.default_rng(index).standard_normal((100, 1000)) + 0.1 * index

    def on_worker(block_id=None):
        assert os.getpid() != client_process
        reads = tmp_path / f"{block_id[1]}"
        # The second reading of this block belongs to the resampling pass.
        if block_id[1] == 3 and reads.exists() and not marker.exists():
            marker.touch()
            os._exit(1)
        reads.touch()
        return block(block_id[1])

    data = da.map_blocks(on_worker, chunks=((100,), (1000,) * 6), dtype=float, meta=np.empty((0, 0)))
    whole, options = np.hstack([block(index) for index in range(6)]), {"n_resamples": 999, "rng": 0}
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings, silence_logs=60) as cluster, distributed.Client(cluster) as client:
        received, gather, lock = [], client.gather, threading.Lock()

        def counting(*args, **kwargs):
            result = gather(*args, **kwargs)
            with lock:
                received.append(len(distributed.protocol.pickle.dumps(result)))
            return result

        client.gather = counting
        tests, band = cr.multiple_test(data, **options), cr.confidence_band(data, **options)
    assert marker.exists()
    assert 0 < sum(received) < whole.nbytes / 5
    np.testing.assert_array_equal(tests.pvalue, cr.multiple_test(whole, **options).pvalue)
    np.testing.assert_allclose(band.low, cr.confidence_band(whole, **options).low, rtol=1e-12)


def test_masked_cells_are_missing_however_they_arrive():
    y = Y[:, 1, 2].astype(float)
    masked = np.ma.masked_equal(np.nan_to_num(y, nan=-9999), -9999)
    for data in (masked, list(masked), da.from_array(masked, (20, 4))):
        np.testing.assert_array_equal(cr.confidence_band(data, rng=0).low, cr.confidence_band(y, rng=0).low)
