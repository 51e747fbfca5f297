"""Levels, bounds and counts in words."""

import decimal
import math
from collections.abc import Sequence
from fractions import Fraction


class Detail(str):
    """The text of a routine fact. A report shows it, and a printed summary leaves it out."""


def as_detail(facts: dict[str, str], *labels: str) -> dict[str, str]:
    """The facts, with those of `labels` marked as routine."""
    return {label: Detail(text) if label in labels else text for label, text in facts.items()}


def brief(facts: dict[str, str]) -> dict[str, str]:
    return {label: text for label, text in facts.items() if not isinstance(text, Detail)}


def percent(share: float) -> str:
    """A level in words, never rounded up to a stronger claim."""
    return f"{100 * share:.10g}%"


def at_most(level: Fraction) -> str:
    return percent(math.floor(level * 10**5) / 10**5)


def rounded_up(value: float, digits: int = 4) -> float:
    """Round towards +∞, so that a printed upper bound still holds."""
    return float(decimal.Context(digits, decimal.ROUND_CEILING).create_decimal(value))


def plural(noun: str) -> str:
    return {"vertex": "vertices", "frequency": "frequencies"}.get(noun, f"{noun}s")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def in_prose(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
