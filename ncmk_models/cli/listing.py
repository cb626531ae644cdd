"""`ncmk solvers`: what is installed, what each can solve, and how to get the rest."""

from rich.console import Console
from rich.table import Table

from ncmk_solvers.registry import Backend, BrokenBackend, ConicBackend, list_backends


def list_solvers() -> None:
    """Print a row for each back end."""
    table = Table("solver", "state", "solves", "notes", box=None, pad_edge=False)
    for column in table.columns[:3]:
        column.no_wrap = True
    table.columns[3].overflow = "fold"
    for backend in list_backends():
        table.add_row(backend.name, _state(backend), _solves(backend), _notes(backend))
    Console(markup=False, highlight=False, emoji=False).print(table)


def _state(backend: Backend) -> str:
    if not backend.installed:
        return "broken" if isinstance(backend, BrokenBackend) else "missing"
    return "ready" if backend.licensed() else "unlicensed"


def _solves(backend: Backend) -> str:
    if isinstance(backend, ConicBackend):
        return "lmi, socp, any SDP" if backend.soc else "lmi, any SDP"
    return "" if isinstance(backend, BrokenBackend) else "kernel models"


def _notes(backend: Backend) -> str:
    lines = [backend.summary]
    if isinstance(backend, ConicBackend) and backend.lacks:
        lines.append(f"Lacks {', '.join(backend.lacks)}")
    if not backend.installed and backend.install:
        lines.append(backend.install)
    return "\n".join(lines)
