"""Each format and built-in task on about 100 MB, beside Hadoop on the same command."""

from benchmarks.commands import PACKAGE, compressed, hadoop, streaming
from benchmarks.harness import Workload
from benchmarks.scripts_at_work import SPLIT_FOR_MAPS, side_by_side

LIB = f"{PACKAGE}.mapred.lib"
COPY = "-mapper cat -reducer NONE"
TO_SEQUENCE = f"-outputformat {PACKAGE}.mapred.SequenceFileOutputFormat"
FROM_AVRO = "-inputformat org.apache.avro.mapred.AvroAsTextInputFormat"
TEXT_KEYS = f"-D mapreduce.job.output.key.class={PACKAGE}.io.Text"
COUNTS = f"{TEXT_KEYS} -D mapreduce.job.output.value.class={PACKAGE}.io.LongWritable"
LONG_SUM = f"-combiner {LIB}.LongSumReducer -reducer {LIB}.LongSumReducer"
AGGREGATING = "python3 $SCRIPTS/aggregate_mapper.py"


def both(
    name: str, options: str, generic: str = "", source: str = "records-100m", made_by: str = "", floor: str = ""
) -> Workload:
    """Return a workload that runs on streamkit and on Hadoop. The output of `made_by` becomes its input."""
    given = "made" if made_by else '"$IN"'
    prepare = SPLIT_FOR_MAPS if floor else ""
    if made_by:
        prepare = f'{made_by}; mv "$OUT" made'
    ours, theirs = (command(options, generic, given) for command in (streaming, hadoop))
    return Workload(f"Format: {name}", source, {"streaming": ours}, {"Hadoop": theirs}, floor, prepare)


def out_and_in(name: str, generic: str, writes: str = "", reads: str = "") -> list[Workload]:
    written = streaming(f"{COPY} {writes}", generic)
    return [
        both(f"{name}, written", f"{COPY} {writes}", generic),
        both(f"{name}, read", f"{COPY} {reads}", made_by=written),
    ]


WORKLOADS = [
    both(
        "aggregate",
        f'-mapper "{AGGREGATING}" -reducer aggregate',
        source="text",
        floor=side_by_side(AGGREGATING, "map"),
    ),
    both("TokenCountMapper and LongSumReducer", f"-mapper {LIB}.TokenCountMapper {LONG_SUM}", COUNTS, "text"),
    both("RegexMapper", f"-mapper {LIB}.RegexMapper {LONG_SUM}", f"{COUNTS} -D 'mapreduce.mapper.regex=z\\w+'", "text"),
    both("IdentityMapper and IdentityReducer", f"-mapper {LIB}.IdentityMapper -reducer {LIB}.IdentityReducer"),
    both("InverseMapper", f"-mapper {LIB}.InverseMapper -inputformat KeyValueTextInputFormat", TEXT_KEYS),
    both(
        "FieldSelectionMapReduce",
        f"-mapper {LIB}.FieldSelectionMapReduce -reducer NONE",
        "-D mapreduce.fieldsel.map.output.key.value.fields.spec=1:0-",
    ),
    Workload(
        "Format: TotalOrderPartitioner",
        "records-100m",
        {"run": 'streamkit run total_sort "$IN" -o "$OUT"'},
        {"Hadoop": 'streamkit submit total_sort "$IN" -o "$OUT" -D mapreduce.local.map.tasks.maximum=$CORES'},
        digest="cksum",
    ),
    both("KeyValueTextInputFormat", f"{COPY} -inputformat KeyValueTextInputFormat"),
    both(
        "NLineInputFormat",
        f"{COPY} -inputformat {LIB}.NLineInputFormat",
        "-D mapreduce.input.lineinputformat.linespermap=100000",
    ),
    both("CombineTextInputFormat", f"{COPY} -inputformat {LIB}.CombineTextInputFormat"),
    both("a custom delimiter", COPY, "-D 'textinputformat.record.delimiter=</p>'", "xml"),
    both("StreamXmlRecordReader", f"{COPY} -inputreader 'StreamXmlRecordReader,begin=<p>,end=</p>'", source="xml"),
    *out_and_in("SequenceFile", "", TO_SEQUENCE, "-inputformat SequenceFileInputFormat"),
    *out_and_in(
        "SequenceFile, block-compressed", compressed("Default"), TO_SEQUENCE, "-inputformat SequenceFileInputFormat"
    ),
    *out_and_in(
        "SequenceFile, record-compressed",
        compressed("Default", "RECORD"),
        TO_SEQUENCE,
        "-inputformat SequenceFileInputFormat",
    ),
    *out_and_in("Avro", "", "-outputformat org.apache.avro.mapred.AvroTextOutputFormat", FROM_AVRO),
    both("Avro records of five fields, read", f"{COPY} {FROM_AVRO}", source="rows.avro"),
    both("Avro records with a map, read", f"{COPY} {FROM_AVRO}", source="maps.avro"),
    *out_and_in("snappy", compressed("Snappy")),
    *out_and_in("lz4", compressed("Lz4")),
    both("bzip2, read", COPY, made_by=streaming(COPY, compressed("BZip2"))),
    Workload(
        "Format: zstd, written and printed",
        "records-100m",
        {"streaming": streaming(COPY, compressed("ZStandard")), "cat": 'streamkit cat made > "$OUT"'},
        {},
        prepare=f'{streaming(COPY, compressed("ZStandard"))}; mv "$OUT" made',
    ),
    Workload(
        "Format: SequenceFile, printed",
        "records-100m",
        {"cat": 'streamkit cat made > "$OUT"'},
        {"Hadoop": "hadoop fs -text 'made/part-*' > \"$OUT\""},
        prepare=f'{streaming(f"{COPY} {TO_SEQUENCE}")}; mv "$OUT" made',
    ),
]
