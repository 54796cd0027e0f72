"""What the recorded drivers cannot show: links, interrupted copies, exact columns and the cost of starting."""

import gzip
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import wait_until, write

PROGRAM = ["-c", "import sys; from streamkit.fs_shell.main import run; sys.exit(run(sys.argv[1:]))"]
HOME = "hdfs/user/me"


@pytest.fixture(autouse=True)
def _stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMKIT_ENV", "hdfs")
    monkeypatch.setenv("STREAMKIT_HDFS", str(tmp_path / "hdfs"))
    monkeypatch.setenv("HADOOP_USER_NAME", "me")
    write({f"{HOME}/kept": "kept\n", "outside/secret": "secret\n"})


def fs(line, code=0, **options):
    done = subprocess.run([sys.executable, *PROGRAM, *shlex.split(line)], capture_output=True, timeout=60, **options)
    assert done.returncode == code, done.stderr
    assert b"Traceback" not in done.stderr
    return (done.stdout + done.stderr).decode()


def tree(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_verb_without_a_codec_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *PROGRAM, "-cp", "k*", "copy"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "streamkit.storage.globs" in imports
    assert not re.findall(r"\| +(click|numpy|pyarrow|dataclasses|subprocess|streamkit\.api)$", imports, re.MULTILINE)


@pytest.mark.parametrize(
    "line",
    [
        "-cat link/secret",
        "-cat 'l*/*'",
        "-cat /../outside/secret",
        "-cat '/{..,x}/outside/secret'",
        r"-cat '/\.\./outside/s*'",
        "-rm -r link/secret",
        "-mv link/secret taken",
        "-cp -f kept link/secret",
        "-mkdir -p link/new/folder",
        "-appendToFile - link/secret",
        "-get . copy",
    ],
)
def test_nothing_leads_out_of_the_stand_in(line):
    os.symlink(Path("outside").absolute(), f"{HOME}/link")
    assert "secret\n" not in fs(line, code=1, input=b"more")
    assert os.listdir("outside") == ["secret"]
    assert tree("outside") == {"secret": "secret\n"}
    assert not Path("copy/link").exists()


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("-rm -r /", 1),
        ("-rm -r ../../..", 1),
        ("-rm -r hdfs://host:9000", 1),
        ("-rm -r kept ''", 255),
        ("-rm -r '{x,}'", 1),
        ("-mv kept ''", 255),
        ("-mv /user .", 1),
        ("-cp -f . /user", 1),
        ("-cp -f kept kept", 0),
        (f"-moveFromLocal -f {HOME}/kept kept", 1),
        (f"-appendToFile {HOME}/kept kept", 1),
        ("-appendToFile outside/secret missing kept", 1),
        (f"-getmerge 'none*' {HOME}/kept", 1),
        ("-D fs.trash.interval=60 -rm kept", 255),
        ("-rm ftp://host/user/me/kept", 1),
    ],
)
def test_a_slip_loses_nothing(line, code):
    fs(line, code)
    assert tree("hdfs") == {"user/me/kept": "kept\n"}


def test_put_follows_links_and_move_keeps_what_they_lead_to():
    os.mkdir("in")
    os.symlink("../outside", "in/folder")
    os.symlink("../outside/secret", "in/file")
    fs("-moveFromLocal in")
    assert tree(f"{HOME}/in") == {"file": "secret\n", "folder/secret": "secret\n"}
    assert not [path for path in Path("hdfs").rglob("*") if path.is_symlink()]
    assert not Path("in").exists()
    assert tree("outside") == {"secret": "secret\n"}


def test_a_folder_that_was_not_copied_whole_is_not_removed():
    write({"in/a": "a"})
    os.symlink(".", "in/loop")
    os.symlink("nowhere", "in/broken")
    os.mkfifo("in/pipe")
    assert re.findall(r"`(.*)'", fs("-moveFromLocal in", code=1)) == ["in/broken", "in/loop", "in/pipe"]
    assert os.listdir(f"{HOME}/in") == ["a"]
    assert Path("in/a").exists()


def test_a_stopped_put_keeps_the_old_file_and_leaves_no_other():
    with subprocess.Popen([sys.executable, *PROGRAM, "-put", "-f", "-", "kept"], stdin=subprocess.PIPE) as put:
        put.stdin.write(b"new" * 100_000)
        put.stdin.flush()
        wait_until(lambda: len(os.listdir(HOME)) == 2)
        put.terminate()
        assert put.wait() == 143
    assert tree(HOME) == {"kept": "kept\n"}


def test_columns_are_padded_as_hadoop_pads_them():
    fs("-put outside/secret", umask=0o077)
    assert re.fullmatch(r"-rw-r--r--   1 me supergroup {10}7 \d{4}-\d\d-\d\d \d\d:\d\d secret\n", fs("-ls secret"))
    assert fs("-du") == "5  5  kept\n7  7  secret\n"
    assert fs("-count .") == "           1            2                 12 .\n"


def test_chmod_keeps_the_stand_in_private_and_usable():
    os.chmod("hdfs", 0o700)
    fs("-chmod -R 666 /")
    assert [os.stat(path).st_mode & 0o777 for path in ("hdfs", HOME, f"{HOME}/kept")] == [0o700, 0o766, 0o666]


def test_the_real_disk_is_the_default_in_local_mode(monkeypatch):
    monkeypatch.setenv("STREAMKIT_ENV", "local")
    write({"odd [1],{a}/a.txt": "a\n"})
    assert fs("-cat '*.txt' hdfs:///user/me/kept", cwd="odd [1],{a}") == "a\nkept\n"


def test_getmerge_writes_to_a_pipe():
    assert fs("-getmerge . /dev/stdout") == "kept\n"


def test_text_knows_gzip_without_its_suffix():
    Path(f"{HOME}/packed").write_bytes(gzip.compress(b"inside\n"))
    assert fs("-text packed kept") == "inside\nkept\n"
