"""SMCP, an interior point method on chordal sparsity patterns.

Its options are global, it prints unasked and it has no time limit, so it runs in a child process.
"""

import re
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Array
from ..conic.pure_lmi import PureLMI
from ..conic.sdpa_layout import Layout
from ..conic.size import Size
from ..conic.standard import RawSolution, StandardForm
from ..isolation import shared_worker
from ..options import Options
from ..registry import ConicBackend
from ..status import Status
from .calling import iteration_limit, no_answer, refused, require_known

# SMCP's primal is our dual.
_STATUS = {
    "optimal": Status.OPTIMAL,
    "primal infeasibility": Status.UNBOUNDED,
    "dual infeasibility": Status.INFEASIBLE,
}


def _solve(form: StandardForm, options: Options) -> RawSolution:
    # Every option that the method reads is here, so none carries over from an earlier solve.
    defaults = {
        **dict.fromkeys(("abstol", "reltol", "feastol"), float(options.tol)),
        "maxiters": iteration_limit(options, 100),
        "show_progress": bool(options.verbose),
        # Its default, "chol", stalls near 1e-5 on kernel LMIs.
        "kktsolver": "qr",
        "scaling": "primal",
        "refinement": 2,
        "order": "AMD",
        "tnzcols": 0.1,
        **dict.fromkeys(("cholmod", "dimacs", "debug"), False),
    }
    require_known(options, "SMCP", defaults)
    settings = {**defaults, **options.solver_options}
    lmi = PureLMI(form)
    if lmi.verdict is not None:
        return lmi.verdict
    with shared_worker(options.threads or 1) as worker:
        outcome = worker.call(
            _run,
            sparse.hstack([sparse.csc_array(lmi.g[:, None]), -lmi.F]).tocoo(),
            -lmi.c,
            Layout.of(lmi.diagonal, lmi.orders),
            settings,
            time_limit=options.time_limit,
            echo=bool(settings["show_progress"]),
        )
    if outcome.ending == "raised" and re.search("must be|Unknown 'kkt", outcome.message):
        return refused("SMCP", outcome.message, options)
    if outcome.ending != "returned":
        return no_answer("SMCP", outcome)
    y, Z, iterations, word = outcome.value
    stop = Status.ITERATION_LIMIT if iterations >= settings["maxiters"] else Status.INACCURATE
    return lmi.restore(_STATUS.get(word, stop), y, Z, iterations, word)


def _run(
    data: sparse.coo_array, b: Array, layout: Layout, settings: dict[str, Any]
) -> tuple[Array, Array, int, str]:
    """Solve with the blocks along the diagonal of one matrix. This runs in the child."""
    from cvxopt import matrix, spmatrix
    from smcp import solvers

    ends = np.cumsum(abs(layout.sizes))
    starts, n = ends - abs(layout.sizes), int(ends[-1])
    block, i, j = layout.entries(data.row)
    i, j = starts[block - 1] + i - 1, starts[block - 1] + j - 1
    # The lower triangle goes in by columns, with zeros that put the diagonal in the pattern.
    values = np.append(data.data[i >= j], np.zeros(n))
    rows = np.append((j * n + i)[i >= j], np.arange(n) * (n + 1))
    columns = np.append(data.col[i >= j], np.zeros(n, dtype=np.int64))
    A = spmatrix(matrix(values), matrix(rows), matrix(columns), (n * n, len(b) + 1))
    solvers.options.update(settings)
    method = {name: settings[name] for name in ("scaling", "kktsolver")}
    found = solvers.chordalsolver_esd(A, matrix(b), **method)

    y = np.zeros(len(b)) if found["y"] is None else np.ravel(found["y"])
    Z = np.zeros(layout.starts[-1])
    if (X := found["x"]) is not None:
        blocks = (X[start:end, start:end] for start, end in np.c_[starts, ends].tolist())
        Z = np.concatenate(list(map(_completed, blocks, layout.sizes)))
    return y, Z, found["iterations"], found["status"]


def _completed(X: Any, size: int) -> Array:
    """Return a block in our layout. SMCP knows its entries only on a chordal pattern."""
    import chompack

    if size < 0:
        return np.ravel(X.V)
    X = chompack.tril(X)
    partial = chompack.cspmatrix(chompack.symbolic(X, p=chompack.maxcardsearch(X))) + X
    return np.ravel(chompack.psdcompletion(partial, reordered=False))


def _memory(size: Size) -> float:
    """The blocks share one matrix, and a dense column of its square is unpacked at a time."""
    order = size.linear + sum(size.soc) + sum(size.psd)
    return (
        1e8
        + 16.0 * order**2
        + 24 * size.variables * (size.rows + size.variables)
        + 300 * size.nonzeros
    )


BACKEND = ConicBackend(
    name="smcp",
    summary="Interior point for sparse matrices, in a child process",
    solve=_solve,
    memory=_memory,
    module="smcp",
    install="pip install smcp",
)
