"""The main tables and the findings, for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table

from .document import Report


def show(report: Report) -> None:
    """Print the report's summary. Nothing in it is read as markup."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, 120)
    for table in (t for section in report.sections if section.main for t in section.tables):
        grid = Table(box=box.SIMPLE_HEAD, pad_edge=False)
        for name, numeric in zip(table.header, table.numeric, strict=True):
            grid.add_column(name, justify="right" if numeric else "left", overflow="fold")
        for cells in table.cells:
            grid.add_row(*cells)
        console.print(table.title, style="bold")
        console.print(grid)
        console.print(table.note + "\n", style="dim")
    for finding in report.findings:
        console.print(f"• {finding}")
