"""What a suite may say, and reading one from TOML."""

import math
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError

from ncmk_solvers.errors import InvalidInput

from .shipped import SUITES

MAX_BYTES = 1 << 20

T = TypeVar("T")
Several = Annotated[
    list[T], BeforeValidator(lambda v: v if isinstance(v, list) else [v]), Field(min_length=1)
]
"""A list, or one value that stands for a list of one."""
Text = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00]*$")]
Positive = Annotated[float, Field(gt=0, le=1e9)]
Threads = Annotated[int, Field(ge=1, le=4096)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Solver(_Strict):
    backend: Text
    form: Several[Annotated[str, Field(pattern="^(lmi|socp)$")]] = ["lmi"]
    options: dict[str, JsonValue] = {}
    label: Text | None = None


Solvers = Several[
    Annotated[Solver, BeforeValidator(lambda v: {"backend": v} if isinstance(v, str) else v)]
]


class Models(_Strict):
    """A grid of kernel models."""

    data: Several[Text]
    label: Text | int | None = None
    drop: list[Text | int] = []
    positive: Text | float | None = None
    n: Several[Annotated[int, Field(ge=2)]] | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    kernels: Several[Text] = ["paper"]
    order: Annotated[int, Field(ge=1, le=10)] = 2
    variants: Several[Text] = ["l1"]
    C: Several[Positive] = [1.0]
    solvers: Solvers | None = None

    @property
    def count(self) -> int:
        return math.prod(map(len, (self.data, self.n or "1", self.kernels, self.variants, self.C)))


class Sdpa(_Strict):
    """One SDPA sparse file."""

    file: Text
    reference: float | None = None
    solvers: Solvers | None = None


class Task(_Strict):
    """A function to call with each combination of the grid's values."""

    function: Text
    grid: dict[str, Several[JsonValue]] = {}
    threads: Threads | None = None
    time_limit: Positive | None = None


class Suite(_Strict):
    """A benchmark's declaration. docs/benchmarking.md explains each field."""

    name: Text = "suite"
    title: Text | None = None
    summary: Text | None = None
    solvers: Solvers = [Solver(backend="auto")]
    tol: Several[Annotated[float, Field(gt=0, lt=1)]] = [1e-6]
    repeats: Annotated[int, Field(ge=1)] = 1
    threads: Threads = 1
    time_limit: Positive = 60.0
    warm_up_limit: Positive = 120.0
    memory_gb: Positive = 4.0
    skip_larger: bool = False
    models: list[Models] = []
    sdpa: list[Sdpa] = []
    tasks: list[Task] = []


Source = Suite | Mapping[str, Any] | str | os.PathLike[str]


def load_suite(source: Source) -> tuple[Suite, Path]:
    """Return the suite, and the folder that its relative paths start from."""
    if isinstance(source, Suite | Mapping):
        return _validated(source, "The suite"), Path.cwd()
    path = SUITES.get(source, Path(source)) if isinstance(source, str) else Path(source)
    if not path.is_file():
        raise InvalidInput(f"There is no suite {source}. Give a TOML file or {', '.join(SUITES)}.")
    if path.stat().st_size > MAX_BYTES:
        raise InvalidInput(f"{path} is over 1 MB. Give a suite, not a data file.")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is not TOML in UTF-8: {error}.") from None
    return _validated({"name": path.stem, **table}, str(path)), path.absolute().parent


def _validated(table: Any, where: str) -> Suite:
    try:
        return Suite.model_validate(dict(table))
    except ValidationError as error:
        faults = "; ".join(map(_fault, error.errors()[:10]))
        raise InvalidInput(f"{where}: {faults}. See docs/benchmarking.md.") from None


def _fault(error: Any) -> str:
    """Say where the mistake is, counting from 1."""
    path = "".join(f"[{s + 1}]" if isinstance(s, int) else f".{s}" for s in error["loc"])[1:]
    if error["type"] == "extra_forbidden":
        return f"{path} is not a known key"
    return f"{path}: {error['msg'].lower()}"
