"""`streamkit env`, and the commands that it puts on PATH."""

import os
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support import JOBS, parts, shell, streamkit, write

EXAMPLES = "hadoop-mapreduce-examples-3.4.2.jar"


@pytest.fixture(autouse=True)
def _own_stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMKIT_HDFS", str(tmp_path / "hdfs"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "it's a $cache"))
    for name in [name for name in os.environ if name.startswith(("HADOOP_", "STREAMKIT_ENV", "STREAMKIT_OUTER_"))]:
        monkeypatch.delenv(name)


def under_env(script, *options, **more):
    return streamkit("env", *options, "bash", "-ec", script, cold=True, **more)


def test_the_command_keeps_its_arguments_exit_code_and_signals():
    write({"plain.sh": 'echo "$STREAMKIT_ENV" "$@"; yes | head -1; exit 7\n'})
    os.chmod("plain.sh", 0o755)
    done = streamkit("env", "./plain.sh", "--local", "-h", "a  b", code=7, cold=True)
    assert (done.stdout, done.stderr) == (b"hdfs --local -h a  b\ny\n", "")
    assert "no-such-program" in streamkit("env", "no-such-program", code=127, cold=True).stderr


def test_eval_is_quoted_and_does_not_stack():
    script = 'eval "$(streamkit env)"; env >once; eval "$(streamkit env)"; env >twice; hadoop version'
    assert b"stand-in (streamkit" in shell(script, env=os.environ | {"HADOOP_HOME": "/a real; one"})
    assert Path("once").read_text() == Path("twice").read_text()


def test_the_usual_globs_find_one_jar_even_after_a_cleaner():
    under_env('rm -r "$HADOOP_HOME/share"')
    script = """cd "$HADOOP_HOME"; find . -name '*streaming*.jar'; ls share/hadoop/mapreduce/*examples*.jar"""
    assert under_env(script).stdout.decode().split() == [
        "./share/hadoop/tools/lib/hadoop-streaming-3.4.2.jar",
        f"share/hadoop/mapreduce/{EXAMPLES}",
    ]


def test_a_cache_that_cannot_go_on_path_is_refused(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("a:b"))
    assert "XDG_CACHE_HOME" in streamkit("env", code=1).stderr


def test_a_running_program_can_activate_it():
    program = (
        "import os, streamkit; streamkit.activate_env(local=True); os.system('hdfs getconf -confKey fs.defaultFS')"
    )
    assert subprocess.check_output([sys.executable, "-c", program]) == b"file:///\n"


def test_the_file_shell_is_light_and_ignores_a_tasks_modules():
    with zipfile.ZipFile("library.zip", "w") as library:
        library.writestr("streamkit/__init__.py", "")
    write(dict.fromkeys(("re.py", "typing.py", "contextlib.py"), "raise SystemExit('shadowed')"))
    script = """
        export PYTHONPATH=library.zip:.
        echo kept | hdfs dfs -put - note
        sed 's/ -EP / -EP -X importtime /' "$HADOOP_HOME/bin/hadoop" >traced
        sh traced dfs -cat note
    """
    done = under_env(script)
    assert done.stdout == b"kept\n"
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "streamkit.fs_shell.main" in imported
    assert not imported & {"click", "numpy", "pyarrow"}


def test_starting_and_formatting_change_nothing():
    write({"hdfs/data": "kept"})
    script = """
        start-dfs.sh; "$HADOOP_HOME"/sbin/start-yarn.sh; mr-jobhistory-daemon.sh start historyserver
        hdfs namenode -format -force; mapred --daemon start historyserver; stop-all.sh
        hdfs --config "$HADOOP_CONF_DIR" dfsadmin -safemode leave
    """
    assert under_env(script).stdout == b"Safe mode is OFF\n"
    assert Path("hdfs/data").read_text() == "kept"


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("hadoop distcp a b", 1, "`hadoop distcp a b` is not emulated"),
        ("hdfs dfsadmin -safemode enter", 1, "-safemode enter` is not emulated"),
        ("hadoop jar streaming/my-examples.jar wordcount a b", 1, "streaming/my-examples.jar is not emulated"),
        (f"yarn jar {EXAMPLES} pi 2 2", 255, "The example pi is not emulated"),
        (f"yarn jar {EXAMPLES} wordcount a", 2, "Usage: wordcount"),
        (f"yarn jar {EXAMPLES} wordcount absent out", 255, "absent"),
        ("hadoop --config absent version", 1, "'absent'"),
        ("env -u STREAMKIT_ENV hadoop version", 1, "only under `streamkit env`"),
    ],
)
def test_all_else_is_refused_by_name(command, code, message):
    assert message in under_env(command, code=code).stderr


