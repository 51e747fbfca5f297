"""MNE keeps a projector, such as an average reference, beside the data until it is applied."""

import re
from typing import Any

from ....errors import InputError, listed


def projected_alike(items: list[Any], titles: list[str]) -> tuple[list[Any], str]:
    """The samples with their pending projectors applied, unless all have the same ones; and in words what was done."""
    pending = [{projector["desc"] for projector in item.info["projs"] if not projector["active"]} for item in items]
    names = listed(sorted(set().union(*pending)))
    if all(own == pending[0] for own in pending):
        note = f"{names} pending in every sample, and not applied" if names else ""
    else:
        waiting = [title for title, own in zip(titles, pending, strict=True) if own]
        if not hasattr(items[0], "apply_proj"):
            raise InputError(
                f"The projectors {names} were not applied in {listed(waiting)}, unlike the other samples. Call "
                "apply_proj() on every recording before computing its power."
            )
        items = [
            item.copy().apply_proj(verbose="error") if own else item for item, own in zip(items, pending, strict=True)
        ]
        note = f"{names} pending in {len(waiting):,} of the recordings, and applied to copies of them"
    _require_one_reference(items, titles)
    return items, note


def _require_one_reference(items: list[Any], titles: list[str]) -> None:
    """A custom reference may be the average too, so only a recording with no sign of any is known to differ."""
    applied = [[projector["desc"] for projector in item.info["projs"] if projector["active"]] for item in items]
    has_average = [any(re.match(r"Average .* reference", name) for name in names) for names in applied]
    is_original = [not (own or item.info["custom_ref_applied"]) for item, own in zip(items, has_average, strict=True)]
    if any(has_average) and any(is_original) and "eeg" in items[0].info.get_channel_types():
        raise InputError(
            f"The EEG of {titles[has_average.index(True)]} has an average reference, but that of "
            f"{titles[is_original.index(True)]} has none. Call set_eeg_reference() on every recording."
        )
