"""MNE's objects as named samples, from memory or from files."""

import gzip
import os
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ....arrays import Array
from ....data.dataset import Annotations, Dataset
from ....data.space import Space
from ....designs.names import repeated
from ....errors import InputError, listed
from ...paths import MNE_SUFFIX, library_for, names_of, paired, reading_as, refuse_twice
from ..options import Members, ReadOptions, is_from, is_path

_AXES = {"freqs": "Hz", "times": "s"}
_AVERAGED = ", each one's trials averaged"


@dataclass(frozen=True, eq=False)
class Recordings:
    items: list[Any]  # one for each sample and then those to subtract; or one object that holds all the trials
    titles: list[str]  # for messages
    count: int  # of the items that are not subtracted
    names: Sequence[str] | None
    description: str

    @property
    def has_trials(self) -> bool:
        return _has_trials(self.items[0])

    def require_same_axes(self) -> None:
        model = self.items[0]
        for item, title in zip(self.items, self.titles, strict=True):
            for name, unit in _AXES.items():
                ours = np.asarray(getattr(item, name, ()))
                theirs = np.asarray(getattr(model, name, ()))
                # Files keep the first time and the step in float32.
                tolerance = 0.01 * np.diff(theirs).min() if len(theirs) > 1 else 1e-6
                if ours.shape != theirs.shape or not np.allclose(ours, theirs, rtol=0, atol=tolerance):
                    raise InputError(
                        f"The {'times' if name == 'times' else 'frequencies'} of {title} ({_span(ours, unit)}) differ "
                        f"from those of {self.titles[0]} ({_span(theirs, unit)}). Crop or resample them alike."
                    )

    def dataset(self, values: Array, space: Space, reading: dict[str, str], workers: int | None) -> Dataset:
        """`values` has a row for each item, or for each trial."""
        if len(self.items) > self.count:
            values = np.subtract(values[: self.count], values[self.count :], dtype=np.result_type(values, np.float64))
        dataset = Dataset.of(values, workers, pd.Index(self.names) if self.names else None, space)
        reading = {"Data": self.description, "Samples": f"n = {len(values):,}", **reading}
        table = _about_trials(self.items[0]) if self.has_trials else _about_averages(self.items[: self.count])
        return replace(dataset, reading=reading, annotations=Annotations.of(table, by_name_only=True, has_tags=True))


def recordings_of(members: Members, options: ReadOptions) -> Recordings:
    recordings = _from_files(members, options) if all(map(is_path, members.items)) else _from_objects(members)
    items = recordings.items
    titles = recordings.titles
    if len(items) > 1 and any(map(_has_trials, items)):
        items = list(map(_average, items))
        recordings = replace(recordings, items=items, description=recordings.description + _AVERAGED)
    kinds = list(map(_kind, items, titles))
    if len(set(kinds)) > 1:
        other = next(i for i, kind in enumerate(kinds) if kind != kinds[0])
        raise InputError(f"{titles[0]} is {kinds[0]}, but {titles[other]} is {kinds[other]}. Give one kind.")
    if recordings.count == 1 and not recordings.has_trials:
        raise InputError(f"{titles[0]} is a single sample. Give one for each subject, or one subject's epochs.")
    recordings.require_same_axes()
    return recordings


def _kind(item: Any, title: str) -> str:
    holds_samples = any(hasattr(item, name) for name in ("vertices", "nave", "freqs")) or _has_trials(item)
    if not (is_from(item, "mne") and holds_samples):
        raise InputError(
            f"{title} is a {type(item).__name__}, which holds no samples. Give Epochs, or a list of Evokeds, "
            "time-frequency data, spectra or source estimates."
        )
    if hasattr(item, "vertices"):
        return f"a {type(item).__name__}"
    if not hasattr(item, "freqs"):
        return "an evoked response"
    return "a time-frequency map" if hasattr(item, "times") else "a spectrum"


