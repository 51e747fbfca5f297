"""Families of thresholds for the sorted p-values (Blanchard, Neuvial and Roquain 2020)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...arguments import one_of, whole_number
from ...arrays import Floats
from ...errors import InputError

_SHAPES: dict[str, Callable[[Floats], Floats]] = {
    # The sorted p-values of smooth noise cross a linear template at small k, so its later thresholds are needlessly
    # strict. This template starts flatter.
    "elbow": lambda k: np.maximum(k / 4, k - 6),
    "linear": lambda k: k,
    "shifted": lambda k: np.maximum(k - 27, 0.0),
}
LARGEST_P = 0.5  # no p-value from here up counts as a discovery, so that none with the wrong sign does


@dataclass(frozen=True, eq=False)
class Template:
    """The k-th threshold is λ · shape[k − 1]. It must not depend on the data's signs or labels."""

    name: str
    shape: Floats

    @classmethod
    def of(cls, name: str, k_max: int | None, size: int) -> "Template":
        """For `size` coordinates. By default k runs to 2% of them, and to at least 1,000 and at most 5,000."""
        k_max = min(size, int(np.clip(size // 50, 1000, 5000)) if k_max is None else whole_number(k_max, "k_max"))
        shape = _SHAPES[one_of(name, "template", _SHAPES)](np.arange(1.0, k_max + 1)) / size
        if not shape.any():
            raise InputError(
                f'`template="{name}"` is zero up to k = {k_max}, so it would find nothing. Use the default template.'
            )
        return cls(name, shape)

    @property
    def description(self) -> str:
        return f"{self.name} template up to k = {len(self.shape):,}"

    @property
    def largest_scale(self) -> float:
        """From this λ on, the thresholds grow no more."""
        return LARGEST_P / float(self.shape[self.shape > 0][0])

    def thresholds(self, scale: float) -> Floats:
        return np.minimum(scale * self.shape, LARGEST_P)
