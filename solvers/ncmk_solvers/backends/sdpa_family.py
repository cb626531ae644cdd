"""What SDPA and CSDP share: the shape of their options, and their memory."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

from ..conic.size import Size
from ..errors import InvalidInput
from ..options import Options
from .calling import LARGEST_INT, require_known


def parameters(solver: str, defaults: Mapping[str, Any], options: Options) -> dict:
    """Return `defaults` overridden by `solver_options`, refusing what would be silently ignored."""
    require_known(options, solver, defaults)
    merged = dict(defaults)
    for name, value in options.solver_options.items():
        kind = type(defaults[name])
        if not (isinstance(value, Real) and math.isfinite(value) and kind(value) == value):
            raise InvalidInput(f"{solver}'s {name} must be a finite {kind.__name__}: {value!r}.")
        merged[name] = kind(value)
    return {k: min(v, LARGEST_INT) if isinstance(v, int) else v for k, v in merged.items()}


def memory(size: Size) -> float:
    """Estimate the bytes of the dense normal matrix, the block matrices, and copies of the data."""
    cells = size.linear + sum(n * n for n in (*size.soc, *size.psd))
    arrows = size.variables * sum(size.soc)
    return 16.0 * size.variables**2 + 300.0 * cells + 150.0 * size.nonzeros + 8.0 * arrows
