"""Small jobs don't wait for the compiler: a Numba function runs as plain Python until compiling would pay."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import typeof_impl

F = TypeVar("F", bound=Callable[..., Any])

_COMPILE_SECONDS = 1.0  # about what one function takes


class Budget:
    """The seconds of slow work that one function may do before it is compiled. It has none if its code is on disk.

    The work is estimated from the arguments and not by a clock, so a run takes the same path every time.
    """

    def __init__(self, dispatcher: Any, seconds: float = _COMPILE_SECONDS) -> None:
        self.dispatcher = dispatcher
        self.left = seconds

    def allows(self, seconds: Callable[[], float]) -> bool:
        if self.left > 0:
            self.left -= seconds()
        return self.left > 0 and not self._is_on_disk

    @cached_property
    def _is_on_disk(self) -> bool:
        folder = self.dispatcher.stats.cache_path
        name = self.dispatcher.py_func.__qualname__  # `compiled` puts the version of the sources in it
        return bool(folder) and any(Path(folder).glob(f"*.{name}-*.nbi"))


class Interpreted:
    def __init__(self, dispatcher: Any, seconds: Callable[..., float], budget: float) -> None:
        self.dispatcher = dispatcher
        self.seconds = seconds
        self.budget = Budget(dispatcher, budget)

    def __call__(self, *arguments: Any) -> Any:
        if not self.budget.allows(lambda: self.seconds(*arguments)):
            return self.dispatcher(*arguments)
        try:
            with np.errstate(all="ignore"):
                # NumPy's scalars are slow, and divide complex numbers in another way.
                return self.dispatcher.py_func(*(float(a) if isinstance(a, np.floating) else a for a in arguments))
        except (ArithmeticError, ValueError):  # Python raises where compiled code carries on with inf or NaN
            return self.dispatcher(*arguments)


@typeof_impl.register(Interpreted)  # type: ignore[untyped-decorator]
def _compiled_callers_see_the_compiled_function(function: Interpreted, _context: Any) -> Any:
    return numba.typeof(function.dispatcher)


def interpreted_at_first(seconds: Callable[..., float], budget: float = _COMPILE_SECONDS) -> Callable[[F], F]:
    """Goes above `@compiled`. `seconds` takes the function's arguments, and says how long Python needs for them.

    Plain Python leaves nothing on disk, so a job within the `budget` is as slow in every run.
    """

    def decorate(dispatcher: F) -> F:
        return cast(F, Interpreted(dispatcher, seconds, budget))

    return decorate
