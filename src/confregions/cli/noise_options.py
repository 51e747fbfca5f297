"""What the commands for one noisy vector share: its rows, and what is known of the noise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError, listed
from ..io.options import TableOptions
from .options import Callback, choice_option, gathered, level_option, stacked

if TYPE_CHECKING:
    import pandas as pd

    from ..arrays import Bools
    from ..io.tables.table import Table


@dataclass(frozen=True)
class NoiseOptions:
    sigma: str | None
    sigma_column: str | None
    drop_missing: bool


noise_options = gathered(
    "noise",
    NoiseOptions,
    click.option("--sigma", metavar="NUMBER", help="The standard deviation of the noise."),
    click.option("--sigma-column", metavar="COLUMN", help="Error bars: a standard deviation for each row."),
    click.option("--drop-missing", is_flag=True, help="Leave out rows with a missing value in a column in use."),
)


def ball_options(callback: Callback) -> Callback:
    """These reach the command under the names that the library gives them, but for `noise_kind` and `level`."""
    return stacked(
        callback,
        click.option(
            "--sigma-tolerance",
            type=float,
            help="How well sigma is known: 0.02 means within 2%. 0 declares it exact, and turns off the guard against "
            "an overstated sigma.",
        ),
        choice_option(
            "--method",
            among="residual baraud",
            help="Use the size of each residual, or only test it as the paper does.",
        ),
        click.option("--fit-level", type=float, help="The level of the paper's tests of fit.  [default: 0.2]"),
        choice_option(
            "--noise",
            "noise_kind",
            among="auto gaussian",
            help="'auto' widens the ball for glitches and correlation that the data show; 'gaussian' does not.",
        ),
        level_option,
    )


def holds_table(file: str, dataset: str | None, table_options: TableOptions) -> bool:
    """Whether the file is a table, and not an array or an image."""
    from ..io.paths import kind_of

    if kind_of(Path(file), dataset) == "table":
        return True
    if table_options != TableOptions():
        raise InputError(f"Options such as --sheet and --drop are for tables, which {file} is not. Leave that out.")
    return False


def _number_or_name(noise: NoiseOptions) -> tuple[float | None, str | None]:
    """σ as a number, or else the name of the error bars, which --sigma may give too."""
    if noise.sigma is None:
        return None, noise.sigma_column
    if noise.sigma_column is not None:
        raise InputError("Give --sigma or --sigma-column, not both.")
    try:
        return float(noise.sigma), None
    except ValueError:
        return None, noise.sigma


def stated_sigma(table: Table, noise: NoiseOptions) -> tuple[float | None, list[int]]:
    """The number given, or the position of the column of error bars."""
    number, name = _number_or_name(noise)
    if number is not None and noise.sigma in table.columns:
        raise InputError(
            f"--sigma {noise.sigma} could be a number or the column of that name. Write --sigma {number:e} for the "
            f"number, or --sigma-column {noise.sigma}."
        )
    try:
        return number, [] if name is None else [table.index(name)]
    except InputError as error:
        if noise.sigma is None:
            raise
        raise InputError(f"--sigma {name} is neither a number, such as 2.5, nor a column. {error}") from error


def array_sigma(path: Path, dataset: str | None, noise: NoiseOptions) -> tuple[Any, dict[str, str]]:
    """The number given, or the array of error bars and how it was read."""
    from ..io.single import read_named

    number, name = _number_or_name(noise)
    if name is None:
        return number, {}
    bars = read_named(name, path, dataset)
    return bars.values, {"Error bars": bars.description}


def complete_rows(
    table: Table, columns: Sequence[int], drop_missing: bool, dated: int | None = None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """These columns as numbers, indexed by their place in the file, and how they were read. `dated` may hold dates."""
    import pandas as pd

    from ..designs.names import repeated

    names = [table.columns[j] for j in columns]
    if twice := repeated(names):
        raise InputError(f"The column {listed(twice)} is used twice. Each column needs its own name and one role.")
    remedy = "Choose columns of numbers, code it as 0 and 1, or leave it out with --drop."
    dates = None if dated is None else table.dates(dated)
    numeric = [j for j in columns if dates is None or j != dated]
    values = table.matrix(numeric, allow_missing=True, text_remedy=remedy)
    frame = pd.DataFrame(values, pd.Index(table.lines, name=table.unit), [table.columns[j] for j in numeric])
    if dated is not None and dates is not None:
        frame.insert(columns.index(dated), table.columns[dated], dates.to_numpy())
    missing = frame.isna().to_numpy()
    gaps = missing.any(axis=1)
    reading = {"File": table.reading}
    if gaps.any():
        row = int(gaps.argmax())
        if not drop_missing or gaps.all():
            raise InputError(
                f"{table.place(row, columns[int(missing[row].argmax())])}: the value is missing, as in "
                f"{gaps.sum():,} of the {gaps.size:,} rows. Fill them in, or leave such rows out with --drop-missing."
            )
        reading["Left out"] = (
            f"{gaps.sum():,} of {gaps.size:,} rows for a missing value, first {table.unit} {table.lines[row]}"
        )
    return frame.dropna(), reading


def complete_points(arrays: Sequence[Any], reading: dict[str, str]) -> Bools:
    """The rows in which none of the arrays has a missing value; numbers among them don't count. Adds to `reading`."""
    import numpy as np

    gaps = [np.isnan(values).reshape(len(values), -1).any(axis=1) for values in arrays if np.ndim(values)]
    if len({missing.size for missing in gaps}) > 1:
        raise InputError(f"The arrays have {listed(missing.size for missing in gaps)} rows. They need the same number.")
    kept: Bools = ~np.any(gaps, axis=0)
    if not kept.all():
        reading["Left out"] = f"{np.sum(~kept):,} of {kept.size:,} rows for a missing value"
    return kept
