"""The code in the docs runs, and their links lead somewhere."""

import doctest
import inspect
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from matplotlib import pyplot

import confregions as cr
from confregions.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def text(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", text(page), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for package in re.findall(r"^import (mne|anndata|xarray)\b", text(page), re.MULTILINE):
        pytest.importorskip(package)
    names = {}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for program, *arguments in map(shlex.split, code.splitlines()):
            result = CliRunner().invoke(main, arguments, catch_exceptions=False)
            assert (program, result.exit_code) == ("confregions", 0), result.output
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_that_a_proof_names_exists(page):
    for paragraph in re.findall(r"^\*Code:\*.*?\n\n", text(page), re.MULTILINE | re.DOTALL):
        sources = [Path(cr.__file__).parent / path for path in re.findall(r"`([\w/]+\.py)`", paragraph)]
        code = "".join(map(text, sources))
        assert sources
        for name in re.findall(r"`(\w+)`", paragraph):
            assert re.search(rf"(def|class) {name}\b", code), name


def public_objects():
    for module in (cr, cr.thresholds, cr.weights, cr.models):
        for name in set(module.__all__) - {"Evidence", "Threshold", "Scheme", "Family", "Fit", "Signal"}:
            if callable(value := getattr(module, name)):
                yield value


@pytest.mark.parametrize("public", sorted(public_objects(), key=str), ids=lambda public: public.__name__)
def test_all_that_is_public_has_an_example_that_runs(public, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert inspect.isclass(public) or "Returns\n" in public.__doc__
    example = doctest.DocTestParser().get_doctest(public.__doc__, {}, public.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert (failed, attempted > 1) == (0, True)
