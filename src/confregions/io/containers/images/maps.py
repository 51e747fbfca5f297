"""One sample of an image file: a volume, or a value at each vertex. Its data are read only on request."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from ....arrays import Array, Bools, Floats
from ....data.space import Space
from ....errors import InputError
from ...paths import reading_as


@dataclass(frozen=True, eq=False)
class Map(ABC):
    origin: Path | str  # the file, or what to call an image that has none
    image: Any
    index: int | None  # in an image that holds several

    noun: ClassVar[str]  # of one coordinate
    is_compact: ClassVar[bool] = False  # results hold the mask's coordinates only

    def __str__(self) -> str:
        return str(self.origin) if self.index is None else f"{self.origin}, {self.kind} {self.index + 1}"

    @property
    def kind(self) -> str:
        return "map"

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]: ...

    @abstractmethod
    def stored(self) -> Array:
        """The values, in `shape`."""

    @abstractmethod
    def difference(self, model: Any) -> str | None:
        """How it lies otherwise than a `model` of the same class and shape, if it does."""

    @abstractmethod
    def space(self, mask: Bools, mesh: Any) -> Space: ...

    @property
    def step(self) -> float:
        """The gap between the values that an integer image can hold; 0 for floats."""
        return 0.0

    @property
    def fits_float32(self) -> bool:
        return False

    @property
    def template(self) -> str | None:
        """The standard space, or the hemisphere, that it says it is in."""
        return None

    @property
    def is_turned(self) -> bool:
        return False

    def turned_like(self, model: Map) -> Self:
        """The same values, stored as the `model` stores its own."""
        return self

    def read(self) -> Floats:
        with reading_as(self.origin, "an image"):
            return np.asarray(self.stored(), dtype=np.float64)

    def foreground(self, data: Floats) -> Bools:
        """Where the data are not NaN or zero background."""
        return np.abs(data) > self.step / 2


def check_alike(maps: Sequence[Map]) -> None:
    """Refuse an image that lies otherwise than most."""
    images = [own for own in maps if not own.index]
    model = max(images[:5], key=lambda one: sum(_difference(other, one) is None for other in images))
    for own in images:
        if difference := _difference(own, model):
            raise InputError(f"{own.origin} {difference}. Resample the images and the mask to one grid or mesh.")
    templates = {own.template: own.origin for own in reversed(images) if own.template}
    if len(templates) > 1:
        places = " and ".join(f"{origin} is in {name}" for name, origin in templates.items())
        raise InputError(f"Going by their headers or names, {places}. The images and the mask must all be in one.")


def _difference(own: Map, model: Map) -> str | None:
    if type(own) is not type(model):
        return f"has a value at each {own.noun}, but {model.origin} at each {model.noun}"
    if own.shape != model.shape:
        return f"has shape {own.shape}, but {model.origin} has {model.shape}"
    return own.difference(model)
