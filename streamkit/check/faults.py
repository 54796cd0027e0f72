"""The faults that a check can name, and their fixes in the spelling of each form of job."""

import shlex
from typing import Literal

from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.job.splitting import WHOLE_FILES

Form = Literal["folder", "file", "command"]

# Each fault has its cause and its fix. `explain` fills in the names in braces.
FAULTS = {
    "fails": ("The step fails even in the plainest run.", "Run it without `check`, which says more."),
    "unknown": (
        "The cause is unknown: no guess was confirmed by a run.",
        "Compare the two runs below, and run the scripts by hand on that input.",
    ),
    "hash-order": (
        "The result depends on the hash seed, through hash() or the order of a set.",
        "Sort a set before printing it, and use zlib.crc32 or hashlib in place of hash().",
    ),
    "random": (
        "The result differs from run to run, as with unseeded random numbers or the clock.",
        "Derive random choices from the record itself, and pass the time in as a variable: {variable}.",
    ),
    "locale": (
        "The result depends on the locale's encoding or collation, and a node may have the C locale.",
        "Name the encoding when reading and printing, or set the job's locale: {locale}.",
    ),
    "variable": (
        "The result depends on the caller's environment variable {detail}, which a cluster does not pass on.",
        "Pass it to the job: {variable}.",
    ),
    "first-value": (
        "The reducer takes a key's first or last value, but Hadoop gives the values in any order.",
        "Choose by comparing the values, or order them with a secondary sort: {secondary_sort}.",
    ),
    "value-order": (
        "The reducer depends on the order of a key's values, but Hadoop gives them in any order.",
        "Sort each key's values in the reducer, or order them with a secondary sort: {secondary_sort}.",
    ),
    "join-order": (
        "The reducer depends on the order of a key's values, as a join does that expects one side first.",
        "Hold the rows until the key ends, or give that side the tag that sorts first, and {secondary_sort}.",
    ),
    "header": (
        "The mapper takes the first line it reads for a header, but each split starts a mapper of its own.",
        "Recognise the header by its content and name the columns in the script, or {whole_files}.",
    ),
    "multi-line": (
        "Records span several lines ({detail}), but a split may start at any line.",
        "Put each record on one line beforehand, or {whole_files}.",
    ),
    "whole-file": (
        "The mapper needs its whole file: what it prints for some lines depends on others, which a split may lack.",
        "Give each file to one mapper: {whole_files}.",
    ),
    "printed-header": (
        "The {detail} prints a fixed line, such as a header, whatever it reads, so each {detail} adds a copy.",
        "Leave that line out, and add it when the output is read.",
    ),
    "mapper-state": (
        "The mapper keeps totals or another summary of the lines that it reads, but each split has "
        "a mapper of its own.",
        "Print each partial result under a key, and merge them in a reducer, as by adding them up.",
    ),
    "empty-split": (
        "The mapper misbehaves on a split that is empty or has nothing for it, as grep does when it finds no match.",
        "Print nothing and exit with 0 when there is nothing to print.",
    ),
    "global-result": (
        "The reducer needs to see all keys, as a global top-N or total does, but each reducer sees only its own.",
        "Use one reducer: {one_reducer}. If the input is large, let an earlier step do the bulk.",
    ),
    "no-tab": (
        "The mapper prints no tab, so the whole line is the key, and one group's lines go to different reducers.",
        "Print a tab after the key and split at it in the reducer, or {partition}.",
    ),
    "no-key": (
        "The mapper prints a bare number with no tab, so each number is a key, and they go to different reducers.",
        "Print one fixed key and a tab before the number and skip them in the reducer, or {one_reducer}.",
    ),
    "reducer-header": (
        "The reducer takes its first line for a header, but its input is sorted, and each reducer has a first line.",
        "Drop the header in the mapper, by its content, and let the reducer treat all its lines alike.",
    ),
    "last-key": (
        "The reducer forgets its last key, so each reducer loses one.",
        "Print the pending result once more after the loop.",
    ),
    "empty-reducer": (
        "The reducer crashes or prints something on no input, and Hadoop starts it even when no key is its own.",
        "Print the pending result only if a line was read.",
    ),
    "split-group": (
        "The partition uses more of the key than the reducer groups by, so a group is split among reducers.",
        "Partition by the grouping fields alone, and keep the sort as it is: {partition}.",
    ),
    "not-per-key": (
        "The step declares `per_key`, but its reducer carries something from one group to the next, as a total, a "
        "header or a sort of its own does.",
        "Take `per_key` out, or print each group's result from that group alone.",
    ),
    "pipe-tab": (
        "The mapper prints lines with no tab. Hadoop adds a tab to the end of each before the reducer reads it, and a "
        "pipe does not.",
        "Have the mapper print a tab between key and value, or have the reducer strip the tab from each line's end.",
    ),
    "pipe-order": (
        "The reducer needs each key's values in order. In a pipe, `sort` orders whole lines, but Hadoop orders only "
        "the keys.",
        "Sort the values in the reducer, or order them with a secondary sort: {secondary_sort}.",
    ),
    "combiner-keys": (
        "The combiner changes keys or their order, and Hadoop neither sorts nor partitions them again.",
        "Print the keys that were read, in their order, and change them in the mapper or the reducer.",
    ),
    "needs-combiner": (
        "The reducer needs the combiner to have run, but Hadoop may skip it.",
        "Have the mapper print what the combiner prints, so that the reducer reads one format.",
    ),
    "combiner-format": (
        "What the combiner prints cannot be read by the reducer, or by the combiner when it runs again.",
        "Have the combiner print the format that the mapper prints.",
    ),
    "combiner-result": (
        "The combiner changes the result, as a mean or a count of lines does when it is combined again.",
        "Combine only what adds up: carry a sum and a count, and divide in the reducer.",
    ),
}


