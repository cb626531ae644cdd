"""`ncmk export`: a model's LMI as a file for solvers outside Python."""

from dataclasses import replace
from pathlib import Path

from ncmk_solvers import write_sdpa

from ..model import Model
from .output import plain, print_json

_MEANING = "The file minimises u/2, so its optimal value is the SVM objective."


def export(model: Model, out: Path, as_json: bool) -> None:
    """Write the model's LMI in SDPA's sparse format, and say what its optimal value means."""
    lmi = model.lmi()
    halved = {name: cost / 2 for name, cost in lmi.cost.items()}
    write_sdpa(replace(lmi, cost=halved, constant=lmi.constant / 2), out, [_MEANING])
    if as_json:
        print_json({"file": str(out), "model": repr(model)[1:-1], "meaning": _MEANING})
    else:
        print(f"Wrote {plain(out)}. {_MEANING}")
