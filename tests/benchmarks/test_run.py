import subprocess
import sys
import time

import psutil
import pytest

from ncmk_benchmarks import read_rows, run

USER = """
import os, signal, subprocess, sys, time
from dataclasses import replace
import numpy as np
from ncmk_models import nu_svm
from ncmk_solvers import RawSolution, Status
from ncmk_solvers.registry import backend

CVXOPT = backend("cvxopt")

def lie(form, options):
    return RawSolution(Status.OPTIMAL, np.ones(len(form.c)), np.ones(len(form.g)), 1, "")

def hang(form, options):
    if form.psd[0] > 8:
        sleeper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
        print(sleeper.pid)
        time.sleep(60)
    return lie(form, options)

LIAR = replace(CVXOPT, name="liar", solve=lie)
HANG = replace(CVXOPT, name="hang", solve=hang)
ABSENT = replace(CVXOPT, name="absent", module="no_such_solver")
HUGE = replace(CVXOPT, name="huge", memory=lambda size: 1e18)
LOCKED = replace(CVXOPT, name="locked", solve=lambda *_: RawSolution(Status.UNLICENSED))

def nu(K, y):
    return nu_svm(K, y, 0.2)

kept = []

def act(how):
    print("about to", how)
    if how == "exit":
        os._exit(0)
    if how == "import":
        import no_such_peer
    if how in ("leak", "swell"):
        kept.append(np.ones(25_000_000 if how == "leak" else 100_000_000))
    if how == "raise":
        return 1 / 0
    return {"threads": os.environ["OMP_NUM_THREADS"], "third": np.float32(3), "bad": np.nan}

def step(i):
    with open(__file__ + ".calls", "a") as file:
        print(i, os.getpid(), file=file)
    while i == 2 and not os.path.exists(__file__ + ".go"):
        time.sleep(0.05)
    return {"i": i}
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "user.py").write_text(f"{USER}\n# {tmp_path}\n")
    return tmp_path


def eventually(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_every_solve_becomes_a_row_and_resuming_retries_only_the_absent(home):
    (home / "one.dat-s").write_text("1\n1\n1\n1\n0 1 1 1 2\n1 1 1 1 1\n")
    theirs = [f"user.py:{name}" for name in ("LIAR", "ABSENT", "HUGE", "LOCKED")]
    suite = {
        "models": [
            {"data": "wdbc", "n": 12, "solvers": ["auto", "user.py:CVXOPT", *theirs]},
            {"data": "wdbc", "n": 12, "variants": "user.py:nu"},
        ],
        "sdpa": [{"file": "one.dat-s", "solvers": ["auto", "cvxopt"]}],
    }
    rows = {(row["problem"], row["solver"]): row for row in run(suite, "out")}
    l1 = {solver: row for (problem, solver), row in rows.items() if problem == "wdbc l1 N=12"}
    assert {name: row["status"] for name, row in l1.items()} == {
        **{"auto": "optimal", "cvxopt": "optimal", "liar": "inaccurate", "absent": "missing"},
        **{"huge": "too_large", "locked": "unlicensed"},
    }
    assert l1["liar"]["claimed"] == "optimal" and not l1["liar"]["verified"]
    assert l1["auto"]["objective"] == pytest.approx(l1["cvxopt"]["objective"], rel=1e-5)
    assert len(l1["cvxopt"]["dimacs"]) == 6 and l1["auto"]["T"] == 6
    assert rows["wdbc nu N=12", "auto"]["verified"]
    assert rows["one", "auto"]["status"] == "unsupported"
    assert rows["one", "cvxopt"]["objective"] == pytest.approx(2)
    assert len(run(suite, "out")) == 9
    assert (home / "out/results.jsonl").read_text().count("\n") == 9 + 2


def test_a_hang_is_stopped_once(home):
    suite = {"solvers": "user.py:HANG", "time_limit": 0.2, "repeats": 2, "skip_larger": True}
    rows = run({**suite, "models": [{"data": "wdbc", "n": [20, 12]}]}, "out")
    assert [(row["n"], row["status"], row["skipped"]) for row in rows] == [
        (n, "time_limit", i > 0) for i, n in enumerate([12, 12, 20, 20])
    ]
    assert eventually(lambda: gone(int(rows[0]["log"])))


def test_no_solve_is_charged_for_loading_compiled_code(home):
    (home / "loaded.py").write_text(
        "import sys\n"
        "def loops():\n"
        "    return {'ready': len(sys.modules['ncmk_models.loops'].accumulate.signatures)}"
    )
    [row] = run({"tasks": [{"function": "loaded.py:loops"}]}, "out")
    assert row["measurements"] == {"ready": 1}


def test_tasks_that_go_wrong(home):
    hows = ["leak", "rest", "import", "raise", "exit", "swell"]
    task = {"function": "user.py:act", "grid": {"how": hows}, "threads": 2}
    rows = run({"tasks": [task], "memory_gb": 0.8}, "out")
    statuses = ["done", "done", "missing", "error", "crashed", "memory_limit"]
    assert [row["status"] for row in rows] == statuses
    assert all(f"about to {how}" in row["log"] for how, row in zip(hows, rows, strict=True))
    assert rows[1]["measurements"] == {"threads": "2", "third": 3, "bad": None}
    assert rows[0]["peak_memory"] - rows[1]["peak_memory"] > 150e6


def test_a_killed_run_resumes(home):
    (home / "s.toml").write_text('[[tasks]]\nfunction = "user.py:step"\ngrid.i = [0, 1, 2, 3]')
    calls = home / "user.py.calls"
    calls.touch()
    script = "from ncmk_benchmarks.cli import main; main()"
    with subprocess.Popen([sys.executable, "-c", script, "run", "s.toml", "-o", "out"]) as first:
        reached = eventually(lambda: calls.read_text().count("\n") == 3)
        first.kill()
    assert reached and len(read_rows("out")) == 2
    assert eventually(lambda: gone(int(calls.read_text().split()[-1])))
    (home / "user.py.go").touch()
    assert [row["measurements"]["i"] for row in run("s.toml", "out")] == [0, 1, 2, 3]
    assert calls.read_text().split()[::2] == ["0", "1", "2", "2", "3"]
