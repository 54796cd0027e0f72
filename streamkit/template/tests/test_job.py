from pathlib import Path

import streamkit

JOB = Path(__file__).parent.parent


def test_counts_each_word():
    result = streamkit.run(JOB, text="b a\nB\n")
    assert result.pairs() == [("a", "1"), ("b", "2")]
    assert result.counters["input"]["lines"] == 2


def test_more_reducers_give_the_same_counts():
    one, three = (streamkit.run(JOB, JOB / "sample.txt", reducers=count) for count in (1, 3))
    assert sorted(three.lines()) == one.lines()


def test_a_cluster_would_agree():
    report = streamkit.check_job(JOB, JOB / "sample.txt")
    assert report.sound, str(report)
