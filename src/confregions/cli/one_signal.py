"""What `regression-ball` and `signal` share: one signal, its x and its noise, from a table, an array or an image."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError, listed
from ..io.options import TableOptions
from .noise_options import NoiseOptions, array_sigma, complete_points, complete_rows, holds_table, stated_sigma
from .options import dataset_option, gathered

if TYPE_CHECKING:
    from ..data.space import Space


@dataclass(frozen=True)
class SignalFile:
    file: str
    y: str | None
    x: str | None
    dataset: str | None


signal_options = gathered(
    "source",
    SignalFile,
    click.argument("file"),
    click.option("--y", metavar="COLUMN", help="The measurements. Not needed if FILE holds nothing else."),
    click.option(
        "--x",
        metavar="COLUMN",
        help="Where they were taken: numbers or ISO dates. By default, equally spaced in the order of the rows.",
    ),
    dataset_option,
)
mean_over_option = click.option(
    "--mean-over",
    type=(str, str),
    multiple=True,
    metavar="FROM TO",
    help="Also bound the true signal's mean over this range of x. May be repeated.",
)


@dataclass(frozen=True)
class OneSignal:
    y: Any
    x: Any
    sigma: Any
    reading: dict[str, str]
    space: Space | None = None


def read_signal(source: SignalFile, noise: NoiseOptions, table_options: TableOptions) -> OneSignal:
    if holds_table(source.file, source.dataset, table_options):
        return _from_table(source, noise, table_options)
    return _from_arrays(source, noise)


def _from_table(source: SignalFile, noise: NoiseOptions, table_options: TableOptions) -> OneSignal:
    import pandas as pd

    from ..io.tables.read import read_table

    table = read_table(source.file, table_options)
    sigma, bars = stated_sigma(table, noise)
    if source.y is None and len(table.columns) > 1:
        raise InputError(f"{table.name} has the columns {listed(table.columns)}. Name the measurements with --y.")
    y_column = 0 if source.y is None else table.index(source.y)
    x_columns = [table.index(source.x)] if source.x else []
    data, reading = complete_rows(table, [y_column, *x_columns, *bars], noise.drop_missing, *x_columns)
    if source.x:
        position = data.iloc[:, 1]
        against = repr(position.name)
    else:
        # Rows are counted before any was dropped, so that a missing value leaves a gap.
        position = pd.Series(table.lines.searchsorted(data.index) + 1, data.index, name="row")
        against = "the row number, from 1"
    reading["Signal"] = f"{data.columns[0]!r} against {against}"
    if bars:
        reading["Error bars"] = repr(data.columns[-1])
    return OneSignal(data.iloc[:, 0], position, data.iloc[:, -1] if bars else sigma, reading)


def _from_arrays(source: SignalFile, noise: NoiseOptions) -> OneSignal:
    import numpy as np
    import pandas as pd

    from ..io.single import read_named, read_whole

    path = Path(source.file)
    y = read_whole(path, source.dataset) if source.y is None else read_named(source.y, path, source.dataset)
    x = None if source.x is None else read_named(source.x, path, source.dataset)
    sigma, about_bars = array_sigma(path, source.dataset, noise)
    reading = {"Signal": y.description}
    if x is not None:
        reading["x"] = x.description
    reading |= about_bars
    # An image is passed on as it is. So is an x of the wrong shape, which the library refuses with a message.
    if y.values.ndim > 1 or (x is not None and x.values.shape != y.values.shape):
        return OneSignal(y.values, None if x is None else x.values, sigma, reading, y.space)
    series = pd.Series(y.values, name=y.name)
    position = pd.Series(np.arange(series.size), name="index") if x is None else pd.Series(x.values, name=x.name)
    if not noise.drop_missing:
        return OneSignal(series, position, sigma, reading)
    kept = complete_points([y.values, position.to_numpy(), sigma], reading)
    return OneSignal(series[kept], position[kept], sigma[kept] if about_bars else sigma, reading)
