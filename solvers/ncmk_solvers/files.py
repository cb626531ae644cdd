"""Writing files whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .errors import InvalidInput


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` only if the block ends without error.

    A file that is replaced keeps its permissions, and a symbolic link is followed.
    """
    target = Path(os.path.realpath(path))
    if Path(path).exists() and not target.is_file():
        raise InvalidInput(f"{path} is a folder or a device. Give the name of a file.")
    draft = target.with_name(f".ncmk-{uuid.uuid4().hex}.part")
    try:
        file = draft.open("xb")
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        with file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
