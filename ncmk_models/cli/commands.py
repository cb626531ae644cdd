"""The commands and their options."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from . import options as o
from .output import require_output, run_command

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def _root() -> None:
    """SVMs that learn their kernel, with a certificate for every answer."""


@app.command()
def fit(
    file: o.File,
    out: Annotated[Path, typer.Option("--out", "-o", help="The model file to write.")],
    task: Annotated[o.Task, typer.Option(help="By default, told from the labels.")] = o.Task.AUTO,
    cv: Annotated[int | None, typer.Option(min=2, help="Also score on this many folds.")] = None,
    kernel: Annotated[
        list[str] | None,
        typer.Option("--kernel", "-k", help="poly, gaussian, linear or laplacian. Repeatable."),
    ] = None,
    sequence: Annotated[
        list[str] | None,
        typer.Option(help="A column of strings, such as DNA, for string kernels. Repeatable."),
    ] = None,
    order: o.Order = 2,
    C: Annotated[float | None, typer.Option("--C", "-C", help="The cost of an error.")] = None,
    margin: Annotated[str | None, typer.Option(help="Classification: hard, l1 or l2.")] = None,
    balanced: Annotated[
        bool, typer.Option("--balanced", help="Classification: weigh all classes alike.")
    ] = False,
    probability: Annotated[
        bool, typer.Option("--probability", help="Classification: calibrate probabilities.")
    ] = False,
    epsilon: Annotated[float | None, typer.Option(help="Regression: the tube's width.")] = None,
    nu: Annotated[float | None, typer.Option(help="One-class: the share of outliers.")] = None,
    solver: Annotated[str, typer.Option("--solver", "-s", help="See `ncmk solvers`.")] = "auto",
    tol: o.Tol = 1e-3,
    time_limit: o.TimeLimit = None,
    json: o.Json = False,
    label: o.Label = None,
    drop: o.Drop = None,
    categorical: o.Categorical = None,
    encoding: o.Encoding = "utf-8-sig",
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
    skip: o.Skip = 0,
    missing: o.Missing = None,
    keep_case: o.KeepCase = False,
) -> None:
    """Learn a model from a data file, and save it."""
    require_output(out, file)
    from ..data import read_dataset
    from .fit import fit

    reading = o.reading_options(encoding, separator, decimal, header, skip, missing, keep_case)
    labelled = task is not o.Task.ONE_CLASS
    data = read_dataset(
        file, label, drop or (), categorical or (), reading, labelled, sequence or ()
    )
    parameters = {
        "order": order,
        "C": C,
        "margin": margin,
        "class_weight": "balanced" if balanced else None,
        "probability": probability or None,
        "epsilon": epsilon,
        "nu": nu,
        "solver": solver,
        "tol": tol,
        "time_limit": time_limit,
    }
    fit(data, out, task, o.split_names(kernel), parameters, cv, json)


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="A file from `ncmk fit` or `save_model`.")],
    file: o.File,
    json: o.Json = False,
    encoding: o.Encoding = "utf-8-sig",
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
    skip: o.Skip = 0,
    missing: o.Missing = None,
) -> None:
    """Print a prediction for each row of a data file."""
    from .predict import predict

    reading = o.reading_options(encoding, separator, decimal, header, skip, missing)
    predict(model, file, reading, json)


@app.command()
def solve(
    file: o.OptionalFile = None,
    solver: Annotated[
        list[str] | None,
        typer.Option("--solver", "-s", help="Repeat it, or separate names with commas."),
    ] = None,
    margin: o.Margin = "l1",
    C: o.Cost = 1.0,
    order: o.Order = 2,
    rows: o.Rows = None,
    positive: o.Positive = None,
    form: Annotated[str, typer.Option(help="What a conic back end is given: lmi or socp.")] = "lmi",
    tol: o.Tol = 1e-6,
    time_limit: o.TimeLimit = None,
    json: o.Json = False,
    label: o.Label = None,
    drop: o.Drop = None,
    categorical: o.Categorical = None,
    encoding: o.Encoding = "utf-8-sig",
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
    skip: o.Skip = 0,
    missing: o.Missing = None,
    keep_case: o.KeepCase = False,
) -> None:
    """Solve the paper's model on several back ends, and compare the answers."""
    from ..data import read_dataset
    from .compare import compare
    from .paper import paper_model

    reading = o.reading_options(encoding, separator, decimal, header, skip, missing, keep_case)
    data = read_dataset(file, label, drop or (), categorical or (), reading) if file else None
    model = paper_model(data, positive, margin, C, order, rows)
    optimal = compare(model, o.split_names(solver), json, form=form, tol=tol, time_limit=time_limit)
    raise typer.Exit(0 if optimal else 3)


@app.command()
def export(
    out: Annotated[Path, typer.Option("--out", "-o", help="The SDPA file to write: OUT.dat-s.")],
    file: o.OptionalFile = None,
    margin: o.Margin = "l1",
    C: o.Cost = 1.0,
    order: o.Order = 2,
    rows: o.Rows = None,
    positive: o.Positive = None,
    json: o.Json = False,
    label: o.Label = None,
    drop: o.Drop = None,
    categorical: o.Categorical = None,
    encoding: o.Encoding = "utf-8-sig",
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
    skip: o.Skip = 0,
    missing: o.Missing = None,
    keep_case: o.KeepCase = False,
) -> None:
    """Write the paper's model as an SDPA sparse file, for solvers outside Python."""
    require_output(out, file)
    from ..data import read_dataset
    from .export import export
    from .paper import paper_model

    reading = o.reading_options(encoding, separator, decimal, header, skip, missing, keep_case)
    data = read_dataset(file, label, drop or (), categorical or (), reading) if file else None
    export(paper_model(data, positive, margin, C, order, rows), out, json)


@app.command()
def solvers() -> None:
    """List the back ends: which are ready, what each solves, and how to install the rest."""
    from .listing import list_solvers

    list_solvers()


def run(arguments: Sequence[str]) -> int:
    return run_command(app, "ncmk", arguments)


def main() -> None:
    sys.exit(run(sys.argv[1:]))
