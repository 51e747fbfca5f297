"""Small jobs don't wait for the compiler: a Numba function runs as plain Python until compiling would pay."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

_PATIENCE = 1.0  # seconds for each function, about what compiling it takes


class Patience:
    """How much slow work may be done before a function is compiled: none, if its machine code is on disk.

    Work is counted from the arguments, not by a clock, so a run takes the same path every time.
    """

    saw_large_job = False  # which can wait for the compiler, and would else be slowed down in every later call

    def __init__(self, dispatcher: Any, seconds: float = _PATIENCE, *, marks_large: bool = False) -> None:
        self.dispatcher, self.left, self.marks_large = dispatcher, seconds, marks_large

    def allows(self, seconds: Callable[[], float]) -> bool:
        if self.left > 0:
            self.left -= seconds()
            Patience.saw_large_job |= self.marks_large and self.left <= 0
        return self.left > 0 and not Patience.saw_large_job and not self._on_disk

    @cached_property
    def _on_disk(self) -> bool:
        cache = self.dispatcher._cache
        if hasattr(cache, "_cache_file"):
            with cache._guard_against_spurious_io_errors():
                return bool(cache._cache_file._load_index())
        return False


class Interpreted:
    def __init__(self, dispatcher: Any, seconds: Callable[..., float]) -> None:
        self.dispatcher, self.seconds, self.patience = dispatcher, seconds, Patience(dispatcher)

    @property
    def _numba_type_(self) -> Any:
        """Compiled callers see the compiled function."""
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        if not self.patience.allows(lambda: self.seconds(*arguments)):
            return self.dispatcher(*arguments)
        try:
            with np.errstate(all="ignore"):
                # NumPy's scalars are slow, and divide complex numbers in another way.
                return self.dispatcher.py_func(*(float(a) if isinstance(a, np.floating) else a for a in arguments))
        except (ArithmeticError, ValueError):  # Python raises where compiled code carries on with inf or NaN
            return self.dispatcher(*arguments)


def interpreted_at_first(seconds: Callable[..., float]) -> Callable[[F], F]:
    """Goes above `@compiled`. `seconds` takes the function's arguments, and says how long Python needs for them."""

    def decorate(dispatcher: F) -> F:
        return cast(F, Interpreted(dispatcher, seconds))

    return decorate
