"""`streamkit run`, job.toml and the Python API."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

import streamkit as api
from tests.support import FIXTURES, parts, shell, streamkit, write

COUNT_LINES = 'awk \'{ print } END { print "reporter:counter:rows,n," NR > "/dev/stderr" }\'\n'


def job(toml, **scripts):
    write({"job/job.toml": toml} | {f"job/{name}.sh": text for name, text in scripts.items()})


def test_a_plain_folder_is_a_job_and_lines_stay_as_printed():
    write({"job/mapper.awk": "{ print $2 }", "job/reducer.sh": "cut -f1 | uniq", "job/mapper.awk~": ""})
    assert streamkit("run", "job", "-", stdin=b"1 b\n2 a\n3 b\n").stdout == b"a\nb\n"


@pytest.mark.parametrize(
    ("script", "reducers", "expected"),
    [("mapper", None, [b"b\na\n"]), ("mapper", 2, [b"a\t\n", b"b\t\n"]), ("reducer", 0, [b"b\na\n"])],
)
def test_the_number_of_reducers(script, reducers, expected):
    job("", **{script: "cat"})
    api.run("job", text="b\na\n", output="out", reducers=reducers)
    assert parts() == expected


def test_r_leaves_fixed_steps_and_map_only_steps_alone():
    job('[[step]]\nreducer = "cat"\n[[step]]\nmapper = "cat"\n[[step]]\nreducer = "cat"\nreducers = 1')
    commands = streamkit("run", "job", "job/job.toml", "-r", "5", "--dry-run").stdout.decode().splitlines()[1::2]
    assert [command.split("-numReduceTasks ")[1][0] for command in commands] == ["5", "0", "1"]


def test_only_code_and_listed_files_travel():
    job('files = ["data/words.txt"]', mapper="find -L . -type f | sort")
    write(
        dict.fromkeys(
            ["job/secret.env", "job/helper.py", "job/lib/__init__.py", "job/data/words.txt", "job/data/x"], ""
        )
    )
    assert api.run("job", text="").lines() == ["./data/words.txt", "./helper.py", "./lib/__init__.py", "./mapper.sh"]


def test_variables_keep_their_spaces_and_yield_to_the_command_line():
    job('env = { A = "x y", B = 1 }', mapper='echo "$A|$B"')
    assert streamkit("run", "job", "-", "-D", "B=2 3").stdout == b"x y|2 3\n"


@pytest.mark.parametrize("sort", ["-k1,1 -k2,2nr", "-k 1,1 -k2,2rn"])
def test_secondary_sort(sort):
    job(f'partition = "-k1,1"\nsort = "{sort}"', reducer="cat", combiner="cat")
    api.run("job", text="a\t9\nb\t1\na\t10\n", output="out", reducers=2)
    assert parts() == [b"b\t1\n", b"a\t10\na\t9\n"]


def test_independent_steps_run_side_by_side_and_join():
    meet = "touch {0}/{1}; while [ ! -e {0}/{2} ]; do sleep 0.01; done; echo {1}"
    job(
        '[[step]]\nname = "a"\nmapper = "a.sh"\n[[step]]\nname = "b"\nmapper = "b.sh"\ninputs = ["$input"]\n'
        '[[step]]\ninputs = ["a", "b", "$input"]\nreducer = "cut -f1"',
        a=meet.format(os.getcwd(), "a", "b"),
        b=meet.format(os.getcwd(), "b", "a"),
    )
    streamkit("run", "job", "-", "-o", "new/out", "-j", "2", stdin=b"c\n")
    assert parts("new/out") == [b"a\nb\nc\n"]
    assert sorted(os.listdir()) == ["a", "b", "job", "new"]
    assert os.listdir("new") == ["out"]


def test_a_fixed_loop_reads_the_round_before_and_carries_a_counter():
    job('rounds = 3\ncarry = { LAST = "rows,n" }', mapper=f"(cat; echo $LAST) | {COUNT_LINES}")
    assert api.run("job", text="x\n").lines() == ["x", "0", "2", "3"]


def test_a_loop_ends_when_its_counter_is_no_longer_reported():
    script = 'awk \'$1 { print "reporter:counter:g,left,1" > "/dev/stderr"; $1-- } { print }\''
    job('until = { counter = "g,left", at_most = 0, max_rounds = 9 }', mapper=script)
    result = api.run("job", text="3\n")
    assert (result.lines(), result.steps[0].rounds, result.warnings) == (["0"], 4, [])
    assert "has not converged" in api.run("job", text="30\n").warnings[0]


def test_a_mistyped_loop_counter_is_not_convergence():
    job('until = { counter = "rows,m", at_most = 0, max_rounds = 9 }', mapper=COUNT_LINES)
    assert "Did you mean rows,n?" in streamkit("run", "job", "-", code=1).stderr


@pytest.mark.parametrize("name", ["tfidf", "sessions"])
def test_a_dry_run_prints_commands_that_give_the_same_result(name):
    commands = streamkit("run", name, FIXTURES / name / "input", "-o", "my out", "--dry-run").stdout.decode()
    assert not os.listdir()
    shell(commands)
    assert parts("my out") == parts(FIXTURES / name / "expected")


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('[[step]]\nmaper = "cat"', "unknown key `maper`. Did you mean mapper?"),
        ('reducers = "2"', "`reducers` must be a whole number"),
        ('[[step]]\nname = "first"\n[[step]]\ninputs = ["frist"]', "Did you mean first?"),
        ('mapper = "maper.sh"', "Did you mean mapper.sh?"),
        ('mapper = "cat | sort"', "without a shell"),
        ('sort = "-k1,1 -u"', "no sort option -u"),
        ('sort = "-k1,1g"', "not a key spec"),
        ('files = ["../secret"]', "inside the job's folder"),
        ('until = { counter = "a,b", at_most = 0 }', "max_rounds"),
        ('require = { counter = "ab", at_least = 0 }', '"group,name"'),
        ('files = "**.txt"', "must stand alone"),
        ('mapper = "a\\u0000b"', "NUL character"),
        ('split = false\ninput_format = "n_lines"', "one map for each file"),
        ("version = 2", "newer streamkit"),
        ("mapper = cat", "not valid TOML"),
    ],
)
def test_mistakes_in_job_toml(toml, message):
    job(toml, mapper="cat")
    assert message in streamkit("run", "job", "-", code=2).stderr


def test_job_toml_as_windows_saves_it():
    job('\ufeffreducer = "uniq"\r\n', mapper="cat")
    assert api.run("job", text="a\t1\na\t1\n").lines() == ["a\t1"]


@pytest.mark.parametrize("name", ["a,b [1] {x}*.txt", "café $x"])
def test_a_file_name_means_itself(name):
    write({f"{name}/{name}": "x\n", f"job {name}/mapper.py": "print(input())"})
    streamkit("run", f"job {name}", f"{name}/{name}", "-o", f"out {name}")
    assert parts(f"out {name}") == [b"x\n"]


def test_utf_16_is_refused_by_name():
    assert "is UTF-16" in streamkit("run", "wordcount", "-", stdin="a b\n".encode("utf-16"), code=1).stderr


def test_stops_quietly_under_head():
    write({"in": "a\t1\n" * 1_000_000})
    done = subprocess.run(
        "streamkit run key_filter <(cat in) | head -1", shell=True, executable="bash", capture_output=True
    )
    assert (done.stdout, done.stderr) == (b"a\t1\n", b"")


def test_the_summary():
    job("", mapper=COUNT_LINES, combiner="uniq", reducer="cat")
    log = streamkit("run", "job", "-", stdin=b"a\t1\n" * 1000).stderr
    assert "1,000 records in, 1 out" in log
    assert "the combiner saved 5.8 KiB of 5.9 KiB shuffled" in log
    assert "rows, n: 1,000" in log
    summary = json.loads(streamkit("run", "job", "-", "-o", "out", "--json", stdin=b"a\n").stdout)
    assert (summary["counters"], summary["output"]) == ({"rows": {"n": 1}}, os.path.abspath("out"))


def test_a_terminal_shows_progress():
    job("", mapper="cat; echo reporter:status:[bold]busy >&2; sleep 1")
    screen, terminal = pty.openpty()
    command = ["streamkit", "run", "job", "job/mapper.sh", "-o", "out"]
    subprocess.run(command, stderr=terminal, env=os.environ | {"TERM": "xterm", "COLUMNS": "120"}, check=True)
    os.set_blocking(screen, False)
    shown = os.read(screen, 1 << 16).decode(errors="replace")
    os.close(screen)
    os.close(terminal)
    assert all(text in shown for text in ("job: 1 map", "B/s", "left", "[bold]busy"))


def test_a_new_job_runs_and_its_test_passes():
    streamkit("new", "my job")
    assert b"be\t2\n" in streamkit("run", "my job", "my job/sample.txt").stdout
    assert b"3 passed" in shell("pytest -p no:cacheprovider 'my job'")
    assert "already exists" in streamkit("new", "my job", code=2).stderr


def test_jobs_lists_every_bundled_job():
    listed = [line.split()[0] for line in streamkit("jobs").stdout.decode().splitlines()]
    assert listed == sorted(path.name for path in (FIXTURES.parent / "jobs").iterdir())


def test_the_api_raises_with_the_scripts_own_error():
    job("", mapper="echo out of cheese >&2; exit 3")
    with pytest.raises(api.JobFailed, match="out of cheese") as raised:
        api.run(Path("job"), text="a\n")
    assert raised.value.failure.exit_code == 3


@pytest.mark.parametrize("script", ["map", "maper", "reduce"])
def test_a_misnamed_script_is_not_passed_over(script):
    job("", **{script: "cat"})
    assert f"{script}.sh looks like the" in streamkit("run", "job", "-", code=2).stderr


@pytest.mark.parametrize(
    ("toml", "properties", "warning"),
    [
        ('env = { PATTERN = "a" }', {"PATERN": "b"}, "Did you mean PATTERN?"),
        ('combiner = "cat"', {}, "its combiner never runs"),
        ('rounds = 2\ncarry = { N = "rows,m" }', {}, "Did you mean rows,n?"),
        ('reducer = "cat"\npartition = "-k1,1"\nsort = "-k2,2"', {}, "groups come in pieces"),
    ],
)
def test_a_likely_slip_gets_a_warning(toml, properties, warning):
    job(toml, mapper=f"{COUNT_LINES}# as if it used streamkit.task")
    [given] = api.run("job", text="a\t1\n", properties=properties).warnings
    assert warning in given


def test_an_empty_variable_is_set():
    job('env = { A = "x" }', mapper='echo "[${A-unset}]"')
    assert streamkit("run", "job", "-", "-D", "A=", "-o", "-").stdout == b"[]\n"


def test_a_report_does_not_replace_data():
    write({"in": "a\n"})
    assert "not an HTML page" in streamkit("run", "wordcount", "in", "--report", "in", code=2).stderr
    assert Path("in").read_text() == "a\n"


@pytest.mark.parametrize("value", ["1 / int(n)", "numpy.float32(1 / int(n))", "decimal.Decimal(1) / int(n)"])
def test_the_library_prints_numbers_that_a_numeric_sort_ranks_rightly(value):
    job('sort = "-k2,2nr"')
    source = (
        f"import decimal, numpy\nfrom streamkit.task import *\nrun_mapper(lambda lines: ((n, {value}) for n in lines))"
    )
    write({"job/mapper.py": source})
    assert api.run("job", text="50000000\n2\n100\n").lines() == ["2\t0.5", "100\t0.01", "50000000\t0.00000002"]


def test_a_numeric_key_with_an_exponent_fails_a_job_folder():
    job('sort = "-k2,2n"')
    assert "so 2e-05 would be out of order" in streamkit("run", "job", "-", stdin=b"a\t1\nb\t2e-05\n", code=1).stderr


def test_a_combined_map_cannot_name_its_file():
    job('input_format = "combine"')
    write({"job/mapper.py": "from streamkit.task import input_file\nprint(input_file())"})
    with pytest.raises(api.JobFailed, match="reads many files"):
        api.run("job", text="a\n")


def test_text_that_starts_like_avro_is_printed():
    assert streamkit("run", "wordcount", "-", stdin=b"Obj\x01x\n").stdout == b"Obj\x01x\t1\n"
