"""report.html, one page that needs no other file and no network, and its figures."""

from __future__ import annotations

import base64
import contextlib
import io
import platform
import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import jinja2
import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from ..citations import bibtex, references
from ..plots.fonts import with_fonts
from .findings import Findings, Picture
from .text import VERDICTS, printable, table_cells

_MOST_VECTOR_POINTS = 5000
_DPI = 200


def versions() -> dict[str, str]:
    """Of the software that the numbers depend on."""
    packages = {name: version(name) for name in ("confregions", "numpy", "scipy", "numba")}
    return packages | {"python": platform.python_version()}


def write_page(path: Path, findings: Findings, command: str | None = None, drawings: Sequence[Drawing] = ()) -> None:
    """`drawings` are those of the pictures, if they are also written as files."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("confregions.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html.jinja").render(
        findings=findings,
        figures=[
            (drawing.picture, base64.b64encode(drawing.svg).decode())
            for drawing in drawings or map(Drawing, findings.pictures)
        ],
        tables=[(caption, *table_cells(table)) for table, caption in findings.tables],
        references=references(findings.references),
        bibtex=bibtex(findings.references),
        verdicts=VERDICTS,
        command=command,
        versions=versions(),
    )
    path.write_text(printable(page), encoding="utf-8")


class Drawing:
    """A picture as SVG and as PNG. It is drawn and laid out once for both."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture

    @cached_property
    def svg(self) -> bytes:
        """Its text stays text, so a browser draws the scripts that matplotlib's font lacks."""
        buffer = io.BytesIO()
        with _settings():
            self._figure.savefig(buffer, format="svg", dpi=_DPI, metadata={"Date": None})
        return buffer.getvalue()

    def write_svg(self, path: Path) -> None:
        path.write_bytes(self.svg)

    def write_png(self, path: Path) -> None:
        with _settings():
            self._figure.savefig(path, format="png", dpi=_DPI, pil_kwargs={"compress_level": 1})

    @cached_property
    def _figure(self) -> Figure:
        figure = Figure(figsize=self.picture.size, dpi=_DPI)
        FigureCanvasAgg(figure)  # so that the layout and the PNG share their measurements of text
        whole = figure.add_subplot()
        self.picture.draw(whole)
        with_fonts(whole)
        for ax in figure.axes:
            for line in ax.lines:
                if len(line.get_xydata()) > _MOST_VECTOR_POINTS:  # type: ignore[arg-type]
                    line.set_rasterized(True)
            for collection in ax.collections:
                if len(collection.get_offsets()) > _MOST_VECTOR_POINTS:  # type: ignore[arg-type]
                    collection.set_rasterized(True)
        # A figure that keeps its layout engine is drawn twice for each format.
        ConstrainedLayoutEngine().execute(figure)
        return figure


@contextlib.contextmanager
def _settings() -> Iterator[None]:
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "confregions"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield
