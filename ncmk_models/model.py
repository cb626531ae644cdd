"""The declaration of a model. Everything else is derived from it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ncmk_solvers.arrays import Array, numbers, vector
from ncmk_solvers.conic.problem import ConicProblem
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.minimax.problem import Minimax
from ncmk_solvers.minimax.stack import Stack
from ncmk_solvers.minimax.weights import Simplex, WeightSet

from .cone_form import derive_socp
from .hadamard import hadamard_products
from .schur import derive_lmi

_SYMBOLS = {"c": "c", "lower": "lower", "upper": "upper", "ridge": "R", "A": "A'", "a": "a"}


def as_stack(K: Any) -> Stack:
    """Return Hadamard products unchanged, and any other matrices checked and used as given."""
    return K if isinstance(K, Stack) else hadamard_products(K, order=1)


class Model:
    """min over σ in W, max over α, of c'α − ½ α'(Σ σ_t G_t + R)α, within bounds and equalities.

    G_t[i, j] = signs[i] signs[j] K_t[rows[i], rows[j]], and the model predicts
    f(x) = Σ_i signs[i] α_i k(x_rows[i], x) + b. The bias b is minus the multiplier of the
    equality whose coefficients are `signs`, and zero if there is no such equality.

    Parameters
    ----------
    K : Hadamard products, a list of matrices, or a (T, N, N) array
    c, lower, upper, ridge, signs : a number, or one for each variable
        Bounds may be infinite. R = diag(ridge). Signs are ±1.
    equalities : list of (coefficients, value)
    rows : integer array, optional
        The kernel row of each variable, where they are not simply 0 … N − 1.
    weights : WeightSet, optional
        W; the simplex by default.
    name, symbols
        For printing: a title, and what to call "c", "lower", "upper", "ridge", "A" and "a".
    """

    def __init__(
        self,
        K: Any,
        *,
        c: Any,
        lower: Any = 0.0,
        upper: Any = np.inf,
        equalities: Sequence[tuple[Any, float]] = (),
        ridge: Any = 0.0,
        signs: Any = 1.0,
        rows: Any = None,
        weights: WeightSet | None = None,
        name: str = "Custom model",
        symbols: Mapping[str, str] | None = None,
    ) -> None:
        kernels = as_stack(K)
        rows = _rows(rows, kernels.size)
        n = len(rows)
        if not isinstance(weights, WeightSet | None):
            raise InvalidInput(f"weights must be a weight set such as Simplex(), not {weights!r}.")
        self.name = name
        self.symbols = {**_SYMBOLS, **(symbols or {})}
        self.problem = Minimax(
            kernels,
            (weights or Simplex()).bind(kernels),
            c=vector(c, n, "c"),
            lower=vector(lower, n, "lower", infinite=True),
            upper=vector(upper, n, "upper", infinite=True),
            A=np.array([vector(row, n, "An equality") for row, _ in equalities]).reshape(-1, n),
            a=vector([value for _, value in equalities], len(equalities), "An equality's value"),
            ridge=vector(ridge, n, "ridge"),
            signs=vector(signs, n, "signs"),
            rows=rows,
        )
        _check(self.problem)

    @property
    def kernel_names(self) -> Sequence[str]:
        return self.problem.kernels.names

    def lmi(self) -> ConicProblem:
        """Return the abstract LMI model: readable, and independent of any solver."""
        return derive_lmi(self.problem, self.name, self.symbols)

    def socp(self) -> ConicProblem:
        """Return Lanckriet's cone form, which needs weights that are not negative."""
        return derive_socp(self.problem, self.name, self.symbols)

    def picos(self) -> Any:
        """Return the LMI as a PICOS problem to edit and pass to `solve(model, edited=...)`.

        Its variables are "u", "sigma", "beta", "gamma" and "delta", where the model has them.
        """
        from ncmk_solvers.conic.picos_bridge import to_picos

        return to_picos(self.lmi())

    def bias(self, gamma: Array) -> float:
        """Return b, given the multipliers of the equalities."""
        p = self.problem
        for row, multiplier in zip(p.A * p.signs, gamma, strict=True):
            if row[0] != 0 and (row == row[0]).all():
                return -float(multiplier * row[0])
        return 0.0

    def __repr__(self) -> str:
        kernels = self.problem.kernels
        return f"<{self.name}: N = {kernels.size}, T = {len(kernels)}>"


def _rows(rows: Any, N: int) -> Array:
    if rows is None:
        return np.arange(N)
    given = numbers(rows, "rows")
    if given.ndim != 1 or not len(given) or not np.isin(given, np.arange(N)).all():
        raise InvalidInput(f"rows must be a list of kernel rows, whole numbers from 0 to {N - 1}.")
    return given.astype(int)


def _check(p: Minimax) -> None:
    if (abs(p.signs) != 1).any():
        raise InvalidInput("signs must be +1 or −1. Put other factors into the bounds and c.")
    if (p.ridge < 0).any():
        raise InvalidInput("ridge must not be negative, or the model is not convex.")
    if not ((p.lower <= p.upper) & (p.lower < np.inf) & (p.upper > -np.inf)).all():
        raise InvalidInput("Some lower bound exceeds its upper bound. Keep lower ≤ upper.")
    if (np.isinf(p.lower) & np.isinf(p.upper) & (p.ridge == 0)).any():
        raise InvalidInput(
            "A variable with no bound and no ridge has no certificate. Give it a bound or a ridge."
        )
    if p.feasible(np.zeros(len(p.c))) is None:
        raise InvalidInput("No α meets both the bounds and the equalities. Loosen one of them.")
