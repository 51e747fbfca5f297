"""The names of an atlas's codes: from a table, a plain list, a FreeSurfer or ITK-SNAP colour table, or XML."""

import csv
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ...data.space import is_pandas
from ...errors import InputError, listed
from ..containers.options import is_path
from ..options import TableOptions
from ..paths import reading_as
from ..tables import spreadsheets
from ..tables.rows import open_rows, text_of

Rows = list[list[str]]

# What atlases call the places that are in no region.
BACKGROUND = re.compile(r"(?i)(background.*|unknown|unlabell?ed|clear label|none|\?+|.*medial[_. ]?wall)$")
_CODE = re.compile(r"\d+(\.0*)?$")
# Headings, from the surest to the least sure.
_OF_CODES = ("code", "value", "intensity", "index", "id", "label", "roi", "number", "no")
_OF_NAMES = ("name", "label", "region", "roi", "structure", "description")
# Lines whose cells are parted by spaces, which a name may hold too.
_SPACED = (
    r'(\d+)\s[\d\s.]*"(.*)"',  # ITK-SNAP
    r"(\d+)\s+(.+?)(?:\s+\d+){4}",  # FreeSurfer
    r"(\d+)\s+(\S+)\s+(\d+)",  # MRIcron, with another numbering last
    r"(\d+)[\s,;]+(.+)",
    r"(\S+)\s+(\d+)",
)


def names_of(given: Any, codes: Collection[int]) -> dict[int, str]:
    """`codes` are those that the atlas has, without 0."""
    where = str(given) if is_path(given) else "`atlas_names`"
    if is_path(given) and Path(given).suffix.lower() == ".xml":
        names = _from_xml(Path(given))
    else:
        rows = _rows_of(given)
        names = _from_table(rows, codes, where) or _from_list(rows, codes, where)
    if not any(map(names.get, codes)):
        raise InputError(
            f"{where} names none of the atlas's codes, which are {listed(sorted(codes))}. Give that atlas's own names."
        )
    return names


def _rows_of(given: Any) -> Rows:
    rows: Any
    if is_path(given) and Path(given).suffix.lower() in spreadsheets.SUFFIXES:
        rows = [cells for _, cells in open_rows(Path(given), TableOptions()).rows]
    elif is_path(given):
        rows = _split(text_of(Path(given), TableOptions())[0])
    elif is_pandas(given, "DataFrame"):
        rows = [[given.index.name or "", *given.columns], *given.itertuples()]
    elif isinstance(given, Mapping) or (is_pandas(given, "Series") and list(given.index) != list(range(len(given)))):
        rows = given.items()
    elif isinstance(given, Collection):
        rows = [[name] for name in given]
    else:
        raise InputError(f"`atlas_names` is a {type(given).__name__}. Give a file, a dict by code, or a list.")
    cells = [list(map(_on_one_line, row)) for row in rows]
    return [row for row in cells if any(row)]


def _on_one_line(cell: object) -> str:
    return " ".join((cell.decode() if isinstance(cell, bytes) else str(cell)).replace("\0", "").split())


def _split(text: str) -> Sequence[Sequence[str]]:
    """By the first separator that gives a column of codes. Without one, each line is a name."""
    lines = [line for line in text.splitlines(True) if line.strip(" \t,;\r\n") and not line.lstrip().startswith("#")]
    for separator in "\t;,":
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator)]
        coded = [i for i, row in enumerate(rows) if len(row) > 1 and any(map(_CODE.match, row))]
        if coded and (len(coded) >= len(rows) / 2 or (len(coded) > 1 and len(rows) - len(coded) < 6)):
            # Titles may stand above the header, and notes below the table.
            body = rows[coded[0] : coded[-1] + 1]
            header = [row for row in rows[: coded[0]][-1:] if len(row) == len(body[0])]
            if len(set(map(len, body))) == 1 and _code_columns(body[1:] or body):
                return [*header, *body]
    for pattern in _SPACED:
        first, *others = [re.fullmatch(pattern, line.strip()) for line in lines] or [None]
        rows = [list(match.groups()) for match in (first, *others) if match]
        # "Area 1" and "Area 2" are two names, and not one name with two codes.
        is_distinct = all(len(set(column)) > len(rows) / 2 for column in zip(*rows, strict=True))
        if rows and all(others) and is_distinct:
            return rows
    return [[line.strip().strip('"')] for line in lines]


def _code_columns(rows: Rows) -> list[int]:
    return [j for j, column in enumerate(zip(*rows, strict=False)) if all(map(_CODE.match, column))]


def _from_table(rows: Rows, codes: Collection[int], where: str) -> dict[int, str]:
    """Empty if the rows have no column of codes beside one of names."""
    numeric = _code_columns(rows[1:] or rows)
    if not numeric or len(rows[0]) == len(numeric):
        return {}
    has_header = numeric != _code_columns(rows)
    headings = [cell.lower() for cell in rows[0]] if has_header else [""] * len(rows[0])
    columns = list(zip(*rows[has_header:], strict=False))
    numbers = {j: [int(float(cell)) for cell in columns[j]] for j in numeric}

    def as_codes(j: int) -> tuple[bool, int]:
        """Row numbers and colours are whole numbers too, but seldom hold all the codes."""
        return not set(codes) <= set(numbers[j]), _rank(headings[j], _OF_CODES)

    def as_names(j: int) -> tuple[int, int, int]:
        return _rank(headings[j], _OF_NAMES), -len(set(columns[j])), -sum(map(len, columns[j]))

    chosen = numbers[min(numeric, key=as_codes)]
    names: dict[int, str] = {}
    texts = columns[min((j for j in range(len(columns)) if j not in numeric), key=as_names)]
    for code, name in zip(chosen, texts, strict=True):
        if names.setdefault(code, name) != name:
            raise InputError(f"{where} calls code {code} both {names[code]!r} and {name!r}. Give each code one name.")
    return names


def _rank(heading: str, words: Sequence[str]) -> int:
    found = (i for i, word in enumerate(words) if heading.endswith(word))
    return next(found, len(words))


def _from_list(rows: Rows, codes: Collection[int], where: str) -> dict[int, str]:
    """The names are in the order of the codes, and may start with a heading or with the background."""
    names = [", ".join(row) for row in rows]
    while len(names) > len(codes) and (BACKGROUND.match(names[0]) or names[0].lower().rstrip("s") in _OF_NAMES):
        names = names[1:]
    if len(names) == len(codes):
        return dict(zip(sorted(codes), names, strict=True))
    if len(names) == max(codes):  # the atlas lacks some regions
        return dict(enumerate(names, 1))
    raise InputError(
        f"{where} lists {len(names):,} names without codes, but the atlas has {len(codes):,} regions, with codes "
        f"from {min(codes)} to {max(codes)}. Give a table with a column of codes and one of names."
    )


def _from_xml(path: Path) -> dict[int, str]:
    """FSL numbers a probabilistic atlas's regions from 0, and their codes in its "maxprob" image from 1."""
    with reading_as(path, "the XML file of an atlas"):
        root = ElementTree.parse(path).getroot()
        first = int(root.findtext("header/type", "").strip().lower().startswith("probabilis"))
        names = {}
        for label in root.iter("label"):
            code = first + int(label.get("index") or label.findtext("index", ""))
            names[code] = (label.findtext("name") or label.text or "").strip()
    return names
