"""Broken jobs, each with the words of its fix and the change that the fix asks for."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from streamkit.hadoop import classes
from tests.support import tar_of, write

PY = "#!/usr/bin/env python3\n"
ONE_FILE = "def mapper(lines):\n    {}\n    yield from lines\n"
N_LINES = f"-inputformat {classes.N_LINES_INPUT}"
FOLDER = "run job in"
LONG_INPUT = {"in": "a\n" * 200_000}


class Broken(NamedTuple):
    says: str  # words of the fix
    files: dict
    command: str
    mend: Callable[[str, str], str]  # takes the fix and the command, and returns the command to run next
    needs: str = "sh"  # a program
    path: tuple[str, ...] = ()  # the only programs on PATH, if any are given


def line(mapper="m", files="m", generic="", options=""):
    shipped = f"-files {files}" if files else ""
    return f"streaming {shipped} {generic} -input in -output out -mapper {shlex.quote(mapper)} {options}"


def as_told(fix, command):
    """Make every change to job.toml or to the command line that the fix spells out."""
    toml = Path("job/job.toml")
    for added in re.findall(r"add (\w+ = [\[{].*?[\]}]) to (?:the top of )?job\.toml", fix):
        toml.write_text(f"{added}\n{toml.read_text() if toml.exists() else ''}")
    for entry, key in re.findall(r"add (.+?) to `(\w+)` in job\.toml", fix):
        toml.write_text(re.sub(rf"(?m)^{key} = .", rf"\g<0>{entry}, ", toml.read_text()))
    for entry in re.findall(r"change job\.toml to say (.*)\.", fix):
        toml.write_text(re.sub(rf"{entry.split()[0]} = \w+", entry, toml.read_text()))
    for name in re.findall(r"add (\S+) to -files", fix):
        command = command.replace("-files ", f"-files {name},")
    for flag in re.findall(r"(?:add|use) ((?:-D|-cmdenv|--python) \S+)", fix.removesuffix(".")):
        is_generic = flag.startswith("-D") and " -input " in command
        command = command.replace(" -input ", f" {flag} -input ", 1) if is_generic else f"{command} {flag}"
    return command


def edit(path, old, new):
    """Replace text in a file. `new` is a text, or else a pattern that picks the text out of the fix."""

    def mend(fix, command):
        text = new.search(fix)[1] if isinstance(new, re.Pattern) else new
        source = Path(path).read_bytes().decode()
        assert old in source
        write({path: source.replace(old, text) if old else f"{text}\n{source}"})
        return command

    return mend


def retype(old, new):
    return lambda fix, command: command.replace(old, new.search(fix)[1] if isinstance(new, re.Pattern) else new)


def do(script, then=as_told):
    def mend(fix, command):
        subprocess.run(script, shell=True, check=True, capture_output=True)
        return then(fix, command)

    return mend


def in_one_folder(fix, command):
    folder, script = re.search(r"call (?:the script as )?(\w+)/(\S+)\.$", fix).groups()
    others = [name for name in os.listdir() if name != "in"]
    os.mkdir(folder)
    for name in others:
        os.rename(name, f"{folder}/{name}")
    return re.sub(r"-files \S+", f"-files {folder}", command).replace(script, f"{folder}/{script}")


def as_a_folder(fix, command):
    write({"new/job.toml": "\n".join(re.findall("`(.*?)`", fix))})
    for name in re.search(r"copy (\S+), its modules and (\S+) to a new folder", fix).groups():
        shutil.copy(name, "new")
    return "run new in"


def install_in_venv(fix, command):
    home = Path(re.search(r"The interpreter (\S+)/bin/python ", fix)[1])
    write({next(home.glob("lib/*/site-packages")) / "absent.py": ""})
    return command


def install(files):
    """Put files where the tests' interpreters look for installed packages."""

    def mend(fix, command):
        write(files)
        return as_told(fix, command)

    return mend


FIRST_LINE, IN_ITS_PLACE = re.compile(r"(#!/.*)\.$"), re.compile(r"(?:there is|write) (\S+?):? (?:write that )?in its")
TO_UNIX = edit("m", "\r\n", "\n")
FEW = ("sh", "cat", "python3")
R_PACKAGE = {
    "absent/DESCRIPTION": "Package: absent\nVersion: 1.0\n",
    "absent/NAMESPACE": "",
}
INSTALL_R = "mkdir -p {0} && R CMD INSTALL --no-test-load --no-docs -l {0} absent"

