"""MNE's topographic maps of the estimate, at the peaks."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLUMNS = 5
_DOTS = {"marker": "o", "markerfacecolor": "white", "markeredgecolor": "black", "markersize": 3.5, "linewidth": 0}


class Scalp(NamedTuple):
    """The sensors of one type, at one moment."""

    title: str
    info: Any
    estimate: Floats
    found: Bools
    unit: str


def figure_size(count: int) -> tuple[float, float]:
    return 8.0, 0.1 + (2.8 if count <= 3 else 2.1) * -(-count // _COLUMNS)


def plot_topographies(maps: Sequence[Scalp], ax: Axes) -> None:
    import mne
    from matplotlib.colors import LinearSegmentedColormap

    signed = LinearSegmentedColormap.from_list("signed", [style.BLUE, "white", style.VERMILION])
    panels = style.cells(ax, range(len(maps)), min(len(maps), _COLUMNS), (0.05, 0.24, 0.05, 0.16))
    for panel, scalp in zip(panels, maps, strict=True):
        panel.set_title(style.plain(scalp.title, 26), fontsize="small", pad=2, y=1)
        known = np.flatnonzero(np.isfinite(scalp.estimate))
        info = mne.pick_info(scalp.info, known, verbose="error")
        values = scalp.estimate[known]
        limit = max(float(np.nanmax(np.abs(other.estimate))) for other in maps if other.unit == scalp.unit) or 1.0
        # MNE draws a pair of gradiometers as one sensor, by its root mean square, which has no sign.
        is_paired = info.get_channel_types()[0] == "grad"
        how = {"cmap": signed, "vlim": (-limit, limit), "mask": scalp.found[known], "mask_params": _DOTS}
        if is_paired:
            how = {"cmap": "Purples", "vlim": (0, limit)}
        try:
            image, _ = mne.viz.plot_topomap(values, info, axes=panel, show=False, contours=0, **how)
        except (ValueError, RuntimeError) as error:  # odd positions must not cost the run its results
            panel.set_axis_off()
            reason = textwrap.fill(style.plain(f"MNE can't map these sensors: {error}", 110), 24)
            panel.text(0.5, 0.5, reason, transform=panel.transAxes, ha="center", va="center", fontsize="x-small")
            continue
        bar = ax.figure.colorbar(image, cax=panel.inset_axes((0.15, -0.07, 0.7, 0.04)), orientation="horizontal")
        label = f"{scalp.unit}, RMS of pairs" if is_paired else scalp.unit
        bar.set_label(style.plain(label), fontsize="x-small", labelpad=1)
        bar.ax.tick_params(labelsize="x-small", length=2)
