"""Telling a file's kind from its name."""

from pathlib import Path
from typing import Literal

from ..errors import InputError
from .paths import IMAGE_SUFFIX, MNE_SUFFIX

Kind = Literal["table", "array", "image", "recording", "labelled"]

_ARRAY_SUFFIXES = {".npy", ".h5", ".hdf5", ".hdf", ".zarr", ".mat"}
_FOREIGN_SUFFIXES = {".pkl", ".pickle", ".joblib", ".pt", ".npz", ".rds", ".rdata", ".parquet", ".zip", ".json"}


def kind_of(path: Path, dataset: str | None = None) -> Kind:
    if IMAGE_SUFFIX.search(path.name):
        return "image"
    if MNE_SUFFIX.search(path.name):
        return "recording"
    if path.suffix.lower() in (".h5ad", ".nc"):
        return "labelled"
    if dataset is not None or path.suffix.lower() in _ARRAY_SUFFIXES or path.is_dir():
        return "array"
    if path.suffix.lower() in _FOREIGN_SUFFIXES:
        raise InputError(
            f"{path}: {path.suffix} files are not read, and pickles never are. "
            "Save the data as CSV, xlsx, NPY, HDF5, Zarr, MAT or NIfTI."
        )
    return "table"