CANNOT_START = [
    Broken("ends in CRLF", {"m": "#!/bin/sh\r\ncat\r\n"}, line(), TO_UNIX),
    Broken("ends in CRLF", {"m": "#!/usr/bin/env python3\r\n"}, line(), TO_UNIX),
    Broken("ends in CRLF", {"m": "#!/bin/sh\r\n", "go": "./m"}, line("sh go", "go,m"), TO_UNIX),
    Broken("reads the CRLF in", {"m": "if true; then\r\ncat\r\nfi\r\n"}, line("sh m"), TO_UNIX),
    Broken("reads the CRLF in", {"job/mapper.sh": "cat\r\n"}, FOLDER, edit("job/mapper.sh", "\r", "")),
    Broken("has a BOM", {"m": f"\ufeff{PY}print(1)"}, line(), edit("m", "\ufeff", "")),
    Broken("which is not installed", {"m": "#!/usr/bin/pithon\n"}, line(), edit("m", "pithon", "env python3")),
    Broken("which is not installed", {"m": "#!/usr/bin/env pithon\n"}, line(), edit("m", "pithon", "python3")),
    Broken("which is not there", {"m": "#!/no/bin/python3\n"}, line(), edit("m", "#!/no/bin/python3", FIRST_LINE)),
    Broken(
        "which is not there",
        {"m": "#!/usr/bin/env python\n"},
        line(),
        edit("m", "#!/usr/bin/env python", FIRST_LINE),
        path=FEW,
    ),
    Broken("but there is", {"m": ""}, line("python m"), retype("python", IN_ITS_PLACE), path=FEW),
    Broken("but there is", {"m": "python -c 1"}, line("sh m"), edit("m", "python", IN_ITS_PLACE), path=FEW),
    Broken(
        "to run the job's Python",
        {"job/m.py": "", "job/job.toml": 'mapper = "python m.py"'},
        FOLDER,
        as_told,
        path=FEW,
    ),
    Broken(
        "as one word",
        {"m": "#!/usr/bin/env python3 -u\n"},
        line(),
        edit("m", "#!/usr/bin/env python3 -u", FIRST_LINE),
        needs="/proc",
    ),
    Broken("may not be run", {"m": "#!/nowhere\n"}, line(), do("chmod +x tool")),
    Broken("has no #! line", {"m": "from os import (sep)\n"}, line(), edit("m", "", FIRST_LINE)),
    Broken("has no #! line", {"m.awk": "{ print(1) }"}, line("m.awk", "m.awk"), edit("m.awk", "", FIRST_LINE)),
    Broken("has no #! line", {"m": "STDIN.each { |l| puts(l) }"}, line(), edit("m", "", FIRST_LINE), "ruby"),
    Broken("has no #! line", {"job/mapper.r": "cat(1)"}, FOLDER, edit("job/mapper.r", "", FIRST_LINE), "Rscript"),
    Broken("not at its very start", {"m": f"\n{PY}print(1)"}, line(), edit("m", "\n#!", "#!")),
    Broken("in another language", {"m": "print(1)"}, line(), edit("m", "", PY)),
    Broken("compile it", {"m.c": "int main() {}"}, line("m.c", "m.c"), do("cc -o m m.c", retype("m.c", "m")), "cc"),
    Broken("No shipped file is", {"count.py": PY}, line("cuont.py", "count.py"), retype("cuont.py", IN_ITS_PLACE)),
    Broken("No shipped file is", {"m": PY}, line("bin/m"), retype("bin/m", IN_ITS_PLACE)),
    Broken("A shell does not look", {"m": PY}, line("sh -c m"), retype("-c m", "-c ./m")),
    Broken("among the shipped files or", {}, line("cta", ""), retype("cta", "cat")),
    Broken("Hadoop uses no shell", {}, line("cat | sort", ""), retype("'cat | sort'", "\"sh -c 'cat | sort'\"")),
    Broken("port it", {"m": PY + "print 'a'"}, line(), edit("m", " 'a'", "('a')")),
    Broken("port it", {"m": PY + "xrange(1)"}, line(), edit("m", "xrange", "range")),
    Broken("module of Python 2", {"m": PY + "import cPickle"}, line(), edit("m", "cPickle", re.compile(r"use (\w+)"))),
    Broken("mixes tabs", {"m": PY + "if 1:\n        1\n\t2\n"}, line(), do("expand -t 8 m > n; mv n m")),
]

