"""The `confregions` command. Its modules import the heavy libraries inside their commands, to keep `--help` quick."""

import atexit
import gc
import io
import logging
import shlex
import sys
from typing import Any

import click

from ..errors import InputError, UnusableSamplesError
from ..report.text import printable
from . import band, demo, effect_size, maps, mean_ball, plan, regression_ball, select, signal, test
from .flags import with_flags
from .options import ARGUMENTS, spread_files


class _Program(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows click would expand wildcards itself, in no set order.
        return super().main(*args, windows_expand_args=False, **options)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        ctx.meta[ARGUMENTS] = list(args)
        return super().resolve_command(ctx, spread_files(args))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            command = self.commands[ctx.invoked_subcommand or ""]
            message = with_flags(str(error), command)
            if isinstance(error, UnusableSamplesError) and error.labels:
                problem = with_flags(error.problem, command)
                message = f"{problem} with: --exclude {shlex.join(map(str, dict.fromkeys(error.labels)))}"
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            message = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
        except MemoryError:
            message = "The memory ran out. Allow the run more of it, or analyse fewer coordinates."
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(130)
        raise click.ClickException(printable(message))


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="confregions", message="confregions %(version)s")
def main() -> None:
    """Error bars that hold for all coordinates at once, at your sample size."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a narrow locale must not stop a finished run


for module in (demo, band, test, effect_size, plan, mean_ball, signal, regression_ball, select):
    main.add_command(module.command)
main.add_command(maps.clusters)
main.add_command(maps.discoveries)


def run() -> None:
    """The program's entry. Imports make many objects and no garbage, so the collector runs seldom, and not at exit."""
    progress = logging.getLogger("confregions")
    progress.addHandler(logging.StreamHandler())
    progress.setLevel(logging.INFO)
    gc.set_threshold(200_000, 2, 2)
    atexit.register(gc.freeze)
    main(prog_name="confregions")
