import json
import subprocess

import pytest

import streamkit as api
from streamkit.check.faults import FAULTS
from streamkit.job.folder import bundled_jobs
from tests.support import FIXTURES, streamkit

GALLERY = sorted(path.parent for path in (FIXTURES / "check").glob("*/input"))


@pytest.fixture(autouse=True)
def _callers_environment(monkeypatch):
    monkeypatch.setenv("GALLERY_UNIT", "F")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")


def test_the_gallery_has_every_fault():
    assert {folder.stem for folder in GALLERY} == set(FAULTS) - {"fails"}


@pytest.mark.parametrize("folder", GALLERY, ids=lambda folder: folder.name)
def test_a_faulty_job_is_caught_with_its_cause_and_its_twin_passes(folder):
    [finding] = json.loads(streamkit("check", folder / "faulty", folder / "input", "--json", code=1).stdout)["findings"]
    assert finding["fault"] == folder.stem
    one, other = ((side["lines"], side["failure"]) for side in (finding["one"], finding["other"]))
    assert one != other
    if folder.stem != "random":
        assert 1 <= sum(map(len, finding["input"].values())) <= 8
        again = subprocess.run(finding["reproduce"], shell=True, capture_output=True, text=True)
        assert (again.returncode, f"varying {finding['liberty']}\n" in again.stdout) == (1, True), again.stderr
    assert b"not a proof" in streamkit("check", folder / "repaired", folder / "input").stdout


@pytest.mark.parametrize("name", bundled_jobs())
def test_no_false_alarm_on_a_bundled_job(name):
    report = api.check_job(name, FIXTURES / name / "input")
    assert report.sound, str(report)
    assert all(tried.runs > 5 and not tried.suggestions for tried in report.tried)
