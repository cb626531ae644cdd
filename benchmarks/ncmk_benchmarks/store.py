"""A folder of results: rows that are only ever appended, and the keys of the current suite."""

import fcntl
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from ncmk_models.cli.output import strict_json
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.files import atomic_write

FORMAT, VERSION = "ncmk-results", 1
RESULTS, CURRENT = "results.jsonl", "current.json"
Row = dict[str, Any]
FIELDS = (
    *("key", "fingerprint", "suite", "title", "kind", "problem", "data", "variant", "kernels"),
    *("n", "T", "reference", "solver", "backend", "form", "options", "tol", "time_limit"),
    *("memory_limit", "threads", "repeat", "status", "verified", "claimed", "skipped"),
    *("objective", "gap", "dimacs", "iterations", "history", "seconds", "base_memory"),
    *("peak_memory", "message", "log", "arguments", "measurements", "summary", "versions"),
    *("machine", "finished"),
)


def read_rows(directory: str | os.PathLike[str]) -> list[Row]:
    """Return the latest row of each job of the suite that last ran here, in the suite's order.

    If results.jsonl was copied here alone, that is every job in it.
    """
    rows = _latest(Path(directory))
    return [rows[key] for key in current_keys(Path(directory)) or rows if key in rows]


def current_keys(directory: Path) -> list[str]:
    """Return the keys of all the jobs of the suite that last ran here, if they are known."""
    current = directory / CURRENT
    try:
        return list(map(str, json.loads(current.read_bytes()))) if current.exists() else []
    except (ValueError, TypeError):
        raise InvalidInput(f"{current} is damaged. Run the suite again to rewrite it.") from None


def _latest(directory: Path) -> dict[str, Row]:
    path = directory / RESULTS
    if not path.is_file():
        raise InvalidInput(f"There is no {path}. Give the folder of an `ncmk-bench run`.")
    rows = {}
    for number, line in enumerate(_finished(path.read_bytes()).splitlines(), 1):
        if line.strip():
            row = _parse(line, f"Line {number} of {path}")
            rows[row["key"]] = row
    return rows


def _finished(content: bytes) -> bytes:
    """Return all but a last line that a kill cut short. A whole row may lack its line end."""
    end = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
    try:
        json.loads(content[end:])
    except ValueError:
        return content[:end]
    return content


def _parse(line: bytes, where: str) -> Row:
    try:
        row = json.loads(line)
        ours = row["format"] == FORMAT and isinstance(row["key"], str)
        newer = row["version"] > VERSION
    except (ValueError, TypeError, KeyError):
        ours = False
    if not ours:
        raise InvalidInput(f"{where} is not a row of results. Delete that line.")
    if newer:
        raise InvalidInput(f"{where} is of version {row['version']}, past {VERSION}. Upgrade ncmk.")
    return row


class Journal:
    """The results file, open for one run. `rows` holds the latest row of each key."""

    def __init__(self, file: BinaryIO, rows: dict[str, Row]) -> None:
        self._file, self.rows = file, rows

    def append(self, row: Row) -> None:
        """Put a row on the disk, with null for numbers that are not finite."""
        row = strict_json({"format": FORMAT, "version": VERSION, **row})
        self._file.write(json.dumps(row).encode() + b"\n")
        self._file.flush()
        os.fsync(self._file.fileno())
        self.rows[row["key"]] = row


@contextmanager
def journal(directory: Path, keys: Sequence[str]) -> Iterator[Journal]:
    """Lock the folder, cut off a line that a kill left unfinished, and make `keys` current."""
    directory.mkdir(parents=True, exist_ok=True)
    with (directory / RESULTS).open("a+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InvalidInput(
                f"Another run is writing to {directory}. Wait for it, or change --out."
            ) from None
        rows = _latest(directory)
        file.seek(0)
        kept = _finished(file.read())
        file.truncate(len(kept))
        if kept and not kept.endswith(b"\n"):
            file.write(b"\n")
        with atomic_write(directory / CURRENT) as current:
            current.write(json.dumps(list(keys)).encode())
        yield Journal(file, rows)
