import os
import random
import select
import subprocess

import pytest

from tests.support import streamkit, wait_until, write


@pytest.mark.parametrize(
    ("options", "given", "expected"),
    [
        ([], b"b\t1\r\na b\t2\na\tz\nb\t0\nc", b"a\tz\na b\t2\nb\t0\nb\t1\nc\t\n"),
        ([], b"", b""),
        (["-k1,1", "-k2,2nr"], b"a\t9\nb\t1\na\t10\n", b"a\t10\na\t9\nb\t1\n"),
        (["-t", ",", "-k", "2,2n"], b"a,10,x\nb,9,y\n", b"b,9,y\na,10,x\n"),
        (["-t,", "--key-fields", "2"], b"a,2,x\na,1,y\n", b"a,1,y\na,2,x\n"),
        (["-nr"], b"9\ta\n10\tb\n", b"10\tb\n9\ta\n"),
    ],
)
def test_order(options, given, expected):
    assert streamkit("sort", *options, stdin=given).stdout == expected


def test_input_larger_than_the_budget():
    chance = random.Random(0)
    lines = [b"%d\t%d\n" % (chance.randrange(5000), number) for number in range(400_000)]
    done = streamkit("sort", "--memory", "1M", stdin=b"".join(lines))
    lines.reverse()
    assert done.stdout == b"".join(sorted(lines, key=lambda line: line.split(b"\t")[0]))
    assert not os.listdir(os.environ["TMPDIR"])


def test_stops_quietly_under_head():
    write({"in": "a\t1\n" * 2_000_000})
    done = subprocess.run("streamkit sort < in | head -1", shell=True, capture_output=True)
    assert (done.stdout, done.stderr) == (b"a\t1\n", b"")


def test_a_bad_spec_is_explained():
    assert "-k1,1b is not a key spec" in streamkit("sort", "-k1,1b", code=2).stderr


def test_sort_waits_for_a_non_blocking_stdin():
    read_end, write_end = os.pipe()
    os.set_blocking(read_end, False)
    with subprocess.Popen(["streamkit", "sort"], stdin=read_end, stdout=subprocess.PIPE) as sort:
        with open(write_end, "wb", buffering=0) as pipe:
            pipe.write(b"b\n")
            wait_until(lambda: not select.select([read_end], [], [], 0)[0])
            # It has emptied the pipe, and must not take that for the end of its input.
            with pytest.raises(subprocess.TimeoutExpired):
                sort.wait(0.2)
            pipe.write(b"a\n")
        assert sort.stdout.read() == b"a\t\nb\t\n"
    os.close(read_end)
    assert sort.returncode == 0
