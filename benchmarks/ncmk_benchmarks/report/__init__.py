"""Reports on a run: one page, its tables and figures as files, and a summary for the terminal."""

import os
from pathlib import Path

from ncmk_solvers.errors import BackendUnavailable


def write_report(
    directory: str | os.PathLike[str], compare: str | os.PathLike[str] | None = None
) -> Path:
    """Write report.html, report.md and report-files/ in `directory`, and return the first.

    `compare` is the folder of another run, which is set beside this one on shared problems.
    """
    from .contents import assemble

    try:
        from .publish import publish
    except ModuleNotFoundError as error:
        remedy = "Install the bench extra: pip install -e '.[bench]'."
        raise BackendUnavailable(f"Reports need {error.name}. {remedy}") from error
    return publish(assemble(Path(directory), Path(compare) if compare else None), Path(directory))


def print_summary(directory: str | os.PathLike[str]) -> None:
    """Print the main tables of the run in `directory`."""
    from .contents import assemble
    from .terminal import show

    show(assemble(Path(directory)))
