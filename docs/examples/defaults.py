"""The default classifier against a grid-searched RBF SVC, on eleven binary UCI data sets.

NCMK_DATA names the folder that holds them as CSV files with a header and the label last.
"""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ncmk_models import NCMKClassifier

NAMES = ["adult", "breast_cancer", "heart", "ionosphere", "liver", "magic"]
NAMES += ["phoneme", "pima", "sonar", "spambase", "wpbc"]

rows = []
for name in NAMES:
    table = pd.read_csv(next(Path(os.environ["NCMK_DATA"]).glob(f"{name}.csv*")))
    table = table.sample(min(500, len(table)), random_state=0)
    X, y = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()
    svc = make_pipeline(StandardScaler(), SVC())
    grid = {"svc__C": np.logspace(-1, 3, 5), "svc__gamma": np.array([0.03, 0.2, 1, 5]) / X.shape[1]}
    models = {"NCMK": NCMKClassifier().fit(X, y), "grid": GridSearchCV(svc, grid), "SVC": svc}
    for train, test in StratifiedShuffleSplit(10, test_size=0.3, random_state=0).split(X, y):
        for label, model in models.items():
            started = time.perf_counter()
            model.fit(X[train], y[train])
            rows.append((label, time.perf_counter() - started, model.score(X[test], y[test])))

print(pd.DataFrame(rows, columns=["model", "seconds", "accuracy"]).groupby("model").mean().round(4))
