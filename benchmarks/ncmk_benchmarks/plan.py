"""From a suite to its jobs. Every mistake in a suite surfaces here, before anything runs."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.registry import ConicBackend, NativeBackend, list_backends

from . import datasets
from .jobs import Call, Job, Recipe, digest
from .problems import Problem, model_problems, sdpa_problem
from .references import Code
from .shipped import STUDIES
from .store import Row
from .suite import Solver, Suite, Task

MAX_JOBS = 100_000


@dataclass(frozen=True, eq=False)
class _Method:
    facts: Row
    backend: str | Code
    identity: str


def plan(suite: Suite, home: Path, data_dir: Path | None) -> list[Job]:
    """Return the jobs, solver by solver, so that each is warmed up once."""
    if suite.summary not in (None, *STUDIES):
        raise InvalidInput(f"There is no study {suite.summary!r}. Leave summary out.")
    _require_few(suite)
    solves: dict[str, list[Job]] = {}
    entries: list[tuple[Any, Any]] = [(g, model_problems(g, home, data_dir)) for g in suite.models]
    entries += [(entry, [sdpa_problem(entry, home, data_dir)]) for entry in suite.sdpa]
    for entry, problems in entries:
        methods = list(_methods(entry.solvers or suite.solvers, suite.tol, home))
        for problem, method in product(problems, methods):
            solves.setdefault(method.facts["solver"], []).extend(_solves(suite, problem, method))
    jobs = [job for group in solves.values() for job in group]
    load = cache(lambda name: (data := datasets.find(name, home, data_dir), digest(*data)))
    jobs += [job for task in suite.tasks for job in _calls(suite, task, home, data_dir, load)]
    if not jobs:
        raise InvalidInput("The suite has nothing to run. Add [[models]], [[sdpa]] or [[tasks]].")
    [((name, _), count)] = Counter((job.name, job.facts["repeat"]) for job in jobs).most_common(1)
    if count > 1:
        raise InvalidInput(f"The suite lists {name!r} twice. Remove one, or name them apart.")
    return jobs


def _require_few(suite: Suite) -> None:
    everyone = len(list_backends())

    def methods(solvers: Sequence[Solver] | None) -> int:
        given = solvers or suite.solvers
        return sum(len(s.form) * (everyone if s.backend == "installed" else 1) for s in given)

    solves = sum(grid.count * methods(grid.solvers) for grid in suite.models)
    solves += sum(methods(entry.solvers) for entry in suite.sdpa)
    calls = sum(math.prod(map(len, task.grid.values())) for task in suite.tasks)
    if suite.repeats * (solves * len(suite.tol) + calls) > MAX_JOBS:
        raise InvalidInput(f"The suite has over {MAX_JOBS:,} jobs. Shrink its grids, or split it.")


def _methods(solvers: Sequence[Solver], tols: Sequence[float], home: Path) -> Iterator[_Method]:
    for solver in solvers:
        for (backend, found), form, tol in product(_backends(solver, home), solver.form, tols):
            native = isinstance(found, NativeBackend)
            if form == "socp" and solver.backend == "installed" and not getattr(found, "soc", 0):
                continue
            if form == "socp" and native:
                raise InvalidInput(f"{backend} is not a conic solver, so it takes no form.")
            name = found.name if found else str(backend)
            label = solver.label or " ".join([name, *_pairs(solver.options)])
            facts = {
                "solver": label + " socp" * (form == "socp") + f" tol={tol:g}" * (len(tols) > 1),
                **{"backend": name, "form": None if native else form},
                **{"options": solver.options, "tol": tol},
            }
            yield _Method(facts, backend, digest(backend))


def _backends(solver: Solver, home: Path) -> list[tuple[str | Code, Any]]:
    """Return how to find each back end that the entry names, and its declaration."""
    known = {found.name: found for found in list_backends()}
    if solver.backend == "installed":
        return [(name, found) for name, found in known.items() if found.installed]
    if solver.backend in known:
        return [(solver.backend, known[solver.backend])]
    if ":" not in solver.backend:
        raise InvalidInput(
            f"There is no solver {solver.backend!r}. Choose from: {', '.join(known)}, installed, "
            "or file.py:BACKEND."
        )
    code = Code.find(solver.backend, home)
    if not isinstance(found := code.checked(), ConicBackend | NativeBackend | None):
        raise InvalidInput(f"{code} must be a ConicBackend or a NativeBackend.")
    return [(code, found)]


def _solves(suite: Suite, problem: Problem, method: _Method) -> Iterator[Job]:
    facts = {"kind": "solve", **problem.facts, **method.facts}
    if not isinstance(problem.work, Recipe) and facts["form"] == "socp":
        raise InvalidInput(f"{facts['problem']} is an SDPA file, which has no form 'socp'.")
    for repeated in _repeats(suite, facts, method.identity):
        series = digest(problem.family, method.facts)
        yield Job(repeated, problem.work, method.backend, series, suite.warm_up_limit)


def _calls(suite: Suite, task: Task, home: Path, data_dir: Path | None, load: Any) -> Iterator[Job]:
    function = Code.find(task.function, home)
    function.require_call(**task.grid)
    identity = digest(function)
    limits = task.model_dump(include={"threads", "time_limit"}, exclude_none=True)
    for values in product(*task.grid.values()):
        arguments = dict(zip(task.grid, values, strict=True))
        name = data if isinstance(data := arguments.get("data"), str) else None
        arrays, content = load(name) if name else (None, None)
        facts = {
            "kind": "task",
            "problem": " ".join(_pairs(arguments)) or function.name,
            "fingerprint": digest(identity, arguments, content),
            **{"solver": function.name, "data": name, "arguments": arguments, **limits},
        }
        folder = str(data_dir.absolute()) if data_dir else None
        call = Call(function, arguments, {name: arrays} if name else {}, folder)
        for repeated in _repeats(suite, facts, identity):
            yield Job(repeated, call, None, digest(facts), suite.warm_up_limit)


def _repeats(suite: Suite, facts: Row, identity: str) -> Iterator[Row]:
    """Yield the facts of each repeat, keyed by all but the suite's name and title."""
    limits = {"time_limit": suite.time_limit, "memory_limit": suite.memory_gb * 1e9}
    summary = suite.summary if facts["kind"] == "task" else None
    facts = {**limits, "threads": suite.threads, "summary": summary, **facts}
    heading = {"suite": suite.name, "title": suite.title or suite.name}
    for repeat in range(suite.repeats):
        key = digest(facts, identity, suite.warm_up_limit, repeat)
        yield {"key": key, **heading, **facts, "repeat": repeat}


def _pairs(values: dict[str, Any]) -> list[str]:
    return [f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in values.items()]
