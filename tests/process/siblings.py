"""A job whose scripts look for shipped files beside their own resolved paths."""

import shutil

from tests.support import write

LANGUAGES = {
    "python3": (
        "sub/m.py",
        "from pathlib import Path\nprint((Path(__file__).resolve().parent.parent / 'stop.txt').read_text().strip())",
    ),
    "node": ("m.js", "console.log(require('./tok').word)"),
    "ruby": ("m.rb", "require_relative 'lib/tok'\nputs WORD"),
    "perl": ("m.pl", 'use FindBin; use lib $FindBin::RealBin; use Tok; print "$Tok::word\\n";'),
    "sh": ("m.sh", 'cat "$(dirname "$(readlink -f "$0")")/stop.txt"'),
}
SIBLINGS = {
    "stop.txt": "red\n",
    "tok.js": "exports.word = 'red'",
    "lib/tok.rb": "require_relative '../word'",
    "word.rb": "WORD = 'red'",
    "Tok.pm": "package Tok; our $word = 'red'; 1;",
}
FUNCTION = """
from pathlib import Path

def mapper(lines):
    here = Path(__file__).resolve().parent
    yield from lines
    yield (here / "stop.txt").read_text().strip()
    yield open("stop.txt").read().strip()
    yield from (here / "first" / "part-00000").read_text().split()[:1]
"""


def write_sibling_job():
    """Lay out `job` and `in`, with each installed language, and return what the job prints."""
    installed = {program: script for program, script in LANGUAGES.items() if shutil.which(program)}
    files = SIBLINGS | dict(installed.values())
    calls = "".join(f"{program} {name} || exit\n" for program, (name, _) in installed.items())
    listed = [name.removesuffix("/tok.rb") for name in files]
    toml = f"files = {listed}\n[[step]]\nname = 'first'\nmapper = 'all.sh'\n"
    toml += "[[step]]\nmapper = 'steps.py:mapper'\nside = { first = 'first' }\n"
    files |= {"all.sh": f"#!/bin/sh\ncat > /dev/null\n{calls}", "steps.py": FUNCTION, "job.toml": toml}
    write({f"job/{name}": text for name, text in files.items()} | {"in": "x\n"})
    return b"red\n" * (len(installed) + 3)
