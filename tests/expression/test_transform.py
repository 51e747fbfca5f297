"""Counts and intensities: against edgeR's and limma's stored results, and against sums made by hand."""

import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse, stats

import confregions as cr
from confregions.cli.main import main
from confregions.data.sums import row_sums
from confregions.inference import members

GROUP = np.arange(6) < 3


def counts(rng, depths, k=800):
    means = np.outer(depths, rng.lognormal(4, 1.5, k))
    dispersions = 0.05 * 10 / rng.chisquare(10, k)
    return rng.poisson(means * rng.gamma(1 / dispersions, dispersions, means.shape))


def test_airway(real_data):
    folder = real_data / "airway"
    limma, tmm = (pd.read_csv(folder / name, index_col=0) for name in ("limma.csv.gz", "tmm.csv"))
    reads, sheet = pd.read_csv(folder / "counts.csv.gz", index_col=0).T, pd.read_csv(folder / "samples.csv")
    design = cr.LinearModel("~ celltype + dex", sheet, "dex")
    study = cr.Study(reads, design, transform="counts")
    tests = study.tests()
    ours = tests.to_frame().query("not filtered")
    assert ours.index.equals(limma.index)
    np.testing.assert_allclose(tests.libraries[["lib_size", "norm_factor"]], tmm, rtol=1e-8)
    np.testing.assert_allclose(ours[["estimate", "statistic"]], limma[["logFC", "t_trend"]], rtol=1e-5)
    assert (tests.rejected.sum(), study.tests(method="fdr").rejected.sum()) == (398, 5126)
    paired = cr.Paired(sheet.dex.to_numpy(), sheet.celltype.to_numpy(), ("treated", "control"))
    np.testing.assert_allclose(cr.multiple_test(reads, paired, transform="counts").pvalue, tests.pvalue)

    sizes = (tmm.lib_size * tmm.norm_factor).to_numpy()[:, None]
    logs = np.log2((reads[limma.index] + 2 * sizes / sizes.mean()) / (sizes + 4 * sizes / sizes.mean()) * 1e6)
    plain = cr.multiple_test(logs, design, method="holm")
    np.testing.assert_allclose(plain.statistic, limma.t, rtol=1e-5)
    np.testing.assert_allclose([plain.prior.df, plain.prior.variance], [2.250536, 0.02141043], rtol=1e-6)


