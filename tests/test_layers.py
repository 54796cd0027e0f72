"""Imports point one way."""

import ast
import subprocess
import sys

import pytest

from tests.support import ROOT

PACKAGE = ROOT / "streamkit"
# From the top down. Each may import those that follow it.
LAYERS = [
    *("__main__", "cli", "api", "fs_shell", "check", "local", "cluster", "report", "workflow", "engine", "process"),
    *("diagnose", "formats", "shuffle", "job", "env", "storage", "columns", "events", "hadoop"),
    *("tuning", "reaper", "units", "errors", "tables", "task", "node_files"),
]


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_package_has_its_place():
    found = {path.stem for path in PACKAGE.iterdir() if path.suffix == ".py" or (path / "__init__.py").exists()}
    assert found - {"__init__"} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below_it(layer):
    paths = [*(PACKAGE / layer).rglob("*.py"), *PACKAGE.glob(f"{layer}.py")]
    names = {name for path in paths for name in imported_by(path)}
    imported = {name.split(".")[1] for name in names if name.startswith("streamkit.")}
    assert imported <= {*LAYERS[LAYERS.index(layer) :], "__version__"}
    assert layer == "cli" or not [name for name in names if name.split(".")[0] == "click"]


def test_help_loads_no_engine():
    command = [sys.executable, "-X", "importtime", "-m", "streamkit", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imports
    assert "numpy" not in imports
