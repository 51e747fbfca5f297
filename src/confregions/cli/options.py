"""Options that several commands share. The groups about input reach the command as one object each."""

import functools
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeAlias

import click

from ..io.options import SampleFiles, TableOptions

Callback: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Callback], Callback]

ARGUMENTS = "confregions.arguments"  # key in the context's `meta`: the arguments as typed

# Flags that take many files or names, with the number of words before the first.
_LISTS = {"--minus": 1, "--exclude": 1, "--part": 2, "--part-minus": 2}
_LISTS |= {"--variances": 1, "--minus-variances": 1, "--part-variances": 2}
_TABLE: dict[str, dict[str, Any]] = {
    "sheet": {"metavar": "NAME", "help": "The sheet of a spreadsheet."},
    "header-row": {"type": click.IntRange(min=1), "metavar": "LINE", "help": "The line that holds the column names."},
    "no-header": {"is_flag": True, "help": "The table has no column names; they become 1, 2, ..."},
    "footer-rows": {
        "type": click.IntRange(min=0),
        "metavar": "N",
        "help": "Leave out the last N rows, such as totals.",
    },
    "drop": {"multiple": True, "metavar": "COLUMN", "help": "Leave out a column. May be repeated."},
    "keep": {"multiple": True, "metavar": "NAME", "help": "Analyse a column that looks like a summary or a covariate."},
    "hidden": {
        "type": click.Choice(["keep", "drop"]),
        "help": "What to do with a spreadsheet's hidden rows and columns.",
    },
    "decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark, where numbers like 1,234 leave it open."},
    "separator": {"metavar": "CHAR", "help": "What separates the cells: one character, 'tab' or 'space'."},
    "encoding": {"metavar": "NAME", "help": "The text encoding, such as cp1252, if names come out wrong."},
}


def choice_option(*flags: str, among: str, help: str) -> Decorator:
    """An option that takes one of the words `among`, in any case, and by default the first."""
    words = among.split()
    kind = click.Choice(words, case_sensitive=False)
    return click.option(*flags, type=kind, default=words[0], show_default=True, help=help)


level_option = click.option(
    "--level", type=float, default=0.95, show_default=True, help="The confidence level, between 0 and 1."
)
dataset_option = click.option(
    "--dataset", metavar="NAME", help="The array, layer or variable in a file that has several."
)
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, metavar="N", help="Seed of the random draws."
)


def stacked(callback: Callback, *decorators: Decorator) -> Callback:
    for decorator in reversed(decorators):
        callback = decorator(callback)
    return callback


def gathered(name: str, kind: type, *flags: Decorator) -> Decorator:
    """Adds the `flags`, and hands them to the command as `name`: a `kind`, the dataclass that has them as fields."""

    def decorate(callback: Callback) -> Callback:
        @functools.wraps(callback)
        def with_group(**values: Any) -> Any:
            group = kind(**{field.name: values.pop(field.name) for field in fields(kind) if field.name in values})
            return callback(**{name: group}, **values)

        return stacked(with_group, *flags)

    return decorate


def without(*names: str) -> Callable[[click.Command], click.Command]:
    """Takes from a command those of a group's options that it has no use for."""

    def decorate(command: click.Command) -> click.Command:
        command.params = [param for param in command.params if param.name not in names]
        return command

    return decorate


def output_options(callback: Callback) -> Callback:
    """Adds `out: Path | None` and `force: bool`."""
    return stacked(
        callback,
        click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="Write results and a report here."),
        click.option("--force", is_flag=True, help="Replace the results of an earlier run in DIR."),
    )


def _table_flags(prefix: str) -> list[Decorator]:
    # The design table's set is the same again, so --help only mentions it.
    return [click.option(prefix + name, hidden=prefix != "--", **settings) for name, settings in _TABLE.items()]


def _take_table_options(values: dict[str, Any], prefix: str) -> TableOptions:
    given = {name.replace("-", "_"): values.pop((prefix[2:] + name).replace("-", "_")) for name in _TABLE}
    return TableOptions(**given, prefix=prefix)


def table_options(callback: Callback) -> Callback:
    """Adds `table_options: TableOptions`, for `read_table`."""

    @functools.wraps(callback)
    def with_group(**values: Any) -> Any:
        options = _take_table_options(values, "--")
        return callback(table_options=options, **values)

    return stacked(with_group, *_table_flags("--"))


