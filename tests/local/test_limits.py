"""Faults of the machine, and the stated limits."""

import gzip
import io
import os
import resource
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.support import parts, streaming, write

IO = "-input in -output out"


def limited(kind, value):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (value, value))}


def assert_refused(arguments, message, code=1, **options):
    before = sorted(os.listdir())
    log = streaming(arguments, code=code, **options).stderr
    assert message in log
    assert log.count("streamkit:") == 1
    assert "Traceback" not in log
    assert sorted(os.listdir()) == before
    assert not os.listdir(os.environ["TMPDIR"])


@pytest.mark.skipif(sys.platform != "linux", reason="macOS does not enforce a cap on memory")
@pytest.mark.parametrize(
    ("arguments", "message", "code"),
    [
        (f"{IO} -mapper 'cat /dev/zero'", "record longer than 256 MiB", 1),
        (f"-D streamkit.max.record=1K {IO} -mapper cat", "/in has a record longer than 1 KiB", 1),
        (f"{IO} -mapper cat -numReduceTasks 2000000000", "more than the 10,000", 1),
        (f"-input {'{a,b}' * 40} -output out -mapper cat", "more than 10,000 patterns", 5),
    ],
)
def test_limits_hold_under_a_memory_cap(arguments, message, code):
    write({"in": "a" * 2000})
    assert_refused(arguments, message, code, **limited(resource.RLIMIT_DATA, 900 << 20))


@pytest.mark.parametrize(
    "place", ["-D streamkit.memory=1M -D streamkit.scratch=small -input in -output out", "-input in -output small/out"]
)
def test_a_full_disk(place):
    write({"in": "key\tvalue\n" * 500_000, "small/.keep": ""})
    mount = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=1m none small && "$@"; ls -A small . >&2', "sh"]
    if sys.platform != "linux" or subprocess.run([*mount, "true"], capture_output=True).stderr.startswith(
        (b"unshare", b"mount")
    ):
        pytest.skip("a small file system needs user namespaces")
    log = subprocess.run(
        [*mount, "streamkit", "streaming", *place.split(), "-mapper", "cat"], capture_output=True
    ).stderr
    assert f"No space left on device: {os.getcwd()}/small/".encode() in log
    assert b"Traceback" not in log
    assert log.endswith(b".:\nin\nsmall\n\nsmall:\n")


def test_a_truncated_input():
    write({"in/a.gz": gzip.compress(os.urandom(9000))[:-100]})
    assert_refused(f"{IO} -mapper cat", "a.gz is not valid gzip: it ends too early")


def test_an_unreadable_input():
    write({"in/a": ""})
    os.symlink("gone", "in/b")
    assert_refused(f"{IO} -mapper cat", "in/b cannot be read: No such file", code=5)


def test_an_input_that_shrinks():
    write({"in": "a\n" * 5_000_000, "m.sh": f": > {os.getcwd()}/in; cat"})
    assert_refused(f"-files m.sh {IO} -mapper m.sh", "shrank while the job ran")


def test_too_few_file_descriptors():
    write({"in": ""})
    assert_refused(f"{IO} -mapper cat", "ulimit -n", **limited(resource.RLIMIT_NOFILE, 16))


def test_many_files_and_reducers_need_few_descriptors():
    write({f"in/{n}": f"{n}\t1\n" for n in range(600)})
    options = "-D streamkit.workers=64 -D streamkit.memory=16M"
    streaming(f"{options} {IO} -mapper cat -reducer cat -numReduceTasks 1000", **limited(resource.RLIMIT_NOFILE, 256))
    assert (len(parts()), len(b"".join(parts()).splitlines())) == (1000, 600)


def test_of_a_flood_on_stderr_the_start_and_the_end_are_kept():
    write({"in": "", "m.sh": "(echo first; yes flood | head -c 200000000; echo last) >&2"})
    log = streaming(f"-files m.sh {IO} -mapper m.sh", **limited(resource.RLIMIT_NOFILE, 256)).stderr
    [kept] = Path(os.environ["XDG_CACHE_HOME"]).rglob("*.stderr")
    text = kept.read_text()
    assert str(kept.parent) in log
    assert (text[:6], text[-5:], "bytes left out" in text, len(text) < 1_100_000) == ("first\n", "last\n", True, True)


def tar_of(*members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, kind, target in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            archive.addfile(member)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", ["dots", "absolute", "through a link", "hard link", "zip"])
def test_an_archive_cannot_write_outside_its_folder(kind):
    here = os.getcwd()
    members = {
        "dots": [("../" * 20 + f"{here}/escaped", tarfile.REGTYPE, "")],
        "absolute": [(f"{here}/escaped", tarfile.REGTYPE, "")],
        "through a link": [("link", tarfile.SYMTYPE, here), ("link/escaped", tarfile.REGTYPE, "")],
        "hard link": [("link", tarfile.LNKTYPE, f"{here}/in")],
    }
    write({"in": "", "a.tar": tar_of(*members.get(kind, []))})
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("../escaped", "")
    assert_refused(f"-archives a.{'zip' if kind == 'zip' else 'tar'} {IO} -mapper cat", "outside its folder")
