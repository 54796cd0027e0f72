"""The task library: write a mapper or a reducer as one generator over the whole stream.

    python3 -m streamkit.task mapper|combiner|reducer FILE.py[:FUNCTION]

runs such a generator in a plain pipe. By default, the function is the one that is named after the role.

This file is all that goes to a cluster's nodes, so it keeps to the standard library and to Python 3.6.
"""

import atexit
import os
import sys
import time
from itertools import chain, groupby, islice, repeat
from numbers import Number
from operator import index, itemgetter

TYPE_CHECKING = False  # Importing typing would add 5 ms to every task.
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Iterable, Iterator, List, Optional, Set, Tuple

    Group = Tuple[Any, Iterator[str]]
    Range = Tuple[int, int, int, int]  # first field, first character, last field, last character; 0 is open

__all__ = ["count", "input_file", "reject", "rows", "run_mapper", "run_reducer", "side_lines", "status"]

ROLES = ("mapper", "combiner", "reducer")

_BLOCK = 1 << 16
_FLUSH_SECONDS = 1.0
_PLAIN = {str, int, float}

_counts: "Dict[Tuple[str, str], int]" = {}
_next_flush = time.monotonic() + _FLUSH_SECONDS
_rejects: "Any" = None  # the file that `reject` writes, once it is open


def run_mapper(mapper: "Callable[[Iterator[str]], Iterable[Any]]") -> None:
    """Call `mapper(lines)` and print what it yields. The lines have no line ends."""
    _run(mapper(chain.from_iterable(_stdin_blocks())), sys.stdout)


def run_reducer(reducer: "Callable[[Iterator[Group]], Iterable[Any]]", key_fields: "Optional[int]" = None) -> None:
    """Call `reducer(groups)` and print what it yields. A combiner is run the same way.

    A group is a key and a lazy, single-pass iterator over the rest of each line. The key is the fields
    that the step partitions by, or the first `key_fields`: a string if that is one field, else a tuple.
    """
    ranges = [(1, 1, key_fields, 0)] if key_fields else _key_ranges()
    _run(reducer(_groups(chain.from_iterable(_stdin_blocks()), ranges)), sys.stdout)


def count(group: str, name: str, amount: int = 1) -> None:
    """Add to a counter. Amounts are summed here and reported about once a second."""
    key = (group, name)
    if key not in _counts and any(bad in f"{group}{name}" for bad in ",\n\r"):
        raise ValueError(f"Hadoop would drop the counter {key!r}: it has a comma or a line break")
    _counts[key] = _counts.get(key, 0) + index(amount)
    if time.monotonic() > _next_flush:
        _flush_counts()


def reject(line: "Any", reason: object) -> None:
    """Count a bad record, and keep it in the output's _rejects folder. In a plain pipe it goes to stderr."""
    global _rejects
    fields = line if isinstance(line, (tuple, list)) else [line]
    record = "\t".join(f.decode("utf-8", "surrogateescape") if isinstance(f, bytes) else str(f) for f in fields)
    record = record.rstrip("\r\n").replace("\n", "\\n").replace("\r", "\\r")
    why = " ".join(str(reason).split())
    count("streamkit", "rejected")
    if "mapreduce_task_output_dir" not in os.environ:
        _Prints.end_line()
        sys.stderr.write(f"rejected ({why}): {record}\n")
        return
    if _rejects is None:
        _rejects = _open_rejects()
    try:
        path = input_file().replace("\t", " ").replace("\n", " ")
    except RuntimeError:
        path = ""
    _rejects.write(f"{path}\t\t{why}\t{record}\n")


def _open_rejects() -> "Any":
    """Open a file on this node, which moves into the task's output when the script ends."""
    import shutil
    import tempfile

    from streamkit.node_files import put_into_output

    folder = tempfile.mkdtemp()
    os.mkdir(os.path.join(folder, "_rejects"))
    # An attempt may run several scripts, such as a mapper and its combiners.
    name = "{}-{}.tsv".format(os.environ.get("mapreduce_task_attempt_id", "task"), os.urandom(6).hex())
    file = open(os.path.join(folder, "_rejects", name), "w", encoding="utf-8", errors="surrogateescape")  # noqa: SIM115

    @atexit.register
    def keep() -> None:
        try:
            file.close()
            put_into_output(folder)
            shutil.rmtree(folder)
        except BaseException as error:  # Python ignores an error at exit, and the task must not succeed without them.
            print(f"The rejected records could not be kept: {error}", file=sys.stderr, flush=True)
            os._exit(1)

    return file


