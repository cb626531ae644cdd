"""The program CSDP, run on an SDPA file in a folder of its own."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..arrays import Array
from ..conic.pure_lmi import PureLMI
from ..conic.sdpa_layout import Layout
from ..conic.sdpa_writer import dump
from ..conic.standard import RawSolution, StandardForm
from ..isolation import exit_reason, shared_worker
from ..options import Options
from ..registry import ConicBackend
from ..status import Status
from . import csdp_child
from .calling import iteration_limit, no_answer
from .sdpa_family import memory, parameters

# CSDP's primal is our dual.
_ENDINGS = {
    0: (Status.OPTIMAL, "solved"),
    1: (Status.UNBOUNDED, "primal infeasible"),
    2: (Status.INFEASIBLE, "dual infeasible"),
    3: (Status.INACCURATE, "solved with reduced accuracy"),
    4: (Status.ITERATION_LIMIT, "maximum iterations reached"),
    5: (Status.INACCURATE, "stuck at edge of primal feasibility"),
    6: (Status.INACCURATE, "stuck at edge of dual feasibility"),
    7: (Status.INACCURATE, "lack of progress"),
    8: (Status.INACCURATE, "a matrix was singular"),
    9: (Status.INACCURATE, "NaN or infinity"),
}


def _solve(form: StandardForm, options: Options) -> RawSolution:
    defaults = {
        **dict.fromkeys(("axtol", "atytol", "objtol"), float(options.tol)),
        **dict.fromkeys(("pinftol", "dinftol"), 1e3 / options.tol),
        "maxiter": iteration_limit(options, 100),
        "minstepfrac": 0.9,
        "maxstepfrac": 0.97,
        "minstepp": 1e-8,
        "minstepd": 1e-8,
        "usexzgap": 1,
        "tweakgap": 0,
        "affine": 0,
        "printlevel": 1,
        "perturbobj": 1.0,
        "fastmode": 0,
    }
    settings = parameters("csdp", defaults, options)
    lmi = PureLMI(form)
    if lmi.verdict is not None:
        return lmi.verdict
    with TemporaryDirectory(prefix="ncmk-") as name, shared_worker(options.threads) as worker:
        folder = Path(name)
        (folder / "param.csdp").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        with (folder / "problem").open("wb") as file:
            dump(lmi, file)
        command = [str(Path(shutil.which("csdp") or "csdp").absolute()), "problem", "solution"]
        outcome = worker.call(
            csdp_child.run,
            command,
            folder,
            time_limit=options.time_limit,
            echo=bool(options.verbose),
        )
        if outcome.ending != "returned":
            return no_answer("CSDP", outcome)
        if outcome.value is None:
            return no_answer("CSDP", outcome, "It got stuck. Raise tol, or try another solver.")
        if outcome.value not in _ENDINGS or not (folder / "solution").exists():
            return no_answer("CSDP", outcome, exit_reason(outcome.value))
        y, Z = _read(folder / "solution", Layout.of(lmi.diagonal, lmi.orders))
    claimed, said = _ENDINGS[outcome.value]
    iterations = max(map(int, re.findall(r"^Iter: *(\d+)", outcome.log, re.M)), default=None)
    return lmi.restore(claimed, y, Z, iterations, said)


def _read(path: Path, layout: Layout) -> tuple[Array, Array]:
    """Return the variables on the first line, and matrix 2. Matrix 1 is the slack."""
    with path.open() as file:
        y = np.array(file.readline().split(), dtype=float)
        table = np.loadtxt(file, ndmin=2).reshape(-1, 5)
    table = table[table[:, 0] == 2]
    block, i, j = table[:, 1:4].astype(np.int64).T
    Z = np.zeros(layout.starts[-1])
    Z[layout.places(block, i, j)] = Z[layout.places(block, j, i)] = table[:, 4]
    return y, Z


BACKEND = ConicBackend(
    name="csdp",
    summary="CSDP's interior-point method, as a separate program",
    program="csdp",
    install="apt install coinor-csdp",
    solve=_solve,
    memory=memory,
    soc=False,
)
