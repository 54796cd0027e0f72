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
    result, log = observe(CASES[name], ["streamkit", "streaming"])
    assert result == CASES[name]["expect"], log
    assert "cli/main.py" not in log
