"""A folder of results: rows that are only ever appended, and the keys of the current suite."""

import fcntl
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.files import atomic_write

FORMAT, VERSION = "ncmk-results", 1
RESULTS, CURRENT = "results.jsonl", "current.json"
Row = dict[str, Any]


def read_rows(directory: str | os.PathLike[str]) -> list[Row]:
    """Return the latest row of each job of the suite that last ran here, in the suite's order.

    If results.jsonl was copied here alone, that is every job in it.
    """
    rows, current = _latest(Path(directory)), Path(directory, CURRENT)
    if not current.exists():
        return list(rows.values())
    try:
        return [rows[key] for key in json.loads(current.read_bytes()) if key in rows]
    except (ValueError, TypeError):
        raise InvalidInput(f"{current} is damaged. Run the suite again to rewrite it.") from None


def _latest(directory: Path) -> dict[str, Row]:
    path = directory / RESULTS
    if not path.is_file():
        raise InvalidInput(f"There is no {path}. Give the folder of an `ncmk-bench run`.")
    rows = {}
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.endswith(b"\n") and line.strip():
                row = _parse(line, f"Line {number} of {path}")
                rows[row["key"]] = row
    return rows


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
        text = json.dumps({"format": FORMAT, "version": VERSION, **row})
        row = json.loads(text, parse_constant=lambda _: None)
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
        file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
        with atomic_write(directory / CURRENT) as current:
            current.write(json.dumps(list(keys)).encode())
        yield Journal(file, rows)
