"""Reading what Hadoop's commands print, from recordings."""

import gzip
import re

import pytest

from streamkit.cluster.client_log import ClientLog, find_failure
from streamkit.cluster.yarn import containers
from streamkit.errors import StreamkitError
from streamkit.events import Listener
from streamkit.hadoop.counters import MAP_INPUT_RECORDS, REDUCE_INPUT_RECORDS, Counters
from streamkit.hadoop.streaming import StreamingJob
from streamkit.job.total_order import cut_at_samples
from streamkit.storage.hadoop_fs_output import is_local_file_system, listed_files, octal_mode, statuses
from tests.support import FIXTURES

NOISE = "WARNING: HADOOP_PREFIX has been replaced\n[0.001s][warning][os,container] Duplicate cpuset controllers\n"
PREFIX = re.compile(r"^\S+ \S+ (INFO|WARN) \S+: ", re.MULTILINE)


@pytest.fixture(params=["2.10.2", "3.4.2"])
def recorded(request):
    return FIXTURES / "cluster" / request.param


class Progress(Listener):
    def __init__(self):
        self.notes, self.phases = [], []

    def note(self, text):
        self.notes.append(text)

    def phase_started(self, step, phase):
        self.phases.append(phase)


def recorded_containers(recorded):
    with gzip.open(recorded / "containers.log.gz", "rt") as lines:
        return containers(lines)


def log_of(text, listener=None, reducers=0):
    log = ClientLog("step", reducers, listener or Listener())
    for line in text.splitlines():
        log.add(line)
    return log


@pytest.mark.parametrize("name", ["local.log", "yarn.log"])
@pytest.mark.parametrize("layout", [r"\g<0>", "", r"12:00:00 \1  Job:1665 - "])
def test_counters_in_any_layout(recorded, name, layout):
    text = PREFIX.sub(layout, (recorded / name).read_text()).replace("\trows\n", f"\trows\n{NOISE}")
    counters = log_of(text).counters()
    assert counters.of_scripts() == {("rows", "bad"): 7, ("größe", "a=b"): -2}
    assert counters[MAP_INPUT_RECORDS] == 2


@pytest.mark.parametrize("name", ["local.log", "yarn.log"])
@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [(r".* INFO .*\n(\t.*\n)*", ""), (r"\t\tbad=7\n", ""), (r"Job: Counters: \d+\n(\t.*\n)*", "Job: Counters: 0\n")],
    ids=["warnings only", "a lost line", "no history"],
)
def test_missing_counters_are_not_zeros(recorded, name, pattern, replacement):
    with pytest.raises(StreamkitError, match="did not report all the counters"):
        log_of(re.sub(pattern, replacement, (recorded / name).read_text())).counters()


def test_only_a_sample_of_no_keys_may_lack_its_cut_points():
    sampled = Counters()
    with pytest.raises(StreamkitError, match="cut points"):
        cut_at_samples(StreamingJob(["in"], "out", reducers=4), "cuts", sampled)
    sampled.add(REDUCE_INPUT_RECORDS, 0)
    assert cut_at_samples(StreamingJob(["in"], "out", reducers=4), "cuts", sampled).reducers == 1
    sampled.add(REDUCE_INPUT_RECORDS, 9)
    with pytest.raises(StreamkitError, match="cut points"):
        cut_at_samples(StreamingJob(["in"], "out", reducers=4), "cuts", sampled)


def test_attempts_are_found_without_their_launch_scripts(recorded):
    failed = re.search(r"attempt_\w+", (recorded / "failed.log").read_text())[0]
    found = {logs.attempt: logs for logs in recorded_containers(recorded)}
    assert sorted(found) == [failed, failed[:-1] + "1"]
    assert "the cause\n" in found[failed].stderr
    assert "data/a b.txt:0+4" in found[failed].split


def test_progress_is_reported_once(recorded):
    progress = Progress()
    log = log_of((recorded / "failed.log").read_text(), progress, reducers=2)
    tracked, retried = progress.notes
    assert tracked == f"step: {log.application}, tracked at {log.url}"
    assert retried.endswith("_m_000000_0 failed, and Hadoop tries again.")
    assert [(phase.kind, phase.tasks) for phase in progress.phases] == [("map", 1), ("reduce", 2)]
    assert progress.phases[0].done() == 100


