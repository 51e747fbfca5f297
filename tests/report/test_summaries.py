"""The printed summary, the methods paragraph, the results sentence and the references."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import confregions as cr
from confregions import citations
from confregions.cli.main import main
from confregions.report.findings import Check, Findings
from confregions.report.text import summary_text
from confregions.wording.paragraph import brief_guarantee_of
from confregions.words import Detail

RNG = np.random.default_rng(0)
GROUP = np.repeat(list("abc"), 8)
TABLE = {"g": GROUP, "age": RNG.normal(size=24)}
Y = RNG.normal(size=(24, 60)) + 2.0 * (np.arange(60) < 5) + 3.0 * np.outer(GROUP == "c", np.arange(60) < 3)
SKEWED = RNG.lognormal(size=(24, 60))
FEW = {"rng": 7, "n_resamples": 199}
HALVES = cr.TwoSample(GROUP == "c")
WORKS = [work for work in vars(citations).values() if isinstance(work, citations.Citation)]
RESULTS = {
    "one sample": lambda: cr.analyze(Y, **FEW),
    "skew": lambda: cr.analyze(SKEWED, **FEW),
    "groups": lambda: cr.analyze(Y * np.where(GROUP == "c", 3, 1)[:, None], HALVES, **FEW),
    "model": lambda: cr.analyze(Y, cr.LinearModel("g + age", TABLE, "age"), **FEW),
    "F": lambda: cr.analyze(Y, cr.LinearModel("g", TABLE, "g"), **FEW),
    "counts": lambda: cr.analyze(
        np.random.default_rng(1).poisson(50, (6, 300)), cr.TwoSample([0, 0, 0, 1, 1, 1]), transform="counts"
    ),
    "bounds": lambda: cr.confidence_band(Y, alternative="less", moderate=False, **FEW),
    "fdr": lambda: cr.multiple_test(Y, method="fdr"),
    "tfce": lambda: cr.cluster_test(SKEWED, **FEW),
    "network": lambda: cr.cluster_test((m := Y[:, :36].reshape(24, 6, 6)) + m.swapaxes(1, 2), method="extent", **FEW),
    "discoveries": lambda: cr.discovery_bounds(Y, **FEW),
    "ball": lambda: cr.mean_ball(Y, norm=2, **FEW),
}


@pytest.mark.parametrize("name", RESULTS)
def test_the_methods_are_short_and_cite_what_the_bibtex_holds(name):
    result = RESULTS[name]()
    methods = result.methods
    assert len(methods.split()) <= 150
    assert f"confregions {cr.__version__}" in methods
    assert {str(work) for work in WORKS if str(work) in methods} == set(map(str, result.citations))
    assert len(re.findall("^@", result.bibtex, re.MULTILINE)) == 1 + len(result.citations)
    for text in (methods, result.results_sentence):
        assert not re.search(r"  |\.\.|, ,|\(\)| [,.]|\bnan\b|None|[^.]$|^[a-z]", text)
    lines = repr(result).splitlines()
    assert lines[1].startswith("  Found")
    assert len(lines) <= 20
    assert max(map(len, lines)) <= 100


def test_the_methods_and_the_summary_say_what_the_level_rests_on():
    plain, skewed, counts = (RESULTS[name]() for name in ("one sample", "skew", "counts"))
    assert "(seed 7) used 199 random sign flips" in plain.methods
    assert "no guard was applied" in plain.methods
    assert "found skew, so an approximate guard" in skewed.methods
    assert "are approximate" in counts.methods
    plain, skewed, counts = (" ".join(repr(result).split()) for result in (plain, skewed, counts))
    assert "rests on" not in plain
    assert "rests on a guard, which is approximate" in skewed
    assert "rests on a model" in counts


def test_a_familys_methods_say_for_which_member_the_guard_acted():
    family = cr.multiple_test(cr.Parts({"even": Y, "skewed": SKEWED}), **FEW)
    assert family["even"].safeguards.n_bootstrap == 0
    assert "For the tests of skewed, a check (Hosking, 1990) found skew" in family.methods
    assert "rests on a guard" in " ".join(repr(family).split())
    assert "hosking1990" in family.bibtex


def test_the_results_sentence_has_the_numbers():
    frame = pd.DataFrame(Y, columns=pd.Index([f"G{k}" for k in range(60)], name="gene_id"))
    band, tests = cr.analyze(frame, **FEW)
    t = stats.ttest_1samp(Y, 0).statistic
    k = int(np.abs(t).argmax())
    assert tests.results_sentence.endswith(
        f"at {tests.rejected.sum()} of 60 genes, most strongly at G{k} "
        f"(estimate {Y[:, k].mean():.3g}, t(23) = {t[k]:.3g}, adjusted p = 0.005)."
    )
    assert f"lay above 0 at {(band.low > 0).sum()} of 60 genes" in band.results_sentence
    assert "at no coordinate (of 55)" in cr.multiple_test(Y[:, 5:] - Y[:, 5:].mean(axis=0), **FEW).results_sentence


def test_bibtex_is_plain_ascii_with_distinct_keys():
    made = citations.article("Dümbgen, L.; Spokoiny, V. G.", 2001, "Tests & more", "A Journal", 29, "124–152")
    text = citations.bibtex([*WORKS, made, "Author, A. (2004). A bare reference."])
    keys = re.findall(r"^@\w+\{(\w+),$", text, re.MULTILINE)
    assert len(set(keys)) == len(WORKS) + 3
    assert text.isascii()
    assert text.count("{") == text.count("}")
    assert r"author = {D{\"u}mbgen, L. and Spokoiny, V. G.}" in text
    assert r"title = {{Tests \& more}}" in text
    assert "pages = {124--152}" in text


def test_a_fact_is_printed_unless_it_is_a_detail_and_a_check_only_if_it_failed():
    checks = [Check("A", "fine", True), Check("B", "act on it", False), Check("C", "unknown", None)]
    facts = {"New": "unforeseen", "Old": Detail("routine")}
    table = pd.DataFrame({"row": range(50)})
    text = summary_text(Findings("T", "Found.", facts, "G", "", [], table, "Rows.", {}, checks=checks, least_rows=3))
    assert [word for word in ("unforeseen", "routine", "fine", "act on it", "unknown") if word in text] == [
        "unforeseen",
        "act on it",
    ]
    assert "Rows (first 10 rows)." in text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("erp/visibility_166ms.csv --minus erp/visibility_16ms.csv", ["in rows", "paired by sample name", "classical"]),
        (
            "golub/expression.csv --design golub/labels.csv --group group --contrast AML ALL",
            ["in columns", "3,051 probes", "a guard"],
        ),
        (
            "airway/counts.csv.gz --design airway/samples.csv --formula celltype+dex --term dex --transform counts",
            ["47,242 filtered out", "398 genes", "rests on a model"],
        ),
        (
            "ubilength/proteinGroups.txt.gz --design ubilength/samples.csv --formula condition --contrast Ubi6 Ctrl",
            ["22 proteins", "only in Ubi6", "a zero counts as missing"],
        ),
    ],
)
def test_real_summaries_fit_one_screen(real_data, monkeypatch, arguments, words):
    monkeypatch.chdir(real_data)
    output = CliRunner().invoke(main, ["band", *arguments.split(), "--resamples", "199"], catch_exceptions=False).output
    assert len(output.splitlines()) <= 30
    assert max(map(len, output.splitlines())) <= 100
    assert [word for word in words if word not in " ".join(output.split())] == []


def test_the_folder_has_the_text_for_a_paper(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("y.npy", Y)
    CliRunner().invoke(main, "band y.npy --seed 7 --resamples 199 --out out", catch_exceptions=False)
    summary = json.loads((tmp_path / "out/summary.json").read_text(encoding="utf-8"))
    analysis = RESULTS["one sample"]()
    assert (summary["methods"], summary["results_sentence"]) == (analysis.methods, analysis.results_sentence)
    assert (tmp_path / "out/references.bib").read_text(encoding="utf-8") == analysis.bibtex
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert analysis.results_sentence in page
    assert "@book{westfall1993" in page


def test_cautions_are_aligned_with_the_other_labels():
    checks = [Check("One dominant sample", "Look at it.", False), Check("Skew", "Take logarithms.", False)]
    findings = Findings(
        "Title", "Answer.", {"Coordinates": "K = 3"}, "Sure.", "", [], pd.DataFrame(), "", {}, [], checks
    )
    assert summary_text(findings).splitlines()[-4:] == [
        "  Coordinates  K = 3",
        "  Guarantee    Sure.",
        "  Caution      One dominant sample: Look at it.",
        "  Caution      Skew: Take logarithms.",
    ]


@pytest.mark.parametrize(
    ("heading", "words"),
    [
        ("ms", "time points, most clearly at 162 ms ("),
        ("Time (ms)", "time points, most clearly at 162 ms ("),
        ("Hz", "frequencies, most clearly at 162 Hz ("),
        ("MS feature", "coordinates, most clearly at coordinate 162 ("),
        ("time", "time points, most clearly at time point 162 ("),
    ],
)
def test_a_place_on_a_curve_has_the_unit_of_its_axis(heading, words, tmp_path, monkeypatch):
    curves = pd.DataFrame(Y + 9.0 * (np.arange(60) == 31), columns=pd.Index(range(100, 220, 2), name=heading))
    assert words in cr.confidence_band(curves, **FEW).results_sentence
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("confregions.report.page.Drawing.svg", b"")
    monkeypatch.setattr("confregions.report.page.Drawing.write_png", lambda self, path: path.touch())
    curves.T.to_csv("curves.csv")
    CliRunner().invoke(main, "band curves.csv --samples-in columns --resamples 199 --out out", catch_exceptions=False)
    assert words in json.loads((tmp_path / "out/summary.json").read_text(encoding="utf-8"))["results_sentence"]


def test_what_only_the_tests_assume_is_added_to_what_is_shared():
    band, tests = cr.analyze(np.random.default_rng(0).normal(size=(4, 600)), method="fdr")
    guarantee = brief_guarantee_of([*band.accounts, *tests.accounts])
    assert guarantee.count("Gaussian") == 1
    assert "and for the tests that the p-values are independent" in guarantee
