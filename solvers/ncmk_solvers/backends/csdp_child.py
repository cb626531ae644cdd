"""The watch over a running CSDP, which is kept in a worker.

CSDP's line search can loop for ever once rounding has pushed an iterate out of the cone. It prints
a line for each iteration, so a long silence gives that away.
"""

import os
import select
import subprocess
from pathlib import Path

_TICK = 0.1
_GRACE = 50
"""CSDP is stuck after this many times its longest iteration so far, counted in whole ticks."""


def run(command: list[str], folder: Path) -> int | None:
    """Pass the program's output on. Return its exit code, or None if it got stuck."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        silence, longest, iterating = 0, 1, False
        while not iterating or silence <= _GRACE * longest:
            if not select.select([process.stdout], [], [], _TICK)[0]:
                silence += 1
            elif said := os.read(process.stdout.fileno(), 1 << 16):
                os.write(1, said)
                # Iteration 0 is only the starting point, and says nothing of the pace.
                iterating |= b"Iter:  1 " in said
                silence, longest = 0, max(longest, silence + 1)
            else:
                return process.wait()
        process.kill()
    return None
