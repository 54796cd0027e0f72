"""`submit` on the HDFS and YARN of Hadoop 2.10.2. test_sites.py has its local mode."""

import pytest

from tests.live.conftest import open_cluster
from tests.support import FIXTURES, ROOT, parts, write

pytestmark = pytest.mark.xdist_group("hadoop-2")
HOME = ROOT / "build" / "hadoop-2"


@pytest.fixture(scope="module")
def cluster():
    yield from open_cluster(home=str(HOME))


def test_a_job_with_a_sort_order_and_the_library(cluster):
    arguments = "sessions", FIXTURES / "sessions" / "input", "-o", "out", "--local-paths"
    assert "local mode" not in cluster.run("streamkit", "submit", *arguments, "--hadoop", HOME)[1]
    assert parts() == parts(FIXTURES / "sessions" / "expected")


def test_a_failure_shows_its_traceback(cluster):
    write({"my job/mapper.py": "print(int(input()) / 0)", "in": "1\n"})
    arguments = "my job", "in", "-o", "out", "--local-paths", "-D", "mapreduce.map.maxattempts=1"
    _, log = cluster.run("streamkit", "submit", *arguments, "--hadoop", HOME, code=1)
    for fact in ("exited with code 1", "\nZeroDivisionError", "/in\n"):
        assert fact in log
