"""`output_by` on HDFS and YARN."""

import pytest

from tests.support import files_in, streamkit, write, write_job

pytestmark = pytest.mark.xdist_group("yarn")


def test_folders_on_the_cluster_are_those_of_a_run_here(cluster):
    steps = '[[step]]\noutput_by = "k={1}"\n[[step]]\nreducer = "r.sh"\nreducers = 2\noutput_by = "n={2}/k={1}"'
    write_job(steps, r="sort; printf 'all\\t0\\n'")
    write({"in": "a/b 5%\t1\né\t1\n\t2\n12:30,{x}\t2\n", "old/n=1/k=%2F/part-00000": "", "old/_rejects/a.tsv": ""})
    streamkit("run", "job", "in", "-o", "here")
    cluster.run("hadoop", "fs", "-put", "in", "old", "/")
    assert "4 records in, 4 out" in cluster.run("streamkit", "submit", "job", "/in", "-o", "/old", "--overwrite")[1]
    cluster.run("hadoop", "fs", "-get", "/old", "there")
    assert files_in("there") == files_in("here")
