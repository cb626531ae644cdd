import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from ncmk_solvers.isolation import Worker

# Starts a grandchild, prints both process numbers, and then never releases the GIL.
STUCK = (
    "import os, subprocess; print(os.getpid(), subprocess.Popen(['sleep', '60']).pid);"
    "sum(range(10**12))"
)


def all_end(numbers):
    def running(number):
        try:
            return psutil.Process(int(number)).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert len(numbers) == 2
    for _ in range(200):
        if not any(map(running, numbers)):
            return True
        time.sleep(0.05)
    return False


@pytest.fixture
def worker():
    with Worker({"NCMK_PROBE": "set"}) as worker:
        yield worker


def test_stays_warm_and_keeps_each_calls_output(worker, capfd):
    first = worker.call(os.getpid).value
    assert worker.call(os.system, "echo $NCMK_PROBE; echo two >&2").log == "set\ntwo\n"
    raised = worker.call(divmod, 1, 0)
    assert raised.ending == "raised" and raised.message.startswith("ZeroDivisionError")
    assert "Traceback" in raised.log and "two" not in raised.log
    assert worker.call(open, os.devnull).ending == "raised"
    assert worker.call(print, "x" * 3_000_000 + "end").log.endswith("xend\n")
    assert worker.call(os.getpid).value == first != os.getpid()
    assert capfd.readouterr() == ("", "")
    worker.call(print, "σ", echo=True)
    assert capfd.readouterr().out == "σ\n"


@pytest.mark.parametrize(
    ("call", "said"),
    [((os._exit, 0), "code 0"), ((sys.exit, 3), "code 3"), ((signal.raise_signal, 9), "signal 9")],
)
def test_restarts_after_a_crash(worker, call, said):
    outcome = worker.call(*call)
    assert outcome.ending == "crashed" and said in outcome.message
    assert worker.call(abs, -2).value == 2


def test_a_deadline_ends_descendants(worker):
    outcome = worker.call(exec, STUCK, {}, time_limit=1)
    assert outcome.ending == "time_limit" and all_end(outcome.log.split())


def test_memory_counts_descendants_and_spikes(worker):
    hog = [sys.executable, "-c", "import time; x = b'x' * 200_000_000; time.sleep(60)"]
    outcome = worker.call(subprocess.call, hog, memory_limit=1.5e8, time_limit=30)
    assert outcome.ending == "memory_limit" and outcome.peak_memory > 1.5e8
    assert 0 < worker.call(abs, 1).peak_memory < 1e8


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_nothing_outlives_the_parent(how):
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"from ncmk_solvers.isolation import Worker;"
        f"Worker().call(exec, {STUCK!r}, {{}}, echo=True)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=-1, stderr=-1) as parent:
        numbers = parent.stdout.readline().split()
        parent.send_signal(how)
    assert all_end(numbers)


def test_a_fork_leaves_our_worker_alone(worker):
    ours = worker.call(os.getpid).value
    if (fork := os.fork()) == 0:
        theirs = worker.call(os.getpid).value
        worker.close()
        os._exit(theirs in (ours, None))
    assert os.waitpid(fork, 0)[1] == 0 and worker.call(os.getpid).value == ours


def test_back_ends_can_be_listed_without_posix():
    script = (
        "import os, sys, ncmk_solvers.conic.solving, ncmk_solvers.native.auto;"
        "sys.modules['resource'] = None; del os.register_at_fork;"
        "sys.modules.pop('ncmk_solvers.isolation', None); ncmk_solvers.list_backends()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
