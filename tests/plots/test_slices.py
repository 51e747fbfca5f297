import numpy as np
import pytest
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from confregions.data.voxels import Anatomy, bounding_box
from confregions.plots import style
from confregions.plots.colouring import ByVerdict
from confregions.plots.planes import Plane, plot_planes
from confregions.plots.plot_data import ABOVE
from confregions.plots.slices import Underlay, Volume, plot_slices


def panels(estimate, peak, affine=None):
    found = np.full(estimate.shape, np.nan)
    found[peak] = 1
    volume = Volume(found, np.eye(4) if affine is None else affine, {1: peak}, is_in_mm=affine is not None)
    underlay = Underlay(
        Anatomy(estimate, volume.affine), style.greys(estimate), bounding_box(found.shape, volume.affine)
    )
    ax = Figure().add_subplot()
    plot_slices(volume, ByVerdict(found, {ABOVE: "Above"}), underlay, ax=ax)
    ax.figure.draw_without_rendering()
    return [panel for panel in ax.child_axes if panel.images]


def coloured(panel):
    """The row, from the top of the page, and the column."""
    image = panel.images[-1]
    is_coloured = (image.get_array() == to_rgba(style.VERMILION)).all(axis=-1)
    (pixel,) = np.argwhere(is_coloured[::-1] if image.origin == "lower" else is_coloured).tolist()
    box, ring = image.get_window_extent(), panel.transData.transform(np.nanmean(panel.lines[0].get_xydata(), axis=0))
    on_page = [(box.y1 - ring[1]) / box.height, (ring[0] - box.x0) / box.width]
    np.testing.assert_allclose(np.multiply(on_page, is_coloured.shape) - 0.5, pixel, atol=1e-6, err_msg="the ring")
    return pixel


@pytest.mark.parametrize(
    ("shape", "peak", "affine"),
    [
        ((5, 7, 3), (4, 1, 2), [[2, 0, 0, -4], [0, 2, 0, -6], [0, 0, 3, 0]]),
        ((5, 7, 3), (0, 1, 2), [[-2, 0, 0, 4], [0, 2, 0, -6], [0, 0, 3, 0]]),
        ((3, 5, 7), (0, 4, 5), [[0, 2, 0, -4], [0, 0, -2, 6], [-3, 0, 0, 6]]),
    ],
)
def test_the_right_is_on_the_right_however_the_voxels_are_stored(shape, peak, affine):
    found = panels(np.zeros(shape), peak, np.array([*affine, [0, 0, 0, 1]]))
    assert [panel.get_title() for panel in found] == ["x = 4 mm", "y = -4 mm", "z = 6 mm"]
    assert [panel.get_title("left") + panel.get_title("right") for panel in found] == ["PA", "LR", "LR"]
    assert [coloured(panel) for panel in found] == [[0, 1], [0, 4], [5, 4]]


def test_an_oblique_grid_is_cut_along_the_worlds_axes():
    turn = np.array([[0.8, -0.6, 0, 0], [0.6, 0.8, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    found = panels(np.zeros((9, 9, 9)), (5, 0, 4), turn)
    assert [panel.get_title() for panel in found] == ["x = 4 mm", "y = 3 mm", "z = 4 mm"]
    assert [(panel.images[-1].get_array() == to_rgba(style.VERMILION)).all(axis=-1).any() for panel in found] == [
        True
    ] * 3


def test_without_an_affine_no_side_is_claimed():
    found = panels(np.zeros((4, 5, 6)), (1, 2, 3))
    assert [panel.get_title("left") + panel.get_title() for panel in found] == ["i = 1", "j = 2", "k = 3"]


def test_a_matrix_is_drawn_as_it_is_stored_and_clear_outside_the_mask():
    plane = Plane(np.array([[np.nan, 1, 2], [3, 4, 5]]), np.array([[np.nan] * 3, [np.nan, np.nan, 1]]), {1: (1, 2)})
    ax = Figure().add_subplot()
    plot_planes([plane], ByVerdict(plane.found, {ABOVE: "Above"}), ax=ax)
    (panel,) = ax.child_axes
    assert coloured(panel) == [1, 2]
    assert panel.images[0].get_array()[..., 3].tolist() == [[0, 1, 1], [1, 1, 1]]
