"""Thread control.

numpy and scipy each ship a BLAS with its own pool, and alternating between two spinning pools is
several times slower than one thread. So our solvers hold BLAS to one thread, and spread large
jobs over threads of their own.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (loads its BLAS before the controller looks for it)
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_allowed: ContextVar[int | None] = ContextVar("threads", default=None)
_lock = threading.Lock()
_holders = _default = 0
_limiter: Any = None


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(process: int, size: int) -> ThreadPoolExecutor:
    """One pool for each process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(size, thread_name_prefix="ncmk")


def allowed() -> int:
    """Return how many threads the current solve may use."""
    return _allowed.get() or 1


@contextmanager
def own_threads(threads: int | None = None) -> Iterator[None]:
    """Hold BLAS to one thread, and let `spread` use `threads`: by default, what BLAS had.

    The user's setting comes back when the last of any concurrent solves ends.
    """
    global _holders, _limiter, _default
    with _lock:
        if _holders == 0:
            _default = max((blas.num_threads for blas in _blas().lib_controllers), default=0)
            _limiter = _blas().limit(limits=1)
        _holders += 1
    token = _allowed.set(threads or _allowed.get() or _default or os.cpu_count())
    try:
        yield
    finally:
        _allowed.reset(token)
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limiter.restore_original_limits()


def spread(job: Callable[[T], R], items: Sequence[T], parallel: bool = True) -> list[R]:
    """Map `job` over `items` on the allowed threads. `job` should release the GIL."""
    if not parallel or allowed() == 1 or len(items) <= 1:
        return [job(item) for item in items]
    # The caller works too: waking a thread can take longer than a small job.
    waiting, done = deque(enumerate(items)), {}

    def work() -> None:
        try:
            while True:
                try:
                    index, item = waiting.popleft()
                except IndexError:
                    return
                done[index] = job(item)
        finally:
            waiting.clear()

    helpers = [_pool(os.getpid(), allowed() - 1).submit(work) for _ in range(allowed() - 1)]
    try:
        work()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [done[index] for index in range(len(items))]
