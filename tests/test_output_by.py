"""`output_by`: a folder for each value of some fields."""

import bz2
import gzip
import json
import os
import zlib
from pathlib import Path

import pytest

from streamkit import run
from tests.support import files_in, shell, streamkit, write, write_job

LINES = "b\t1\na\t2\nb\t3\n"
COUNT = "cut -f1 | uniq -c | awk '{ print $2 \"\\t\" $1 }'"


def written(folder="out"):
    return {name: data for name, data in files_in(folder).items() if name != "_SUCCESS"}


def test_two_levels_hold_whole_lines_and_the_summary_counts_them():
    write_job('mapper = "cat"\noutput_by = "y={3}/m={1}"')
    write({"in": "01\ta\t2026\n01\tb\t2026\tmore\n01\tc\t20260\n02\td\t2026\n01\te\t2026"})
    assert "5 records in, 5 out" in streamkit("run", "job", "in", "-o", "out").stderr
    assert written() == {
        "y=2026/m=01/part-00000": b"01\ta\t2026\n01\tb\t2026\tmore\n01\te\t2026\n",
        "y=20260/m=01/part-00000": b"01\tc\t20260\n",
        "y=2026/m=02/part-00000": b"02\td\t2026\n",
    }


def test_values_are_escaped_as_hive_does():
    write({"job/printer.sh": "#!/bin/sh\ncat >/dev/null; cat lines"})
    write({"job/job.toml": 'mapper = "printer.sh"\noutput_by = "k={1}"\nfiles = ["lines"]', "in": "x\n"})
    os.chmod("job/printer.sh", 0o644)
    Path("job/lines").write_bytes(b"../../x\n\tempty\r\n12:30 50%\n\xc3\xa9\xff\0\n{[a]}*?\n")
    streamkit("run", "job", "in", "-o", "out")
    assert {os.path.dirname(name): data for name, data in written().items()} == {
        "k=..%2F..%2Fx": b"../../x\n",
        "k=__HIVE_DEFAULT_PARTITION__": b"\tempty\n",
        "k=12%3A30 50%25": b"12:30 50%\n",
        "k=é%FF%00": b"\xc3\xa9\xff\0\n",
        "k=%7B%5Ba%5D}%2A%3F": b"{[a]}*?\n",
    }


def test_a_reducer_without_input_writes_nothing():
    write_job('reducer = "r.sh"\nreducers = 5\nper_key = true\noutput_by = "k={1}"', r="cat >/dev/null; echo total")
    write({"in": "a\n"})
    streamkit("run", "job", "in", "-o", "out")
    assert list(written().values()) == [b"total\n"]


@pytest.mark.parametrize(
    ("codec", "suffix", "decompress"),
    [("gzip", "gz", gzip.decompress), ("bzip2", "bz2", bz2.decompress), ("deflate", "deflate", zlib.decompress)],
)
def test_a_sort_with_no_scripts_is_compressed(codec, suffix, decompress):
    write_job(f'sort = "-k1,1 -k2,2nr"\noutput_by = "k={{1}}"\ncompress = "{codec}"')
    write({"in": LINES})
    streamkit("run", "job", "in", "-o", "out")
    found = {name: decompress(data) for name, data in written().items()}
    assert found == {f"k=a/part-00000.{suffix}": b"a\t2\n", f"k=b/part-00000.{suffix}": b"b\t3\nb\t1\n"}


def test_every_reader_of_a_result_looks_into_the_folders():
    write_job('reducer = "r.sh"\ntotal_order = true\nreducers = 2\noutput_by = "k={1}"', r=COUNT)
    write({"in": LINES, "expected": (expected := "a\t1\nb\t2\n")})
    assert streamkit("run", "job", "in").stdout.decode() == expected
    assert "2 records" in streamkit("run", "job", "in", "-o", "out", "--expect", "expected").stderr
    assert streamkit("cat", "out").stdout.decode() == expected
    assert run("job", "in", output="other").lines() == run("job", "in").lines() == expected.splitlines()


