"""pandas: a frame with samples in rows, a series of single numbers, or a list with one series per sample."""

import sys
from typing import Any

import numpy as np

from ...data.dataset import Dataset
from ...data.space import Space, is_pandas
from ...data.summaries import find_summaries
from ...errors import InputError, listed
from .options import ReadOptions


def adapt(data: Any, options: ReadOptions) -> Dataset | None:
    if isinstance(data, list | tuple) and data and all(is_pandas(sample, "Series") for sample in data):
        data = sys.modules["pandas"].DataFrame(list(data))  # aligned by name
    if is_pandas(data, "Series") and data.dtype.kind not in "OUT":
        return Dataset.of(np.asarray(data), options.workers, data.index)
    if not is_pandas(data, "DataFrame"):
        return None
    if any(dtype.kind == "O" for dtype in set(data.dtypes)):
        data = data.infer_objects()  # numbers are left as objects once a frame with text is transposed
    dtypes = set(data.dtypes)
    if any(dtype.kind not in "biuf" for dtype in dtypes):
        text = [name for name, dtype in data.dtypes.items() if dtype.kind not in "biuf"]
        raise InputError(f"Column {listed(text)} is not numeric. Make sample names the index, and drop the rest.")
    is_plain = len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype)
    values = data.to_numpy() if is_plain else data.to_numpy(np.float64, na_value=np.nan)
    if data.index.dtype.kind == "O" and (found := find_summaries(values)) and found.evidence >= 8:
        names = data.index[found.rows].tolist()
        raise InputError(
            f"Going by their values, the rows {listed(names)} sum up the others, and are no samples. "
            f"Pass data.drop(index={names})."
        )
    return Dataset.of(values, options.workers, data.index, Space(data.shape[1:], data.columns))
