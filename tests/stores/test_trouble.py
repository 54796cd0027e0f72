"""A store that refuses, changes, stumbles or goes away."""

import os
import re
import signal
import subprocess
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import capture, streaming, streamkit, write, write_job

# This is large enough to be read in several ranges, and to be uploaded in several parts.
LARGE = b"".join(b"%0999d\n" % n for n in range(24_000))
UNREACHABLE = ["gs://bucket", "abfs://box@account.dfs.core.windows.net", "s3://bucket", "webhdfs://127.0.0.1"]
OLD = {"out/_SUCCESS": b"", "out/part-00000": b"old\n", "out/part-00001": b"older\n"}


def the_one_error(*arguments):
    """Run a command that must fail, and return its message, which must be one line."""
    done = capture(["streamkit", *map(str, arguments)], input=b"", timeout=100)
    assert done.returncode > 0
    (message,) = done.stderr.decode().splitlines()
    return message


def commands_on(url):
    """Return commands that read or write there. The mapper leaves the file `ran`."""
    write({"in": "a\n"})
    write_job("", mapper=f"touch {Path.cwd()}/ran; cat")
    return [
        ["cat", f"{url}/in"],
        ["run", "job", f"{url}/in*"],
        ["run", "job", "in", "-o", f"{url}/out"],
        ["streaming", "-input", f"{url}/in", "-output", "out", "-mapper", "cat"],
    ]


def test_a_missing_bucket_is_one_sentence_before_any_work(s3, server):
    for command in commands_on("s3://absent"):
        message = the_one_error(*command)
        assert "bucket" in message
        assert "absent" in message
    assert not Path("ran").exists()
    assert b"absent" not in server.request("GET", "")


