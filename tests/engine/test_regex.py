from streamkit.hadoop.classes import LIB
from tests.support import parts, streaming, write

JOB = f"-input in -output out -mapper {LIB}RegexMapper -reducer NONE"


def test_a_match_may_hold_line_breaks_and_tabs():
    write({"in": "a\r\n\tb;é;ab"})
    streaming(f"-D 'textinputformat.record.delimiter=;' -D 'mapreduce.mapper.regex=a\\s*b|é' {JOB}")
    assert parts() == ["a\r\n\tb\t1\né\t1\nab\t1\n".encode()]


def test_a_group_that_takes_no_part_is_named():
    write({"in": "b\n"})
    log = streaming(f"-D 'mapreduce.mapper.regex=(a)|b' -D mapreduce.mapper.regexmapper..group=1 {JOB}", code=1).stderr
    assert "Group 1 of the regular expression took no part" in log
