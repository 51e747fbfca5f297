"""How every Numba function in the package is compiled.

Functions release the GIL and start no threads of their own: Numba's thread pools are not all safe across a fork or
under concurrent callers, and ordinary Python threads are.
"""

import contextlib
import pickle
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

F = TypeVar("F", bound=Callable[..., Any])

_INNER = {"error_model": "numpy", "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

# Numba checks only a function's own file, and would keep cached code that inlines an older version of another.
_TEXTS = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
_SOURCES = zlib.crc32(b"".join(text for text in _TEXTS if b"numba" in text or b"compilation import" in text))


class _Cache(FunctionCache):  # type: ignore[misc]
    """A full disk or another user's files cost a compilation, not the run."""

    def _guard_against_spurious_io_errors(self) -> Any:
        return contextlib.suppress(OSError, EOFError, pickle.UnpicklingError)


def compiled(function: F, **options: Any) -> F:
    function.__qualname__ += f"_{_SOURCES:08x}"
    dispatcher = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    with contextlib.suppress(RuntimeError):  # no writable folder at all: compile in each process
        dispatcher._cache = _Cache(function)
    return cast(F, dispatcher)


def compiled_in_place(function: F) -> F:
    """For a function that makes and returns no array. Not counting references makes it quicker to compile."""
    return compiled(function, _nrt=False)


def inlined(function: F) -> F:
    """As `called`, for the pieces of an inner loop, whose vectors must stay in registers."""
    return cast(F, numba.njit(function, forceinline=True, **_INNER))


def called(function: F) -> F:
    """For what only compiled functions call. With no entry from Python, it compiles in half the time.

    It counts no references, which would take an atomic operation for each array in each call. So it can neither make
    an array nor return one.
    """
    return cast(F, numba.njit(function, **_INNER))
