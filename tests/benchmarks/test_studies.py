"""The studies' statistics, and each study once on a small input."""

import numpy as np
import pytest
from scipy import stats

from ncmk_benchmarks import run
from ncmk_benchmarks.studies import simplemkl, speed, table1
from support import data_path


def test_corrected_t_test_is_the_plain_one_with_a_wider_error():
    gains = np.random.default_rng(0).normal(0.01, 0.03, 30)
    t = stats.ttest_1samp(gains, 0).statistic / np.sqrt(1 + 30 * 0.2 / 0.8)
    assert table1.corrected_t_test(gains) == pytest.approx(2 * stats.t.sf(abs(t), 29))
    assert table1.corrected_t_test(np.zeros(30)) == 1


def rows_of(function, grid, folder):
    task = {"function": f"ncmk_benchmarks.studies.{function}", "grid": grid}
    rows = run({"tasks": [task]}, folder)
    assert {row["status"] for row in rows} == {"done"}
    return rows


def test_speed_table(tmp_path):
    rows = rows_of("speed:matrices", {"data": ["wdbc"], "rows": [60], "C": [1, 10]}, tmp_path)
    ((_, note, table),) = speed.tables(rows)
    assert table["ours / peer"].tolist() == (table["ours (s)"] / table["peer (s)"]).tolist()
    assert "Geometric mean" in note


def test_published_tables(tmp_path):
    data_path("heart.csv")
    grid = {"data": ["heart"], "features": ["standardised"], "seed": [0, 1]}
    accuracy = table1.tables(rows_of("table1:split", grid, tmp_path / "a"))[0][2]
    assert accuracy["NCMK"][0] == "0.895" and float(accuracy["NCMK"][1][:5]) > 0.75
    grid = {"data": ["liver"], "method": ["auto"], "seed": [0]}
    means = simplemkl.tables(rows_of("simplemkl:split", grid, tmp_path / "b"))[0][2]
    assert means["certified"][0] == 1 and means["accuracy %"][0] > 55
