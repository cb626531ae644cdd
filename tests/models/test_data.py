"""Reading data files, against pandas and scikit-learn on clean copies."""

import gzip

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import issparse
from sklearn.datasets import load_svmlight_file

from ncmk_models.data import DataNote, Reading, load_dataset, read_dataset, readers
from ncmk_solvers.errors import InvalidInput
from support import data_path

pytestmark = pytest.mark.filterwarnings("ignore::ncmk_models.data.DataNote")


def people(seed=0, n=30):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.integers(20, 70, n),
            "job": rng.choice(["clerk", "farm hand", "nurse"], n),
            "weight": rng.normal(0, 50, n).round(2),
            "outcome": rng.choice(["bad", "good"], n),
        }
    )


def written(tmp_path, text):
    (tmp_path / "d.csv").write_bytes(text.encode())
    return tmp_path / "d.csv"


SAVED = {
    "plain": lambda t: t.to_csv(index=False),
    "no header": lambda t: t.to_csv(index=False, header=False),
    "decimal commas": lambda t: t.to_csv(index=False, sep=";", decimal=","),
    "commas, no header": lambda t: t.to_csv(index=False, sep=";", decimal=",", header=False),
    "quoted commas": lambda t: t.to_csv(index=False, decimal=","),
    "tabs": lambda t: "\ufeff" + t.to_csv(index=False, sep="\t", lineterminator="\r\n"),
    "spaces": lambda t: t.to_csv(index=False, sep=" ", lineterminator=" \n\n  "),
    "padding": lambda t: t.to_csv(index=False).replace(",", " , "),
    "title": lambda t: "My survey,,,\n,,,\n" + t.to_csv(index=False),
    "bare title": lambda t: "Survey, spring\n\n" + t.to_csv(index=False),
    "empty rows": lambda t: t.to_csv(index=False, lineterminator="\n,,,\n\t\n"),
    "separator at the end": lambda t: t.to_csv(index=False, lineterminator=",\r"),
    "case": lambda t: t.to_csv(index=False).replace("nurse", "NURSE", 1),
    "header case": lambda t: t.rename(columns=str.upper).to_csv(index=False),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, form, seed):
    table = people(seed)
    X, y = load_dataset(written(tmp_path, SAVED[form](table)))
    np.testing.assert_allclose(X, np.c_[table.age, pd.get_dummies(table.job), table.weight])
    assert list(y) == list(table.outcome)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("breast-cancer-wisconsin.data", {"header": None, "na_values": "?"}),
        ("sonar.all-data", {"header": None}),
        ("heart.dat", {"header": None, "sep": " "}),
        ("winequality-white.csv", {"sep": ";"}),
        ("diabetes.arff", {"header": None, "comment": "%"}),
    ],
)
def test_published_files(name, options):
    path = data_path(f"as-found/{name}")
    skip = [i for i, line in enumerate(path.read_text().splitlines()) if line.startswith("@")]
    table = pd.read_csv(path, skiprows=skip, **options)
    X, y = load_dataset(path)
    features = table.iloc[:, :-1]
    np.testing.assert_allclose(X, features.fillna(features.median()))
    assert list(y) == list(table.iloc[:, -1])


@pytest.mark.parametrize("name", ["as-found/heart_scale", "cora_features.svmlight"])
def test_libsvm_is_sparse_when_wide(name):
    (X, y), (expected, labels) = load_dataset(data_path(name)), load_svmlight_file(data_path(name))
    assert issparse(X) == ("cora" in name)
    assert abs(expected - X).max() == 0 and (y == labels).all()


def test_gaps_and_ids_are_noted(tmp_path):
    table = people().assign(weight=lambda t: t.weight.mask(t.index == 3))
    table.insert(0, "who", [f"p{i}" for i in table.index])
    table.loc[5, "outcome"] = "?"
    with pytest.warns(DataNote) as notes:
        X, _ = load_dataset(written(tmp_path, table.to_csv(index=False)))
    said = " ".join(str(note.message) for note in notes)
    assert (
        "'who'" in said and "1 missing number" in said and "no label, the first at line 7" in said
    )
    assert X.shape == (29, 5) and X[3, -1] == table.weight.drop(5).median()


