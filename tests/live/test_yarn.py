"""`submit` on HDFS and YARN."""

import gzip
import json
import os
import re
import signal
import subprocess
import sys
import zipfile
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from streamkit.cluster.client import Client
from streamkit.cluster.temporary import NoNamespaces, temporary_cluster
from streamkit.storage.hadoop_fs import HadoopFiles
from tests.live.conftest import Cluster
from tests.process.siblings import write_sibling_job
from tests.support import FIXTURES, assert_same_records, parts, shell, streamkit, write, write_job

pytestmark = pytest.mark.xdist_group("yarn")


def hidden_leftovers(cluster):
    return re.findall(rb"/\.\S+", cluster.run("hadoop", "fs", "-ls", "/user/root")[0])


def test_wordcount_on_the_clusters_paths(cluster):
    books = FIXTURES / "wordcount" / "input"
    cluster.run("hadoop", "fs", "-put", books, "books")
    _, log = cluster.run("streamkit", "submit", "wordcount", "books", "-o", "new/counts", "-r", "2")
    assert "tracked at http://" in log
    assert "the combiner saved" in log
    cluster.run("hadoop", "fs", "-get", "new/counts", "submit")
    streamkit("run", "wordcount", books, "-o", "run", "-r", "2")
    assert parts("submit") == parts("run")
    again = "streamkit", "submit", "wordcount", "/user/root/new/counts", "-o", "new/counts"
    assert "already exists" in cluster.run(*again, code=5)[1]
    assert "holds the input" in cluster.run(*again, "--overwrite", code=5)[1]


def test_files_on_hdfs(cluster):
    files = HadoopFiles(partial(cluster.client.call, "hadoop", "fs"), recursive=True)
    files.write("/files/a é/state", b"\xff\n")
    assert (files.read("/files/a é/state"), files.read("/files/none")) == (b"\xff\n", None)
    assert [entry[:3] for entry in files.entries_in("/files/a é")] == [("state", True, 2)]
    assert [file[:2] for file in files.list_inputs(["/fil*"])] == [("/files/a é/state", 2)]
    assert files.list_inputs(["/files"])[0].block_size == 2**27
    files.make_folder("/files/b")
    assert (files.entries_in("/files/b"), files.entries_in("/files/none")) == ([], None)
    cluster.run("hadoop", "fs", "-chmod", "1750", "/files/a é")
    files.copy_permissions("/files/a é", "/files/b")
    assert b"drwxr-x--T" in cluster.run("hadoop", "fs", "-ls", "-d", "/files/b")[0]


def test_an_archive_on_hdfs_with_a_space_and_an_overwrite(cluster):
    write({"job/mapper.sh": "cat - env/a", "a": "packed\n", "up/in": "x\n", "up/out/part-00000": "old\n"})
    shell("tar czf 'up/my env.tgz' a")
    cluster.run("hadoop", "fs", "-put", "up", "/up")
    options = "-o", "hdfs:///up/out/", "--overwrite", "--archive", "hdfs:///up/my env.tgz#env"
    cluster.run("streamkit", "submit", "job", "/up/in", *options)
    assert cluster.run("hadoop", "fs", "-cat", "/up/out/part-*")[0] == b"x\npacked\n"


def test_a_loop_with_the_library_a_sibling_module_and_a_side_file(cluster):
    arguments = "kmeans", FIXTURES / "kmeans" / "input", "-o"
    cluster.run("streamkit", "submit", *arguments, "submit", "--local-paths")
    streamkit("run", *arguments, "run")
    assert_same_records(b"".join(parts("submit")), b"".join(parts("run")))
    assert not hidden_leftovers(cluster)


