"""Writing SDPA sparse files."""

import gzip
import os
import textwrap
from collections.abc import Iterable
from contextlib import nullcontext
from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO

import numpy as np
from scipy import sparse

from ..errors import InvalidInput
from ..files import atomic_write
from .picos_bridge import compiled
from .problem import ConicProblem
from .pure_lmi import PureLMI
from .sdpa_layout import Layout

_CHUNK = 1 << 16
"""Entries formatted at a time."""


def write_sdpa(
    problem: ConicProblem, path: str | os.PathLike[str], comments: Iterable[str] = ()
) -> None:
    """Write a problem as: minimise c'x with Σ x_i F_i − F_0 ⪰ 0. The optimal value is the same.

    Equalities are eliminated, and second-order cones become arrow matrices. The file's opening
    comment says which variables remain. A name that ends in ".gz" is compressed.
    """
    lmi = PureLMI(compiled(problem))
    if lmi.verdict is not None:
        raise InvalidInput(f"{lmi.verdict.message} There is no optimum; correct the problem.")
    if lmi.constant:
        lmi.carry(lmi.constant)
    if not all(np.isfinite(part).all() for part in (lmi.c, lmi.g, lmi.F.data)):
        raise InvalidInput("Eliminating the equalities overflows. Rescale the problem.")
    compressed = Path(path).suffix == ".gz"
    with (
        atomic_write(path) as file,
        gzip.GzipFile("", "wb", 6, file, mtime=0) if compressed else nullcontext(file) as out,
    ):
        for comment in (problem.title, *comments, _variables(lmi)):
            printable = "".join(letter if letter.isprintable() else " " for letter in comment)
            out.write("".join(f"* {line}\n" for line in textwrap.wrap(printable, 78)).encode())
        dump(lmi, out)


def _variables(lmi: PureLMI) -> str:
    missing = np.ones(len(lmi.form.c), dtype=bool)
    missing[lmi.kept] = False
    parts = []
    for name, gone in lmi.form.values(missing).items():
        without = f", without entries {np.flatnonzero(gone).tolist()}" if gone.any() else ""
        parts.append(f"{name} ({len(gone)}{without})")
    return f"Variables: {', '.join(parts + ['a constant term'] * lmi.added)}."


def dump(lmi: PureLMI, out: BinaryIO | BufferedIOBase) -> None:
    """Write the header and the upper triangles, with digits enough to read back exactly."""
    layout = Layout.of(lmi.diagonal, lmi.orders)
    for row in ([len(lmi.c)], [len(layout.sizes)], layout.sizes.tolist(), lmi.c.tolist()):
        out.write(f"{' '.join(map(str, row))}\n".encode())
    matrices = sparse.hstack([sparse.csc_array(-lmi.g[:, None]), lmi.F], format="csc")
    matrices.sort_indices()
    matrices = matrices.tocoo()
    for start in range(0, matrices.nnz, _CHUNK):
        part = slice(start, start + _CHUNK)
        block, i, j = layout.entries(matrices.row[part])
        columns = (matrices.col[part], block, i, j, matrices.data[part])
        lines = map("{} {} {} {} {}\n".format, *(column[i <= j].tolist() for column in columns))
        out.write("".join(lines).encode())
