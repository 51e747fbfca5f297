import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import confregions as cr

OPTIONAL = ("mne", "xarray", "anndata", "h5io")


def test_a_sparse_matrix_is_never_dense_as_a_whole():
    matrix = sparse.random_array((4000, 4000), density=0.01, rng=0, format="csr")
    design = cr.OneSample(subject=np.arange(4000) % 8)
    cr.confidence_band(matrix[:, :50], design, workers=1)  # compiles
    tracemalloc.start()
    band = cr.confidence_band(matrix, design, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(band.estimate, matrix.mean(axis=0))
    assert peak < 0.6 * 8 * 4000**2


@pytest.mark.parametrize("analyse", [cr.confidence_band, cr.multiple_test, cr.mean_ball])
def test_a_mask_gives_the_numbers_of_its_coordinates(analyse):
    data, mask = np.random.default_rng(0).normal(size=(12, 4, 5)), np.arange(20).reshape(4, 5) % 3 > 0
    data[0, 0, 0], data[1, 0, 3] = np.nan, np.inf
    found = analyse(data, mask=mask, nan_policy="raise", n_resamples=99, rng=0)
    wanted = analyse(data[:, mask], n_resamples=99, rng=0).to_frame()
    np.testing.assert_allclose(found.to_frame()[mask.ravel()].astype(float), wanted.astype(float))
    assert found.to_frame().iloc[~mask.ravel(), 0].isna().all()
    assert found.facts()["At"] == "20 coordinates; 7 outside the mask"


@pytest.mark.parametrize(("name", "package"), [("a-ave.fif", "mne"), ("a.h5ad", "anndata"), ("a.nc", "xarray")])
def test_a_file_says_which_package_it_needs(name, package, tmp_path, command, monkeypatch):
    for optional in OPTIONAL:
        monkeypatch.setitem(sys.modules, optional, None)
    for module in [module for module in sys.modules if module.startswith("confregions.io.containers.meeg.")]:
        monkeypatch.delitem(sys.modules, module)
    (tmp_path / name).touch()
    assert f"Install it with: pip install {package}" in command(name, fails=True)


def test_no_optional_package_is_imported_for_a_table(tmp_path):
    program = (
        "import sys, confregions.io.containers, confregions.report.write;"
        f"assert not set(sys.modules) & {{*{OPTIONAL}, 'nibabel'}}"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
