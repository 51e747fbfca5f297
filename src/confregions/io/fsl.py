"""FSL's design files: design.mat, .con, .fts and .grp. Each is lines of "/Key value", then "/Matrix" and its rows."""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError
from .options import SampleFiles, TableOptions
from .tables import spreadsheets
from .tables.design import frame_as_table
from .tables.numerals import to_number
from .tables.read import read_table
from .tables.rows import open_rows
from .tables.table import Table


class FslMatrix(NamedTuple):
    values: Floats
    header: dict[str, str]  # by the key in lower case


class FslContrast(NamedTuple):
    key: str  # t1, t2, ... and f1, ..., as randomise numbers its images
    name: str
    weights: Floats  # a row for each t contrast in it
    names: tuple[str, ...]  # of the rows


def read_design_matrix(path: str | Path) -> FslMatrix:
    """The header may be missing, as in PALM's CSV and in Text2Vest's input. If it gives sizes, they must be right."""
    is_sheet = Path(path).suffix.lower() in spreadsheets.SUFFIXES
    text = "" if is_sheet else open_rows(Path(path), TableOptions(separator="space")).utf8.decode()
    if is_sheet or (not text.lstrip().startswith("/") and re.search("[,;]", text)):
        return FslMatrix(_from_table(path), {})
    header: dict[str, str] = {}
    rows: list[list[float]] = []
    for number, line in enumerate(text.split("\n"), 1):
        words = line.split()
        if words and words[0].startswith("/") and not rows:
            header[words[0][1:].lower()] = " ".join(words[1:]).strip("\"' ")
        elif words:
            rows.append([_number(word, f"{path}, line {number}") for word in words])
            if len(words) != len(rows[0]):
                raise InputError(
                    f"{path}, line {number}: {len(words)} numbers, where the first row has {len(rows[0])}."
                )
    if not rows:
        raise InputError(f"{path} has no rows of numbers. They belong below a line that says /Matrix.")
    for key, size in {"NumWaves": len(rows[0]), "NumPoints": len(rows), "NumContrasts": len(rows)}.items():
        if key.lower() in header and _number(header[key.lower()], f"{path}, /{key}") != size:
            raise InputError(
                f"{path} says /{key} {header[key.lower()]}, but its matrix has {size} "
                f"{'columns' if key == 'NumWaves' else 'rows'}. Correct whichever is wrong."
            )
    return FslMatrix(np.array(rows), header)


def _from_table(path: str | Path) -> Floats:
    table = read_table(path, TableOptions(no_header=True, looked_up=True))
    if len(table) > 1 and all(to_number(cell) is None for cell in table.cells[0].tolist()):
        table = table.take(range(1, len(table)))  # the columns' names
    return table.matrix(range(len(table.columns)), text_remedy="A design matrix holds only numbers.")


def matrix_as_table(count: int, source: SampleFiles) -> Table:
    """FSL's design, with a row for each of the `count` samples."""
    assert source.design_matrix is not None
    matrix = read_design_matrix(source.design_matrix).values
    if len(matrix) != count:
        raise InputError(f"--where needs a row of {source.design_matrix} for each of the {count:,} samples.")
    frame = pd.DataFrame(matrix, columns=[f"EV{j + 1}" for j in range(matrix.shape[1])])
    return frame_as_table(frame, str(source.design_matrix), source)


def read_contrasts(con: str | Path, fts: str | Path | None, n_columns: int) -> list[FslContrast]:
    """The t contrasts, then the F tests."""
    weights, header = read_design_matrix(con)
    if weights.shape[1] != n_columns:
        raise InputError(f"{con} has {weights.shape[1]} weights in a row, but the design has {n_columns} columns.")
    if not weights.any(axis=1).all():
        raise InputError(f"Contrast {weights.any(axis=1).argmin() + 1} of {con} is all zeros. Correct it.")
    contrasts = []
    for number, row in enumerate(weights, 1):
        key = f"t{number}"
        title = header.get(f"contrastname{number}")
        name = f"{key} ({title})" if title else key
        contrasts.append(FslContrast(key, title or key, row[None], (name,)))
    if fts is None:
        return contrasts
    for i, row in enumerate(read_design_matrix(fts).values):
        if len(row) != len(weights) or not np.isin(row, (0, 1)).all() or not row.any():
            raise InputError(
                f"Row {i + 1} of {fts} needs a 1 or a 0 for each of the {len(weights)} contrasts of {con}."
            )
        chosen = np.flatnonzero(row)
        names = tuple(contrasts[j].names[0] for j in chosen)
        contrasts.append(FslContrast(f"f{i + 1}", f"f{i + 1}", weights[chosen], names))
    return contrasts


def read_groups(grp: str | Path, n_rows: int) -> Floats | None:
    """The exchangeability blocks; None if there is only one."""
    groups = read_design_matrix(grp).values
    if groups.shape != (n_rows, 1) or (groups % 1).any():
        raise InputError(
            f"{grp} needs one column of whole numbers, with a row for each of the design's {n_rows}. "
            f"It has {len(groups)} rows of {groups.shape[1]}. For nested blocks, give a file for each level."
        )
    return groups[:, 0] if np.ptp(groups) else None


def _number(word: str, place: str) -> float:
    try:
        value = float(word)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(
            f"{place}: {word[:40]!r} is not a number. FSL's files hold numbers such as -1.5, with spaces or tabs "
            "between them and none missing."
        )
    return value
