"""Whole guarded calls of `cluster_test` and `discovery_bounds` beside their peers, one thread against one.

Run: python benchmarks/clusters.py [tfce] [mass] [whole] [discoveries]

Needs `pip install '.[benchmarks]'`, and `pip install --no-deps sanssouci`, which pins an old scikit-learn.
"""

import sys
import time
import warnings
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage, sparse, spatial, stats
from threadpoolctl import threadpool_limits
from timing import print_machine, print_table

import confregions as cr
from confregions.data.space import grid_adjacency

N = 24
THRESHOLD = stats.t.isf(0.0005, N - 1)


class Study(NamedTuple):
    name: str
    data: np.ndarray
    options: dict
    graph: Any = None  # over all coordinates, for the peers; None on a grid

    def t_maps(self, count):
        signs = np.random.default_rng(1).choice([-1, 1], (count, N))
        mask = self.options.get("mask", 1)
        return [stats.ttest_1samp((own * self.data.T).T, 0).statistic * mask for own in signs]


def with_effect(noise, where):
    noise /= noise.std()
    noise[:, *where] += 0.8
    return noise


@cache
def volume():
    """An ellipsoid, with noise of 3 voxels' full width at half maximum."""
    shape, rng = (74, 88, 72), np.random.default_rng(0)
    mask = sum(((x - (s - 1) / 2) / (0.467 * s)) ** 2 for x, s in zip(np.indices(shape), shape, strict=True)) < 1
    noise = ndimage.gaussian_filter(rng.standard_normal((N, *shape), np.float32), 1.27, mode="wrap", axes=(1, 2, 3))
    return Study(f"volume, {mask.sum():,} voxels", with_effect(noise, np.s_[30:45, 30:45, 30:45]), {"mask": mask})


def diffused(noise, graph, steps):
    mean = sparse.diags_array(1 / (1 + graph.sum(axis=1))) @ (graph + sparse.eye_array(graph.shape[0]))
    flat = noise.reshape(N, -1).T
    for _ in range(steps):
        flat = mean @ flat
    return np.ascontiguousarray(flat.T).reshape(noise.shape)


def graph_of(triangles):
    edges = np.vstack([triangles[:, pair] for pair in ([0, 1], [1, 2], [2, 0])])
    graph = sparse.csr_array((np.ones(len(edges)), edges.T), (triangles.max() + 1,) * 2)
    return ((graph + graph.T) > 0) * 1.0


@cache
def sensors():
    rng = np.random.default_rng(0)
    near = graph_of(spatial.Delaunay(rng.random((256, 2))).simplices)
    graph = sparse.csr_array(sparse.kronsum(sparse.eye_array(780, k=1) + sparse.eye_array(780, k=-1), near))
    noise = ndimage.gaussian_filter1d(diffused(rng.standard_normal((N, 256, 780)), graph, 2), 4)
    return Study("256 sensors × 780 times", with_effect(noise, np.s_[:30, 300:400]), {"adjacency": near}, graph)


@cache
def mesh():
    """An icosahedron, split seven times as FreeSurfer's fsaverage is. Neighbours are far apart in memory."""
    corners = [np.roll([0, a, b * (1 + 5**0.5) / 2], turn) for a in (1, -1) for b in (1, -1) for turn in range(3)]
    triangles = spatial.ConvexHull(corners).simplices.astype(np.int64)
    for _ in range(7):
        size, ends = triangles.max() + 1, np.sort([triangles, np.roll(triangles, -1, axis=1)], axis=0)
        middles = size + np.unique(ends[0] * size + ends[1], return_inverse=True)[1].reshape(-1, 3)
        at_corners = np.stack([triangles, middles, np.roll(middles, 1, axis=1)], axis=2).reshape(-1, 3)
        triangles = np.vstack([at_corners, middles])
    graph = graph_of(triangles)
    noise = diffused(np.random.default_rng(0).standard_normal((N, graph.shape[0])), graph, 8)
    return Study(f"mesh, {graph.shape[0]:,} vertices", with_effect(noise, [np.s_[-4000:]]), {"adjacency": graph}, graph)


