"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ncmk_solvers.errors import InvalidInput

if TYPE_CHECKING:
    from ..data import Reading


class Task(StrEnum):
    AUTO = "auto"
    CLASSIFICATION = "classification"
    REGRESSION = "regression"
    ONE_CLASS = "one-class"


_FORMATS = "CSV, TSV, spaced columns, LIBSVM or ARFF, plain or .gz."
File = Annotated[Path, typer.Argument(help=_FORMATS)]
OptionalFile = Annotated[
    Path | None, typer.Argument(help=f"{_FORMATS} By default, bundled breast cancer data.")
]
Margin = Annotated[str, typer.Option(help="hard, l1 or l2.")]
Cost = Annotated[float, typer.Option("--C", "-C", help="The cost of a margin error.")]
Order = Annotated[int, typer.Option(help="1 is linear MKL; 2 adds products of two kernels.")]
Rows = Annotated[int | None, typer.Option(min=2, help="Use a seeded sample of this many rows.")]
Tol = Annotated[float, typer.Option(help="The certified relative gap that counts as optimal.")]
TimeLimit = Annotated[float | None, typer.Option(help="Seconds for each solve.")]
Positive = Annotated[str | None, typer.Option(help="The class to separate from all the others.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

Label = Annotated[
    str | None, typer.Option(help="A name, or a number from 1. By default, the last.")
]
Drop = Annotated[list[str] | None, typer.Option(help="A column to leave out. Repeat it for more.")]
Categorical = Annotated[
    list[str] | None, typer.Option(help="A column to read as text. Repeatable.")
]
Missing = Annotated[
    list[str] | None, typer.Option(help="Another mark of a missing value. Repeatable.")
]
Encoding = Annotated[str, typer.Option(help="The text encoding, such as cp1252 or utf-16.")]
Separator = Annotated[str | None, typer.Option(help="One character, tab or space.")]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark: . or ,")]
Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="Whether the first row names the columns."),
]
Skip = Annotated[int, typer.Option(help="Lines to skip above the table.", min=0)]
KeepCase = Annotated[bool, typer.Option("--keep-case", help="Tell Yes from yes in cells.")]


def reading_options(
    encoding: str,
    separator: str | None,
    decimal: str | None,
    header: bool | None,
    skip: int,
    missing: list[str] | None,
    keep_case: bool = False,
) -> "Reading":
    from ..data import Reading

    if separator is not None:
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator, separator)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
            raise InvalidInput("--separator must be one ASCII character such as ;, tab or space.")
    if decimal not in (None, ".", ","):
        raise InvalidInput("--decimal must be a point or a comma.")
    return Reading(encoding, separator, decimal, header, skip, missing or (), keep_case)


def split_names(given: list[str] | None) -> list[str]:
    """Return the names of an option that is repeated, or lists them with commas."""
    return [name.strip() for names in given or () for name in names.split(",")]
