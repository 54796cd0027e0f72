"""Formats, codecs and total order, beyond the recorded cases."""

import itertools
import os
import random
import re
import subprocess
import sys
import zlib
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import streamkit as api
from streamkit.diagnose.observations import refuse_loss
from streamkit.errors import DataError, StreamkitError
from streamkit.formats import xml
from streamkit.formats.as_text import text_of
from streamkit.formats.base import Reading
from streamkit.formats.helper_process import in_helper_process
from streamkit.formats.sequence.reader import read_sequence_file
from streamkit.formats.splits import Split
from streamkit.hadoop.conf import Conf
from streamkit.job.step_keys import CODECS
from streamkit.storage.local import local_file
from tests.containers import AVRO_SCHEMA, IO, SAMPLES, SYNC, avro_file, avro_row, sequence_file, text
from tests.support import parts, shell, streaming, streamkit, write

KINDS = ["NONE", "RECORD", "BLOCK"]
COMPRESS = "mapreduce.output.fileoutputformat.compress"
LINES = b"".join(b"%06d\t%s\n" % (number, b"v" * (number % 300)) for number in range(20_000))


def saved(data, name="in"):
    Path(name).write_bytes(data)
    return local_file(name)


def read(reader, file, cuts=(), conf=None):
    """Yield the records of each split in turn."""
    edges = sorted({0, *(cut for cut in cuts if cut < file.size)})
    for start, end in zip(edges, [*edges[1:], file.size], strict=True):
        for records in reader(Split(file, start, end - start), Reading(Conf(conf), max_record=1 << 20)):
            keys, values, _ = records.pairs()
            yield from ((keys.item(row), values.item(row)) for row in range(keys.size))


@pytest.mark.parametrize("name", SAMPLES)
def test_every_writable_is_read_and_written_back(name):
    write({"in": sequence_file([(data, data) for data, _ in SAMPLES[name]], name, name, per_sync=99)})
    types = f"-D mapreduce.job.output.key.class={IO}{name} -D mapreduce.job.output.value.class={IO}{name}"
    formats = "-inputformat SequenceFileInputFormat -outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat"
    streaming(f"{types} -input in -output out {formats} -reducer NONE")
    assert (
        streamkit("cat", "in", "out").stdout == b"".join(b"%s\t%s\n" % (shown, shown) for _, shown in SAMPLES[name]) * 2
    )


records = st.lists(st.tuples(st.binary(max_size=12), st.binary(max_size=200) | st.just(bytes(40))), max_size=20)


@settings(max_examples=150)
@given(records, st.sampled_from(KINDS), st.lists(st.integers(150, 1500), max_size=3))
def test_a_sequence_file_gives_each_record_once_however_it_is_split(pairs, kind, cuts):
    file = saved(sequence_file([(text(key), text(value)) for key, value in pairs], kind=kind))
    assert list(read(read_sequence_file, file, cuts)) == pairs


@settings(max_examples=400)
@given(st.sampled_from(KINDS), st.data())
def test_a_damaged_sequence_file_gives_an_error_or_all_its_records(kind, draws):
    data = bytearray(sequence_file([(text(b"k%d" % n), text(b"value" * n)) for n in range(7)], kind=kind))
    place = draws.draw(st.integers(0, len(data) - 4))
    patch = draws.draw(st.binary(min_size=1, max_size=4) | st.sampled_from([b"\x7f\xff\xff\xff", b"\x8c\x7f\xff\xff"]))
    data[place : place + len(patch)] = patch
    try:
        assert len(list(read(read_sequence_file, saved(data)))) == 7
    except StreamkitError as error:
        assert re.search(r"^in is not a valid SequenceFile, at byte \d+|class|cannot use", str(error))


@pytest.mark.parametrize("kind", KINDS)
def test_a_truncated_sequence_file_is_never_a_short_result(kind):
    data = sequence_file([(text(b"key"), text(b"value"))], kind=kind)
    for length in set(range(len(data))) - {len(sequence_file([], kind=kind))}:
        with pytest.raises(StreamkitError, match=r"in is not a valid SequenceFile, at byte \d+"):
            list(read(read_sequence_file, saved(data[:length])))


def xml_records(data, begin, end, start, stop):
    """Find records a byte at a time, as Hadoop's reader does."""

    def find(mark, position):
        matched = 0
        for place in range(position, len(data)):
            matched = matched + 1 if data[place] == mark[matched] else 0
            if matched == len(mark):
                return place + 1 - matched
        return None

    while (first := find(begin, start)) is not None and first < stop and (last := find(end, first)) is not None:
        start = last + len(end)
        yield data[first:start]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([b"<p>", b"</p>", b"<", b"</", b"p", b">", b"a", b"aab", b"\n", b"x" * 4090])).map(
        b"".join
    ),
    st.sampled_from([("<p>", "</p>"), ("aab", "ab>"), ("<", ">")]),
    st.integers(1, 30),
)
def test_xml_records_are_those_that_hadoops_matcher_finds(data, marks, cut):
    conf = {"stream.recordreader.begin": marks[0], "stream.recordreader.end": marks[1]}
    splits = [(0, cut), (cut, len(data))] if cut < len(data) else [(0, len(data))]
    expected = [record for split in splits for record in xml_records(data, *map(str.encode, marks), *split)]
    assert [key for key, _ in read(xml.FORMAT.read, saved(data), [cut], conf)] == expected


