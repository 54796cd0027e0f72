"""An input is read whole, or refused."""

import bz2
import gzip
import io
import lzma
import os
import random
import sys
import tracemalloc
import zlib
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest

import streamkit as api
from streamkit.diagnose.observations import OBSERVATIONS, refuse_loss
from streamkit.diagnose.pitfalls import inspect_contents
from streamkit.errors import DataError, LaunchError, StreamkitError
from streamkit.formats.as_text import text_of
from streamkit.formats.base import Reading, input_format
from streamkit.formats.codecs.blocks import LZ4, SNAPPY, Zstd
from streamkit.formats.splits import Source, Split
from streamkit.hadoop.conf import Conf
from streamkit.job.step_keys import INPUTS
from streamkit.storage.inputs import input_patterns
from streamkit.storage.listing import list_inputs
from streamkit.storage.local import local_file
from tests.containers import SYNC, avro_file, sequence_file, text
from tests.support import parts, streaming, streamkit, tar_of, write

LINES = b"".join(b"%07d\n" % number for number in range(40_000))
MARKS = {"stream.recordreader.begin": "<p>", "stream.recordreader.end": "</p>"}


def listed(data, name="in"):
    write({name: data})
    return local_file(name)


def records_of(split, kind="text", properties=MARKS):
    conf = Conf({"mapred.input.format.class": INPUTS[kind][0]} | INPUTS[kind][1] | properties)
    return input_format(conf).read(split, Reading(conf, observe=refuse_loss))


def misreadings(files):
    said = []
    inspect_contents(files, Conf(), lambda kind, **facts: said.append(OBSERVATIONS[kind].text.format(**facts)))
    return said


def count(file, kind="text", step=None, properties=MARKS):
    """The records in all the splits of `step` bytes."""
    step = step or file.size
    splits = (Split(file, start, min(step, file.size - start)) for start in range(0, file.size, step))
    return sum(records.size for split in splits for records in records_of(split, kind, properties))


def replace(path, data):
    Path("new").write_bytes(data)
    os.replace("new", path)


def rewrite_keeping_times(path, data):
    status = os.stat(path)
    while os.stat(path).st_ctime_ns == status.st_ctime_ns:
        Path(path).write_bytes(data)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


FORMATS = {
    "text": ("in", lambda word: word + b"\n"),
    "key_value": ("in.gz", lambda word: gzip.compress(word + b"\n", 0)),
    "n_lines": ("in.bz2", lambda word: bz2.compress(word + b"\n")),
    "combine": ("in", lambda word: word + b"\n"),
    "xml": ("in", lambda word: b"<p>%s</p>" % word),
    "sequence": ("in", lambda word: sequence_file([(text(word), text(b""))])),
    "avro": ("in.avro", lambda word: avro_file("bytes", [word])),
}
CHANGES = {
    "renamed over": (lambda path, make: replace(path, make(b"new")), "was replaced"),
    "as long": (lambda path, make: rewrite_keeping_times(path, make(b"new")), "was rewritten|shrank"),
    "longer": (lambda path, make: Path(path).write_bytes(make(b"old, and then some")), "was rewritten"),
    "emptied": (lambda path, _: os.truncate(path, 0), "shrank"),
}


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("change", CHANGES)
def test_a_file_that_changed_after_it_was_listed_is_refused(kind, change):
    (name, make), (alter, message) = FORMATS[kind], CHANGES[change]
    file = listed(make(b"old"), name)
    assert count(file, kind) == 1
    alter(name, make)
    with pytest.raises(DataError, match=message):
        count(file, kind)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_that_changes_while_it_is_open_is_refused(kind):
    name, make = FORMATS[kind]
    file = listed(make(b"old"), name)
    records = records_of(Split(file, 0, file.size), kind)
    next(records)
    rewrite_keeping_times(name, make(b"new"))
    with pytest.raises(DataError, match="while the job ran"):
        list(records)


def test_a_live_log_is_read_to_the_line_at_its_listed_end():
    file = listed(LINES)
    with open("in", "ab") as log:
        log.write(b"one\ntwo\n")
    os.chmod("in", 0o600)
    assert count(file, step=100_000) == 40_001


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc")
def test_a_file_that_reports_no_size():
    assert "reports a size of 0" in streamkit("run", "wordcount", "/proc/filesystems", code=1).stderr
    assert "reports a size of 0" in streaming("-input /proc/filesystems -output out -mapper cat").stderr
    assert streamkit("cat", "/proc/filesystems").stdout == Path("/proc/filesystems").read_bytes()


