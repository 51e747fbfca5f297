"""confregions signal"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..io.options import TableOptions
from .noise_options import NoiseOptions, noise_options
from .one_signal import SignalFile, mean_over_option, read_signal, signal_options
from .options import choice_option, level_option, output_options, seed_option, table_options
from .publish import output_folder, publish

_MOST_WINDOWS = 200_000  # rows of windows.csv, which a spreadsheet should still open


@click.command("signal", short_help="Find where one noisy signal surely rises, falls and peaks.")
@signal_options
@noise_options
@choice_option(
    "--noise",
    "noise_kind",
    among="auto gaussian any counts",
    help="The model of the noise. 'any' allows any tails and spread, and is about the median.",
)
@click.option(
    "--correlation",
    type=float,
    metavar="NUMBER",
    help="Of the noise at neighbouring points; 0 declares it independent.  [default: widen for any that shows]",
)
@click.option("--above", type=float, metavar="VALUE", help="Also find where the signal is surely above this.")
@click.option("--below", type=float, metavar="VALUE", help="Also find where the signal is surely below this.")
@mean_over_option
@level_option
@seed_option
@table_options
@output_options
def command(
    *,
    source: SignalFile,
    noise: NoiseOptions,
    noise_kind: Any,
    correlation: float | None,
    above: float | None,
    below: float | None,
    mean_over: tuple[tuple[str, str], ...],
    level: float,
    seed: int,
    table_options: TableOptions,
    out: Path | None,
    force: bool,
) -> None:
    """Find where one noisy signal, in a table or an array, surely rises, falls and peaks. All findings hold at once.

    The kind of noise and its size are found from the data. --sigma or --sigma-column give the size, or an upper bound.
    """
    asked = {side: value for side, value in (("above", above), ("below", below)) if value is not None}
    names = ["results", "changes", "peaks", "troughs", "windows", *asked]
    folder = output_folder(out, force, [source.file], [f"{name}.csv" for name in names])

    from ..report.signal import signal_findings
    from ..signal.multiscale.compute import signal_band

    data = read_signal(source, noise, table_options)
    band = signal_band(data.y, data.sigma, data.x, level, seed, noise=noise_kind, correlation=correlation)
    findings = replace(signal_findings(band, above=above, below=below, mean_over=mean_over), reading=data.reading)
    if folder is None:
        return publish(findings, None)
    windows = band.windows
    if len(windows) > _MOST_WINDOWS:
        findings.facts["windows.csv"] = f"the {_MOST_WINDOWS:,} longest of the {len(windows):,} windows"
    tables = {"results": band.to_frame(), "changes": band.changes, "peaks": band.peaks, "troughs": band.troughs}
    tables |= {side: getattr(band, side)(value) for side, value in asked.items()}
    return publish(findings, folder, tables=tables | {"windows": windows.tail(_MOST_WINDOWS)})
