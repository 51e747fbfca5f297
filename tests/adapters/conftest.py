import numpy as np
import pytest
from click.testing import CliRunner

import confregions as cr
from confregions.cli.main import main


@pytest.fixture
def same_numbers():
    """Asserts that a container gives the band and the tests of a plain array, and returns them."""

    def same_numbers(container, plain, design=None, plain_design=None, **options):
        ours = cr.analyze(container, design, n_resamples=99, rng=0, **options)
        theirs = cr.analyze(
            plain, plain_design or design, n_resamples=99, rng=0, nan_policy=options.get("nan_policy", "propagate")
        )
        for result, name in (("band", "low"), ("band", "high"), ("tests", "statistic"), ("tests", "pvalue")):
            found, wanted = (getattr(getattr(both, result), name) for both in (ours, theirs))
            np.testing.assert_allclose(found, wanted, rtol=1e-9, strict=True)
        return ours

    return same_numbers


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `confregions band` in the test's folder, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, fails=False):
        result = CliRunner().invoke(main, ["band", *map(str, arguments), "--resamples", "99"], catch_exceptions=False)
        assert result.exit_code == int(fails), result.output
        return " ".join(result.output.split())

    return command


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes most of a run's time, and has tests of its own."""
    monkeypatch.setattr("confregions.report.page.Drawing.svg", b"")
    monkeypatch.setattr("confregions.report.page.Drawing.write_png", lambda self, path: path.touch())
