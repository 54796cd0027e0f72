"""A script that is still open for writing, as a fresh copy can be in another thread's child."""

import errno
import subprocess

import pytest

import streamkit as api
from tests.support import write, write_job

ONE_ATTEMPT = {"mapreduce.map.maxattempts": 1}


@pytest.fixture
def writer(tmp_path):
    """Lay out a job, and hold its mapper open for writing."""
    write({"copy": "#!/bin/sh\nexec cat\n"})
    write_job(f'mapper = "{tmp_path}/copy"')
    with open("copy", "a") as file:
        yield file


def test_a_script_that_stays_busy_fails_the_job(writer):
    with pytest.raises(api.JobFailed, match="Text file busy") as raised:
        api.run("job", text="a\n", properties=ONE_ATTEMPT)
    assert "not installed" not in str(raised.value)


def test_a_briefly_busy_script_starts_at_its_first_attempt(writer, monkeypatch):
    class ClosesTheWriterOnceRefused(subprocess.Popen):
        def __init__(self, *arguments, **options):
            try:
                super().__init__(*arguments, **options)
            except OSError as error:
                if error.errno == errno.ETXTBSY:
                    writer.close()
                raise

    monkeypatch.setattr(subprocess, "Popen", ClosesTheWriterOnceRefused)
    assert api.run("job", text="a\n", properties=ONE_ATTEMPT).lines() == ["a"]
    assert writer.closed
