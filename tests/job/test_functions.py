"""Jobs of one Python file, and functions that job.toml names."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.support import parts, shell, streamkit, write
from tests.test_jobs import OLDEST_PYTHON

MAPPER = "def mapper(lines):\n    for line in lines:\n        for word in line.split():\n            yield word, 1\n"
REDUCER = "def reducer(groups):\n    for word, counts in groups:\n        yield word, sum(map(int, counts))\n"
COUNTS = b"a\t1\nb\t2\n"


@pytest.fixture(autouse=True)
def words():
    write({"in": "b a\nb\n"})


@pytest.mark.parametrize("name", ["wc.py", "word-count.py", "my jobs/word count.py", "_1.v2.py"])
def test_one_file_is_a_job(name):
    write({name: MAPPER + REDUCER + "combiner = reducer\nif __name__ == '__main__':\n    input()\n    1 / 0\n"})
    done = streamkit("run", name, "in")
    assert done.stdout == COUNTS
    assert "combiner" in done.stderr


@pytest.mark.parametrize(
    "line", ["from sums import reducer", "from sums import *", "import sums\nreducer = sums.reducer"]
)
def test_a_role_may_be_imported(line):
    write({"wc.py": f"{line}\ncombiner = None\n{MAPPER}", "sums.py": REDUCER})
    assert streamkit("run", "wc.py", "in").stdout == COUNTS


def test_only_what_the_file_imports_is_shipped():
    lister = "import os, first\nfrom loose import used\n"
    lister += "def mapper(lines):\n    return os.listdir() + os.listdir('loose')\n"
    write({"ls.py": lister, "first.py": "import package.inner", "private.py": "", "second.py": ""})
    write({"package/__init__.py": "", "package/inner.py": "import second", "loose/used.py": "", "loose/other.py": ""})
    seen = set(streamkit("run", "ls.py", "in").stdout.decode().split())
    assert seen >= {"ls.py", "first.py", "second.py", "package", "used.py"}
    assert not seen & {"private.py", "other.py", "in"}


def test_a_dry_run_does_not_run_the_file_and_prints_a_command_that_works():
    write({"wc.py": f"open({os.path.abspath('ran')!r}, 'w').close()\n{MAPPER}{REDUCER}"})
    command = streamkit("run", "wc.py", "in", "-o", "out", "--dry-run").stdout.decode()
    assert not os.path.exists("ran")
    shell(command)
    assert parts() == [COUNTS]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import sys\nfor line in sys.stdin:\n    print(line)\n", "A script that reads stdin goes in a folder"),
        (MAPPER.replace("mapper", "maper"), "`maper`, which looks like the mapper"),
        (MAPPER + REDUCER.replace("reducer", "reduce"), "`reduce`, which looks like the reducer"),
        (MAPPER.replace("(lines)", "(key, line)"), "line 1: mapper(key, line) must take one argument"),
        (MAPPER + REDUCER.replace("(groups)", "(key, values)"), "for key, values in groups"),
        (MAPPER + "from streamkit.task import run_mapper\nrun_mapper(mapper)\n", "uses run_mapper on line 6"),
        ("def mapper(lines)\n", "wc.py, line 1: SyntaxError"),
    ],
)
def test_a_file_that_is_no_job_is_refused(source, message):
    write({"wc.py": source})
    assert message in streamkit("run", "wc.py", "in", code=2).stderr


def test_a_job_toml_beside_the_file_is_not_ignored_in_silence():
    write({"wc.py": MAPPER, "job.toml": "split = true"})
    assert "does not read the job.toml" in " ".join(streamkit("run", "wc.py", "in").stderr.split())


def test_a_file_may_not_hide_a_standard_module():
    write({"numbers.py": MAPPER})
    assert "Rename it numbers_job.py" in streamkit("run", "numbers.py", "in", code=2).stderr


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def mapper(lines):\n    print(*lines)\n", "returned None"),
        ("def mapper(lines):\n    return {'a': 1}\n", "returned a value of type dict"),
        ("mapper = lambda key, line: []\n", "must take one argument"),
        ("def mapper(line):\n    yield from line.split()\n", "all the lines"),
    ],
)
def test_a_function_of_the_wrong_kind_fails(source, message):
    write({"wc.py": source})
    assert message in " ".join(streamkit("run", "wc.py", "in", code=1).stderr.split())


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("steps.py:maper", "Did you mean mapper"),
        ("step.py:mapper", "Did you mean steps.py"),
        ("steps.py", "never calls"),
    ],
)
def test_job_toml_must_name_a_function_that_is_there(command, message):
    write({"job/steps.py": MAPPER, "job/job.toml": f'mapper = "{command}"'})
    assert message in streamkit("run", "job", "in", code=2).stderr


def test_a_print_spoils_neither_a_record_nor_a_counter():
    noise = "print('x', end=''); count('seen', 'words'); yield"
    write({"wc.py": "from streamkit.task import count\nprint('top')\n" + MAPPER.replace("yield", noise) + REDUCER})
    done = streamkit("run", "wc.py", "in", "-o", "out", "--json")
    assert parts() == [COUNTS]
    assert '"seen": {"words": 3}' in json.dumps(json.loads(done.stdout))


def test_a_print_in_a_script_gets_a_line_of_its_own():
    noisy = MAPPER.replace("yield", "print('x' * 99, 'y' * 99); yield")
    write({"m.py": f"from streamkit.task import run_mapper\n{noisy}run_mapper(mapper)", "in": "a\n" * 20000})
    assert set(shell("python3 m.py < in").splitlines()) == {b"a\t1", b"x" * 99 + b" " + b"y" * 99}


def test_functions_run_in_a_pipe():
    write({"wc.py": MAPPER + REDUCER.replace("reducer", "total")})
    task = "python3 -m streamkit.task"
    assert shell(f"{task} mapper wc.py < in | sort | {task} reducer wc.py:total") == COUNTS


@pytest.mark.parametrize("python", ["python3", OLDEST_PYTHON or "python3"], ids=["current", "oldest"])
def test_functions_in_a_subfolder_with_a_total_order(python):
    toml = 'mapper = "lib/steps.py:mapper"\nreducer = "lib/steps.py:reducer"\ntotal_order = true\nreducers = 2'
    write({"job/job.toml": toml, "job/lib/steps.py": f"from sums import reducer\n{MAPPER}", "job/lib/sums.py": REDUCER})
    write({"in": "d c b a\n"})
    streamkit("run", "job", "in", "-o", "out", "--python", python)
    assert parts() == [b"a\t1\nb\t1\n", b"c\t1\nd\t1\n"]


@pytest.mark.skipif(not os.path.exists("/proc/self"), reason="Warm starts need Linux")
@pytest.mark.parametrize(("warm", "answer"), [("always", b"True\n"), ("false", b"False\n")])
def test_a_warm_start_has_done_the_files_leading_imports(warm, answer):
    """The server freezes what it has imported, which hides it from the collector's list."""
    probe = "def mapper(lines):\n    yield not any(each is csv.DictReader for each in gc.get_objects())\n"
    write({"probe.py": f"import csv\nimport gc\n{probe}"})
    assert streamkit("run", "probe.py", "in", "-D", f"streamkit.warm={warm}").stdout == answer


