"""The faulty jobs in fixtures/check, and their twins.

By default each is put through the liberty that shows its fault. GALLERY_SEEDS=20 tries every liberty, with 20 seeds.
"""

import os
import re
import shlex
import shutil
import subprocess
from importlib.util import find_spec

import pytest

import streamkit as api
from streamkit.check.faults import FAULTS
from streamkit.check.job import check_folder
from streamkit.job.folder import bundled_jobs, load_job
from streamkit.job.model import Options
from tests.support import FIXTURES, streamkit, write

GALLERY = sorted(path.parent for path in (FIXTURES / "check").glob("*/input"))
SEEDS = range(int(os.environ.get("GALLERY_SEEDS", "1")))
INTERPRETERS = {".awk": "awk", ".pl": "perl", ".js": "node", ".rb": "ruby"}
IS_SWEEP = "GALLERY_SEEDS" in os.environ
SHOWN_BY = {
    "rerun": "hash-order random",
    "environment": "locale variable",
    "values": "first-value join-order value-order",
    "splits": "header multi-line whole-file mapper-state empty-split",
    "reducers": "reducer-header no-tab no-key global-result last-key empty-reducer split-group printed-header unknown",
    "combiner": "combiner-keys combiner-format combiner-result needs-combiner",
    "per_key": "not-per-key",
    "pipe": "pipe-tab pipe-order",
    "last_key": "last-key",
}
# These have their `again` command run too.
REPEATED = ("header", "join-order", "variable", "combiner-keys", "pipe-order", "no-tab.space")


@pytest.fixture(autouse=True)
def _callers_environment(monkeypatch):
    monkeypatch.setenv("GALLERY_UNIT", "F")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")


def check(folder, twin, seed):
    for program in filter(None, (INTERPRETERS.get(script.suffix) for script in (folder / twin).iterdir())):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    if folder.suffix == ".pandas" and not find_spec("pandas"):
        pytest.skip("pandas is not installed")
    liberties = [name for name, faults in SHOWN_BY.items() if folder.stem in faults.split()]
    if twin == "repaired":
        liberties.append("environment")  # A repair such as `split = false` leaves nothing else to vary.
    return check_folder(
        load_job(folder / twin), [str(folder / "input")], Options(), [] if IS_SWEEP else liberties, seed
    )


def test_the_gallery_has_every_fault():
    assert {folder.stem for folder in GALLERY} == set(FAULTS) - {"fails"}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("folder", GALLERY, ids=lambda folder: folder.name)
def test_a_faulty_job_is_caught_with_its_cause(folder, seed):
    [finding] = check(folder, "faulty", seed).findings
    assert finding.fault == folder.stem
    assert (finding.one.lines, finding.one.failure) != (finding.other.lines, finding.other.failure)
    if folder.stem not in ("random", "multi-line", "whole-file"):
        assert 1 <= sum(map(len, finding.input.values())) <= 8
    # Where the twin is repaired in job.toml, the fix names the keys that it sets.
    toml = folder / "repaired" / "job.toml"
    if toml.exists() and not (folder / "faulty" / "job.toml").exists():
        assert all(f"`{line.split()[0]}" in finding.fix for line in toml.read_text().splitlines())
    if folder.name in REPEATED:
        again = subprocess.run(finding.reproduce, shell=True, capture_output=True, text=True)
        assert (again.returncode, f"varying {finding.liberty}\n" in again.stdout) == (1, True), again.stderr


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("folder", GALLERY, ids=lambda folder: folder.name)
def test_its_twin_passes(folder, seed):
    report = check(folder, "repaired", seed)
    assert report.sound, str(report)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", bundled_jobs())
def test_no_false_alarm_on_a_bundled_job(name, seed):
    report = api.check_job(name, FIXTURES / name / "input", seed=seed)
    assert not report.findings, str(report)
    assert all(tried.runs > 5 and not tried.suggestions for tried in report.tried)


def options_in(fix):
    assert "job.toml" not in fix
    return shlex.split(re.findall(r"`(-.*?)`", fix)[-1].replace("VALUE", "C"))


@pytest.mark.parametrize("name", ["whole-file.awk", "no-tab.space", "no-key.awk", "value-order", "variable"])
def test_the_options_that_a_fix_names_repair_a_command_line(name):
    folder = FIXTURES / "check" / name
    scripts = sorted((folder / "faulty").iterdir())
    arguments = ["-files", ",".join(map(str, scripts)), "-input", str(folder / "input")]
    for script in scripts:
        arguments += [f"-{script.stem}", f"{'sh' if script.suffix == '.sh' else 'awk -f'} {script.name}"]
    reducers = [] if len(scripts) > 1 else ["-numReduceTasks", "0"]
    [finding] = api.check_job([*arguments, *reducers]).findings
    options = options_in(finding.fix)
    generic = 2 * options.count("-D")  # Hadoop wants these first.
    report = api.check_job([*options[:generic], *arguments, *reducers, *options[generic:]])
    assert report.sound, str(report)


def test_a_one_file_job_is_told_of_an_option():
    script = "def mapper(lines):\n    yield from enumerate(lines)\n"
    write({"job.py": script, "in": "a\nb\nc\n"})
    [finding] = api.check_job("job.py", "in").findings
    assert finding.fault == "whole-file"
    streamkit("check", "job.py", "in", *options_in(finding.fix))
