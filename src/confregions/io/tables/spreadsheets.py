"""A spreadsheet as rows of text, with what its values alone would hide: errors, formulas and hidden rows."""

import datetime
import io
import re
import unicodedata
import zipfile
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, CellError

from ...errors import InputError, listed
from ..names import find_name
from ..options import TableOptions
from ..paths import reading_as
from .numerals import UNCALCULATED

SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


@dataclass
class _Marks:
    """What calamine doesn't report, and so is read from the XML. Rows and columns count from 0."""

    uncalculated: list[tuple[int, int]] = field(default_factory=list)
    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: list[int] = field(default_factory=list)


def letters(column: int) -> str:
    """A column's name in a spreadsheet: A for 0, and AA for 26."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def read_sheet(path: Path, options: TableOptions) -> tuple[str, list[list[str]], list[str]]:
    """The sheet's name for messages, its cells, and notes on how it was read."""
    with reading_as(path, "a spreadsheet"), CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        sheet = partial(book.get_sheet_by_name, load_merged_cells=False)
        if options.sheet is not None:
            name = names[find_name(options.sheet, names, "sheet", str(path))]
        else:
            name, *others = [name for name in names if len(names) == 1 or sheet(name).height] or names
            if others:
                raise InputError(
                    f"{path} has several sheets: {listed([name, *others])}. Choose one with {options.prefix}sheet."
                )
        values = sheet(name).to_python(skip_empty_area=False, preserve_errors=True)
        marks = _marks(path, name) if path.suffix.lower() in (".xlsx", ".xlsm") else _Marks()
    where = f"{path} (sheet {name!r})"
    height = max([len(values), *(row + 1 for row, _ in marks.uncalculated)])
    width = max([*map(len, values[:1]), 0, *(column + 1 for _, column in marks.uncalculated)])
    values += [[]] * (height - len(values))
    cells = [[*map(_text, row), *[""] * (width - len(row))] for row in values]
    for row, column in marks.uncalculated:
        cells[row][column] = UNCALCULATED
    return where, cells, [*_settle_hidden(cells, marks, where, options), *_odd_cells(values)]


def _text(value: Any) -> str:
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, float):
        return str(value).removesuffix(".0")  # the id 7 is stored as 7.0
    return unicodedata.normalize("NFC", str(value))


def _odd_cells(values: list[list[Any]]) -> list[str]:
    """Notes on dates and errors. A date may be a converted gene name such as SEPT2, and #N/A is read as missing."""
    odd = [
        (f"{letters(j)}{i + 1}", value)
        for i, row in enumerate(values)
        for j, value in enumerate(row)
        if not isinstance(value, float | str | int)
    ]
    kinds: dict[str, Any] = {
        "error values": CellError,
        "dates or times": datetime.date | datetime.time | datetime.timedelta,
    }
    found = {noun: [cell for cell, value in odd if isinstance(value, kind)] for noun, kind in kinds.items()}
    return [f"{noun} in {listed(cells, 3)}" for noun, cells in found.items() if cells]


def _settle_hidden(cells: list[list[str]], marks: _Marks, where: str, options: TableOptions) -> list[str]:
    """Empty the hidden cells if they are to be left out."""
    rows = [i for i in marks.hidden_rows if i < len(cells) and any(cells[i])]
    columns = [j for j in marks.hidden_columns if cells and j < len(cells[0]) and any(row[j] for row in cells)]
    if options.looked_up:
        columns = []  # A column of a design table is used only if the user names it.
    hidden: dict[str, list[Any]] = {"rows": [i + 1 for i in rows], "columns": list(map(letters, columns))}
    places = " and ".join(f"hidden {noun} {listed(found)}" for noun, found in hidden.items() if found)
    if not places:
        return []
    if options.hidden is None:
        raise InputError(
            f"{where} has {places}, which may or may not be meant as data. "
            f"Give {options.prefix}hidden keep or {options.prefix}hidden drop."
        )
    if options.hidden == "keep":
        return [f"with {places}"]
    for i in rows:
        cells[i] = [""] * len(cells[i])
    for row in cells:
        for j in columns:
            row[j] = ""
    return [f"left out {places}"]


def _marks(path: Path, sheet: str) -> _Marks:
    with zipfile.ZipFile(path) as archive:
        book = ElementTree.XML(archive.read("xl/workbook.xml"))
        links = ElementTree.XML(archive.read("xl/_rels/workbook.xml.rels"))
        entry = next(entry for entry in book.iterfind(".//{*}sheet") if entry.get("name") == sheet)
        key = next(value for name, value in entry.attrib.items() if name.endswith("}id"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
        xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    marks = _Marks()
    stored = {}
    if not re.search(rb'hidden="[1t]|[<:]f[ >]', xml):
        return marks
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        tag = element.tag.rpartition("}")[2]
        hidden = element.get("hidden") in ("1", "true")
        if tag == "col" and hidden:
            marks.hidden_columns += range(int(element.attrib["min"]) - 1, int(element.attrib["max"]))
        elif tag == "row":
            row = int(element.get("r", row + 2)) - 1
            if hidden:
                marks.hidden_rows.append(row)
            for place, cell in enumerate(element):
                if cell.find("{*}f") is not None and cell.get("t") != "str":  # a stored text may be empty
                    stored[row, _column_of(cell.get("r"), place)] = cell.findtext("{*}v")
            element.clear()
    # Some libraries store 0 for every formula, and ask the spreadsheet to calculate when it opens the file.
    placeholders = book.find("{*}calcPr[@fullCalcOnLoad]") is not None and set(stored.values()) == {"0"}
    marks.uncalculated = [cell for cell, value in stored.items() if placeholders or not value]
    return marks


def _column_of(address: str | None, place: int) -> int:
    if address is None:
        return place
    number = 0
    for letter in address.rstrip("0123456789"):
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1
