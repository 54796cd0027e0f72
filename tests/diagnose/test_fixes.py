"""Every fix is provoked, applied, and seen to work. Where the cause is not known, there is no fix."""

import ast
import inspect
import os
import re
import shlex
import shutil
import subprocess

import pytest

from streamkit.diagnose import failures, pitfalls, shipping
from tests.diagnose.fixes import BROKEN, FOLDER, N_LINES, ONE_FILE, PY, line, prepare
from tests.support import streamkit, write, write_job

NOEXEC = "is mounted noexec"


def run(command, code, **options):
    words = shlex.split(command)
    return streamkit(words[0], "-D", "mapreduce.map.maxattempts=1", *words[1:], code=code, **options).stderr


def require(program):
    if not shutil.which(program) and not os.path.exists(program):
        pytest.skip(f"needs {program}")


def fix_in(log):
    return "".join(re.findall(r"(?m)^Fix: (.*)", log)[-1:])


@pytest.mark.parametrize("broken", BROKEN, ids=lambda broken: broken.says)
def test_a_fix_mends_the_job(broken):
    require(broken.needs)
    variables = prepare(broken)
    log = run(broken.command, 1, env=variables)
    fix = fix_in(log)
    assert broken.says in fix, log
    is_plain = broken.command.startswith("streaming")
    assert not re.search(r"job\.toml|--python|--debug" if is_plain else "-files|-cmdenv|-jt", fix)
    run(broken.mend(fix, broken.command), 0, env=variables)


def wordings():
    """Yield the fixed words of each sentence that a rule can return."""
    modules = {inspect.getmodule(rule) for rule in failures.RULES} | {shipping}
    for source in [*modules, pitfalls.shell_advice]:
        for node in ast.walk(ast.parse(inspect.getsource(source))):
            is_rule = isinstance(node, ast.FunctionDef) and node.name != "advice_on_system_error"
            for inner in ast.walk(node) if is_rule else ():
                if isinstance(inner, ast.Return) and inner.value:
                    parts = (part.value for part in ast.walk(inner) if isinstance(part, ast.Constant))
                    text = "|".join(part for part in parts if isinstance(part, str))
                    if re.search(r"\w \w+ \w", text) and re.search(r"\.(\||$)", text):
                        yield text


def test_every_fix_has_a_case():
    said, found = {NOEXEC} | {broken.says for broken in BROKEN}, list(wordings())
    assert len(found) > len(failures.RULES)
    # Words that two fixes share would let one case stand for both.
    own = [words for words in said if sum(words in text for text in found) == 1]
    assert [text for text in found if not any(words in text for words in own)] == []


def test_a_noexec_scratch_folder_is_named():
    write({"in": "a\n", "m": "#!/bin/sh\ncat", "mounted/empty": "", "other/empty": ""})

    def under_noexec(command):
        script = f"mount -t tmpfs -o noexec none mounted && TMPDIR=$PWD/mounted {command}"
        return subprocess.run(["unshare", "-Urm", "sh", "-c", script], capture_output=True, text=True)

    require("unshare")
    if under_noexec("true").returncode:
        pytest.skip("needs a mount namespace")
    fix = fix_in(under_noexec(f"streamkit {line()}").stderr)
    assert NOEXEC in fix
    option = re.search(r"-D \S+=", fix)[0] + "other"
    assert not under_noexec(f"streamkit {line(generic=option)}").returncode


@pytest.mark.parametrize(
    ("files", "command", "needs"),
    [
        ({"m": PY + "open('nowhere.txt')"}, line(), "sh"),
        ({"m": PY + "open('d/log', 'w')", "d/log": ""}, line(), "sh"),
        ({"m": PY + "try: import absent\nexcept ImportError: 1 / 0"}, line(), "sh"),
        ({"m": PY + "open('part-2.txt')", "part-1.txt": ""}, line("m", "m,part-1.txt"), "sh"),
        ({"m": PY + "offset, rest = input().split('\\t', 1)\nint(rest)"}, line(options=N_LINES), "sh"),
        ({"m": "grep a\nfalse"}, line(), "sh"),
        ({"m": "source('nowhere')", "file": ""}, line("Rscript m"), "Rscript"),
        ({"m": "cat < nowhere"}, line("sh m", ""), "sh"),
        ({"m": "exit 3"}, line(), "sh"),
        ({"m": "#!/usr/bin/perl -w\r\ndie 'no';\r\n"}, line(), "/usr/bin/perl"),
    ],
)
def test_no_fix_is_guessed(files, command, needs):
    require(needs)
    write({"in": "a\n"} | files)
    assert not fix_in(run(command, 1))


def test_a_missing_file_is_not_shown_as_the_one_in_the_job_folder():
    write({"in": "a\n", "job/mapper.py": "import os; open(os.path.abspath('s'))", "job/s": ""})
    assert "No such file or directory: 's'\n" in run(FOLDER, 1)


def test_a_job_of_one_file_is_not_sent_to_the_job_toml_beside_it():
    write({"in": "a\n", "wc.py": ONE_FILE.format("open('s')"), "s": "", "job.toml": 'mapper = "wc.py:mapper"'})
    assert "to a new folder" in fix_in(run("run wc.py in", 1))
    assert 'add files = ["s"] to job.toml' in fix_in(run("run . in", 1))


@pytest.mark.parametrize(
    ("program", "name", "source", "shown"),
    [
        ("node", "mapper.js", "\nrequire('./t')", "job/mapper.js, line 2\nError: Cannot find module './t'\n"),
        ("node", "mapper.js", "\nthrow 'no'", "job/mapper.js, line 2\nno\n"),
        ("node", "mapper.js", "\nif )", "job/mapper.js, line 2\nSyntaxError"),
        ("node", "mapper.js", "function f() {\nnull.x }\nf()", "job/mapper.js, line 2\nTypeError"),
        ("ruby", "mapper.rb", "\nrequire 't'", "job/mapper.rb, line 2\ncannot load such file -- t (LoadError)\n"),
        ("perl", "mapper.pl", "\nuse T;", "job/mapper.pl, line 2\nCan't locate T.pm in @INC"),
        ("Rscript", "mapper.R", "stop('no')", "  | Error: no\n"),
    ],
)
def test_the_error_is_shown_without_what_follows_it(program, name, source, shown):
    require(program)
    write({"in": "a\n", f"job/{name}": source})
    log = run(f"{FOLDER} --no-bisect", 1)
    assert shown in log
    assert not re.search(r"Node\.js v|Execution halted|BEGIN failed", log)


@pytest.mark.parametrize("options", ["", "-o out", "-o out --no-bisect"])
@pytest.mark.parametrize("role", ["mapper", "reducer"])
def test_an_earlier_step_is_named_in_place_of_its_path(role, options):
    steps = f'[[step]]\nname = "join"\nmapper = "cat"\n[[step]]\nname = "sum"\n{role} = "fail.sh"'
    write_job(steps, fail="! grep x")
    write({"in": "a\nx\n"})
    log = run(f"{FOLDER} {options}", 1).partition("streamkit: ")[2]
    assert "part-0" not in log
    assert "the output of step join" in log or (role, options) == ("reducer", "-o out --no-bisect")
