"""A `StreamingJob` and its command line say the same."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.streaming import Shipped, StreamingJob

# Hadoop takes a word that starts with a dash for a flag, and strips double quotes from around one.
WORDS = st.text("ab/ ,#%'=*é", min_size=1)
NAMES = st.text("abc #%é", min_size=1)
SHIPPED = st.builds(Shipped, st.builds(str.__add__, st.sampled_from(["", "file:///", "hdfs://nn:8020/"]), NAMES), NAMES)
ENTRIES = st.lists(SHIPPED, max_size=3, unique_by=lambda entry: entry.name)
JOBS = st.builds(
    StreamingJob,
    inputs=st.lists(WORDS, min_size=1, max_size=3),
    output=WORDS,
    **dict.fromkeys(("mapper", "combiner", "reducer", "partitioner"), st.none() | WORDS),
    reducers=st.integers(0, 10_000),
    properties=st.dictionaries(st.text("ab.", min_size=1), WORDS, max_size=4),
    variables=st.lists(WORDS, max_size=3),
    input_format=st.sampled_from([classes.TEXT_INPUT, classes.AVRO_INPUT]),
    output_format=st.sampled_from([classes.TEXT_OUTPUT, classes.SEQUENCE_OUTPUT]),
    lazy_output=st.booleans(),
    **dict.fromkeys(("files", "archives", "libjars", "cached_files", "cached_archives"), ENTRIES),
)


@given(JOBS)
def test_a_job_survives_its_command_line(job):
    assert StreamingJob.from_argv(job.to_argv()) == job


def test_a_changed_job_has_its_own_configuration():
    job = StreamingJob(["in"], "out", properties={"mapred.output.compress": "TRUE"})
    assert (job.conf.compresses, job.conf.reducers, replace(job, reducers=3).conf.reducers) == (True, 1, 3)
    assert Conf.compresses == "mapreduce.output.fileoutputformat.compress"
