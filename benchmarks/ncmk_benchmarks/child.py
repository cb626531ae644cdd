"""The steps of a job, each of which runs as one call in the child process."""

import ctypes
import gc
import os
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import ncmk_models
import ncmk_solvers
from ncmk_models import kernels
from ncmk_models.cli.output import strict_json
from ncmk_models.kernels.numeric import PAPER
from ncmk_models.variants import classifier_model
from ncmk_solvers.errors import BackendUnavailable, ProblemTooLarge, Unsupported
from ncmk_solvers.memory import resident_bytes
from ncmk_solvers.minimax.stack import SMALL_ROWS
from ncmk_solvers.registry import backend

from .jobs import Call, Job, Recipe, sent
from .references import Code
from .store import Row

KERNELS: dict[str, Callable[[Any], Any]] = {
    "paper": lambda X: PAPER,
    "gaussians": lambda X: [kernels.Gaussian(4.0**k / X.shape[1]) for k in range(-2, 3)],
    "features": kernels.feature_bank,
}
_REFUSALS = {
    BackendUnavailable: "missing",
    ImportError: "missing",
    ProblemTooLarge: "too_large",
    Unsupported: "unsupported",
    MemoryError: "memory_limit",
}
_ready: list[Callable[[], Row]] = []
"""What `prepare` built, for `execute` to run."""


def guarded(step: Callable[..., Row], *arguments: Any) -> Row:
    """Run a step. If it raises, return the status that says why."""
    try:
        return step(*arguments)
    except Exception as error:
        traceback.print_exc()
        status = next((s for kind, s in _REFUSALS.items() if isinstance(error, kind)), "error")
        plain = isinstance(error, ncmk_solvers.NCMKError)
        message = str(error) if plain else f"{type(error).__name__}: {error}"
        return {"status": status, "message": message}


def boot() -> Row:
    """Load what every solve uses, so that all back ends start from the same memory."""
    for solver in ("interior-point", "newton", "cvxopt"):
        ncmk_models.solve(_build(_toy(6)), solver, verbose=False)
    # Larger models go through a compiled loop, which the first of them would be charged for.
    ncmk_models.solve(_build(_toy(SMALL_ROWS + 1)), "newton", tol=0.1, verbose=False)
    gc.freeze()
    return rest()


def warm_up(job: Job) -> Row:
    """Import the task's function, or solve a tiny model as the job will."""
    if isinstance(job.work, Call):
        job.work.function.load()
        if job.work.data:
            from . import datasets  # noqa: F401
    else:
        tiny = replace(job, work=_toy(6), facts={**job.facts, "time_limit": job.warm_up_limit})
        run = _solver(tiny)
        # A back end that refuses the tiny model may still take the real problem.
        with suppress(Exception):
            run()
    return rest()


def prepare(job: Job) -> Row:
    """Build the problem, untimed, and return the memory in use before the solve."""
    _ready[:] = [_task(job.work) if isinstance(job.work, Call) else _solver(job)]
    # Linux lets a process reset its record of peak memory.
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
    return {"memory": resident_bytes(psutil.Process())}


def execute() -> Row:
    return _ready.pop()()


def rest(dismiss: bool = False) -> Row:
    """Give back what memory we can, and return the rest. `dismiss` ends back ends' processes."""
    if dismiss:
        helpers = psutil.Process().children(recursive=True)
        for helper in helpers:
            with suppress(psutil.Error):
                helper.kill()
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
    return {"memory": resident_bytes(psutil.Process(), descendants=not dismiss)}


def _toy(n: int) -> Recipe:
    return Recipe(np.random.default_rng(0).normal(size=(n, 2)), np.resize([1.0, -1.0], n))


def _build(recipe: Recipe) -> Any:
    choose = recipe.kernels.load() if isinstance(recipe.kernels, Code) else KERNELS[recipe.kernels]
    base = kernels.kernel_matrices(choose(recipe.X), recipe.X)
    K = ncmk_models.hadamard_products(base, recipe.order)
    if isinstance(recipe.variant, Code):
        return recipe.variant.load()(K, recipe.y)
    return classifier_model(K, recipe.y, recipe.variant, recipe.C)


def _solver(job: Job) -> Callable[[], Row]:
    name = job.backend.enrol() if isinstance(job.backend, Code) else str(job.backend)
    if not backend(name).licensed():
        # Otherwise it could run out of time compiling, and be ranked as slow.
        return lambda: {"status": "unlicensed", "message": f"{name} found no licence."}
    lacks, facts = getattr(backend(name), "lacks", ()), job.facts
    options = {key: facts[key] for key in ("tol", "time_limit", "threads") if key not in lacks}
    options |= {"solver_options": facts["options"], "verbose": False}
    problem = _build(job.work) if isinstance(job.work, Recipe) else job.work

    def run() -> Row:
        if not isinstance(problem, ncmk_models.Model):
            answer = ncmk_solvers.solve(problem, name, **options)
            return {**_figures(answer), "gap": abs(answer.errors.gap) if answer.errors else None}
        result = ncmk_models.solve(problem, name, form=facts["form"] or "lmi", **options)
        history = [[step.seconds, step.gap] for step in result.history]
        more = {"gap": result.gap, "history": history, "T": len(result.weights)}
        return {**_figures(result), **more}

    return lambda: strict_json(run())


def _figures(answer: Any) -> Row:
    names = ("status", "claimed", "objective", "iterations", "message")
    seconds = {**asdict(answer.timings), "total": answer.timings.total}
    return {**{n: getattr(answer, n) for n in names}, "dimacs": answer.errors, "seconds": seconds}


def _task(call: Call) -> Callable[[], Row]:
    function = call.function.load()
    sent.update(call.data)
    if call.data_dir and Path(call.data_dir).is_dir():
        os.environ["NCMK_DATA"] = call.data_dir

    def run() -> Row:
        started = time.perf_counter()
        try:
            measurements = function(**call.arguments)
        finally:
            sent.clear()
        took = time.perf_counter() - started
        if not isinstance(measurements, dict):
            raise TypeError(f"{call.function} must return a dict of measurements.")
        seconds = {"compile": 0.0, "solve": took, "recover": 0.0, "total": took}
        return strict_json({"status": "done", "measurements": measurements, "seconds": seconds})

    return run
