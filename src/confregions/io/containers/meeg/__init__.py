"""MNE: Evokeds, Epochs, time-frequency data, spectra and source estimates, as objects or as files."""

from typing import Any

from ....data.dataset import Dataset
from ...paths import MNE_SUFFIX
from ..options import Members, ReadOptions, first_of, is_from, is_path


def adapt(data: Any, options: ReadOptions) -> Dataset | None:
    first = first_of(data)
    if not (MNE_SUFFIX.search(str(first)) if is_path(first) else is_from(first, "mne")):
        return None
    from .recordings import recordings_of

    # This explains how to install MNE if it is missing, so it must come before the modules that import MNE.
    recordings = recordings_of(Members.of(data), options)
    from .sensors import sensor_dataset
    from .sources import source_dataset

    if hasattr(recordings.items[0], "vertices"):
        return source_dataset(recordings, options)
    return sensor_dataset(recordings, options)