def test_unequal_depth_finds_nothing():
    rng = np.random.default_rng(0)
    runs = [counts(rng, [3, 4, 2, 1, 0.7, 1.2]) for _ in range(100)]
    errors = sum(cr.multiple_test(y, cr.TwoSample(GROUP), transform="counts").rejected.any() for y in runs)
    assert stats.binomtest(errors, 100, 0.08, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_a_rare_cell_types_shallow_libraries_find_only_its_markers(kind):
    rng = np.random.default_rng(0)
    design = cr.Paired(np.repeat(["rare", "rest"], 15), np.tile(range(15), 2), ("rare", "rest"))
    errors = 0
    for _ in range(8):
        y = counts(rng, np.repeat([0.01, 0.5], 15) * rng.uniform(0.5, 2, 30))
        y[:15, :5] = 8 * y[:15, :5] + 40
        tests = cr.multiple_test(kind(y), design, transform="counts", n_resamples=199, rng=0)
        assert tests.rejected[:5][~tests.info.filtered[:5]].all()
        errors += tests.rejected[5:].any()
    assert errors <= 2
    assert "depth varied" in tests.methods


def test_a_donor_without_the_cell_type_is_left_out_of_its_comparison():
    kind = np.array(list("bbb" + "abc" * 4))
    donor = np.repeat(range(5), 3)
    y = counts(np.random.default_rng(0), np.ones(15))
    ours, expected = (
        cr.multiple_test(y[rows], cr.Paired(kind[rows], donor[rows], ("a", ...)), transform="counts")
        for rows in (slice(None), slice(3, None))
    )
    np.testing.assert_allclose(ours.pvalue_uncorrected, expected.pvalue_uncorrected)
    assert ours.facts()["Subjects left out"].startswith("0,")


def test_the_results_of_an_f_test_can_be_pickled():
    design = cr.LinearModel("g", {"g": list("aabbcc")}, "g")
    both = cr.analyze(counts(np.random.default_rng(0), np.ones(6)), design, transform="counts")
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(both)).band.low, both.band.low)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
@pytest.mark.parametrize("name", ["groups", "pairs", "model", "three conditions"])
def test_a_donors_cells_are_summed(kind, name):
    rng = np.random.default_rng(1)
    library = rng.permutation(np.arange(360) % 12)
    cells = counts(rng, rng.uniform(0.01, 0.05, 360), 200)
    sums = np.array([cells[library == i].sum(axis=0) for i in range(12)])

    def design(at):
        table = {"donor": at // 3, "condition": np.array(list("abc"))[at % 3], "library": at}
        return {
            "groups": cr.TwoSample(table["condition"], ("a", "b"), subject=at),
            "pairs": cr.Paired(table["condition"], table["donor"], ("a", "b")),
            "model": cr.LinearModel("condition", table, contrast=("a", "b"), subject="library"),
            "three conditions": cr.LinearModel("condition", table, "condition", subject="donor"),
        }[name]

    options = {"transform": "counts", "n_resamples": 199, "rng": 0}
    first = np.sort(np.unique(library, return_index=True)[1])  # libraries are taken in the order of their first cells
    ours = cr.confidence_band(kind(cells), design(library), **options)
    expected = cr.confidence_band(sums[library[first]], design(library[first]), **options)
    np.testing.assert_allclose(ours.low, expected.low, atol=1e-9)
    assert set(ours.libraries.n_rows) == {30}


def test_summing_takes_little_memory():
    rng = np.random.default_rng(2)
    columns = (np.arange(500) * 10 + rng.integers(10, size=(20_000, 1))).ravel().astype(np.int32)
    stored = rng.integers(1, 30, len(columns), np.int8).astype(np.float32)
    cells = sparse.csr_array((stored, columns, np.arange(20_001, dtype=np.int32) * 500), (20_000, 5000))
    donor = np.arange(20_000) % 6
    tracemalloc.start()
    cr.Study(cells, cr.TwoSample(donor < 3, subject=donor), transform="counts")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.1 * 4 * 20_000 * 5000


@pytest.mark.parametrize("kind", [np.asarray, np.float32, sparse.csr_array, pd.DataFrame])
def test_raw_counts_are_asked_about(kind):
    rng = np.random.default_rng(3)
    group = np.arange(24) < 12
    y = rng.poisson(np.outer(np.where(group, 1.5, 1), rng.uniform(20, 200, 500)))
    with pytest.raises(cr.InputError, match="raw counts"):
        cr.multiple_test(kind(y), cr.TwoSample(group))
    options = {"n_resamples": 199, "rng": 0}
    assert not cr.multiple_test(kind(y), cr.TwoSample(group), transform="counts", **options).rejected.any()
    assert cr.multiple_test(kind(y), cr.TwoSample(group), transform="none", **options).rejected.mean() > 0.9


def test_estimated_counts_are_asked_about_too():
    rng = np.random.default_rng(3)
    group = np.arange(24) < 12
    y = rng.poisson(np.outer(np.where(group, 1.5, 1), rng.uniform(20, 200, 500)))
    with pytest.raises(cr.InputError, match="raw counts"):
        cr.multiple_test(y + rng.random(y.shape) * (rng.random(500) < 0.4), cr.TwoSample(group))


def test_other_whole_numbers_are_not():
    rng = np.random.default_rng(4)
    group = np.arange(24) < 12
    changed = rng.poisson(np.where(np.outer(group, np.arange(300) < 30), 60, 10))
    ratings = np.clip(rng.integers(1, 4, (24, 1)) + rng.integers(0, 4, (24, 100)), 1, 7)
    assert cr.multiple_test(changed, cr.TwoSample(group), n_resamples=199, rng=0).rejected[:30].all()
    assert cr.multiple_test(ratings, cr.TwoSample(group), n_resamples=199).estimate.shape == (100,)


def test_what_is_no_count_is_refused():
    y = counts(np.random.default_rng(5), np.ones(6)) * 1.0
    for data, transform, reason in [
        (np.log2(y + 1), "counts", "logarithms"),
        (np.where(y == y.max(), np.nan, y), "counts", "missing"),
        (y * (np.arange(6) > 0)[:, None], "counts", "Sample 0 has no reads"),
        (np.minimum(y, 1), "counts", "No gene"),
        (y - 5, "log2", "negative"),
        (y, "tmm", "counts"),
    ]:
        with pytest.raises(cr.InputError, match=reason):
            cr.multiple_test(data, cr.TwoSample(GROUP), transform=transform)


@pytest.mark.parametrize("spelling", [str, lambda name: name.replace(" ", ".")])
def test_protein_groups(tmp_path, monkeypatch, spelling):
    monkeypatch.chdir(tmp_path)
    y = np.random.default_rng(6).lognormal(20, 0.3, (6, 100)).round()
    y[3:, 0] = y[0, 1] = 0
    y[:3, 2] *= 100
    names = [f"s{i}" for i in range(6)]
    ids = [f"P{k};Q{k}" for k in range(100)]
    table = pd.DataFrame({"Protein IDs": ids, "Majority protein IDs": ids, "Gene names": "A;B", "Intensity": 1})
    table[[f"Intensity {name}" for name in names]] = 1 + y.T
    table[[f"LFQ intensity {name}" for name in names]] = y.T
    table["Reverse"], table["Potential contaminant"] = [""] * 99 + ["+"], [""] * 98 + ["+", ""]
    table.rename(columns=spelling).to_csv("groups.txt", sep="\t", index=False)
    pd.DataFrame({"sample": names, "kind": list("aaabbb")}).to_csv("sheet.csv", index=False)
    line = "test groups.txt --design sheet.csv --group kind --contrast a b --out out"
    assert CliRunner().invoke(main, line.split(), catch_exceptions=False).exit_code == 0

    expected = cr.multiple_test(np.log2(np.where(y, y, np.nan))[:, :98], cr.TwoSample(GROUP), nan_policy="omit")
    np.testing.assert_allclose(pd.read_csv("out/results.csv").pvalue_adjusted, expected.pvalue)
    assert pd.read_csv("out/only_in.csv")[["protein", "gene", "only_in"]].to_numpy().tolist() == [["P0", "A", "a"]]
    assert "mean level" in Path("out/report.html").read_text()
    frame = pd.read_csv("groups.txt", sep="\t")
    np.testing.assert_allclose(cr.multiple_test(frame, cr.TwoSample(GROUP)).pvalue, expected.pvalue)


def test_one_label_against_the_rest():
    y = np.random.default_rng(7).standard_normal((15, 4))
    labels = np.array(list("aaaabbbbbbbcccc"))
    expected = y[labels == "a"].mean(axis=0) - y[labels != "a"].mean(axis=0)
    for sign, contrast in ((1, ("a", ...)), (-1, (..., "a"))):
        for design in (cr.TwoSample(labels, contrast), cr.LinearModel("g", {"g": labels}, contrast=contrast)):
            np.testing.assert_allclose(cr.multiple_test(y, design, n_resamples=99).estimate, sign * expected)


def test_pbmc_markers(real_data):
    stored = np.load(real_data / "pbmc/cells.npz")
    cells, labels = pd.DataFrame(stored["expression"], columns=stored["genes"]), stored["bulk_labels"]
    tests = cr.multiple_test(cells, cr.TwoSample(labels, ("CD19+ B", "CD14+ Monocyte")), rng=0).to_frame()
    assert (round(tests.statistic["TYROBP"]), tests.pvalue["TYROBP"]) == (-94, 0.0001)
    assert cr.multiple_test(cells, cr.TwoSample(labels, ("CD34+", ...)), rng=0).rejected.sum() >= 25


def test_terms_share_the_sums_of_counts_unless_their_subjects_differ(monkeypatch):
    calls = []
    monkeypatch.setattr(members, "row_sums", lambda *given: calls.append(given) or row_sums(*given))
    counts = np.random.default_rng(0).poisson(50, (24, 60))
    donors = np.arange(24) // 2
    designs = {
        "arm": cr.TwoSample(donors % 2, subject=donors),
        "sex": cr.TwoSample(donors < 6, subject=donors),
        "rows": cr.TwoSample(donors % 2),
    }
    family = cr.multiple_test(counts, designs, transform="counts", n_resamples=99)
    assert len(calls) == 2
    for name, design in designs.items():
        alone = cr.multiple_test(counts, design, transform="counts", n_resamples=99)
        np.testing.assert_array_equal(family[name].estimate, alone.estimate)
