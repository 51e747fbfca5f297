"""--help in sections, for the commands that have many options."""

import click

# By the names of the parameters. All others are about what to compute.
_SECTIONS = {
    "Start here": "design formula term mask out",
    "What to compute": "",
    "The design": "minus group contrast subject strata blocks equal_var gaussian con fts demean",
    "Reading images, MNE's files and arrays": "mesh background condition minus_condition dataset",
    "Reading tables": (
        "samples_in id_column no_id_column design_id_column match_by sheet header_row no_header footer_rows drop keep "
        "hidden decimal separator encoding"
    ),
    "Running": "resamples seed workers scheduler plot force help",
}


class SectionedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {param.name: param.get_help_record(ctx) for param in self.get_params(ctx)}
        placed = " ".join(_SECTIONS.values()).split()
        others = [name for name in records if name not in placed]
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([record for name in names.split() or others if (record := records[name])])
