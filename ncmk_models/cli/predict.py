"""`ncmk predict`: a saved model's prediction for each row of a file."""

from pathlib import Path

from ncmk_solvers.errors import InvalidInput

from ..data import Reading
from ..data.new_rows import read_encoded, read_plain
from ..storage.model_file import load_model
from .output import plain, print_json


def predict(model: Path, file: Path, reading: Reading, as_json: bool) -> None:
    estimator = load_model(model)
    metadata = estimator.metadata_ or {}
    table, classes = metadata.get("table"), None
    if isinstance(table, dict) and "class_names" in metadata:
        X, classes = read_encoded(file, table, reading), metadata["class_names"]
    elif estimator.kernels == "precomputed":
        raise InvalidInput("This model needs precomputed kernels. Use it from Python.")
    else:
        names = getattr(estimator, "feature_names_in_", None)
        X = read_plain(file, names, getattr(estimator, "n_features_in_", 1), reading)
    if as_json and hasattr(estimator, "predict_proba"):
        chances, classes = estimator.predict_proba(X), classes or estimator.classes_.tolist()
        likeliest = [classes[i] for i in chances.argmax(axis=1)]
        print_json({"predictions": likeliest, "classes": classes, "probabilities": chances})
        return
    found = estimator.predict(X).tolist()
    if as_json:
        print_json({"predictions": [classes[i] for i in found] if classes else found})
    else:
        shown = {value: plain(classes[value] if classes else value) for value in set(found)}
        print("\n".join(shown[value] for value in found))
