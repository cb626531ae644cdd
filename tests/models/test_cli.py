"""The `ncmk` command."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file
from sklearn.model_selection import StratifiedKFold, cross_val_score

from ncmk_models import NCMKClassifier, NCMKOneClass, NCMKRegressor, load_model, save_model
from ncmk_models.cli.commands import run
from ncmk_models.kernels import Spectrum
from support import blobs


@pytest.fixture
def ncmk(capsys, tmp_path, monkeypatch):
    """Return a runner of command lines in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        found, printed = run(line.split()), capsys.readouterr()
        assert found == status, printed.err
        return printed

    return call


@pytest.fixture
def table(ncmk):
    X, y = blobs(40)
    table = pd.DataFrame(X.round(3), columns=list("abcd")).assign(y=np.where(y > 0, "+1", "-1"))
    table.to_csv("d.csv", index=False)
    return table


def test_fit_and_predict_agree_with_the_estimator(ncmk, table):
    facts = json.loads(ncmk("fit d.csv -o m --cv 3 --json").out)
    X, y = table.iloc[:, :4], table.y.astype(int)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    assert facts["cv"]["scores"] == pytest.approx(cross_val_score(NCMKClassifier(), X, y, cv=folds))
    assert sum(facts["kernels"].values()) == pytest.approx(1, abs=1e-2)
    expected = [f"{label:+}" for label in NCMKClassifier().fit(X, y).predict(X)]
    table[list("dbca")].rename(columns=str.upper).to_csv("shuffled.csv", index=False, sep=";")
    X.to_csv("bare.csv", index=False, header=False)
    for name in ("d", "shuffled", "bare"):
        assert ncmk(f"predict m {name}.csv").out.split() == expected
    X[:1].to_csv("one.csv", index=False, header=False)
    assert json.loads(ncmk("predict m one.csv --json").out) == {"predictions": expected[:1]}


def test_regression_and_one_class(ncmk, table):
    assert "regression of column 'a'" in ncmk("fit d.csv --label A --drop y -o m").out
    X = table[list("bcd")]
    found = np.array(ncmk("predict m d.csv").out.split(), float)
    np.testing.assert_allclose(found, NCMKRegressor().fit(X, table.a).predict(X), atol=1e-6)
    ncmk("fit d.csv --task one-class --label y --nu 0.25 -o m")
    expected = NCMKOneClass(nu=0.25).fit_predict(table[list("abcd")].to_numpy())
    assert ncmk("predict m d.csv").out.split() == list(map(str, expected))


def test_unseen_categories_and_probabilities(ncmk, table):
    table.assign(a=np.where(table.a > 0, "up", "down")).to_csv("d.csv", index=False)
    ncmk("fit d.csv -o m --probability")
    Path("new.csv").write_text("a,b,c,d\nUP,?,0,0\nflat,0,0,0\n")
    out, err = ncmk("predict m new.csv --json")
    assert "'a=flat'" in err and "a=up" not in err and "1 missing" in err
    assert np.sum(json.loads(out)["probabilities"], axis=1) == pytest.approx([1, 1])
    assert json.loads(ncmk("predict m d.csv --json").out)["predictions"] == (
        ncmk("predict m d.csv").out.split()
    )


@pytest.fixture
def genes(ncmk):
    letters = np.random.default_rng(0).choice(list("ACGT"), (60, 12))
    dna = ["".join(row) + ("TATATA" if i % 2 else "GGCGGC") for i, row in enumerate(letters)]
    return pd.DataFrame({"dna": dna, "y": ["no", "yes"] * 30})


def test_a_column_of_sequences_gets_string_kernels(ncmk, genes):
    genes.to_csv("d.csv", index=False)
    assert "--sequence" in ncmk("fit d.csv -o m", 1).err.splitlines()[-1]
    assert "both the label" in ncmk("fit d.csv -o m --sequence y", 1).err
    assert "--kernel needs" in ncmk("fit d.csv -o m --sequence dna -k linear", 1).err
    facts = json.loads(ncmk("fit d.csv -o m --sequence DNA --json").out)
    model = NCMKClassifier([Spectrum(k) for k in (1, 3, 5)], normalize="cosine+variance")
    weights = model.fit(list(genes.dna), genes.y).kernel_weights_
    assert list(facts["kernels"].values()) == pytest.approx(np.sort(weights[weights >= 1e-4])[::-1])
    Path("new.csv").write_text("dna\nacgtacgtacgttatata\nACGTACGTACGTGGCGGC\n")
    assert ncmk("predict m new.csv").out.split() == ["yes", "no"]


