"""Seeded awkward models, judged by a certificate that shares no code with the product's.

NCMK_RANDOM_MODELS sets how many. The other solvers take a share of them.
"""

import os
from collections import Counter

import numpy as np
import pytest

from ncmk_models import solve
from ncmk_solvers import list_backends
from random_models import random_case
from support import independent_gap

COUNT = int(os.environ.get("NCMK_RANDOM_MODELS", 100))
INSTALLED = {backend.name for backend in list_backends() if backend.installed}
# Each solver's share of the models, their largest size, and the share that it must settle.
PLAN = {
    "auto": (1, 120, 0.995),
    "interior-point": (1, 120, 0.98),
    "newton": (1, 120, 0.98),
    "silp": (0.1, 40, 0.8),
    "simplemkl": (0.1, 40, 0.5),
    "cvxopt": (0.05, 25, 0.5),
    "sdpa": (0.05, 25, 0.4),
    "clarabel": (0.05, 25, 0.4),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_smo_does_not_overflow_along_a_ray():
    assert solve(random_case(1447)[0], "newton").status == "infeasible"


@pytest.mark.parametrize("solver", PLAN)
def test_random_models(solver):
    if solver not in INSTALLED:
        pytest.skip(f"{solver} is not installed")
    share, largest, wanted = PLAN[solver]
    statuses = Counter()
    for seed in range(round(share * COUNT)):
        model, facts = random_case(seed, largest)
        r = solve(model, solver, time_limit=20)
        statuses[str(r.status)] += 1
        assert not np.isnan(np.r_[r.alpha, r.weights, r.bias, r.gap, r.objective]).any(), seed
        assert r.status != "time_limit", seed
        if r.status == "optimal":
            assert independent_gap(result=r, **facts) <= 1e-6, seed
        if r.status == "infeasible":
            assert facts["margin"] == "hard", seed
    print(solver, dict(statuses))
    assert statuses["optimal"] + statuses["infeasible"] >= wanted * statuses.total()
