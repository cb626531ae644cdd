"""Benchmarks of the NCMK solvers and their peers."""

import lazy_loader

# The public names are imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"runner": ["run"], "store": ["read_rows"], "suite": ["Suite"]}
)