def test_a_failure_on_yarn_is_that_of_the_last_attempt(recorded):
    log = log_of((recorded / "failed.log").read_text())
    failure = find_failure(log, {"mapper": "m.sh"}, lambda application: recorded_containers(recorded))
    assert (failure.reason, failure.exit_code, failure.role, failure.command) == ("exit", 3, "mapper", "m.sh")
    assert failure.attempt.endswith("_m_000000_1")
    assert failure.stderr == "the cause\n"
    assert failure.source.endswith("data/a b.txt, bytes 0 to 4")
    assert failure.log.startswith(f"yarn logs -applicationId {log.application} -containerId container_")


@pytest.mark.parametrize(
    ("diagnostics", "reason", "detail"),
    [
        ("subprocess failed with code 3", "exit", "Hadoop gave no reason"),
        ("Timed out after 600 secs", "timeout", "600"),
        ("is running 5B beyond the 'PHYSICAL' memory limit", "other", "running 5B beyond the 'PHYSICAL' memory limit"),
        ('Cannot run program "m.sh": error=13, Permission denied', "start", "Permission denied"),
        ("Broken pipe", "unread", "Hadoop gave no reason"),
    ],
)
def test_without_container_logs_the_clients_diagnostics_are_used(recorded, diagnostics, reason, detail):
    text = (recorded / "failed.log").read_text().replace("subprocess failed with code 3", diagnostics)
    failure = find_failure(log_of(text), {}, lambda application: [])
    assert (failure.reason, failure.detail) == (reason, detail)
    assert "yarn.nodemanager.log-dirs" in failure.log


def test_a_failure_in_local_mode_is_read_from_the_clients_log():
    log = log_of((FIXTURES / "cluster" / "3.4.2" / "failed-local.log").read_text())
    failure = find_failure(log, {}, None)
    assert (failure.reason, failure.exit_code, failure.role, failure.stderr) == ("exit", 3, "mapper", "the cause\n")
    assert failure.source.endswith("/in, bytes 0 to 4")
    assert log.complaint().endswith("Job not successful!")


@pytest.mark.parametrize("name", ["local.log", "yarn.log"])
def test_a_job_that_succeeded_has_no_failure(recorded, name):
    assert find_failure(log_of((recorded / name).read_text()), {}, None) is None


@pytest.mark.parametrize("owner", ["root staff", "alice domain users", "", "1001 20 30"])
def test_a_listing_with_any_owner_and_noise(recorded, owner):
    rows = NOISE + (recorded / "ls.txt").read_text().replace("root staff", owner)
    stated = statuses(NOISE + (recorded / "stat.txt").read_text().replace("staff", owner))
    files = {path: (file.size, file.block_size) for path, file in listed_files(rows, stated)}
    assert files == {"data/.hidden": (1, 2**27), "data/a b.txt": (4, 2**27), "data/empty": (0, 2**27)}


@pytest.mark.parametrize(("pattern", "replacement"), [(r".*empty\n", ""), (r"\d{4}-\d\d-", "Jan "), ("a b", "a\nb")])
def test_a_row_that_is_not_accounted_for_is_an_error(recorded, pattern, replacement):
    rows = re.sub(pattern, replacement, (recorded / "ls.txt").read_text())
    with pytest.raises(StreamkitError, match="should list 3 file"):
        listed_files(rows, statuses((recorded / "stat.txt").read_text()))


def test_a_garbled_status_is_an_error(recorded):
    with pytest.raises(StreamkitError, match="not understood"):
        statuses((recorded / "stat.txt").read_text().replace("/4/", "/four/"))


def test_the_file_system_is_never_guessed():
    assert is_local_file_system(f"{NOISE}Filesystem Size\nfile:///  9  4  5  44%\n")
    assert not is_local_file_system("file: a warning\nhdfs://nn:8020  9  4  5  44%\n")
    with pytest.raises(StreamkitError, match="not understood"):
        is_local_file_system(NOISE)


@pytest.mark.parametrize(("letters", "mode"), [("rwxr-x---+", "0750"), ("rwxrwxrwt ", "1777"), ("rwxrwx--T ", "1770")])
def test_modes(letters, mode):
    assert octal_mode(f"d{letters}  - root staff 0 2027-01-04 15:25 out\n") == mode