def explain(fault: str, detail: str, form: Form) -> tuple[str, str]:
    """Return a fault's cause and its fix. A one-file job reads no job.toml, so it is told of options."""
    fields = detail if fault in ("no-tab", "split-group") else "-k1,1"
    name = detail.split()[0] if fault == "variable" else "NOW"
    in_toml = {
        "whole_files": "`split = false`",
        "one_reducer": "`reducers = 1`",
        "partition": f'`partition = "{fields}"`',
        "secondary_sort": '`partition = "-k1,1"` and `sort = "-k1,1 -k2,2"` (-k2,2n for numbers)',
        "variable": f'`env.{name} = "VALUE"`',
        "locale": '`env.LC_ALL = "C.UTF-8"`',
    }
    options = {"whole_files": f"add `-D {Conf.smallest_split}={WHOLE_FILES}`"}
    if form == "folder":
        ways = {way: f"write {lines} in job.toml" for way, lines in in_toml.items()}
    elif form == "file":
        ways = {way: f"make the job a folder, with {lines} in its job.toml" for way, lines in in_toml.items()}
        ways |= options | {"one_reducer": "run it with `-r 1`"}
        ways |= {"variable": f"add `-D {name}=VALUE`", "locale": "add `-D LC_ALL=C.UTF-8`"}
    else:
        ways = {
            "whole_files": f"{options['whole_files']} at the start",
            "one_reducer": "give `-numReduceTasks 1`",
            "partition": f"add `{_partitioner(fields)}` just before -input",
            "secondary_sort": f"add `-D stream.num.map.output.key.fields=2 {_partitioner('-k1,1')}` just before -input",
            "variable": f"add `-cmdenv {name}=VALUE`",
            "locale": "add `-cmdenv LC_ALL=C.UTF-8`",
        }
    cause, fix = (text.format(detail=detail, **ways) for text in FAULTS[fault])
    return cause, fix


def _partitioner(options: str) -> str:
    """Return the flags that partition as sort(1)'s options say, such as `-t, -k1,1`."""
    *separator, fields = shlex.split(options)
    words = [word for option in separator for word in ("-D", f"{Conf.key_separator}={option.removeprefix('-t')}")]
    return shlex.join(
        [*words, "-D", f"{Conf.partition_options}={fields}", "-partitioner", classes.KEY_FIELD_PARTITIONER]
    )
