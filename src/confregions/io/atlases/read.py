"""`atlas` and `atlas_names`, brought to the coordinates of the data."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...data.atlas import Atlas
from ...data.dataset import Dataset
from ...data.space import Space, is_pandas
from ...data.surfaces import SurfaceSpace
from ...errors import InputError, listed
from ...words import counted
from ..containers.images.opening import is_image
from ..containers.options import is_path
from ..paths import expand
from .files import NO_CODE, Coded, read_codes
from .names import BACKGROUND, names_of


def with_atlas(dataset: Dataset, atlas: Any, atlas_names: Any) -> Dataset:
    """Of several files, such as one for each hemisphere, the first that has a region at a coordinate counts."""
    space = dataset.space
    files = [file for file in _files_of(atlas, space) if (file.codes != NO_CODE).any()]
    regions = np.full(space.size, -1)
    found: list[tuple[str, int, str | None]] = []
    n_unnamed = 0
    for file in files:
        # 0 is the background, unless the file itself has a region's name for it, as annotations may.
        known = [code for code in file.known.tolist() if code > 0 or (code == 0 and file.names.get(0))]
        names = file.names if atlas_names is None or not known else names_of(atlas_names, set(known) - {0} or {0})
        codes = [code for code in known if not BACKGROUND.match(names.get(code) or file.names.get(code) or "")]
        is_in = np.isin(file.codes, codes) & (regions < 0)
        regions[is_in] = len(found) + np.searchsorted(codes, file.codes[is_in])
        found += [(names.get(code) or str(code), code, file.side) for code in codes]
        n_unnamed += sum(not names.get(code) for code in codes)
    if (regions < 0).all():
        raise InputError(
            "No region of the atlas lies where the data do. Give an atlas in the data's space, and of their hemisphere."
        )
    if isinstance(space, SurfaceSpace) and len({file.side for file in files} - {None}) > len(space.sheets):
        raise InputError("The data don't say which hemisphere they are of. Give the atlas of that hemisphere only.")
    reading = f"{listed([file.origin for file in files])}, with {counted(len(found), 'region')}"
    reading += f", of which {n_unnamed:,} have no name and go by their codes" if n_unnamed else ""
    space = replace(space, atlas=Atlas(np.array(_distinct(found), object), regions))
    return replace(dataset, space=space, reading=dataset.reading | {"Atlas": reading})


def _files_of(atlas: Any, space: Space) -> list[Coded]:
    items = atlas if isinstance(atlas, list | tuple) and len(atlas) != space.sample_shape[0] else [atlas]
    if not (items and all(map(is_image, items))):
        return [_from_array(atlas, space)]
    return [read_codes(one, space) for item in items for one in (expand([item]) if is_path(item) else [item])]


def _from_array(atlas: Any, space: Space) -> Coded:
    """A code or a name at each coordinate."""
    names = {}
    if np.asarray(atlas).dtype.kind in "OUT":
        places, texts = pd.factorize(np.asarray(atlas, object).ravel())
        names = {code: str(text) or "none" for code, text in enumerate(texts, 1)}
        numbers = places.reshape(np.shape(atlas)) + 1
        atlas = pd.Series(numbers, atlas.index) if is_pandas(atlas, "Series") else numbers
    codes = space.labelling(atlas, "atlas")
    return Coded("an array", codes, np.unique(codes), names)


def _distinct(found: list[tuple[str, int, str | None]]) -> list[str]:
    """Regions of one name are told apart by their hemisphere, and else by their code."""
    counts = Counter(name for name, _, _ in found)
    names = [f"{side} {name}" if side and counts[name] > 1 else name for name, _, side in found]
    counts = Counter(names)
    return [f"{name} ({code})" if counts[name] > 1 else name for name, (_, code, _) in zip(names, found, strict=True)]
