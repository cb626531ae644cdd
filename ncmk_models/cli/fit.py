"""`ncmk fit`: learn a model from a data file, score it and save it."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import KFold, StratifiedKFold

from ncmk_solvers.arrays import Array
from ncmk_solvers.errors import InvalidInput

from ..data import DataNote, Dataset
from ..data.encoding import Column
from ..data.table import listed, note
from ..estimators.classifier import NCMKClassifier
from ..estimators.one_class import NCMKOneClass
from ..estimators.regressor import NCMKRegressor
from ..kernels import Spectrum
from ..storage.model_file import save_model
from .options import Task
from .output import plain, print_json

MAX_CLASSES = 100
_KEPT = 1e-4
"""The least weight of a kernel that is reported as kept."""

_ESTIMATORS = {
    Task.CLASSIFICATION: NCMKClassifier,
    Task.REGRESSION: NCMKRegressor,
    Task.ONE_CLASS: NCMKOneClass,
}
_KERNELS = {
    type(kernel).__name__.lower().replace("polynomial", "poly"): kernel
    for kernel in NCMKClassifier._default_kernels
}
_SUBSTRINGS = (1, 3, 5)
"""The lengths of substring that are counted in a sequence, each by a kernel of its own."""
_SCORES = {
    Task.CLASSIFICATION: ("accuracy", accuracy_score),
    Task.REGRESSION: ("r2", r2_score),
    Task.ONE_CLASS: ("inlier share", accuracy_score),
}


def fit(
    data: Dataset,
    out: Path,
    task: Task,
    kernels: list[str],
    parameters: dict[str, Any],
    folds: int | None,
    as_json: bool,
) -> None:
    task, y, classes = _target(data, task)
    estimator = _estimator(task, kernels, parameters)
    encoding = data.encoding()
    _add_string_kernels(estimator, encoding.get("columns", []))
    X = data.matrix(encoding)
    score = _cross_validate(estimator, data, y, task, folds) if folds else None
    estimator.fit(X, y)
    save_model(estimator, out, {"table": encoding, "class_names": classes})
    weights = np.atleast_2d(estimator.kernel_weights_).mean(axis=0)
    kept = [t for t in np.argsort(-weights, kind="stable") if weights[t] >= _KEPT]
    facts = {
        "task": task,
        "label": encoding["label"],
        "classes": classes,
        "rows": X.shape[0],
        "features": X.shape[1],
        "support_vectors": len(estimator.support_),
        "solver": estimator.solver_,
        "gap": estimator.duality_gap_,
        "kernels": {estimator.kernel_names_[t]: weights[t] for t in kept},
        "cv": score,
        "model": str(out),
    }
    (print_json if as_json else _report)(facts)


def _target(data: Dataset, task: Task) -> tuple[Task, Array, list[str] | None]:
    """Return the task, the target, and the names of the classes that it counts from 0."""
    labels = data.labels
    if labels is None:
        return task, np.ones(data.features.shape[0]), None
    guessed = task is Task.AUTO
    task = Task(labels.task()) if guessed else task
    if task is Task.REGRESSION:
        if guessed and not (labels.numbers() % 1).any():
            note("The labels are whole numbers. If they are classes, give --task classification.")
        return task, labels.numbers(), None
    y, classes = labels.classes()
    if len(classes) > MAX_CLASSES:
        raise InvalidInput(
            f"Column {labels.text.name!r} holds {len(classes)} classes, and the limit is "
            f"{MAX_CLASSES}. Check --label and --task."
        )
    if guessed and len(classes) > 2 and labels.numeric:
        note("The labels are a few whole numbers. If they are amounts, give --task regression.")
    if lone := [classes[i] for i in np.flatnonzero(np.bincount(y) == 1)]:
        note(f"Classes with one row only, which may be typos: {listed(lone)}.")
    return task, y, classes


def _estimator(task: Task, kernels: list[str], parameters: dict[str, Any]) -> Any:
    estimator = _ESTIMATORS[task]()
    given = {name: value for name, value in parameters.items() if value is not None}
    for name in given:
        if name not in estimator.get_params():
            option = "balanced" if name == "class_weight" else name
            raise InvalidInput(f"--{option} does not apply to {task}. Remove it, or give --task.")
    if unknown := [name for name in kernels if name.lower() not in _KERNELS]:
        raise InvalidInput(f"There is no kernel {listed(unknown)}. Use {listed(_KERNELS)}.")
    if kernels:
        given["kernels"] = [_KERNELS[name] for name in dict.fromkeys(map(str.lower, kernels))]
    return estimator.set_params(**given)


def _add_string_kernels(estimator: Any, columns: list[Column]) -> None:
    """Give spectrum kernels to the sequences. They come first, so all folds agree on the place."""
    spectra = [
        Spectrum(k, columns=place, name=f"spectrum{k}[{column['name']}]")
        for place, column in enumerate(columns)
        if column["kind"] == "sequence"
        for k in _SUBSTRINGS
    ]
    if not spectra:
        return
    numeric = any(column["kind"] != "sequence" for column in columns)
    if estimator.kernels is None:
        estimator.set_params(normalize=estimator._default_normalize)
    elif not numeric:
        raise InvalidInput("--kernel needs a column that is not a sequence. Remove it.")
    estimator.set_params(kernels=[*spectra, *(estimator._base_kernels() if numeric else ())])


def _cross_validate(
    estimator: Any, data: Dataset, y: Array, task: Task, folds: int
) -> dict[str, Any]:
    """Score on seeded folds. Each fold learns its own encoding from its training rows."""
    stratified = task is Task.CLASSIFICATION
    most = np.sort(np.bincount(y))[-2] if stratified else len(y) // 2
    if folds > most:
        raise InvalidInput(f"These rows allow at most {most} fold(s). Lower or remove --cv.")
    splitter = (StratifiedKFold if stratified else KFold)(folds, shuffle=True, random_state=0)
    name, measure = _SCORES[task]
    scores = []
    for train, test in splitter.split(y, y):
        with warnings.catch_warnings(action="ignore", category=DataNote):
            encoding = data.encoding(train)
            model = clone(estimator).fit(data.matrix(encoding, train), y[train])
            scores.append(float(measure(y[test], model.predict(data.matrix(encoding, test)))))
    return {"metric": name, "mean": np.mean(scores), "std": np.std(scores), "scores": scores}


def _report(facts: dict[str, Any]) -> None:
    classes, score = facts["classes"] or [], facts["cv"]
    target = f" of column {facts['label']!r}" * (facts["task"] is not Task.ONE_CLASS)
    print(f"Task: {facts['task']}{target}" + f", with classes {listed(classes)}" * bool(classes))
    print("Data: {rows} rows, {features} feature(s)".format(**facts))
    print("Fit: {support_vectors} support vectors, gap {gap:.1e}, by {solver}".format(**facts))
    print("Kept kernels" + ", by mean weight over the pairs of classes" * (len(classes) > 2) + ":")
    for name, weight in facts["kernels"].items():
        print(f"  {weight:.4f}  {plain(name)}")
    if score:
        print("{}-fold {metric}: {mean:.4f} ± {std:.4f}".format(len(score["scores"]), **score))
    print(f"Wrote {plain(facts['model'])}.")
