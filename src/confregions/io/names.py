"""The names of columns, labels, sheets and coordinates: looking them up as typed, and making them up."""

import difflib
from collections.abc import Sequence

from ..designs.names import folded
from ..errors import InputError, listed


def find_name(wanted: str, names: Sequence[str], what: str, where: str) -> int:
    """The position of `wanted` among `names`. An exact match wins; otherwise case and spacing don't count."""
    found = [i for i, name in enumerate(names) if name == wanted]
    found = found or [i for i, name in enumerate(names) if folded(name) == folded(wanted)]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(
            f"{where} has more than one {what} called {wanted!r}: {listed(names[i] for i in found)}. "
            "Spell it exactly, or rename one of them."
        )
    close = difflib.get_close_matches(wanted, names[:10_000], n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(f"{where} has no {what} {wanted!r}. It has {listed(names, 12)}.{hint}")


def align(names: Sequence[str], others: Sequence[str]) -> list[int] | None:
    """Where each of `names` stands in `others`, if the two match one to one."""
    for spell in (str, folded):
        position = {spell(name): i for i, name in enumerate(others)}
        order = [position.get(spell(name), -1) for name in names]
        if sorted(order) == list(range(len(others))):
            return order
    return None


def numbered(noun: str, count: int) -> tuple[str, ...]:
    return tuple(f"{noun} {i}" for i in range(1, count + 1))
