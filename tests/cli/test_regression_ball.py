import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import confregions as cr
from confregions.cli.main import main
from confregions.report.regression import regression_findings


@pytest.fixture
def data():
    rng, time = np.random.default_rng(0), np.repeat(np.arange(60.0), 2)
    error = rng.uniform(0.9, 1.1, time.size)
    return pd.DataFrame(
        {"Time": time, "Flux": 5 * np.sin(time / 15) + error * rng.normal(size=time.size), "Error": error}
    )


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(frame, arguments, **layout):
        frame.to_csv("data.csv", index=False, **layout)
        result = CliRunner().invoke(main, ["regression-ball", "data.csv", *arguments.split()], catch_exceptions=False)
        return result.exit_code, " ".join(result.output.split())

    return run


def test_files_hold_what_the_library_computes(run, data, tmp_path):
    status, text = run(data, "--y flux --x time --sigma error --mean-over 10 19 --out out", sep=";", decimal=",")
    ball = cr.regression_ball(data.Flux, x=data.Time, sigma=data.Error)
    results = json.loads((tmp_path / "out/summary.json").read_text())["results"]
    assert (status, results["radius"], results["radius_unit"]) == (0, pytest.approx(ball.radius), "error bars")
    assert pd.read_csv("out/results.csv").fit.to_numpy() == pytest.approx(ball.center)
    assert pd.read_csv("out/models.csv").radius.tolist() == pytest.approx([model.radius for model in ball.models])
    (mean,) = results["means"]
    assert (mean["low"], mean["high"]) == pytest.approx(ball.interval(data.Time.between(10, 19) / 20))
    assert "--sigma-tolerance 0.02" in text
    assert "not drawn as a band" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("--sigma replicates --level 0.9", {"sigma": "replicates", "confidence_level": 0.9}),
        ("--sigma 1 --method baraud --fit-level 0.1", {"sigma": 1, "method": "baraud", "fit_level": 0.1}),
        (
            "--sigma 1 --sigma-tolerance 0.1 --models change-points --models fourier",
            {"sigma": 1, "sigma_tolerance": 0.1, "models": [cr.models.ChangePoints(), cr.models.Fourier()]},
        ),
    ],
)
def test_options_reach_the_library(run, data, arguments, options):
    ball = cr.regression_ball(data.Flux, x=data.Time, **options)
    assert f"at most {ball.in_units(ball.rms_radius)}." in run(data, f"--y Flux --x Time {arguments}")[1]


def test_a_missing_value_is_refused_or_dropped_openly_and_leaves_a_gap(run, data):
    data.loc[3, "Flux"] = np.nan
    assert "line 5, column 'Flux'" in run(data, "--y flux --sigma 1")[1]
    assert "1 of 120 rows" in run(data, "--y flux --sigma 1 --drop-missing --out out")[1]
    assert pd.read_csv("out/results.csv").x[:5].tolist() == [1, 2, 3, 5, 6]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--y flux", "--sigma, the standard deviation of the noise, is needed"),
        ("--y flux --sigma 3", "fits too well"),
        ("--y flux --sigma 1,5", "neither a number"),
        ("--y flux --sigma 1 --sigma-column error", "not both"),
        ("--y flux --sigma replicates", "needs --x"),
        ("--y flux --x flux --sigma 1", "used twice"),
        ("--y flux --sigma 1 --mean-over 500 600", "--mean-over has no observation"),
        ("--y flux --sigma 1 --fit-level 0.1", "--method baraud"),
    ],
)
def test_refusals_name_the_flag(run, data, arguments, message):
    status, text = run(data, arguments)
    assert (status, message in text) == (1, True)


def test_a_sigma_that_is_also_a_column_number_is_not_guessed(run, data):
    assert "--sigma-column 3" in run(data, "--no-header --y 2 --sigma 3", header=False)[1]
    assert "error bars" in run(data, "--no-header --y 2 --sigma-column 3", header=False)[1]


@pytest.mark.parametrize(
    ("noise", "caution"),
    [
        (lambda white: white, None),
        (lambda white: 0.91 * white, "Caution Noise level:"),
        (lambda white: white + 7 * (np.arange(white.size) == 9), "Caution Gaussian noise:"),
        (lambda white: (white + 0.2 * np.roll(white, 1)) / 1.02, "Caution Independent noise:"),
        (lambda white: (white - np.roll(white, 1)) / 2**0.5, "Caution Independent noise:"),
    ],
)
def test_checks_flag_broken_assumptions(run, noise, caution):
    white = np.random.default_rng(1).normal(size=1000)
    y = noise(white / white.std())
    _, text = run(pd.DataFrame({"y": y}), "--y y --sigma 1")
    assert ("Caution" in text) == (caution is not None)
    assert (caution or "") in text
    assert caution or any(check.passed for check in regression_findings(cr.regression_ball(y, sigma=1)).checks)


def test_a_check_that_could_never_fail_is_not_passed():
    x = np.repeat(np.arange(12), 2)
    y = np.random.default_rng(2).normal(size=24) + 1e6 * (np.arange(24) == 5)
    checks = regression_findings(cr.regression_ball(y, x=x, sigma="replicates")).checks
    assert {check.name: check.passed for check in checks}["Gaussian noise"] is None


def test_the_page_plots_the_residuals_and_rounds_no_radius_down(data):
    ball = cr.regression_ball(data.Flux, x=data.Time, sigma=data.Error)
    findings, ax = regression_findings(ball), Figure().add_subplot()
    findings.pictures[1].draw(ax)
    assert ax.lines[0].get_ydata() == pytest.approx(((data.Flux - ball.center) / data.Error).to_numpy())
    for shown, exact in zip(
        findings.table["RMS radius"], ball.model_table().rms_radius[findings.table.index], strict=True
    ):
        assert exact <= float(f"{shown:.4g}") < 1.001 * exact


def test_an_estimator_ball_has_a_page_too(data, tmp_path):
    ball = cr.estimator_ball(data.Flux, lambda y, sigma: y / 2, sigma=1, rng=7)
    assert "seed 7" in cr.write_report(tmp_path / "page.html", ball).read_text(encoding="utf-8")
