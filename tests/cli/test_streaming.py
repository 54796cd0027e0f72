"""What `streamkit streaming` promises beyond the recorded cases."""

import bz2
import os
import random
from pathlib import Path

import pytest

from streamkit.hadoop.classes import LIB
from tests.support import FIXTURES, JOBS, parts, streaming, write

IO = "-input in -output out"


def test_word_count_with_a_combiner():
    scripts = JOBS / "wordcount"
    streaming(
        f"-files {scripts}/mapper.py,{scripts}/reducer.py -input {FIXTURES}/wordcount/input -output out "
        "-mapper mapper.py -combiner reducer.py -reducer reducer.py"
    )
    assert parts() == parts(FIXTURES / "wordcount" / "expected")


@pytest.mark.parametrize("generic", ["-files m.sh,side", "-jt local", ""])
def test_the_users_files_stay_as_they_are(generic):
    write({"in": "a\n", "m.sh": "cat", "side": "mine", "r.sh": "cat; echo theirs 2>/dev/null >side; true"})
    before = {name: (os.stat(name).st_mode, Path(name).read_bytes()) for name in os.listdir()}
    reducer = "cat" if "local" in generic else "'sh r.sh'"
    streaming(f"{generic} {IO} -mapper ./m.sh -reducer {reducer}")
    assert parts() == [b"a\t\n"]
    assert {name: (os.stat(name).st_mode, Path(name).read_bytes()) for name in os.listdir() if name != "out"} == before


def test_an_unshipped_script_runs_with_advice():
    write({"in": "a\n", "src/m.py": "print(input().upper())"})
    assert "add src/m.py to -files" in streaming(f"{IO} -mapper 'python3 -u src/m.py'").stderr
    assert parts() == [b"A\t\n"]


def test_a_failed_job_shows_stderr_and_leaves_nothing():
    write({"in/a": "1\n", "in/b": "x\n", "m.py": "print(int(input()))"})
    log = streaming("-files m.py -input in -output new/out -mapper 'python3 m.py' -reducer NONE", code=1).stderr
    assert "ValueError: invalid literal" in log
    assert sorted(os.listdir()) == ["in", "m.py"]
    assert not os.listdir(os.environ["TMPDIR"])


def test_a_sites_configuration_is_not_refused():
    site = {
        "yarn.nodemanager.local-dirs": "${hadoop.tmp.dir}/nm",
        "io.compression.codecs": "org.apache.hadoop.io.compress.GzipCodec,\n org.apache.hadoop.io.compress.BZip2Codec",
        "mapreduce.job.max.map": "-1",
        "mapreduce.map.env": "HADOOP_MAPRED_HOME=${HADOOP_HOME},PATH=$PATH:more",
    }
    properties = "".join(f'<property name="{name}" value="{value}"/>' for name, value in site.items())
    write({"in": "a\t1\n", "site.xml": f"<configuration>{properties}</configuration>"})
    streaming(f"-conf site.xml -libjars hdfs://name/a.jar {IO} -mapper cat")
    assert parts() == [b"a\t1\n"]


@pytest.mark.parametrize("block_size", [10**9, 30_000, 4_000])
def test_split_bzip2_gives_every_line_once(block_size):
    chance = random.Random(0)
    lines = [b"%d\t%s\n" % (number, b"x" * chance.randrange(40)) for number in range(40_000)]
    write({"in.bz2": bz2.compress(b"".join(lines[:30_000]), 1) + bz2.compress(b"".join(lines[30_000:]), 1)})
    streaming(f"-D fs.local.block.size={block_size} -input in.bz2 -output out -mapper cat -reducer NONE")
    assert sorted(b"".join(parts()).splitlines(True)) == sorted(lines)
    assert (sum(map(bool, parts())) > 1) == (block_size < 10**9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"{IO} -mapper com.example.MyMapper", "com.example.MyMapper"),
        (f"{IO} -mapper cat -io typedbytes", "typedbytes"),
        ("-input hdfs://name/in -output out -mapper cat", "hdfs://name/in"),
        (f"-D mapreduce.input.pathFilter.class=a.B {IO} -mapper cat", "pathFilter"),
        (f"-fs localhost:9000 {IO} -mapper cat", "webhdfs://NAMENODE"),
        (f"-D fs.default.name=localhost {IO} -mapper cat", "webhdfs://NAMENODE"),
        ("-input in -output file://node/out -mapper cat", "names a host"),
        (f"-conf hdfs://name/c.xml {IO} -mapper cat", "hdfs://name/c.xml"),
        (f"-D tmpfiles=hdfs://name/side {IO} -mapper cat", "hdfs://name/side"),
        (f"{IO} -mapper cat -cmdenv 'A=${{mapreduce.task.id}}/${{hadoop.tmp.dir}}'", "${hadoop.tmp.dir}"),
        (f"-D 'a=${{java.version}}' {IO} -mapper cat", "${java.version}"),
        ("-input in -output '${hadoop.tmp.dir}/out' -mapper cat", "${hadoop.tmp.dir}"),
        (f"-D 'mapred.textoutputformat.separator=${{mapred.task.id}}' {IO} -mapper cat", "${mapred.task.id}"),
        (f"-D 'mapreduce.map.env=A=$(date)' {IO} -mapper cat", "A=$(date)"),
        (f"-D 'mapreduce.reduce.env=A=1,B=$A' {IO} -mapper cat", "B=$A"),
        (f"-D 'mapreduce.map.env=PATH=venv/bin:$PATH' {IO} -mapper cat", "Finding cat on a PATH"),
        (f"-D io.compression.codecs=com.hadoop.compression.lzo.LzopCodec {IO} -mapper cat", "LzopCodec"),
        (f"-D mapreduce.combine.class=a.B {IO} -mapper cat", "mapreduce.job.combine.class"),
        (f"-D mapred.min.split.size.per.node=9 {IO} -inputformat {LIB}CombineTextInputFormat", "minsize.per.node"),
        (
            f"-D mapred.outputformat.numOfTrailingLegs=1 {IO} -mapper cat -reducer NONE "
            f"-outputformat {LIB}MultipleTextOutputFormat",
            "numOfTrailingLegs",
        ),
        *(
            (f"-D 'mapred.data.field.separator={pattern}' {IO} -mapper {LIB}FieldSelectionMapReduce", pattern)
            for pattern in ("^.", r"\b ", ",$", "(?=a).", "[a&&b]", ",*", "(,")
        ),
        (f"-D streamkit.memroy=1G {IO} -mapper cat", "Did you mean streamkit.memory?"),
        (f"-D streamkit.memory=256 {IO} -mapper cat", "as in 256M"),
    ],
)
def test_refusals_name_their_cause(arguments, message):
    write({"in": "a\n"})
    assert message in streaming(arguments, code=1).stderr
