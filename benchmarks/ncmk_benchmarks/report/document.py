"""A report's contents, apart from any format. Every string here is plain text."""

from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import pandas as pd

from ncmk_models.cli.output import plain


def text(value: Any) -> str:
    """Return a cell as people read it: three significant digits, and a dash for nothing."""
    if pd.isna(value) is True:
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"
    return plain(value)


def _column(values: pd.Series) -> list[str]:
    """Return a column's cells. If some are rounded, all keep their zeros: 5.80 above 8.01."""
    if values.dtype.kind == "f" and any(x % 1 and float(f"{x:.3g}") != x for x in values.dropna()):
        return [f"{x:#.3g}" if 0 < abs(x) < 99.95 else text(x) for x in values]
    return list(map(text, values))


def count(number: int, noun: str) -> str:
    """Return "1 problem" or "2 problems"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


@dataclass
class Table:
    """`name` is ours and names the files. A `folded` table starts closed on the page."""

    name: str
    title: str
    note: str
    frame: pd.DataFrame
    folded: bool = False

    @property
    def header(self) -> list[str]:
        return [plain(column) for column in self.frame.columns]

    @property
    def cells(self) -> list[list[str]]:
        return [list(row) for row in zip(*(_column(c) for _, c in self.frame.items()), strict=True)]

    @property
    def numeric(self) -> list[bool]:
        return [all(isinstance(x, Real) for x in c.dropna()) for _, c in self.frame.items()]


@dataclass
class Panel:
    """One pair of axes. `points` has the columns solver, x and y."""

    x_label: str
    y_label: str
    points: pd.DataFrame


@dataclass
class Chart:
    """Panels that share a legend. `kind` is "steps", "lines" or "dots"."""

    name: str
    title: str
    note: str
    kind: str
    panels: list[Panel]


@dataclass
class Section:
    """`findings` go to the top of the report. The terminal shows a `main` section's tables."""

    title: str
    findings: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    logs: list[tuple[str, str]] = field(default_factory=list)
    main: bool = False


@dataclass
class Report:
    """`solvers` fixes each label's colour and marker across the figures."""

    title: str
    subtitle: str
    sections: list[Section]
    solvers: list[str]

    @property
    def findings(self) -> list[str]:
        return [finding for section in self.sections for finding in section.findings]
