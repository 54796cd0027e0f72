"""Jobs on the stand-in for HDFS."""

import os
from pathlib import Path

import pytest

from streamkit.storage.stand_in import user
from tests.support import parts, streaming, streamkit, write, write_job

HOME = f"h[d]fs/user/{user()}"


@pytest.fixture(autouse=True)
def _under_env(monkeypatch):
    monkeypatch.setenv("STREAMKIT_ENV", "hdfs")
    monkeypatch.setenv("STREAMKIT_HDFS", "h[d]fs")  # It is relative, and looks like a pattern.
    write({f"{HOME}/in/a": "b\na\n", f"{HOME}/stop": "a\n"})


def test_side_files_come_from_the_file_system_that_hadoop_would_use():
    write({"here": "b\n"})
    mapper = "sh -c 'cat >/dev/null; cat here one two'"
    streaming(
        f'-files here,hdfs://any:1/user/{user()}/stop#one -cacheFile stop#two -input "i*" -output o -mapper "{mapper}"'
    )
    assert parts(f"{HOME}/o") == [b"a\t\na\t\nb\t\n"]


def test_dots_stop_at_the_top():
    streaming("-input in -output ../../../../up -mapper cat")
    assert parts("h[d]fs/up") == [b"a\t\nb\t\n"]


@pytest.mark.parametrize(
    "paths",
    [
        "-input out/secret -output o",
        "-input 'o*/s*' -output o",
        "-input '{../../../outside,x}/*' -output o",
        "-input in -output out/o",
        f"-files hdfs:///user/{user()} -input in -output o",
    ],
)
def test_no_link_or_pattern_leads_out(paths):
    write({"outside/secret": "s\n"})
    os.symlink(Path("outside").absolute(), f"{HOME}/out")
    streaming(f"{paths} -mapper cat", code=5)
    assert os.listdir("outside") == ["secret"]
    assert not Path(HOME, "o").exists()


def test_an_input_on_the_other_side_is_explained(monkeypatch):
    write({"mine": "a\n"})
    assert "hdfs dfs -put mine" in streaming("-input mine -output o -mapper cat", code=5).stderr
    monkeypatch.setenv("STREAMKIT_ENV", "local")
    assert f"hdfs:///user/{user()}/in" in streaming("-input in -output o -mapper cat", code=5).stderr
    streaming(f"-input mine,hdfs:///user/{user()}/in -output o -mapper cat")
    assert parts("o") == [b"a\t\na\t\nb\t\n"]


def test_a_job_folder_takes_plain_paths_from_the_disk():
    write({"mine": "c\n"})
    write_job("rounds = 2\nreducer = 'cat'")
    streamkit("run", "job", "mine", f"hdfs:///user/{user()}/in", "-o", "hdfs:///out")
    assert streamkit("cat", "hdfs:///out").stdout == b"a\t\nb\t\nc\t\n"
    streamkit("check", "-input", "in", "-mapper", "cat")


def test_outside_env_hdfs_is_refused_with_the_ways_to_reach_it(monkeypatch):
    monkeypatch.delenv("STREAMKIT_ENV")
    message = streamkit("run", "wordcount", "hdfs:///in", code=2).stderr
    assert "webhdfs://" in message
    assert "streamkit submit" in message
