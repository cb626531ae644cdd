import pytest

from ncmk_benchmarks import run

distributed = pytest.importorskip("distributed")

TASK = """
import os, signal, time
from ncmk_benchmarks.datasets import load

def step(i, data):
    if i == 2 and not os.path.exists(__file__ + ".killed"):
        open(__file__ + ".killed", "w").close()
        os.kill(os.getppid(), signal.SIGKILL)
        time.sleep(60)
    started = time.time()
    time.sleep(0.1)
    return {"worker": os.getppid(), "span": [started, time.time()], "rows": len(load(data)[1])}
"""


def test_a_run_outlives_a_killed_worker(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "task.py").write_text(TASK)
    (tmp_path / "mine.csv").write_text("a,label\n1.5,0\n2.5,1\n")
    suite = {
        "models": [{"data": "wdbc", "n": [12, 16]}],
        "tasks": [{"function": "task.py:step", "grid": {"i": list(range(6)), "data": "mine"}}],
    }
    quiet = {"dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=2, **quiet
    ) as cluster:
        rows = run(suite, "out", data_dir=tmp_path, scheduler=cluster.scheduler_address)
    assert (tmp_path / "task.py.killed").exists()
    assert [row["status"] for row in rows] == ["optimal"] * 2 + ["done"] * 6
    assert (tmp_path / "out/results.jsonl").read_text().count("\n") == 8
    done = [row["measurements"] for row in rows[2:]]
    assert {found["rows"] for found in done} == {2}
    for worker in {found["worker"] for found in done}:
        spans = sorted(found["span"] for found in done if found["worker"] == worker)
        moments = [moment for span in spans for moment in span]
        assert moments == sorted(moments)
