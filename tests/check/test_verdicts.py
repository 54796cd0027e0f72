"""What `check` must not pass, what it must not blame, and how it says so."""

import json
import os
import subprocess
import sys

import pytest

import streamkit as api
from streamkit.check.job import check_command_line, check_folder
from streamkit.job.folder import load_job
from streamkit.job.model import Options
from tests.support import streamkit, write, write_job

SALES = "tea\t3\nfig\t5\ntea\t4\noat\t9\nfig\t1\nrye\t2\n"
FORGETS = """awk 'NR > 1 && $1 != key { print key "\\t" sum; sum = 0 } { key = $1; sum += $2 }'"""
SUM = FORGETS[:-1] + """ END { if (NR) print key "\\t" sum }'"""
MEAN = (
    """awk '$1 != key && n { print key "\\t" sum / n; sum = n = 0 } { key = $1; sum += $2; n++ }"""
    """ END { if (n) print key "\\t" sum / n }'"""
)


def check(*liberties, text=SALES):
    write({"in": text})
    return check_folder(load_job("job"), ["in"], Options(), liberties, seed=0)


def faults(report):
    return [finding.fault for finding in report.findings]


def test_splits_and_reducers_are_varied_together():
    write({"in": "a\n" * 10, "sum.awk": "{ sum += $1 } END { print sum }"})
    arguments = ["-files", "sum.awk", "-input", "in", "-mapper", "wc -l", "-reducer", "awk -f sum.awk"]
    [finding] = check_command_line(arguments, ["splits", "reducers"], seed=0).findings
    assert (finding.liberty, finding.one.label) == ("reducers", "several splits, 1 reducer")


@pytest.mark.parametrize(
    "rest",
    [
        "",
        "| sort -k2,2nr | sed -n 1,2p",
        "| sort -k2,2nr | sed -n 2p",
        "| sed -n 1p",
        "| awk '$2 > 6'",
        "| awk '{ all += $2 } END { print all + 0 }'",
        "| awk '{ of[$1] = $2; all += $2 } END { for (key in of) if (of[key] > all / NR) print key }'",
        "| awk 'NR > 1 { print $1, $2 - before } { before = $2 }'",
        "| wc -l",
    ],
)
def test_a_forgotten_last_key_is_told_from_a_top_list_a_filter_and_a_total(rest):
    write_job("reducers = 1", reducer=f"{SUM} {rest}")
    assert check("last_key").sound


@pytest.mark.parametrize("rest", ["", "| awk '$2 > 6'", "| awk '{ all += $2 } END { print all + 0 }'"])
def test_a_forgotten_last_key_is_found_with_one_reducer(rest):
    write_job("reducers = 1", reducer=f"{FORGETS} {rest}")
    assert faults(check("last_key", "reducers")) == ["last-key"]


def test_a_forgotten_only_key_is_a_finding():
    write_job("", reducer=FORGETS)
    assert faults(check("last_key", "reducers", text="a\t1\na\t2\n")) == ["last-key"]


def test_a_mean_as_combiner_is_found_on_two_values():
    write_job("", combiner=MEAN, reducer=MEAN)
    assert faults(check("combiner", text="a\t1\na\t5\n")) == ["combiner-result"]


def test_the_sample_grows_until_a_later_step_has_enough():
    toml = '[[step]]\nmapper = "rare.awk"\n[[step]]\nname = "mean"\nreducer = "mean.sh"'
    write({"job/job.toml": toml, "job/rare.awk": '$1 % 40 == 0 { print $1 % 7 "\\t" $1 }', "job/mean.sh": MEAN})
    report = check("values", text="".join(f"{n}\n" for n in range(20_000)))
    assert report.sound, str(report)
    assert report.tried[0].lines == 1500
    assert 200 <= report.tried[1].lines < 500


def test_the_sample_grows_until_a_rare_line_is_in_it():
    write({"in": "".join(f"{n}\n" for n in range(10_000))})
    report = check_command_line(["-input", "in", "-mapper", "sed -n /^7777$/p"], ["splits"], seed=0)
    assert (report.sound, report.tried[0].lines) == (True, 10_000)


@pytest.mark.parametrize(
    ("scripts", "text", "why"),
    [
        ({"mapper": "sed d", "reducer": SUM}, SALES, "its mapper printed nothing"),
        ({"reducer": "sed d"}, SALES, "its reducer printed nothing"),
        ({"combiner": MEAN, "reducer": MEAN}, "a\t1\nb\t2\n", "too little data"),
    ],
)
def test_a_step_that_could_show_nothing_is_not_checked(scripts, text, why):
    write_job("", **scripts)
    report = check("values", "combiner", text=text)
    assert (report.sound, report.findings, report.as_json()["unchecked"]) == (False, [], ["job"])
    printed = streamkit("check", "job", "in", "--only", "values", code=3).stdout.decode()
    assert why in printed
    assert "No difference" not in printed


def test_tabs_at_the_ends_of_the_output_are_no_finding():
    write_job("", reducer="uniq -c")
    report = check("pipe", text="a\nb\na\n")
    assert (report.sound, report.tried[0].liberties) == (True, ["pipe"])


def test_the_order_in_a_pipe_is_one_finding_with_the_order_of_values():
    write_job("", reducer="awk '$1 != key { print } { key = $1 }'")
    [finding] = check("values", "pipe").findings
    assert "`sort` orders whole lines" in finding.cause
    assert faults(check("pipe")) == ["pipe-order"]


def test_again_is_short_and_keeps_the_options():
    reducer = "import os\ndef reducer(groups):\n    return ((key, os.environ['A'] + next(v)) for key, v in groups)"
    write({"one.py": f"def mapper(lines):\n    return (tuple(line.split()) for line in lines)\n{reducer}", "in": SALES})
    options = "-D", "A=b", "--python", sys.executable
    done = streamkit("check", "one.py", "in", "--only", "values", "--json", *options, code=1)
    [finding] = json.loads(done.stdout)["findings"]
    words = finding["reproduce"].split()
    assert words[:5] + words[6:] == ["streamkit", "check", "--only", "values", "one.py", *options]
    assert subprocess.run(finding["reproduce"], shell=True, capture_output=True).returncode == 1


def test_python_chooses_the_interpreter_and_one_file_gets_no_lines_for_job_toml():
    write(
        {"one.py": "def mapper(lines):\n    return lines", "mine": f'#!/bin/sh\n>>{os.getcwd()}/ran\nexec python3 "$@"'}
    )
    os.chmod("mine", 0o755)
    report = api.check_job("one.py", text=SALES, python="./mine")
    assert (report.sound, report.tried[0].suggestions, os.path.exists("ran")) == (True, [], True)
    assert "is not a program" in streamkit("check", "one.py", "mine", "--python", "nothing", code=2).stderr


def test_the_warnings_of_the_runs_are_listed_once():
    write_job("", mapper="echo reporter:counter:bad >&2; cat")
    report = check("splits")
    assert len(report.warnings) == 1
    assert str(report).count("warning: Hadoop ignores the malformed line") == 1


def test_a_forgotten_last_key_is_not_taken_for_a_header():
    reducer = """awk '$1 != k && NR > 1 { print k "\\t" n; n = 0 } { k = $1; n += $2 }'"""
    write({"job/reducer.sh": reducer, "job/mapper.sh": "cat", "in": "oslo\t1\nrome\t2\noslo\t3\nbaku\t4\nrome\t5\n"})
    assert {finding.fault for finding in api.check_job("job", "in").findings} == {"last-key"}
