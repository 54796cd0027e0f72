"""CSV as a step's input."""

import csv
import gzip
import io
import json
import random
from itertools import pairwise
from pathlib import Path

import pytest

from streamkit import task
from streamkit.tables import csv_file
from streamkit.tables.base import Settings, TableError
from streamkit.tables.lines import lines_of
from tests.support import parts, streamkit, write, write_job

NAMED = Settings("csv", ("id", "name"))
TOML = 'input_format = "csv"\ncolumns = ["id", "name"]\n'


def read(data, settings=NAMED, split_size=1 << 30):
    file, size = io.BytesIO(data), len(data)
    cuts = [*csv_file.cuts(file, "t.csv", size, settings, split_size), size]
    batches = [batch for ends in pairwise(cuts) for batch in csv_file.batches(file, "t.csv", size, *ends, settings)]
    return b"".join(lines_of(batch, settings).to_pybytes() for batch in batches).decode()


@pytest.mark.parametrize(
    "data",
    [
        b"id,name,x\n007,Ann,1\n1.50,NA,2\n",
        b'\xef\xbb\xbf"ID", Name ,x\r\n"007",Ann,1\r\n1.50,NA,2',
        b"id,name,x\n007,Ann,1\nid,name,x\n1.50,NA,2\n",
        b"x;name;id\r1,5;Ann;007\r2,5;NA;1.50\r",
        b"\nid\tname\tx\n\n007\tAnn\t1\n\t\t\n  \n1.50\tNA\t2\n\n",
        b"Prices, by day\n\nid;name;x\n007;Ann;1\n1.50;NA;2\n",
        b'Prices,,\n,,\nid,name,x\n007,Ann,5" disk\n1.50,NA,"a\nb"\n',
    ],
)
def test_ways_of_saving_give_the_same_lines(data):
    assert read(data) == read(data, split_size=4) == "007\tAnn\n1.50\tNA\n"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"id,nom\n1,a\n", "t.csv has no column 'name'. Its columns are 'id', 'nom'"),
        (b",a,b\n1,2,3\n2,id,name\n", "has no column 'id'"),
        (b'id,name\n1,"a\nb"\n2,b\n3\n4,d\n', "t.csv, line 5, is a ragged row"),
        (b"id,name\n1,a\n2,b,c\n", "t.csv, line 3, is a ragged row"),
        (b'id,name\n1,a\n2,"b\n3,c\n', "line 3, is not valid CSV: a quote is never closed"),
        (b'id,name\n1,"a\n2,"b"\n', "line 2, is not valid CSV: text follows"),
        (b"id,name\n1,a\n2,\xe9\n", "line 3, is not UTF-8"),
        ("id,name\n".encode("utf-16"), 'encoding = "utf-16"'),
        (b"id,name,name\n1,2,3\n", "columns 2 and 3"),
    ],
)
@pytest.mark.parametrize("split_size", [4, 1000])
def test_a_fault_is_named(data, message, split_size):
    with pytest.raises(TableError, match=message):
        read(data, split_size=split_size)


def test_settings_settle_what_is_ambiguous():
    numbered = Settings("csv", (2, 1, 2), header=False)
    with pytest.raises(TableError, match="`delimiter`"):
        read(b"1,5;2\n", numbered)
    assert read(b"1,5;2\n", numbered._replace(delimiter=";")) == "2\t1,5\t2\n"
    with pytest.raises(TableError, match="looks like a title"):
        read(b"Prices\na,b\n1,2\n", Settings("csv"))
    for encoding in ("cp1252", "utf-16"):
        assert read("id,name\n1,é\n".encode(encoding), NAMED._replace(encoding=encoding), 4) == "1\té\n"


def test_a_record_is_kept_if_only_its_wanted_values_are_empty():
    assert read(b"id,name,x\n,,1\n,,\n") == "\t\n"


@pytest.mark.parametrize("stray", ["", 'x,5" disk\r\n'])
def test_any_value_survives_any_cut(stray):
    chance, text = random.Random(1), io.StringIO()
    rows = [[str(number), "".join(chance.choices('a,"\n\r\t\\nté\x01', k=number % 9))] for number in range(200)]
    csv.writer(text).writerows(rows)
    data = f"id,name\r\n{stray}{text.getvalue()}".encode()
    rows[:0] = [["x", '5" disk']] if stray else []
    assert len(csv_file.cuts(io.BytesIO(data), "t.csv", len(data), NAMED, 200)) > 10
    for size in (37, 200, 10_000):
        assert list(task.rows(read(data, split_size=size).split("\n")[:-1])) == rows
    assert [list(json.loads(line).values()) for line in read(data, Settings("csv")).split("\n")[:-1]] == rows


def large(count=30_000):
    return "id,x,name\n" + "".join(f'{number},"{"-" * (number % 160)}\n",n{number % 7}\n' for number in range(count))


def test_a_large_file_is_split_and_keeps_its_order():
    write_job(TOML + 'mapper = "sh map.sh"', map="cat")
    write({"in.csv": large(), "packed.csv.gz": gzip.compress(large().encode(), 1)})
    expected = "".join(f"{number}\tn{number % 7}\n" for number in range(30_000)).encode()
    streamkit("run", "job", "in.csv", "-o", "out", "--trace")
    assert len(parts()) > 1
    assert b"".join(parts()) == expected
    assert streamkit("run", "job", "packed.csv.gz").stdout == expected
    Path("packed.csv.gz").write_bytes(Path("packed.csv.gz").read_bytes()[:-100])
    assert "packed.csv.gz is not valid gzip" in streamkit("run", "job", "packed.csv.gz", code=1).stderr


def test_the_failing_record_is_found():
    write_job(TOML + 'mapper = "sh map.sh"\nsplit = true', map="awk '$1 == 29000 { exit 3 }'")
    write({"in.csv": large()})
    assert "in.csv, record 29001: 29000" in streamkit("run", "job", "in.csv", code=1).stderr


def test_check_varies_a_tables_lines():
    write_job(TOML + 'mapper = "sh map.sh"', map="tail -n +2")
    write({"in.csv": large()})
    done = streamkit("check", "--only", "splits", "job", "in.csv", code=1)
    assert "small splits" in done.stdout.decode() + done.stderr
    write({"job/map.sh": "cut -f 2"})
    streamkit("check", "--only", "splits", "job", "in.csv")


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('mapper = "cat"\ncolumns = ["a"]', "needs an `input_format`"),
        (TOML + 'mapper = "cat"\nheader = false', "must list numbers"),
        (TOML + 'mapper = "cat"\nrounds = 2', "only the job's input can be a table"),
    ],
)
def test_a_job_that_cannot_work_is_refused(toml, message):
    write_job(toml)
    write({"in.csv": "id,name\n"})
    assert message in streamkit("run", "job", "in.csv", code=2).stderr
