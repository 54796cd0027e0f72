"""What streamkit asks of the store, as a proxy sees it."""

from pathlib import Path

from tests.support import streaming, streamkit

LARGE = b"".join(b"%0999d\n" % n for n in range(40_000))


def test_splits_are_ranged_reads_that_fetch_little_twice(s3, proxy):
    s3.write({"large": LARGE})
    streaming(f"-D mapreduce.job.maps=4 -input {s3}/large -output out -mapper cat -numReduceTasks 0")
    assert sorted(b"".join(path.read_bytes() for path in Path("out").iterdir()).split()) == LARGE.split()
    sizes = [len(span) for span in proxy.ranges_of("large")]
    assert max(sizes) < len(LARGE) / 3
    assert len(LARGE) <= sum(sizes) < 1.25 * len(LARGE)


def test_check_fetches_only_a_sample(s3, proxy):
    s3.write({"large": LARGE})
    streamkit("check", "-input", f"{s3}/large", "-mapper", "cat", "--only", "rerun")
    assert 0 < sum(map(len, proxy.ranges_of("large"))) < len(LARGE) / 2


def test_a_glob_lists_only_the_prefix_that_it_needs(s3, proxy):
    names = ["logs/2025/01/a.txt", "logs/2026/01/a.txt", "logs/2026/02/b.txt", "logs/2026/02/c.csv", "other/a.txt"]
    s3.write({name: f"{name}\n" for name in names})
    assert streamkit("cat", f"{s3}/logs/2026/*/{{a,b}}.t?t").stdout.decode().split() == names[1:3]
    listed = [request.query["prefix"][0] for request in proxy.requests if "list-type" in request.query]
    assert listed
    assert all(prefix.startswith(f"{s3.prefix}/logs/2026/") for prefix in listed), listed


def test_more_objects_than_one_page_lists(s3, proxy):
    s3.write({f"in/{n:04}": f"{n:04}\n" for n in range(1050)})
    assert streamkit("cat", f"{s3}/in/*").stdout == b"".join(b"%04d\n" % n for n in range(1050))
    assert any("continuation-token" in request.query for request in proxy.requests)
    combined = "-inputformat org.apache.hadoop.mapred.lib.CombineTextInputFormat"
    streaming(f"-input {s3}/in -output out {combined} -mapper 'wc -l'")
    assert Path("out/part-00000").read_text().split() == ["1050"]


def test_the_mark_of_success_is_written_last(s3, proxy):
    s3.write({"in": "a b c d\n"})
    present = []
    proxy.before = lambda request: (
        request.method == "PUT" and request.path.endswith("/out/_SUCCESS") and present.append(sorted(s3.read("out")))
    )
    streamkit("run", "wordcount", f"{s3}/in", "-o", f"{s3}/out", "-r", 3)
    assert present == [["part-00000", "part-00001", "part-00002"]]
