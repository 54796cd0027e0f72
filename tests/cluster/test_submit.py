"""What `submit` says before it needs a cluster. tests/live has the rest."""

import os
import sys

import pytest

from tests.support import streamkit, write

NOWHERE = ["--hadoop", "nowhere"]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"job/mapper.py": "#!/usr/bin/env python3\r\n"}, [], "ends in CRLF"),
        ({"job/mapper.py": "#!/home/me/venv/bin/python\n"}, [], "which nodes lack"),
        ({"job/mapper.py": "#!/usr/bin/env python3 -u\n"}, [], "as one word"),
        ({"job/my helper.py": ""}, [], "mangle the ' '"),
        ({}, ["-D", "A=${B}"], "would substitute"),
        ({}, ["--keep", "5"], "--keep needs --temporary-cluster"),
        ({}, ["--libjars", "a.jar"], "a.jar, which does not exist"),
        ({"my env.tgz": ""}, ["--archive", "my env.tgz"], "as in FILE#env"),
    ],
)
def test_what_would_fail_on_a_cluster_is_refused(files, options, message):
    write({"job/mapper.py": ""} | files)
    assert message in streamkit("submit", "job", "in", "-o", "out", *NOWHERE, *options, code=2).stderr


def test_a_large_file_does_not_ship_by_accident():
    write({"job/mapper.py": "", "job/lib/__init__.py": "", "job/lib/model.bin": ""})
    os.truncate("job/lib/model.bin", 101_000_000)
    assert "lib/model.bin" in streamkit("submit", "job", "in", "-o", "out", *NOWHERE, code=2).stderr
    streamkit("submit", "job", "in", "-o", "out", *NOWHERE, "--allow-large", "--dry-run")


def test_it_lists_the_files_and_names_foreign_imports():
    write({"job/mapper.py": "#!/home/me/python\nimport os, numpy.linalg, helper, streamkit.task", "job/helper.py": ""})
    done = streamkit("submit", "job", "in", "-o", "out", *NOWHERE, "--python", "python3.9", "--dry-run")
    assert "Shipping mapper.py, helper.py, streamkit-task.zip" in done.stderr
    assert "imports numpy, from outside" in done.stderr
    assert b"-mapper '/bin/sh streamkit-start.sh python3.9 mapper.py'" in done.stdout


@pytest.mark.parametrize(
    ("files", "message"), [({}, "/home/bin/hadoop"), ({"home/bin/hadoop": "#!/bin/sh"}, "home/share/hadoop/tools/lib")]
)
def test_it_says_where_it_looked(files, message, monkeypatch):
    monkeypatch.delenv("HADOOP_HOME", raising=False)
    write(files)
    log = streamkit("submit", "wordcount", "in", "-o", "out", "--hadoop", os.path.abspath("home"), code=1).stderr
    assert message in log


def test_no_temporary_cluster_without_namespaces():
    write({"home/bin/hadoop": "#!/bin/sh", "streaming.jar": "", "in": ""})
    arguments = "wordcount in -o out --hadoop home --streaming-jar streaming.jar --temporary-cluster 1"
    log = streamkit(
        "submit", *arguments.split(), env=os.environ | {"PATH": os.path.dirname(sys.executable)}, code=1
    ).stderr
    assert "private network namespace" in log


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("mapper.py", "if 1:\n    breakpoint()"),
        ("mapper.py", "\nimport pdb; pdb.set_trace()"),
        ("helper.py", "from pdb import set_trace as stop\nstop()"),
        ("reducer", "#!/usr/bin/env python3\n__import__('pdb').set_trace()"),
    ],
)
def test_a_debugger_is_refused(name, source):
    write({"job/job.toml": 'mapper = "mapper.py"\nfiles = ["*"]', "job/mapper.py": "", f"job/{name}": source})
    log = streamkit("submit", "job", "in", "-o", "out", *NOWHERE, code=2).stderr
    for words in (f"job/{name} calls", "line 2", "Remove the call"):
        assert words in log


@pytest.mark.parametrize("source", ["# breakpoint()\n'pdb.set_trace()'", "def breakpoint(): pass\nbreakpoint()"])
def test_what_only_looks_like_a_debugger_is_not(source):
    write({"job/mapper.py": source})
    streamkit("submit", "job", "in", "-o", "out", *NOWHERE, "--dry-run")
