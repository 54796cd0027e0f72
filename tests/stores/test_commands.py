"""Every command gives on S3 what it gives on the disk."""

import bz2
import gzip
import json
import os
import random
import sys
import time
from pathlib import Path

import pytest

from tests import containers
from tests.stores.sandbox import SECRET
from tests.support import FIXTURES, ROOT, capture, files_in, follow, shell, streaming, streamkit, write, write_job

LINES = b"".join(b"%d\tline %d\n" % (n * 7919 % 1000, n) for n in range(20_000))
COPY = "-mapper cat -reducer cat"


@pytest.mark.parametrize("scheme", ["s3", "s3a", "s3n"])
def test_streaming_reads_and_writes_each_scheme(s3, scheme):
    files = {"in/a b+%20é.txt": LINES, "in/empty": "", "in/b.gz": gzip.compress(b"z\n"), "in/_hidden": "no\n"}
    write(files)
    s3.write(files)
    url = s3.url.replace("s3", scheme, 1)
    streaming(f"-input in -output out {COPY} -numReduceTasks 3")
    streaming(f"-input {url}/in/ -output {url}/out {COPY} -numReduceTasks 3")
    assert s3.read("out") == files_in("out")
    assert len(s3.read("")) == len(files) + 4


def test_a_task_is_told_the_url_of_its_input(s3):
    s3.write({"in/a": "x\n"})
    streaming(f"-input {s3}/in -output out -mapper 'printenv mapreduce_map_input_file' -numReduceTasks 0")
    assert Path("out/part-00000").read_text().split() == [f"{s3}/in/a"]


def _sequence_file():
    records = [tuple(map(containers.text, line.split(b"\t"))) for line in LINES.splitlines()]
    return containers.sequence_file(records, per_sync=100)


def _avro_file(rows):
    chance = random.Random(0)
    return containers.avro_file(containers.AVRO_SCHEMA, [containers.avro_row(chance) for _ in range(rows)])


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("a.txt", lambda: LINES, ""),
        ("a.bz2", lambda: bz2.compress(LINES, 1), ""),
        ("a.seq", _sequence_file, "-inputformat SequenceFileAsTextInputFormat"),
        ("a.avro", lambda: _avro_file(500), "-inputformat org.apache.avro.mapred.AvroAsTextInputFormat"),
    ],
)
def test_a_format_is_split_and_printed_as_on_the_disk(s3, name, content, flags):
    files = {name: content()}
    write(files)
    s3.write(files)
    job = f"-D mapreduce.job.maps=3 {flags} -mapper cat -numReduceTasks 0"
    streaming(f"{job} -input {name} -output disk")
    streaming(f"{job} -input {s3}/{name} -output store")
    assert files_in("store") == files_in("disk")
    assert len(files_in("store")) > 3
    assert streamkit("cat", f"{s3}/{name}").stdout == streamkit("cat", name).stdout


def test_an_avro_split_that_is_large_enough_for_a_helper_process(s3):
    rows = [f"{n:0>500}" for n in range(12_000)]
    files = {"a.avro": containers.avro_file("string", rows)}
    write(files)
    s3.write(files)
    job = "-D mapreduce.job.maps=2 -inputformat org.apache.avro.mapred.AvroAsTextInputFormat -mapper cksum"
    streaming(f"{job} -input a.avro -output disk")
    streaming(f"{job} -input {s3}/a.avro -output store")
    assert files_in("store") == files_in("disk")


def test_shipped_files_come_from_the_store(s3):
    s3.write({"in": "x\n", "code/m.sh": "cat - table\n", "code/t.txt": "y\n"})
    streaming(f"-files {s3}/code/m.sh,{s3}/code/t.txt#table -input {s3}/in -output out -mapper 'sh m.sh'")
    assert Path("out/part-00000").read_text().split() == ["x", "y"]


@pytest.mark.parametrize("job", ["top_words", "kmeans", "total_sort"])
def test_run_with_steps_loops_and_side_files(s3, job):
    s3.write({f"in/{name}": data for name, data in files_in(FIXTURES / job / "input").items()})
    streamkit("run", job, FIXTURES / job / "input", "-o", "out")
    summary = json.loads(streamkit("run", job, f"{s3}/in", "-o", f"{s3}/out", "--json").stdout)
    assert summary["output"] == f"{s3}/out"
    assert s3.read("out") == files_in("out")
    assert {name.split("/")[0] for name in s3.read("")} == {"in", "out"}


def test_compressed_output_is_compressed_once(s3):
    s3.write({"in": "b a b\n"})
    gzip_codec = "org.apache.hadoop.io.compress.GzipCodec"
    codec = ["-D", "mapred.output.compress=true", "-D", f"mapred.output.compression.codec={gzip_codec}"]
    streamkit("run", "wordcount", f"{s3}/in", "-o", f"{s3}/out", "-r", 1, *codec)
    assert gzip.decompress(s3.read("out")["part-00000.gz"]) == b"a\t1\nb\t2\n"
    assert streamkit("cat", f"{s3}/out").stdout == b"a\t1\nb\t2\n"


