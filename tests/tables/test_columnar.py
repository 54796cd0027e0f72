"""Parquet, ORC and RCFile: jobs that read them, and `streamkit cat`."""

import datetime as dt
import io
import json
import random
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest

from streamkit.tables.base import Settings, TableError, reader_for
from streamkit.tables.lines import lines_of
from tests.support import FIXTURES, parts, streamkit, write_job

RCFILES = FIXTURES / "rcfile"
ROWS = (RCFILES / "rows.tsv").read_bytes()
SALES = pa.table({"Id": range(6000), "a.b": [f"note {n}" for n in range(6000)], "price": [n / 4 for n in range(6000)]})


def stored(kind, table=SALES):
    if kind == "rcfile":
        return (RCFILES / "deflate.rc").read_bytes()
    file = io.BytesIO()
    if kind == "parquet":
        pyarrow.parquet.write_table(table, file, row_group_size=1000)
    else:
        pyarrow.orc.write_table(table, file, stripe_size=1024, batch_size=1000)
    return file.getvalue()


def splits_of(data, kind, columns=(), split_size=1):
    reader, settings, file, size = reader_for(kind), Settings(kind, columns), io.BytesIO(data), len(data)
    return [
        b"".join(lines_of(batch, settings) for batch in reader.batches(file, "the-file", size, start, end, settings))
        for start, end in pairwise([*reader.cuts(file, "the-file", size, settings, split_size), size])
    ]


@pytest.mark.parametrize("kind", ["parquet", "orc"])
@pytest.mark.parametrize("split_size", [1, 30_000])
def test_each_row_is_in_one_split(kind, split_size):
    splits = splits_of(stored(kind), kind, ("PRICE", "a.b", 1, "id"), split_size)
    assert len(splits) > 1 and all(splits)
    assert b"".join(splits).decode() == "".join(f"{n / 4:g}\tnote {n}\t{n}\t{n}\n" for n in range(6000))


@pytest.mark.parametrize("name", ["plain", "deflate", "snappy", "old-header"])
def test_rcfiles_from_hive(name):
    path = RCFILES / f"{name}.rc"
    assert streamkit("cat", path, RCFILES / "empty.rc").stdout == ROWS
    splits = splits_of(path.read_bytes(), "rcfile", (3, 1))
    assert len(splits) > 1
    assert b"".join(splits).splitlines() == [b"\t".join(row.split(b"\t")[::-2]) for row in ROWS.splitlines()]


@pytest.mark.parametrize("kind", ["parquet", "orc", "rcfile"])
def test_the_refusal_as_text_gives_the_line_that_makes_the_job_run(kind):
    Path("in").write_bytes(stored(kind))
    write_job("", mapper="#!/bin/sh\ncat\n")
    line = f'input_format = "{kind}"'
    assert line in " ".join(streamkit("run", "job", "in", "-o", "out", code=1).stderr.split())
    write_job(f"{line}\ncolumns = [1]\nsplit = true\n")
    streamkit("run", "job", "in", "-o", "out", "-D", "mapreduce.input.fileinputformat.split.maxsize=1000")
    assert sorted(map(int, b"".join(parts()).split())) == list(range(1000 if kind == "rcfile" else 6000))


@pytest.mark.parametrize("kind", ["parquet", "orc"])
def test_cat_prints_json(kind):
    rows = [
        {"s": 'é"\t\\\n\1', "n": 1, "ok": True, "l": [{"x": 0.5}, None], "m": [("k", [1, None])]},
        dict.fromkeys(["s", "n", "ok", "l", "m"]),
        {"s": "", "n": -2, "ok": False, "l": [], "m": []},
    ]
    types = [pa.string(), pa.int8(), pa.bool_(), pa.list_(pa.struct({"x": pa.float32()}))]
    schema = pa.schema(zip(rows[0], [*types, pa.map_(pa.string(), pa.list_(pa.int64()))], strict=True))
    Path("in").write_bytes(stored(kind, pa.Table.from_pylist(rows, schema)))
    printed = streamkit("cat", "in").stdout.splitlines()
    assert list(map(json.loads, printed)) == [
        row | {"m": row["m"] if row["m"] is None else dict(row["m"])} for row in rows
    ]


NOON = dt.datetime(2026, 12, 1, 12)


