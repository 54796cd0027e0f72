"""`streamkit streaming` on every case that was recorded from Hadoop."""

import json

import pytest

from tests.cases import observe
from tests.support import FIXTURES

CASES = {
    f"{path.stem}: {case['name']}": case
    for path in sorted((FIXTURES / "hadoop").glob("*.json"))
    for case in json.loads(path.read_text())
}


@pytest.mark.parametrize("name", CASES)
def test_gives_what_hadoop_gave(name):
    case = CASES[name]
    result, log = observe(case, ["streamkit", "streaming"])
    assert result == case["expect"], log
    assert "cli/main.py" not in log
    if result["exit"]:
        assert case.get("cause"), "A case that fails needs a `cause`; see fixtures/hadoop/README.md."
        error = log.partition("streamkit: ")[2]  # Warnings come before this, and do not count.
        assert case["cause"] in error, log
