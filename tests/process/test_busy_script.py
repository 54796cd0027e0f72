"""A script that is still open for writing, as a fresh copy can be in another thread's child."""

import threading

import pytest

import streamkit


def test_a_briefly_busy_script_starts_at_its_first_attempt(tmp_path):
    script = tmp_path / "copy"
    script.write_text("#!/bin/sh\nexec cat\n")
    script.chmod(0o755)
    (tmp_path / "job.toml").write_text(f'mapper = "{script}"\n')
    once = {"mapreduce.map.maxattempts": 1}
    with script.open("a") as writer:
        with pytest.raises(streamkit.JobFailed, match="Text file busy") as raised:
            streamkit.run(tmp_path, text="a\n", properties=once)
        assert "not installed" not in str(raised.value)
        threading.Timer(0.15, writer.close).start()
        assert streamkit.run(tmp_path, text="a\n", properties=once).lines() == ["a"]
