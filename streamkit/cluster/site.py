"""The site's configuration, and the properties that keep its defaults from changing a job's data."""

from collections.abc import Mapping

from streamkit.cluster.client import Client
from streamkit.errors import UsageError
from streamkit.hadoop.conf import PROPERTIES, Conf
from streamkit.hadoop.conf_file import Setting, read_files
from streamkit.hadoop.streaming import STREAMS
from streamkit.job.model import Job, Options
from streamkit.job.steps import step_properties

# A job is given these properties with Hadoop's own defaults, which `run` follows. That is called pinning them.
_TYPED_PINS = (
    *(Conf.compresses, Conf.codec, Conf.compression_type, Conf.output_separator, Conf.marks_success),
    *(Conf.recursive, Conf.ignores_subfolders, Conf.key_value_separator, Conf.lines_per_map, Conf.longest_line),
    *(Conf.key_separator, Conf.selection_separator, Conf.exit_code_counts, Conf.reporter_prefix),
)
_PINS = {
    **{str(each): each.default_text for each in PROPERTIES if each in _TYPED_PINS},
    **{f"mapreduce.{task}.failures.maxpercent": "0" for task in ("map", "reduce")},
    "mapreduce.map.skip.maxrecords": "0",
    "mapreduce.reduce.skip.maxgroups": "0",
    "mapreduce.client.output.filter": "FAILED",
    **{f"stream.num.{task}.output.key.fields": "1" for task in ("map", "reduce")},
    **{f"stream.{task}.{end}.field.separator": "\t" for task in ("map", "reduce") for end in ("input", "output")},
}
# These change data by being set at all, and a command line cannot unset a property.
_UNPINNABLE = (
    *("textinputformat.record.delimiter", "mapreduce.input.pathFilter.class", "stream.map.input.ignoreKey"),
    *STREAMS,
    *("mapred.combiner.class", "mapred.partitioner.class", "mapred.reducer.class"),
    *("mapreduce.job.output.key.comparator.class", "mapreduce.job.output.group.comparator.class"),
    "mapreduce.input.fileinputformat.inputdir",
)
# Every property becomes a variable of the script, and Linux refuses one of 128 KiB. A character takes up to 3 bytes.
_LONGEST_VARIABLE = 40_000


def read_site(client: Client) -> dict[str, Setting]:
    files = client.conf_files()
    names = (f"{part}-site.xml" for part in ("core", "mapred", "yarn", "hdfs"))
    return read_files(str(files[name]) for name in names if name in files)


def pins(job: Job, options: Options, only_for: Mapping[str, Setting] | None = None) -> dict[str, str]:
    """Return the pinned properties. A dry run gives the site as `only_for`, to print just those that it needs."""
    own = [value for step in job.steps for value in (step.properties | options.properties).values()]
    needed = {name: value for name, value in _PINS.items() if only_for is None or name in (Conf.compresses, *only_for)}
    return needed | {Conf.longest_variable: str(max([_LONGEST_VARIABLE, *map(len, own)]))}


def refuse_what_cannot_be_pinned(job: Job, options: Options, site: Mapping[str, Setting]) -> None:
    for step in job.steps:
        wanted = step_properties(job, step, options, {})
        for name in (name for name in (*_PINS, *_UNPINNABLE) if name in site):
            value, is_final, file = site[name]
            if name not in wanted or (is_final and wanted[name] != value):
                raise UsageError(
                    f"{file} sets {name} to {value!r}, which would change the data of step {step.name} and cannot be "
                    "undone by a job. Point HADOOP_CONF_DIR at a copy without it, or give the same value with -D."
                )
