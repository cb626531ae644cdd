"""The scikit-learn classifier."""

from functools import partial
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.minimax.weights import WeightSet
from ncmk_solvers.options import require_positive
from ncmk_solvers.threads import own_threads

from ..hadamard import Products
from ..variants import classifier_model
from .base import KernelLearner, Task, one_target_each


class NCMKClassifier(ClassifierMixin, KernelLearner):
    """An SVM whose kernel is a learnt sum of base kernels and their Hadamard products.

    Several classes are separated pair by pair, and each pair learns its own weights. A class
    scores its worst margin against any other, and the best score wins.

    Parameters
    ----------
    kernels : list of Kernel, or "precomputed"
        By default (1 + x'z/d)², Gaussian, linear and Laplacian. Precomputed kernels come as an
        array of shape (n, n_train, M), or as a list of M matrices.
    order : int
        1 is linear MKL, 2 is NCMK, and 3 adds triple products.
    margin : {"l1", "l2", "hard"}
    C : float
    weights : WeightSet, optional
        The simplex by default.
    standardize : bool
        Whether numeric features get zero mean and unit variance over the training rows.
    normalize : {"auto", "cosine", "trace", "variance", "cosine+variance", None}
        Applied to each base kernel. "auto" is "cosine+variance" for the default kernels, None for
        precomputed ones, and "cosine" for yours, except "trace" for `Linear` on a single column
        or in regression.
    class_weight : dict or "balanced", optional
        It scales C, so it means nothing under a hard margin, which allows no errors to weigh.
    probability : bool
        Whether to calibrate `predict_proba`, by five more fits.
    solver, form, tol, time_limit, verbose
        As in `solve`, for each sub-problem.
    cache_size : float
        Megabytes of kernel values that may be held at once.
    n_jobs : int, optional
        How many sub-problems joblib runs at once.

    Attributes
    ----------
    kernel_weights_, kernel_names_, duality_gap_, solver_
    class_pairs_ : array of shape (sub-problems, 2)
        The classes behind each row of `kernel_weights_`.
    classes_, support_, n_support_, dual_coef_, intercept_
        As in `SVC`.
    """

    def __init__(
        self,
        kernels: Any = None,
        *,
        order: int = 2,
        margin: str = "l1",
        C: float = 1.0,
        weights: WeightSet | None = None,
        standardize: bool = True,
        normalize: str | None = "auto",
        class_weight: Any = None,
        probability: bool = False,
        solver: str = "auto",
        form: str = "lmi",
        tol: float = 1e-3,
        time_limit: float | None = None,
        cache_size: float = 1000,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self.kernels = kernels
        self.order = order
        self.margin = margin
        self.C = C
        self.weights = weights
        self.standardize = standardize
        self.normalize = normalize
        self.class_weight = class_weight
        self.probability = probability
        self.solver = solver
        self.form = form
        self.tol = tol
        self.time_limit = time_limit
        self.cache_size = cache_size
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the weights and the SVM. A zero sample weight drops the row."""
        require_positive(self.C, "C")
        K, rows, weight = self._training(X, sample_weight)
        y, weight = one_target_each(y, len(weight))[rows], weight[rows]
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InvalidInput(
                f"The rows that count hold one class, {self.classes_.tolist()[0]!r}. Give two."
            )
        if self.class_weight is not None:
            shares = compute_class_weight(
                self.class_weight, classes=self.classes_, y=y, sample_weight=weight
            )
            if not (shares > 0).all():
                raise InvalidInput("class_weight must be above 0. To drop a class, drop its rows.")
            weight = weight * shares[labels]

        machines = self._solve(K, self._tasks(labels, weight, np.arange(len(y))), self.n_jobs)
        if self.probability:
            self._sharpness = self._calibrate(K, labels, weight)
        self._keep(machines, rows, labels)
        self.n_support_ = np.bincount(
            labels[np.searchsorted(rows, self.support_)], minlength=len(self.classes_)
        )
        return self

    def decision_function(self, X: Any) -> Array:
        """Return the margin towards `classes_[1]` or, with more classes, each one's score."""
        scores = self._scores(self._decisions(X))
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Array:
        best = self._scores(self._decisions(X)).argmax(axis=1)
        return self.classes_[best]

    def _calibrated(self) -> bool:
        if not self.probability:
            raise AttributeError("predict_proba needs probability=True.")
        return True

    @available_if(_calibrated)
    def predict_proba(self, X: Any) -> Array:
        """Return a softmax of the scores, so the most probable class is the predicted one."""
        scores = self._scores(self._decisions(X))
        if not hasattr(self, "_sharpness"):
            raise InvalidInput("This model was fitted with probability=False. Fit it again.")
        return softmax(self._sharpness * scores, axis=1)

    @property
    def class_pairs_(self) -> Array:
        return self.classes_[np.sort(self._pairs)]

    @property
    def dual_coef_(self) -> Array:
        machines = self._fitted
        found = np.zeros((len(self.classes_) - 1, len(self.support_)))
        labels = np.repeat(np.arange(len(self.classes_)), self.n_support_)
        for machine, pair in zip(machines, self._pairs, strict=True):
            own = labels[machine.rows]
            other = sum(pair) - own
            found[other - (other > own), machine.rows] = machine.coefficients
        return found

    @property
    def _pairs(self) -> list[tuple[int, int]]:
        """The positive and the negative class of each sub-problem, as in `SVC`."""
        count = len(self.classes_)
        return [(1, 0)] if count == 2 else list(combinations(range(count), 2))

    def _tasks(self, labels: Array, weight: Array, among: Array) -> list[Task]:
        tasks: list[Task] = []
        for positive, negative in self._pairs:
            rows = among[(labels[among] == positive) | (labels[among] == negative)]
            y, C = np.where(labels[rows] == positive, 1.0, -1.0), self.C * weight[rows]
            tasks.append(
                (
                    rows,
                    partial(classifier_model, y=y, margin=self.margin, C=C, weights=self.weights),
                )
            )
        return tasks

    def _scores(self, decisions: Array) -> Array:
        scores = np.full((len(self.classes_), decisions.shape[1]), np.inf)
        for (positive, negative), margin in zip(self._pairs, decisions, strict=True):
            np.minimum(scores[positive], margin, out=scores[positive])
            np.minimum(scores[negative], -margin, out=scores[negative])
        return scores.T

    def _calibrate(self, K: Products, labels: Array, weight: Array) -> float:
        """Return the softmax's factor that best fits cross-validated scores."""
        from scipy.optimize import minimize_scalar

        n, counts = len(labels), np.bincount(labels)
        fold = np.empty(n, int)
        fold[np.argsort(labels, kind="stable")] = np.arange(n) % min(5, n)
        decisions = np.empty((len(self._pairs), n))
        for held in (fold == k for k in range(fold.max() + 1)):
            # A class's only row cannot be held out.
            training = np.flatnonzero(~held | (counts[labels] == 1))
            machines = self._solve(K, self._tasks(labels, weight, training), self.n_jobs)
            with own_threads():
                against = K.between(np.arange(n), np.flatnonzero(held))
                decisions[:, held] = [machine.decide(against) for machine in machines]

        # Platt's softened targets keep the factor finite on separable data.
        scores, doubt = self._scores(decisions), 1 / (counts[labels, None] + 2)
        own = labels[:, None] == np.arange(len(counts))
        targets = weight[:, None] * np.where(own, 1 - doubt, doubt / (len(counts) - 1))

        def loss(logarithm: float) -> float:
            return -(targets * log_softmax(np.exp(logarithm) * scores, axis=1)).sum()

        return float(np.exp(minimize_scalar(loss, bounds=(-7, 14), method="bounded").x))
