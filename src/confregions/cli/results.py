"""Where a run's results go: into --out, or for a family into a folder for each member, with an overview above them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..io.output import OutputFolder
from .publish import output_folder, publish
from .samples import Input, Output


class Results:
    """Making it refuses folders that can't take the files `names`."""

    def __init__(
        self,
        out: Path | None,
        force: bool,
        inputs: Sequence[str | Path],
        names: Sequence[str],
        parts: Sequence[str | None],
        terms: Sequence[str],
    ) -> None:
        members = [(part, term if len(terms) > 1 else None) for term in terms for part in parts]
        if members == [(None, None)]:
            self.overview = output_folder(out, force, inputs, names)
            self.folders = {members[0]: self.overview}
            return
        titles = _folder_names(["_".join(filter(None, member)) for member in members])
        self.folders = {
            member: output_folder(out and out / title, force, inputs, names, titles)
            for member, title in zip(members, titles, strict=True)
        }
        self.overview = output_folder(out, force, inputs, (), titles, holds_analyses=True)

    def folders_of(self, part: str | None) -> list[OutputFolder | None]:
        return [folder for member, folder in self.folders.items() if member[0] == part]

    def publish(self, answer: Any, given: Mapping[str | None, Input], is_overview: bool) -> None:
        """`answer` is one output, or a family of them. With `is_overview`, only the summary of all is printed."""
        from ..report.family import family_findings

        if isinstance(answer, Output):
            next(iter(given.values())).publish(answer, self.overview)
            return
        drawn: list[Any] = []
        each = {}
        for member, output in answer.results.items():
            own = given.get(member.part) or next(iter(given.values()))  # combined measures are no longer parts
            own.publish(output, self.folders[member.part, member.term], drawn if is_overview else None)
            each[member.name] = replace(output.findings, reading=own.samples.reading)
        if is_overview:
            publish(family_findings(each), self.overview, drawn=drawn)


def _folder_names(names: Sequence[str]) -> list[str]:
    """They are numbered if two would be the same, also on a disk that ignores case."""
    plain = [re.sub(r"\W+", "_", name.replace(":", " by ")).strip("_") for name in names]
    if len({name.lower() for name in plain if name}) < len(plain):
        return [f"{number}_{name}" for number, name in enumerate(plain, 1)]
    return plain
