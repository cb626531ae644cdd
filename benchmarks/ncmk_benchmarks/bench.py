"""Run jobs one at a time in a warm child, and turn whatever happens into a row."""

from collections.abc import Callable
from typing import Any

from ncmk_solvers.isolation import Outcome, Worker, thread_limits

from . import child
from .jobs import Call, Job
from .store import Row

LEFTOVER = 40e6
"""The most bytes that earlier jobs may have left in a child that is used again."""
GRACE = 1.0
"""Seconds past its limit in which a solver can stop by itself and hand back its best point."""
_BOOT_LIMIT = 600.0
_LOG = 4000


class _Ended(Exception):
    """A step gave the job's verdict, in these fields of its row."""

    def __init__(self, fields: Row) -> None:
        self.fields = fields


class Bench:
    """One child, kept for as long as it stays clean."""

    def __init__(self) -> None:
        self._worker = Worker()
        self.close()

    def close(self) -> None:
        self._worker.close()
        self._threads: int | None = None
        self._warm: Any = None
        self._clean = self._allowed = 0.0

    def run(self, job: Job) -> Row:
        facts, base = job.facts, None
        limit, cap = facts["time_limit"], facts["memory_limit"]
        try:
            self._warm_up(job)
            build = self._step("While building the problem", job.warm_up_limit, cap)
            base = build(child.prepare, job)
            outcome = self._call(limit + GRACE, cap, child.execute)
            fields = _fields(outcome)
            fields["peak_memory"] = max(outcome.peak_memory, base)
            late = fields.get("seconds") and fields["seconds"]["total"] > limit
            if late or outcome.ending == "time_limit":
                fields |= {"status": "time_limit", "message": f"It needed more than {limit:g} s."}
        except _Ended as ended:
            fields = ended.fields
        return job.row(**fields, base_memory=base)

    def _warm_up(self, job: Job) -> None:
        """Leave a child that has run this solver, and holds little from anything else."""
        facts = job.facts
        runs = job.work.function if isinstance(job.work, Call) else job.backend
        wanted = (runs, facts.get("form"), facts.get("options"))
        changed = wanted != self._warm
        if self._threads == facts["threads"]:
            left = self._call(_BOOT_LIMIT, None, child.rest, changed).value or {}
            held = left.get("memory")
            if held is None or held > (self._clean if changed else self._allowed) + LEFTOVER:
                self.close()
        if self._threads != facts["threads"]:
            self.close()
            self._worker.environment = thread_limits(facts["threads"])
            held = self._clean = self._step("While starting", _BOOT_LIMIT, None)(child.boot)
            self._threads = facts["threads"]
        if wanted != self._warm:
            self._warm = None
            warm = self._step("While warming up", job.warm_up_limit, facts["memory_limit"])
            self._allowed = self._clean + warm(child.warm_up, job) - (held or 0)
            self._warm = wanted

    def _step(self, when: str, seconds: float, cap: float | None) -> Callable[..., int]:
        """Return a runner of an untimed step, which gives the child's memory or ends the job."""

        def run(*call: Any) -> int:
            outcome = self._call(seconds, cap, *call)
            if "status" not in (fields := _fields(outcome)):
                return fields["memory"]
            if outcome.ending != "returned":
                fields["message"] = f"{when}: {fields['message']}"
            raise _Ended(fields)

        return run

    def _call(self, seconds: float, cap: float | None, *call: Any) -> Outcome:
        outcome = self._worker.call(child.guarded, *call, time_limit=seconds, memory_limit=cap)
        if outcome.ending != "returned":
            self.close()
        return outcome


def _fields(outcome: Outcome) -> Row:
    status = "error" if outcome.ending == "raised" else outcome.ending
    found = outcome.value if status == "returned" else {"status": status}
    return {"message": outcome.message, **found, "log": outcome.log[-_LOG:]}
