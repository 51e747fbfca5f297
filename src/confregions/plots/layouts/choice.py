"""Which layout suits a result's coordinates."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...arguments import one_of
from ...arrays import Floats
from ...data.labelled import LabelledSpace
from ...data.network import NetworkSpace
from ...data.ordering import is_smooth
from ...data.regions import RegionSpace
from ...data.space import Space
from ...data.surfaces import SurfaceSpace
from ...data.voxels import VoxelSpace
from .base import Forest, Kind, Layout
from .brain import Brain, Vertices
from .curves import Curve
from .image import Image
from .network import Edges
from .panels import Panels
from .region_list import RegionList

if TYPE_CHECKING:
    import pandas as pd


def layout_of(space: Space, estimate: Floats, kind: Kind | None = None) -> Layout:
    """`kind` is the user's wish, where the coordinates leave a choice."""
    if isinstance(space, VoxelSpace):
        return Image(space)
    if isinstance(space, SurfaceSpace):
        if kind == "forest":
            return Forest(space)
        return Brain(space) if space.has_mesh or space.nuclei else Vertices(space)
    if isinstance(space, RegionSpace):
        return RegionList(space)
    if isinstance(space, NetworkSpace) and kind is None:
        return Edges(space)
    if isinstance(space, LabelledSpace):
        return _along_axes(space, estimate, kind)
    if space.is_list and kind != "curve":
        return Forest(space)
    return _of_array(space, estimate, kind)


def _along_axes(space: LabelledSpace, estimate: Floats, kind: Kind | None) -> Layout:
    if kind == "forest" or not space.axes:
        return Forest(space)
    if len(space.axes) > 1:
        return Curve(space) if kind == "curve" else Panels(space)
    (axis,) = space.axes
    if space.names is None or not axis.is_ordered:
        return _of_array(space, estimate, kind)
    if kind != "curve" and space.size <= 5:
        return Forest(space)
    return Curve(space, axis.ticks if axis.is_numeric else None, axis.title)


def _of_array(space: Space, estimate: Floats, kind: Kind | None) -> Layout:
    """An image by its shape. Otherwise a curve if the names are evenly spaced numbers or the estimate is smooth."""
    if kind is None and len(space.shape) in (2, 3):
        return Image(space)
    x = _positions(space.names)
    if kind is None:
        unnamed = space.names is None and space.size > Forest.ROWS
        regular = x is not None and len(x) > 5 and np.abs(np.diff(x)).max() < 3 * np.abs(np.diff(x)).min()
        known = estimate[np.isfinite(estimate)]
        kind = "curve" if unnamed or regular or (len(known) > Forest.ROWS and is_smooth(known)) else "forest"
    title = "" if space.names is None else str(space.names.name or "")
    return Curve(space, x, title) if one_of(kind, "kind", ("curve", "forest")) == "curve" else Forest(space)


def _positions(names: pd.Index[Any] | None) -> Floats | None:
    if names is None:
        return None
    try:
        x = np.asarray(names, np.float64)
    except (TypeError, ValueError):
        return None
    return x if np.isfinite(x).all() and ((np.diff(x) > 0).all() or (np.diff(x) < 0).all()) else None
