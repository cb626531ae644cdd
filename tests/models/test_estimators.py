"""The scikit-learn estimators."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM
from sklearn.utils.estimator_checks import parametrize_with_checks

from ncmk_models import NCMKClassifier, NCMKOneClass, NCMKRegressor
from ncmk_models.kernels import Gaussian, Linear, Polynomial
from support import blobs, paper_kernels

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


@parametrize_with_checks([NCMKClassifier(), NCMKRegressor(), NCMKOneClass()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def three_classes():
    X = blobs(150, seed=2)[0]
    return X, np.array(["a", "b", "c"])[np.digitize(X[:, 0] + X[:, 1] ** 2, [0.3, 1.4])]


def test_multiclass_attributes_are_svcs(three_classes):
    X, labels = three_classes
    weights = {"class_weight": {"a": 2.0, "b": 1.0, "c": 0.5}, "tol": 1e-10}
    ours = NCMKClassifier([Gaussian(0.3)], standardize=False, **weights).fit(X, labels)
    theirs = SVC(gamma=0.3, **weights).fit(X, labels)
    assert ours.support_.tolist() == theirs.support_.tolist()
    assert ours.n_support_.tolist() == theirs.n_support_.tolist()
    assert ours.dual_coef_ == pytest.approx(theirs.dual_coef_, abs=1e-3)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-4)
    beats_all = ours.decision_function(X).max(axis=1) > 0
    assert beats_all.mean() > 0.9
    assert (ours.predict(X) == theirs.predict(X))[beats_all].all()


def test_each_pair_of_classes_learns_its_own_weights():
    X = np.random.default_rng(0).normal(size=(90, 2))
    labels = np.repeat([0, 1, 2], 30)
    X[labels == 1, 0] += 8
    X[labels == 2, 1] += 8
    clf = NCMKClassifier([Gaussian(columns=[0]), Gaussian(columns=[1])], order=1).fit(X, labels)
    assert clf.class_pairs_.tolist() == [[0, 1], [0, 2], [1, 2]]
    assert clf.kernel_weights_[:2].argmax(axis=1).tolist() == [0, 1]


def test_probabilities_agree_with_predict_and_are_calibrated(three_classes):
    clf = NCMKClassifier(probability=True).fit(*three_classes)
    new = blobs(400, seed=5)[0]
    assert (clf.classes_[clf.predict_proba(new).argmax(axis=1)] == clf.predict(new)).all()
    X, y = blobs(1200, noise=1.5)
    clf = NCMKClassifier(probability=True).fit(X[:300], y[:300])
    confidence = clf.predict_proba(X[300:]).max(axis=1).mean()
    assert confidence == pytest.approx(clf.score(X[300:], y[300:]), abs=0.05)


@pytest.mark.parametrize("precomputed", [False, True])
def test_zero_weights_drop_rows(precomputed):
    K = np.dstack(paper_kernels(X))
    clf = NCMKClassifier("precomputed" if precomputed else None)
    whole, part, new = (K, K[9:, 9:], K[:, 9:]) if precomputed else (X, X[9:], X)
    zeroed = clone(clf).fit(whole, y, sample_weight=np.arange(60) >= 9)
    dropped = clf.fit(part, y[9:])
    assert zeroed.decision_function(whole) == pytest.approx(dropped.decision_function(new))
    assert zeroed.support_.tolist() == (dropped.support_ + 9).tolist()


def test_precomputed_kernels_are_sliced_on_both_axes():
    kernels = [Polynomial(), Gaussian(), Linear()]
    scores = [
        cross_val_predict(clf, data, y, cv=3, method="decision_function")
        for clf, data in [
            (NCMKClassifier("precomputed"), np.dstack(paper_kernels(X))),
            (NCMKClassifier(kernels, standardize=False), X),
        ]
    ]
    assert scores[0] == pytest.approx(scores[1], abs=1e-6)


def test_precomputed_shapes_are_named():
    clf = NCMKClassifier("precomputed").fit(paper_kernels(X), y)
    with pytest.raises(
        ValueError, match=r"3 kernels of shape \(n, 60\).* got 3 of shape \(20, 20\)"
    ):
        clf.predict(paper_kernels(Z))
    with pytest.raises(ValueError, match=r"\(n, n_train, M\)"):
        clf.fit(np.array(paper_kernels(X)), y)


def test_no_precomputed_rows_give_no_predictions():
    base = paper_kernels(X)
    assert NCMKClassifier("precomputed").fit(base, y).predict([K[:0] for K in base]).shape == (0,)


def test_grid_search_reaches_kernel_parameters():
    kernels = [Gaussian(1.0)]
    search = GridSearchCV(NCMKClassifier(kernels), {"kernels__0__gamma": [1e3, 0.2]}, cv=3)
    assert search.fit(X, y).best_estimator_.kernels == [Gaussian(0.2)]
    assert kernels == [Gaussian(1.0)]


def test_named_columns_of_a_data_frame():
    frame = pd.DataFrame(X, columns=list("abcd")).assign(note="ignored")
    named = NCMKClassifier([Gaussian(columns=["a", "d"]), Linear(columns="b")]).fit(frame, y)
    placed = NCMKClassifier([Gaussian(columns=[0, 3]), Linear(columns=1)]).fit(X, y)
    assert named.decision_function(frame) == pytest.approx(placed.decision_function(X))
    assert named.kernel_names_[2] == "gauss[a,d]∘linear[b]"
    with pytest.raises(ValueError, match="feature names"):
        named.predict(frame.rename(columns={"a": "z"}))


@pytest.mark.parametrize(
    "settings",
    [{"solver": "cvxopt", "form": "socp", "cache_size": 9}, {"solver": "silp"}, {"cache_size": 5}],
)
def test_any_solver(settings):
    expected = NCMKClassifier(tol=1e-7).fit(X, y).decision_function(Z)
    found = NCMKClassifier(tol=1e-5, **settings).fit(X, y).decision_function(Z)
    assert found == pytest.approx(expected, abs=0.02)


def test_regressor_and_one_class_match_libsvm():
    plain = {"kernels": [Gaussian(0.3)], "standardize": False, "tol": 1e-10}
    target = 40 + 3 * np.sin(X[:, 0])
    ours, theirs = NCMKRegressor(**plain), SVR(gamma=0.3, tol=1e-9)
    assert ours.fit(X, target).predict(Z) == pytest.approx(
        theirs.fit(X, target).predict(Z), abs=1e-4
    )
    ours, theirs = NCMKOneClass(nu=0.2, **plain), OneClassSVM(gamma=0.3, nu=0.2, tol=1e-9)
    assert ours.fit(X).score_samples(Z) == pytest.approx(theirs.fit(X).score_samples(Z), abs=1e-4)


def test_regression_follows_the_units_of_the_target():
    target = X[:, 0] * X[:, 1]
    small, large = (NCMKRegressor().fit(X, t).predict(Z) for t in (target, 1e6 * target + 5e8))
    assert (large - 5e8) / 1e6 == pytest.approx(small, abs=1e-6)
    constant = NCMKRegressor().fit(X, np.full(60, 7.0))
    assert constant.duality_gap_ == 0
    assert constant.predict(Z) == pytest.approx(7.0)


def test_an_early_stop_warns():
    with pytest.warns(ConvergenceWarning, match="time_limit"):
        NCMKClassifier(time_limit=1e-9).fit(X, y)


def test_a_failed_fit_leaves_no_half_model():
    clf = NCMKClassifier().fit(X, y)
    with pytest.raises(ValueError, match="one class"):
        clf.fit(X[:30] + 1, np.ones(30))
    with pytest.raises(NotFittedError):
        clf.predict(X)


def test_sub_problems_run_on_a_dask_cluster(three_classes):
    distributed = pytest.importorskip("distributed")
    local = NCMKClassifier().fit(*three_classes)
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "processes": False,
        "protocol": "tcp",
    }
    with distributed.Client(**settings) as client, joblib.parallel_config("dask"):
        with distributed.get_task_stream(client) as stream:
            remote = NCMKClassifier(n_jobs=-1).fit(*three_classes)
        assert stream.data
    assert remote.decision_function(Z) == pytest.approx(local.decision_function(Z))


def test_a_linear_kernel_keeps_lengths_where_they_matter():
    target = 3 * X[:, 0] - X[:, 1]
    assert NCMKRegressor([Linear()]).fit(X, target).score(X, target) > 0.99
    assert (
        NCMKClassifier([Linear(columns=0)], C=100).fit(X, X[:, 0] > 0.8).score(X, X[:, 0] > 0.8)
        > 0.95
    )


def test_a_dict_of_kernels_is_matched_by_name():
    a, b, _ = paper_kernels(X)
    clf = NCMKClassifier("precomputed", order=1).fit({"a": a, "b": b}, y)
    assert clf.decision_function({"b": b, "a": a}) == pytest.approx(clf.decision_function([a, b]))
    with pytest.raises(ValueError, match="Expected the kernels"):
        clf.predict({"a": a, "c": b})


def test_a_short_mask_is_refused():
    with pytest.raises(ValueError, match="needs 4 entries"):
        NCMKClassifier([Gaussian(columns=[False, True])]).fit(X, y)
