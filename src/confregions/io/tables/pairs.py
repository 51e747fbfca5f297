"""Lining up the samples and coordinates of two tables."""

from ...designs.matching import IdColumn, one_to_one, share_found
from ...designs.names import mismatch
from ...errors import InputError
from ..names import align
from ..options import SampleFiles
from ..samples import numbered
from .matrix import Matrix


def pair_samples(first: Matrix, second: Matrix, source: SampleFiles) -> tuple[list[int], str]:
    ours = first.samples
    theirs = second.samples
    here = first.table.name
    there = second.table.name
    if ours and theirs and (pairing := one_to_one(ours, theirs)):
        return pairing.order, f"sample name ({pairing.example})"
    overlap = share_found(ours or (), [IdColumn("name", theirs or (), names_rows=True)])
    if ours and theirs and ours != theirs and (source.match_by == "name" or overlap):
        raise InputError(
            f"The samples can't be paired. {mismatch(ours, here, theirs, there)} "
            "Both tables need the same samples, under the same names."
        )
    if source.match_by == "name":
        raise InputError(
            f"{there if ours else here} has no sample names to pair by. Name them with --id-column, or give "
            "--match-by position if both tables have their samples in the same order."
        )
    if len(first.values) != len(second.values):
        raise InputError(
            f"{here} has {len(first.values):,} samples but {there} has {len(second.values):,}. "
            "The tables need the same samples."
        )
    return list(range(len(first.values))), "position"


def pair_coordinates(first: Matrix, second: Matrix) -> list[int]:
    ours, theirs = (m.coordinates or numbered("coordinate", m.values.shape[1]) for m in (first, second))
    order = list(range(len(ours))) if ours == theirs else align(ours, theirs)
    if order is None:
        raise InputError(
            f"The coordinates can't be paired. {mismatch(ours, first.table.name, theirs, second.table.name)} "
            "Both tables need the same coordinates, each named once."
        )
    return order
