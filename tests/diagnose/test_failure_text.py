"""A failure names the user's own line, the record and the map that printed it, and does so briefly."""

import re
from pathlib import Path

import pytest

from tests.support import streamkit, write

COPY = "import sys\nfor line in sys.stdin:\n    print(line, end='')\n"
SUM = "import sys\nfor line in sys.stdin:\n    key, count = line.split('\\t')\n    int(count)\n"


def failure_of(files, *options):
    write({"in/a": "a\t1\na\t2\nb\t1\nb\t2\n"} | files)
    return streamkit("run", "job", "in", *options, code=1).stderr


@pytest.mark.parametrize("role", ["combiner", "reducer"])
def test_a_stray_line_is_traced_to_its_map(role):
    log = failure_of({"in/b": "oops\n", "job/mapper.py": COPY, "job/reducer.py": SUM, f"job/{role}.py": SUM})
    assert f"streamkit: job/{role}.py, line 4\n    int(count)\nValueError" in log
    assert re.search(r"record  oops\n +printed by map 1, which read in/b\n +with no tab.*\nFix: .*stray print", log)
    assert len(log.splitlines()) <= 12
    assert "attempt_" not in log
    account = Path(re.search(r"  log +(.*)", log)[1]).expanduser().read_text()
    assert "attempt_" in account
    assert f'/job/{role}.py", line 4' in account


def test_a_line_that_had_its_tab_is_not_called_stray():
    log = failure_of({"in/b": "oops\t\n", "job/mapper.py": COPY, "job/reducer.py": SUM})
    assert "record  oops\\t\n" in log
    assert "no tab" not in log


def test_a_group_that_a_trial_cut_short_is_not_blamed():
    pairs = "import sys, itertools\nfor _, g in itertools.groupby(sys.stdin, lambda line: line[0]):\n    list(g)[1]\n"
    log = failure_of({"in/b": "c\t1\n", "job/mapper.py": COPY, "job/reducer.py": pairs})
    assert re.findall(r"record  (.*)", log) in ([], ["c\\t1"])


def test_a_line_is_found_far_into_a_large_partition():
    lines = "".join(f"{n:01000d}\t1\n" for n in range(40_000))
    log = failure_of({"in/b": lines + "oops\n", "job/mapper.py": COPY, "job/reducer.py": SUM})
    assert "record  oops\n" in log


@pytest.mark.parametrize(("source", "is_retried"), [("if 1\n", False), ("import sys\neval(sys.stdin.read())\n", True)])
def test_only_a_syntax_error_of_the_script_itself_ends_the_job_at_once(source, is_retried):
    log = failure_of({"job/mapper.py": source})
    assert "job/mapper.py, line" in log
    assert "SyntaxError" in log
    assert ("4 attempts" in log) == ("again" in log) == is_retried


@pytest.mark.parametrize(("name", "source"), [("mapper.sh", "\nnonesuch\n"), ("mapper.pl", "\ndie 'no';\n")])
def test_other_languages_name_their_line(name, source):
    assert f"streamkit: job/{name}, line 2\n" in failure_of({f"job/{name}": source})


def test_a_function_is_named_as_it_was_written_and_the_library_is_hidden():
    source = "def clean(lines):\n    for line in lines:\n        yield line, 1 / 0\n"
    log = failure_of({"job/steps.py": source, "job/job.toml": 'mapper = "steps.py:clean"'}, "--verbose")
    log = log.partition("streamkit: ")[2]
    assert log.startswith("job/steps.py, line 3\n")
    assert "The mapper `steps.py:clean`" in log
    assert re.findall(r'File ".*/(.*)"', log) == ["steps.py"]
