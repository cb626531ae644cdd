"""The `ncmk-bench` command. Heavy libraries are imported inside the commands."""

import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from ncmk_models.cli.output import plain, run_command

from .shipped import SUITES

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def _root() -> None:
    """Benchmark solvers, with every answer verified and every limit enforced."""


@app.command("run")
def run_suite(
    suite: Annotated[str, typer.Argument(help=f"A TOML file, or one of {', '.join(SUITES)}.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder of results.")],
    data_dir: Annotated[
        Path | None, typer.Option(help="The folder of public sets. By default, NCMK_DATA.")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    only: Annotated[
        str | None, typer.Option(help='Only jobs with this text in "problem: solver".')
    ] = None,
) -> None:
    """Run a suite, or resume it, and report on it."""
    from .runner import run

    run(suite, out, data_dir=data_dir, scheduler=scheduler, only=only)
    report(out)


@app.command()
def report(
    directory: Annotated[Path, typer.Argument(help="The folder of a run.")],
    compare: Annotated[Path | None, typer.Option(help="Another run to set beside it.")] = None,
) -> None:
    """Print a run's table, and write its report."""
    from .report.contents import assemble
    from .report.terminal import show

    contents = assemble(directory, compare)
    show(contents)
    if find_spec("matplotlib") and find_spec("jinja2"):
        from .report.publish import publish

        print(f"Report: {plain(publish(contents, directory))}")
    else:
        print(f'For the report: pip install "ncmk[bench]"; ncmk-bench report {plain(directory)}')


def run(arguments: Sequence[str]) -> int:
    return run_command(app, "ncmk-bench", arguments)


def main() -> None:
    sys.exit(run(sys.argv[1:]))
