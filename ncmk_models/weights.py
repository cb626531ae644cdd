"""The weight sets that models accept."""

from ncmk_solvers.minimax.fixed_trace import FixedTrace
from ncmk_solvers.minimax.weights import ConstrainedSimplex, LpBall, Simplex

__all__ = ["ConstrainedSimplex", "FixedTrace", "LpBall", "Simplex"]