@pytest.mark.parametrize(
    ("value", "kind", "field", "in_json"),
    [
        (1.5e10, pa.float64(), "15000000000", "15000000000"),
        (-12345678901.25, pa.float64(), "-12345678901.25", "-12345678901.25"),
        (-1.25e-7, pa.float32(), "-0.000000125", "-0.000000125"),
        (float("-inf"), pa.float64(), "-Infinity", '"-Infinity"'),
        (float("nan"), pa.float64(), "NaN", '"NaN"'),
        (Decimal(0), pa.decimal128(20, 8), "0.00000000", "0.00000000"),
        (NOON, pa.timestamp("ns"), "2026-12-01 12:00:00", None),
        (NOON.replace(microsecond=500_000), pa.timestamp("us", "Asia/Tokyo"), "2026-12-01 12:00:00.500+00:00", None),
        (NOON.date(), pa.date32(), "2026-12-01", None),
        (NOON.time(), pa.time64("us"), "12:00:00", None),
        (b"\xff\n", pa.binary(), "ff0a", None),
        (b"\xff\n", pa.binary(2), "ff0a", None),
        ("a\tb", pa.dictionary(pa.int32(), pa.string()), "a\\tb", None),
        ("a", pa.large_string(), "a", None),
        (["a\n"], pa.large_list(pa.string()), '["a\\\\n"]', '["a\\n"]'),
        ([1, 2], pa.list_(pa.int8(), 2), "[1,2]", "[1,2]"),
        ([(1, b"a")], pa.map_(pa.int8(), pa.binary()), '{"1":"61"}', '{"1":"61"}'),
        ([], pa.list_(pa.float64()), "[]", "[]"),
        ([], pa.list_(pa.binary()), "[]", "[]"),
        (None, pa.null(), "", "null"),
    ],
    ids=str,
)
def test_the_text_of_typed_values(value, kind, field, in_json):
    batch = pa.record_batch({"v": pa.array([value, None, value], kind)}).slice(1)
    assert lines_of(batch, Settings("parquet", ("v",))).to_pybytes().decode() == f"\n{field}\n"
    in_json = in_json or f'"{field}"'
    assert lines_of(batch, Settings("parquet")).to_pybytes().decode() == f'{{"v":null}}\n{{"v":{in_json}}}\n'


def test_a_union_is_its_chosen_member():
    union = pa.UnionArray.from_sparse(pa.array([0, 1, 0], pa.int8()), [pa.array([1, 2, 3]), pa.array(["a", "b", "c"])])
    assert lines_of(pa.record_batch({"v": union}).slice(1), Settings("orc")).to_pybytes() == b'{"v":"b"}\n{"v":3}\n'


def test_hives_last_day_does_not_wrap_around():
    table = pa.table({"until": [dt.datetime(9999, 12, 31)]})
    pyarrow.parquet.write_table(table, "in", use_deprecated_int96_timestamps=True, store_schema=False)
    assert streamkit("cat", "in").stdout == b'{"until":"9999-12-31 00:00:00"}\n'


@pytest.mark.parametrize("kind", ["parquet", "orc", "rcfile"])
def test_a_cut_file_is_named(kind):
    Path("short").write_bytes(stored(kind)[:-100])
    assert "short cannot be read as" in streamkit("cat", "short", code=1).stderr


@pytest.mark.parametrize("kind", ["parquet", "orc", "rcfile"])
def test_a_missing_column_lists_those_there_are(kind):
    with pytest.raises(TableError, match=r"the-file has no column 4\. Its columns are '(Id|1)', "):
        splits_of(stored(kind), kind, (4,))


@pytest.mark.parametrize("name", ["plain", "deflate", "snappy"])
def test_damage_to_an_rcfile_raises_only_errors_that_name_it(name):
    chance, named = random.Random(1), 0
    for _ in range(150):
        data = bytearray((RCFILES / f"{name}.rc").read_bytes())
        data[chance.randrange(700)] = chance.randrange(256)
        try:
            splits_of(bytes(data), "rcfile")
        except TableError as error:
            named += str(error).startswith("the-file ")
    assert named > 20


def test_an_rcfile_with_long_values_and_long_runs():
    values = [b"a" * 200, b"\t", *[b"b" * 0x8E8F] * 2, *[b""] * 301]
    lengths = b"\x8f\xc8" + b"\x01" + b"\x8e\x8e\x8f\xfe" + b"\x00\x86\x01\x2c"
    column = b"".join(values)
    key = b"\x8e\x01\x31" + (b"\x8d" + len(column).to_bytes(3)) * 2 + bytes([len(lengths)]) + lengths
    header = b"RCF\1\0\0\0\0\1\x1chive.io.rcfile.column.number\x011" + bytes(16)
    group = (len(key) + len(column)).to_bytes(4) + len(key).to_bytes(4) * 2 + key + column
    assert splits_of(header + group, "rcfile") == [b"\n".join(values).replace(b"\t", b"\\t") + b"\n"]


@pytest.mark.parametrize("kind", ["parquet", "orc"])
def test_a_table_without_rows(kind):
    assert splits_of(stored(kind, SALES[:0]), kind, ("id",)) == [b""]
