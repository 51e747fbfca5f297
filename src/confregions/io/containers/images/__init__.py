"""Brain images: NIfTI, Analyze, MGH, GIFTI and CIFTI, as files or as nibabel's objects."""

from typing import Any

from ....data.dataset import Dataset
from ...paths import IMAGE_SUFFIX
from ..options import Members, ReadOptions, first_of, is_from, is_path


def adapt(data: Any, options: ReadOptions) -> Dataset | None:
    first = first_of(data)
    if not (IMAGE_SUFFIX.search(str(first)) if is_path(first) else is_from(first, "nibabel")):
        return None
    if not is_path(first) and not hasattr(first, "to_filename"):
        return None  # an image's array of data
    from .stack import Stack

    return Stack(Members.of(data), options).load()
