import json

import pytest

from tests.cases import observe
from tests.support import FIXTURES

NOT_YET = ("formats", "builtins", "corners-formats")
CASES = {
    f"{path.stem}: {case['name']}": case
    for path in sorted((FIXTURES / "hadoop").glob("*.json"))
    if path.stem not in NOT_YET
    for case in json.loads(path.read_text())
}


@pytest.mark.parametrize("name", CASES)
def test_gives_what_hadoop_gave(name):
    result, log = observe(CASES[name], ["streamkit", "streaming"])
    assert result == CASES[name]["expect"], log
    assert "cli/main.py" not in log
