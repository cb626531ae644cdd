"""A stand-in for `mosek.Task.optimize`, the one call that needs a licence.

It reads the real task through MOSEK's getters, solves it with CVXOPT and puts the answer back in
MOSEK's conventions. It says nothing of MOSEK's own accuracy, speed or reasons for stopping.
"""

import mosek
import numpy as np
from cvxopt import matrix, solvers

ITR = mosek.soltype.itr
# CVXOPT is given the task's dual, so its two certificates change places.
STATUS = {
    "optimal": ("prim_and_dual_feas", "optimal"),
    "dual infeasible": ("prim_infeas", "prim_infeas_cer"),
    "primal infeasible": ("dual_infeas", "dual_infeas_cer"),
    "unknown": ("unknown", "unknown"),
}


def read(task):
    """Return A, b and c of A v = b, where v is the scalars and then each matrix, stored whole."""
    m, n = task.getnumcon(), task.getnumvar()
    keys, b, _ = task.getconboundslice(0, m)
    assert all(key == mosek.boundkey.fx for key in keys), "the double reads only equalities"
    scalars = np.zeros((m + 1, n))
    rows, columns, values = task.getatrip()
    scalars[list(rows), list(columns)] = values
    scalars[m] = task.getc()

    bars = [np.zeros((m + 1, order, order)) for order in orders(task)]
    for row, bar, i, j, value in zip(*task.getbarablocktriplet()[1:], strict=True):
        bars[bar][row, i, j] = bars[bar][row, j, i] = value
    for bar, i, j, value in zip(*task.getbarcblocktriplet()[1:], strict=True):
        bars[bar][m, i, j] = bars[bar][m, j, i] = value
    whole = np.hstack([scalars, *(bar.reshape(m + 1, -1) for bar in bars)])
    return whole[:m], np.array(b), whole[m]


def orders(task):
    return [task.getdimbarvarj(j) for j in range(task.getnumbarvar())]


def scalar_kinds(task):
    """Return the free and the nonnegative scalars, and the members of each quadratic cone."""
    cones = []
    for k in range(task.getnumcone()):
        kind, _, _, members = task.getcone(k)
        assert kind == mosek.conetype.quad
        cones.append(list(members))
    free, nonnegative = [], []
    for j in range(task.getnumvar()):
        key, lower, _ = task.getvarbound(j)
        if key != mosek.boundkey.fr:
            assert key in (mosek.boundkey.lo, mosek.boundkey.fx) and lower == 0
            nonnegative += [j] if key == mosek.boundkey.lo else []
        elif not any(j in cone for cone in cones):
            free.append(j)
    return free, nonnegative, cones


def optimize(task, off_diagonal=1.0):
    """Solve the task. An `off_diagonal` other than 1 plants a scaling error in its matrices."""
    A, b, c = read(task)
    m, n = task.getnumcon(), task.getnumvar()
    sense = 1.0 if task.getobjsense() == mosek.objsense.minimize else -1.0
    free, nonnegative, cones = scalar_kinds(task)
    in_cones = [j for cone in cones for j in cone]
    conic = [*nonnegative, *in_cones, *range(n, len(c))]
    found = solvers.conelp(
        matrix(-b),
        matrix(A[:, conic].T),
        matrix(sense * c[conic]),
        {"l": len(nonnegative), "q": [len(cone) for cone in cones], "s": orders(task)},
        matrix(A[:, free].T),
        matrix(sense * c[free]),
        options={"show_progress": False, "abstol": 1e-8, "reltol": 1e-8, "feastol": 1e-8},
    )

    v, y, reduced = np.zeros(len(c)), np.zeros(m), np.zeros(len(c))
    if found["z"] is not None:
        v[conic], v[free] = np.ravel(found["z"]), np.ravel(found["y"])
    if found["x"] is not None:
        y = sense * np.ravel(found["x"])
        # A certificate of infeasibility solves the dual constraints without their costs.
        reduced = (0 if found["z"] is None else c) - A.T @ y
        reduced[free] = 0

    snx = np.zeros(n)
    snx[in_cones] = reduced[in_cones]
    slc, suc = split(y, sense)
    slx, sux = split(reduced[:n] - snx, sense)
    skc, skx = [mosek.stakey.fix] * m, [mosek.stakey.supbas] * n
    skn = [mosek.stakey.supbas] * len(cones)
    task.putsolution(ITR, skc, skx, skn, A @ v, v[:n], y, slc, suc, slx, sux, snx)
    start = n
    for j, order in enumerate(orders(task)):
        columns, rows = np.triu_indices(order)
        lower = start + columns * order + rows
        task.putbarxj(ITR, j, v[lower] * np.where(rows == columns, 1, off_diagonal))
        task.putbarsj(ITR, j, reduced[lower])
        start += order**2
    put_status(task, *STATUS[found["status"]])
    return mosek.rescode.ok


def split(dual, sense):
    """Return the multipliers of lower and upper bounds, which are negative when maximising."""
    return sense * np.maximum(sense * dual, 0), sense * np.maximum(-sense * dual, 0)


def put_status(task, prosta, solsta):
    """Shadow this task's two status getters: `putsolution` leaves both at "unknown"."""
    task.getprosta = lambda _: getattr(mosek.prosta, prosta)
    task.getsolsta = lambda _: getattr(mosek.solsta, solsta)
