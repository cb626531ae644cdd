"""Model files."""

import json
import re
import subprocess
import sys
import warnings
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ncmk_models import (
    ConstrainedSimplex,
    LpBall,
    NCMKClassifier,
    NCMKOneClass,
    NCMKRegressor,
    load_model,
    save_model,
)
from ncmk_models.kernels import Custom, Diffusion, Gaussian, Linear, Spectrum
from ncmk_solvers import InvalidInput
from support import blobs, paper_kernels

FIXTURES = Path(__file__).parents[1] / "fixtures"
X, y = blobs(34)
CLASSES = np.array(["a", "b", "c"])[np.digitize(X[:, 0], [-0.5, 0.5])]
TABLE = pd.DataFrame({"x": X[:, 0], "word": [f"{n * n:b}" for n in range(34)], "member": range(34)})
MIXED = [
    Gaussian(),
    Spectrum(2, columns="word"),
    Diffusion(nx.karate_club_graph(), columns="member"),
]
CASES = {
    "views": (NCMKClassifier(MIXED, probability=True), TABLE, CLASSES),
    "sparse": (NCMKRegressor(weights=LpBall(2)), sparse.csr_array(X * (X > 0)), X[:, 0]),
    "one-class": (NCMKOneClass([Gaussian(columns=slice(2))]), X, None),
    "precomputed": (
        NCMKClassifier(
            "precomputed",
            order=1,
            weights=ConstrainedSimplex(np.eye(3), [0.5] * 3),
            class_weight={True: 2},
        ),
        np.dstack(paper_kernels(X)),
        y > 0,
    ),
}


def scores(model, data):
    return getattr(model, "decision_function", model.predict)(data)


@pytest.mark.parametrize("name", CASES)
def test_round_trip_is_exact(name, tmp_path):
    model, data, target = CASES[name]
    save_model(model.fit(data, target), tmp_path / "m", {"note": "é"})
    loaded = load_model(tmp_path / "m")
    assert (scores(loaded, data) == scores(model, data)).all()
    assert loaded.predict(data).tolist() == model.predict(data).tolist()
    assert (loaded.metadata_, loaded.kernel_names_) == ({"note": "é"}, model.kernel_names_)


def test_constraints_given_as_frames_are_saved(tmp_path):
    weights = ConstrainedSimplex(pd.DataFrame(np.eye(4)), pd.Series([0.3] * 4))
    model = NCMKClassifier(order=1, weights=weights).fit(X, y)
    save_model(model, tmp_path / "m")
    refitted = load_model(tmp_path / "m").fit(X, y)
    assert refitted.kernel_weights_ == pytest.approx(model.kernel_weights_)


def test_a_new_process_predicts_identically(tmp_path):
    model = NCMKRegressor().fit(X, y)
    save_model(model, tmp_path / "m")
    script = f"import ncmk_models as n; print(n.load_model('m').predict({X.tolist()}).tolist())"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert json.loads(done.stdout) == model.predict(X).tolist()


@pytest.mark.parametrize("name", CASES)
def test_version_1_files_open_whole(name):
    """Never rewrite these files. Each holds, as metadata, what it predicted when it was saved."""
    model = load_model(FIXTURES / f"v1-{name}.ncmk")
    assert scores(model, CASES[name][1]) == pytest.approx(np.array(model.metadata_["scores"]))


def test_a_failed_save_keeps_the_old_file(tmp_path):
    (tmp_path / "m").write_text("old")
    with pytest.raises(InvalidInput, match="no code"):
        save_model(NCMKClassifier([Custom(Linear().__call__)]).fit(X, y), tmp_path / "m")
    with pytest.raises(InvalidInput, match="must be JSON"):
        save_model(NCMKClassifier().fit(X, y), tmp_path / "m", {"not JSON": print})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == "model.json" else old.read(name))
    return target


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    def newer(text):
        return json.dumps({**json.loads(text), "version": 2})

    with pytest.raises(InvalidInput, match=r"version 2.*Upgrade"):
        load_model(rewritten(FIXTURES / "v1-views.ncmk", tmp_path / "m", newer))


def test_damage_is_refused_or_harmless(tmp_path):
    whole, rng = (FIXTURES / "v1-sparse.ncmk").read_bytes(), np.random.default_rng(0)
    data = CASES["sparse"][1]
    expected, refused = load_model(FIXTURES / "v1-sparse.ncmk").predict(data), 0
    for trial in range(300):
        at = rng.integers(len(whole))
        damaged = whole[:at] + (rng.bytes(3) + whole[at + 3 :] if trial % 4 else b"")
        (tmp_path / "m").write_bytes(damaged)
        try:
            assert (load_model(tmp_path / "m").predict(data) == expected).all()
        except InvalidInput:
            refused += 1
    assert refused > 200


def test_no_other_class_can_be_named(tmp_path):
    def swap(text):
        return text.replace(b'"Machine"', b'"Popen"')

    with pytest.raises(InvalidInput, match="damaged"):
        load_model(rewritten(FIXTURES / "v1-views.ncmk", tmp_path / "m", swap))


@pytest.mark.parametrize("name", CASES)
def test_an_edited_header_gives_an_error_or_finite_predictions(name, tmp_path):
    """Checksums cannot catch an edit, and the compiled loops trust their indices."""
    rng, data = np.random.default_rng(0), CASES[name][1]
    refused = 0

    def edit(text):
        text = text[: text.index(b'"metadata"')]
        number = rng.choice(list(re.finditer(rb"(?<=[ \[])-?\d[\d.e-]*|null|true|false", text)))
        value = rng.choice([b"0", b"-1", b"3", b"99999999999", b"1e308", b"null", b'"x"', b"[]"])
        return text[: number.start()] + value + text[number.end() :] + b'"metadata": {}}'

    for _ in range(150):
        path = rewritten(FIXTURES / f"v1-{name}.ncmk", tmp_path / "m", edit)
        try:
            with warnings.catch_warnings(action="ignore"):
                assert np.isfinite(scores(load_model(path), data)).all()
        except ValueError:
            refused += 1
    assert refused > 10
