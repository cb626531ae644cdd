"""What the commands print, and where they may write."""

import json
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ncmk_solvers.errors import InvalidInput, NCMKError


def plain(text: Any) -> str:
    """Return text with control characters spelt out, so that a terminal only shows it."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def say(kind: str, message: Any) -> None:
    """Print one line on standard error."""
    print(f"{kind}: {plain(' '.join(str(message).split()))}", file=sys.stderr)


def strict_json(facts: dict[str, Any]) -> dict[str, Any]:
    """Return the facts in JSON's own types, with None for numbers that are not finite."""
    return json.loads(json.dumps(facts, default=_from_numpy), parse_constant=lambda _: None)


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"A {type(value).__name__} cannot be written as JSON.")
    return value.tolist()


def print_json(facts: dict[str, Any]) -> None:
    print(json.dumps(strict_json(facts)))


@contextmanager
def one_line_warnings() -> Iterator[None]:
    """Print each distinct warning once, as it arises."""
    seen = set()

    def show(message: Any, category: type[Warning], *rest: Any, **more: Any) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            say("note" if category.__name__ == "DataNote" else "warning", message)

    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = show
        yield


def require_output(out: Path, source: Path | None) -> None:
    """Refuse, before any work, a path that cannot be written or that holds the input."""
    target = Path(os.path.realpath(out))
    if out.exists() and source is not None and source.exists() and out.samefile(source):
        raise InvalidInput(f"{out} is the input file. Give another name to --out.")
    if out.exists() and not target.is_file():
        raise InvalidInput(f"{out} is a folder or a device. Give the name of a file to --out.")
    if not target.parent.is_dir():
        raise InvalidInput(f"There is no folder {target.parent}. Create it, or change --out.")
    if not all(os.access(path, os.W_OK) for path in (target.parent, target) if path.exists()):
        raise InvalidInput(f"{out} cannot be written. Check its permissions, or change --out.")


def run_command(app: Callable[..., Any], name: str, arguments: Sequence[str]) -> int:
    """Run a command and return its exit status. Errors and warnings take one line each."""
    try:
        with one_line_warnings():
            status = app(list(arguments) or ["--help"], name, standalone_mode=False)
            sys.stdout.flush()
            return status or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        say("error", f"{error.filename}: {error.strerror}." if error.filename else error)
    except (NCMKError, ValueError) as error:
        say("error", error)
    except MemoryError:
        say("error", "Out of memory. Use fewer rows or columns.")
    except Exception as error:
        # The class of usage errors is click's or typer's own, by typer's version.
        if not hasattr(error, "format_message"):
            raise
        say("error", f"{error.format_message()} See --help.")
        return 2
    return 1
