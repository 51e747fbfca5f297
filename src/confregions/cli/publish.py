"""How every command ends: the summary on the terminal and, with --out, the result files."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..citations import bibtex, references
from ..io.output import OutputFolder, write_csv
from ..report.findings import Findings
from ..report.text import printable, summary_text
from .flags import with_flags
from .options import ARGUMENTS

if TYPE_CHECKING:
    import pandas as pd

    from ..arrays import Array
    from ..data.space import Intent, Space
    from ..report.page import Drawing

_REPORT = "report.html"
_BIBTEX = "references.bib"


def output_folder(
    out: Path | None,
    force: bool,
    inputs: Iterable[str | Path] = (),
    names: Iterable[str] = ("results.csv",),
    analyses: Sequence[str] = (),
    holds_analyses: bool = False,
) -> OutputFolder | None:
    """Check --out before any computing. `names` are the files that the run may write, besides the report."""
    if out is None:
        return None
    names = [*names, *_figure_names(1), _REPORT, _BIBTEX]
    return OutputFolder(out, force=force, inputs=inputs, names=names, analyses=analyses, holds_analyses=holds_analyses)


def publish(
    findings: Findings,
    folder: OutputFolder | None,
    *,
    tables: Mapping[str, pd.DataFrame] | None = None,
    arrays: Mapping[str, Array] | None = None,
    space: Space | None = None,
    intents: Mapping[str, Intent] | None = None,
    extra: Mapping[str, Callable[[Path], object]] | None = None,
    kept: list[Drawing] | None = None,
    drawn: Sequence[Drawing] | None = None,
) -> None:
    """Print the summary, and write the results.

    `tables` become NAME.csv. `arrays` become NAME.npy or, given their `space`, files of the input's own format, which
    record their `intents` if they can. `extra` maps any other file's name to the function that writes it.

    A member of a family prints nothing, and adds its figures to `kept`. The overview takes them as `drawn`.
    """
    context = click.get_current_context()
    findings = _in_flags(findings, context.command)
    text = summary_text(findings)
    if folder is None:
        if kept is None:
            click.echo(
                f"{text}\n\nAdd --out DIR to save the full results, and a report with the detail and the methods."
            )
        return

    from ..data.space import Intent, Space
    from ..report.page import Drawing, versions, write_page

    command = shlex.join(["confregions", *context.meta.get(ARGUMENTS, [])])
    writers = dict(extra or {})
    for name, frame in (tables or {}).items():
        writers[f"{name}.csv"] = partial(write_csv, frame=frame)
    for name, values in (arrays or {}).items():
        own = space or Space(values.shape)
        save = partial(own.save, values=values, intent=(intents or {}).get(name, Intent()))
        writers |= {name + suffix: save for suffix in own.suffixes}
    drawings = list(map(Drawing, findings.pictures))
    for drawing, earlier in zip(drawings, drawn or (), strict=False):
        drawing.svg = earlier.svg
    for number, drawing in enumerate(() if drawn else drawings, 1):
        writers |= zip(_figure_names(number), (drawing.write_svg, drawing.write_png), strict=True)
    writers[_REPORT] = partial(write_page, findings=findings, command=command, drawings=drawings)
    writers[_BIBTEX] = lambda path: path.write_text(bibtex(findings.references), encoding="utf-8")
    summary = {"command": command, "versions": versions(), **_summary(findings)}
    if kept is not None:
        folder.write(writers, summary)
        kept += drawings
        return
    # Write the files first, in case the output pipe is closed. The summary is printed even if writing fails.
    try:
        names = folder.write(writers, summary)
    finally:
        click.echo(text)
    click.echo(printable(f"\nWrote {len(names)} files. For the detail and the methods, open {folder.path / _REPORT}"))


def _summary(findings: Findings) -> dict[str, object]:
    return {
        "title": findings.title,
        "answer": findings.answer,
        "guarantee": findings.guarantee,
        "input": findings.reading,
        "results": findings.numbers,
        "checks": [asdict(check) for check in findings.checks],
        "methods": findings.methods,
        "results_sentence": findings.results_sentence or findings.answer,
        "references": [work.reference for work in references(findings.references)],
        "facts": findings.facts,
    }


def _figure_names(number: int) -> list[str]:
    return [f"figure-{number}.svg", f"figure-{number}.png"]


def _in_flags(findings: Findings, command: click.Command) -> Findings:
    def spell(text: str) -> str:
        return type(text)(with_flags(text, command))  # a `Detail` stays one

    return replace(
        findings,
        answer=spell(findings.answer),
        guarantee=spell(findings.guarantee),
        brief_guarantee=spell(findings.brief_guarantee),
        methods=spell(findings.methods),
        facts={label: spell(text) for label, text in findings.facts.items() if label not in findings.reading},
        reading={label: spell(text) for label, text in findings.reading.items()},
        checks=[replace(check, finding=spell(check.finding)) for check in findings.checks],
    )
