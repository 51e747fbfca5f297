"""The demonstration's picture: the truth, the estimate, and what is sure."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..arrays import Bools, Floats
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TITLES = ("The truth", "The estimate", "Surely above zero")
_WIDTH = 32  # of each panel in a terminal


def plot_recovery(truth: Floats, estimate: Floats, sure: Bools, ax: Axes) -> Axes:
    from matplotlib.colors import ListedColormap

    ax.set_axis_off()
    limit = float(max(truth.max(), abs(estimate).max()))
    panels = [ax.inset_axes((0.31 * place, 0.0, 0.29, 0.9)) for place in range(3)]
    for panel, values in zip(panels, (truth, estimate), strict=False):
        image = panel.imshow(values, cmap="RdBu_r", vmin=-limit, vmax=limit)
    panels[2].imshow(sure, cmap=ListedColormap(["#F4F5F7", style.VERMILION]), vmin=0, vmax=1)
    panels[2].contour(truth > 0, [0.5], colors=style.INK, linewidths=0.8, linestyles="--")
    for panel, title in zip(panels, _TITLES, strict=True):
        panel.set(title=title, xticks=[], yticks=[])
    ax.figure.colorbar(image, cax=ax.inset_axes((0.93, 0.1, 0.015, 0.7)))
    return ax


def recovery_text(truth: Floats, estimate: Floats, sure: Bools) -> str:
    """The same for a terminal, whose characters are twice as tall as wide."""
    shades = " .:+*#"
    step = len(truth) // _WIDTH
    panels = [(image / truth.max() * (len(shades) - 1)).round().clip(0, len(shades) - 1) for image in (truth, estimate)]
    panels.append(sure * (len(shades) - 1.0))
    titles = " ".join(f"{title:<{_WIDTH}}" for title in _TITLES)
    rows = (
        "|".join("".join(shades[int(value)] for value in panel[row, ::step]) for panel in panels)
        for row in range(0, len(truth), 2 * step)
    )
    return "\n".join(line.rstrip() for line in (titles, *rows))
