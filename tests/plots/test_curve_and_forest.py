import io
from functools import partial

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from confregions.plots.curve import plot_curve
from confregions.plots.forest import Rows, plot_forest
from confregions.plots.layouts.base import View
from confregions.plots.plot_data import ABOVE


@pytest.fixture
def ax():
    return Figure(layout="constrained").add_subplot()


def drawn_text(ax):
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    return svg.getvalue()


def test_runs_cover_the_marked_points_in_any_order(ax):
    x = np.array([5.0, 0, 1, 2, 3, 4])
    paint = partial(plot_curve, x, (x, x - 1, x + 1), marks={ABOVE: ("Found", np.isin(x, [1, 2, 5]))})
    assert View("curve", paint, "").draw(ax) is ax
    assert [tuple(path.get_extents().intervalx) for path in ax.collections[-1].get_paths()] == [(0.5, 2.5), (4.5, 5)]
    assert not pyplot.get_fignums()


def test_a_million_points_keep_their_extremes(ax):
    estimate = np.zeros(1_000_000)
    low, high = estimate - 1, estimate + 1
    low[123_457], high[777_777] = -9, 7
    plot_curve(np.arange(len(low)), (estimate, low, high), marks={ABOVE: ("Found", high > 5)}, ax=ax)
    (band,) = ax.collections[0].get_paths()
    assert tuple(band.get_extents().intervaly) == (-9, 7)
    assert len(band.vertices) < 10_000
    assert len(ax.collections[-1].get_paths()) == 1


@pytest.mark.parametrize("plot", [plot_curve, lambda x, band, marks, ax: plot_forest(Rows(x, band, marks), ax)])
@pytest.mark.parametrize("estimate", [[1, np.nan, 3], [np.nan] * 3, [2e170], [0, 0]])
def test_open_and_missing_bounds(ax, plot, estimate):
    estimate = np.array(estimate, dtype=float)
    band = estimate, estimate, estimate + np.inf
    plot(np.arange(len(estimate)), band, marks={ABOVE: ("Found", estimate > 2)}, ax=ax)
    assert np.isfinite([*ax.get_xlim(), *ax.get_ylim()]).all()
    assert "Found" in drawn_text(ax)


def test_names_stay_text(ax):
    names, values = ["$5 to $6", r"$\frac$", "_a\x1bb"], np.arange(3.0)
    plot_curve(values, (values,) * 3, marks={ABOVE: ("_$x$", values > 0)}, label=names.__getitem__, ax=ax)
    assert all(f">{name}<" in drawn_text(ax) for name in ["$5 to $6", r"$\frac$", "_a b", "_$x$"])


def test_the_first_row_of_a_forest_is_on_top():
    rows = Rows(["$a$", "b"], np.array([[1, 2], [0, 1], [2, 3]]), {ABOVE: ("Found", np.array([False, True]))})
    ax = View("forest", partial(plot_forest, rows), "").draw(None)
    try:
        assert ax.yaxis_inverted()
        assert [segment.tolist() for segment in ax.collections[0].get_segments()] == [
            [[0, 0], [2, 0]],
            [[1, 1], [3, 1]],
        ]
        assert list(ax.lines[-1].get_ydata()) == [1]
        assert ">$a$<" in drawn_text(ax)
    finally:
        pyplot.close(ax.figure)
