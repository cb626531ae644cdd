"""Run a suite: resume where it stopped, spare hopeless jobs, and record each row as it comes."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from ncmk_models.cli.output import plain
from ncmk_solvers.errors import InvalidInput

from . import datasets
from .bench import Bench
from .jobs import Job
from .plan import plan
from .store import Journal, Row, journal, read_rows
from .suite import Source, load_suite

_RETRIED = ("missing", "unlicensed")
Folder = str | os.PathLike[str]


def run(
    suite: Source,
    out: Folder,
    *,
    data_dir: Folder | None = None,
    scheduler: str | None = None,
    only: str | None = None,
) -> list[Row]:
    """Run what `out` does not yet hold of a suite, and return all its rows.

    Parameters
    ----------
    suite : str, path, dict or Suite
        A shipped suite's name, a TOML file, or the same keys in Python.
    out : path
        The folder of results.
    data_dir : path, optional
        The folder of public sets. By default NCMK_DATA, and otherwise they come from OpenML.
    scheduler : str, optional
        The address of a Dask scheduler.
    only : str, optional
        Run only the jobs with this text in "problem: solver".
    """
    declared, home = load_suite(suite)
    jobs = plan(declared, home, datasets.folder(data_dir))
    chosen = [job for job in jobs if (only or "") in job.name]
    if not chosen:
        raise InvalidInput(f"No job has {only!r} in its name. They are like {jobs[0].name!r}.")
    with ExitStack() as stack:
        if scheduler:
            from .cluster import Cluster
        pool = stack.enter_context(closing(Cluster(scheduler) if scheduler else _Local()))
        book = stack.enter_context(journal(Path(out), [job.key for job in jobs]))
        bar = stack.enter_context(_progress())
        task = bar.add_task("", total=len(chosen))
        series: dict[str, list[Job]] = {}
        for job in chosen:
            series.setdefault(job.series, []).append(job)
        waiting = deque(
            _due(group, book, declared.skip_larger, lambda: bar.advance(task))
            for group in series.values()
        )
        running: dict[str, Iterator[Job]] = {}
        while waiting or running:
            while waiting and len(running) < pool.capacity():
                if due := next(rest := waiting.popleft(), None):
                    bar.update(task, description=plain(due.name)[:60])
                    running[due.key] = rest
                    pool.submit(due)
            for row in pool.collect() if running else ():
                book.append(row)
                waiting.appendleft(running.pop(row["key"]))
    return read_rows(out)


def _due(
    series: Sequence[Job], book: Journal, skip_larger: bool, advance: Callable[[], None]
) -> Iterator[Job]:
    """Yield the jobs that must run. Each one's row is in the book before we are resumed."""
    slow: Row | None = None
    for job in series:
        old = book.rows.get(job.key)
        settled = old is not None and old["status"] not in _RETRIED and not old.get("skipped")
        if not settled and slow and _spares(slow, job, skip_larger):
            if not (old and old.get("skipped")):
                message = f"Not run, since it ran out of time on {slow['problem']}."
                origin = {name: slow[name] for name in ("machine", "versions", "T")}
                book.append(job.row("time_limit", message, skipped=True, **origin))
        elif not settled:
            yield job
        row = book.rows[job.key]
        if row["status"] == "time_limit" and not row.get("skipped"):
            slow = row
        advance()


def _spares(slow: Row, job: Job, skip_larger: bool) -> bool:
    larger = skip_larger and job.facts.get("n", 0) > (slow["n"] or 0)
    return larger or slow["fingerprint"] == job.facts["fingerprint"]


class _Local(Bench):
    """This machine, with the methods of a `Cluster`."""

    def capacity(self) -> int:
        return 1

    def submit(self, job: Job) -> None:
        self._job = job

    def collect(self) -> list[Row]:
        return [self.run(self._job)]


def _progress() -> Progress:
    name = TextColumn("{task.description}", markup=False)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), name)
    return Progress(*columns, console=Console(stderr=True), refresh_per_second=2)
