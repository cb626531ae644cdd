import random
import re
import subprocess
import sys
import tomllib

import pytest

from ncmk_benchmarks import cli, datasets
from ncmk_benchmarks.plan import plan
from ncmk_benchmarks.shipped import SUITES
from ncmk_benchmarks.suite import load_suite
from ncmk_solvers import InvalidInput
from support import data_path

TEXT = """title = "Mine"
solvers = ["auto", { backend = "cvxopt", form = ["lmi", "socp"], options = { refinement = 2 } }]
tol = [1e-3, 1e-6]
repeats = 2
[[models]]
data = "table.csv"
n = [5, 6]
variants = ["hard", "l1"]
C = [1, 10]
[[sdpa]]
file = "one.dat-s"
solvers = "cvxopt"
[[tasks]]
function = "mine.py:square"
grid = { x = [1, 2, 3] }
"""


@pytest.fixture
def jobs(tmp_path, monkeypatch):
    monkeypatch.delenv("NCMK_DATA", raising=False)
    monkeypatch.setattr(datasets, "OPENML", {})
    (tmp_path / "table.csv").write_text("a,y\n" + "".join(f"{i}.5,{i % 2}\n" for i in range(8)))
    (tmp_path / "one.dat-s").write_text("1\n1\n1\n1\n0 1 1 1 2\n1 1 1 1 1\n")
    (tmp_path / "mine.py").write_text("def square(x):\n    return {'y': x * x}\n")

    def planned(text=TEXT):
        (tmp_path / "suite.toml").write_text(text, encoding="utf-8")
        return plan(*load_suite(tmp_path / "suite.toml"), None)

    return planned


def test_the_grid_is_the_same_in_toml_and_python(jobs, tmp_path, monkeypatch):
    keys = [job.key for job in jobs()]
    assert len(set(keys)) == len(keys) == 2 * (2 * (2 * 3 * 3 + 1) + 3)
    monkeypatch.chdir(tmp_path)
    assert [job.key for job in plan(*load_suite(tomllib.loads(TEXT)), None)] == keys


@pytest.mark.parametrize(
    ("file", "old", "new", "changed"),
    [
        ("suite.toml", "Mine", "Ours", 0),
        ("suite.toml", "refinement = 2", "refinement = 3", 48),
        ("suite.toml", "repeats = 2", "repeats = 2\nthreads = 2", 82),
        ("suite.toml", "repeats = 2", "repeats = 2\nwarm_up_limit = 500", 82),
        ("table.csv", ".5", ".25", 72),
        ("one.dat-s", "1 2", "1 3", 4),
        ("mine.py", "x * x", "x + x", 6),
    ],
)
def test_a_change_renews_exactly_the_keys_it_touches(jobs, tmp_path, file, old, new, changed):
    before = {job.key for job in jobs()}
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    assert len(before - {job.key for job in jobs((tmp_path / "suite.toml").read_text())}) == changed


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("variants", "varients", "models[1].varients is not a known key"),
        ("repeats = 2", "repeats = true", "repeats: input should be a valid integer"),
        ("repeats = 2", "repeats = 99999999", "over 100,000 jobs"),
        ('"auto"', '"otto"', "no solver 'otto'"),
        ('"auto"', '"auto", "auto"', "twice"),
        ('"auto"', '"mine.py:square"', "must be a ConicBackend"),
        ('"hard"', '"soft"', "variants takes hard, l1, l2"),
        ('"hard"', '"mine.py:square"', "cannot be called"),
        ("table.csv", "tabel.csv", "no file"),
        ("table.csv", "tabel", "no data set"),
        ("table.csv", "wine", "Set positive"),
        ("n = [5, 6]", 'label = "q"', "table.csv: There is no column 'q'"),
        ("one.dat-s", "two.dat-s", "no file"),
        ("[5, 6]", "9", "has 8 rows"),
        ("{ x", "{ z", "cannot be called"),
        (":square", ":cube", "cannot be loaded"),
        ("mine.py:", "no_such_module:", "cannot be loaded"),
        ("title =", "title", "not TOML"),
    ],
)
def test_a_mistake_takes_one_line_and_nothing_runs(jobs, tmp_path, capsys, old, new, words):
    (tmp_path / "bad.toml").write_text(TEXT.replace(old, new))
    assert cli.run(["run", str(tmp_path / "bad.toml"), "--out", str(tmp_path / "out")]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert words in line and not (tmp_path / "out").exists()


def test_problems_made_from_one_set_are_named_apart(jobs):
    grids = [f'data = "wine"\nn = 20\npositive = {positive}' for positive in (0, 1)]
    grids.append('data = "table.csv"\nlabel = "y"')
    assert [job.facts["data"] for job in jobs("".join(f"[[models]]\n{g}\n" for g in grids))] == [
        "wine positive=0",
        "wine positive=1",
        "table label=y",
    ]


def test_a_task_takes_a_file_beside_the_suite(jobs, tmp_path):
    (tmp_path / "other.py").write_text("def f(data): ...")
    [job] = jobs('[[tasks]]\nfunction = "other.py:f"\ngrid.data = "table.csv"')
    assert job.work.data["table.csv"][1].tolist() == [0, 1] * 4


def test_help_lists_every_suite_and_imports_nothing_heavy():
    code = "from ncmk_benchmarks.cli import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", code, "run", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "width" in SUITES and all(name in done.stdout for name in SUITES)
    assert "numpy" not in done.stderr and "ncmk_benchmarks.suite" not in done.stderr


def test_mutated_suites_are_planned_or_refused(jobs):
    rng, refused = random.Random(0), 0
    tokens = re.findall(r'"[^"]*"|[\w.+-]+|\s+|.', TEXT)
    values = [i for i, token in enumerate(tokens) if re.match(r'["\w]', token)]
    odd = ["-1", "0", "nan", "inf", "1e308", "9" * 30, "[]", "[[1]]", "{}", "true", "2020-01-01"]
    odd += ['""', '"\\u0000"', '":"', '".:x"', '"/"', '"mine.py"', f'"{"x" * 300}"', "", "7"]
    for _ in range(400):
        mutant = list(tokens)
        for i in rng.sample(values, rng.randint(1, 2)):
            mutant[i] = rng.choice([rng.choice(odd), tokens[rng.choice(values)]])
        try:
            assert jobs("".join(mutant))
        except InvalidInput:
            refused += 1
    assert 200 < refused < 400


@pytest.mark.parametrize("name", SUITES)
def test_shipped_suites_hold_no_mistake(name):
    assert plan(*load_suite(name), None if name == "quick" else data_path(""))