def test_an_encoding_sees_only_its_rows(tmp_path):
    data = read_dataset(written(tmp_path, "x,c,y\n1,a,0\n3,a,1\n?,b,0\n90,b,1\n"))
    X = data.matrix(data.encoding(np.array([0, 1])), np.array([2]))
    assert X.tolist() == [[2, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("a,b,y\n", "no rows"),
        ("a,b,y\n1,2,0\n1,2o,1\n3,4,1\n", "line 3, column 'b', '2o'"),
        ("a,b,y\n1,2,0\n1,inf,1\n", "finite"),
        ("a,b,y\n1,5%,0\n1,7%,1\n", "'5%'"),
        ("a;b;y\n1;1,234;0\n1;2,345;1\n", "--decimal"),
        ("a;b;y\n1;77.516;0\n1;950;1\n", "line 2, the point in '77.516'"),
        ("a;b;y\n" + "1;2;0\n" * 300 + "1;1.250;1\n", "line 302, the point in '1.250'"),
        ("a,b,y\n" + "1,2,0\n" * 300 + "1,1\n", "Line 302 has 2"),
        ("a,b,y\n" + "1,2,0\n" * 300 + "1,1,1,1\n", "Line 302 has 4"),
        ("a,b,y\n" + "1,2,0\n" * 300 + "1,1,1,,1,1\n", "Line 302 has 6"),
        ("a,a,y\n1,2,0\n", "2 columns named"),
        ("x,2,3,0\n1,2,3,1\n4,5,6,0\n", "--header"),
        ("class,a,b\nx,1,2\ny,3,4\n", "--label"),
        ('a,b,y\n1,2,0\n1,2,"1\n', "quotes"),
        ("1 2:1 1:1\n", "LIBSVM"),
        ("1 1:1 999999999:1\n", "more than"),
        ("@relation r\n@attribute a string\n@data\nx\n", "ARFF"),
    ],
)
def test_unclear_files_are_refused(tmp_path, text, message):
    with pytest.raises(InvalidInput, match=message):
        load_dataset(written(tmp_path, text))


def test_options_settle_what_is_unclear(tmp_path):
    path = tmp_path / "d.csv.gz"
    path.write_bytes(gzip.compress("é;b;y\n-;1,234;0\n1;2,345;1\n".encode("cp1252")))
    with pytest.raises(InvalidInput, match="--encoding"):
        read_dataset(path)
    for decimal, value in ((",", 1.234), (".", 1234)):
        data = read_dataset(path, reading=Reading("cp1252", decimal=decimal, missing=["-"]))
        assert data.matrix(data.encoding())[0].tolist() == [1, value]


@pytest.mark.parametrize(
    ("last", "decimal", "value"),
    [("0,5", None, 77516), ("0.5", None, 77.516), ("5", ",", 77516), ("5", ".", 77.516)],
)
def test_a_point_between_semicolons_follows_the_evidence(tmp_path, last, decimal, value):
    path = written(tmp_path, "a;y\n77.516;0\n" + "950;1\n" * 300 + f"{last};0\n")
    data = read_dataset(path, reading=Reading(decimal=decimal))
    assert data.matrix(data.encoding())[0].tolist() == [value]


def test_a_wide_file_shows_its_decimal_comma_after_whole_rows(tmp_path):
    rows = [[cell] * 10_000 + [label] for cell, label in zip("111", "010", strict=True)]
    text = "\n".join(map("\t".join, [*rows, ["0,5"] * 10_000 + ["1"]]))
    assert load_dataset(written(tmp_path, text))[0][-1, 0] == 0.5


def test_a_column_given_by_name_shows_which_line_is_the_header(tmp_path):
    path = written(tmp_path, "dna,kind\nACGT,x\nTTGA,y\n")
    with pytest.raises(InvalidInput, match="--header"):
        read_dataset(path, sequences=[1])
    assert list(read_dataset(path, sequences=["dna"]).features.dna) == ["acgt", "ttga"]


def test_the_size_limit_counts_unpacked_text(tmp_path, monkeypatch):
    monkeypatch.setattr(readers, "MAX_CHARACTERS", 1000)
    (tmp_path / "d.gz").write_bytes(gzip.compress(b"1,2\n" * 1000))
    with pytest.raises(InvalidInput, match="1,000 characters"):
        load_dataset(tmp_path / "d.gz")
