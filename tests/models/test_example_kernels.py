"""The manual's examples of string and graph kernels give the figures that it states."""

import runpy
from pathlib import Path

import pytest

from support import data_path

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


def figures(script, data, capsys):
    data_path(data)
    runpy.run_path(str(EXAMPLES / script))
    lines = (line.rsplit(": ", 1) for line in capsys.readouterr().out.splitlines())
    return {name: float(value) for name, value in lines}


def test_splice(capsys):
    found = figures("splice.py", "splice.csv", capsys)
    stated = {"spectrum": 0.678, "subsequence": 0.617, "windows": 0.950}
    assert found == pytest.approx(stated, abs=0.005)


def test_cora(capsys):
    found = figures("cora.py", "cora_edges.csv", capsys)
    accuracies = [found[name] for name in ("words", "diffusion", "both")]
    assert accuracies == pytest.approx([0.743, 0.838, 0.854], abs=0.005)
