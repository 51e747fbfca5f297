import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from confregions import InputError, write_report
from confregions.plots.forest import Rows, plot_forest
from confregions.report import write
from confregions.report.findings import Check, Findings, Picture
from confregions.report.page import write_page
from confregions.report.text import summary_text

NAME = '<img src=x onerror="document.title=1"> $a$ {{ 7 }} 粮'
FINDINGS = Findings(
    title="A band",
    answer=f"{NAME} is above zero.",
    facts={"Critical value": "3.9"},
    guarantee="All intervals hold at once.",
    methods="We flipped signs.",
    references=["A. Author (2010)."],
    table=pd.DataFrame({"name": [NAME, "b" * 150], "estimate": [1.23456789, np.nan], "rejected": [True, False]}),
    table_caption="The strongest",
    numbers={},
    pictures=[Picture(lambda ax: plot_forest(Rows([NAME], np.array([[1], [0], [2]]), {}), ax), NAME)],
    checks=[Check("Skew", "The data look skewed.", np.False_), Check("Independence", "Up to the design.", None)],
    reading={"Data": "folder/" * 40},
)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("no Chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    write_page(path, FINDINGS, command="confregions band " + "x" * 300)
    return path


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_fits_the_screen_and_works_offline(browser, report, width):
    page = browser.new_page(viewport={"width": width, "height": 700})
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(report.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert messages == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True]
    assert page.title() == "A band"
    assert page.inner_text(".answer") == FINDINGS.answer
    assert page.locator("td").all_inner_texts()[:3] == [NAME, "1.235", "yes"]


def test_the_answer_comes_first_and_names_are_escaped(report):
    page = report.read_text(encoding="utf-8")
    parts = [
        "is above zero",
        "Caution: Skew",
        "<figure",
        "The strongest",
        "Assumptions",
        "We flipped",
        "folder/",
        "numpy ",
    ]
    positions = [page.index(part) for part in parts]
    assert positions == sorted(positions)
    assert "<img src=x" not in page


def test_the_terminal_summary_has_no_control_characters():
    text = summary_text(replace(FINDINGS, answer="\x1b[2Jgone", table=pd.DataFrame({"name": ["a\x07\nb"]})))
    assert r"\x1b[2Jgone" in text
    assert r"a\x07 b" in text
    assert "Skew: The data look skewed." in text
    assert text.replace("\n", "").isprintable()


def test_write_report_replaces_a_file_only_on_request(tmp_path, monkeypatch):
    path = tmp_path / "page.html"
    with pytest.raises(InputError, match="not a str"):
        write_report(path, "result")
    monkeypatch.setitem(write._DESCRIBERS, str, lambda result: replace(FINDINGS, answer=result, pictures=()))
    write_report(path, "First answer")
    with pytest.raises(InputError, match="overwrite=True"):
        write_report(path, "Second answer")
    assert "First answer" in path.read_text(encoding="utf-8")
    assert "Second answer" in write_report(path, "Second answer", overwrite=True).read_text(encoding="utf-8")
    assert list(tmp_path.iterdir()) == [path]