@pytest.mark.parametrize("variable", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"])
def test_a_refused_key_is_one_sentence_before_any_work(s3, monkeypatch, variable):
    s3.write({"in": "a\n"})
    monkeypatch.setenv(variable, "mistyped")
    for command in commands_on(s3):
        message = the_one_error(*command)
        assert "refused" in message
        assert "mistyped" not in message
    assert not Path("ran").exists()


def test_a_missing_object_is_named(s3):
    assert f"{s3}/absent" in the_one_error("run", "wordcount", f"{s3}/absent")


@pytest.mark.parametrize("new", [LARGE.replace(b"0", b"x"), LARGE[:5000]], ids=["same size", "shorter"])
def test_an_object_that_changes_during_the_run_is_an_error(s3, proxy, new):
    s3.write({"in": LARGE})
    once = threading.Lock()

    def change(request):
        if request.range and request.range.start > len(LARGE) / 2 and once.acquire(blocking=False):
            s3.write({"in": new})

    proxy.before = change
    job = f"-D mapreduce.job.maps=2 -input {s3}/in -output {s3}/out -mapper 'wc -l'"
    assert "changed" in streaming(job, code=1).stderr
    assert list(s3.read("")) == ["in"]


@pytest.mark.parametrize("allowance", [0, 2000], ids=["before the answer", "within the answer"])
def test_a_passing_network_error_is_retried(s3, proxy, allowance):
    s3.write({"in/a": LARGE})
    spoiled = set()

    def cut_the_first_of_each_kind(request):
        kind = (request.method, bool(request.range), "partNumber" in request.query)
        if kind not in spoiled:
            spoiled.add(kind)
            request.allowance = allowance

    proxy.before = cut_the_first_of_each_kind
    streaming(f"-D mapreduce.job.maps=1 -input {s3}/in -output {s3}/out -mapper cat -numReduceTasks 0")
    assert s3.read("out") == {"_SUCCESS": b"", "part-00000": LARGE.replace(b"\n", b"\t\n")}
    assert ("GET", True, False) in spoiled
    assert s3.open_uploads() == []


def overwriting_command(s3):
    """Lay out an old result, and return a command that replaces it with two large parts."""
    s3.write(OLD)
    write({"in/a": LARGE, "in/b": LARGE})
    write_job("split = false\nreducers = 0", mapper="cat")
    return ["run", "job", "in", "-o", f"{s3}/out", "--overwrite"]


def is_a_later_piece(request):
    return request.query.get("partNumber") == ["2"]


def test_a_failed_job_leaves_the_old_result_and_nothing_else(s3):
    command = overwriting_command(s3)
    write({"job/mapper.sh": 'cat; test "${mapreduce_map_input_file##*/}" = a'})
    streamkit(*command, "--no-bisect", code=1)
    assert (s3.read(""), s3.open_uploads()) == (OLD, [])


@pytest.mark.parametrize("has_old_result", [True, False])
def test_sigterm_during_the_upload_leaves_nothing_new(s3, proxy, has_old_result):
    command = overwriting_command(s3)
    if not has_old_result:
        command[4] = f"{s3}/new"
    once, uploads = threading.Lock(), []

    def terminate(request):
        if is_a_later_piece(request) and once.acquire(blocking=False):
            uploads.extend(s3.open_uploads())
            process.terminate()

    proxy.before = terminate
    with subprocess.Popen(["streamkit", *command], stderr=subprocess.PIPE) as process:
        message = process.communicate(timeout=100)[1].decode()
    assert process.returncode in (-signal.SIGTERM, 128 + signal.SIGTERM), message
    assert uploads
    assert (s3.read(""), s3.open_uploads()) == (OLD, [])


def test_sigterm_after_the_old_result_is_touched_lets_the_new_one_take_its_place(s3, proxy):
    s3.write(OLD | {"in": "a\n"})
    once = threading.Lock()
    proxy.before = lambda request: request.method == "DELETE" and once.acquire(blocking=False) and process.terminate()
    command = ["streamkit", "run", "wordcount", f"{s3}/in", "-o", f"{s3}/out", "-r", "1", "--overwrite"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        process.communicate(timeout=100)
    assert once.locked()
    assert s3.read("") == {"in": b"a\n", "out/_SUCCESS": b"", "out/part-00000": b"a\t1\n"}


def test_an_upload_that_is_refused_half_way_leaves_nothing_new(s3, proxy):
    command = overwriting_command(s3)
    proxy.before = lambda request: setattr(request, "is_refused", is_a_later_piece(request))
    assert "refused" in streamkit(*command, code=5).stderr
    assert (s3.read(""), s3.open_uploads()) == (OLD, [])


def test_an_upload_starts_again_when_the_library_gives_up(s3, proxy):
    write({"in": LARGE})
    cuts = [0] * 6  # The library tries three times to send a piece, and would try three times to close the upload.

    def cut(request):
        if cuts and (is_a_later_piece(request) or len(cuts) < 6):
            request.allowance = cuts.pop()

    proxy.before = cut
    streaming(f"-D mapreduce.job.maps=1 -input in -output {s3}/out -mapper cat -numReduceTasks 0")
    assert s3.read("out") == {"_SUCCESS": b"", "part-00000": LARGE.replace(b"\n", b"\t\n")}
    assert (cuts, s3.open_uploads()) == ([], [])


def test_words_in_a_path_are_not_taken_for_the_cause_of_an_error(s3, proxy):
    s3.write({"Authentication/log": "a\n"})
    cuts = [0, 0, 0]
    proxy.before = lambda request: cuts and setattr(request, "allowance", cuts.pop())
    assert streamkit("cat", f"{s3}/Authentication/log").stdout == b"a\n"


def test_a_key_that_may_use_only_one_folder_of_the_bucket(s3, proxy):
    s3.write({"in": "a\n"})

    def refuse_the_rest(request):
        key = request.query.get("prefix", [request.path.removeprefix("data/")])[0]
        # A POST that removes several objects names them in its body.
        request.is_refused = request.method != "POST" and not key.startswith(f"{s3.prefix}/")

    proxy.before = refuse_the_rest
    for options in ([], ["--overwrite"]):
        streamkit("run", "wordcount", f"{s3}/in", "-o", f"{s3}/out", "-r", 1, *options)
    assert s3.read("") == {"in": b"a\n", "out/_SUCCESS": b"", "out/part-00000": b"a\t1\n"}


# This is the last test that writes, since a server that has started again holds writes back for a while.
def test_a_server_that_is_stopped_in_the_middle_of_a_job(s3, server, proxy):
    s3.write(OLD | {"in": LARGE})
    write_job("split = true", mapper="wc -l")
    proxy.before = lambda request: request.range and request.range.start > len(LARGE) / 2 and server.stop()
    try:
        done = streamkit("run", "job", f"{s3}/in", "-o", f"{s3}/out", "--overwrite", code=1)
    finally:
        server.stop()
        server.start()
    assert str(s3) in done.stderr
    assert (s3.read(""), s3.open_uploads()) == (OLD | {"in": LARGE}, [])


@pytest.fixture(scope="module", autouse=True)
def unreachable(tmp_path_factory):
    """Start a command for each store that has no server here. They use up their tries while the other tests run."""
    options = {"stderr": subprocess.PIPE, "env": os.environ | {"HOME": str(tmp_path_factory.mktemp("home"))}}
    with ExitStack() as cleanup:
        processes = {}
        for top in UNREACHABLE:
            processes[top] = cleanup.enter_context(subprocess.Popen(["streamkit", "cat", f"{top}/in"], **options))
            cleanup.callback(processes[top].kill)
        yield processes


@pytest.mark.parametrize("top", UNREACHABLE)
def test_a_store_that_cannot_be_reached_is_one_sentence(unreachable, top):
    message = unreachable[top].communicate(timeout=100)[1].decode()
    assert unreachable[top].returncode > 0
    *before, last = message.splitlines()
    assert last.startswith(f"streamkit: {top}")
    assert all(re.search(r"\baz\b", line) for line in before)  # Azure's library looks for its command `az`.