def status(text: str) -> None:
    """Show what the task is doing. It also tells Hadoop that the task is alive."""
    _report("status:" + " ".join(str(text).splitlines()))


def input_file() -> str:
    """Return the path or URI of the file that this mapper reads. In a plain pipe it is empty."""
    if os.environ.get("mapred_input_format_class", "").endswith(".CombineTextInputFormat"):
        raise RuntimeError('A map of input_format = "combine" reads many files, so input_file() cannot name one')
    uri = os.environ.get("mapreduce_map_input_file", "")
    return os.fsencode(uri[len("file:") :] if uri.startswith("file:") else uri).decode("utf-8", "surrogateescape")


def rows(lines: "Iterable[str]") -> "Iterator[List[str]]":
    """Yield each line's values, for a step that names a table's `columns`. Their escapes are undone."""
    for line in lines:
        values = line.split("\t")
        yield list(map(_unescaped, values)) if "\\" in line else values


def _unescaped(value: str) -> str:
    pieces = value.split("\\\\")
    return "\\".join(piece.replace("\\t", "\t").replace("\\n", "\n").replace("\\r", "\r") for piece in pieces)


def side_lines(name: str) -> "Iterator[str]":
    """Yield the lines of a side file, or of all the parts of an earlier step's output."""
    paths = [name]
    if os.path.isdir(name):
        paths = [os.path.join(name, part) for part in sorted(os.listdir(name)) if part[0] not in "_."]
    for path in paths:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            yield from chain.from_iterable(_blocks(file))


def main() -> None:
    """Run the function that the command line names. Its records are what it yields, and `print` goes to stderr."""
    if len(sys.argv) != 3 or sys.argv[1] not in ROLES:
        sys.exit("Usage: python3 -m streamkit.task mapper|combiner|reducer FILE.py[:FUNCTION]")
    role, target = sys.argv[1:]
    path, _, name = (f"{target}:{role}" if target.endswith(".py") else target).rpartition(":")
    if not os.path.isfile(path):
        sys.exit(f"There is no Python file {path or target}.")
    stdout, sys.stdout = sys.stdout, _Prints()
    try:
        function = getattr(_load(path), name, None)
        if not callable(function):
            sys.exit(f"{path} has no function `{name}` to be the {role}.")
        _call(function, role, name, stdout)
    finally:
        _Prints.end_line()
        sys.stdout = stdout


def how_to_write(role: str, name: str) -> str:
    if role == "mapper":
        return f"Write `def {name}(lines):`, loop with `for line in lines:`, and `yield key, value`."
    return f"Write `def {name}(groups):`, loop with `for key, values in groups:`, and `yield key, value`."


class _Prints:
    """Stands in for stdout, and passes what a function prints to stderr."""

    is_in_line = False

    def write(self, text: str) -> int:
        if text in ("(Pdb) ", "ipdb> "):  # The debugger would go on to read the records as its commands.
            sys.exit("A breakpoint needs a terminal: take it out, or stop there with `streamkit run --debug`.")
        if text:
            _Prints.is_in_line = not text.endswith("\n")
        return sys.stderr.write(text)

    @staticmethod
    def end_line() -> None:
        """End an unfinished line, since Hadoop sees a counter only at the start of one."""
        if _Prints.is_in_line:
            _Prints().write("\n")

    def __getattr__(self, name: str) -> "Any":
        return getattr(sys.stderr, name)


def _load(path: str) -> "Any":
    """Run a file as a module. Unlike `import`, this takes any file name, and leaves no __pycache__."""
    path = os.path.abspath(path)
    module = type(sys)(os.path.basename(path)[: -len(".py")])
    module.__file__ = path
    sys.modules.setdefault(module.__name__, module)
    sys.path.insert(0, os.path.dirname(path))
    sys.argv[:] = [path]
    with open(path, "rb") as file:
        source = file.read()
    exec(compile(source, path, "exec"), vars(module))
    return module