def test_a_non_blocking_pipe_is_read_to_its_end(monkeypatch):
    read_end, write_end = os.pipe()
    os.set_blocking(read_end, False)
    os.write(write_end, b"a\n")

    def finish(*_):
        os.write(write_end, b"b\n")
        os.close(write_end)

    with open(read_end) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        monkeypatch.setattr("select.select", finish)
        [saved] = input_patterns(["-"], Path.cwd())
    assert Path(saved).read_bytes() == b"a\nb\n"


@pytest.mark.parametrize("step", [None, 30])
def test_no_damage_to_bzip2_loses_a_record(step):
    first = bz2.compress(b"a\nb\n")
    data = first + bz2.compress(b"") + bz2.compress(b"c\n")
    assert count(listed(data, "in.bz2"), step=step) == 3
    whole_streams = {len(first), len(first) + 14}
    cut = [data[:length] for length in range(1, len(data)) if length not in whole_streams]
    for damaged in [*cut, data + gzip.compress(b"d\n")]:
        with pytest.raises(DataError, match="is not valid bzip2"):
            count(listed(damaged, "in.bz2"), step=step)
    for place in range(len(data)):
        try:
            damaged = data[:place] + bytes([data[place] ^ 0x80]) + data[place + 1 :]
            assert count(listed(damaged, "in.bz2"), step=step) == 3
        except DataError as error:
            assert "is not valid bzip2" in str(error)


def test_bzip2_of_many_blocks_and_its_checksum():
    lines = random.Random(0).randbytes(1_200_000).hex("\n", 50).encode()
    data = bytearray(bz2.compress(lines, 1))
    assert count(listed(bytes(data), "in.bz2"), step=500_000) == 24_000
    data[-2] ^= 1
    write({"in.bz2": bytes(data)})
    assert "wrong checksum" in streamkit("cat", "in.bz2", code=1).stderr
    assert "wrong checksum" in streaming("-input in.bz2 -output out -mapper cat -reducer NONE").stderr
    assert b"".join(parts()).count(b"\n") == 24_000


def test_damage_to_our_zstd_is_noticed():
    data = bytearray(Zstd().compress(memoryview(random.Random(0).randbytes(1000))))
    data[500] ^= 1
    with pytest.raises(DataError, match="checksum"):
        count(listed(bytes(data), "in.zst"))


def test_a_damaged_sync_mark_at_a_splits_start_is_noticed():
    data = sequence_file([(text(b"k"), text(b"v"))] * 6, kind="BLOCK")
    place = data.rindex(SYNC)
    with pytest.raises(DataError, match="sync mark is damaged"):
        count(listed(data[:place] + b"?" + data[place + 1 :]), "sequence", step=place - 10)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("in.gz", gzip.compress(b"<p>a</p>", mtime=0), "does not decompress"),
        ("in", b"<p>a</p><p>b", "byte 8 of in has no end mark"),
        ("in", b"<<p>a</p>", "misses a <p>"),
    ],
)
def test_xml_that_hadoop_would_lose(name, data, message):
    with pytest.raises(DataError, match=message):
        count(listed(data, name), "xml")


def table_as(write_table, **options):
    buffer = io.BytesIO()
    write_table(pa.table({"word": LINES.split()}), buffer, **options)
    return buffer.getvalue()


NOT_TEXT = {
    "Parquet": lambda: table_as(pyarrow.parquet.write_table),
    "ORC": lambda: table_as(pyarrow.orc.write_table, compression="zlib"),
    "RCFile": lambda: b"RCF\1\0\0\0\0\1",
    "SequenceFile": lambda: sequence_file([]),
    "Avro": lambda: avro_file("bytes", []),
    "tar": lambda: tar_of({"a": LINES}),
    "PNG": lambda: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "JPEG": lambda: b"\xff\xd8\xff\xe0\0\x10JFIF",
    "GIF": lambda: b"GIF89a\1\0\1\0\x80\0\0",
    "BMP": lambda: b"BM\x3a\0\0\0\0\0\0\0\x36\0\0\0",
    "gzip": lambda: gzip.compress(LINES),
    "bzip2": lambda: bz2.compress(LINES, 3),
    "deflate": lambda: zlib.compress(LINES, 4),
    "xz": lambda: lzma.compress(b"a"),
    "lzma": lambda: lzma.compress(b"a", lzma.FORMAT_ALONE),
    "zstd": lambda: pa.compress(LINES, "zstd", asbytes=True),
    "lz4": lambda: pa.compress(LINES, "lz4", asbytes=True),
    "snappy or": lambda: SNAPPY.compress(memoryview(LINES)),
    "or lz4": lambda: LZ4.compress(memoryview(b"a\n")),
}


