"""`submit` and the plain command lines, on Hadoop's local mode."""

import os
import tarfile

import pytest

import streamkit as api
from streamkit.job.folder import bundled_jobs
from tests.support import (
    FIXTURES,
    JOBS,
    ROOT,
    assert_same_records,
    follow,
    link_the_checkout,
    parts,
    readme_commands,
    shell,
    streamkit,
    write,
)
from tests.test_jobs import STANDALONE

ON_YARN = {"wordcount", "sessions", "kmeans"}
OPTIONS = {"pagerank": ["-D", "TOLERANCE=0.3"], "key_filter": [], "three_letter": [], "grep": [], "lookup_join": []}


@pytest.mark.parametrize("name", sorted(set(bundled_jobs()) - ON_YARN))
def test_submit_gives_the_parts_that_run_gives(name):
    for command in ("run", "submit"):
        streamkit(command, name, FIXTURES / name / "input", "-o", command, *OPTIONS.get(name, ["-r", "2"]))
    for submitted, local in zip(parts("submit"), parts("run"), strict=True):
        assert_same_records(submitted, local)
    assert sorted(os.listdir()) == ["run", "submit"]


@pytest.mark.parametrize("name", STANDALONE)
def test_the_readmes_mapred_command(name):
    link_the_checkout()
    shell(readme_commands(JOBS / name / "README.md")[2])
    assert parts() == parts(FIXTURES / name / "expected")


def test_submit_from_python():
    write({"in": "b\na\n", "job/mapper.sh": "cat; echo reporter:counter:my,tasks,1 >&2", "bad/mapper.py": "1 / 0"})
    result = api.submit("job", "in", "out", reducers=1, local_paths=True)
    assert (result.pairs(), result.counters) == ([("a", ""), ("b", "")], {"my": {"tasks": 1}})
    result = api.submit("job", "in", "out", overwrite=True)
    assert (result.output, parts()) == (os.path.abspath("out"), [b"b\na\n"])
    with pytest.raises(api.StreamkitError, match="local_paths=True"):
        result.lines()
    with pytest.raises(api.JobFailed, match="ZeroDivisionError"):
        api.submit("bad", "in", "failed")


def test_wordcount_equals_hadoops_own():
    write({"in": "\ufeffa\vb c\fd\u3000e\u00a0f é\r\né\x85\x1c a\tc\rlast"})
    shell('hadoop jar "$HADOOP_HOME"/share/hadoop/mapreduce/*examples*.jar wordcount in out')
    assert [streamkit("run", "wordcount", "in").stdout] == parts()


def test_a_large_map_only_job_is_split_alike():
    write({"in": "".join(f"a{n}\t{'v' * 80}\n" for n in range(37_000))})
    for command in ("run", "submit"):
        streamkit(command, "key_filter", "in", "-o", command)
    assert parts("submit") == parts("run")
    assert len(parts("run")) > 1


@pytest.mark.parametrize("options", [[], ["--local-paths"]])
def test_a_dry_run_can_be_pasted(options):
    printed = streamkit(
        "submit", "sessions", FIXTURES / "sessions" / "input", "-o", "my out", "--dry-run", *options
    ).stdout
    assert not os.listdir()
    shell(printed.decode())
    assert parts("my out") == parts(FIXTURES / "sessions" / "expected")


def test_an_archive_brings_the_interpreter():
    write({"env/python": '#!/bin/sh\necho packed; exec python3 "$@"', "job/mapper.py": "print(input())", "in": "a\n"})
    with tarfile.open("env.tgz", "w:gz") as archive:
        archive.add("env/python", "bin/python")
    streamkit("submit", "job", "in", "-o", "out", "--archive", "env.tgz#env", "--python", "env/bin/python")
    assert parts() == [b"packed\na\n"]


def test_a_failure_then_resume_and_overwrite():
    write(
        {
            "in": "x\n",
            "out/part-00000": "old\n",
            "job/job.toml": 'files = ["data/a"]\n[[step]]\nmapper = "a.sh"\n[[step]]\nmapper = "b.py"',
            "job/data/a": "a\n",
            "job/stop.txt": "",
            "job/a.sh": f"echo ran >> {os.getcwd()}/log; cat - data/a",
            "job/b.py": f"import os\nos.path.exists('{os.getcwd()}/mended') or open('stop.txt')\n"
            "print(*open(0).read().split())",
        }
    )
    log = streamkit("submit", "job", "in", "-o", "out", "--overwrite", code=1).stderr
    assert "FileNotFoundError" in log
    assert 'add "stop.txt" to `files`' in log
    assert parts() == [b"old\n"]
    write({"mended": ""})
    streamkit("submit", "job", "in", "-o", "out", "--overwrite", "--resume")
    assert (parts(), shell("cat log")) == ([b"x a\n"], b"ran\n")
    assert sorted(os.listdir()) == ["in", "job", "log", "mended", "out"]


def test_the_how_to_page_on_clusters():
    follow(ROOT / "docs/how-to/clusters.md")
    assert sorted(b"".join(parts("counts")).split()[::2]) == [b"be", b"not", b"or", b"to"]
