"""The compiled forms of TFCE and of clusters, on any graph."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from maps_reference import cluster_scores, on_graph
from scipy import ndimage, sparse

from confregions.data.space import grid_adjacency
from confregions.kernels.exceedances import Cut, by_resample, rows_beyond
from confregions.kernels.graph import cluster_sums, graph_of
from confregions.kernels.tfce import Enhancement, largest_tfce, tfce


@st.composite
def maps_on_graphs(draw):
    """With ties, zeros, lone coordinates, and at times a hub, which gives rows of unequal length."""
    rng, size = np.random.default_rng(draw(st.integers(0, 999))), draw(st.integers(1, 30))
    edges = rng.random((size, size)) < draw(st.sampled_from([0, 0.03, 0.1]))
    edges[0] |= draw(st.booleans())
    maps = (2 * rng.standard_normal((3, size))).round(draw(st.sampled_from([0, 1, 9])))
    return maps, sparse.csr_array(edges | edges.T), draw(st.sampled_from(["two-sided", "greater"]))


@given(maps_on_graphs(), st.sampled_from([(0.5, 2), (1, 2), (0, 0), (2, 0.5)]))
def test_tfce_equals_its_integral(case, powers):
    maps, adjacency, alternative = case
    enhancement = Enhancement.of(graph_of(adjacency), *powers, alternative == "two-sided")
    expected = cluster_scores(maps[0], on_graph(adjacency), "tfce", alternative=alternative, powers=powers)
    scores = np.array([tfce(own, enhancement) for own in maps])
    np.testing.assert_allclose(scores[0], expected, rtol=1e-10)
    pieces = [np.ascontiguousarray(piece) for piece in np.array_split(maps, 3, axis=1)]
    np.testing.assert_allclose(largest_tfce(pieces, enhancement), scores.max(axis=1), rtol=1e-12)


@pytest.mark.parametrize(("shape", "connectivity"), [((24, 20, 22), 1), ((14, 15, 16), 3), ((90, 80), 2), ((5000,), 1)])
@pytest.mark.parametrize("smoothing", [0, 1.5])
def test_the_bounds_that_save_work_change_no_count(shape, connectivity, smoothing):
    rng = np.random.default_rng(0)
    mask = ndimage.gaussian_filter(rng.standard_normal(shape), 3) > -0.03
    noise = ndimage.gaussian_filter(rng.standard_normal((12, *shape)), (0, *[smoothing] * len(shape)))[:, mask]
    maps = np.ascontiguousarray(noise / noise.std() + np.linspace(-0.3, 0.3, 12)[:, None])
    enhancement = Enhancement.of(graph_of(grid_adjacency(mask, connectivity)), 0.5, 2, True)
    expected = [tfce(own, enhancement).max() for own in maps]
    np.testing.assert_allclose(largest_tfce([maps], enhancement), expected, rtol=enhancement.precision)
    for observed in (tfce(maps[5], enhancement) * (1 - 1e-9), np.outer(expected, [1 - 1e-8, 1 + 1e-8]), np.zeros(1)):
        observed = np.sort(observed, axis=None)
        reached = np.searchsorted(observed, largest_tfce([maps], enhancement, observed), "right")
        np.testing.assert_array_equal(reached, np.searchsorted(observed, expected, "right"))


@given(maps_on_graphs(), st.sampled_from([0.0, 1.0]))
def test_the_largest_mass_equals_scipys_components(case, threshold):
    maps, adjacency, alternative = case
    cut = Cut(threshold, alternative == "two-sided", 0.1)
    found = by_resample([(rows_beyond(own, cut), own.shape[1]) for own in np.array_split(maps, 2, axis=1)], len(maps))
    expected = [cluster_scores(own, on_graph(adjacency), "mass", threshold, alternative).max() for own in maps]
    np.testing.assert_allclose(cluster_sums(found, np.abs(found.scores), graph_of(adjacency))[2], expected)
