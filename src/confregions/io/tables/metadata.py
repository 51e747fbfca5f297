"""What a table of measurements says about its samples: groups, subjects and covariates."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ...arrays import Floats
from ...designs.formula_text import mentions
from ...designs.names import folded, names_metadata
from ...errors import InputError, listed
from ..options import SampleFiles
from .table import Table

_EDGE = 10  # metadata stand before the measurements or after them


def named_by_design(names: Sequence[str], source: SampleFiles) -> list[int]:
    """The positions of the names that the design's options or formula use."""
    in_formula = {mention.column for mention in mentions(source.design_formula, names)}
    wanted = {folded(name) for name in source.design_columns if name not in names}
    return [
        j for j, name in enumerate(names) if name in (*in_formula, *source.design_columns) or folded(name) in wanted
    ]


def with_design_from_rows(table: Table, source: SampleFiles) -> Table:
    """Where the samples are columns: the table with the rows that the design uses set apart."""
    labels = table.text(0)
    rows = named_by_design(labels, source)
    if not rows:
        return table
    about = {cells[0]: dict(zip(table.positions, cells, strict=True)) for cells in table.take(rows).cells.tolist()}
    rest = table.take([i for i in range(len(table)) if i not in rows]).noting(f"design from {listed(about)}")
    return replace(rest, genes_in_rows=True, about_samples=about)


def set_apart(whole: Table, measured: Sequence[str], design: Sequence[str]) -> list[str]:
    """The few `measured` columns that the `design` columns part from the main block of measurements."""
    runs = [list(run) for is_design, run in groupby(whole.columns, design.__contains__) if not is_design]
    runs.remove(max(runs, key=len))
    strays = [name for run in runs for name in run if name in measured]
    return strays if len(strays) <= min(_EDGE, len(measured) / 3) else []


def refuse_metadata(
    table: Table, values: Floats, names: Sequence[str], strays: Sequence[str], *, are_columns: bool
) -> None:
    """Refuse coordinates that seem to describe the samples. `values` has a column for each of the `names`."""
    found = dict.fromkeys([*strays, *(names[k] for k in _suspects(values, names))])
    suspects = [name for name in found if not table.options.keeps(name)]
    if suspects:
        leave = " ".join(f"--drop {name!r}" for name in suspects)
        use = "use it in --group or --formula, or " if table.options.takes_design else ""
        raise InputError(
            f"{table.name}: {listed(suspects)} may describe the samples, and not be measured like the rest. If so, "
            f"{use}{f'leave it out with {leave}' if are_columns else 'delete that row'}. "
            f"If it is a measurement, give {' '.join(f'--keep {name!r}' for name in suspects)}."
        )


def _suspects(values: Floats, names: Sequence[str]) -> list[int]:
    n, width = values.shape
    if width < 3:
        return []
    top = values[:200]
    low = np.fmin.reduce(top)
    high = np.fmax.reduce(top)
    whole = ((top % 1 == 0) | np.isnan(top)).all(axis=0) & (low < high)
    whole_is_rare = n >= 4 and whole.sum() <= _EDGE and 2 * whole.sum() < (low < high).sum()
    near = [k for k in range(width) if k < _EDGE or k >= width - _EDGE or width <= 200]
    patterns = {k: re.sub(r"[-+]?\d+([.,]\d+)?", "#", names[k]) for k in near}
    family, members = Counter(patterns.values()).most_common(1)[0]
    has_family = "#" in family and members >= max(4, 0.7 * len(near))
    odd = [k for k in near if patterns[k] != family]
    least = np.fmin.reduce(np.delete(low, odd))
    most = np.fmax.reduce(np.delete(high, odd))

    def is_suspect(k: int) -> bool:
        if has_family and k not in odd:
            return False
        # A two-valued code, an age among fractions, or a column far from all those that are numbered like each other.
        code = whole[k] and whole_is_rare and low[k] >= 0 and high[k] <= 120
        at_edge = whole[: k + 1].all() or whole[k:].all()
        apart = has_family and (low[k] > most or high[k] < least)
        flag = has_family and whole[k] and (low[k], high[k]) in ((0, 1), (1, 2))
        return bool(names_metadata(names[k]) or (code and (at_edge or has_family or high[k] <= 2)) or apart or flag)

    return [k for k in near if is_suspect(k)]