def _call(function: "Any", role: str, name: str, stdout: "Any") -> None:
    lines = chain.from_iterable(_stdin_blocks())
    advice = how_to_write(role, name)
    try:
        records = function(lines if role == "mapper" else _groups(lines, _key_ranges()))
        if isinstance(records, (str, bytes, dict, tuple)) or not hasattr(records, "__iter__"):
            kind = "None" if records is None else f"a value of type {type(records).__name__}"
            sys.exit(f"The {role} `{name}` returned {kind}, and not records. {advice}")
        _run(records, stdout)
    except (TypeError, AttributeError) as error:
        has_entered = error.__traceback__ and error.__traceback__.tb_next
        if not has_entered and "argument" in str(error):
            sys.exit(f"The {role} `{name}` must take one argument: {error}. {advice}")
        if role == "mapper" and "'itertools.chain'" in str(error):
            error.args = (f"{error}. A mapper is given all the lines, and not one. {advice}",)
        raise


def _stdin_blocks() -> "Iterator[List[str]]":
    # Hadoop takes the BOM off a file, and a pipe does not.
    encoding = "utf-8" if "mapreduce_task_id" in os.environ else "utf-8-sig"
    with open(0, encoding=encoding, errors="surrogateescape", closefd=False) as stdin:
        yield from _blocks(stdin)


def _blocks(file: "Any") -> "Iterator[List[str]]":
    for block in iter(lambda: file.read(_BLOCK) + file.readline(), ""):
        lines = block.split("\n")
        if not lines[-1]:
            lines.pop()
        yield lines


def _key_ranges() -> "List[Range]":
    """Return the ranges of the line that the job partitions by, which Hadoop passes on in variables."""
    get = os.environ.get
    options = get("streamkit_group", "")
    if not options and get("mapred_partitioner_class", "").endswith("KeyFieldBasedPartitioner"):
        fields = get("num_key_fields_for_partition")
        options = "-k1," + fields if fields else get("mapreduce_partition_keypartitioner_options", "")
    ranges = []
    for spec in options.split("-k")[1:] or ["1," + get("stream_num_map_output_key_fields", "1")]:
        first, _, last = spec.split()[0].replace("n", "").replace("r", "").partition(",")
        (field, _, character), (last_field, _, last_character) = first.partition("."), last.partition(".")
        ranges.append((int(field), int(character or 1), int(last_field or 0), int(last_character or 0)))
    return ranges


def _groups(lines: "Iterator[str]", ranges: "List[Range]") -> "Iterator[Group]":
    separator = "\t"
    if os.environ.get("stream_reduce_input") == "keyonlytext":
        separator = os.environ.get("mapreduce_map_output_key_field_separator", separator)
    cut: Callable[[str, str], Any] = str.partition if ranges == [(1, 1, 1, 0)] else _cutter(ranges)
    value = itemgetter(2)
    for key, records in groupby(map(cut, lines, repeat(separator)), itemgetter(0)):
        yield key, map(value, records)


def _cutter(ranges: "List[Range]") -> "Callable[[str, str], Tuple[Any, str, str]]":
    """Return a function like str.partition for such keys. A field leaves the value only if the key has all of it."""

    def cut(line: str, separator: str) -> "Tuple[Any, str, str]":
        fields = line.split(separator)
        key: List[str] = []
        taken: Set[int] = set()
        for first, character, last, last_character in ranges:
            chosen = fields[first - 1 : last or None]
            chosen += [""] * (last - first + 1 - len(chosen))
            if character == 1 and not last_character:
                taken.update(range(first - 1, last or len(fields)))
            elif chosen:
                chosen[-1] = chosen[-1][: last_character or None]
                chosen[0] = chosen[0][character - 1 :]
            key += chosen
        rest = [field for place, field in enumerate(fields) if place not in taken]
        return key[0] if len(key) == 1 else tuple(key), separator, separator.join(rest)

    return cut