def _has_trials(item: Any) -> bool:
    return hasattr(item, "event_id") and hasattr(item, "events")


def _average(item: Any) -> Any:
    """Trials within a recording are not independent samples, so each of several recordings gives its average."""
    if not _has_trials(item):
        return item
    with from_disk(item):
        return item.average()


def from_disk(item: Any) -> AbstractContextManager[None]:
    """Epochs that were not preloaded read their file only now, and it may be damaged."""
    is_lazy = not getattr(item, "preload", True) and getattr(item, "filename", None)
    return reading_as(item.filename, "MNE's epochs") if is_lazy else nullcontext()


def _from_objects(members: Members) -> Recordings:
    items = members.items
    names = members.names or _distinct_names(items)
    titles = [f"sample {name!r}" for name in names] if names else [f"sample {i}" for i in range(len(items))]
    kind = type(items[0]).__name__.removesuffix("Array")
    if len(items) == 1:
        return Recordings(items, [f"The {kind}"], 1, None, f"the trials of one {kind} object")
    return Recordings(items, titles, len(items), names, f"{len(items):,} {kind} objects")


def _distinct_names(items: list[Any]) -> list[str] | None:
    """Their subjects, their files or their comments: the first of these that tells them all apart."""
    files = [getattr(item, "filename", None) for item in items]
    # MNE writes comments such as "0.48 × left + 0.52 × right", whose weights differ by chance.
    comments = ["" if "×" in comment else comment for comment in map(_comment, items)]
    candidates = [
        [_subject(item) for item in items],
        list(names_of([Path(file) for file in files if file], MNE_SUFFIX)) if all(files) else [""],
        comments,
    ]
    return next((names for names in candidates if all(names) and not repeated(names)), None)


def _subject(item: Any) -> str:
    if hasattr(item, "vertices"):
        return str(item.subject or "")
    return str((getattr(item, "info", {}).get("subject_info") or {}).get("his_id") or "")


def _comment(item: Any) -> str:
    return str(getattr(item, "comment", None) or "")


def _about_averages(items: list[Any]) -> pd.DataFrame:
    columns = {"subject": list(map(_subject, items)), "condition": list(map(_comment, items))}
    return pd.DataFrame({name: labels for name, labels in columns.items() if all(labels)})


def _about_trials(epochs: Any) -> pd.DataFrame:
    events = {code: name for name, code in epochs.event_id.items()}
    conditions = pd.DataFrame({"condition": [events.get(code, str(code)) for code in epochs.events[:, 2]]})
    if epochs.metadata is None:
        return conditions
    return conditions.assign(**{str(name): column.to_numpy() for name, column in epochs.metadata.items()})


def _span(values: Array, unit: str) -> str:
    return f"{len(values):,} from {values[0]:.6g} to {values[-1]:.6g} {unit}" if len(values) else "none"


def _from_files(members: Members, options: ReadOptions) -> Recordings:
    paths = _one_per_estimate(members.items)
    minus = _one_per_estimate(options.minus)
    refuse_twice([*paths, *minus])
    if len(paths) == 1:
        if minus or options.minus_condition:
            raise InputError(
                "Subtracting needs a file for each subject. To compare the trials in one file, give --group condition "
                "--contrast A B."
            )
        return _from_one_file(paths[0], options.condition)
    description = f"{len(paths):,} files ({paths[0]} to {paths[-1]})"
    if options.condition:
        description += f", condition {options.condition!r}"
    if minus:
        if len(minus) != len(paths):
            raise InputError(f"There are {len(paths):,} files, but {len(minus):,} after --minus. Each needs one.")
        order, how = paired(paths, minus, MNE_SUFFIX, options.by_position)
        minus = [minus[i] for i in order]
        description += f" minus {len(minus):,} files, paired by {how}"
    elif options.minus_condition:
        minus = paths
        description += f" minus {options.minus_condition!r}"
    items = []
    averaged = ""
    conditions = [options.condition] * len(paths) + [options.minus_condition or options.condition] * len(minus)
    for item in map(read_one, [*paths, *minus], conditions):
        averaged = _AVERAGED if _has_trials(item) else averaged
        items.append(_average(item))  # at once, so that one file's trials are in memory at a time
    names = members.names or names_of(paths, MNE_SUFFIX)
    return Recordings(items, list(map(str, [*paths, *minus])), len(paths), names, description + averaged)


