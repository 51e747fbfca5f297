"""The span of a matrix's columns, whatever their units."""

import math

import numpy as np

from ...arrays import Floats


def unit_columns(matrix: Floats, precision: Floats) -> tuple[Floats, Floats]:
    """Rows times their precision, columns scaled to length 1 (or 0), and what each column was divided by."""
    peak = np.abs(matrix).max(axis=0, initial=0.0)
    peak[peak == 0] = 1
    matrix = matrix / peak * precision[:, None]
    length = np.linalg.norm(matrix, axis=0)
    length[length == 0] = 1
    return matrix / length, peak * length


def rank_tolerance(rows: int, columns: int) -> float:
    """Singular values of unit columns below this are rounding. It is tight: a real direction must never be dropped."""
    return float(np.finfo(float).eps * (8 + math.sqrt(rows)) * math.sqrt(max(columns, 1)))


def column_span(matrix: Floats) -> Floats:
    """An orthonormal basis for the span of unit columns."""
    left, singular, _ = np.linalg.svd(matrix, full_matrices=False)
    return np.asarray(left[:, singular > rank_tolerance(*matrix.shape)], float)
