"""`submit` on Hadoop's local mode, at sites and in folders that differ from the usual."""

import os
import re
import tarfile
from pathlib import Path

import pytest

from streamkit.hadoop.conf_file import write_file
from tests.support import ROOT, parts, shell, streamkit, write

HOMES = {"2": ROOT / "build" / "hadoop-2", "3": ROOT / "build" / "hadoop"}
STEPS = """
[[step]]
name = "stop"
mapper = "grep 7"
reducers = 1
[[step]]
inputs = ["$input"]
side = { stop = "stop" }
mapper = "keep.sh"
total_order = true
reducers = 3
require = { counter = "größe,tasks", at_least = 1 }
"""


def wrapped(before):
    """Return the options that have `submit` run a line of shell before each Hadoop command."""
    write({"bin/hadoop": f'#!/bin/bash\n{before}\nexec "{HOMES["3"]}/bin/hadoop" "$@"'})
    return "--hadoop", "bin/hadoop"


@pytest.fixture
def odd_folders(monkeypatch):
    for name in ("my job 100%", "tmp [é] #1", "cache, 2"):
        os.mkdir(name)
    monkeypatch.setenv("TMPDIR", os.path.abspath("tmp [é] #1"))
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache, 2"))
    return "my job 100%"


@pytest.mark.parametrize("version", HOMES)
def test_a_quiet_site_with_other_defaults_gives_what_run_gives(version, odd_folders, monkeypatch):
    keep = "echo reporter:counter:größe,tasks,1 >&2; cat stop/part-* | cut -f1 > seen.$$; grep -vFf seen.$$"
    write({f"{odd_folders}/job.toml": STEPS, f"{odd_folders}/keep.sh": keep})
    write({"in é": "".join(f"{n}\tv\n" for n in range(300)), "conf/log4j.properties": "log4j.rootLogger=WARN"})
    defaults = {
        "mapred.output.compress": "true",
        "mapreduce.output.textoutputformat.separator": ",",
        "stream.map.output.field.separator": "1",
        "stream.stderr.reporter.prefix": "other:",
    }
    write_file(Path("conf/core-site.xml"), {})
    write_file(Path("conf/mapred-site.xml"), defaults)
    streamkit("run", odd_folders, "in é", "-o", "run")
    monkeypatch.setenv("HADOOP_CONF_DIR", os.path.abspath("conf"))
    monkeypatch.setenv("LC_ALL", "C")
    log = streamkit("submit", odd_folders, "in é", "-o", f"file://{os.getcwd()}/my out/", "--hadoop", HOMES[version])
    assert log.stderr.count("local mode") == 1
    assert len(parts("my out")) == 3
    assert b"".join(parts("my out")) == b"".join(parts("run"))


def test_printed_commands_ship_from_odd_folders(odd_folders):
    write({f"{odd_folders}/mapper.py": "import streamkit.task\nprint(input(), open('env/a').read())", "a": "packed"})
    write({f"{odd_folders}/my in": "x\n"})
    with tarfile.open("my env.tgz", "w:gz") as archive:
        archive.add("a")
    options = "--archive", "my env.tgz#env", "--local-paths", "--dry-run"
    shell(streamkit("submit", odd_folders, f"{odd_folders}/my in", "-o", f"{odd_folders}/out", *options).stdout)
    assert parts(f"{odd_folders}/out") == [b"x packed\n"]


def test_libjars_bring_avro_to_a_stock_hadoop(odd_folders):
    shell(f"cp -rs {HOMES['3']} stock; mv stock/share/hadoop/common/lib/avro-mapred-* '{odd_folders}/avro mapred.jar'")
    write({"job/job.toml": 'mapper = "cat"\noutput_format = "avro"', "in": "a\n"})
    command = "submit", "job", "in", "-o", "out", "--hadoop", "stock"
    assert "--libjars" in streamkit(*command, code=1).stderr
    streamkit(*command, "--libjars", f"{odd_folders}/avro mapred.jar")
    assert parts()[0].startswith(b"Obj\x01")


def test_input_paths_longer_than_a_variable_may_be():
    names = ["/".join(["x" * 240] * 14 + [str(n)]) for n in range(42)]
    write(dict.fromkeys(names, "a\n") | {"job/job.toml": 'mapper = "cat"'})
    streamkit("submit", "job", *names, "-o", "out", *wrapped("echo 'WARNING: noise on stdout'"))
    assert b"".join(parts()) == b"a\n" * 42


@pytest.mark.parametrize(("verb", "options"), [("-get", ["--local-paths"]), ("-mv", [])])
def test_a_result_that_cannot_be_delivered_is_kept(verb, options):
    write({"job/job.toml": 'mapper = "cat"', "in": "a\n"})
    broken = wrapped(f'[ "$2" = {verb} ] && echo "{verb[1:]}: Input/output error" >&2 && exit 1')
    log = streamkit("submit", "job", "in", "-o", "out", *broken, *options, code=1 if options else 5).stderr
    kept = re.search(r"is kept in (/\S+?)[.:]\s", log)[1]
    assert [part.read_bytes() for part in Path(kept).rglob("part-*")] == [b"a\n"]
    assert not os.path.exists("out")


@pytest.mark.parametrize("options", [[], ["--local-paths"]])
def test_an_output_that_cannot_be_made_is_found_before_the_job(options):
    write({"job/mapper.sh": f"cat > {os.getcwd()}/ran", "in": "a\n"})
    log = streamkit("submit", "job", "in", "-o", "in/out", *options, code=5).stderr
    assert re.search(r"(cannot be made|Nothing can be written) in \S+/in\b", log), log
    assert not os.path.exists("ran")
