"""How much of the machine a run takes."""

import os
from pathlib import Path

import pytest

from streamkit.local.resources import usable_cores, usable_memory
from tests.support import parts, streaming, write

IO = "-input in -output out"


def test_no_more_scripts_run_at_once_than_workers():
    write(
        {f"in/{n}": "" for n in range(3)}
        | {"m.sh": f"mkdir {os.getcwd()}/lock && sleep 0.1 && rmdir {os.getcwd()}/lock"}
    )
    streaming(f"-files m.sh -D streamkit.workers=1 -D mapreduce.map.maxattempts=1 {IO} -mapper m.sh")
    assert parts() == [b""]


@pytest.mark.parametrize(
    "files",
    [
        {"self": "0::/a/b\n", "fs/a/memory.max": "1048576\n", "fs/a/b/memory.max": "max\n", "fs/a/b/cpu.max": "50 100"},
        {
            "self": "3:cpu,cpuacct:/hidden\n2:memory:/hidden\n",
            "fs/memory/memory.limit_in_bytes": "1048576",
            "fs/cpu,cpuacct/cpu.cfs_quota_us": "100",
            "fs/cpu,cpuacct/cpu.cfs_period_us": "100",
        },
    ],
)
def test_container_limits_count(files):
    write(files)
    assert usable_memory(Path("fs"), Path("self")) == 1048576
    assert usable_cores(Path("fs"), Path("self")) == 1
