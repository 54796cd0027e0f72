"""The properties that the runner reads, each with its type and its default."""

import os
from typing import Any, Generic, NamedTuple, Self, TypeVar, overload

from streamkit.hadoop import classes
from streamkit.hadoop.configuration import Configuration, java_trim
from streamkit.units import MIB

T = TypeVar("T", bool, int, str, bytes)

_INPUT = "mapreduce.input.fileinputformat."
_COMPRESS = "mapreduce.output.fileoutputformat.compress"


class Property(str, Generic[T]):
    """On the class, `Conf.reducers` is a property's name. On an instance, `conf.reducers` is its value.

    The default gives the type. A `str` is trimmed, as Hadoop trims a class name, and `bytes` are taken as written.
    """

    default: T

    def __new__(cls, name: str, default: T) -> Self:
        self = super().__new__(cls, name)
        self.default = default
        return self

    @property
    def default_text(self) -> str:
        return os.fsdecode(self.default) if isinstance(self.default, str | bytes) else str(self.default).lower()

    @overload
    def __get__(self, conf: None, owner: type) -> str: ...
    @overload
    def __get__(self, conf: Configuration, owner: type) -> T: ...
    def __get__(self, conf: Configuration | None, owner: type) -> object:
        if conf is None:
            return str(self)
        if isinstance(self.default, bool):
            return conf.get_bool(self, self.default)
        if isinstance(self.default, int):
            return conf.get_int(self, self.default)
        value = conf.get(self, self.default_text)
        return os.fsencode(value) if isinstance(self.default, bytes) else java_trim(value)


class Stream(NamedTuple):
    """How records are written to a script's stdin, or read from its stdout."""

    is_set: bool  # whether the job names the stream's format
    is_key_only: bool
    separator: bytes
    key_fields: int


