"""What the engine needs from a design: the effect's direction, the residual space and the resamples."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..errors import InputError
from ..resampling.scheme import ResamplingScheme
from .units import Units

if TYPE_CHECKING:
    from .rows import Rows

SYMMETRIC = "the {units} are independent and symmetrically distributed about the true mean"
LINEAR = "the means follow the linear model, and "
GAUSSIAN = "the {units} have i.i.d. Gaussian errors"
_ROTATED_GAPS = " The test is approximate because no rotation keeps every coordinate's missing cells in place."


def difference(first: str, second: str) -> str:
    return f"mean difference ({first} minus {second})"


class Design(ABC):
    @abstractmethod
    def model(self, rows: Rows) -> Model:
        """The model for data with these rows."""

    def members(self) -> Mapping[str, Design]:
        """If it asks several questions: a design for each, by name."""
        return {}


@dataclass(frozen=True, eq=False)
class Model:
    units: Units  # the n independent units, made from the rows of the data
    contrast: Floats  # the estimate is contrast @ y
    nuisance: Floats  # orthonormal rows, orthogonal to the contrast
    scheme: ResamplingScheme
    effect: str  # in words, such as "mean" or "coefficient of age"
    description: str  # of the units, such as "15 pairs"
    assumption: str
    noun: str = "samples"  # what the units are
    equal_var: bool = True
    two_groups: bool = False
    gaussian: bool = False  # as the user declared
    is_weighted: bool = False  # by first-level variances, so that a band's estimate differs from a test's
    skips_cells: bool = False  # a column with missing cells uses its others
    skips_rows: bool = False  # so does an average of rows
    facts: dict[str, str] = field(default_factory=dict)  # further lines for the summary
    # An F test has more directions. They are orthonormal, and the estimate is the root mean square of the effect.
    others: Floats | None = None
    contrasts: Mapping[str, Callable[[], Model]] = field(default_factory=dict)  # what its band is about, by name
    sides: Mapping[str, Ints] = field(default_factory=dict)  # if labels are compared: the data's rows that have each
    # For figures, where there are no `sides`: the rows that have each combination of the term's labels, or the names
    # of the two conditions whose differences the rows are.
    cells: Mapping[str, Ints] = field(default_factory=dict)
    subtracted: tuple[str, ...] = ()
    groups: Ints | None = None  # the units, numbered by their values of the tested term
    layers: int = 1  # units per subject, stacked; see resampling/layers.py
    blocks: tuple[Ints, ...] = ()  # of subjects, if resamples keep within blocks or strata
    swaps: tuple[Ints, ...] = ()  # of whole blocks, if those are exchanged too; see resampling/nested.py
    has_unfitted_blocks: bool = False  # only the resampling allows for their effects
    approximation: str = ""  # why the tests are not exact under `assumption`, if they aren't
    rotation: tuple[ResamplingScheme, str] | None = None  # a scheme and its assumption, if the band needs its own

    def __post_init__(self) -> None:
        if self.df < 1:
            raise InputError(
                f"{self.description} can't show both the effect and the noise around it: "
                f"this design needs at least {len(self.basis) // self.layers + 1} samples."
            )
        fitted = (self.leverage > 1 - 1e-9) & (self.share_of_effect > 1e-18)
        if not self.equal_var and fitted.any():
            raise InputError(
                f"The design fits sample {self.units.name(int(fitted.argmax()))} exactly (its leverage is 1), "
                "so its variance can't be estimated. Leave it out, merge its group with another, "
                "or assume equal variances with `equal_var=True`."
            )

    @property
    def n(self) -> int:
        return len(self.contrast)

    @property
    def df(self) -> int:
        return self.n - len(self.basis)

    @property
    def n_samples(self) -> int:
        return self.n // self.layers

    @property
    def rank(self) -> int:
        """The number of tested directions. Above 1, the statistic is F."""
        return 1 if self.others is None else 1 + len(self.others)

    @property
    def letter(self) -> str:
        return "t" if self.rank == 1 else "F"

    @property
    def for_band(self) -> Model:
        if self.rotation is None:
            return self
        return replace(self, scheme=self.rotation[0], assumption=self.rotation[1], rotation=None)

    def omitting(self, has_gaps: bool) -> Model:
        """The model for `nan_policy="omit"`."""
        inexact = has_gaps and self.gaussian and not self.approximation
        approximation = _ROTATED_GAPS if inexact else self.approximation
        return replace(self, skips_cells=has_gaps, skips_rows=True, approximation=approximation)

    @property
    def exactness(self) -> str:
        return "approximately," if self.approximation else "at this sample size"

    @property
    def refits_columns(self) -> bool:
        """Whether missing cells give each column a least-squares problem of its own."""
        return self.skips_cells and not self.scheme.flips_rows

    @property
    def is_welch(self) -> bool:
        """Whether the textbook statistic is Welch's t."""
        return self.two_groups and not self.equal_var

    @cached_property
    def contrast_length(self) -> float:
        return float(np.linalg.norm(self.contrast))

    @cached_property
    def basis(self) -> Floats:
        """Orthonormal rows that span the model; the first is g, and the first `rank` are tested."""
        others = [] if self.others is None else [self.others]
        return np.vstack([self.contrast / self.contrast_length, *others, self.nuisance])

    @property
    def identity(self) -> Array:
        """The resample that leaves the data as they are, as a row of the scheme."""
        if groups := self.scheme.relabelling():
            return np.where(groups.in_group, 1, -1).astype(np.int8)
        if self.scheme.gives_signs:
            return np.ones(self.n, np.int8)
        return self.basis[: self.scheme.width].ravel() / self.scheme.scale

    @cached_property
    def leverage(self) -> Floats:
        """Just below 1 for a row that other terms fit exactly, which counts for nothing."""
        return np.asarray(np.einsum("ri,ri->i", self.basis, self.basis).clip(max=1 - 1e-10))

    @cached_property
    def share_of_effect(self) -> Floats:
        """The part of each unit's leverage that the tested directions have."""
        return np.asarray(np.square(self.basis[: self.rank]).sum(axis=0))

    @cached_property
    def subject_cells(self) -> tuple[Ints, ...]:
        """The sets of subjects that the design can't tell apart, such as a group within a stratum."""
        basis = self.basis[:: self.layers, : self.n_samples]
        key = np.round(np.sqrt(np.arange(2, len(basis) + 2) * np.pi) @ basis, 10)
        order = np.argsort(key, kind="stable")
        return tuple(sorted(np.split(order, np.flatnonzero(np.diff(key[order])) + 1), key=lambda rows: rows[0]))

    @property
    def compares_groups(self) -> bool:
        """Whether the term is a factor of three or more groups, or an F test's, and each group has a spread."""
        sizes = np.zeros(1) if self.groups is None else np.bincount(self.groups)
        return bool(len(sizes) > 1 and sizes.min() >= 2 * self.layers)

    @cached_property
    def parts(self) -> Bools:
        """The sets of units that each get a variance of their own: the groups, or else the two sides of a t."""
        groups: Array
        if self.groups is not None and self.compares_groups:
            groups = self.groups
        elif self.rank == 1:
            groups = self.contrast <= 0
        else:  # a quantity: go by how much the units count
            shares = np.round(self.share_of_effect, 10)
            groups = np.searchsorted(np.quantile(shares, [0.5, 0.75]), shares)
        return np.asarray(groups == np.unique(groups)[:, None])

    @cached_property
    def ignores_constants(self) -> bool:
        """Whether an offset leaves the effect as it is."""
        return bool(np.abs(self.basis[: self.rank].sum(axis=1)).max() < 1e-10)

    @property
    def compares_rows(self) -> bool:
        """Whether the effect is a change between rows of the data, and not their level."""
        return self.ignores_constants or self.units.are_contrasts

    @cached_property
    def spans_constants(self) -> bool:
        return bool(np.abs(1 - self.basis.sum(axis=1) @ self.basis).max() < 1e-10)

    @cached_property
    def effect_of_constant(self) -> float:
        """The estimate for a column of ones. As a rule 0 or 1, and then exactly, since it multiplies any offset."""
        total = float(self.contrast.sum())
        return round(total) if abs(total - round(total)) < 1e-10 * np.abs(self.contrast).sum() else total


def membership(sets: Sequence[Ints]) -> Ints:
    """Each unit's number of the set that it is in."""
    numbers = np.empty(sum(map(len, sets)), np.intp)
    for number, rows in enumerate(sets):
        numbers[rows] = number
    return numbers
