"""The commands and their options."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ncmk_solvers.errors import NCMKError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

File = Annotated[
    Path | None,
    typer.Argument(help="A CSV file with the label last. By default, bundled breast cancer data."),
]
Margin = Annotated[str, typer.Option(help="hard, l1 or l2.")]
Cost = Annotated[float, typer.Option("--C", "-C", help="The cost of a margin error.")]
Order = Annotated[int, typer.Option(help="1 is linear MKL; 2 adds products of two kernels.")]
Rows = Annotated[int | None, typer.Option(min=2, help="Use a seeded sample of this many rows.")]
Tol = Annotated[float, typer.Option(help="The certified relative gap that counts as optimal.")]
TimeLimit = Annotated[float | None, typer.Option(help="Seconds for each solve.")]


@app.callback()
def _root() -> None:
    """SVMs that learn their kernel, with a certificate for every answer."""


@app.command()
def solve(
    file: File = None,
    solver: Annotated[
        list[str] | None,
        typer.Option("--solver", "-s", help="Repeat it, or separate names with commas."),
    ] = None,
    margin: Margin = "l1",
    C: Cost = 1.0,
    order: Order = 2,
    rows: Rows = None,
    form: Annotated[str, typer.Option(help="What a conic back end is given: lmi or socp.")] = "lmi",
    tol: Tol = 1e-6,
    time_limit: TimeLimit = None,
) -> None:
    """Solve the paper's model on several back ends, and compare the answers."""
    from .compare import compare, paper_model

    model = paper_model(file, margin, C, order, rows)
    names = [name.strip() for given in solver or () for name in given.split(",")]
    raise typer.Exit(0 if compare(model, names, form=form, tol=tol, time_limit=time_limit) else 3)


@app.command()
def export(
    out: Annotated[Path, typer.Option("--out", "-o", help="The SDPA file to write: OUT.dat-s.")],
    file: File = None,
    margin: Margin = "l1",
    C: Cost = 1.0,
    order: Order = 2,
    rows: Rows = None,
) -> None:
    """Write the paper's model as an SDPA sparse file, for solvers outside Python."""
    from .compare import paper_model
    from .export import export

    export(paper_model(file, margin, C, order, rows), out)


@app.command()
def solvers() -> None:
    """List the back ends: which are ready, what each solves, and how to install the rest."""
    from .listing import list_solvers

    list_solvers()


def main() -> None:
    """Run the command, and turn our errors into one line."""
    try:
        app()
    except (NCMKError, OSError) as error:
        sys.exit(f"error: {error}")
