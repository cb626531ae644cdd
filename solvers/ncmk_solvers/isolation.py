"""Run calls in a child process, so that a crash, a hang or a flood of output stays there."""

import codecs
import math
import os
import pickle
import signal
import subprocess
import sys
import time
import traceback
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Literal, Self

import psutil

from .memory import resident_bytes

Ending = Literal["returned", "raised", "crashed", "time_limit", "memory_limit"]

_TICK = 0.05
"""Seconds between looks at the child's memory."""
_LOG = 1 << 20
"""How many characters of output are kept, from the end."""
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


@dataclass(frozen=True)
class Outcome:
    """How a call ended.

    Attributes
    ----------
    ending : {"returned", "raised", "crashed", "time_limit", "memory_limit"}
        An exit during a call is a crash, whatever its code.
    value
        What the call returned.
    message : str
        Otherwise, one line on what happened. A traceback goes to the log.
    log : str
        What the child and its descendants wrote to standard output and error.
    seconds : float
        Wall clock, without the start of the child.
    peak_memory : int
        The most resident bytes seen in the child and its descendants together.
    """

    ending: Ending
    value: Any
    message: str
    log: str
    seconds: float
    peak_memory: int


class Worker:
    """A Python process that starts on first use, stays warm, and starts again after it is lost.

    It takes one call at a time. Functions must be importable, so not those of `__main__`. It ends
    with all its descendants on `close`, on Ctrl-C during a call, and when this process dies.

    Parameters
    ----------
    environment : mapping, optional
        Variables to set in the child, on top of ours.

    Examples
    --------
    >>> with Worker() as worker:
    ...     print(worker.call(divmod, 7, 2).value, worker.call(os._exit, 0).ending)
    (3, 1) crashed
    """

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        self.environment = dict(environment or {})
        self._child: _Child | None = None

    def call(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        time_limit: float | None = None,
        memory_limit: float | None = None,
        echo: bool = False,
    ) -> Outcome:
        """Run `function(*arguments)` within seconds and bytes. `echo` also prints its output."""
        request = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
        keep = False
        try:
            if self._child is None or not self._child.usable():
                self.close()
                self._child = _Child(self.environment)
            outcome = self._child.run(request, time_limit, memory_limit, echo)
            keep = outcome.ending in ("returned", "raised")
            return outcome
        finally:
            if not keep:
                self.close()

    def close(self) -> None:
        """End the child and its descendants. The next call starts a fresh one."""
        if self._child is not None:
            self._child.end()
            self._child = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def thread_limits(threads: int | None) -> dict[str, str]:
    """Return the environment that holds a new process's BLAS and OpenMP to `threads`."""
    return dict.fromkeys(_THREADS, str(threads)) if threads else {}


_idle: dict[int | None, Worker] = {}


@contextmanager
def shared_worker(threads: int | None) -> Iterator[Worker]:
    """Lend a warm worker with this limit on threads. Concurrent borrowers each get their own."""
    worker = _idle.pop(threads, None) or Worker(thread_limits(threads))
    try:
        yield worker
    finally:
        if _idle.setdefault(threads, worker) is not worker:
            worker.close()


