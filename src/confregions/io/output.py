"""Writing the results of a run. A folder gets all of them or none, and other files in it are left alone."""

from __future__ import annotations

import json
import math
import os
import re
import shlex
import signal
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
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
    """Create this before computing, so that a folder which can't take the files `names` is refused early.

    A run with several analyses writes a folder for each. `analyses` are then the names of all those folders. The folder
    that `holds_analyses` has the overview of all.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        force: bool = False,
        inputs: Iterable[str | Path] = (),
        names: Iterable[str] = (),
        analyses: Sequence[str] = (),
        holds_analyses: bool = False,
    ) -> None:
        self.path = Path(path)
        self.analyses = list(analyses)
        self.root = self.path.parent if analyses and not holds_analyses else self.path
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

    def write(self, writers: Mapping[str, Callable[[Path], object]], summary: Mapping[str, Any]) -> list[str]:
        """Write each file with its writer, and summary.json. Returns their names."""
        names = [*writers, SUMMARY]
        created = [folder for folder in (self.path, *self.path.parents) if not folder.exists()]
        envelope = {"format_version": FORMAT_VERSION, "program": PROGRAM, **summary, "files": names}
        envelope |= {"analyses": self.analyses} if self.analyses else {}
        emptied = []
        try:
            with scratch_folder(self.path) as new:
                for name, writer in writers.items():
                    writer(new / name)
                write_json(new / SUMMARY, envelope)
                # Checked again, since the folder may have changed during the run. summary.json arrives last.
                earlier = self.check(names)
                moves = [(file, new / f".old-{number}") for number, file in enumerate(earlier)]
                _move_all([*moves, *((new / name, self.path / name) for name in names)])
            emptied = list({file.parent for file in earlier} - {self.root})
        except BaseException:
            emptied = created
            raise
        finally:
            for folder in emptied:
                with suppress(OSError):
                    folder.rmdir()
        return names

    def check(self, names: Iterable[str]) -> list[Path]:
        """Refuse to write `names` if that would harm other files. Returns those of an earlier run, which must go."""
        earlier = [file for folder in self._earlier_folders() for file in _files_listed(folder)]
        targets = [self.path / name for name in names]
        for target in (*targets, *earlier):
            if target.exists() and any(target.samefile(path) for path in self.inputs):
                raise InputError(f"{target} is an input of this run, and would be replaced. Give --out another folder.")
        if foreign := [target.name for target in targets if target not in earlier and os.path.lexists(target)]:
            raise InputError(
                f"{self.path} holds {listed(foreign)}, which no earlier run lists as its own. "
                "Give --out another folder, or move that away."
            )
        if earlier and not self.force:
            raise InputError(
                f"{earlier[0].parent} holds earlier results. Replace them with --force, or give another --out."
            )
        return earlier

    def _earlier_folders(self) -> list[Path]:
        """This one, and those of an earlier run with the same --out that this run will not write again."""
        inside = sorted(self.root.iterdir()) if self.root.is_dir() else []
        stale = [
            folder
            for folder in inside
            if folder.name not in self.analyses and not folder.is_symlink() and _is_one_of_several(folder)
        ]
        return list(dict.fromkeys([self.path, self.root, *stale]))


def _in_summary(folder: Path, key: str, read: Callable[[Any], list[str]] = list) -> list[str]:
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        return read(summary[key]) if summary["program"] == PROGRAM else []
    except (OSError, ValueError, KeyError, TypeError):
        return []


def _is_one_of_several(folder: Path) -> bool:
    """Whether a run whose --out was the folder above wrote this one for a term, and it has kept its name."""
    if analyses := _in_summary(folder, "analyses"):
        return folder.name in analyses
    # Release 0.2.0 recorded only its command line.
    words = _in_summary(folder, "command", lambda line: shlex.split(re.sub(r"( --\w+)=", r"\1 ", line)))
    given = list(pairwise(words))
    terms = [re.sub(r"\W+", "_", term.replace(":", " by ")).strip("_") for flag, term in given if flag == "--term"]
    is_named = re.fullmatch(r"[tf]\d+", folder.name) if "--con" in words else terms[1:] and folder.name in terms
    outs = [Path(out).name for flag, out in given if flag == "--out"]
    return bool(is_named) and outs[-1:] == [folder.absolute().parent.name] != [folder.name]


def _files_listed(folder: Path) -> list[Path]:
    """The files here that an earlier run lists as its own. An edited summary can't name one outside the folder."""
    ours = _in_summary(folder, "files")
    return sorted(entry for entry in folder.iterdir() if entry.name in ours and not entry.is_dir()) if ours else []


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder that is removed afterwards, also if a scheduler or a closed terminal ends the process."""

    def stop(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)  # a second signal must not interrupt the removal
        raise SystemExit(128 + number)

    with ExitStack() as stack:
        for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            if threading.current_thread() is threading.main_thread() and signal.getsignal(number) == signal.SIG_DFL:
                stack.callback(signal.signal, number, signal.signal(number, stop))
        parent.mkdir(parents=True, exist_ok=True)
        yield Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=f".{PROGRAM}-", dir=parent)))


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
