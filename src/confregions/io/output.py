"""Writing the results of a run. A folder gets all of them or none, and other files in it are left alone."""

from __future__ import annotations

import json
import math
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError, listed
from .paths import expand

if TYPE_CHECKING:
    import pandas as pd

PROGRAM = "confregions"
FORMAT_VERSION = 1
SUMMARY = "summary.json"
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?")


class OutputFolder:
    """Create this before computing, so that a folder which can't take the files `names` is refused early."""

    def __init__(
        self, path: str | Path, *, force: bool = False, inputs: Iterable[str | Path] = (), names: Iterable[str] = ()
    ) -> None:
        self.path = Path(path)
        self.force = force
        self.inputs = expand(inputs)
        nearest = next(folder for folder in (self.path, *self.path.parents) if os.path.lexists(folder))
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file, not a folder. Give --out a folder.")
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise InputError(f"Can't write in {nearest}: {error.strerror}. Give --out another folder.") from error
        self.check([*names, SUMMARY])

    def check(self, names: Iterable[str]) -> None:
        """Refuse now what `write` would refuse of these files."""
        self._replaced(list(names))

    def write(self, writers: Mapping[str, Callable[[Path], object]], summary: Mapping[str, Any]) -> list[str]:
        """Write each file with its writer, and summary.json. Returns their names."""
        names = [*writers, SUMMARY]
        created = [folder for folder in (self.path, *self.path.parents) if not folder.exists()]
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=f".{PROGRAM}-", dir=self.path) as scratch:
                new = Path(scratch)
                old = Path(scratch, "old")
                for name, writer in writers.items():
                    writer(new / name)
                envelope = {"format_version": FORMAT_VERSION, "program": PROGRAM, **summary, "files": names}
                write_json(new / SUMMARY, envelope)
                old.mkdir()
                # Checked again, since the folder may have changed during the run. summary.json arrives last.
                moves = [(self.path / name, old / name) for name in self._replaced(names)]
                _move_all([*moves, *((new / name, self.path / name) for name in names)])
        except BaseException:
            for folder in created:
                with suppress(OSError):
                    folder.rmdir()
            raise
        return names

    def _replaced(self, names: list[str]) -> list[str]:
        """The files of an earlier run, once it is clear that writing `names` harms nothing else."""
        earlier = self._earlier()
        for name in (*names, *earlier):
            target = self.path / name
            if target.exists() and any(target.samefile(path) for path in self.inputs):
                raise InputError(f"{target} is an input of this run, and would be replaced. Give --out another folder.")
        if foreign := [name for name in names if name not in earlier and os.path.lexists(self.path / name)]:
            raise InputError(
                f"{self.path} holds {listed(foreign)}, which no earlier run lists as its own. "
                "Give --out another folder, or move that away."
            )
        if earlier and not self.force:
            raise InputError(f"{self.path} holds earlier results. Replace them with --force, or give another --out.")
        return earlier

    def _earlier(self) -> list[str]:
        """The files here that an earlier run lists as its own."""
        try:
            summary = json.loads((self.path / SUMMARY).read_bytes())
            ours = set(summary["files"]) if summary["program"] == PROGRAM else set()
        except (OSError, ValueError, KeyError, TypeError):
            return []
        # Only the folder's entries are returned, so that an edited summary can't name a file outside it.
        return sorted(entry.name for entry in self.path.iterdir() if entry.name in ours and not entry.is_dir())


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move, or undo those made."""
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                target.replace(source)
        raise


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    """Write the columns, and the index if it has a name. Floats keep every digit."""
    import pandas as pd

    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    for j, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            frame.isetitem(j, frame.iloc[:, j].astype(object).map(_escape_formula).to_numpy())
    # With CRLF, the csv module quotes cells that hold either kind of line end.
    frame.rename(columns=_escape_formula).to_csv(path, index=False, encoding="utf-8", lineterminator="\r\n")


def _escape_formula(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    is_formula = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    """Write strict JSON, which has no NaN or Infinity: they become null."""
    path.write_text(json.dumps(_plain(content), indent=2, allow_nan=False) + "\n", encoding="utf-8")


def _plain(value: Any) -> Any:
    import numpy as np

    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
