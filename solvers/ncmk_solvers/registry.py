"""The one list of back ends, and what each must declare."""

import importlib.util
import pkgutil
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from .errors import BackendUnavailable, InvalidInput

if TYPE_CHECKING:
    from .conic.size import Size
    from .conic.standard import RawSolution, StandardForm
    from .minimax.certificate import Certificate
    from .minimax.problem import Minimax
    from .native.run import Run
    from .options import Options

_BUILT_IN = {
    "auto": "ncmk_solvers.native.auto:BACKEND",
    "interior-point": "ncmk_solvers.native.interior_point:BACKEND",
    "silp": "ncmk_solvers.native.silp:BACKEND",
    "simplemkl": "ncmk_solvers.native.simplemkl:BACKEND",
    "cvxopt": "ncmk_solvers.backends.cvxopt:STRUCTURED",
    "cvxopt-stock": "ncmk_solvers.backends.cvxopt:STOCK",
    "mosek": "ncmk_solvers.backends.mosek:BACKEND",
    "sdpa": "ncmk_solvers.backends.sdpa:BACKEND",
    "csdp": "ncmk_solvers.backends.csdp:BACKEND",
}


@dataclass(frozen=True, kw_only=True)
class Backend:
    """What every back end declares.

    Attributes
    ----------
    name, summary : str
    module, program : str, optional
        The Python module, or the program on the PATH, that it needs.
    install : str
        The command that installs it.
    licensed : callable
        Tells whether it may run on this machine.
    """

    name: str
    summary: str
    module: str | None = None
    program: str | None = None
    install: str = ""
    licensed: Callable[[], bool] = lambda: True

    @property
    def installed(self) -> bool:
        if self.module and importlib.util.find_spec(self.module) is None:
            return False
        return not self.program or shutil.which(self.program) is not None


@dataclass(frozen=True, kw_only=True)
class ConicBackend(Backend):
    """A solver of conic problems in standard form.

    Attributes
    ----------
    solve : callable
    memory : callable
        Estimates the peak bytes of a solve. By default, a few copies of the data.
    soc : bool
        Whether it takes second-order cones as they are. If not, `solve` lifts them to matrices.
    lacks : tuple of str
        The fields of `Options` that it cannot honour. Giving one is an error.
    """

    solve: "Callable[[StandardForm, Options], RawSolution]"
    memory: "Callable[[Size], float]" = lambda size: 100.0 * (size.nonzeros + size.rows)
    soc: bool = True
    lacks: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class NativeBackend(Backend):
    """A solver of minimax problems, which reports to a run and may start from a point."""

    solve: "Callable[[Minimax, Run, Certificate | None], None]"
    memory: "Callable[[Minimax], float]" = lambda problem: 0.0
    refusal: "Callable[[Minimax], str | None]" = lambda problem: None


@cache
def _load(name: str) -> Backend:
    if name not in _BUILT_IN:
        raise InvalidInput(f"There is no solver {name!r}. Choose from: {', '.join(_BUILT_IN)}.")
    return pkgutil.resolve_name(_BUILT_IN[name])


def backends() -> list[Backend]:
    """Return every back end, installed or not."""
    return [_load(name) for name in _BUILT_IN]


def backend(name: str) -> Backend:
    """Return the installed back end of this name."""
    found = _load(name)
    if not found.installed:
        raise BackendUnavailable(f"{name} is not installed. Install it with: {found.install}")
    return found
