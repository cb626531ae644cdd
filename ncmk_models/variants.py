"""The SVM variants. Each only declares its dual problem; see `Model`."""

from typing import Any

import numpy as np

from ncmk_solvers.arrays import Array, vector
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.minimax.stack import Stack
from ncmk_solvers.minimax.weights import WeightSet

from .model import Model, as_stack

_PAPER = {"c": "e", "A": "y", "upper": "Ce", "ridge": "I/C"}


def hard_margin(K: Any, y: Any, *, weights: WeightSet | None = None) -> Model:
    """Equation (9): maximise e'α − ½ α'G(σ)α over α ≥ 0 with y'α = 0."""
    return _classifier("Hard-margin SVM", as_stack(K), y, weights)


def soft_margin_l1(K: Any, y: Any, C: Any = 1.0, *, weights: WeightSet | None = None) -> Model:
    """Equation (10): the hard margin with α ≤ C. C is one number, or one for each sample."""
    K = as_stack(K)
    return _classifier("1-norm soft-margin SVM", K, y, weights, upper=_costs(C, K))


def soft_margin_l2(K: Any, y: Any, C: Any = 1.0, *, weights: WeightSet | None = None) -> Model:
    """Equation (11): the hard margin with G(σ) + I/C. C is one number, or one for each sample."""
    K = as_stack(K)
    upper, ridge = _squared_loss(_costs(C, K))
    return _classifier("2-norm soft-margin SVM", K, y, weights, upper=upper, ridge=ridge)


def classifier_model(
    K: Any, y: Any, margin: str, C: Any, weights: WeightSet | None = None
) -> Model:
    """Return the variant that `margin` names: "hard", "l1" or "l2"."""
    if margin == "hard":
        return hard_margin(K, y, weights=weights)
    if margin not in ("l1", "l2"):
        raise InvalidInput(f"margin must be 'hard', 'l1' or 'l2'; got {margin!r}.")
    return (soft_margin_l1 if margin == "l1" else soft_margin_l2)(K, y, C, weights=weights)


def _classifier(name: str, K: Stack, y: Any, weights: WeightSet | None, **terms: Any) -> Model:
    y = _labels(y, K, terms.get("upper", np.inf))
    return Model(
        K, c=1, signs=y, equalities=[(y, 0)], weights=weights, name=name, symbols=_PAPER, **terms
    )


def _squared_loss(C: Array) -> tuple[Array, Array]:
    """Return the upper bounds and the ridge. A sample of zero cost is held at zero."""
    return np.where(C > 0, np.inf, 0.0), np.divide(1, C, out=np.zeros(len(C)), where=C > 0)


def _labels(y: Any, K: Stack, upper: Any) -> Array:
    y = np.asarray(y)
    if y.shape != (K.size,):
        raise InvalidInput(f"y has shape {y.shape}; expected ({K.size},), one label for each row.")
    if y.dtype.kind not in "iuf" or (abs(y) != 1).any():
        seen = ", ".join(list(dict.fromkeys(map(repr, y.tolist())))[:4])
        raise InvalidInput(
            f"Labels must be +1 and −1, not {seen}. "
            "Convert them with np.where(y == positive_class, 1, -1), or use NCMKClassifier."
        )
    counted = y[np.broadcast_to(upper, y.shape) > 0]
    if (counted == counted[0]).all():
        raise InvalidInput(f"All labels that count are {counted[0]:+g}. Give both +1 and −1.")
    return y.astype(float)


def _costs(C: Any, K: Stack) -> Array:
    costs = vector(C, K.size, "C")
    if (costs < 0).any() or not costs.any():
        raise InvalidInput("C must be above 0; a single sample's C may be 0, which drops it.")
    return costs
