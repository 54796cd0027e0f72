"""Random jobs that use the other input formats and the built-in tasks."""

import random

from streamkit.hadoop import classes
from tests.containers import AVRO_SCHEMA, IO, SAMPLES, avro_file, avro_row, sequence_file, text
from tests.live.random_avro import schema_and_rows

LIB = classes.LIB
ATOMS = [
    "a",
    "b",
    "ab",
    "é",
    "\uffe0",
    "😀",
    "1",
    "-2",
    " ",
    "\t",
    ",",
    "|",
    "\n",
    "\n",
    "\r\n",
    "<p>",
    "</p>",
    "<",
    "\udce9",
]
AGGREGATED = {
    "LongValueSum": ["1", "+2", "-30"],
    "longvaluemax": ["1", "-5", "9223372036854775807"],
    "LongValueMin": ["007", "-5"],
    "DoubleValueSum": ["0.1", " 1e7", "2.5d", "-.0003", "3"],
    "StringValueMax": ["a", "", "\uffe0", "😀"],
    "StringValueMin": ["b\tc", "é", "\udce9"],
    "UniqValueCount": ["a", "b", "", "c"],
    "ValueHistogram": ["a", "b", "a\t4", "x\ty\t-1"],
}


def _text_input(chance):
    properties = {"fs.local.block.size": chance.choice([7, 30, 10**6])}
    flags = chance.choice(
        [
            [],
            ["-inputformat", "KeyValueTextInputFormat"],
            ["-inputformat", LIB + "NLineInputFormat"],
            ["-inputformat", LIB + "CombineTextInputFormat"],
            ["-inputreader", "StreamXmlRecordReader,begin=<p>,end=</p>"],
        ]
    )
    for name, values in {
        "textinputformat.record.delimiter": ["|", "ab", "\n\n", "</p>"],
        "mapreduce.input.linerecordreader.line.maxlength": [4, 9],
        "mapreduce.input.lineinputformat.linespermap": [2, 3],
        "mapreduce.input.fileinputformat.split.maxsize": [25],
        "mapreduce.input.keyvaluelinerecordreader.key.value.separator": [",", "ab"],
        "stream.map.input.ignoreKey": ["true", "false"],
        "stream.map.input.field.separator": ["::"],
    }.items():
        if chance.random() < 0.35:
            properties[name] = chance.choice(values)
    is_one_split = properties["fs.local.block.size"] == 10**6 and "lib." not in "".join(flags)
    if not is_one_split:  # Hadoop reads on from the middle of a dropped line that a split's end cuts
        properties.pop("mapreduce.input.linerecordreader.line.maxlength", None)
    mapper = chance.choice([["-mapper", "cat"], ["-mapper", "cat"], [], ["-mapper", LIB + "InverseMapper"]])
    return "".join(chance.choices(ATOMS, k=40)), properties, [*flags, *mapper, "-reducer", "NONE"]


def _aggregate(chance):
    kinds = chance.choices(list(AGGREGATED), k=3)
    rows = [f"{kind}:{chance.choice(['k', 'a:b', ''])}\t{chance.choice(AGGREGATED[kind])}\n" for kind in kinds * 4]
    properties = {"aggregate.max.num.unique.values": chance.choice(["", 1])}
    return (
        "".join(rows),
        properties,
        ["-mapper", "cat", "-reducer", "aggregate", "-numReduceTasks", chance.choice("12")],
    )


def _counting(chance):
    properties = {
        "mapreduce.job.output.key.class": IO + "Text",
        "mapreduce.job.output.value.class": IO + "LongWritable",
        "mapreduce.mapper.regex": chance.choice([r"(\w+)", r"\b(\p{Alpha}).", r"^(.)", r"(a+)", r"(?i)([^\s,]B?)$"]),
        "mapreduce.mapper.regexmapper..group": chance.choice("01"),
    }
    flags = [
        "-mapper",
        LIB + chance.choice(["TokenCountMapper", "RegexMapper"]),
        "-numReduceTasks",
        chance.choice("13"),
    ]
    for role in ("-combiner", "-reducer"):
        flags += [role, LIB + "LongSumReducer"] * (chance.random() < 0.6)
    return "".join(chance.choices(ATOMS, k=60)), properties, flags


