"""What a reader calls one coordinate."""

import re

from ..data.dataset import Transformed
from ..data.labelled import LabelledSpace
from ..data.network import NetworkSpace
from ..data.space import Space
from ..data.surfaces import SurfaceSpace
from ..data.voxels import VoxelSpace
from ..words import plural

COORDINATE = "coordinate"
_KNOWN = (
    *("gene", "transcript", "probe", "protein", "peptide", "metabolite", "feature"),
    *("region", "parcel", "channel", "sensor", "electrode", "frequency", "wavelength"),
)
_OF_UNITS = {**dict.fromkeys(("ms", "msec", "sec", "seconds"), "time point"), "Hz": "frequency", "nm": "wavelength"}
_BY_HEADING = {
    **{heading: noun for noun in _KNOWN for heading in (noun, plural(noun), f"{noun}id")},
    "ensgene": "gene",
    "time": "time point",
    "times": "time point",
}


def noun_of(space: Space, transformed: Transformed | None) -> str:
    """By the kind of space, or else by the first word of the heading over the coordinates' names."""
    if isinstance(space, VoxelSpace):
        return "voxel"
    if isinstance(space, SurfaceSpace):
        return "grayordinate" if space.nuclei else "vertex"
    if isinstance(space, NetworkSpace):
        return "edge"
    if isinstance(space, LabelledSpace) and len(space.axes) > 1:
        return "point"
    words = [re.split("[^a-z]", heading.lower())[0] for heading in _headings(space)]
    otherwise = "gene" if transformed and transformed.libraries is not None else _OF_UNITS.get(_unit(space), COORDINATE)
    return next((_BY_HEADING[word] for word in words if word in _BY_HEADING), otherwise)


def position_in_words(space: Space, noun: str, number: str) -> str:
    """Such as "162 ms" if the heading gives a unit, and else "gene 162"."""
    unit = _unit(space)
    return f"{number} {unit}" if unit else f"{noun} {number}"


def _unit(space: Space) -> str:
    """It ends a heading, as in "ms", "time_ms" or "Time (ms)". "MS feature" has none."""
    last_words = (word for heading in _headings(space) for word in re.findall("[A-Za-z]+", heading)[-1:])
    return next((word for word in last_words if word in _OF_UNITS), "")


def _headings(space: Space) -> list[str]:
    headings = [axis.name for axis in space.axes] if isinstance(space, LabelledSpace) else []
    return headings if space.names is None else [*headings, str(space.names.name or space.heading)]