class _Child:
    """One life of a worker's process.

    A solver that holds the GIL cannot notice that we have died. So a shell leads its process
    group, and kills the group when its pipe from us closes.
    """

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.guard = subprocess.Popen(
            ["/bin/sh", "-c", "read line; kill -s KILL 0"], stdin=subprocess.PIPE, process_group=0
        )
        self.channel, theirs = Pipe()
        reader, writer = os.pipe()
        self.output = os.fdopen(reader, "rb", buffering=0)
        os.set_blocking(reader, False)
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        with theirs, os.fdopen(writer, "wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-uPc", f"import {__name__} as m; m._serve({theirs.fileno()})"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                env={**os.environ, "PYTHONPATH": path, "PYTHONIOENCODING": "utf-8", **environment},
                process_group=self.guard.pid,
            )
        self.tree = psutil.Process(self.process.pid)
        self.pipes: Any = (self.guard.stdin, self.channel, self.output)
        self.end = weakref.finalize(self, _end, self.guard, self.process, self.pipes)
        _children.add(self)
        self.log, self.echo, self.greeted = "", False, False
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def usable(self) -> bool:
        return self.end.alive and self.process.poll() is None

    def run(
        self, request: bytes, time_limit: float | None, memory_limit: float | None, echo: bool
    ) -> Outcome:
        self.log, self.echo, self.peak = "", echo, 0
        self.started = time.perf_counter()
        try:
            if not self.greeted:
                self._reply(math.inf, math.inf)
                self.greeted, self.started = True, time.perf_counter()
            self.channel.send_bytes(request)
            seconds = math.inf if time_limit is None else time_limit
            ending, value, message = self._reply(seconds, memory_limit or math.inf)
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(1)
            self._listen()
            self.end()
            ending, value, message = "crashed", None, exit_reason(self.process.returncode)
        return Outcome(
            ending, value, message, self.log, time.perf_counter() - self.started, self.peak
        )

    def _reply(self, seconds: float, memory: float) -> tuple[Ending, Any, str]:
        deadline, look = self.started + seconds, self.started + _TICK
        while True:
            pause = min(deadline, look) - time.perf_counter()
            answered = self.channel in wait([self.channel, self.output.fileno()], max(pause, 0))
            self._listen()
            if answered:
                peak, reply = self.channel.recv(), self.channel.recv_bytes()
                self.peak = max(self.peak, peak)
            elif time.perf_counter() >= deadline:
                return "time_limit", None, f"It was stopped after {seconds:g} s."
            elif time.perf_counter() >= look:
                if self.process.poll() is not None:
                    raise EOFError
                self.peak = max(self.peak, resident_bytes(self.tree))
                look = time.perf_counter() + _TICK
            if self.peak > memory:
                return "memory_limit", None, f"It needed more than {memory / 1e9:.3g} GB."
            if answered:
                try:
                    return pickle.loads(reply)
                except Exception as error:
                    return "raised", None, f"Its result cannot be unpickled: {error}"

    def _listen(self) -> None:
        text = self.decoder.decode(self.output.read(_LOG) or b"")
        self.log = (self.log + text)[-_LOG:]
        if self.echo:
            print(text, end="", flush=True)


def exit_reason(code: int) -> str:
    """Say how a process ended, from its return code."""
    if code < 0:
        return f"The process died of signal {-code} ({signal.strsignal(-code)})."
    return f"The process exited with code {code}."


def _end(guard: subprocess.Popen[bytes], process: subprocess.Popen[bytes], pipes: Any) -> None:
    # Descendants may have left the group, and can be found only while their parents live.
    family = []
    if process.poll() is None:
        with suppress(psutil.Error):
            family = psutil.Process(process.pid).children(recursive=True)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(guard.pid, signal.SIGKILL)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    process.kill()
    process.wait()
    guard.wait()
    for pipe in pipes:
        pipe.close()


def _disown() -> None:
    """Leave our parent's workers to it, after a fork."""
    for child in _children:
        child.end.detach()
        for pipe in child.pipes:
            pipe.close()


_children: weakref.WeakSet[_Child] = weakref.WeakSet()
# Listing the back ends imports this module, also on systems that cannot run a worker.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)


def _high_water() -> int:
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _serve(descriptor: int) -> None:
    """Greet the parent, then answer its calls. This runs in the child."""
    os.set_inheritable(descriptor, False)
    channel, me = Connection(descriptor), psutil.Process()
    reply, before = pickle.dumps(("returned", None, "")), _high_water()
    while True:
        # The kernel's record catches spikes between the parent's looks, but cannot be reset.
        channel.send(after if (after := _high_water()) > before else me.memory_info().rss)
        channel.send_bytes(reply)
        reply, before = _answer(channel.recv_bytes()), after


def _answer(request: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(request)
        return pickle.dumps(("returned", function(*arguments), ""), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        traceback.print_exc()
        return pickle.dumps(("raised", None, f"{type(error).__name__}: {error}"))
