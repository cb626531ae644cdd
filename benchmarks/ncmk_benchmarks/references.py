"""Users' own objects, named as "file.py:name" or "module:name"."""

import hashlib
import importlib.metadata
import inspect
import pkgutil
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from ncmk_solvers.errors import InvalidInput


@dataclass(frozen=True)
class Code:
    """A name in a module. A file's text comes along, so that a worker needs no copy."""

    module: str
    name: str
    path: Path | None = None
    source: bytes = b""

    @classmethod
    def find(cls, reference: str, home: Path) -> "Code":
        where, _, name = reference.rpartition(":")
        if not (where and name.isidentifier()):
            raise InvalidInput(f"{reference!r} must be written as file.py:name or module:name.")
        if not where.endswith(".py"):
            return cls(where, name)
        if not (path := home / where).is_file():
            raise InvalidInput(f"There is no file {path}. Paths start from the suite's folder.")
        source = path.read_bytes()
        return cls(f"ncmk_user_{hashlib.sha256(source).hexdigest()[:16]}", name, path, source)

    def load(self) -> Any:
        if self.path and self.module not in sys.modules:
            module = sys.modules[self.module] = ModuleType(self.module)
            module.__file__ = str(self.path)
            sys.path.append(str(self.path.parent))
            try:
                exec(compile(self.source, self.path, "exec"), vars(module))
            except BaseException:
                del sys.modules[self.module]
                raise
        return pkgutil.resolve_name(f"{self.module}:{self.name}")

    def checked(self) -> Any:
        """Return the object, or None if its module imports a package that is not installed."""
        try:
            return self.load()
        except (Exception, SystemExit) as error:
            absent = error.name if isinstance(error, ModuleNotFoundError) else None
            if absent and not f"{self.module}.".startswith(f"{absent}."):
                return None
            raise InvalidInput(f"{self} cannot be loaded: {error!r}. Correct it.") from None

    def require_call(self, *arguments: Any, **named: Any) -> None:
        """Refuse an object that cannot be called like this."""
        try:
            if (function := self.checked()) is not None:
                inspect.signature(function).bind(*arguments, **named)
        except TypeError as error:
            raise InvalidInput(f"{self} cannot be called with its arguments: {error}.") from None

    def identity(self) -> list[str]:
        """Return what a result depends on: a user's whole module, or one function of ours."""
        if self.path or (found := self.checked()) is None:
            return [self.module, self.name]
        ours = self.module.startswith(("ncmk_benchmarks.", "ncmk_models.", "ncmk_solvers."))
        try:
            text = inspect.getsource(found if ours else sys.modules[self.module])
        except (OSError, TypeError):
            text = ""
        return [self.module, self.name, text]

    def enrol(self) -> str:
        """Offer this back end as a plug-in of this process, and return its name there."""
        self.load()
        plug_in = _PlugIn(f"{self.module}.{self.name}", f"{self.module}:{self.name}")
        if not importlib.metadata.entry_points(group="ncmk.backends", name=plug_in.entry):
            sys.meta_path.append(plug_in)
        return plug_in.entry

    def __str__(self) -> str:
        return f"{self.path.name if self.path else self.module}:{self.name}"


class _PlugIn(importlib.metadata.Distribution):
    """A package in memory with one entry point, and the finder of that package."""

    def __init__(self, entry: str, target: str) -> None:
        self.entry = entry
        self.texts = {
            "METADATA": f"Name: {entry}\nVersion: 0\n",
            "entry_points.txt": f"[ncmk.backends]\n{entry} = {target}\n",
        }

    def read_text(self, filename: str) -> str | None:
        return self.texts.get(filename)

    def locate_file(self, path: Any) -> Any:
        return Path(path)

    def find_spec(self, *request: Any, **more: Any) -> None:
        return None

    def find_distributions(self, context: Any) -> list["_PlugIn"]:
        return [self] if context.name in (None, self.entry) else []