@pytest.mark.parametrize(
    ("codec", "output_format"),
    [*itertools.product(CODECS, ["text", "sequence"]), ("deflate", "avro"), ("snappy", "avro")],
)
def test_what_a_step_writes_the_next_reads(codec, output_format):
    first = f'reducer = "cat"\noutput_format = "{output_format}"\ncompress = "{codec}"'
    write({"job/job.toml": f"[[step]]\n{first}\n[[step]]"})
    assert api.run("job", text=LINES, properties={"fs.local.block.size": 1 << 30}).read_bytes() == LINES


@pytest.mark.parametrize(
    "toml", ['compress = "gzip"', 'output_format = "sequence"', 'output_format = "sequence"\ncompress = "lz4"']
)
def test_written_bytes_do_not_depend_on_memory(toml):
    write({"job/job.toml": f'reducer = "cat"\n{toml}'})
    for memory in ("1M", "1G"):
        api.run("job", output=memory, text=LINES, properties={"streamkit.memory": memory})
    assert parts("1M") == parts("1G")
    assert streamkit("cat", "1M").stdout == LINES


@pytest.mark.parametrize("lines", [0, 400_000])
@pytest.mark.parametrize(("codec", "window_bits"), [("gzip", 31), ("deflate", 15)])
def test_blocks_that_were_deflated_apart_make_one_member(codec, window_bits, lines):
    data = b"".join(b"%07d\tv\n" % n for n in range(lines))
    write({"job/job.toml": f'reducer = "cat"\ncompress = "{codec}"'})
    api.run("job", output="out", text=data)
    assert zlib.decompress(parts()[0], window_bits) == data


@pytest.mark.parametrize("codec", ["Default", "Gzip", "Snappy", "ZStandard"])
def test_many_values_compressed_one_by_one(codec):
    data = b"".join(b"%05d\t%s\n" % (n, b"v" * (n % 300)) for n in range(20_000))
    write({"in": data})
    options = f"-D {COMPRESS}=true -D {COMPRESS}.codec={IO}compress.{codec}Codec -input in -output out -mapper cat"
    streaming(f"{options} -reducer cat -outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat")
    assert streamkit("cat", "out").stdout == data


def test_zstd_agrees_with_its_library():
    write({"in.zst": pa.compress(LINES, "zstd", asbytes=True)})
    streaming(
        f"-D {COMPRESS}=true -D {COMPRESS}.codec={IO}compress.ZStandardCodec -input in.zst -output out -mapper cat"
    )
    assert pa.input_stream("out/part-00000.zst").read() == LINES