def test_siblings_lie_beside_the_scripts_and_only_tar_keeps_links(cluster):
    expected = write_sibling_job()
    link = zipfile.ZipInfo("link")
    link.create_system, link.external_attr = 3, 0o120777 << 16
    with zipfile.ZipFile("z.zip", "w") as zipped:
        zipped.writestr(link, "/bin/sh")
    shell("ln -s /bin/sh link; tar czf t.tgz link")
    shell("""echo '[ -L t/link ] && [ ! -L z/link ] && [ "$(cat z/link)" = /bin/sh ]' >> job/all.sh""")
    options = "--local-paths", "--archive", "t.tgz#t", "--archive", "z.zip#z"
    _, log = cluster.run("streamkit", "submit", "job", "in", "-o", "out", *options)
    assert parts() == [expected]
    assert "link is a link to /bin/sh" in log
    assert "as a small text file" in log


def test_a_job_of_one_file_with_a_sibling_module(cluster):
    mapper = "def mapper(lines):\n    print('stray')\n    return ((word, 1) for word in lines)\n"
    write({"word-count.py": f"from sums import reducer\ncombiner = reducer\n{mapper}", "in": "b\na\nb\n"})
    write({"sums.py": "def reducer(groups):\n    return ((key, sum(map(int, ones))) for key, ones in groups)\n"})
    cluster.run("streamkit", "submit", "word-count.py", "in", "-o", "out", "--local-paths")
    assert parts() == [b"a\t1\nb\t2\n"]


def test_a_failure_shows_its_traceback_and_split(cluster):
    """The client's own configuration is local mode here, so the options alone choose the cluster."""
    write({"job/job.toml": 'files = ["data/zero"]', "job/data/zero": "0", "in": "1\n"})
    write({"job/mapper.py": "print(int(input()) / int(open('data/zero').read()))"})
    properties = dict(
        re.findall(
            r"<name>(.*?)</name><value>(.*?)<",
            shell(f"cat {cluster.client.environment['HADOOP_CONF_DIR']}/core-site.xml").decode(),
        )
    )
    needed = ("mapreduce.application.classpath", "yarn.application.classpath", "yarn.log-aggregation-enable")
    _, log = cluster.run(
        *("env", "-u", "HADOOP_CONF_DIR", "streamkit", "submit", "job", "in", "-o", "out", "--local-paths"),
        *("--resource-manager", "127.0.0.1:8032", "--fs", "hdfs://127.0.0.1:8020", "-D", "mapreduce.map.maxattempts=1"),
        *(f"-D{name}={properties[name]}" for name in (*needed, "mapreduce.jobhistory.address")),
        code=1,
    )
    for fact in ("exited with code 1", ".py, line ", "\nZeroDivisionError", "/in\n", "yarn logs"):
        assert fact in log
    assert sorted(os.listdir()) == ["in", "job"]


def test_ctrl_c_kills_the_application(cluster):
    write({"job/mapper.sh": "sleep 600", "in": "a\n"})
    with cluster.start("streamkit", "submit", "job", "in", "-o", "out", "--local-paths") as client:
        application = next(m[0] for line in client.stderr if (m := re.search(r"application_\w+", line.decode())))
        client.send_signal(signal.SIGINT)
        assert client.wait() == -signal.SIGINT
    assert b"Final-State : KILLED" in cluster.run("yarn", "application", "-status", application)[0]
    assert not hidden_leftovers(cluster)


def test_without_log_aggregation_it_says_where_the_logs_are():
    write({"job/mapper.sh": "exit 3", "in": "a\n"})
    try:
        with temporary_cluster(Client.find(None, None), 1, {"yarn.log-aggregation-enable": "false"}) as client:
            command = "streamkit submit job in -o out --local-paths -D mapreduce.map.maxattempts=1"
            assert "under yarn.nodemanager.log-dirs" in Cluster(client).run(*command.split(), code=1)[1]
    except NoNamespaces as refusal:
        pytest.skip(str(refusal))


