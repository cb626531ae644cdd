"""Default estimators on raw tables: regression on concrete, and four classes on vehicle.

Both sets are from the UCI repository, and are on OpenML too: Concrete Compressive Strength (Yeh)
and Statlog Vehicle Silhouettes (Turing Institute, Glasgow). NCMK_DATA names the folder that holds
them as concrete.csv and vehicle.csv, with a header and the target last.
"""

import os
from pathlib import Path

import pandas as pd
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from ncmk_models import NCMKClassifier, NCMKRegressor

folds = KFold(5, shuffle=True, random_state=0)
scores = {}
for name, ours, theirs in [
    ("concrete", NCMKRegressor(), SVR()),
    ("vehicle", NCMKClassifier(), SVC()),
]:
    table = pd.read_csv(Path(os.environ["NCMK_DATA"]) / f"{name}.csv")
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    models = (ours, make_pipeline(StandardScaler(), theirs))
    scores[name] = [cross_val_score(model, X, y, cv=folds).mean() for model in models]
    print(f"{name}: NCMK {scores[name][0]:.3f}, standardised {theirs} {scores[name][1]:.3f}")

# Each pair of vehicle classes learns its own kernel.
ours.fit(X, y)
for pair, weights in zip(ours.class_pairs_, ours.kernel_weights_, strict=True):
    print(" or ".join(pair), "leans most on", ours.kernel_names_[weights.argmax()])