def _from_one_file(path: Path, condition: str | None) -> Recordings:
    items = _read(path, condition)
    if len(items) == 1:
        return Recordings(items, [str(path)], 1, None, f"the trials of {path}")
    titles = [f"{path}, entry {i + 1}" for i in range(len(items))]
    return Recordings(items, titles, len(items), _distinct_names(items), f"the {len(items):,} entries of {path}")


def _one_per_estimate(paths: Sequence[Path]) -> list[Path]:
    """A wildcard finds both hemispheres of a source estimate, and MNE reads both from either."""
    rights = {path.with_name(f"{path.name[:-7]}-rh.stc") for path in paths if path.name.endswith("-lh.stc")}
    return [path for path in paths if path not in rights]


def read_one(path: Path, condition: str | None) -> Any:
    item, *others = _read(path, condition)
    if others:
        raise InputError(
            f"{path} holds several conditions: {listed(entry.comment for entry in (item, *others))}. Choose one with "
            "--condition, or a difference with --minus-condition too. In Python, read them with MNE and pass a list."
        )
    return item


def _read(path: Path, condition: str | None) -> list[Any]:
    mne = library_for(path, "mne")
    if path.suffix in (".h5", ".hdf5"):
        library_for(path, "h5io")
    what = "MNE's evoked responses, epochs, time-frequency data or source estimate"
    with (
        reading_as(path, "EEGLAB's epochs" if path.suffix == ".set" else what),
        mne.use_log_level("warning"),
        warnings.catch_warnings(action="ignore"),
    ):
        # If a FIF file is cut short between two entries, MNE only warns, and returns the first of them.
        warnings.filterwarnings("error", "Invalid tag")
        if path.suffix == ".gz":
            with gzip.open(path) as file:
                file.seek(0, os.SEEK_END)  # the checksum is at the end, and MNE stops before it
        if path.suffix == ".set":
            found = mne.read_epochs_eeglab(path)
        elif path.suffix == ".stc" or path.stem.endswith("stc"):
            found = [mne.read_source_estimate(path)]
        elif path.suffix in (".h5", ".hdf5"):
            found = mne.time_frequency.read_tfrs(path)
        elif (kind := mne.what(path)) in ("evoked", "epochs"):
            found = mne.read_evokeds(path) if kind == "evoked" else mne.read_epochs(path)
        elif kind in ("unknown", "fiducials", "proj", "transform"):  # MNE finds these in the header of any file
            raise ValueError("it is cut short or damaged, or it holds none")
        else:
            raise InputError(f"{path} holds no evoked responses or epochs, but {kind} data. Give -ave or -epo files.")
    entries = found if isinstance(found, list) else [found]
    items = [item for item in entries if getattr(item, "kind", "") != "standard_error"]
    if not items:
        raise InputError(f"{path} holds standard errors only. Give files of averages.")
    return items if condition is None else _of_condition(items, condition, path)


def _of_condition(items: list[Any], condition: str, path: Path) -> list[Any]:
    if _has_trials(items[0]):
        try:
            return [items[0][condition]]
        except KeyError:
            known = list(items[0].event_id)
    else:
        known = [getattr(item, "comment", None) for item in items]
        if condition in known:
            return [item for item, comment in zip(items, known, strict=True) if comment == condition]
    raise InputError(f"{path} has no condition {condition!r}. It has {listed(filter(None, known)) or 'none'}.")
