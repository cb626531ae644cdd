"""Classify papers by their citations, their words, and both.

The data are Cora, by A. McCallum, K. Nigam, J. Rennie and K. Seymore, in the selection that LINQS
publishes (Sen et al. 2008). Number the papers from 0, and save two files in the folder that
NCMK_DATA names: cora_edges.csv (columns source and target) and cora_features.svmlight (one line
for each paper, with its class and its words).
"""

import os
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file
from sklearn.model_selection import train_test_split

from ncmk_models import NCMKClassifier
from ncmk_models.kernels import Cosine, Diffusion

folder = Path(os.environ.get("NCMK_DATA", "."))
words, y = load_svmlight_file(folder / "cora_features.svmlight")
graph = nx.from_pandas_edgelist(pd.read_csv(folder / "cora_edges.csv"))

# Column 0 is the node. The graph holds the test papers too, but not their classes.
X = np.column_stack([np.arange(len(y)), words.toarray()])
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, stratify=y, random_state=0)

citations = Diffusion(graph, beta=5, normalized=True, columns=0)
text = Cosine(columns=slice(1, None))
models = {"words": [text], "diffusion": [citations], "both": [citations, text]}
for name, kernels in models.items():
    model = NCMKClassifier(kernels, standardize=False).fit(X_train, y_train)
    print(f"{name}: {model.score(X_test, y_test):.3f}")

for name, weight in zip(model.kernel_names_, model.kernel_weights_.mean(axis=0), strict=True):
    print(f"mean weight of {name}: {weight:.3f}")
