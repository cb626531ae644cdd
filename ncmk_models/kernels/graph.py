"""The diffusion kernel on the nodes of a graph."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy import linalg, sparse

from ncmk_solvers.arrays import Array, Matrix
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.options import require_positive

from ..gram import Gram, Index
from .base import Kernel, Pair, Reads
from .numeric import InnerProducts

MAX_ENTRIES = 100_000_000
"""The limit on nodes times the nodes of the largest component: 10,000 nodes if connected."""


class _Modes(NamedTuple):
    """The Laplacian's eigenpairs, component by component, padded to the largest one.

    `vectors` has a row for each node, and `values` a row for each component.
    """

    adjacency: Matrix
    component: Array
    values: Array
    vectors: Array


_copies: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
_known: WeakKeyDictionary[Any, dict[Hashable, _Modes]] = WeakKeyDictionary()
"""Decompositions live as long as their graph, and serve only while its edges are the same."""


class _WithinComponents(InnerProducts):
    def __init__(self, features: Pair, components: Pair) -> None:
        super().__init__(features)
        self.components = components

    def block(self, rows: Index, columns: Index) -> Array:
        P = super().block(rows, columns)
        P *= self.components.left[rows, None] == self.components.right[columns]
        return P


@dataclass(frozen=True)
class Diffusion(Kernel):
    """exp(−beta L) between nodes, where L = D − A is the graph's Laplacian.

    Parameters
    ----------
    graph : undirected networkx graph
        It holds every node, those to predict too. A fitted estimator keeps its own copy.
    beta : float
        How far similarity spreads.
    weight : str or None
        The edge attribute that fills A, 1 where absent. Parallel edges add up; loops are ignored.
    normalized : bool
        Use D^(−1/2) L D^(−1/2), which suits graphs with very uneven degrees.
    """

    reads: ClassVar[Reads] = "nodes"
    graph: Any
    beta: float = 1.0
    weight: str | None = "weight"
    normalized: bool = False

    def gram(self, pair: Pair) -> Gram:
        import networkx as nx

        require_positive(self.beta, "beta")
        if not isinstance(self.graph, nx.Graph):
            raise InvalidInput(
                f"Diffusion needs a networkx graph, not {type(self.graph).__name__}. "
                "Build one with networkx.Graph(edges)."
            )
        if self.graph.is_directed():
            raise InvalidInput("Diffusion needs an undirected graph. Give graph.to_undirected().")
        place = {node: i for i, node in enumerate(self.graph)}
        left, right = _locate(pair.left, place), _locate(pair.right, place)
        modes = self._modes(self._adjacency(place))
        # Modes that have decayed below rounding are left out.
        root = np.exp(-0.5 * self.beta * modes.values)
        root = np.where(root > 1e-10, root, 0.0)[:, : (root > 1e-10).sum(axis=1).max()]

        def features(nodes: Array) -> Array:
            F = modes.vectors[nodes, : root.shape[1]]
            F *= root[modes.component[nodes]]
            return F

        F = features(left)
        table = _WithinComponents(
            Pair(F, F if pair.right is pair.left else features(right)),
            Pair(modes.component[left], modes.component[right]),
        )
        return Gram(f"diffusion({self.beta:.3g})", table)

    def snapshot(self) -> "Diffusion":
        import networkx as nx

        if not isinstance(self.graph, nx.Graph):
            return self
        # Kernels on one graph get one copy, so that they still share its decomposition.
        copy = _copies.get(self.graph)
        if copy is None or list(copy) != list(self.graph) or copy.adj != self.graph.adj:
            copy = _copies[self.graph] = self.graph.copy()
        return replace(self, graph=copy)

    def _adjacency(self, place: dict[Any, int]) -> Matrix:
        edges = []
        for u, v, data in self.graph.edges(data=True):
            w = data.get(self.weight, 1.0)
            if not (isinstance(w, Real) and 0 <= float(w) < math.inf):
                raise InvalidInput(
                    f"Edge ({u!r}, {v!r}) has weight {w!r}. Diffusion needs finite numbers of 0 "
                    "or more; weight=None ignores them."
                )
            if w and u != v:
                edges.append((place[u], place[v], float(w)))
        i, j, weights = np.reshape(edges, (-1, 3)).T
        A = sparse.csr_array((weights, (i.astype(int), j.astype(int))), (len(place), len(place)))
        return A + A.T

    def _modes(self, A: Matrix) -> _Modes:
        known, key = _known.setdefault(self.graph, {}), (self.weight, bool(self.normalized))
        modes = known.get(key)
        if modes is None or modes.adjacency.shape != A.shape or (modes.adjacency != A).nnz:
            modes = known[key] = _decompose(A, bool(self.normalized))
        return modes


def _locate(nodes: Array, place: dict[Any, int]) -> Array:
    """Return each node's position. The float 3.0 finds node 3, since they are equal as keys."""
    if not len(nodes):
        raise InvalidInput("X has no rows.")
    found = np.empty(len(nodes), int)
    for row, node in enumerate(nodes):
        try:
            found[row] = place[node]
        except (KeyError, TypeError):
            raise InvalidInput(
                f"{node!r:.60} is not a node of the graph, whose nodes start {list(place)[:3]}. "
                "Add it to the graph before fitting, or check the column."
            ) from None
    return found


def _decompose(A: Matrix, normalized: bool) -> _Modes:
    from scipy.sparse import csgraph

    _, component = csgraph.connected_components(A, directed=False)
    sizes = np.bincount(component)
    if len(component) * sizes.max() > MAX_ENTRIES:
        raise InvalidInput(
            f"The graph has {len(component):,} nodes, {sizes.max():,} in its largest component; "
            f"the limit on their product is {MAX_ENTRIES:,}. Use a subgraph."
        )
    order = np.argsort(component, kind="stable")
    L = sparse.csr_array(csgraph.laplacian(A, normed=normalized))[order][:, order]
    values = np.full((len(sizes), sizes.max()), np.inf)
    vectors = np.zeros((len(component), sizes.max()))
    vectors[:, 0] = 1.0
    ends = sizes.cumsum()
    for c in np.flatnonzero(sizes > 1):
        size, part = sizes[c], slice(ends[c] - sizes[c], ends[c])
        values[c, :size], vectors[order[part], :size] = linalg.eigh(
            L[part, part].toarray(order="F"), overwrite_a=True, driver="evd"
        )
    # Each component's lowest eigenvalue is exactly 0; a large beta would magnify its rounding.
    values[:, 0] = 0.0
    return _Modes(A, component, np.maximum(values, 0.0), vectors)
