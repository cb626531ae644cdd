"""Fitted objects as JSON plus plain arrays. Only the classes listed here are ever rebuilt."""

import sys
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np
from scipy import sparse

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput

from .. import kernels, weights
from ..estimators.base import Machine
from ..estimators.precomputed import Precomputed
from ..kernels.bank import Bank
from ..kernels.normalize import Scaling
from ..kernels.views import View

_PUBLIC = [getattr(module, name) for module in (kernels, weights) for name in module.__all__]
_RECORDS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (Bank, Machine, Precomputed, View, *_PUBLIC)
    if isinstance(kind, type)
}


class Encoder:
    """Turns a value into JSON, and collects its arrays. A shared record is written once."""

    def __init__(self) -> None:
        self.arrays: list[Array] = []
        self._seen: dict[int, int] = {}

    def __call__(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list):
            return [self(item) for item in value]
        return dict([self._tagged(value)])

    def _tagged(self, value: Any) -> tuple[str, Any]:
        if isinstance(value, Scaling):
            return "scaling", self(list(value))
        if isinstance(value, tuple | range):
            return "tuple", self(list(value))
        if isinstance(value, slice):
            return "slice", self([value.start, value.stop, value.step])
        if isinstance(value, dict):
            return "dict", self([list(pair) for pair in value.items()])
        if sparse.issparse(value):
            return "csr", self([value.data, value.indices, value.indptr, list(value.shape)])
        if hasattr(value, "__array__"):
            value = np.asarray(value)
            if value.dtype == object:
                return "objects", self([value.ravel().tolist(), list(value.shape)])
            self.arrays.append(value)
            return "array", len(self.arrays) - 1
        if id(value) in self._seen:
            return "same", self._seen[id(value)]
        found = self._shared(value)
        self._seen[id(value)] = len(self._seen)
        return found

    def _shared(self, value: Any) -> tuple[str, Any]:
        kind = type(value).__name__
        if _RECORDS.get(kind) is type(value):
            parts = fields(_RECORDS[kind])
            return "record", [kind, {f.name: self(getattr(value, f.name)) for f in parts}]
        if "networkx" in sys.modules and isinstance(value, sys.modules["networkx"].Graph):
            edges = [
                [
                    u,
                    v,
                    {key: x for key, x in data.items() if isinstance(x, int | float | np.number)},
                ]
                for u, v, data in value.edges(data=True)
            ]
            return "graph", self([value.is_multigraph(), list(value), edges])
        raise InvalidInput(
            f"A model file holds no code, so it cannot store this {kind}. "
            "Save a model with your own functions or classes by pickle instead."
        )


class Decoder:
    """The inverse of `Encoder`."""

    def __init__(self, array: Callable[[int], Array]) -> None:
        self._array = array
        self._seen: list[Any] = []

    def __call__(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self(item) for item in value]
        if not isinstance(value, dict):
            return value
        ((tag, content),) = value.items()
        if tag == "record":
            kind, parts = content
            self._seen.append(_RECORDS[kind](**{name: self(part) for name, part in parts.items()}))
            return self._seen[-1]
        content = self(content)
        if tag == "graph":
            self._seen.append(_graph(*content))
            return self._seen[-1]
        builders: dict[str, Callable[[Any], Any]] = {
            "scaling": lambda parts: Scaling(*parts),
            "tuple": tuple,
            "slice": lambda parts: slice(*parts),
            "dict": dict,
            "csr": lambda parts: _csr(*parts),
            "objects": lambda parts: np.fromiter(parts[0], dtype=object).reshape(parts[1]),
            "array": self._array,
            "same": self._seen.__getitem__,
        }
        return builders[tag](content)


def _csr(data: Array, indices: Array, starts: Array, shape: list[int]) -> Any:
    matrix = sparse.csr_array((data, indices, starts), shape=tuple(shape))
    matrix.check_format(full_check=True)
    return matrix


def _graph(parallel_edges: bool, nodes: list[Any], edges: list[Any]) -> Any:
    import networkx

    graph = networkx.MultiGraph() if parallel_edges else networkx.Graph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(map(tuple, edges))
    return graph
