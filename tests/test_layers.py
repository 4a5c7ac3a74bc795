"""Imports point one way."""

import ast
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import cok_agent

PACKAGE = Path(cok_agent.__file__).parent
MODULES = {str(file) for file in PACKAGE.rglob("*.py")}
LAYERS = [
    "charsets errors lazy databases privacy",
    "limits",
    "plain report",
    "language models",
    "statements",
    "settings knowledge documents",
    "verification",
    "citation reasoning",
    "checking",
    "graph",
    "evaluation",
    "integrations kfc",
    "cli __init__",
]
HEIGHTS = {name: height for height, names in enumerate(LAYERS) for name in names.split()}


@cache
def imports_of(file):
    """Each imported name, in parts. Those inside functions count too."""
    names = []
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [[*node.module.split("."), alias.name] for alias in node.names]
    return names


def imports(part):
    files = [PACKAGE / f"{part}.py"] if (PACKAGE / f"{part}.py").exists() else (PACKAGE / part).rglob("*.py")
    return [name for file in files for name in imports_of(file)]


def file_of(name):
    """The module that is called `name`, or else the one that defines it."""
    path = PACKAGE.parent.joinpath(*name)
    files = (path / "__init__.py", path.with_suffix(".py"))
    # Compared as text, since some file systems take the class `Store` for the module `store`.
    return next((file for file in files if str(file) in MODULES), None) or file_of(name[:-1])


def test_every_part_has_a_layer():
    assert {file.relative_to(PACKAGE).parts[0].removesuffix(".py") for file in PACKAGE.rglob("*.py")} == HEIGHTS.keys()


@pytest.mark.parametrize("part", HEIGHTS)
def test_a_part_imports_only_those_below_it(part):
    used = {name[1] for name in imports(part) if name[0] == "cok_agent"} - {part}
    assert [other for other in used if HEIGHTS[other] >= HEIGHTS[part]] == []


def test_no_modules_import_each_other_in_a_circle():
    files = map(Path, MODULES)
    used = {file: {file_of(name) for name in imports_of(file) if name[0] == "cok_agent"} for file in files}
    assert len(list(TopologicalSorter(used).static_order())) == len(MODULES)  # A circle raises an error that lists it.


def test_only_the_graph_and_the_integrations_import_langgraph():
    assert {part for part in HEIGHTS if any(name[0] == "langgraph" for name in imports(part))} == {
        "graph",
        "integrations",
    }
