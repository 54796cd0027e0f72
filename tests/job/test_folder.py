"""A job folder and its job.toml: what they mean, and the mistakes that are refused."""

import pytest

import streamkit as api
from tests.support import parts, streamkit, write, write_job


def test_a_plain_folder_is_a_job_and_lines_stay_as_printed():
    write({"job/mapper.awk": "{ print $2 }", "job/reducer.sh": "cut -f1 | uniq", "job/mapper.awk~": ""})
    assert streamkit("run", "job", "-", stdin=b"1 b\n2 a\n3 b\n").stdout == b"a\nb\n"


@pytest.mark.parametrize(
    ("script", "reducers", "expected"),
    [("mapper", None, [b"b\na\n"]), ("mapper", 2, [b"a\t\n", b"b\t\n"]), ("reducer", 0, [b"b\na\n"])],
)
def test_the_number_of_reducers(script, reducers, expected):
    write_job("", **{script: "cat"})
    api.run("job", text="b\na\n", output="out", reducers=reducers)
    assert parts() == expected


def test_r_leaves_fixed_steps_and_map_only_steps_alone():
    write_job('[[step]]\nreducer = "cat"\n[[step]]\nmapper = "cat"\n[[step]]\nreducer = "cat"\nreducers = 1')
    commands = streamkit("run", "job", "job/job.toml", "-r", "5", "--dry-run").stdout.decode().splitlines()[1::2]
    assert [command.split("-numReduceTasks ")[1][0] for command in commands] == ["5", "0", "1"]


def test_only_code_and_listed_files_travel():
    write_job('files = ["data/words.txt"]', mapper="find -L . -type f | sort")
    write(
        dict.fromkeys(
            ["job/secret.env", "job/helper.py", "job/lib/__init__.py", "job/data/words.txt", "job/data/x"], ""
        )
    )
    assert api.run("job", text="").lines() == ["./data/words.txt", "./helper.py", "./lib/__init__.py", "./mapper.sh"]


def test_variables_keep_their_spaces_and_yield_to_the_command_line():
    write_job('env = { A = "x y", B = 1 }', mapper='echo "$A|$B"')
    assert streamkit("run", "job", "-", "-D", "B=2 3").stdout == b"x y|2 3\n"


def test_an_empty_variable_is_set():
    write_job('env = { A = "x" }', mapper='echo "[${A-unset}]"')
    assert streamkit("run", "job", "-", "-D", "A=", "-o", "-").stdout == b"[]\n"


@pytest.mark.parametrize("sort", ["-k1,1 -k2,2nr", "-k 1,1 -k2,2rn"])
def test_secondary_sort(sort):
    write_job(f'partition = "-k1,1"\nsort = "{sort}"', reducer="cat", combiner="cat")
    api.run("job", text="a\t9\nb\t1\na\t10\n", output="out", reducers=2)
    assert parts() == [b"b\t1\n", b"a\t10\na\t9\n"]


def test_a_numeric_key_with_an_exponent_fails_a_job_folder():
    write_job('sort = "-k2,2n"')
    assert "so 2e-05 would be out of order" in streamkit("run", "job", "-", stdin=b"a\t1\nb\t2e-05\n", code=1).stderr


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
    write_job(toml, mapper="cat")
    assert message in streamkit("run", "job", "-", code=2).stderr


def test_job_toml_as_windows_saves_it():
    write_job('\ufeffreducer = "uniq"\r\n', mapper="cat")
    assert api.run("job", text="a\t1\na\t1\n").lines() == ["a\t1"]


@pytest.mark.parametrize("script", ["map", "maper", "reduce"])
def test_a_misnamed_script_is_not_passed_over(script):
    write_job("", **{script: "cat"})
    assert f"{script}.sh looks like the" in streamkit("run", "job", "-", code=2).stderr
