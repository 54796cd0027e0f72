"""What a run shows: counters, the summary, live progress and the HTML page."""

import json
import os
import pty
import subprocess
import time
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path

from tests.support import COUNT_LINES, streaming, streamkit, wait_until, write, write_job

IO = "-input in -output out"


def test_the_counters_block_has_hadoops_layout():
    write({"in": "a\t1\n", "m.sh": "echo reporter:counter:zoo,b,1 >&2; echo reporter:counter:Zoo,a,2 >&2; cat"})
    log = streaming(f"-files m.sh {IO} -mapper m.sh -reducer cat").stderr
    block = log[log.index("Counters: ") : log.index("Output directory")].splitlines()
    assert block[0] == f"Counters: {sum(line.startswith(chr(9) * 2) for line in block)}"
    assert [line[1:] for line in block[1:] if line[1] != "\t"] == [
        *("Job Counters ", "Map-Reduce Framework", "Zoo"),
        *("File Input Format Counters ", "File Output Format Counters ", "zoo"),
    ]
    assert {"\t\tMap output bytes=4", "\t\tMap output materialized bytes=12"} <= set(block)


def test_the_summary():
    write_job("", mapper=COUNT_LINES, combiner="uniq", reducer="cat")
    log = streamkit("run", "job", "-", stdin=b"a\t1\n" * 1000).stderr
    assert "1,000 records in, 1 out" in log
    assert "the combiner saved 5.8 KiB of 5.9 KiB shuffled" in log
    assert "rows, n: 1,000" in log
    summary = json.loads(streamkit("run", "job", "-", "-o", "out", "--json", stdin=b"a\n").stdout)
    assert (summary["counters"], summary["output"]) == ({"rows": {"n": 1}}, os.path.abspath("out"))


def test_a_terminal_shows_progress():
    wait = f"until [ -e {os.getcwd()}/seen ]; do sleep 0.02; done"
    write_job("", mapper=f"cat; echo reporter:status:[bold]busy >&2; {wait}")
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    shown = bytearray()

    def has_shown(*texts):
        with suppress(BlockingIOError):
            shown.extend(os.read(screen, 1 << 16))
        return all(text in shown for text in texts)

    command = ["streamkit", "run", "job", "job/mapper.sh", "-o", "out"]
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm", "COLUMNS": "120"}) as runner:
        try:
            wait_until(lambda: has_shown(b"job: 1 map", b"B/s", b"left", b"[bold]busy"))
        finally:
            write({"seen": ""})
            while runner.poll() is None:
                has_shown()  # A terminal that nobody reads fills up, and the runner would wait for it.
                time.sleep(0.02)
    os.close(screen)
    os.close(terminal)
    assert runner.returncode == 0


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.classes, self.texts = set(), [], []
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.classes += [dict(attrs)["class"]] if "title" in dict(attrs) else []

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_the_report_and_skew():
    mapper = "case $mapred_task_id in *_0) echo '<img src=x>' >&2; exit 1;; esac; cat"
    write({"job/mapper.sh": mapper, "in": "<script>\t1\n" * 20_000 + "a\t1\nb\t1\n"})
    assert "Skew: reducer" in streamkit("run", "job", "in", "-o", "out", "-r", "3", "--report", "page.html").stderr
    page = Page("page.html")
    assert sorted(page.classes) == ["failed", "map", "reduce", "reduce", "reduce"]
    assert not {"script", "img", "link"} & page.tags
    assert page.texts[page.texts.index("<script>") + 1] == "20,000"
    assert any("<img src=x>" in text for text in page.texts)


def test_a_failed_job_has_a_report_too():
    write({"in": ""})
    log = streaming(f"-D streamkit.report=page.html {IO} -mapper false", code=1).stderr
    assert "`false` exited with code 1" in log
    assert Page("page.html").classes == ["failed"] * 4
