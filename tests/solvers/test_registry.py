"""The list of back ends: plug-ins, the listing, and refusals by size."""

import re
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import picos
import psutil
import pytest
from scipy import sparse
from typer.testing import CliRunner

import ncmk_solvers
from ncmk_models.cli.commands import app
from ncmk_solvers import BackendUnavailable, Cone, ConicProblem, Constraint, ProblemTooLarge
from ncmk_solvers.conic.size import Size, check_size
from ncmk_solvers.registry import backend, list_backends

PAGE = (Path(__file__).parents[2] / "docs" / "adding-a-back-end.md").read_text(encoding="utf-8")


def block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.S)[1]


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a package of one module, as pip would."""

    def install(source, groups):
        (tmp_path / "ncmk_highs.py").write_text(source, encoding="utf-8")
        info = tmp_path / "ncmk_highs-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: ncmk-highs\nVersion: 1.0\n")
        with (info / "entry_points.txt").open("w") as file:
            for group, entries in groups.items():
                print(f"[{group}]", *map(" = ".join, entries.items()), sep="\n", file=file)
        monkeypatch.syspath_prepend(tmp_path)

    yield install
    sys.modules.pop("ncmk_highs", None)


def listing():
    result = CliRunner().invoke(app, ["solvers"], env={"COLUMNS": "200"})
    assert result.exit_code == 0
    return result.output


def test_the_documented_plug_in_installs_and_solves(install):
    install(block("python"), tomllib.loads(block("toml"))["project"]["entry-points"])
    x = picos.RealVariable("x", 3, lower=0)
    problem = picos.Problem()
    problem.maximize = x[0] + 2 * x[1]
    problem += [picos.sum(x) == 1, x[1] <= 0.25]
    found = ncmk_solvers.solve(problem, "highs")
    assert (found.status, found.objective) == ("optimal", pytest.approx(1.25))
    assert re.search(r"highs +ready", listing()) and "Lacks threads" in listing()
    with pytest.raises(ncmk_solvers.Unsupported, match="cannot honour threads"):
        ncmk_solvers.solve(problem, "highs", threads=2)


@pytest.mark.parametrize(
    "source",
    [
        "raise OSError('[red]no library')",
        "raise SystemExit",
        "def (",
        "BACKEND = 3",
        "",
        block("python").replace('lacks=("threads",)', "licensed=lambda: 1 / 0"),
    ],
    ids=range(6),
)
def test_a_broken_plug_in_breaks_only_itself(install, source):
    install(source, {"ncmk.backends": dict.fromkeys(("highs", "cvxopt"), "ncmk_highs:BACKEND")})
    with pytest.raises(BackendUnavailable, match="ncmk_highs:BACKEND failed to load"):
        backend("highs")
    assert [found.installed for found in list_backends() if found.name == "cvxopt"] == [True]
    assert re.search(r"cvxopt +ready", listing()) and re.search(r"highs +broken", listing())


def test_a_missing_solver_comes_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "scs", None)
    with pytest.raises(BackendUnavailable, match="pip install scs"):
        backend("scs")
    assert re.search(r"scs +missing +lmi, socp.*\n +pip install scs", listing())


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(ncmk_solvers.InvalidInput, match=r"auto.*clarabel"):
        backend("clarable")


def test_too_large_is_refused_with_an_estimate_and_a_remedy(monkeypatch):
    pytest.importorskip("clarabel")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=8e9))
    identity = np.eye(500).ravel()
    row = Constraint("lmi", Cone.PSD, {"t": sparse.csc_array(identity[:, None])}, -identity)
    problem = ConicProblem({"t": 1}, {"t": np.ones(1)}, [row])
    assert Size.of(problem) == (1, 0, [], [500], 500)
    with pytest.raises(ProblemTooLarge, match=r"about \d{3}\.\d GB.*8\.0 GB are free. Use cvxopt"):
        ncmk_solvers.solve(problem, "clarabel")
    with pytest.raises(ProblemTooLarge, match="Use auto, or make"):
        check_size(backend("cvxopt"), Size(10**6, 0, [], [10**6], 10**12), also=["auto"])
