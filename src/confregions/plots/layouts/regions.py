"""Groups of coordinates that were found together, each with its peak."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Regions:
    members: Ints  # region by region, and the strongest of each first
    starts: Ints  # where each region begins in `members`

    @classmethod
    def numbered(cls, members: Ints, numbers: Ints, strength: Floats) -> Regions:
        """In the order of their `numbers`, of which each member has one."""
        order = np.lexsort((-strength[members], numbers))
        return cls(members[order], np.unique(numbers[order], return_index=True)[1])

    @classmethod
    def strongest_first(cls, members: Ints, parts: Ints, strength: Floats) -> Regions:
        order = np.argsort(-strength[members], kind="stable")
        _, first, inverse = np.unique(parts[order], return_index=True, return_inverse=True)
        return cls.numbered(members[order], first[inverse], strength)

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def peaks(self) -> Ints:
        return self.members[self.starts]

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts, append=len(self.members))

    @property
    def owners(self) -> Ints:
        """The region of each member, from 0."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def head(self, count: int) -> Regions:
        return self if count >= len(self) else Regions(self.members[: self.starts[count]], self.starts[:count])

    def ends(self, values: Ints) -> tuple[Ints, Ints]:
        """The least and the greatest in each region, of one value per member."""
        return np.minimum.reduceat(values, self.starts), np.maximum.reduceat(values, self.starts)