def test_an_output_is_replaced_only_on_request(s3):
    old = {"_SUCCESS": b"", "part-00000": b"old\n", "part-00001": b"older\n"}
    s3.write({"in": "a\n", "out2/part-00000": "a neighbour"} | {f"out/{name}": old[name] for name in old})
    command = ["run", "wordcount", f"{s3}/in", "-o", f"{s3}/out", "-r", 1]
    assert "--overwrite" in streamkit(*command, code=5).stderr
    assert "exists" in streaming(f"-input {s3}/in -output {s3}/out {COPY}", code=5).stderr
    assert s3.read("out") == old
    streamkit(*command, "--overwrite")
    new = {"out/_SUCCESS": b"", "out/part-00000": b"a\t1\n"}
    assert s3.read("") == {"in": b"a\n", "out2/part-00000": b"a neighbour"} | new


@pytest.mark.parametrize(("source", "output"), [("{s3}/in", "{s3}/notes"), ("{s3a}/out/part-00000", "{s3}/out")])
def test_overwrite_spares_what_is_no_output_and_what_is_the_input(s3, source, output):
    files = {"in": b"a\n", "notes/mine.txt": b"b\n", "out/_SUCCESS": b"", "out/part-00000": b"c\n"}
    s3.write(files)
    source, output = (path.format(s3=s3, s3a=s3.url.replace("s3", "s3a", 1)) for path in (source, output))
    streamkit("run", "wordcount", source, "-o", output, "--overwrite", code=5)
    assert s3.read("") == files


def fail_at_the_second_step(s3, *options):
    s3.write({"in": "x\n"})
    steps = '[[step]]\nname = "a"\nmapper = "a.sh"\n[[step]]\nname = "b"\nmapper = "b.sh"'
    write_job(steps, a=f"echo ran >> {os.getcwd()}/log; cat", b=f"test -e {os.getcwd()}/mended && cat")
    command = ["run", "job", f"{s3}/in", "-o", f"{s3}/out", *options]
    return command, streamkit(*command, code=1).stderr


@pytest.mark.parametrize(("content", "runs"), [(None, 1), ("y\n", 2)])
def test_resume_skips_a_step_unless_its_object_changed(s3, content, runs):
    time.sleep(-time.time() % 1)  # Both contents are then likely to have the same time, which counts whole seconds.
    command, message = fail_at_the_second_step(s3)
    assert "--resume" in message
    assert list(s3.read("")) == ["in"]
    write({"mended": ""})
    if content:
        s3.write({"in": content})
    streamkit(*command, "--resume")
    assert s3.read("out")["part-00000"].split() == [(content or "x").strip().encode()]
    assert Path("log").read_text() == "ran\n" * runs


def test_the_secret_key_is_in_no_log_replay_report_or_kept_state(s3):
    _, message = fail_at_the_second_step(s3, "--report", "report.html", "-v")
    folders = [".", *(os.environ[name] for name in ("TMPDIR", "XDG_CACHE_HOME", "HOME"))]
    left = {name: data for folder in folders for name, data in files_in(folder).items()}
    for kind in ("report.html", "state.json", "replay"):
        assert any(kind in name for name in left), list(left)
    assert [name for name, data in left.items() if SECRET.encode() in data] == []
    assert SECRET not in message


def test_check_samples_the_store(s3):
    s3.write({"in/a": "b a b\nc a\n"})
    streamkit("check", "wordcount", f"{s3}/in", "--only", "splits")
    found = streamkit("check", "-input", f"{s3}/in", "-mapper", "head -1", "--only", "splits", code=1)
    assert b"split" in found.stdout


def test_the_api(s3):
    s3.write({"in": "b a b\n"})
    program = f"""
import streamkit
result = streamkit.run("wordcount", "{s3}/in", "{s3}/out", reducers=1)
print(result.output, result.pairs(), streamkit.run("wordcount", "{s3}/out").lines()[0].split())
"""
    done = capture([sys.executable, "-c", program], timeout=100)
    assert done.stdout.decode() == f"{s3}/out [('a', '1'), ('b', '2')] ['1', '1']\n", done.stderr.decode()


def test_a_script_of_hadoop_commands(s3):
    script = f"""
hadoop fs -put a.txt b.gz {s3}/in/
hadoop jar hadoop-streaming.jar -input {s3}/in -output {s3}/out -mapper cat -reducer 'wc -l'
hadoop fs -test -e {s3}/out/_SUCCESS
hadoop fs -cp '{s3}/out/part-*' /copy
hadoop fs -text /copy {s3}/in/b.gz
hadoop fs -mv {s3}/in/a.txt {s3}/moved
hadoop fs -ls -C {s3}/in
hadoop fs -getmerge {s3}/out merged
hadoop fs -rm -r {s3}/out > /dev/null
"""
    write({"a.txt": "a\nb\n", "b.gz": gzip.compress(b"c\n"), "script": script})
    s3.write({"in/_keep": "", "out2": "a neighbour"})
    assert shell("streamkit env bash -e script").decode().split() == ["3", "c", f"{s3}/in/_keep", f"{s3}/in/b.gz"]
    assert Path("merged").read_text() == "3\t\n"
    assert sorted(s3.read("")) == ["in/_keep", "in/b.gz", "moved", "out2"]


def test_the_how_to_page_on_nightly_jobs(s3):
    write({"a": "to be\n"})
    streamkit("env", "hadoop", "fs", "-put", "a", "s3://data/books")
    follow(ROOT / "docs/how-to/nightly.md")
    assert streamkit("cat", "s3://data/counts").stdout == b"be\t1\nto\t1\n"
    again = streamkit("run", "wordcount", "s3://data/books", "-o", "s3://data/counts", "--if-changed")
    assert "Nothing has changed" in again.stderr
