"""The `ncmk` command, run as users run it."""

import subprocess
import sys

import numpy as np

from support import blobs


def ncmk(*arguments):
    command = [sys.executable, "-c", "from ncmk_models.cli import main; main()"]
    return subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)


def test_solve_compares_back_ends(tmp_path):
    np.savetxt(tmp_path / "d.csv", np.c_[blobs(30)], delimiter=",", header="a,b,c,d,y", comments="")
    done = ncmk("solve", tmp_path / "d.csv", "-s", "interior-point,cvxopt")
    assert done.returncode == 0
    assert done.stdout.count("optimal") == 2
    assert "poly2∘linear" in done.stdout


def test_errors_are_one_line():
    done = ncmk("solve", "--solver", "nope")
    assert done.returncode == 1
    assert done.stderr.startswith("error: There is no solver 'nope'")
    assert done.stderr.count("\n") == 1
