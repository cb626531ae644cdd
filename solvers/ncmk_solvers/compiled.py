"""The settings of all compiled code."""

from numba import njit

compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
"""Cached on disk, free of the GIL, and strict about infinity and NaN."""
