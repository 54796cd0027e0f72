"""Counters, and the `Counters:` block in which Hadoop prints them."""

JOB = "Job Counters "
FRAMEWORK = "Map-Reduce Framework"
FILE_INPUT = "File Input Format Counters "
FILE_OUTPUT = "File Output Format Counters "

Key = tuple[str, str]  # group and name

MAP_INPUT_RECORDS = FRAMEWORK, "Map input records"
MAP_OUTPUT_RECORDS = FRAMEWORK, "Map output records"
MAP_OUTPUT_BYTES = FRAMEWORK, "Map output bytes"
MATERIALIZED_BYTES = FRAMEWORK, "Map output materialized bytes"
COMBINE_INPUT_RECORDS = FRAMEWORK, "Combine input records"
COMBINE_OUTPUT_RECORDS = FRAMEWORK, "Combine output records"
REDUCE_INPUT_GROUPS = FRAMEWORK, "Reduce input groups"
SHUFFLE_BYTES = FRAMEWORK, "Reduce shuffle bytes"
REDUCE_INPUT_RECORDS = FRAMEWORK, "Reduce input records"
REDUCE_OUTPUT_RECORDS = FRAMEWORK, "Reduce output records"
SPILLED_RECORDS = FRAMEWORK, "Spilled Records"
BYTES_READ = FILE_INPUT, "Bytes Read"
BYTES_WRITTEN = FILE_OUTPUT, "Bytes Written"

MAP_COUNTERS = (MAP_INPUT_RECORDS, MAP_OUTPUT_RECORDS)
SHUFFLE_COUNTERS = (
    *(MAP_OUTPUT_BYTES, MATERIALIZED_BYTES, COMBINE_INPUT_RECORDS, COMBINE_OUTPUT_RECORDS, REDUCE_INPUT_GROUPS),
    *(SHUFFLE_BYTES, REDUCE_INPUT_RECORDS, REDUCE_OUTPUT_RECORDS, SPILLED_RECORDS),
)

_FIRST_GROUPS = ("File System Counters", JOB, FRAMEWORK)
_LAST_GROUPS = (FILE_INPUT, FILE_OUTPUT)
_HADOOP_GROUPS = {*_FIRST_GROUPS, "Shuffle Errors", *_LAST_GROUPS}
_FRAMEWORK_ORDER = {key: place for place, key in enumerate(MAP_COUNTERS + SHUFFLE_COUNTERS)}


def _place(key: Key) -> tuple[int, bytes, int, bytes]:
    """Return a counter's sort key. Hadoop sorts groups by their internal names, some of which are class names."""
    group, name = key
    rank = _FIRST_GROUPS.index(group) if group in _FIRST_GROUPS else len(_FIRST_GROUPS)
    internal = f"org.apache.hadoop.mapreduce.lib.{group}" if group in _LAST_GROUPS else group
    in_framework = _FRAMEWORK_ORDER.get(key, len(_FRAMEWORK_ORDER))
    return rank, internal.encode("utf-16-be"), in_framework, name.encode("utf-16-be")


class Counters:
    def __init__(self) -> None:
        self._values: dict[Key, int] = {}

    def add(self, key: Key, amount: int) -> None:
        """Add to a counter. The sum wraps at 64 bits, as Java's does."""
        self._values[key] = (self[key] + amount + 2**63) % 2**64 - 2**63

    def add_all(self, other: "Counters") -> None:
        for key, amount in list(other._values.items()):
            self.add(key, amount)

    def __repr__(self) -> str:
        return repr(dict(self.items()))

    def __getitem__(self, key: Key) -> int:
        return self._values.get(key, 0)

    def __contains__(self, key: Key) -> bool:
        return key in self._values

    def items(self) -> list[tuple[Key, int]]:
        """Return the counters in the order in which Hadoop prints them."""
        return sorted(self._values.items(), key=lambda item: _place(item[0]))

    @property
    def records_written(self) -> int:
        return self[REDUCE_OUTPUT_RECORDS if REDUCE_OUTPUT_RECORDS in self else MAP_OUTPUT_RECORDS]

    def of_scripts(self) -> dict[Key, int]:
        return {key: value for key, value in self.items() if key[0] not in _HADOOP_GROUPS}

    def script_keys(self) -> list[Key]:
        return [key for key in list(self._values) if key[0] not in _HADOOP_GROUPS]

    def drop_those_of_scripts(self) -> None:
        for key in self.script_keys():
            del self._values[key]

    def block(self) -> str:
        lines, last_group = [f"Counters: {len(self._values)}"], None
        for (group, name), value in self.items():
            if group != last_group:
                lines.append(f"\t{group}")
                last_group = group
            lines.append(f"\t\t{name}={value}")
        return "\n".join(lines)
