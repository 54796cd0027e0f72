"""`hadoop fs` on a store: whole trees, and a replacement that fails."""

import subprocess

from tests.support import streamkit, write


def test_a_removed_tree_is_gone(s3):
    write({"tree/a": "a", "tree/inner/b": "b"})
    script = f"hadoop fs -mkdir -p {s3}; hadoop fs -put tree {s3}; hadoop fs -rm -r {s3}/tree"
    streamkit("env", "sh", "-ec", script, cold=True)
    streamkit("env", "hadoop", "fs", "-test", "-e", f"{s3}/tree", code=1, cold=True)
    assert s3.read("") == {}


def test_a_stopped_put_keeps_the_old_object(s3):
    s3.write({"kept": "old"})
    command = ["streamkit", "env", "hadoop", "fs", "-put", "-f", "-", f"{s3}/kept"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as put:
        put.stdin.write(bytes(2**20))  # This is more than a pipe holds, so the upload has begun when it returns.
        put.stdin.flush()
        put.terminate()
        assert put.wait() == 143
    assert s3.read("") == {"kept": b"old"}
    assert s3.open_uploads() == []
