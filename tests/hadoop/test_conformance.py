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
# Few cases have enough tasks to start warm by default, so those with a Python script are also run that way.
WARM = ["-D", "streamkit.warm=always"]
WAYS = [pytest.param(name, [], id=name) for name in CASES] + [
    pytest.param(name, WARM, id=f"{name}, warm")
    for name, case in CASES.items()
    if "python" in json.dumps([case["files"], case["args"]])
]


@pytest.mark.parametrize(("name", "options"), WAYS)
def test_gives_what_hadoop_gave(name, options):
    case = CASES[name]
    result, log = observe(case, ["streamkit", "streaming", *options])
    assert result == case["expect"], log
    assert "cli/main.py" not in log
    if result["exit"]:
        assert case.get("cause"), "A case that fails needs a `cause`; see fixtures/hadoop/README.md."
        error = log.partition("streamkit: ")[2]  # Warnings come before this, and do not count.
        assert case["cause"] in error, log
