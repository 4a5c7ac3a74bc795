"""Imports point one way."""

import ast
from pathlib import Path

import pytest

import cok_agent

PACKAGE = Path(cok_agent.__file__).parent
LAYERS = [
    "errors lazy databases privacy",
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


def imports(part):
    for file in [PACKAGE / f"{part}.py"] if (PACKAGE / f"{part}.py").exists() else (PACKAGE / part).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_every_part_has_a_layer():
    assert {file.relative_to(PACKAGE).parts[0].removesuffix(".py") for file in PACKAGE.rglob("*.py")} == HEIGHTS.keys()


@pytest.mark.parametrize("part", HEIGHTS)
def test_a_part_imports_only_those_below_it(part):
    used = {name[1] for name in imports(part) if name[0] == "cok_agent"} - {part}
    assert [other for other in used if HEIGHTS[other] >= HEIGHTS[part]] == []


def test_only_the_graph_and_the_integrations_import_langgraph():
    assert {part for part in HEIGHTS if any(name[0] == "langgraph" for name in imports(part))} == {
        "graph",
        "integrations",
    }