def _field_selection(chance):
    specs = ["2,0:3-", "0:1-2", ":1-", "1:", "0-1,5:0,2-", "0-:"]
    properties = {
        "mapreduce.job.output.key.class": IO + "Text",
        "mapreduce.fieldsel.data.field.separator": chance.choice(["\t", ",", "ab", "[,a]"]),
        "mapreduce.fieldsel.map.output.key.value.fields.spec": chance.choice(specs),
        "mapreduce.fieldsel.reduce.output.key.value.fields.spec": chance.choice(specs),
    }
    lines = [
        "".join(chance.choices(["a", "b", "ab", "é", "\t", ",", ","], k=chance.randrange(12))) + "\n" for _ in range(8)
    ]
    flags = [word for role in ("-mapper", "-reducer") for word in (role, LIB + "FieldSelectionMapReduce")]
    return "".join(lines), properties, flags + chance.choice([[], ["-inputformat", "KeyValueTextInputFormat"]])


def _sequence_input(chance):
    key, value = chance.choices(list(SAMPLES), k=2)
    records = [(chance.choice(SAMPLES[key])[0], chance.choice(SAMPLES[value])[0]) for _ in range(8)]
    data = sequence_file(records, key, value, chance.choice(["NONE", "RECORD", "BLOCK"]))
    reader = chance.choice(["SequenceFileInputFormat"] * 3 + ["SequenceFileAsTextInputFormat"])
    flags = chance.choice(
        [["-mapper", "cat", "-reducer", "NONE"], ["-reducer", "NONE"], ["-numReduceTasks", "3"], ["-reducer", "cat"]]
    )
    properties = {"mapreduce.map.output.key.class": IO + key, "mapreduce.map.output.value.class": IO + value}
    return data, properties, ["-inputformat", reader, *flags]


def _avro_input(chance):
    schema, rows = chance.choice([(AVRO_SCHEMA, [avro_row(chance) for _ in range(8)]), *[schema_and_rows(chance)] * 3])
    flags = ["-inputformat", classes.AVRO_INPUT, "-mapper", "cat", "-reducer", "NONE"]
    return (
        avro_file(schema, rows, chance.choice(["null", "deflate"])),
        {"fs.local.block.size": chance.choice([400, 10**6])},
        flags,
    )


def _total_order(chance):
    flags = [
        "-mapper",
        "cat",
        "-partitioner",
        classes.TOTAL_ORDER_PARTITIONER,
        "-numReduceTasks",
        chance.choice("3332"),
    ]
    return (
        "".join(f"{key}\t1\n" for key in chance.choices(ATOMS[:8], k=10)),
        {"mapreduce.totalorderpartitioner.path": "cuts"},
        flags,
    )


def random_format_case(seed):
    chance = random.Random(seed)
    kinds = [_text_input] * 3 + [
        _aggregate,
        _counting,
        _field_selection,
        _sequence_input,
        _sequence_input,
        _avro_input,
        _total_order,
    ]
    make = kinds[seed % len(kinds)]
    data, properties, flags = make(chance)
    files = {
        "in.avro" if make is _avro_input else "in": data
        if isinstance(data, bytes)
        else data.encode(errors="surrogateescape")
    }
    arguments = [word for name, value in properties.items() for word in ("-D", f"{name}={value}")]
    arguments += ["-input", *files, "-output", "out", *flags]
    if make is _total_order:
        files["cuts"] = sequence_file([(text(key), b"") for key in (b"a", "é".encode())], "Text", "NullWritable")
    return {
        "name": f"random format {seed}",
        "on": "local",
        "args": arguments,
        "files": {n: d.decode("latin-1") for n, d in files.items()},
    }
