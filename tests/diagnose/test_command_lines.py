"""Advice on a command line. Each test follows the advice, and sees it work."""

import gzip
import re
import zipfile

import pytest

import streamkit as api
from streamkit.diagnose.near_misses import meant_property
from streamkit.hadoop import classes
from tests.support import ROOT, parts, streaming, streamkit, write, write_job

IO = "-input in -output out"
CAT = f"{IO} -mapper cat"
GZIP = "-D mapred.output.compress=true -D mapred.output.compression.codec="


@pytest.mark.parametrize(
    ("line", "wrong", "right", "code", "advice"),
    [
        (f"{IO} @mapper cat", "\u2013", "-", 1, "typographic dash"),
        ("-output out -input in @mapper cat", "\u2014", "-", 5, "typographic dash"),
        (f"{IO} -mapper @", "\u201ccat -u\u201d", "'cat -u'", 1, "curly"),
        (f"{IO} -mapper @", "\u2018cat\u2019", "'cat'", 1, "curly"),
        (f"{IO} -mapper@cat", "\u00a0", " ", 1, "non-breaking"),
        ("-input in @-output out -mapper cat", "\\ ", "", 1, "backslash"),
        (f"-files in,@p.py {CAT}", " ", "", 1, "-files in,p.py"),
        (f"-files 'in,@p.py' {CAT}", " ", "", 1, "in,p.py"),
        (f"-D a@b {CAT}", " = ", "=", 1, "no space around"),
        (f"-Da@b {CAT}", "= ", "=", 1, "no space around"),
        (f"{IO} -mapper @", "grep a", "'grep a'", 1, "-mapper 'grep a'"),
        (f"{CAT} @", "-partitioner p.py", "", 1, "only a Java class"),
        (f"{CAT} @", "-inputformat p.py", "", 1, "only a Java class"),
        (f"{CAT} @", "-outputformat ./p.py", "", 1, "only a Java class"),
        (f"{GZIP}@ {CAT}", "gzip", "org.apache.hadoop.io.compress.GzipCodec", 1, "io.compress.GzipCodec?"),
        (f"{IO} -mapper 'sed s/^/LongValueSum:/' @ aggregate", "-combiner", "-reducer", 1, "only as the reducer"),
        (f"{CAT} -cmdenv A=@", "\x01", "1", 1, "Pass its number, 1"),
        (f"-D mapreduce.job.@=2 {CAT}", "reducers", "reduces", 0, "mean mapreduce.job.reduces?"),
        ("-input @ -output out -mapper cat", "old/_SUCCESS old/part-00000", "old", 5, "name the folder old"),
    ],
)
def test_a_slip_is_named_and_its_mending_works(line, wrong, right, code, advice):
    write({"in": "a\t1\n", "p.py": "", "old/_SUCCESS": "", "old/part-00000": "a\n"})
    assert advice in streaming(line.replace("@", wrong), code=code).stderr
    assert "warning" not in streaming("-D streamkit.overwrite=true " + line.replace("@", right)).stderr


def test_an_expanded_output_folder_is_an_input():
    write({"old/_SUCCESS": "{}", "old/part-00000": "a\n", "old/_mine": "b\n"})
    write_job('mapper = "cat"')
    words = ["old/_SUCCESS", "old/part-00000"]
    assert streamkit("run", "job", *words).stdout == streamkit("cat", *words).stdout == b"a\n"
    streamkit("check", "-input", *words, "-mapper", "cat")
    assert "Rename it" in streamkit("run", "job", "old/_mine", *words, code=5).stderr


def advised(log):
    return re.search(r"warning: .*?(-D \S+=\w+)", log)[1]


def test_offsets_are_announced():
    write({"in": "a\n"})
    line = f"{CAT} -inputformat {classes.N_LINES_INPUT}"
    fix = advised(streaming(line).stderr)
    assert "warning" not in streaming(f"-D streamkit.overwrite=true {fix} {line}").stderr
    assert parts() == [b"a\t\n"]