STOP = {"stop.txt": "", "m": PY + "open('stop.txt')"}
OPENS = {"job/stop.txt": "", "job/mapper.py": "open('stop.txt')"}
LACKING = [
    Broken("is here but was not shipped", STOP, line(), as_told),
    Broken("is here but was not shipped", STOP | {"m": "cat stop.txt"}, line(), as_told),
    Broken("is here but was not shipped", {"d/s": "", "m": PY + "open('d/s')"}, line(), as_told),
    Broken("is here but was not shipped", OPENS, FOLDER, as_told),
    Broken("is here but was not shipped", OPENS | {"job/job.toml": 'files = ["mapper.py"]'}, FOLDER, as_told),
    Broken("is here but was not shipped", OPENS | {"job/job.toml": "[[step]]\nreducers = 1"}, FOLDER, as_told),
    Broken("new folder", STOP | {"wc.py": ONE_FILE.format("open('stop.txt')")}, "run wc.py in", as_a_folder),
    *(
        Broken("is here but was not shipped", {f"job/{script}": code, f"job/{name}": "1"}, FOLDER, as_told, program)
        for program, script, code, name in [
            ("sh", "mapper.py", "import pathlib; (pathlib.Path(__file__).resolve().parent / 's').read_text()", "s"),
            ("node", "mapper.js", "require('./lib/tok')", "lib/tok.js"),
            ("node", "mapper.js", "require('fs').readFileSync(__dirname + '/s.txt')", "s.txt"),
            ("ruby", "mapper.rb", "require './lib/tok'", "lib/tok.rb"),
            ("ruby", "mapper.rb", "require_relative 'tok'", "tok.rb"),
            ("ruby", "mapper.rb", "File.read('s.txt').split('a')", "s.txt"),
            ("perl", "mapper.pl", "require './tok.pl';", "tok.pl"),
            ("perl", "mapper.pl", "open(F, '<', 's.txt') or die $!;", "s.txt"),
            ("sh", "mapper.sh", "cat < s", "s"),
            ("perl", "mapper.pl", "open(F, 's.txt') or die \"Can't open s.txt: $!\";", "s.txt"),
            ("Rscript", "mapper.R", "source('tok.R')", "tok.R"),
        ]
    ),
    Broken("The module", {"m": PY + "import tok", "tok.py": ""}, line(), as_told),
    Broken("The module", {"s/m": PY + "import tok", "s/tok.py": ""}, line("m", "s/m"), as_told),
    Broken("The module", {"job/mapper.py": "import lib.tok", "job/lib/tok.py": ""}, FOLDER, as_told),
    Broken("The module", {"job/mapper.pl": "use My::Tok;", "job/lib/My/Tok.pm": "1;"}, FOLDER, as_told, "perl"),
    Broken("The module", {"job/mapper.pl": "use lib 'x'; use T;", "job/x/T.pm": "1;"}, FOLDER, as_told, "perl"),
    Broken("The module", {"m": "require 'tok'", "tok.rb": ""}, line("ruby m"), as_told, "ruby"),
    Broken("are not looked for there", {"m": PY + "import tok", "tok.py": ""}, line("m", "m,tok.py"), as_told),
    Broken("are not looked for there", {"m": "use T;", "T.pm": "1;"}, line("perl m", "m,T.pm"), as_told, "perl"),
    Broken(
        "is installed here",
        {"job/mapper.js": "require('pad')", "job/node_modules/pad/index.js": ""},
        FOLDER,
        as_told,
        "node",
    ),
    Broken(
        "npm install",
        {"job/mapper.js": "require('pad')"},
        FOLDER,
        install({"job/node_modules/pad/index.js": ""}),
        "node",
    ),
    Broken(
        "for the name of a package",
        {"job/mapper.js": "require('tok')", "job/tok.js": "", "job/job.toml": 'files = ["tok.js"]'},
        FOLDER,
        edit("job/mapper.js", "tok", "./tok"),
        "node",
    ),
    Broken("has no module", {"job/mapper.py": "import absent"}, f"{FOLDER} --python venv/bin/python", install_in_venv),
    Broken("has no module", {"job/mapper.rb": "require 'absent'"}, FOLDER, install({"site/absent.rb": ""}), "ruby"),
    Broken("has no module", {"job/mapper.pl": "use A::B;"}, FOLDER, install({"site/A/B.pm": "1;"}), "perl"),
    Broken("has no module", R_PACKAGE | {"job/mapper.R": "library(absent)"}, FOLDER, do(INSTALL_R.format("site")), "R"),
    Broken(
        "beside its own copy", {"m.js": "require('./t')", "t.js": ""}, line("node m.js", "m.js"), in_one_folder, "node"
    ),
    Broken(
        "looks for t.rb beside its own copy",
        {"m.rb": "require_relative 't'", "t.rb": ""},
        line("ruby m.rb", "m.rb,t.rb"),
        in_one_folder,
        "ruby",
    ),
    Broken(
        "holds its files in the folder",
        {"a.tar": tar_of({"top/s": b""})},
        line("cat a/s", "", "-archives a.tar#a"),
        retype("a/s", re.compile(r"write (\S+),")),
    ),
    Broken("open it by that name", {"d/s": "", "m": PY + "open('d/s')"}, line("m", "m,d/s"), edit("m", "d/s", "s")),
    Broken("in its folder: use that", {"m": PY}, line("python3 /no/m"), retype("/no/m", "m")),
    Broken(
        "paths start from the job's folder",
        OPENS | {"job/mapper.py": "open('job/stop.txt')"},
        FOLDER,
        lambda fix, command: edit("job/mapper.py", "job/", "")(fix, as_told(fix, command)),
    ),
    Broken("is the job's input", {"m": "cat in"}, line(), edit("m", "cat in", "cat")),
    Broken("the file that you meant", STOP | {"m": "cat Stop.txt"}, line("m", "m,stop.txt"), edit("m", "Stop", "stop")),
    Broken(
        "The task library is not",
        {"job/mapper.py": "import streamkit.task"},
        line("venv/bin/python mapper.py", "job/mapper.py"),
        lambda fix, command: f"{FOLDER} --python venv/bin/python",
    ),
]

