"""The entry point, in whatever state its parent starts it. Each test here starts a new interpreter."""

import subprocess
import sys

import pytest

from tests.support import parts, shell, write


def test_an_inherited_sigchld_of_ignore_hides_no_failure():
    write({"job/mapper.sh": "cat; exit 3", "in": "a\n"})
    assert b"exited with code 3" in shell("trap '' CHLD; ! streamkit run job in --no-bisect 2>&1")


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&-", ">&- 2>&- <&-"])
def test_a_closed_stream_that_is_not_needed_does_no_harm(closed):
    write({"in": "a\n"})
    shell(f"streamkit run wordcount in -o out {closed}")
    assert parts() == [b"a\t1\n"]


@pytest.mark.parametrize("command", ["run wordcount in >&-", "run wordcount - <&-", "sort <&-", "cat in >&-"])
def test_a_closed_stream_that_is_needed_is_named(command):
    write({"in": "a\n"})
    assert b"is closed" in shell(f"exec 2>&1; ! streamkit {command}")


def test_windows_is_told_of_wsl():
    source = "import sys, streamkit.cli.main as cli; sys.platform = 'win32'; cli.main()"
    assert b"needs WSL" in subprocess.run([sys.executable, "-c", source], capture_output=True).stderr
