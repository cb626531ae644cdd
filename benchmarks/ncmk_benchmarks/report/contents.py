"""What goes into a report, and in which order."""

import importlib
from pathlib import Path

import pandas as pd

from ncmk_solvers.errors import InvalidInput

from .. import studies
from ..shipped import STUDIES
from ..store import FIELDS, RESULTS, Row, current_keys, read_rows
from .checks import agreement, failures, false_claims, not_run
from .comparison import comparison
from .document import Report, Section, Table, count, text
from .ranking import every_time, fastest_first, ranking
from .trends import accuracy, scaling
from .trials import merge_repeats


def _read(directory: Path) -> tuple[list[Row], list[Row]]:
    """Return all the rows, and those that are solves."""
    if not (rows := read_rows(directory)):
        raise InvalidInput(f"{directory} holds no results. Run a suite there first.")
    for row in rows:
        if lacking := [name for name in FIELDS if name not in row]:
            raise InvalidInput(
                f"The row with key {row['key']} in {directory / RESULTS} lacks {lacking[0]!r}. "
                "Delete its line, and run the suite again."
            )
    return rows, [row for row in rows if row["kind"] == "solve"]


def _progress(directory: Path, finished: int) -> Section:
    section = Section("Progress")
    if (total := len(current_keys(directory))) > finished:
        section.findings.append(
            f"This run is incomplete: {finished} of the suite's {total} jobs have a row."
        )
    return section


def _study(rows: list[Row]) -> Section:
    """Return the tasks' tables. A results file can name only a study that we ship."""
    section = Section("Results", main=True)
    done = [row for row in rows if row["status"] == "done"]
    batches: dict[tuple[str, str | None], list[Row]] = {}
    for row in done:
        batches.setdefault((row["machine"]["id"], row["summary"]), []).append(row)
    several = len({machine for machine, _ in batches}) > 1
    for (machine, name), batch in batches.items():
        module = importlib.import_module(f"{studies.__name__}.{name}") if name in STUDIES else None
        where = f" on machine {text(machine)}" if several else ""
        for title, note, frame in getattr(module, "tables", _measurements)(batch):
            section.tables.append(Table("study", text(title) + where, note, frame))
    if done:
        tasks = sum(row["kind"] == "task" for row in rows)
        section.findings.append(f"{len(done)} of {count(tasks, 'task')} finished.")
    return section


def _measurements(rows: list[Row]) -> list[tuple[str, str, pd.DataFrame]]:
    calls: dict[str, list[Row]] = {}
    for row in rows:
        calls.setdefault(row["solver"], []).append(row["arguments"] | row["measurements"])
    return [(function, "", pd.DataFrame(figures)) for function, figures in calls.items()]


def _setting(rows: list[Row]) -> Section:
    section = Section("Machine and versions")
    machines = pd.DataFrame({row["machine"]["id"]: row["machine"] for row in rows}.values())
    machines["memory"] = [f"{size / 2**30:.1f} GiB" for size in machines["memory"]]
    limits = pd.DataFrame(
        [(r["threads"], float(r["time_limit"]), r["memory_limit"] / 1e9) for r in rows],
        columns=["threads", "time limit (s)", "memory limit (GB)"],
    )
    used = {(name, str(version)) for row in rows for name, version in row["versions"].items()}
    packages = pd.DataFrame(sorted(used), columns=["package", "version"])
    section.tables = [
        Table("machines", "Machines", "", machines),
        Table("limits", "Limits", "", limits.value_counts().reset_index(name="runs")),
        Table("versions", "Versions", "", packages, folded=True),
    ]
    if len(machines) > 1:
        section.findings.append(
            f"The rows come from {len(machines)} unlike machines, whose times are kept apart."
        )
    return section


def assemble(directory: Path, compare: Path | None = None) -> Report:
    """Return the report on the run in `directory`, without the sections that have nothing."""
    rows, solves = _read(directory)
    trials = merge_repeats(solves)
    sections = [_progress(directory, len(rows)), _study(rows), ranking(trials)]
    if compare is not None:
        sections.append(
            comparison(trials, merge_repeats(_read(compare)[1]), compare.resolve().name)
        )
    sections += [scaling(trials), accuracy(trials), agreement(solves), false_claims(solves)]
    sections += [failures(rows), not_run(rows), every_time(trials), _setting(rows)]
    for section in sections:
        section.tables = [table for table in section.tables if not table.frame.empty]
    last = max(rows, key=lambda row: row["finished"])
    problems = len({row["fingerprint"] for row in solves})
    extent = count(len(rows), "run") + (f" on {count(problems, 'problem')}" if solves else "")
    return Report(
        text(last["title"] or last["suite"]),
        text(f"Suite {last['suite']} · {extent} · {last['finished'][:10]}"),
        sections,
        fastest_first(trials),
    )
