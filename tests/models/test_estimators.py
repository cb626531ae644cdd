"""The scikit-learn estimators."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ncmk_models import NCMKClassifier
from ncmk_models.kernels import Gaussian, Linear
from support import blobs

X, y = blobs(60)
Z = blobs(20, seed=1)[0]


def test_one_kernel_is_svc_on_new_rows():
    ours = NCMKClassifier([Gaussian(0.3)], C=2.0, tol=1e-9).fit(X * 50 + 3, y)
    theirs = make_pipeline(StandardScaler(), SVC(gamma=0.3, C=2.0, tol=1e-9)).fit(X, y)
    assert ours.decision_function(Z * 50 + 3) == pytest.approx(
        theirs.decision_function(Z), abs=1e-5
    )
    assert ours.support_.tolist() == theirs[-1].support_.tolist()


@pytest.mark.parametrize("names", [(0, 1), ("no", "yes"), (False, True)])
def test_any_two_labels(names):
    predicted = NCMKClassifier().fit(X, np.array(names)[(y > 0) * 1]).predict(Z)
    assert predicted.tolist() == [names[int(s > 0)] for s in NCMKClassifier().fit(X, y).predict(Z)]


def test_one_class_is_named():
    with pytest.raises(ValueError, match="spam"):
        NCMKClassifier().fit(X, ["spam"] * 60)


def test_inseparable_hard_margin_is_an_error():
    with pytest.raises(ValueError, match="soft margin"):
        NCMKClassifier([Linear()], margin="hard").fit(X, y)
