"""Whether a table's samples are its rows or its columns."""

import re
from collections.abc import Sequence

import numpy as np

from ...arrays import Floats
from ...designs.matching import share_found
from ...designs.names import folded, names_samples
from ...errors import InputError
from ..options import SampleFiles
from .design import id_columns
from .numerals import to_number
from .table import Table

_FEATURE = re.compile(
    r"(genes?|probe(set)?|transcript|protein|peptide|metabolite|compound|analyte|marker|feature|symbol|otu|asv|taxon"
    r"|variable|region|roi|channel|time|frequency|wavelength|ensembl|entrez|id_ref)([ _.-].*|id|name|symbol)?"
)
_SAMPLE = re.compile(r"(s|sub|subj|subject|sample|patient|donor|mouse|gsm|srr|.*rep)[ _.-]?\d+|.*\.(bam|cel|raw)")


def orientation(
    table: Table,
    values: Floats,
    corner: str,
    rows: Sequence[str] | None,
    header: Sequence[str] | None,
    design: Table | None,
    source: SampleFiles,
) -> str:
    """Give "rows" or "columns", or ask the user. `corner` is the heading above the names of the `rows`."""
    n_rows, n_columns = values.shape
    if design is not None:
        # Compare shares and not counts, since a few of thousands of numbered genes may also occur in a column of ages.
        ids = id_columns(design, source)
        in_rows = share_found(rows or (), ids)
        in_columns = share_found(header or (), ids)
        if in_rows != in_columns and max(in_rows, in_columns) > 0.3:
            return "rows" if in_rows > in_columns else "columns"
        # Otherwise go by the design's length. If the names don't fit, matching them later gives a better error.
        row_gap = abs(n_rows - len(design))
        column_gap = abs(n_columns - len(design))
        one_length_fits = (row_gap == 0) != (column_gap == 0)
        length_decides = in_rows < 1 if source.match_by == "name" else one_length_fits
        if length_decides:
            return "rows" if row_gap <= column_gap else "columns"
    elif n_columns == 1 or (n_rows <= n_columns and not _has_features_in_rows(values, corner, rows, header)):
        return "rows"
    raise InputError(
        f"{table.name} has {n_rows:,} rows and {n_columns:,} columns of numbers, and either "
        "could be the samples. Give --samples-in rows if each row is a sample, or --samples-in columns if each "
        "column is (genes in rows)."
    )


def _has_features_in_rows(
    values: Floats, corner: str, rows: Sequence[str] | None, header: Sequence[str] | None
) -> bool:
    """Whether a wide table may be a small panel, measured in many samples."""
    if rows is None or header is None or names_samples(corner):
        return False
    if _FEATURE.fullmatch(folded(corner)):
        return True
    if all(_SAMPLE.fullmatch(folded(name)) for name in rows):
        return False
    if all(_SAMPLE.fullmatch(folded(name)) for name in header[:200]):
        return True
    if len(rows) < 3 or len(header) > 1000 or any(None not in map(to_number, names) for names in (rows, header)):
        return False
    # Each feature has its own level, so rows of features have means that vary more than the values within a row.
    known = values[:, np.isfinite(values).all(axis=0)]
    return known.shape[1] > 2 and bool(known.mean(axis=1).var() > 4 * known.var(axis=1).mean())
