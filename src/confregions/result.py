"""What every result has in common: a guarantee, a table, a plot, and a summary for terminals and notebooks."""

from __future__ import annotations

import html
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from .words import brief

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_LONGEST_LABEL = 14


class Result(ABC):
    """Base of the result classes, which are `@dataclass(frozen=True, eq=False, repr=False)`."""

    def __post_init__(self) -> None:
        # Frozen goes for the numbers too. A view leaves the flags of the caller's own array alone.
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                view = value.view()
                view.flags.writeable = False
                object.__setattr__(self, name, view)

    @property
    @abstractmethod
    def guarantee(self) -> str:
        """What holds, at what level, under which assumptions."""

    @property
    @abstractmethod
    def methods(self) -> str:
        """A paragraph for the methods section of a paper."""

    @abstractmethod
    def facts(self) -> dict[str, str]:
        """What there is to say about the result, by label. Printing it leaves out each `Detail`."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The result as a table."""

    @abstractmethod
    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the result on `ax`, or on a new figure."""

    def _printed(self) -> dict[str, str]:
        return {**brief(self.facts()), "Guarantee": self.guarantee}

    def __repr__(self) -> str:
        return f"{type(self).__name__}\n{aligned(self._printed().items())}"

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><th style="text-align:left">{html.escape(label)}</th>'
            f'<td style="text-align:left">{html.escape(text)}</td></tr>'
            for label, text in self._printed().items()
        )
        # The class keeps MathJax from reading a `$` in a user's name as a formula.
        return f'<table class="tex2jax_ignore mathjax_ignore"><caption>{type(self).__name__}</caption>{rows}</table>'


def aligned(facts: Collection[tuple[str, str]], width: int = 100) -> str:
    """Labelled lines, with the texts wrapped in one column. A long label pushes only its own first line."""
    pad = max((len(label) for label, _ in facts if len(label) <= _LONGEST_LABEL), default=11) + 4
    return "\n".join(
        textwrap.fill(
            text,
            width,
            initial_indent=f"  {label}  ".ljust(pad),
            subsequent_indent=" " * pad,
            break_long_words=False,
            break_on_hyphens=False,
        )
        for label, text in facts
    )
