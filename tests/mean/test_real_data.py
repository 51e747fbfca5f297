"""Real data against the results of other tools."""

import nibabel
import numpy as np
import pandas as pd
import pytest
from reference import assert_covers

import confregions as cr


@pytest.fixture(scope="module")
def erp(real_data):
    first, second = (pd.read_csv(real_data / f"erp/visibility_{ms}ms.csv", index_col=0) for ms in (166, 16))
    return first - second


@pytest.mark.parametrize(
    ("method", "column", "count"), [("single-step", "singlestep", 81), ("step-down", "stepdown", 83)]
)
def test_erp_equals_the_exact_reference(erp, real_data, method, column, count):
    expected = pd.read_csv(real_data / "erp/reference.csv")
    tests = cr.multiple_test(erp, method=method, n_resamples=2**15)
    np.testing.assert_array_equal(tests.pvalue_classical * 2**15, np.rint(expected[f"p_exact_{column}"] * 2**15))
    np.testing.assert_allclose(tests.statistic, expected["t"], atol=1e-6)
    assert tests.n_rejected_classical == count
    assert tests.rejected.sum() >= 80


def test_erp_in_long_form_equals_its_paired_files(erp, real_data):
    signal, table = pd.read_csv(real_data / "erp/signal.csv.gz"), pd.read_csv(real_data / "erp/design.csv")
    design = cr.Paired(table["visibility"], table["id"], ("166ms", "16ms"))
    np.testing.assert_array_equal(cr.multiple_test(signal, design, rng=0).pvalue, cr.multiple_test(erp, rng=0).pvalue)
    np.testing.assert_allclose(
        cr.confidence_band(signal, design, rng=0).low, cr.confidence_band(erp, rng=0).low, atol=1e-6
    )


@pytest.mark.parametrize(("name", "equal_var", "count"), [("pooled", True, 94), ("welch", False, 93)])
def test_golub_equals_multtest_within_monte_carlo_error(real_data, name, equal_var, count):
    genes, labels = (pd.read_csv(real_data / f"golub/{file}.csv", index_col=0) for file in ("expression", "labels"))
    expected = pd.read_csv(real_data / f"golub/multtest_{name}.csv")
    design = cr.TwoSample(labels["group"], ("AML", "ALL"), equal_var=equal_var)
    tests = cr.multiple_test(genes.T, design, n_resamples=100_000, rng=0)
    np.testing.assert_allclose(tests.statistic, expected["teststat"], atol=1e-10)
    p = expected["adjp"].clip(1e-4, 1 - 1e-4)
    assert (np.abs(tests.pvalue_classical - expected["adjp"]) <= 4.5 * np.sqrt(2 * p * (1 - p) / 100_000)).all()
    assert abs(tests.n_rejected_classical - count) <= 1
    assert tests.rejected.sum() >= (90 if equal_var else 45)


def test_the_band_finds_the_erp(erp):
    band = cr.confidence_band(erp, rng=0)
    assert (band.above(0) | band.below(0)).sum() >= 62


def test_brain_images_give_twice_the_classical_findings(real_data):
    folder = real_data / "emotion-fmri"
    mask, paths = nibabel.load(folder / "mask.nii.gz").get_fdata() > 0, sorted(folder.glob("sub-*"))
    images = np.array([nibabel.load(path).get_fdata()[mask] for path in paths])
    band, tests = cr.analyze(images, rng=0)
    assert tests.rejected.sum() >= max(270, 2 * tests.n_rejected_classical)
    assert band.above(0).sum() >= 120
    design = cr.LinearModel("X_RVLPFC", pd.read_csv(folder / "behavioral.tsv", sep="\t"), "X_RVLPFC")
    band, tests = cr.analyze(images, design, rng=0)
    assert tests.rejected.sum() >= 450
    assert band.above(0)[tests.statistic.argmax()]


@pytest.mark.parametrize("spread", [None, 2], ids=["one sample", "two groups"])
def test_samples_of_real_single_cells_keep_the_level(real_data, spread):
    cells, rng, small = np.load(real_data / "pbmc/cells.npz")["expression"], np.random.default_rng(0), np.arange(20) < 6
    design, scale = (cr.TwoSample(small), np.where(small, spread, 1)[:, None]) if spread else (None, 1)
    samples = (rng.choice(cells - cells.mean(axis=0), 20) * scale for _ in range(60))
    results = [cr.analyze(y, design, n_resamples=499, rng=rng) for y in samples]
    assert_covers([band.contains(0) and not tests.rejected.any() for band, tests in results], 0.95)
    assert np.mean([tests.n_rejected_classical > 0 for _, tests in results]) > 0.9