def test_later_steps_rounds_and_resuming_read_the_folders():
    first = '[[step]]\nname = "one"\nrounds = 2\noutput_by = "k={1}"\n'
    write_job(first + '[[step]]\nreducer = "r.sh"', r=f"test -e {os.getcwd()}/mended && {COUNT}")
    write({"in": LINES, "empty": ""})
    streamkit("run", "job", "in", "-o", "out", code=1)
    write({"mended": ""})
    assert "kept from the last run" in streamkit("run", "job", "in", "-o", "out", "--resume").stderr
    assert written() == {"part-00000": b"a\t1\nb\t2\n"}
    assert streamkit("run", "job", "empty").stdout == b""
    streamkit("check", "job", "in")


def test_resuming_notices_a_changed_part_inside_a_folder():
    write_job('[[step]]\noutput_by = "k={1}"\n[[step]]\nmapper = "m.sh"', m=f"test -e {os.getcwd()}/mended && cat")
    write({"in": "a\t1\n"})
    streamkit("run", "job", "in", "-o", "out", code=1)
    write({"mended": "", next(Path().glob(".out.steps/*/k=a/part-00000")): "a\tchanged\n"})
    streamkit("run", "job", "in", "-o", "out", "--resume")
    assert written() == {"part-00000": b"a\t1\n"}


@pytest.mark.parametrize(
    ("line", "message"),
    [("one", "needs 2 tab-separated fields, but this line has 1: 'one'"), ("a\t" + "/" * 90, "272")],
)
def test_a_line_that_can_have_no_folder_fails_run_and_check(line, message):
    write_job('output_by = "k={2}"')
    write({"in": f"a\tb\n{line}\n"})
    assert message in streamkit("run", "job", "in", "-o", "out", code=1).stderr
    assert message in streamkit("check", "job", "in", code=1).stderr
    assert not os.path.exists("out")


def test_many_folders_need_few_descriptors_and_too_many_are_refused():
    write_job('output_by = "k={1}"')
    shell("ulimit -n 256; seq 600 | streamkit run job - -o out")
    assert len(written()) == 600
    write_job('mapper = "m.sh"\noutput_by = "k={1}"', m="exec seq 1000000000000")
    failure = streamkit("run", "job", "-", "-o", "more", stdin=b"x\n", code=1).stderr
    assert "more than 5,000" in failure
    assert "again" not in failure


def test_a_failed_script_is_the_cause_and_not_its_last_half_line():
    write_job('mapper = "m.sh"\noutput_by = "k={2}"', m="printf half; echo broken >&2; exit 7")
    failure = streamkit("run", "job", "-", stdin=b"x\n", code=1).stderr
    assert "broken" in failure
    assert "tab-separated" not in failure


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        *((f"output_by = {json.dumps(bad)}", "is written") for bad in ("", "{1}", "_a={1}", "a={0}", "a={1}/A={2}")),
        ('output_by = "k={1}"\ncompress = "zstd"', "ZStandardCodec"),
        ('output_by = "k={1}"\noutput_format = "avro"', "avro"),
        ('output_by = "k={1}"\nreducer = "aggregate"', "aggregate"),
        ('[[step]]\nname = "a"\noutput_by = "k={1}"\n[[step]]\nside = { s = "a" }', "cannot have folders"),
    ],
)
def test_what_cannot_be_laid_out_is_refused(toml, message):
    write_job(toml)
    assert message in streamkit("run", "job", "-", stdin=b"x\n", code=2).stderr


@pytest.mark.parametrize(
    "foreign", ["y=1/m=2/notes", "y=1/old/part-00000", "_rejects/a.txt", "_rejects/y=1/a.tsv", "y=1/part-00000.gz", ""]
)
def test_overwrite_accounts_for_everything_at_any_depth(foreign):
    write_job('output_by = "k={1}"')
    write(
        {f"out/{name}": "old" for name in ("y=1/m=2/part-00000", "_rejects/a.tsv", "_streamkit.json")} | {"in": "a\n"}
    )
    if foreign:
        write({f"out/{foreign}": "mine"})
    else:
        os.symlink("m=2", "out/y=1/m=3")
    before = written()
    assert "not just a job's output" in streamkit("run", "job", "in", "-o", "out", "--overwrite", code=5).stderr
    assert written() == before
    os.remove(f"out/{foreign or 'y=1/m=3'}")
    if foreign.count("/") == 2 and "m=2" not in foreign:
        os.rmdir(os.path.dirname(f"out/{foreign}"))
    streamkit("run", "job", "in", "-o", "out", "--overwrite")
    assert written() == {"k=a/part-00000": b"a\n"}
