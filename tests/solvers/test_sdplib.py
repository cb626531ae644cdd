import csv
from decimal import Decimal

import pytest

from ncmk_solvers import read_sdpa, solve
from ncmk_solvers.registry import list_backends
from support import data_path

NAMES = "arch0 control1 control2 gpp100 hinf1 infd1 infp1 mcp100 qap5 theta1 truss1 truss4"
VERDICTS = {"primal infeasible": "infeasible", "dual infeasible": "unbounded"}
# Here a solver may run out of digits before all six errors reach 1e-6, and must say so.
MAY_FALL_SHORT = {"cvxopt": ["arch0", "hinf1"], "sdpa": ["hinf1", "qap5"], "csdp": ["hinf1"]}


@pytest.mark.parametrize("solver", MAY_FALL_SHORT)
@pytest.mark.parametrize("name", NAMES.split())
def test_published_value(name, solver):
    if solver not in [backend.name for backend in list_backends() if backend.installed]:
        pytest.skip(f"needs {solver}")
    rows = csv.DictReader(data_path("sdplib/optimal.csv").read_text().splitlines())
    published = {row["name"]: row["optimal"] for row in rows}[name]
    found = solve(read_sdpa(data_path(f"sdplib/{name}.dat-s")), solver)
    if published in VERDICTS:
        assert found.status == VERDICTS[published]
    elif found.status == "optimal":
        last_digit = 10.0 ** Decimal(published).as_tuple().exponent
        assert found.objective == pytest.approx(float(published), rel=2e-6, abs=last_digit)
    else:
        assert found.status == "inaccurate" and name in MAY_FALL_SHORT[solver]
