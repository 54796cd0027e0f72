"""Shell scripts print under `streamkit env` what they printed on real HDFS and YARN."""

import pytest

from tests.support import FIXTURES, capture

DRIVERS = FIXTURES / "drivers"


@pytest.mark.parametrize("driver", sorted(path.name for path in DRIVERS.glob("*.sh")))
def test_a_driver_prints_what_it_did_on_hadoop(driver, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    done = capture(["streamkit", "env", DRIVERS / "drive", DRIVERS / driver], cold=True, text=True, timeout=300)
    assert done.stdout == "1 passed, 0 failed\n", done.stdout + done.stderr