class Conf(Configuration):
    name = Property("mapreduce.job.name", "")
    framework = Property("mapreduce.framework.name", "")
    file_system = Property("fs.defaultFS", "local")
    working_folder = Property("mapreduce.job.working.dir", "")
    reducers = Property("mapreduce.job.reduces", 1)

    # Listing and splitting the input.
    more_inputs = Property(_INPUT + "inputdir", "")
    recursive = Property(_INPUT + "input.dir.recursive", False)
    ignores_subfolders = Property(_INPUT + "input.dir.nonrecursive.ignore.subdirs", False)
    maps = Property("mapreduce.job.maps", 1)
    smallest_split = Property(_INPUT + "split.minsize", 0)
    largest_combined_split = Property(_INPUT + "split.maxsize", 0)
    block_size = Property("fs.local.block.size", 32 * MIB)
    lines_per_map = Property("mapreduce.input.lineinputformat.linespermap", 1)

    # Reading records.
    input_format = Property("mapred.input.format.class", classes.TEXT_INPUT)
    table = Property("streamkit.table", "")  # a step's `tables.base.Settings`, as JSON
    record_reader = Property("stream.recordreader.class", "")
    record_delimiter = Property("textinputformat.record.delimiter", b"")
    longest_line = Property("mapreduce.input.linerecordreader.line.maxlength", 2**31 - 1)
    key_value_separator = Property("mapreduce.input.keyvaluelinerecordreader.key.value.separator", b"\t")
    xml_begin = Property("stream.recordreader.begin", b"")
    xml_end = Property("stream.recordreader.end", b"")
    xml_slow_match = Property("stream.recordreader.slowmatch", False)
    avro_needs_suffix = Property("avro.mapred.ignore.inputs.without.extension", True)

    # Scripts.
    variables = Property("stream.addenvironment", b"")
    longest_variable = Property("stream.jobconf.truncate.limit", -1)
    exit_code_counts = Property("stream.non.zero.exit.is.failure", True)
    least_records_to_skip = Property("stream.minRecWrittenToEnableSkip_", 1)
    reporter_prefix = Property("stream.stderr.reporter.prefix", b"reporter:")
    most_counters = Property("mapreduce.job.counters.max", 120)
    most_counter_groups = Property("mapreduce.job.counters.groups.max", 50)

    # The shuffle.
    partitioner = Property("mapred.partitioner.class", classes.HASH_PARTITIONER)
    partition_options = Property("mapreduce.partition.keypartitioner.options", "")
    partition_fields = Property("num.key.fields.for.partition", 0)
    cut_points = Property("mapreduce.totalorderpartitioner.path", classes.CUT_POINTS)
    comparator = Property("mapreduce.job.output.key.comparator.class", "")
    group_comparator = Property("mapreduce.job.output.group.comparator.class", "")
    sort_options = Property("mapreduce.partition.keycomparator.options", "")
    key_separator = Property("mapreduce.map.output.key.field.separator", b"\t")

    # Built-in tasks.
    regex = Property("mapreduce.mapper.regex", b"")
    regex_group = Property("mapreduce.mapper.regexmapper..group", 0)
    selection_separator = Property("mapreduce.fieldsel.data.field.separator", b"\t")
    map_selection = Property("mapreduce.fieldsel.map.output.key.value.fields.spec", b"0-:")
    reduce_selection = Property("mapreduce.fieldsel.reduce.output.key.value.fields.spec", b"0-:")
    most_unique_values = Property("aggregate.max.num.unique.values", 0)

    # Writing the output.
    output_format = Property("mapred.output.format.class", classes.TEXT_OUTPUT)
    output_separator = Property("mapreduce.output.textoutputformat.separator", b"\t")
    compresses = Property(_COMPRESS, False)
    codec = Property(_COMPRESS + ".codec", classes.HADOOP + "io.compress.DefaultCodec")
    compression_type = Property(_COMPRESS + ".type", "RECORD")
    zlib_level = Property("zlib.compress.level", "")
    sequence_block_size = Property("io.seqfile.compress.blocksize", 1_000_000)
    avro_codec = Property("avro.output.codec", "")
    avro_deflate_level = Property("avro.mapred.deflate.level", -1)
    marks_success = Property("mapreduce.fileoutputcommitter.marksuccessfuljobs", True)

    # The runner's own settings. They are properties, so that the same command line still runs on Hadoop.
    memory = Property("streamkit.memory", "")
    workers = Property("streamkit.workers", 0)
    scratch = Property("streamkit.scratch", "")
    logs = Property("streamkit.logs", "")
    max_record = Property("streamkit.max.record", "256M")
    overwrite = Property("streamkit.overwrite", False)
    warm = Property("streamkit.warm", "true")
    bisect = Property("streamkit.bisect", True)
    skip_bad = Property("streamkit.skip.bad", 0)
    report = Property("streamkit.report", "")
    trace = Property("streamkit.trace", False)
    trace_key = Property("streamkit.trace.key", b"")
    keep_phases = Property("streamkit.keep.phases", "")
    debug = Property("streamkit.debug", False)
    per_key = Property("streamkit.per.key", False)
    group = Property("streamkit.group", "")
    part_stem = Property("streamkit.private.part.stem", "part")  # The examples jar's parts are named part-r-00000.

    def stream(self, phase: str, direction: str) -> Stream:
        """Describe a script's stream. The phase is `map` or `reduce`, and the direction is `input` or `output`."""
        name = f"stream.{phase}.{direction}"
        key_fields = self.get_int(f"stream.num.{phase}.output.key.fields", 1) if direction == "output" else 1
        separator = os.fsencode(self.get(f"{name}.field.separator", "\t"))
        return Stream(name in self, self.get(name).lower() == "keyonlytext", separator, min(max(key_fields, 1), 2**31))

    def declared_class(self, stage: str, role: str) -> str:
        """Return the class of the output's `key` or `value`, for the stage `map` or `job`, if one is set."""
        return java_trim(self.get(f"mapreduce.{stage}.output.{role}.class"))

    @property
    def mapper_reads_keys(self) -> bool:
        return not self.get_bool("stream.map.input.ignoreKey", self.input_format == classes.TEXT_INPUT)

    @property
    def is_local_mode(self) -> bool:
        return self.framework == "local"

    @property
    def reads_lines(self) -> bool:
        """Whether each line of the input is a record."""
        name = self.input_format
        is_text = name in (classes.TEXT_INPUT, classes.KEY_VALUE_INPUT) or name.startswith(classes.LIB)
        return is_text and not self.record_delimiter


PROPERTIES: list[Property[Any]] = [each for each in vars(Conf).values() if isinstance(each, Property)]