@pytest.mark.parametrize(
    "toml", ['compress = "snappy"', 'compress = "lz4"', 'compress = "zstd"', 'output_format = "avro"']
)
def test_a_truncated_file_or_one_with_a_huge_length_is_an_error(toml):
    write({"job/job.toml": toml})
    [part] = api.run("job", output="out", text=LINES[:50_000]).output.glob("part-*")
    data = part.read_bytes()
    for damaged in (data[:-5], data[: len(data) // 2], data[:4] + b"\x7f\xff\xff\xff" + data[8:]):
        with pytest.raises(StreamkitError, match=rf"{part.name} is not .*valid.* byte \d+"):
            list(text_of(saved(damaged, part.name), refuse_loss))


def test_avro_splits_give_each_row_once():
    chance = random.Random(0)
    written = [avro_row(chance) for _ in range(50)]
    write({"in.avro": avro_file(AVRO_SCHEMA, written, "deflate")})
    write({"job/job.toml": 'input_format = "avro"'})
    rows = api.run("job", "in.avro", properties={"fs.local.block.size": 500}).lines()
    days = [int(re.match(r'{"day": (\d+)', row)[1]) for row in rows]
    assert sorted(days) == sorted(row["day"] for row in written)


def test_a_large_avro_file_is_read_whole_and_its_damage_is_named():
    schema = {"type": "record", "name": "R", "fields": [{"name": "text", "type": "string"}]}
    data = avro_file(schema, [{"text": f'{n}\x1f\\u001f"' + "x" * 1000} for n in range(3000)])
    rows = b"".join(text_of(saved(data, "in.avro"), refuse_loss)).splitlines()
    assert rows == [b'{"text": "%d\\u001F\\\\u001f\\"%s"}' % (n, b"x" * 1000) for n in range(3000)]
    with pytest.raises(DataError, match=r"in.avro is not a valid Avro file, at byte 2\d{6}"):
        list(text_of(saved(data[:-5] + b"wrong", "in.avro"), refuse_loss))


def test_an_avro_map_keeps_the_order_of_its_largest_size_until_java_makes_it_anew():
    small = {"a": "x" * 1000, "h": ""}  # in buckets 1 and 0 of 4, or 1 and 8 of 32
    rows = [small, dict.fromkeys("bcdefgijklmno", ""), *[small] * 3000, None, small]
    data = avro_file(["null", {"type": "map", "values": "string"}], rows)
    first_keys = [line[2:3] for line in b"".join(text_of(saved(data, "in.avro"), refuse_loss)).splitlines()]
    assert [first_keys[0], *first_keys[2:-2], first_keys[-1]] == [b"h", *[b"a"] * 3000, b"h"]


@pytest.mark.parametrize(
    ("schema", "datum", "expected"),
    [
        ("bytes", b"\xff\n", b"\xff\n"),
        (["null", "bytes"], b"\xff", b"\xff"),
        ({"type": "fixed", "name": "F", "size": 2}, b"a\xff", b"[97, -1]"),
        (["float", "double"], ("float", 0.1), b"0.1"),
        ("float", 1234567.0, b"1234567.0"),
        ("double", -1.5e-5, b"-1.5E-5"),
        ("double", float("-inf"), b'"-Infinity"'),
    ],
)
def test_avro_datums_are_printed_as_java_prints_them(schema, datum, expected):
    assert b"".join(text_of(saved(avro_file(schema, [datum]), "in.avro"), refuse_loss)) == expected + b"\n"


def test_invalid_utf_8_in_an_avro_string_is_replaced_as_java_replaces_it():
    data = avro_file("string", ["a....z"]).replace(b"....", b"\xff\xed\xa0\x80")
    assert b"".join(text_of(saved(data, "in.avro"), refuse_loss)).decode() == '"a\ufffd\ufffdz"\n'


def test_deeply_nested_avro_data_is_refused_and_not_called_damaged():
    schema = {"type": "record", "name": "Link", "fields": [{"name": "next", "type": ["null", "Link"]}]}
    links = avro_file(schema, []) + b"\2\xd2\x0f" + b"\2" * 1000 + b"\0" + SYNC  # one datum, of 1,001 bytes
    with pytest.raises(DataError, match=r"in.avro has Avro data nested too deeply"):
        list(text_of(saved(links, "in.avro"), refuse_loss))


def test_a_helper_process_that_dies_is_an_error():
    with pytest.raises(StreamkitError, match="ended with code 3"), in_helper_process(os._exit) as call:
        list(call(3))


def test_without_fastavro_it_says_what_to_install():
    write({"in.avro": b"Obj\1"})
    program = "import sys; sys.modules['fastavro'] = None; from streamkit.cli.main import main; main()"
    assert (
        b"pip install fastavro"
        in subprocess.run([sys.executable, "-c", program, "cat", "in.avro"], capture_output=True).stderr
    )


@pytest.mark.parametrize(
    ("toml", "lines"),
    [
        ('xml = { begin = "<p>", end = "</p>" }', ["<p>a, b</p>"]),
        ('input_format = "n_lines"\nmapper = "wc -l"', ["1", "1"]),
        ('input_format = "combine"', ["x", "<p>a, b</p>"]),
    ],
)
def test_short_names_give_scripts_just_their_records(toml, lines):
    write({"job/job.toml": toml})
    assert [line.strip() for line in api.run("job", text="x\n<p>a, b</p>\n").lines()] == lines


def test_a_total_order_has_parts_of_like_size():
    chance = random.Random(0)
    lines = [b"%d\t%d\n" % (chance.randrange(10**6) ** 2, n) for n in range(150_000)]
    write({"in": b"".join(lines)})
    streamkit("run", "total_sort", "in", "-o", "out", "-r", "5")
    assert b"".join(parts()) == b"".join(sorted(lines))
    assert [0.18 < part.count(b"\n") / len(lines) < 0.22 for part in parts()] == [True] * 5
    shell(streamkit("run", "total_sort", "in", "-o", "pasted", "-r", "5", "--dry-run").stdout.decode())
    assert parts("pasted") == parts()


@pytest.mark.parametrize(
    ("more", "given", "expected"),
    [
        ("", "b\t1\na\t1\nb\t1\n", [b"a\t1\n", b"b\t1\nb\t1\n"]),
        ("", "a\t1\na\t1\n", [b"a\t1\na\t1\n"]),
        ("", "", [b""]),
        ('sort = "-k1,1nr"', "9\n10\n", [b"10\n9\n"]),
    ],
)
def test_a_total_order_uses_fewer_reducers_where_it_must(more, given, expected):
    write({"job/job.toml": f"total_order = true\n{more}"})
    api.run("job", output="out", text=given, reducers=4)
    assert parts() == expected
    assert sorted(os.listdir()) == ["job", "out"]
