"""Error bars that hold for all coordinates at once, at your sample size."""

from typing import Any

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so that `--help` answers at once.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    return _load(name)
