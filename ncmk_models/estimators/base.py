"""What the three estimators share: parameters, input, solving sub-problems and prediction."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, is_regressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import _safe_indexing, assert_all_finite, column_or_1d, gen_batches
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput
from ncmk_solvers.minimax.fixed_trace import FixedTrace
from ncmk_solvers.minimax.stack import SMALL_KERNELS, SMALL_ROWS
from ncmk_solvers.minimax.weights import Simplex
from ncmk_solvers.options import Options, cache_bytes
from ncmk_solvers.registry import NativeBackend, backend
from ncmk_solvers.threads import own_threads

from ..gram import Gram
from ..hadamard import Products, all_terms
from ..kernels import Gaussian, Kernel, Laplacian, Linear, Polynomial
from ..kernels.bank import Bank
from ..kernels.views import View, as_table
from ..matrices import training_grams
from ..model import Model
from ..solving import solve
from .precomputed import Precomputed, precomputed_matrices

_TINY = 64
"""Up to this many rows, full precision costs a millisecond more. It makes a fit independent of
the order of the rows, and a weight of 2 the same as a repeated row."""


@dataclass(frozen=True, eq=False)
class Machine:
    """One solved sub-problem: f(x) = Σ_i coefficients[i] k_weights(x_rows[i], x) + bias."""

    rows: Array
    coefficients: Array
    weights: Array
    bias: float
    gap: float
    solver: str
    iterations: int
    warning: str = ""

    def decide(self, K: Products) -> Array:
        v = np.bincount(self.rows, self.coefficients, K.size)
        return K.predict(self.weights, v) + self.bias


Task = tuple[Array, Callable[[Products], Model]]
"""A sub-problem: its training rows, and the builder of its model from the kernels on them."""


class KernelLearner(BaseEstimator):
    """The base of the estimators. `NCMKClassifier` documents the shared parameters."""

    kernels: Any
    order: int
    weights: Any
    standardize: bool
    normalize: str | None
    solver: str
    form: str
    tol: float
    time_limit: float | None
    cache_size: float
    verbose: bool | None

    _default_kernels: Sequence[Kernel] = (
        Polynomial(gamma="auto"),
        Gaussian(),
        Linear(),
        Laplacian(),
    )
    _default_normalize = "cosine+variance"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, and those of kernel i as `kernels__i__name`."""
        params = super().get_params(deep)
        if deep and isinstance(self.kernels, list | tuple):
            for i, kernel in enumerate(self.kernels):
                for field in fields(kernel) if isinstance(kernel, Kernel) else ():
                    params[f"kernels__{i}__{field.name}"] = getattr(kernel, field.name)
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters, including those of kernel i as `kernels__i__name`."""
        nested = {key: params.pop(key) for key in list(params) if key.startswith("kernels__")}
        super().set_params(**params)
        for key, value in nested.items():
            if key not in self.get_params():
                raise InvalidInput(
                    f"There is no parameter {key}. Give kernels= a list, and name its items by "
                    "position, as in kernels__0__gamma."
                )
            _, i, name = key.split("__")
            self.kernels = list(self.kernels)
            self.kernels[int(i)] = replace(self.kernels[int(i)], **{name: value})
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self._precomputed
        return tags

    @property
    def _precomputed(self) -> bool:
        return isinstance(self.kernels, str) and self.kernels == "precomputed"

    def _base_kernels(self) -> Sequence[Kernel]:
        given = self._default_kernels if self.kernels is None else self.kernels
        given = [given] if isinstance(given, Kernel) else given
        if not (
            isinstance(given, list | tuple) and given and all(isinstance(k, Kernel) for k in given)
        ):
            raise InvalidInput(
                "kernels must be None, 'precomputed' or a list such as [Gaussian(), Linear()]; "
                "wrap a function of your own in Custom(function)."
            )
        return given

    def _read(self, X: Any, reset: bool) -> tuple[Any, int]:
        """Return X as a table, or as matrices by name, with its number of rows."""
        if self._precomputed:
            if reset and getattr(X, "ndim", 0) == 3 and X.shape[0] != X.shape[1]:
                raise InvalidInput(
                    f"X has shape {X.shape}; expected (n, n_train, M), with the kernels last. "
                    "Use np.dstack(matrices), or give a list."
                )
            matrices = precomputed_matrices(X)
            return matrices, len(np.atleast_1d(next(iter(matrices.values()))))
        kernels = self._base_kernels()
        if all(k.reads in ("numbers", "counts") and k.columns is None for k in kernels):
            X = validate_data(self, X, accept_sparse="csr", dtype=float, reset=reset)
            return X, X.shape[0]
        X = as_table(X, kernels)
        if X.shape[0] == 0:
            raise InvalidInput("X has no rows.")
        return validate_data(self, X, skip_check_array=True, reset=reset), X.shape[0]

    def _training(self, X: Any, sample_weight: Any) -> tuple[Products, Array, Array]:
        """Return the kernels on the rows of nonzero weight, those rows, and all the weights."""
        for name in ("_machines", "_sharpness", "metadata_"):
            self.__dict__.pop(name, None)
        cache_bytes(self.cache_size)
        Options(self.tol, self.time_limit)
        table, n = self._read(X, reset=True)
        weight = np.ones(n)
        if sample_weight is not None:
            weight = _check_sample_weight(
                sample_weight, weight, dtype=float, ensure_non_negative=True
            )
        rows = np.flatnonzero(weight)
        if not len(rows):
            raise InvalidInput("Every sample weight is zero. Give some rows a weight.")
        self._bank: Bank | Precomputed
        if self._precomputed:
            grams = self._given_grams(table, rows)
        else:
            normalize = self._automatic_scaling if self.normalize == "auto" else self.normalize
            table = table if len(rows) == n else _safe_indexing(table, rows)
            names = getattr(self, "feature_names_in_", None)
            shares = None if sample_weight is None else weight[rows]
            with own_threads():
                self._bank, grams = Bank.fit(
                    self._base_kernels(), table, names, self.standardize, normalize, shares
                )
        self._terms = all_terms(len(grams), self.order)
        K = Products(grams, self._terms)
        self.kernel_names_ = K.names
        return K, rows, weight

    def _automatic_scaling(self, kernel: Kernel, view: View) -> str:
        """Unit diagonal discards ‖x‖, which is all of a single column and the slope of a trend."""
        if self.kernels is None:
            return self._default_normalize
        needs_length = len(view.columns) == 1 or is_regressor(self)
        return "trace" if isinstance(kernel, Linear) and needs_length else "cosine"

    def _given_grams(self, matrices: dict[str, Array], rows: Array) -> Sequence[Gram]:
        if self.normalize not in ("auto", None):
            raise InvalidInput(
                "Precomputed kernels are used as given, since new rows come without their own "
                "kernel values. Normalise them yourself, and leave out normalize."
            )
        grams = training_grams(matrices)
        self.n_features_in_ = grams[0].table.shape[0]
        self._bank = Precomputed(list(matrices), self.n_features_in_, rows)
        return Products(grams, all_terms(len(grams), 1)).between(rows, rows).grams

    def _solve(
        self, K: Products, tasks: Sequence[Task], n_jobs: int | None = None
    ) -> list[Machine]:
        """Solve the sub-problems through joblib, after computing what they share."""
        options = {
            name: getattr(self, name) for name in ("solver", "form", "tol", "time_limit", "verbose")
        }
        if isinstance(backend(self.solver), NativeBackend) and not isinstance(
            self.weights, FixedTrace
        ):
            options["solver_options"] = {"cache_size": self.cache_size}
            # The interior point only spares small fits a compilation. Parts of a large fit, such
            # as pairs of classes, are faster without it.
            if self.solver == "auto" and K.size > SMALL_ROWS:
                options["solver"] = "newton"
        exact = self.solver == "auto" and K.size <= _TINY and len(K) <= SMALL_KERNELS
        if len(tasks) == 1:
            machines = [_solve_one(K.between(tasks[0][0], tasks[0][0]), *tasks[0], options, exact)]
        else:
            with own_threads():
                K = K.with_costly_tables(cache_bytes(self.cache_size) / 2)
            jobs = (
                delayed(_solve_one)(K.between(rows, rows), rows, build, options, exact)
                for rows, build in tasks
            )
            machines = Parallel(n_jobs)(jobs)
        if said := [machine.warning for machine in machines if machine.warning]:
            where = f" ({len(said)} of {len(tasks)} sub-problems)" * (len(tasks) > 1)
            warnings.warn(said[0] + where, ConvergenceWarning, stacklevel=3)
        return machines

    def _keep(self, machines: Sequence[Machine], rows: Array, groups: Array | None = None) -> None:
        """Forget all rows but the support vectors, listed group by group, and publish the fit."""
        support = np.unique(np.concatenate([machine.rows for machine in machines]))
        if groups is not None:
            support = support[np.argsort(groups[support], kind="stable")]
        place = np.zeros(len(rows), int)
        place[support] = np.arange(len(support))
        self._machines = [replace(machine, rows=place[machine.rows]) for machine in machines]
        self._bank = self._bank.keeping(support)
        self.support_ = rows[support]

    @property
    def kernel_weights_(self) -> Array:
        """The weight of each of `kernel_names_`, in one row for each sub-problem if several."""
        weights = np.array([machine.weights for machine in self._fitted])
        return weights[0] if len(weights) == 1 else weights

    @property
    def duality_gap_(self) -> float:
        """The certified relative gap; the worst one if there are several sub-problems."""
        return max(machine.gap for machine in self._fitted)

    @property
    def solver_(self) -> str:
        """The methods that ran."""
        return ", ".join(dict.fromkeys(machine.solver for machine in self._fitted))

    @property
    def intercept_(self) -> Array:
        return np.array([machine.bias for machine in self._fitted])

    @property
    def dual_coef_(self) -> Array:
        machine = self._fitted[0]
        return np.bincount(machine.rows, machine.coefficients, len(self.support_))[None, :]

    @property
    def _fitted(self) -> list[Machine]:
        check_is_fitted(self)
        return self._machines

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_machines")

    def _decisions(self, X: Any) -> Array:
        """Return each sub-problem's decision values, shape (sub-problems, n)."""
        machines = self._fitted
        table, n = self._read(X, reset=False)
        if not len(self.support_):
            return np.repeat(self.intercept_[:, None], n, axis=1)
        budget = cache_bytes(self.cache_size)
        size = n if self._precomputed else max(1, int(budget / 8 / 8 / len(self.support_)))
        found = []
        with own_threads():
            for rows in gen_batches(n, size) if n > size else [None]:
                batch = table if rows is None else _safe_indexing(table, rows)
                K = Products(self._bank.grams(batch), self._terms)
                if len(machines) > 1:
                    K = K.cached(budget / 2, square=False)
                found.append([machine.decide(K) for machine in machines])
        decisions = np.hstack(found)
        if not np.isfinite(decisions).all():
            raise InvalidInput("A kernel overflows on these rows. Check them for outsized values.")
        return decisions


def _solve_one(
    K: Products,
    rows: Array,
    build: Callable[[Products], Model],
    options: dict[str, Any],
    exact: bool,
) -> Machine:
    model, result = build(K), None
    if exact and isinstance(model.problem.weights, Simplex):
        result = solve(model, **{**options, "solver": "interior-point", "tol": 1e-12})
    if result is None or result.gap > options["tol"]:
        result = solve(model, **options)
    if not np.isfinite(result.objective):
        raise InvalidInput(result.message)
    v = result.coefficients
    support = np.flatnonzero(v)
    warning = "" if result.gap <= options["tol"] else result.message
    facts = (result.bias, result.gap, result.solver, result.iterations or 0, warning)
    return Machine(rows[support], v[support], result.weights, *facts)


def one_target_each(y: Any, n: int) -> Array:
    """Return y as a vector with one finite entry for each of the n rows."""
    if y is None:
        raise InvalidInput("This estimator requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    assert_all_finite(y, input_name="y")
    if len(y) != n:
        raise InvalidInput(f"X has {n} rows and y has {len(y)}. Give one target for each row.")
    return y
