"""A progress bar that appears only on a terminal, and only once a pass has run for a while."""

import sys
import time
from typing import Any, Self

_PATIENCE = 1.5  # seconds


class Progress:
    def __init__(self, label: str, total: int, wanted: bool = True) -> None:
        self._label = label
        self._total = total
        self._done = 0
        self._due = time.monotonic() + _PATIENCE if wanted and sys.stderr and sys.stderr.isatty() else float("inf")
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance(self, amount: int) -> None:
        self._done += amount
        if self._bar is not None:
            self._bar.update(amount)
        elif self._done < self._total and time.monotonic() > self._due:
            from tqdm import tqdm

            layout = "{desc} {percentage:3.0f}% |{bar}| {remaining} left"
            self._bar = tqdm(desc=self._label, total=self._total, initial=self._done, leave=False, bar_format=layout)
