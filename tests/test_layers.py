"""Imports point one way."""

import ast
import subprocess
import sys

import pytest

from tests.support import ROOT

PACKAGE = ROOT / "streamkit"
BASE = {"errors", "tuning", "units"}
MAY_IMPORT = {
    "job": BASE,
    "shuffle": BASE | {"job"},
    "formats": BASE | {"job", "shuffle"},
    "local": BASE | {"job", "shuffle", "formats", "builtin"},
    "builtin": BASE | {"job", "shuffle", "formats"},
    "cluster": BASE | {"job"},
    "check": BASE | {"job", "formats", "local", "report"},
    "report": BASE | {"job"},
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below_it(layer):
    names = {name for path in (PACKAGE / layer).rglob("*.py") for name in imported_by(path)}
    assert {name.split(".")[1] for name in names if name.startswith("streamkit.")} <= MAY_IMPORT[layer] | {layer}
    assert not [name for name in names if name.split(".")[0] == "click"]


def test_help_loads_no_engine():
    command = [sys.executable, "-X", "importtime", "-m", "streamkit", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imports
    assert "numpy" not in imports
