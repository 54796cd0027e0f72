"""job.toml's features in pairs: formats and codecs between steps must not change a job's result."""

import random
import re

import pytest

import streamkit as api
from tests.support import streamkit, write

STORAGE = [
    *(f'compress = "{codec}"' for codec in ("gzip", "bzip2", "deflate", "snappy", "lz4", "zstd")),
    'conf = { "mapred.output.compress" = true }',
    'output_format = "sequence"',
    'output_format = "sequence"\ncompress = "gzip"',
    'output_format = "avro"',
    'output_format = "avro"\ncompress = "snappy"',
]
# Each job has a step that is written as STORAGE says. Those in MAY_REFUSE may be refused when they are loaded.
JOBS = {
    "map-only": '[[step]]\nmapper = "tag.sh"\nSTORAGE\n[[step]]\nmapper = "tag.sh"',
    "reducer": '[[step]]\nreducer = "tag.sh"\nreducers = 2\nSTORAGE\n[[step]]\nmapper = "tag.sh"',
    "combiner": '[[step]]\ncombiner = "cat"\nreducer = "tag.sh"\nSTORAGE\n[[step]]\nmapper = "tag.sh"',
    "sort": '[[step]]\nsort = "-k2,2nr"\nreducer = "cat"\nSTORAGE\n[[step]]\nmapper = "tag.sh"',
    "sort alone": '[[step]]\nsort = "-k2,2nr"\nSTORAGE\n[[step]]\nmapper = "tag.sh"',
    "sort last": 'sort = "-k2,2nr"\nSTORAGE',
    "total order": '[[step]]\nSTORAGE\n[[step]]\nmapper = "tag.sh"\ntotal_order = true\nreducers = 2',
    "total order last": "total_order = true\nreducers = 2\nSTORAGE",
    "loop": '[[step]]\nSTORAGE\n[[step]]\nmapper = "tag.sh"\nrounds = 2\nSTORAGE',
    "two inputs": '[[step]]\nname = "a"\nSTORAGE\n[[step]]\nname = "b"\nSTORAGE\n[[step]]\ninputs = ["a", "b"]',
}
MAY_REFUSE = {
    "side": '[[step]]\nname = "a"\nSTORAGE\n[[step]]\ninputs = ["$input"]\nside = { s = "a" }\nmapper = "side.sh"',
    "feedback": '[[step]]\nname = "a"\n[[step]]\nside = { s = "a" }\nfeedback = "s"\n'
    'mapper = "side.sh"\nrounds = 2\nSTORAGE',
    "first loop": 'mapper = "tag.sh"\nrounds = 2\nSTORAGE',
    "loop after": '[[step]]\nSTORAGE\n[[step]]\nmapper = "tag.sh"\nrounds = 2',
    "with the input": '[[step]]\nname = "a"\nSTORAGE\n[[step]]\ninputs = ["a", "$input"]',
} | {
    name: f'[[step]]\nSTORAGE\n[[step]]\ninput_format = "{name}"\nmapper = "tag.sh"'
    for name in ("text", "key_value", "n_lines", "combine")
}
CHANCE = random.Random(0)
TEXT = "".join(f"k{CHANCE.randrange(3)}\t{CHANCE.randrange(100)}\n" for _ in range(5))


def result_of(job, storage):
    write(
        {"job/job.toml": job.replace("STORAGE", storage), "job/tag.sh": "sed 's/$/0/'", "job/side.sh": "cat - s/part-*"}
    )
    return sorted(api.run("job", text=TEXT).lines())


@pytest.mark.parametrize("name", JOBS | MAY_REFUSE)
def test_storage_changes_no_result(name):
    job = (JOBS | MAY_REFUSE)[name]
    expected = result_of(job, "")
    assert len(expected) >= 5
    for storage in STORAGE:
        try:
            assert result_of(job, storage) == expected, storage
        except api.StreamkitError as error:
            assert name in MAY_REFUSE and error.exit_code == 2, (storage, error)
            cause = "must be plain text" if "side" in job else "is written as|cannot be compressed|of two kinds"
            assert re.search(cause, str(error)), (storage, error)


@pytest.mark.parametrize("command", ["run", "run --dry-run", "check", "submit -o out --dry-run"])
def test_compression_from_the_command_line_is_seen_too(command):
    write({"in": ""})
    log = streamkit(*command.split(), "tfidf", "in", "-D", "mapred.output.compress=true", code=2).stderr
    assert "as a side file, which must be plain text" in log
