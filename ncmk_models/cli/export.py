"""`ncmk export`: a model's LMI as a file for solvers outside Python."""

from dataclasses import replace
from pathlib import Path

from ncmk_solvers import write_sdpa

from ..model import Model

_MEANING = "The file minimises u/2, so its optimal value is the SVM objective."


def export(model: Model, out: Path) -> None:
    """Write the model's LMI in SDPA's sparse format, and say what its optimal value means."""
    lmi = model.lmi()
    halved = {name: cost / 2 for name, cost in lmi.cost.items()}
    write_sdpa(replace(lmi, cost=halved, constant=lmi.constant / 2), out, [_MEANING])
    print(f"Wrote {out}. {_MEANING}")