SLOW, SHORT = "sleep 1", "mapreduce.task.timeout"
WHILE_RUNNING = [
    Broken("byte offset", {"in": "/dev/null\n", "m": PY + "open(input())"}, line(options=N_LINES), as_told),
    Broken("byte offset", {"in": "[]\n", "m": PY + "import json; json.loads(input())"}, line(options=N_LINES), as_told),
    Broken(
        "Only old versions",
        {"m": PY + "import os; os.environ['mapred_reduce_tasks']"},
        line(),
        edit("m", "mapred_reduce_tasks", re.compile(r"read (\w+)")),
    ),
    Broken(
        "Only old versions",
        {"m": PY + "import os\nn = os.getenv('mapred_reduce_tasks')\n\nint(n)"},
        line(),
        edit("m", "mapred_reduce_tasks", re.compile(r"read (\w+)")),
    ),
    Broken(
        "Only mappers are told",
        {"job/mapper.sh": "cat", "job/reducer.py": "import os; os.environ['mapreduce_map_input_file']"},
        FOLDER,
        install({"job/mapper.sh": "echo $mapreduce_map_input_file", "job/reducer.py": "print(input())"}),
    ),
    Broken("grep exits with 1", {}, line("grep z", ""), retype("'grep z'", "\"sh -c 'grep z || [ $? = 1 ]'\"")),
    Broken("read to the end", LONG_INPUT | {"m": "head -n 1"}, line(), edit("m", "head -n 1", "sed -n 1,1p")),
    Broken("hold less", {"m": "kill -9 $$"}, line(), edit("m", "kill -9 $$", "cat")),
    Broken("more milliseconds", {"m": SLOW}, line(generic=f"-D {SHORT}=200"), as_told),
    Broken(
        "more milliseconds", {"job/mapper.sh": SLOW, "job/job.toml": f'conf = {{ "{SHORT}" = 200 }}'}, FOLDER, as_told
    ),
    Broken(
        "Take out the call",
        {"job/mapper.py": "breakpoint()"},
        FOLDER,
        edit("job/mapper.py", "breakpoint()", ""),
    ),
    Broken(
        "backtracked",
        {"in": "a" * 60 + "!\n"},
        line(classes.LIB + "RegexMapper", "", f"-D {SHORT}=1500 -D 'mapreduce.mapper.regex=(a+)+$'"),
        retype("(a+)+", "a+"),
    ),
    Broken(
        "a stray print",
        {"job/mapper.sh": "echo hello; cat", "job/reducer.py": "import sys\nfor l in sys.stdin: int(l.split()[1])"},
        FOLDER,
        edit("job/mapper.sh", "hello", "hello >&2"),
    ),
]


def prepare(broken):
    """Lay out a broken job, and return the variables under which it runs."""
    write({"in": "a\t1\n"} | broken.files)
    if broken.says == "may not be run":
        write({"m": f"#!{Path.cwd()}/tool\n"})
        shutil.copyfile("/bin/sh", "tool")
    if "venv/" in broken.command:
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", "venv"], check=True)
    variables = os.environ | dict.fromkeys(("RUBYLIB", "PERL5LIB", "R_LIBS"), f"{Path.cwd()}/site")
    if broken.path:
        os.mkdir("bin")
        for name in (*broken.path, "streamkit"):
            os.symlink(shutil.which(name), f"bin/{name}")
        variables["PATH"] = f"{Path.cwd()}/bin"
    return variables


BROKEN = CANNOT_START + LACKING + WHILE_RUNNING
