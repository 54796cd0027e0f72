"""`output_by` to a store."""

from tests.support import streamkit, write, write_job


def test_folders_replace_folders_but_nothing_else(s3):
    write_job('output_by = "k={1}"')
    write({"in": (lines := "a/b 5%\t1\né\t2\n")})
    old = {"out/k=old/part-00000": b"old\n", "out/_rejects/a.tsv": b"", "out/_streamkit.json": b"{}"}
    s3.write(old | {"mixed/k=a/m=b/notes": "mine"})
    assert "k=a/m=b/notes" in streamkit("run", "job", "in", "-o", f"{s3}/mixed", "--overwrite", code=5).stderr
    streamkit("run", "job", "in", "-o", f"{s3}/out", "--overwrite", "--expect", "in")
    assert s3.read("") == {
        "mixed/k=a/m=b/notes": b"mine",
        "out/_SUCCESS": b"",
        "out/k=a%2Fb 5%25/part-00000": b"a/b 5%\t1\n",
        "out/k=é/part-00000": "é\t2\n".encode(),
    }
    assert streamkit("cat", f"{s3}/out").stdout.decode() == lines