def test_sequences_combine_with_other_columns(ncmk, genes):
    bits = genes.dna.str.translate(str.maketrans("ACGT", "0101"))
    table = genes.assign(site=["rare", *"ab" * 29, "a"], x=np.arange(60) / 7, bits=bits)
    table.loc[3, ["dna", "x"]] = None
    table[["site", "x", "dna", "bits", "y"]].to_csv("d.csv", index=False)
    out, err = ncmk("fit d.csv -o m --sequence dna --sequence bits --cv 3 --json")
    assert "1 missing sequence" in err and json.loads(out)["cv"]["mean"] > 0.9
    assert {"spectrum3[bits]", "spectrum3[dna]∘gauss"} <= set(load_model("m").kernel_names_)
    table.to_csv("new.csv", index=False)
    assert ncmk("predict m new.csv").out.split() == list(table.y)


def test_libsvm_files_of_any_width(ncmk):
    Path("d").write_text("+1 1:1 2:1\n-1 1:-1 3:1\n+1 1:2\n-1 1:-2\n")
    ncmk("fit d -o m")
    for text in ("1:2\n1:-2\n", "0 1:2 9:5\n0 1:-2\n"):
        Path("new").write_text(text)
        assert ncmk("predict m new").out.split() == ["+1", "-1"]


@pytest.mark.parametrize("named", [True, False])
def test_predict_takes_a_model_saved_from_python(ncmk, table, named):
    X = table[list("cab")] if named else table.iloc[:, :4].to_numpy()
    model = NCMKClassifier().fit(X, table.y)
    save_model(model, "m")
    assert ncmk("predict m d.csv").out.split() == list(model.predict(X))


def test_solve_compares_back_ends(ncmk, table):
    out = ncmk("solve d.csv -s interior-point,cvxopt").out
    assert out.count("optimal") == 2 and "poly2∘linear" in out


def test_solve_gives_sparse_rows_the_answer_of_dense_ones(ncmk):
    X, y = np.random.default_rng(0).random((30, 600)).round(3), np.tile([0, 1], 15)
    X[:, 1:-1] *= X[:, 1:-1] > 0.7
    dump_svmlight_file(X, y, "d.svm", zero_based=False)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("d.csv", index=False)
    [sparse], [dense] = (
        json.loads(ncmk(f"solve {name} -s auto --json").out)["results"]
        for name in ("d.svm", "d.csv")
    )
    assert sparse["objective"] == pytest.approx(dense["objective"], rel=1e-6)


@pytest.mark.parametrize("name", ["poly", "gaussian", "linear", "laplacian"])
def test_each_kernel_in_the_help_can_be_chosen(ncmk, table, name):
    [kept] = json.loads(ncmk(f"fit d.csv -o m -k {name} --json").out)["kernels"]
    assert kept[:3] == name[:3]


def test_solve_and_export_set_one_class_against_the_rest(ncmk, table):
    table.assign(y=["x", "y", "z", "z"] * 10).to_csv("d.csv", index=False)
    assert "--positive" in ncmk("export d.csv -o p.dat-s", 1).err
    first, second = json.loads(ncmk("solve d.csv --positive z --json").out)["results"]
    assert first["objective"] == pytest.approx(second["objective"], rel=1e-5)
    assert Path(
        json.loads(ncmk("export d.csv --positive z -o p.dat-s --json").out)["file"]
    ).exists()


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("solve --solver nope", 1, "There is no solver 'nope'"),
        ("fit d.csv", 2, "--out"),
        ("fit absent.csv -o m", 1, "absent.csv"),
        ("fit d.csv -o ./d.csv", 1, "input file"),
        ("export d.csv -o d.csv", 1, "input file"),
        ("fit d.csv -o absent/m", 1, "no folder"),
        ("fit d.csv -o m --label q", 1, "no column 'q'"),
        ("fit d.csv -o m --nu 0.1", 1, "--nu does not apply"),
        ("fit d.csv -o m --cv 30", 1, "at most 20"),
        ("predict d.csv d.csv", 1, "d.csv"),
    ],
)
def test_errors_are_one_line(ncmk, table, line, status, message):
    out, err = ncmk(line, status)
    assert not out and err.startswith("error: ") and err.count("\n") == 1 and message in err
    assert not Path("m").exists()


def test_help_imports_nothing_heavy():
    code = "from ncmk_models.cli import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", code, "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--label" in done.stdout and "numpy" not in done.stderr