def milliseconds(call, count, repeats=1):
    """CPU time for each of `count` resamples."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return 1000 * min(times) / count


@cache
def ours(study, method):
    count, data, options = 9999, study().data, study().options
    call = partial(cr.cluster_test, data, method=method, rng=0, workers=1, **options)
    call(n_resamples=19)  # compiles
    return milliseconds(partial(call, n_resamples=count), count, 1 if method == "tfce" else 3)


def row(task, name, own, peer, theirs):
    return [
        task,
        name,
        f"{own:.3g}",
        peer,
        f"{theirs:.3g}" if theirs < 1000 else f"{theirs:,.0f}",
        f"{theirs / own:,.0f}",
    ]


def each(function, maps):
    return milliseconds(lambda: [function(own) for own in maps], len(maps), 3)


def tfce():
    import tfce as peer

    for study in (volume, sensors, mesh):
        graph, maps = study().graph, [own.astype(np.float32) for own in study().t_maps(4)]
        if graph is None:
            theirs = each(partial(peer.tfce, connectivity=6), maps)
        else:
            theirs = each(partial(peer.tfce, adjacency=(graph.indptr, graph.indices)), list(map(np.ravel, maps)))
        yield row("TFCE", study().name, ours(study, "tfce"), "`tfce`, the transform alone", theirs)


def mass():
    def label(t):
        return ndimage.label(t > THRESHOLD), ndimage.label(t < -THRESHOLD)

    def components(graph, t):
        for beyond in (np.flatnonzero(t > THRESHOLD), np.flatnonzero(t < -THRESHOLD)):
            sparse.csgraph.connected_components(graph[beyond][:, beyond], directed=False)

    theirs = each(label, volume().t_maps(8))
    for method in ("mass", "extent"):
        yield row(method.title(), volume().name, ours(volume, method), "`ndimage.label` alone", theirs)
    for study in (sensors, mesh):
        theirs = each(partial(components, study().graph), study().t_maps(8))
        yield row("Mass", study().name, ours(study, "mass"), "`connected_components` alone", theirs)


def marginal(call, few, many):
    """The cost of a further resample, which leaves out the peer's time to set up."""
    call(few)
    return (milliseconds(partial(call, many), 1) - milliseconds(partial(call, few), 1)) / (many - few)


def whole():
    import nibabel
    from mne.stats import permutation_cluster_1samp_test
    from nilearn.maskers import NiftiMasker
    from nilearn.mass_univariate import permuted_ols

    def mne(data, graph, count):
        permutation_cluster_1samp_test(data, THRESHOLD, count, adjacency=graph, out_type="indices", verbose="error")

    mask = volume().options["mask"]
    calls = {
        volume: partial(mne, volume().data[:, mask], grid_adjacency(mask)),
        sensors: partial(mne, sensors().data.transpose(0, 2, 1).copy(), sensors().options["adjacency"]),
        mesh: partial(mne, mesh().data, mesh().graph),
    }
    for study, call in calls.items():
        yield row("Mass", study().name, ours(study, "mass"), "MNE", marginal(call, 5, 45))

    masker = NiftiMasker(nibabel.Nifti1Image(mask.astype(np.uint8), np.eye(4))).fit()

    def nilearn(count, **options):
        permuted_ols(np.ones((N, 1)), volume().data[:, mask], n_perm=count, masker=masker, **options)

    yield row(
        "Mass", volume().name, ours(volume, "mass"), "nilearn", marginal(partial(nilearn, threshold=0.001), 2, 22)
    )
    yield row("TFCE", volume().name, ours(volume, "tfce"), "nilearn", marginal(partial(nilearn, tfce=True), 1, 4))


def discoveries():
    import sanssouci

    noise = ndimage.gaussian_filter(
        np.random.default_rng(0).standard_normal((30, 50, 40, 25)), 1.27, axes=(1, 2, 3), mode="wrap"
    )
    data = with_effect(noise, np.s_[:12, :12, :12]).reshape(30, -1)
    own = milliseconds(partial(cr.discovery_bounds, data, rng=0, workers=1), 9999, 4)

    def peer():
        sanssouci.get_pivotal_stats(sanssouci.get_permuted_p_values_one_sample(data, B=100, seed=0), K=1000)

    yield row("Discovery bounds", "30 × 50,000", own, "sanssouci", milliseconds(peer, 100))


if __name__ == "__main__":
    print_machine()
    parts = {"tfce": tfce, "mass": mass, "whole": whole, "discoveries": discoveries}
    warnings.simplefilter("ignore")  # the peers' notices
    with threadpool_limits(1):
        rows = [line for part in sys.argv[1:] or parts for line in parts[part]()]
    print_table(["Method", "Data", "ms a resample", "Peer", "Its ms", "Ratio"], rows)