def sample_options(*, design: bool) -> Decorator:
    """Adds `source: SampleFiles`, for `read_samples`: FILE..., how to read them, and a design table if wanted."""
    flags: list[Decorator] = [
        click.argument("files", nargs=-1, metavar="FILE..."),
        click.option("--minus", multiple=True, metavar="FILE...", help="Paired data: subtract these from FILE..."),
        click.option("--exclude", multiple=True, metavar="NAME...", help="Leave out these samples, files or subjects."),
        click.option(
            "--where", multiple=True, metavar="COLUMN=VALUE", help="Keep these samples; != drops. May be repeated."
        ),
        click.option("--mask", metavar="IMAGE", help="Analyse the voxels or vertices where this is not zero."),
        click.option(
            "--mesh", multiple=True, metavar="FILE", help="The surface that the data lie on. May be repeated."
        ),
        click.option(
            "--zeros",
            type=click.Choice(["auto", "missing", "values"], case_sensitive=False),
            default="auto",
            help="What a zero is. By default, images are judged by their other values.",
        ),
        click.option("--background", metavar="IMAGE", help="An anatomical image to draw the slices over."),
        dataset_option,
        click.option("--condition", metavar="NAME", help="The condition to take from each of MNE's files."),
        click.option("--minus-condition", metavar="NAME", help="The condition to subtract from it."),
        click.option(
            "--samples-in", type=click.Choice(["rows", "columns"], case_sensitive=False), help="Where the samples are."
        ),
        click.option("--samples-along", metavar="DIM", help="The dimension of a NetCDF file that holds the samples."),
        click.option("--nodes", metavar="FILE", help="For symmetric matrices: the names of the nodes, one a line."),
        click.option("--id-column", metavar="COLUMN", help="The column that names the rows."),
        click.option("--no-id-column", is_flag=True, help="Every column is a measurement."),
        click.option("--sample", multiple=True, metavar="COLUMN", help="A column that names a row's sample."),
        click.option("--key", multiple=True, metavar="COLUMN", help="One that names its coordinate, such as a time."),
        click.option("--value", multiple=True, metavar="COLUMN", help="One of measurements. Each may be repeated."),
        choice_option("--match-by", among="name position", help="How samples are matched between files."),
        *_table_flags("--"),
    ]
    if design:
        about = "A table with a row for each sample, with its own --design-sheet and so on; or FSL's design.mat."
        flags += [
            click.option("--design", metavar="TABLE", help=about),
            click.option(
                "--variances", multiple=True, metavar="FILE...", help="Weigh subjects by these, such as FSL's varcopes."
            ),
            click.option("--minus-variances", multiple=True, metavar="FILE...", help="Those of the --minus files."),
            click.option("--design-id-column", metavar="COLUMN", help="Its column of sample names."),
            *_table_flags("--design-"),
            click.option("--atlas", multiple=True, metavar="FILE", help="Regions, to name places by. May be repeated."),
            click.option("--atlas-names", metavar="FILE", help="The names of its codes: a table, a list or XML."),
        ]

    def decorate(callback: Callback) -> Callback:
        @functools.wraps(callback)
        def with_group(**values: Any) -> Any:
            values["table_options"] = replace(_take_table_options(values, "--"), takes_design=design)
            if design:
                values["design_options"] = _take_table_options(values, "--design-")
            # The subject belongs to the design, and the workers to the run.
            names = [field.name for field in fields(SampleFiles) if field.name not in ("subject", "workers")]
            given = {name: values.pop(name) for name in names if name in values}
            return callback(source=SampleFiles(**given), **values)

        return stacked(with_group, *flags)

    return decorate


def spread_files(arguments: list[str]) -> list[str]:
    """Repeat --minus, or --part NAME, before each file that follows it. Click would take only the first."""
    spread: list[str] = []
    flag: list[str] = []  # what is to be repeated
    skipped = 0  # arguments that click takes as they stand
    for position, argument in enumerate(arguments):
        if argument == "--":
            return spread + arguments[position:]
        if argument.startswith("-"):
            name, is_joined, value = argument.partition("=")
            words = [name, value] if is_joined else arguments[position : position + 2]
            flag = words[: _LISTS.get(name, 0)]
            skipped = len(flag) - bool(is_joined)
        elif skipped > 0:
            skipped -= 1
        else:
            spread += flag
        spread.append(argument)
    return spread