@pytest.mark.usefixtures("cluster")  # for its skip
def test_a_temporary_cluster_is_private_and_goes_on_ctrl_c():
    command = ["streamkit", "submit", "sessions", FIXTURES / "sessions" / "input", "-o", "out"]
    with subprocess.Popen(
        [*command, "--temporary-cluster", "2", "--keep", "300"], stderr=subprocess.PIPE, text=True
    ) as runner:
        try:
            enter = next(line for line in runner.stderr if "nsenter" in line)
            assert parts() == parts(FIXTURES / "sessions" / "expected")
            inside = shell(enter, input=b"yarn node -list; cat /proc/net/dev").decode()
            assert "Total Nodes:2" in inside
            assert shell(enter, input=b"readlink /proc/self/ns/net") != shell("readlink /proc/self/ns/net")
        finally:
            runner.send_signal(signal.SIGINT)
    assert not os.listdir(os.environ["TMPDIR"])
    assert os.environ["TMPDIR"].encode() not in shell("ps -eww -o args")


def test_tables_and_whole_files_reach_the_mapper_as_they_do_in_run(cluster):
    quoted = 'id,note\r\n007,"two\nlines"\r\n8,tab\there\r\n'
    write({"csv/dt=1/a b[1]%20.csv": quoted, "csv/b.csv.gz": gzip.compress(b"note,id\nzipped,9\n")})
    write({"csv/_rejects/part-00000": "not a table\n", "files/raw.gz": b"\0\xff\r\n\r", "files/empty": ""})
    os.mkdir("parquet")
    pq.write_table(pa.table({"note": ["a\\b", None], "id": [1, 2], "other": [0.5, 1.5]}), "parquet/p.parquet")
    cluster.run("hadoop", "fs", "-put", os.getcwd(), "tables")
    name = 'basename "$mapreduce_map_input_file"'
    for kind, records, maps in (("csv", 3, 2), ("parquet", 2, 1), ("files", 2, 2)):
        columns, mapper = ("", "od -An -tx1") if kind == "files" else ('columns = ["id", "note"]', "cat")
        write_job(f'input_format = "{kind}"\n{columns}', mapper=f"{name}; {mapper}")
        write({"job/tokenize.py": "raise SystemExit('This hides a module of the standard library.')"})
        options = "-o", f"tables/{kind}-out", "--python", sys.executable, "--json"
        summary, _ = cluster.run("streamkit", "submit", "job", f"tables/{kind}", *options)
        assert json.loads(summary)["steps"][0]["counters"]["Map-Reduce Framework"]["Map input records"] == records
        cluster.run("hadoop", "fs", "-get", f"tables/{kind}-out", f"{kind}-submit")
        os.remove("job/tokenize.py")
        streamkit("run", "job", kind, "-o", f"{kind}-run")
        assert parts(f"{kind}-submit") == parts(f"{kind}-run")
        assert len(parts(f"{kind}-run")) == maps
    assert parts("csv-submit")[1] == b"a b[1]%20.csv\n007\ttwo\\nlines\n8\ttab\\there\n"
    assert parts("files-submit") == [b"empty\n", b"raw.gz\n 00 ff 0d 0a 0d\n"]


def test_rejects_of_an_earlier_step_reach_the_result(cluster):
    source = "from streamkit.task import reject\ndef mapper(lines):\n    for line in lines:\n"
    source += "        reject(line, 'odd') if line == 'x' else (yield line)\n"
    toml = '[[step]]\nname = "a"\nmapper = "m.py:mapper"\n[[step]]\nname = "b"\nmapper = "cat"\n'
    write({"job/m.py": source, "job/job.toml": toml, "in": "1\nx\n"})
    _, log = cluster.run("streamkit", "submit", "job", "in", "-o", "out", "--local-paths")
    assert "1 record rejected" in log
    assert b"".join(parts()).split() == [b"1"]
    assert re.fullmatch(rb"hdfs:\S+/in\t\todd\tx\n", shell("cat out/_rejects/a.tsv"))
