"""Plain `cat` runs without a process. `cat -` is a real one, and must give the same."""

import pytest

import streamkit as api
from tests.support import parts, streaming, write, write_job

INPUTS = {
    "CRLF and CR": b"b\t1\r\n\r\na\t2\rc\r\r\nd\t\r",
    "no last newline": b"b\t1\na",
    "odd bytes": b"\xef\xbb\xbfb\t\xff\n\n\t\n\0\t\t\nb\n",
    "empty": b"",
    "many blocks": b"".join(b"%d\t%s\r\n" % (n % 977, b"v" * (n % 200)) for n in range(30_000)),
}


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize("rest", ["-numReduceTasks 0", "-combiner CAT -reducer CAT -numReduceTasks 3"])
def test_the_same_bytes_and_counters(name, rest):
    def run(cat, output):
        log = streaming(f"-input in -output {output} -mapper CAT {rest}".replace("CAT", cat)).stderr
        return parts(output), log[log.index("Counters: ") : log.index("Output directory")]

    write({"in": INPUTS[name]})
    assert run("cat", "plain") == run("'cat -'", "real")


@pytest.mark.parametrize(("length", "code"), [(1000, 0), (1024, 0), (1025, 1), (5000, 1)])
def test_a_record_that_is_too_long(length, code):
    write({"in": "a\n" + "x" * length + "\nb\n"})
    line = "-D streamkit.max.record=1024 -input in -output {1} -mapper '{0}' -reducer '{0}'"
    logs = [streaming(line.format(*each), code=code).stderr for each in [("cat", "plain"), ("cat -", "real")]]
    assert ["record longer than" in log for log in logs] == [bool(code)] * 2
    assert parts("plain") == parts("real")


def test_a_shipped_file_called_cat_is_run():
    write({"in": "a\n", "cat": "#!/bin/sh\ntr a b\n"})
    streaming("-files cat -input in -output out -mapper cat -numReduceTasks 0")
    assert parts() == [b"b\t\n"]


def test_no_process_is_started(monkeypatch):
    monkeypatch.delattr("streamkit.process.launcher.Script")
    write_job('reducer = "cat"')
    assert api.run("job", text="b\t1\na\t2\n").lines() == ["a\t2", "b\t1"]
