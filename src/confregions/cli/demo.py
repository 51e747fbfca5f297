"""confregions demo"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from .band import COLUMNS, result_columns
from .options import output_options, seed_option
from .publish import output_folder, publish
from .samples import file_names

_N = 30
_SIDE = 96
_WIDTH = 5.0
_BUMPS = ((28, 30, 20, 2.6), (66, 64, 24, 1.8), (22, 76, 11, 0.9))  # row, column, radius, height


@click.command("demo", short_help="Simulated images with a known signal, start to finish.")
@seed_option
@output_options
def command(*, seed: int, out: Path | None, force: bool) -> None:
    """Simulate 30 noisy images of a known signal, and compare the band with the truth."""
    folder = output_folder(out, force, names=["demo.png", *file_names(["truth", *COLUMNS])])

    import numpy as np
    from matplotlib.figure import Figure

    from ..fields import torus_fields
    from ..inference.functions import analyze
    from ..plots.demo import plot_recovery, recovery_text
    from ..report.band import band_findings
    from ..report.findings import Picture

    rows, columns = np.indices((_SIDE, _SIDE))
    truth = np.zeros((_SIDE, _SIDE))
    for row, column, radius, height in _BUMPS:
        truth += height * np.maximum(0, 1 - ((rows - row) ** 2 + (columns - column) ** 2) / radius**2)
    images = truth + torus_fields(_N, truth.shape, width=_WIDTH, rng=seed)
    band, tests = analyze(images, rng=seed)

    sure = band.above(0)
    covers = band.contains(truth)
    wrong = int((sure & (truth <= 0)).sum())
    verdict = "holds it at every pixel" if covers else "misses it somewhere, as it may in one run of twenty"
    caption = (
        "The region on the right holds only pixels that are surely above zero; the dashes outline the true signal."
    )
    picture = Picture(partial(plot_recovery, truth, band.estimate, sure), caption, (9.0, 3.1))
    findings = band_findings(band, tests)
    findings = replace(
        findings,
        answer=f"{findings.answer} Here the truth is known, and the band {verdict}.",
        reading={"Data": f"{_N} simulated images of {_SIDE} × {_SIDE} pixels: three bumps, plus smooth noise of sd 1"},
        numbers=findings.numbers | {"covers_truth": covers, "n_false_positives": wrong},
        pictures=[picture],
    )

    def save(path: Path) -> None:
        figure = Figure(picture.size, layout="constrained")
        picture.draw(figure.subplots())
        figure.savefig(path, dpi=110)

    click.echo(recovery_text(truth, band.estimate, sure) + "\n")
    publish(findings, folder, arrays={"truth": truth, **result_columns(band, tests)}, extra={"demo.png": save})
