"""`run --python` chooses the interpreter of a job's Python scripts."""

import venv
from pathlib import Path

import pytest

import streamkit as api
from tests.support import streamkit, write

TAG = "import os, sys\nfor line in sys.stdin: print(line.strip() + '+' + os.path.basename(sys.prefix))\n"


@pytest.mark.parametrize("folder", ["env", "my env"])
@pytest.mark.parametrize(("toml", "tags"), [("", 2), ("rounds = 3", 6), ("total_order = true\nreducers = 2", 2)])
def test_a_relative_path_into_a_virtual_environment(folder, toml, tags):
    venv.create(folder, symlinks=True)
    write({"job/job.toml": toml, "job/mapper.py": "#!/usr/bin/env python3\n" + TAG, "job/reducer.py": TAG})
    write({"in": "a\nb\nc\n"})
    expected = "".join(f"{key}{f'+{folder}' * tags}\n" for key in "abc").encode()
    assert streamkit("run", "job", "in", "--python", f"{folder}/bin/python").stdout == expected
    python = str(Path(folder, "bin/python").absolute())
    assert api.run("job", "in", python=python, properties={"streamkit.warm": "always"}).read_bytes() == expected


def test_a_missing_interpreter_is_named():
    log = streamkit("run", "wordcount", "-", "--python", "no-such-python", stdin=b"a\n", code=2).stderr
    assert "--python no-such-python is not a program" in log
