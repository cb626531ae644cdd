"""The one list of back ends, and what each must declare."""

import importlib.util
import pkgutil
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import EntryPoint, entry_points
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
    "newton": "ncmk_solvers.native.newton:BACKEND",
    "silp": "ncmk_solvers.native.silp:BACKEND",
    "simplemkl": "ncmk_solvers.native.simplemkl:BACKEND",
    "cvxopt": "ncmk_solvers.backends.cvxopt:STRUCTURED",
    "cvxopt-stock": "ncmk_solvers.backends.cvxopt:STOCK",
    "mosek": "ncmk_solvers.backends.mosek:BACKEND",
    "scs": "ncmk_solvers.backends.scs:BACKEND",
    "clarabel": "ncmk_solvers.backends.clarabel:BACKEND",
    "qics": "ncmk_solvers.backends.qics:BACKEND",
    "smcp": "ncmk_solvers.backends.smcp:BACKEND",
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


@dataclass(frozen=True, kw_only=True)
class BrokenBackend(Backend):
    """A plug-in that failed to load. Its summary says why."""

    @property
    def installed(self) -> bool:
        return False


def _plug_ins() -> dict[str, EntryPoint]:
    """Return the entry points of outside packages, which cannot take over one of our names."""
    found = entry_points(group="ncmk.backends")
    return {entry.name: entry for entry in found if entry.name not in _BUILT_IN}


def _load_plug_in(entry: EntryPoint) -> Backend:
    try:
        found = entry.load()
        if not isinstance(found, ConicBackend | NativeBackend):
            raise TypeError("it is neither a ConicBackend nor a NativeBackend")
        # Its own checks run here first, so that a faulty one cannot break a listing.
        if found.installed:
            found.licensed()
    except (Exception, SystemExit) as error:
        summary = f"The plug-in {entry.value} failed to load: {error!r}."
        return BrokenBackend(name=entry.name, summary=summary)
    return replace(found, name=entry.name)


def list_backends() -> list[Backend]:
    """Return every back end, installed or not: ours, and then those of outside packages."""
    ours = map(pkgutil.resolve_name, _BUILT_IN.values())
    return [*ours, *map(_load_plug_in, _plug_ins().values())]


def backend(name: str) -> Backend:
    """Return the installed back end of this name."""
    if name in _BUILT_IN:
        found = pkgutil.resolve_name(_BUILT_IN[name])
    elif name in (outside := _plug_ins()):
        found = _load_plug_in(outside[name])
    else:
        names = ", ".join([*_BUILT_IN, *outside])
        raise InvalidInput(f"There is no solver {name!r}. Choose from: {names}.")
    if isinstance(found, BrokenBackend):
        raise BackendUnavailable(f"{found.summary} Repair it, or choose another solver.")
    if not found.installed:
        raise BackendUnavailable(f"{name} is not installed. Install it with: {found.install}")
    return found
