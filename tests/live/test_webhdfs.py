"""webhdfs:// against a real NameNode. Hadoop's own client says what is there."""

import bz2
from pathlib import Path

import pytest

from tests.support import files_in, write

pytestmark = pytest.mark.xdist_group("webhdfs")

TOP = "webhdfs://127.0.0.1:9870"
LINES = b"".join(b"%d\tline %0200d\n" % (n * 7919 % 1000, n) for n in range(30_000))


def test_jobs_read_splits_and_globs_and_write_what_they_write_on_the_disk(cluster):
    write({"in/1/a b+é.txt": LINES, "in/2/b.bz2": bz2.compress(b"z\n"), "in/2/c.csv": "no\n", "in/2/empty.txt": ""})
    cluster.run("hdfs", "dfs", "-put", "in", "/in")
    job = ["streamkit", "streaming", "-D", "mapreduce.job.maps=3", "-mapper", "cat", "-numReduceTasks", 2]
    cluster.run(*job, "-input", "in/*/*.{txt,bz2}", "-output", "disk")
    _, log = cluster.run(*job, "-input", f"{TOP}/in/*/*.{{txt,bz2}}", "-output", f"{TOP}/results/out")
    assert "Launched map tasks=5" in log
    cluster.run("hdfs", "dfs", "-get", "/results", "results")
    assert files_in("results") == {f"out/{name}": data for name, data in files_in("disk").items()}
    assert cluster.run("streamkit", "cat", f"{TOP}/results/out")[0] == cluster.run("streamkit", "cat", "disk")[0]


def test_an_output_is_replaced_only_on_request_and_on_success(cluster):
    write({"old": "a b c d\n", "new": "e\n", "failing/mapper.sh": "exit 1"})
    output = ["-o", f"{TOP}/replaced/out"]
    cluster.run("streamkit", "run", "wordcount", "old", *output, "-r", 2)
    assert "--overwrite" in cluster.run("streamkit", "run", "wordcount", "new", *output, code=5)[1]
    cluster.run("streamkit", "run", "failing", "new", *output, "--overwrite", "--no-bisect", code=1)
    assert sorted(cluster.run("streamkit", "cat", output[1])[0].split()[::2]) == [b"a", b"b", b"c", b"d"]
    cluster.run("streamkit", "run", "wordcount", "new", *output, "-r", 1, "--overwrite")
    cluster.run("hdfs", "dfs", "-get", "/replaced", "replaced")
    assert [path.name for path in Path("replaced").iterdir()] == ["out"]
    assert files_in("replaced/out") == {"_SUCCESS": b"", "part-00000": b"e\t1\n"}


def test_hadoop_fs(cluster):
    script = f"""
hadoop fs -mkdir -p {TOP}/fs/a {TOP}/fs/gone
hadoop fs -put x y {TOP}/fs/a
hadoop fs -mv {TOP}/fs/a {TOP}/fs/b
hadoop fs -cat '{TOP}/fs/b/*'
hadoop fs -rm -r {TOP}/fs/gone {TOP}/fs/b/y > /dev/null
hadoop fs -ls -C {TOP}/fs
"""
    write({"x": "1\n", "y": "2\n", "script": script})
    printed, _ = cluster.run("env", "STREAMKIT_HDFS=stand-in", "streamkit", "env", "bash", "-e", "script")
    assert printed.decode().split() == ["1", "2", f"{TOP}/fs/b"]
    assert cluster.run("hdfs", "dfs", "-ls", "-R", "-C", "/fs")[0].split() == [b"/fs/b", b"/fs/b/x"]


def test_a_missing_file_and_a_refusal_are_one_sentence(cluster):
    write({"in": "a\n"})
    (message,) = cluster.run("streamkit", "run", "wordcount", f"{TOP}/absent", code=5)[1].splitlines()
    assert f"{TOP}/absent" in message
    command = ["env", "HADOOP_USER_NAME=guest", "streamkit", "run", "wordcount", "in", "-o", f"{TOP}/forbidden"]
    message = cluster.run(*command, code=5)[1].splitlines()[-1]
    assert "refused" in message, message