def test_every_spelling_runs_a_streaming_job():
    site = "<configuration><property><name>mapreduce.job.reduces</name><value>2</value></property></configuration>"
    write({"in": "b\na\n", "conf/mapred-site.xml": site})
    starts = ["hadoop jar /absent/hadoop-streaming-*.jar", "streamkit streaming streaming.jar"]
    starts += ["mapred --config conf streaming"]
    lines = (f"{start} -input in -output out{number} -mapper cat" for number, start in enumerate(starts))
    under_env("\n".join(lines), "--local")
    assert [parts(f"out{number}") for number in range(3)] == [[b"a\t\nb\t\n"], [b"a\t\nb\t\n"], [b"a\t\n", b"b\t\n"]]


def test_wordcount_has_javas_arguments_and_file_names():
    write({"one": "a b\ta\n", "t,wo": "b a\n"})
    streamkit("jar", EXAMPLES, "wordcount", "-D", "mapreduce.job.reduces=2", "one", "t,wo", "out")
    assert sorted(os.listdir("out")) == ["_SUCCESS", "part-r-00000", "part-r-00001"]
    assert parts() == [b"a\t3\n", b"b\t2\n"]


def test_grep_runs_on_the_stand_in_and_orders_equal_counts_as_java_does():
    write({"hdfs/in": "the quick brown fox jumps over the lazy dog\n"})
    under_env(f"hadoop jar {EXAMPLES} grep /in /out '([a-z]) ?' 1")
    # This is what Hadoop 3.4.2 wrote. A stable sort would put the letters that come twice in the order u, t, r, h.
    expected = "4o 3e 2h 2u 2r 2t 1z 1y 1x 1w 1v 1s 1q 1p 1n 1m 1l 1k 1j 1i 1g 1f 1d 1c 1b 1a"
    assert Path("hdfs/out/part-r-00000").read_text() == "".join(f"{n}\t{letter}\n" for n, letter in expected.split())
    assert not os.listdir(os.environ["TMPDIR"])


def test_grep_never_overwrites_its_input():
    write({"in/part-00000": "kept\n"})
    streamkit("jar", EXAMPLES, "grep", "-Dstreamkit.overwrite=true", "in", "in", "k", code=255)
    assert parts("in") == [b"kept\n"]


SUBMIT = f"streamkit submit {shlex.quote(str(JOBS / 'wordcount'))} in -o out"


@pytest.mark.parametrize("options", ['--hadoop "$HADOOP_HOME"', "--hadoop ./link --temporary-cluster 1"])
def test_submit_refuses_the_stand_in(options):
    script = f'ln -s "$HADOOP_HOME/bin/hadoop" link; {SUBMIT} {options}'
    assert "is a stand-in, not a cluster" in under_env(script, code=1).stderr


def test_submit_finds_the_hadoop_that_env_hides(monkeypatch):
    """The installation here only writes down its variables, and fails."""
    seen = Path("seen").absolute()
    write({"real/bin/hadoop": f"#!/bin/sh\nenv >'{seen}'; exit 1\n", "real/hadoop-streaming.jar": ""})
    monkeypatch.setenv("HADOOP_HOME", os.path.abspath("real"))
    monkeypatch.setenv("PATH", os.pathsep.join([os.path.dirname(sys.executable), os.path.abspath("real/bin"), "/bin"]))
    under_env(f'eval "$(streamkit env)"; export YARN_CONF_DIR="$HADOOP_CONF_DIR"; ! {SUBMIT}')
    variables = seen.read_text()
    assert f"\nHADOOP_HOME={os.path.abspath('real')}\n" in f"\n{variables}"
    assert not [word for word in ("streamkit-hadoop-", "STREAMKIT_ENV", "STREAMKIT_OUTER") if word in variables]