def _run(records: "Iterable[Any]", stdout: "Any") -> None:
    records = iter(records)
    batch_size = 1
    output = stdout.buffer
    try:
        while True:
            batch = list(islice(records, batch_size))
            if not batch:
                break
            data = _format(batch).encode("utf-8", "surrogateescape")
            stdout.flush()  # Half of a line that the script printed may still be waiting.
            output.write(data)
            batch_size = min(2 * batch_size, _BLOCK * len(batch) // len(data) + 1, 2048)
        output.flush()
    except BrokenPipeError:  # The reader has gone, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), output.fileno())
        sys.exit(141)
    while not os.isatty(0) and os.read(0, _BLOCK):
        pass  # Hadoop fails a task that leaves its input unread.


def _format(records: "List[Any]") -> str:
    """Return the records as lines. A tuple is a record's fields, and anything else is a whole line."""
    rows = records if set(map(type, records)) == {tuple} else [r if isinstance(r, tuple) else (r,) for r in records]
    fields = tuple(chain.from_iterable(rows))
    kinds = set(map(type, fields))
    if not kinds <= _PLAIN or (float in kinds and _has_exponent(fields)):
        rows = [tuple(_flatten(row)) for row in rows]
        fields = tuple(chain.from_iterable(rows))
    templates = {width: "\t".join(["%s"] * width) + "\n" for width in set(map(len, rows))}
    if len(templates) == 1:
        template = templates[len(rows[0])] * len(rows)
    else:
        template = "".join(map(templates.__getitem__, map(len, rows)))
    text = template % fields
    if "\r" in text or text.count("\n") != len(rows) or text.count("\t") != len(fields) - len(rows) or 0 in templates:
        for record in records:
            _check(record)
    return text


def _flatten(value: "Any") -> "Iterator[Any]":
    if isinstance(value, tuple):
        for item in value:
            yield from _flatten(item)
    elif isinstance(value, bytes):
        yield value.decode("utf-8", "surrogateescape")
    elif value.__hash__ is None or hasattr(value, "__next__"):
        # Records are printed in batches, and such a value could change while it waits.
        raise TypeError(f"A {type(value).__name__} cannot be a field: yield tuple(...) or json.dumps(...)")
    elif not isinstance(value, (str, int)) and isinstance(value, Number):
        yield _plain_decimal(str(value))
    else:
        yield "" if value is None else value


def _has_exponent(fields: "Tuple[Any, ...]") -> bool:
    """Say whether Python would print one of the floats with an exponent."""
    sizes = [abs(field) for field in fields if type(field) is float and field]
    return bool(sizes) and not (min(sizes) >= 1e-4 and max(sizes) < 1e16)


def _plain_decimal(number: str) -> str:
    """Write the same digits without an exponent, since Hadoop's numeric sort would take 2e-05 for 2."""
    if "e" not in number.lower() or "j" in number:
        return number
    from decimal import Decimal

    return format(Decimal(number), "f")


def _check(record: "Any") -> None:
    text = "".join(map(str, _flatten(record)))
    if "\n" in text or "\r" in text:
        raise ValueError(f"A line break would cut this record in two: {record!r:.300}")
    if isinstance(record, tuple) and record and "\t" in "".join(map(str, _flatten(record[0]))):
        raise ValueError(f"A tab would end this record's key too early: {record!r:.300}")


def _report(*lines: str) -> None:
    prefix = os.environ.get("stream_stderr_reporter_prefix", "reporter:")
    _Prints.end_line()
    sys.stderr.flush()
    sys.stderr.buffer.write("".join(prefix + line + "\n" for line in lines).encode("utf-8", "surrogateescape"))
    sys.stderr.buffer.flush()


@atexit.register
def _flush_counts() -> None:
    global _next_flush
    _next_flush = time.monotonic() + _FLUSH_SECONDS
    if _counts:
        _report(*(f"counter:{group},{name},{amount}" for (group, name), amount in _counts.items()))
        _counts.clear()


if __name__ == "__main__":
    sys.modules["streamkit.task"] = sys.modules[__name__]  # The function's file must get this copy of the library.
    vars(sys.modules["streamkit"])["task"] = sys.modules[__name__]
    main()
