import json

import numpy as np
import pandas as pd
import pytest
import sklearn.datasets

from ncmk_benchmarks import datasets
from ncmk_benchmarks.store import journal, read_rows
from ncmk_solvers import InvalidInput


def test_a_file_cut_at_any_byte_keeps_its_whole_rows(tmp_path):
    with journal(tmp_path, "abc") as book:
        book.append({"key": "a", "gap": np.inf})
        book.append({"key": "b", "gap": np.nan})
    whole = (tmp_path / "results.jsonl").read_bytes()
    assert [row["gap"] for row in read_rows(tmp_path)] == [None, None]
    for cut in range(len(whole) + 1):
        (tmp_path / "results.jsonl").write_bytes(whole[:cut])
        with journal(tmp_path, "abc") as book:
            book.append({"key": "c"})
        kept = whole[:cut].count(b"}")
        assert [row["key"] for row in read_rows(tmp_path)] == [*"ab"[:kept], "c"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_an_editor_may_change_line_ends_and_drop_the_last(tmp_path, end):
    lines = [json.dumps({"format": "ncmk-results", "version": 1, "key": key}) for key in "ab"]
    (tmp_path / "results.jsonl").write_bytes(end.join(lines).encode("utf-8-sig"))
    assert [row["key"] for row in read_rows(tmp_path)] == ["a", "b"]


def test_a_second_run_is_refused(tmp_path):
    with journal(tmp_path, "a") as book:
        book.append({"key": "a"})
        with pytest.raises(InvalidInput, match="Another run"), journal(tmp_path, "b"):
            pass
    assert len(read_rows(tmp_path)) == 1


@pytest.mark.parametrize(
    ("row", "words"),
    [({"format": "ncmk-results", "version": 2, "key": "a"}, "Upgrade"), ([1], "Line 1")],
)
def test_foreign_rows(tmp_path, row, words):
    (tmp_path / "results.jsonl").write_text(json.dumps(row) + "\n")
    with pytest.raises(InvalidInput, match=words):
        read_rows(tmp_path)


def test_a_folder_comes_before_openml(tmp_path, monkeypatch):
    def fetch(data_id, as_frame, return_X_y):
        assert data_id == 37
        X = pd.DataFrame({"a": [1, None, 3], "b": pd.Categorical(["u", "v", "v"])})
        return X, pd.Series(["no", "no", "yes"], dtype="category")

    monkeypatch.setattr(sklearn.datasets, "fetch_openml", fetch)
    X, y = datasets.load("pima", tmp_path)
    assert (X.tolist(), y.tolist()) == ([[1, 1, 0], [3, 0, 1]], ["no", "yes"])
    (tmp_path / "pima.csv").write_text("a,label\n5.5,0\n6.5,1\n")
    assert datasets.load("pima", tmp_path)[0].tolist() == [[5.5], [6.5]]
