"""Run every Python example in the manual, page by page, and follow its links."""

import doctest
import importlib
import re
import runpy
from pathlib import Path

import pytest

from support import data_path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEXT = {page.name: page.read_text(encoding="utf-8") for page in PAGES}
EXAMPLES = {
    name: re.findall(r"^```python\n(.*?)^```", text, re.S | re.M) for name, text in TEXT.items()
}


@pytest.mark.parametrize("name", [name for name in EXAMPLES if EXAMPLES[name]])
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for example in EXAMPLES[name]:
        exec(compile(example, name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", TEXT[page.name])
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("module", ["ncmk_models.hadamard", "ncmk_models.solving"])
def test_docstring_examples(module):
    outcome = doctest.testmod(importlib.import_module(module))
    assert outcome.attempted and not outcome.failed


def test_table_examples():
    data_path("concrete.csv")
    scores = runpy.run_path(str(ROOT / "docs/examples/tables.py"))["scores"]
    assert scores["concrete"][0] > 0.9 > scores["concrete"][1]
    assert scores["vehicle"][0] > 0.75
