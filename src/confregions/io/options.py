"""What a user can say about their input files. Light to import, since `--help` needs it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from ..designs.names import folded


@dataclass(frozen=True)
class TableOptions:
    """How to read a table. A field that is None is inferred from the file, or an error asks for it."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None  # a line number, from 1
    no_header: bool = False
    footer_rows: int | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    hidden: Literal["keep", "drop"] | None = None
    looked_up: bool = False  # True for a design table, where only the rows and columns that are named get used.
    prefix: str = "--"  # how messages spell these options: the design table has its own set
    takes_design: bool = field(default=True, compare=False)  # whether messages may advise --group and the like

    def keeps(self, name: str) -> bool:
        return folded(name) in map(folded, self.keep)


@dataclass(frozen=True)
class SampleFiles:
    """Where the samples are, and how to read them. Paths may hold wildcards."""

    files: tuple[str | Path, ...]
    minus: tuple[str | Path, ...] = ()
    variances: tuple[str | Path, ...] = ()
    minus_variances: tuple[str | Path, ...] = ()
    exclude: tuple[str, ...] = ()
    where: tuple[str, ...] = ()  # each is COLUMN=VALUE
    mask: str | Path | None = None
    mesh: tuple[str | Path, ...] = ()
    atlas: tuple[str | Path, ...] = ()
    atlas_names: str | Path | None = None
    background: str | Path | None = None
    zeros: str = "auto"
    dataset: str | None = None
    condition: str | None = None
    minus_condition: str | None = None
    samples_in: Literal["rows", "columns"] | None = None
    samples_along: str | None = None
    nodes: str | Path | None = None
    finds_networks: bool = True  # whether an array of symmetric matrices is read by its edges, even without `nodes`
    id_column: str | None = None
    no_id_column: bool = False
    sample: tuple[str, ...] = ()  # these three name the columns of a long table
    key: tuple[str, ...] = ()
    value: tuple[str, ...] = ()
    match_by: Literal["name", "position"] = "name"
    design: str | Path | None = None
    design_matrix: str | Path | None = None  # FSL's, in place of `design`
    design_id_column: str | None = None
    design_columns: tuple[str, ...] = ()  # the groups, subjects and strata; without `design`, they are in the data
    design_formula: str = ""
    subject: str | None = None  # which of `design_columns` holds the subjects
    workers: int | None = None  # the threads that read images
    table_options: TableOptions = field(default_factory=TableOptions)
    design_options: TableOptions = field(default_factory=lambda: TableOptions(prefix="--design-"))

    @property
    def has_design(self) -> bool:
        return bool(self.design_columns or self.design_formula)

    def without_design(self) -> "SampleFiles":
        """To read all the samples, and nothing about them."""
        return replace(self, design=None, design_columns=(), design_formula="", subject=None, exclude=(), where=())

    @property
    def inputs(self) -> list[str | Path]:
        """Everything that is read, and so must never be overwritten."""
        return [
            *self.files,
            *self.minus,
            *self.variances,
            *self.minus_variances,
            *self.mesh,
            *self.atlas,
            *filter(None, (self.mask, self.atlas_names, self.background, self.design, self.nodes)),
        ]
