"""The SVM variants. Each only declares its dual problem; see `Model`."""

from numbers import Real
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


def nu_svm(
    K: Any, y: Any, nu: float = 0.5, *, sample_weight: Any = 1.0, weights: WeightSet | None = None
) -> Model:
    """The ν-SVM: at most a share ν of the samples are margin errors, and at least ν are support.

    The margin is `result.gamma[1]`; LIBSVM divides its decision values by it.
    """
    K = as_stack(K)
    upper = _costs(sample_weight, K, "sample_weight")
    y = _labels(y, K, upper)
    most = 2 * min(upper[y > 0].sum(), upper[y < 0].sum()) / upper.sum()
    sums = [(y, 0), (1, _share(nu, most) * upper.sum())]
    return Model(K, c=0, signs=y, upper=upper, equalities=sums, weights=weights, name="ν-SVM")


def one_class(
    K: Any, nu: float = 0.5, *, sample_weight: Any = 1.0, weights: WeightSet | None = None
) -> Model:
    """The one-class SVM, scaled as in LIBSVM. At most a share ν of the samples fall outside."""
    K = as_stack(K)
    upper = _costs(sample_weight, K, "sample_weight")
    total = [(1, _share(nu, 1.0) * upper.sum())]
    return Model(K, c=0, upper=upper, equalities=total, weights=weights, name="One-class SVM")


def svr(
    K: Any, y: Any, C: Any = 1.0, epsilon: float = 0.1, *, weights: WeightSet | None = None
) -> Model:
    """ε-support-vector regression. α holds the N variables above the tube, then the N below."""
    K = as_stack(K)
    y, width = vector(y, K.size, "y"), vector(epsilon, K.size, "epsilon")
    if (width < 0).any():
        raise InvalidInput("epsilon must not be negative.")
    signs = np.repeat([1, -1], K.size)
    return Model(
        K,
        c=np.r_[y - width, -y - width],
        upper=np.tile(_costs(C, K), 2),
        signs=signs,
        rows=np.tile(np.arange(K.size), 2),
        equalities=[(signs, 0)],
        weights=weights,
        name="ε-support-vector regression",
    )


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


def _share(nu: float, most: float) -> float:
    if not (isinstance(nu, Real) and 0 < nu <= most):
        raise InvalidInput(f"nu must be above 0 and, for these data, at most {most:.4g}.")
    return nu


def _costs(C: Any, K: Stack, name: str = "C") -> Array:
    costs = vector(C, K.size, name)
    if (costs < 0).any() or not costs.any():
        raise InvalidInput(f"{name} must be above 0, though a zero for some samples drops them.")
    return costs
