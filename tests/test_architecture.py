"""Imports point down the layers, and form no cycle."""

import ast
import graphlib
import importlib.util
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = [ROOT / "solvers/ncmk_solvers", ROOT / "ncmk_models", ROOT / "benchmarks/ncmk_benchmarks"]
MODULES = {
    ".".join(path.relative_to(layer.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for layer in LAYERS
    for path in layer.rglob("*.py")
}


def imports(name):
    """Return all that a module imports when it runs, inside functions too."""
    path = MODULES[name]
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    found, waiting = set(), [ast.parse(path.read_text(encoding="utf-8"))]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            found |= {
                f"{base}.{a.name}" if f"{base}.{a.name}" in MODULES else base for a in node.names
            }
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            waiting += ast.iter_child_nodes(node)
    return found


@pytest.mark.parametrize(
    ("layer", "barred"),
    [
        ("ncmk_solvers", {"ncmk_models", "ncmk_benchmarks", "sklearn", "pandas", "networkx"}),
        ("ncmk_models", {"ncmk_benchmarks"}),
    ],
)
def test_imports_point_down(layer, barred):
    used = {
        name.split(".")[0]
        for module in MODULES
        if module.startswith(layer)
        for name in imports(module)
    }
    assert "numpy" in used
    assert not used & barred


def test_no_cycles():
    graph = {name: imports(name) & set(MODULES) - {name} for name in MODULES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)
