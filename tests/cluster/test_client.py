"""`submit` against a shell script that stands in for `hadoop`, for answers that a sound Hadoop does not give."""

import os
from functools import partial

import pytest

from streamkit.cluster.client import Client
from streamkit.errors import StreamkitError
from streamkit.storage.hadoop_fs import HadoopFiles
from tests.support import streamkit, write


def client_that(script):
    write({"home/bin/hadoop": f"#!/bin/sh\n{script}", "home/hadoop-streaming.jar": ""})
    return Client.find("home", None)


def site(name, value, extra=""):
    return f"<configuration><property><name>{name}</name><value>{value}</value>{extra}</property></configuration>"


def submit_with(files, *options, code=0):
    write({"conf/core-site.xml": "<configuration/>", "first/notes": ""} | files)
    client_that(f'[ "$1" = classpath ] && echo "WARNING: a: b" && echo "/x.jar:{os.getcwd()}/first:{os.getcwd()}/conf"')
    return streamkit("submit", "wordcount", "in", "-o", "out/", "--hadoop", "home", "--dry-run", *options, code=code)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 'WARNING: no answer'", "was not understood|No such file.*/copy"),
        ("exit 1", "it said nothing"),
        ("echo 'stat: Permission denied: user=me' >&2; exit 1", "Permission denied"),
        ("echo 'hadoop: line 3: java: No such file or directory' >&2; exit 127", "java: No such file"),
    ],
)
def test_a_failure_is_not_taken_for_an_absent_path(script, cause):
    files = HadoopFiles(partial(client_that(script).call, "hadoop", "fs"), recursive=False)
    for ask in (files.entries_in, files.read):
        with pytest.raises((StreamkitError, OSError), match=cause):
            ask("hdfs://cluster/out")


def test_printed_commands_undo_the_sites_defaults():
    printed = submit_with({"conf/mapred-site.xml": site("stream.num.map.output.key.fields", 2)}).stdout.decode()
    for words in ("fileoutputformat.compress=false", "stream.num.map.output.key.fields=1", "-output out "):
        assert words in printed


@pytest.mark.parametrize(
    ("name", "value", "extra"),
    [
        ("textinputformat.record.delimiter", ";", ""),
        ("mapreduce.output.fileoutputformat.compress", "true", "<final>true</final>"),
    ],
)
def test_a_default_that_cannot_be_undone_is_refused_unless_asked_for(name, value, extra):
    including = '<configuration xmlns:xi="http://www.w3.org/2001/XInclude"><xi:include href="a.xml"/></configuration>'
    files = {"conf/mapred-site.xml": including, "conf/a.xml": site(name, value, extra)}
    assert f"a.xml sets {name}" in submit_with(files, code=2).stderr
    submit_with(files, "-D", f"{name}={value}")
