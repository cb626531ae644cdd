"""Run jobs on a Dask cluster, one at a time on each worker."""

import threading
from contextlib import suppress
from typing import Any

from ncmk_solvers.errors import BackendUnavailable, InvalidInput

from .bench import Bench
from .jobs import Job
from .store import Row

try:
    import distributed
except ImportError:
    raise BackendUnavailable('--scheduler needs Dask: pip install "ncmk[bench]"') from None

_PATIENCE = 30
"""Seconds to wait for the scheduler, and for its first worker."""
_bench, _turn = Bench(), threading.Lock()


class Cluster:
    """A connection to a scheduler. Dask sends a lost worker's job to another worker."""

    def __init__(self, address: str) -> None:
        self._jobs: dict[Any, Job] = {}
        try:
            self._client = distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InvalidInput(f"No Dask scheduler answers at {address}: {error}") from None
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            self._client.close()
            raise InvalidInput(f"{address} has no workers. Start one: dask worker.") from None

    def capacity(self) -> int:
        return max(1, len(self._client.nthreads()))

    def submit(self, job: Job) -> None:
        idle = [worker for worker, keys in self._client.processing().items() if not keys]
        where = {"workers": idle, "allow_other_workers": True} if idle else {}
        self._jobs[self._client.submit(_run, job, pure=False, **where)] = job

    def collect(self) -> list[Row]:
        """Return the rows that are ready within a second. Workers may join meanwhile."""
        with suppress(TimeoutError):
            next(distributed.as_completed(self._jobs, loop=self._client.loop, timeout=1))
        return [self._row(future) for future in list(self._jobs) if future.done()]

    def close(self) -> None:
        try:
            if not self._jobs:
                self._client.run(_release, on_error="ignore")
        finally:
            self._client.close()

    def _row(self, future: Any) -> Row:
        job = self._jobs.pop(future)
        try:
            return future.result()
        except distributed.KilledWorker:
            return job.row("crashed", "Each Dask worker that took this job was lost.")
        except Exception as error:
            raise BackendUnavailable(
                f"The cluster could not run {job.name}: {error!r}. Check that it is up and has "
                "this version of ncmk, then run the same command to resume."
            ) from None


def _run(job: Job) -> Row:
    with _turn:
        return _bench.run(job)


def _release() -> None:
    """End this worker's child, unless another run is using it."""
    if _turn.acquire(blocking=False):
        _bench.close()
        _turn.release()
