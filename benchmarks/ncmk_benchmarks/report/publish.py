"""Writing a report's files."""

import re
from collections import Counter
from pathlib import Path

import jinja2

from ncmk_solvers.files import atomic_write

from . import formats
from .document import Chart, Report, Table
from .figures import render
from .latex import latex

_FOLDER = "report-files"
_OURS = re.compile(r"[a-z]+-\d+\.(csv|tex|pdf|png)")


def _write(path: Path, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)


def publish(report: Report, directory: Path) -> Path:
    """Write every format, remove the tables and figures of earlier reports, and return the page."""
    tables = [table for section in report.sections for table in section.tables]
    charts = [chart for section in report.sections for chart in section.charts]
    items: list[Table | Chart] = [*tables, *charts]
    seen: Counter[str] = Counter()
    for item in items:
        seen[item.name] += 1
        item.name += f"-{seen[item.name]}"

    files, drawings = {}, {}
    for table in tables:
        files[f"{table.name}.csv"] = formats.csv(table).encode()
        files[f"{table.name}.tex"] = latex(table).encode()
    for chart in charts:
        images = render(chart, report.solvers)
        svg = images.pop("svg").decode()
        drawings[chart.name] = svg[svg.index("<svg") :]
        files |= {f"{chart.name}.{kind}": image for kind, image in images.items()}
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = pages.get_template("template.html").render(report=report, drawings=drawings)

    folder = directory / _FOLDER
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        _write(folder / name, content)
    _write(directory / "report.md", formats.markdown(report, _FOLDER).encode())
    _write(directory / "report.html", page.encode())
    for path in folder.iterdir():
        if _OURS.fullmatch(path.name) and path.name not in files:
            path.unlink()
    return directory / "report.html"
