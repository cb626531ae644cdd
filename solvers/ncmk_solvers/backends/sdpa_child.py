"""The call to SDPA's extension module, which runs in a worker.

Importing the `sdpap` package would load numpy and scipy, which takes longer than most solves. Its
`solve` also converts what is already in SDPA's form, and computes eigenvalues that we do not use.
"""

from array import array
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import SimpleNamespace
from typing import Any, TypeAlias

Columns: TypeAlias = tuple[tuple[int, int], array, array, array]
"""A sparse matrix by columns: its shape, values, row numbers and column starts."""


@cache
def _extension() -> Any:
    package: Any = find_spec("sdpap")
    folders = [f"{folder}/sdpacall" for folder in package.submodule_search_locations]
    spec: Any = PathFinder.find_spec("sdpa", folders)
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def run(data: list[Columns], cones: dict, settings: dict) -> tuple[array, array, str, int]:
    """Maximise b'y with c − A'y in the cones, given A', b and c.

    Return y, its multipliers, SDPA's phase and the number of iterations.
    """
    lists = [[part.tolist() for part in matrix[1:]] for matrix in data]
    matrices = [
        SimpleNamespace(size_row=rows, size_col=columns, values=v, rowind=i, colptr=starts)
        for ((rows, columns), *_), (v, i, starts) in zip(data, lists, strict=True)
    ]
    Z, y, slack, info = _extension().sedumiwrap(*matrices, cones, settings)
    found = array("d", y), array("d", Z), info["phasevalue"], info["iteration"]
    # The extension never lets go of these lists, and the worker lives on.
    for leaked in (Z, y, slack, *(part for parts in lists for part in parts)):
        leaked.clear()
    return found
