"""A text file or a spreadsheet as rows of text cells, each with its line number."""

import csv
import gzip
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from ...errors import InputError
from ...limits import require_memory
from ..options import TableOptions
from ..paths import reading_as
from . import spreadsheets

SAVE_AS_NPY = "Save it as NPY, which is streamed."
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}
_QUOTED = re.compile(r'(?<![^\s;,|])(?:"[^"]*")+')
_GEO_TABLE = re.compile(r'^"?!series_matrix_table_begin', re.MULTILINE)
_GEO_LINE = re.compile(r'^"?!.*', re.MULTILINE)
_MEMORY_PER_BYTE = 8  # the bytes, the text, the cells and the numbers


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Source:
    """An opened file. Its `rows` can be iterated only once."""

    rows: Iterator[tuple[int, list[str]]]
    name: str  # for messages
    unit: str = "line"
    separator: str | None = None
    notes: tuple[str, ...] = ()
    utf8: bytes = b""  # of a text file, with plain line ends
    about_samples: dict[str, dict[int, str]] = field(default_factory=dict)

    @property
    def is_htseq(self) -> bool:
        """Whether the text ends as HTSeq's counts do. Those have genes in rows, and usually no header."""
        return b"\n__no_feature" in self.utf8[-10_000:]


def open_rows(path: Path, options: TableOptions) -> Source:
    if path.suffix.lower() in spreadsheets.SUFFIXES:
        name, cells, notes = spreadsheets.read_sheet(path, options)
        return Source(enumerate(cells, 1), name, "row", notes=tuple(notes))
    if options.sheet is not None:
        raise InputError(f"{path} is not a spreadsheet, so it has no sheets. Leave out {options.prefix}sheet.")
    return _text(path, options)


def _text(path: Path, options: TableOptions) -> Source:
    text, encoding = text_of(path, options)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text, about = _split_series_matrix(text)
    separator = _SEPARATOR_NAMES.get(options.separator or "", options.separator) or _separator(path, text)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"{options.prefix}separator must be one character, 'tab' or 'space', not {separator!r}.")
    assumed = encoding == "cp1252" and not options.encoding
    notes = (f"read as Western Windows text; if names look wrong, give {options.prefix}encoding",) if assumed else ()
    utf8 = unicodedata.normalize("NFC", text).encode()  # Unicode has two ways to write an accented letter.
    return Source(split_rows(str(path), utf8, separator), str(path), "line", separator, notes, utf8, about)


def text_of(path: Path, options: TableOptions) -> tuple[str, str]:
    """The file's text, and the encoding in which it was read."""
    with reading_as(path, "a table"), (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        raw = bytearray()
        while block := file.read(1 << 26):  # The size of a gzipped text is known only by reading it.
            raw += block
            require_memory(_MEMORY_PER_BYTE * len(raw), f"Reading {path}", SAVE_AS_NPY)
    # Tables hold too little prose for charset_normalizer's heuristics, which can misread valid UTF-8 in them.
    # These settings turn the heuristics off, so that it takes the first encoding that decodes the file.
    encodings = [options.encoding] if options.encoding else _ENCODINGS
    match = charset_normalizer.from_bytes(
        raw, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=encodings, preemptive_behaviour=False
    ).best()
    if match is None or str(match).count("\0", 0, 1000) > 4:
        raise InputError(
            f"{path} is not text in {options.encoding or 'a known encoding'}. "
            f"Save it as CSV in UTF-8, or name its encoding with {options.prefix}encoding."
        )
    return str(match).removeprefix("\ufeff"), match.encoding


def _split_series_matrix(text: str) -> tuple[str, dict[str, dict[int, str]]]:
    """Blank out the lines that GEO puts around its table. Also return what those lines say about each sample."""
    if not text.startswith(("!", '"!')) or not (begin := _GEO_TABLE.search(text)):
        return text, {}
    about: dict[str, dict[int, str]] = {}
    for key, *cells in filter(None, csv.reader(text[: begin.start()].splitlines(), delimiter="\t")):
        if key in ("!Sample_title", "!Sample_source_name_ch1"):
            about[key.removeprefix("!Sample_").removesuffix("_ch1")] = dict(enumerate(cells, 1))
        elif key == "!Sample_characteristics_ch1":
            # One line may hold different characteristics for different samples.
            for i, cell in enumerate(cells, 1):
                tag, colon, value = cell.partition(":")
                if cell:
                    about.setdefault(tag if colon else "characteristics", {})[i] = value.strip() or cell
    return _GEO_LINE.sub("", text), about


def _separator(path: Path, text: str) -> str:
    """The separator that gives the most lines one length. Commas lose ties, since they may be decimal marks."""
    lines = [line for line in _QUOTED.sub("q", text[:2_000_000]).splitlines()[:200] if line.strip()]
    spaces = not {".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes}

    def agreeing(separator: str) -> int:
        counts = [len(line.split()) - 1 if separator == " " else line.count(separator) for line in lines]
        below_titles = counts[len(counts) // 3 :]
        if 2 * below_titles.count(0) >= len(below_titles):
            return 0
        return Counter(filter(None, counts)).most_common(1)[0][1]

    return max("\t;,| " if spaces else "\t;,|", key=agreeing)


def split_rows(name: str, utf8: bytes, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(utf8), encoding="utf-8")
    if separator == " ":
        lines = (line.strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: {error}. Look for a quote that is never closed.") from error


def first_rows(source: Source, count: int | None) -> list[Row]:
    """Take rows that are not empty off the top; all of them if `count` is None."""
    rows = (Row(line, [cell.strip() for cell in cells]) for line, cells in source.rows)
    return list(islice((row for row in rows if any(row.cells)), count))
