"""The compiled loops over kernel entries. Small problems never import this module."""

import math
from typing import Any

import numpy as np
from numba import carray, types
from numba.extending import intrinsic

from ncmk_solvers.arrays import Array
from ncmk_solvers.compiled import compiled

from .gram import EXP

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52
_TAYLOR = tuple(1 / math.factorial(k) for k in range(13, -1, -1))


def _typed_pointer(_: Any, address: Any) -> Any:
    """Tables come by address, so that one compiled loop serves any number of them."""
    kind = types.CPointer(types.float64)
    return kind(address), lambda context, builder, _, values: builder.inttoptr(
        values[0], context.get_value_type(kind)
    )


_pointer: Any = intrinsic(_typed_pointer)


@compiled
def _exp(x: float) -> float:
    """exp(x) for x ≤ 709 within a few ulps, in plain arithmetic: libm's does not vectorise."""
    x = x if x > -700.0 else -700.0
    rounded = x * (1 / math.log(2)) + _ROUNDER
    n = rounded - _ROUNDER
    r = x - n * _LN2_HIGH - n * _LN2_LOW
    # Even and odd terms apart, so that two chains of multiplications overlap.
    square, even, odd = r * r, 0.0, 0.0
    for k in range(0, len(_TAYLOR), 2):
        odd, even = odd * square + _TAYLOR[k], even * square + _TAYLOR[k + 1]
    series = even + r * odd
    power = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    # Flushing to zero keeps products of kernels clear of slow subnormal numbers.
    return series * power if x > -230.0 else 0.0


@compiled
def _link(
    P: Array, slope: float, power: int, u: float, s: float, us: Array, ss: Array, out: Array
) -> None:
    """Evaluate one row of a `Gram`."""
    if power == EXP:
        for k in range(len(out)):
            out[k] = _exp(slope * P[k] + u + us[k]) * (s * ss[k])
    elif power <= 2:
        for k in range(len(out)):
            x = slope * P[k] + u + us[k]
            out[k] = (x * x if power == 2 else x) * (s * ss[k])
    else:
        for k in range(len(out)):
            out[k] = s * ss[k]
        for _ in range(power):
            for k in range(len(out)):
                out[k] *= slope * P[k] + u + us[k]


@compiled
def accumulate(
    row_addresses: Array,
    gathered: Array,
    columns: Array,
    links: Array,
    left: Array,
    right: Array,
    terms: Array,
    term_weights: Array,
    row_weights: Array,
    out: Array,
    term_stride: int,
    row_stride: int,
) -> None:
    """Add term_weights[t] row_weights[i] K_t[i, k] to out[t term_stride + i row_stride + k].

    Row i of table p starts at row_addresses[p, i], and is indexed through `columns` if
    gathered[p]. links[m] is kernel m's table, slope and power; a power of −1 means the table as
    it is. left[m] and right[m] hold its shifts and scales.
    """
    n, M = len(columns), len(links)
    tables, base, partial = np.empty((len(gathered), n)), np.empty((M, n)), np.empty(n)
    table_at, base_at = np.empty(len(gathered), np.int64), np.empty(M, np.int64)
    for i in range(len(row_weights)):
        for p in range(len(gathered)):
            table_at[p] = row_addresses[p, i]
            if gathered[p]:
                source, target = _pointer(table_at[p]), tables[p]
                for k in range(n):
                    target[k] = source[columns[k]]
                table_at[p] = target.ctypes.data
        for m in range(M):
            base_at[m], power = table_at[int(links[m, 0])], int(links[m, 2])
            if power >= 0:
                P, u, s = carray(_pointer(base_at[m]), n), left[m, 0, i], left[m, 1, i]
                _link(P, links[m, 1], power, u, s, right[m, 0], right[m, 1], base[m])
                base_at[m] = base[m].ctypes.data
        for t in range(len(terms)):
            weight = term_weights[t] * row_weights[i]
            target = carray(_pointer(out.ctypes.data + 8 * (t * term_stride + i * row_stride)), n)
            first = carray(_pointer(base_at[terms[t, 0]]), n)
            if terms.shape[1] == 1 or terms[t, 1] < 0:
                for k in range(n):
                    target[k] += weight * first[k]
                continue
            for f in range(2, terms.shape[1]):
                if terms[t, f] >= 0:
                    other = carray(_pointer(base_at[terms[t, f]]), n)
                    for k in range(n):
                        partial[k] = first[k] * other[k]
                    first = partial
            second = carray(_pointer(base_at[terms[t, 1]]), n)
            for k in range(n):
                target[k] += weight * first[k] * second[k]