@pytest.mark.parametrize(("reducer", "code"), [("sed -n /s$/p", 0), ("grep s$", 1)])
def test_the_added_tab_is_named(reducer, code):
    write({"in": "a,yes\nb,no\n"})
    line = f"-D streamkit.overwrite=true {CAT} -reducer '{reducer}'"
    fix = advised(streaming(line, code=code).stderr)
    assert "warning" not in streaming(f"{fix} {line}").stderr
    assert parts() == [b"a,yes\t\n"]
    write({"in": "a\tno\n"})
    assert "adds a tab" not in streaming(line, code=code).stderr


FOUR = "-D mapreduce.job.maps=4"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (f"{FOUR} -jt local {CAT}", "Local mode"),
        (f"{FOUR} -D stream.map.input.ignoreKey=true {CAT} -inputformat {classes.COMBINE_INPUT}", "CombineText"),
        (f"-D mapred.max.split.size=100 {CAT}", "does not make the splits"),
        (f"-D dfs.blocksize=100 {CAT}", "does not make the splits"),
    ],
)
def test_the_advice_on_maps_gives_that_many(line, reason):
    write({"in": "abc\n" * 100})
    log = streaming(f"{line} -reducer NONE").stderr
    assert reason in log
    assert "warning" not in streaming(f"-D streamkit.overwrite=true {advised(log)} {line} -reducer NONE").stderr
    assert len(parts()) == 4


def test_other_reasons_for_fewer_maps():
    write({"in": "abc\n" * 100, "in.gz": gzip.compress(b"abc\n" * 100), "tiny": "a\n"})
    assert "cannot be split" in streaming(f"{FOUR} -input in.gz -output a -mapper cat").stderr
    assert "too few bytes" in streaming(f"{FOUR} -input tiny -output b -mapper cat").stderr
    assert "split.minsize" in streaming(f"{FOUR} -D mapred.min.split.size=300 {CAT}").stderr
    write_job('mapper = "cat"\nsplit = false')
    assert "split = false" in streamkit("run", "job", "in", *FOUR.split()).stderr
    write_job('mapper = "cat"')
    assert "warning" not in streamkit("run", "job", "in", *FOUR.split()).stderr


def test_advice_is_spelled_for_the_command_in_hand():
    write({"in": "a\n", "out/_SUCCESS": ""})
    write_job('mapper = "cat"')
    assert streaming(CAT, code=5).stderr.endswith("with -D streamkit.overwrite=true.\n")
    assert streamkit("run", "job", "in", "-o", "out", code=5).stderr.endswith("with --overwrite.\n")
    with pytest.raises(api.StreamkitError, match=r"with overwrite=True\.$"):
        api.run("job", "in", "out")
    api.run("job", "in", "out", overwrite=True)
    assert parts() == [b"a\n"]
    assert "--scratch FOLDER" in streamkit("sort", "-T", "in/x", code=1).stderr


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("mapreduce.reduce.tasks", "mapreduce.job.reduces"),
        ("mapred.reduce.task", "mapreduce.job.reduces"),
        ("mapreduce.job.mappers", "mapreduce.job.maps"),
        ("mapreduce.job.queue.name", "mapreduce.job.queuename"),
        ("stream.map.output.key.fields", "stream.num.map.output.key.fields"),
        ("stream.map.output.field.seperator", "stream.map.output.field.separator"),
        ("stream.map.input.ignorekey", "stream.map.input.ignoreKey"),
        *((own, None) for own in ("my.job.name", "job.reduces", "stream.name", "mapreduce.job.mode", "PATTERN")),
    ],
)
def test_a_near_miss(name, meant):
    assert meant_property(name) == meant


def test_none_of_hadoops_defaults_is_a_near_miss():
    if not (jars := list((ROOT / "build/hadoop/share").rglob("hadoop-*.jar"))):
        pytest.skip("needs Hadoop's jars")
    names = set()
    for jar in jars:
        with zipfile.ZipFile(jar) as archive:
            for member in (member for member in archive.namelist() if member.endswith("-default.xml")):
                names.update(re.findall(r"<name>(.*?)</name>", archive.read(member).decode()))
    assert len(names) > 1000
    assert not list(filter(meant_property, names))