@pytest.mark.parametrize("kind", NOT_TEXT)
def test_what_is_not_text_is_named(kind):
    data = NOT_TEXT[kind]()
    files = [listed(data), listed(gzip.compress(data), "in.gz")]
    assert [kind in said for said in misreadings(files)] == [True, True]


@pytest.mark.parametrize(
    "rest", [b"", b" a b\n", b"\x01b\n" * 2000, b"\x01\xe9t\xe9\x1b[0m\r\n", b" a\0b c\0"], ids=len
)
def test_text_that_starts_like_something_else_is_text(rest):
    starts = ["BM", "MZ", "PAR1 ", "ORC", "GIF8", "BZh9", "x^", "x", "RCF", "SEQ", "Obj", "PK", "%PDF-1.4", "\0" * 8]
    files = [listed(start.encode() + rest, str(number)) for number, start in enumerate(starts)]
    assert not misreadings(files)


@pytest.mark.parametrize("delimiter", ["", "||"])
def test_splits_inside_a_long_line_do_not_read_to_its_end(monkeypatch, delimiter):
    file = listed(b"x" * 4_000_000 + (delimiter or "\n").encode() + b"y")
    counts, read_into = [], Source.read_into
    monkeypatch.setattr(Source, "read_into", lambda *given: counts.append(read_into(*given)) or counts[-1])
    assert count(file, step=50_000, properties={"textinputformat.record.delimiter": delimiter}) == 2
    assert sum(counts) < 3 * file.size


def test_sparse_avro_is_decoded_a_little_at_a_time():
    fields = [{"name": f"field_{n}", "type": ["null", "string"], "default": None} for n in range(100)]
    with open("in.avro", "wb") as file:
        schema = {"type": "record", "name": "R", "fields": fields}
        fastavro.writer(file, schema, [{}] * 20_000, "deflate", sync_interval=1 << 30)
    tracemalloc.start()
    rows = count(local_file("in.avro"), "avro")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == 20_000
    assert peak < 50 << 20


@pytest.mark.parametrize("codec", ["zstandard", "xz", "bzip2", "snappy", "brotli"])
def test_avros_codecs(codec):
    write({"job/job.toml": 'output_format = "avro"\ncompress = "deflate"'})
    options = {"output": "out", "text": "a\tb\n", "properties": {"avro.output.codec": codec}}
    if codec == "brotli":
        with pytest.raises(StreamkitError, match="has the codec brotli"):
            api.run("job", **options)
        with pytest.raises(DataError, match=r"in\.avro has the codec lzo4"):
            count(listed(avro_file("bytes", [b"a"]).replace(b"null", b"lzo4"), "in.avro"), "avro")
    else:
        assert api.run("job", **options).read_bytes() == b"a\tb\n"
        assert codec.encode() in parts()[0]


def test_damage_that_fastavro_passes_over():
    changed = avro_file("bytes", [b"hello"], "snappy").replace(b"hello", b"jello")
    miscounted = avro_file("bytes", [b"a", b"b"]).replace(SYNC + b"\4", SYNC + b"\2")
    for data, message in ((changed, "wrong checksum"), (miscounted, "more than its records")):
        with pytest.raises(DataError, match=message):
            list(text_of(listed(data, "in.avro"), refuse_loss))


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("in/{a,}", ["a"]),
        (r"in/[\]a]", ["]", "a"]),
        (r"in/[a\-c]", ["-", "a"]),
        ("in/[!a-b]", ["-", "]"]),
        ("i*/*[[]*]", ["x[1]"]),
        ("in/[z-a]", "bad character range z-a"),
        ("in/[]", "empty or unclosed"),
        ("in/[a/b]", "empty or unclosed"),
        ("in/x[1]", r"For the file of that name, write in/x\\\[1\\\]"),
        ("in/a\0", "NUL"),
        ("in/" + "a" * 300, "too long"),
        ("loop/*", "symbolic links"),
    ],
)
def test_odd_globs(pattern, expected):
    write({f"in/{name}": "" for name in ("a", "b", "-", "]", "x[1]")})
    os.symlink("loop", "loop")
    if isinstance(expected, list):
        assert [os.path.basename(file.path) for file in list_inputs([pattern], Conf())] == expected
    else:
        with pytest.raises(LaunchError, match=expected):
            list_inputs([pattern], Conf())


def test_a_glob_with_a_comma_is_one_input():
    write({"a,1.txt": "word\n"})
    assert api.run("wordcount", "*,?.txt").pairs() == [("word", "1")]
