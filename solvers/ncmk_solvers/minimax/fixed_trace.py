"""Equation (7), Lanckriet's weight set: any signs, a fixed trace and a semidefinite sum."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array, numbers
from ..conic.problem import Cone, Constraint
from ..errors import InvalidInput
from ..linalg import least_squares
from ..options import require_positive
from .definiteness import ROUNDING
from .stack import Stack
from .weights import WeightSet


@dataclass(frozen=True, eq=False)
class FixedTrace(WeightSet):
    """Σ σ_t K_t ⪰ 0 with the given trace. Only the LMI form can express it.

    Parameters
    ----------
    trace : float, optional
        By default the kernels' mean trace.
    kernels : Hadamard products or a (T, M, M) array, optional
        The same kernels over the training rows followed by the test rows, so that the sum is a
        kernel on both. By default the training rows alone.
    """

    trace: Any = None
    kernels: Any = field(default=None, repr=False)
    witness: Array | None = field(default=None, repr=False)
    """The multiplier of the semidefinite constraint, which makes `support` tight."""

    def bind(self, kernels: Stack) -> "FixedTrace":
        given = kernels if self.kernels is None else self.kernels
        K = given.dense() if isinstance(given, Stack) else numbers(given, "FixedTrace's kernels")
        T, N = len(kernels), kernels.size
        fits = K.ndim == 3 and len(K) == T and K.shape[1] == K.shape[2] >= N
        limit = ROUNDING * kernels.magnitudes[:, None, None]
        if not (
            fits and np.isfinite(K).all() and (abs(K[:, :N, :N] - kernels.dense()) <= limit).all()
        ):
            raise InvalidInput(
                f"FixedTrace's kernels have shape {K.shape}. They must be the model's {T} kernels "
                f"over its {N} training rows first, then the test rows."
            )
        trace = np.einsum("tii", K).mean() if self.trace is None else self.trace
        require_positive(trace, "trace")
        return replace(self, trace=float(trace), kernels=(K + K.transpose(0, 2, 1)) / 2)

    @cached_property
    def _traces(self) -> Array:
        return np.einsum("tii", self.kernels)

    def project(self, sigma: Array) -> Array:
        centre = np.full(len(sigma), self.trace / self._traces.sum())
        if sigma @ self._traces > 0:
            sigma = sigma * (self.trace / (sigma @ self._traces))
            for share in (0.0, *np.logspace(-12, -0.5, 24)):
                mixed = (1 - share) * sigma + share * centre
                if (
                    np.linalg.eigvalsh(np.tensordot(mixed, self.kernels, 1))[0]
                    >= -1e-14 * self.trace
                ):
                    return mixed
        return centre

    def support(self, q: Array) -> float:
        # For any M with ⟨M, K_t⟩ = q_t, σ'q = ⟨M, K(σ)⟩ ≤ trace · λmax(M). At an optimum
        # M = λI − witness, so we take the nearest matrix to that which meets the equalities.
        T, n, _ = self.kernels.shape
        flat = self.kernels.reshape(T, -1)
        lengths = np.maximum(np.linalg.norm(flat, axis=1), 1e-300)
        flat, q, traces = flat / lengths[:, None], q / lengths, self._traces / lengths
        M = np.zeros(n * n) if self.witness is None else -self.witness.ravel()
        M += np.eye(n).ravel() * (traces @ (q - flat @ M) / (traces @ traces))
        M += least_squares(flat, q - flat @ M)
        return self.trace * float(np.linalg.eigvalsh(M.reshape(n, n))[-1])

    def constraints(self, T: int) -> list[Constraint]:
        flat, text = self.kernels.reshape(T, -1).T, f"trace Σ σ_t K_t = {self.trace:g}"
        return [
            Constraint("psd", Cone.PSD, {"sigma": flat}, np.zeros(len(flat)), "Σ σ_t K_t ⪰ 0"),
            Constraint(
                "trace", Cone.ZERO, {"sigma": self._traces[None]}, np.array([-self.trace]), text
            ),
        ]
