"""Recognise splice junctions in DNA with string kernels.

The data are "Molecular Biology (Splice-junction Gene Sequences)" by G. Towell, M. Noordewier and
J. Shavlik, from the UCI repository or OpenML ("splice"). Save them as splice.csv, with the columns
sequence (60 letters) and label, in the folder that NCMK_DATA names.
"""

import os
from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split

from ncmk_models import NCMKClassifier
from ncmk_models.kernels import Spectrum, Subsequence

table = pd.read_csv(Path(os.environ.get("NCMK_DATA", ".")) / "splice.csv")
table = table.drop_duplicates("sequence")

# String kernels ignore position, so windows around the junction get columns of their own.
windows = {"before": (15, 27), "acceptor": (27, 30), "donor": (30, 33), "after": (33, 36)}
for name, (start, stop) in windows.items():
    table[name] = table["sequence"].str[start:stop]
X, y = table.drop(columns="label"), table["label"]
X_train, X_test, y_train, y_test = train_test_split(
    X, y, train_size=1000, stratify=y, random_state=0
)

models = {
    "spectrum": [Spectrum(5, columns="sequence")],
    "subsequence": [Subsequence(4, columns="sequence")],
    "windows": [
        kernel
        for name in windows
        for kernel in (Spectrum(1, columns=name), Subsequence(2, columns=name))
    ],
}
for name, kernels in models.items():
    model = NCMKClassifier(kernels).fit(X_train, y_train)
    print(f"{name}: {model.score(X_test, y_test):.3f}")
