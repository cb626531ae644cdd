"""How cost grows with the size of the problem, and with accuracy."""

import pandas as pd

from .document import Chart, Panel, Section, Table, text
from .metrics import growth_exponent
from .trials import comparable

_MEGABYTE = 1e6
_SMALLEST_ERROR = 1e-16
_TELLING_SIZE = 100
"""Below this N, exponents mostly show fixed costs, and are not quoted as a finding."""
_FIT = (
    "The exponent p in cost ∝ Nᵖ, fitted to the three largest sizes that each solver verified. "
    "Fixed costs make it too low at small N."
)
_MEMORY = "Memory is the peak above the process's size before the solve, shown from 1 MB."


def _points(trials: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    return trials[["solver", x, y]].set_axis(["solver", "x", "y"], axis=1).dropna()


def _exponents(series: pd.DataFrame) -> pd.DataFrame:
    fits = [
        (solver, int(own.index.max()), *own[["charged", "MB"]].apply(growth_exponent).round(2))
        for solver, own in series.set_index("n").groupby("solver")
    ]
    table = pd.DataFrame(fits, columns=["solver", "largest N", "time exponent", "memory exponent"])
    return table.dropna(subset="time exponent").sort_values("time exponent")


def scaling(trials: pd.DataFrame) -> Section:
    """Return time and memory against N for each family of problems that has several sizes."""
    section = Section("Growth with N")
    for where, group in comparable(trials):
        solved = group[group["solved"]].dropna(subset=["variant", "n"])
        for family, part in solved.groupby(["data", "variant", "kernels"], dropna=False):
            if part["n"].nunique() < 2:
                continue
            name = ", ".join(text(word) for word in family if pd.notna(word)) + where
            series = part.groupby(["solver", "n"])[["charged", "memory"]].median().reset_index()
            series["MB"] = series["memory"].where(series["memory"] >= _MEGABYTE) / _MEGABYTE
            panels = [
                Panel("N, training rows", label, _points(series, "n", column))
                for column, label in (("charged", "total time (s)"), ("MB", "added memory (MB)"))
                if series[column].notna().any()
            ]
            note = f"Verified answers only. {_MEMORY}"
            section.charts.append(
                Chart("scaling", f"Cost against N: {name}", note, "lines", panels)
            )
            fits, folded = _exponents(series), bool(section.tables)
            if len(fits):
                shown = fits.dropna(axis=1, how="all")
                section.tables.append(Table("exponents", f"Exponents: {name}", _FIT, shown, folded))
            fits = fits[fits["largest N"] >= _TELLING_SIZE]
            if len(fits) > 1 and not section.findings:
                low, high = (
                    f"N^{fit['time exponent']:.1f} ({text(fit['solver'])})"
                    for fit in (fits.iloc[0], fits.iloc[-1])
                )
                section.findings.append(f"On {name}, time grows from {low} to {high}.")
    return section


def accuracy(trials: pd.DataFrame) -> Section:
    """Return the time and the error of every answer, verified or not."""
    section = Section("Time against accuracy")
    note = (
        "One mark for each problem and tolerance, verified or not; lower left is better. The error "
        "is our certified relative gap, or for an SDP file the largest DIMACS error. "
        f"Errors below {_SMALLEST_ERROR:g} are drawn there."
    )
    for where, group in comparable(trials, ["machine", "threads"]):
        points = _points(group, "seconds", "error")
        if len(points):
            points["y"] = points["y"].clip(lower=_SMALLEST_ERROR)
            panels = [Panel("total time (s)", "error reached", points)]
            section.charts.append(Chart("accuracy", section.title + where, note, "dots", panels))
    return section
