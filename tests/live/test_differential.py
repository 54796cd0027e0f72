"""Random command lines and inputs through `streamkit streaming` and `mapred streaming`.

They avoid only the deliberate differences in docs/reference/hadoop.md.
SEEDS=0:500 runs a wider range.
"""

import bz2
import gzip
import json
import os
import random

import pytest

from streamkit.hadoop import classes
from tests.cases import observe
from tests.live.random_formats import random_format_case

WORDS = ["a", "b", "ab", "B", "a b", "\xc3\xa9", "\xe9", "\xf0\x9f\x98\x80", "\0", "a.b", "x:y", "a,b", "z" * 30]
NUMBERS = ["0", "1", "9", "10", "-1", "-20", "2.5", "2.50", "0.01", "-0.5", "12345678901234567890"]
MAPPERS = ["cat", "cat", "cat", "tr a-b A-B", "sed p", "cut -c2-", "sh -c 'cat; echo \"$map_input_start\"'"]
REDUCERS = [
    "cat",
    "cat",
    "uniq",
    "cut -f1",
    "wc -l",
    "sed s/^/>/",
    'awk \'{print; print "reporter:counter:g,n,1" >"/dev/stderr"}\'',
]


def random_case(seed):
    chance = random.Random(seed)
    pick = chance.choice
    separator = pick(["\t", "\t", "\t", ",", " ", "::", "|"])
    sorts = chance.random() < 0.45 and len(separator) == 1
    # Hadoop's order among equal keys is known only within one map of up to twelve records.
    is_small = chance.random() < 0.6
    properties = {} if is_small else {"fs.local.block.size": pick([40, 150, 10**6])}

    def line():
        if sorts:  # every sorted field is there, and the numbers are plain
            return separator.join([pick([w for w in WORDS if separator not in w]), pick(NUMBERS), pick(NUMBERS), "v"])
        return separator.join(chance.choices([*WORDS, *NUMBERS, ""], k=chance.randint(0, 4)))

    ends = pick([["\n"], ["\n"], ["\r\n"], ["\n", "\r", "\r\n"]])
    files = {}
    for number in range(1 if is_small else chance.randint(1, 3)):
        text = pick(["", "", "\xef\xbb\xbf"]) + "".join(
            line() + pick(ends) for _ in range(chance.randint(sorts, 5 if is_small else 30))
        )
        suffix, pack = pick(
            [("", bytes)] * 4 + [(".gz", lambda data: gzip.compress(data, mtime=0)), (".bz2", bz2.compress)]
        )
        files[f"in/{number}{suffix}"] = pack(text[: pick([None, -1])].encode("latin-1")).decode("latin-1")

    flags = [
        "-mapper",
        "cat" if sorts else pick(MAPPERS),
        "-numReduceTasks",
        str(pick([0, 1, 1, 2, 3, 5]) or 1 - is_small),
    ]
    if separator != "\t":
        properties["stream.map.output.field.separator"] = separator
    if sorts or chance.random() < 0.5:
        properties["mapreduce.map.output.key.field.separator"] = separator
        properties["stream.num.map.output.key.fields"] = 3 if sorts else chance.randint(0, 3)
    if sorts:
        specs = chance.sample(
            ["-k1,1", "-k1,1r", "-k2,2n", "-k2,2nr", "-k3,3n", "-k2", "-k1.1,1.2", "-r", "-k2,3"], k=2
        )
        properties["mapreduce.job.output.key.comparator.class"] = classes.KEY_FIELD_COMPARATOR
        properties["mapreduce.partition.keycomparator.options"] = " ".join([*specs, "-k1"][: 2 if is_small else 3])
    if chance.random() < 0.4:
        flags += ["-partitioner", classes.KEY_FIELD_PARTITIONER]
        properties["mapreduce.partition.keypartitioner.options"] = pick(
            ["", "-k1,1", "-k2,2", "-k1,2", "-k2 -k1.2,1.3", "-k3,3.1"]
        )
    if chance.random() < 0.8:
        flags += ["-reducer", pick(REDUCERS if is_small else [r for r in REDUCERS if r != "uniq"])]
    combines = chance.random() < 0.3 and (is_small or not sorts)
    flags += ["-combiner", pick(["cat", "uniq", "tac"]) if is_small else "cat"] * combines + ["-lazyOutput"] * (
        chance.random() < 0.15
    )
    for name, values in {
        "stream.reduce.input.field.separator": [",", "=", "::"],
        "stream.reduce.output.field.separator": [",", "=", "::"],
        "stream.num.reduce.output.key.fields": [2, 3],
        "mapreduce.output.textoutputformat.separator": [",", " ", "->"],
        "stream.map.output": ["keyonlytext"],
        "stream.reduce.input": ["keyonlytext"],
        "stream.reduce.output": ["keyonlytext"],
        "mapreduce.output.fileoutputformat.compress": ["true"],
    }.items():
        if chance.random() < 0.15:
            properties[name] = pick(values)
    generic = [word for name, value in properties.items() for word in ("-D", f"{name}={value}")]
    arguments = [*generic, "-input", "in", "-output", "out", *flags]
    return {"name": f"random {seed}", "on": "local", "args": arguments, "files": files, "unordered": not is_small}


@pytest.mark.parametrize("make", [random_case, random_format_case])
@pytest.mark.parametrize("seed", range(*map(int, os.environ.get("SEEDS", "0:20").split(":"))))
def test_streamkit_gives_what_hadoop_gives(seed, make):
    case = make(seed)
    expected, _ = observe(case, ["mapred", "streaming"])
    seen, log = observe(case, ["streamkit", "streaming"])
    assert seen == expected, json.dumps(case | {"expect": expected}) + log[:300]
