"""Hadoop reads what streamkit writes, and streamkit reads what Hadoop writes."""

import random

import pytest

from streamkit.hadoop import classes
from tests.containers import IO, SAMPLES, sequence_file
from tests.support import parts, shell, streaming, streamkit, write

COMPRESS = "-D mapreduce.output.fileoutputformat.compress"
SEQUENCE = (f"-outputformat {classes.SEQUENCE_OUTPUT}", "-inputformat SequenceFileInputFormat")
AVRO = (f"-outputformat {classes.AVRO_OUTPUT}", f"-inputformat {classes.AVRO_INPUT}")


def compressed(codec, kind="BLOCK"):
    return f"{COMPRESS}=true {COMPRESS}.codec={IO}compress.{codec}Codec {COMPRESS}.type={kind}"


@pytest.mark.parametrize(
    ("generic", "formats"),
    [
        ("", SEQUENCE),
        (compressed("Default", "RECORD"), SEQUENCE),
        *((compressed(codec), SEQUENCE) for codec in ("Gzip", "Snappy")),
        *((compressed(codec), ("", "")) for codec in ("Snappy", "Lz4", "Gzip", "Default")),
        (compressed("Default"), AVRO),
    ],
)
def test_each_reads_what_the_other_wrote(generic, formats):
    chance = random.Random(0)
    lines = [b"%05d\t%s\n" % (n, chance.randbytes(300_000 if n == 7 else n % 200).hex().encode()) for n in range(9000)]
    write({"in": b"".join(lines)})
    key_only = "-D stream.map.input=keyonlytext" * (formats is AVRO)
    for writer in ("streamkit", "mapred"):
        shell(f"{writer} streaming {generic} -input in -output {writer} -mapper cat -reducer NONE {formats[0]}")
    results = {}
    for writer, reader in (("streamkit", "mapred"), ("mapred", "streamkit"), ("mapred", "mapred")):
        splits = f"-D fs.local.block.size=500000 {key_only}"
        paths = f"-input {writer} -output {writer}-{reader}"
        shell(f"{reader} streaming {splits} {paths} -mapper cat -reducer NONE {formats[1]}")
        results[writer, reader] = parts(f"{writer}-{reader}")
        assert sorted(b"".join(results[writer, reader]).splitlines(True)) == lines
    assert results["mapred", "streamkit"] == results["mapred", "mapred"]


def test_hadoop_reads_every_writable():
    for name, samples in SAMPLES.items():
        write({name: sequence_file([(data, data) for data, _ in samples], name, name)})
        types = f"-D mapreduce.job.output.key.class={IO}{name} -D mapreduce.job.output.value.class={IO}{name}"
        streaming(f"{types} -input {name} -output out/{name} {' '.join(SEQUENCE)} -reducer NONE")
    shown = b"".join(b"%s\t%s\n" % (text, text) for name in sorted(SAMPLES) for _, text in SAMPLES[name])
    assert shell("hadoop fs -text 'out/*/part-*'") == streamkit("cat", "out/*/part-*").stdout == shown
