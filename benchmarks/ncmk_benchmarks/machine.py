"""The hardware and the packages behind a row. Nothing here names a host or a user."""

import hashlib
import platform
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np
import psutil

_PACKAGES = (
    *("ncmk", "numpy", "scipy", "numba", "scikit-learn", "picos", "cvxopt", "mosek", "scs"),
    *("clarabel", "qics", "smcp", "sdpa-python", "cvxpy", "MKLpy"),
)


@cache
def machine() -> dict[str, Any]:
    """Describe this machine. Machines of one make share an `id`."""
    hardware = {
        "cpu": _cpu(),
        "cores": psutil.cpu_count(),
        "memory": psutil.virtual_memory().total,
        "system": f"{platform.system()} {platform.machine()}",
    }
    # The usable memory differs a little from one boot to the next.
    make = {**hardware, "memory": round(psutil.virtual_memory().total / 2**30)}
    blas = np.show_config("dicts")["Build Dependencies"]["blas"]
    return {
        "id": hashlib.sha256(repr(make).encode()).hexdigest()[:8],
        **hardware,
        "python": platform.python_version(),
        "blas": f"{blas['name']} {blas.get('version', '')}".strip(),
    }


@cache
def versions() -> dict[str, str]:
    """Return the version of each installed package that can sway a result."""
    found = {}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


def _cpu() -> str:
    with suppress(OSError):
        if named := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.M):
            return named[1]
    return platform.processor() or platform.machine()