def test_check_gives_a_command_that_shows_a_finding_again():
    write({"wc.py": MAPPER + REDUCER.replace("sum(map(int, counts))", "len(list(counts))") + "combiner = reducer\n"})
    done = streamkit("check", "wc.py", "in", "--only", "combiner", code=1)
    again = re.search(r"streamkit check --only combiner .*wc.py .*", done.stdout.decode() + done.stderr)[0]
    assert b"combiner" in shell(f"{again} 2>&1 && exit 9 || [ $? = 1 ]")


def test_resume_sees_an_edited_function():
    toml = '[[step]]\nmapper = "steps.py:mapper"\n[[step]]\nreducer = "steps.py:reducer"\n'
    broken = MAPPER.replace("word, 1", "word, 5") + REDUCER.replace("sum(", "1 / 0 + sum(")
    write({"job/job.toml": toml, "job/steps.py": broken})
    streamkit("run", "job", "in", "-o", "out", "--resume", code=1)
    Path("job/steps.py").write_text(MAPPER + REDUCER)
    streamkit("run", "job", "in", "-o", "out", "--resume")
    assert parts() == [COUNTS]


@pytest.mark.parametrize(
    ("body", "message"), [("return 'a', 1", "type tuple"), ("breakpoint()\n    yield from lines", "--debug")]
)
def test_a_mapper_that_would_lose_records_fails(body, message):
    write({"m.py": f"def mapper(lines):\n    {body}\n"})
    assert message in streamkit("run", "m.py", "-", stdin=b"c\nx\n", code=1).stderr
