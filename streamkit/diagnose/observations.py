"""The words for what the runner sees while a job runs.

To add a warning, add an entry here and call `observe(kind, **facts)` where it is seen.
"""

from typing import NamedTuple

from streamkit.errors import DataError
from streamkit.events import Listener, Observe

# Warnings of one topic have one cause, so only the first is shown.
COMBINER_KEYS, MISSING_FIELD, INPUT = "combiner keys", "missing field", "input"


class Advice(NamedTuple):
    text: str  # a template for the facts
    topic: str = ""
    # Hadoop would lose or misplace records. `streaming` then gives Hadoop's result, and a job folder fails.
    is_loss: bool = False


OBSERVATIONS = {
    "missing sort field": Advice(
        "Some keys have no field {field} to sort by. Here they come first, or last under r, but Hadoop's order is "
        "unreliable there: print that field in every key.",
        MISSING_FIELD,
    ),
    "odd number": Advice(
        "Field {field} is sorted as a number but is not always a plain decimal. Here its leading number counts, but "
        "Hadoop's order is unreliable there: print numbers like -12.5.",
        "odd number",
    ),
    "exponent": Advice(
        "Field {field} is sorted as a number, but Hadoop reads no exponent, so {number} would be out of order. "
        'Print plain decimals, as "%.12f" does.',
        "exponent",
        is_loss=True,
    ),
    "combiner changes keys": Advice(
        "The combiner prints keys that it did not read, and Hadoop neither sorts nor partitions them again: "
        "keep the keys as they are, and change them in the reducer.",
        COMBINER_KEYS,
    ),
    "combiner reorders keys": Advice(
        "The combiner prints keys out of order, and Hadoop does not sort them again, so the reducer may meet "
        "a key more than once: print keys in the order they were read.",
        COMBINER_KEYS,
    ),
    "malformed report": Advice(
        "Hadoop ignores the malformed line `{line}`: write reporter:counter:GROUP,NAME,AMOUNT with a whole number "
        "and no other comma or space before it.",
        "malformed report",
    ),
    "unshipped script": Advice(
        "The {role} {path} is not shipped, so a cluster will not find it: add {path} to -files{rename}."
    ),
    "unshipped path": Advice(
        "The {role} uses {path}, which is not shipped, so it runs only on nodes that have that path too."
    ),
    "unshipped environment": Advice(
        "The {role} uses the environment {home}, which is not shipped, so it runs only on nodes that have it too: "
        "pack it as env.tgz with venv-pack or conda-pack, add -archives env.tgz#env, and call env/bin/{name}.",
        "unshipped environment",
    ),
    "link in zip": Advice(
        "{archive} holds the link {name}, which Hadoop unpacks from a zip as a small text file: pack it with tar, or "
        "without zip's -y."
    ),
    "link leaves archive": Advice(
        "In {archive}, {name} is a link to {target}, outside the archive, so it works only on nodes that have that "
        "path too. If they do not, pack the file itself in place of the link."
    ),
    "vanishing file": Advice(
        "A {phase} task wrote {name} in its own folder, which is removed when the task ends. To keep it with the "
        "output, write it in the folder that $mapreduce_task_output_dir names, under a name that no other task uses. "
        "That is a URI: take off its `file:`, or on HDFS use `hdfs dfs -put`. A scratch file belongs in $TMPDIR.",
        "vanishing file",
    ),
    "tolerated failures": Advice(
        "{failed} of {tasks} {phase} tasks failed and were tolerated, so the result lacks their records, such as those "
        "of {task}."
    ),
    "idle cores": Advice("Only {maps} of {cores} cores had a map to run: {fix} would use all."),
    "fewer maps": Advice("mapreduce.job.maps asks for {asked} maps, and the job has {maps}. {reasons}", "one core"),
    "maps of whole files": Advice(
        "mapreduce.job.maps asks for {asked} maps, but step {step} has `split = false` in job.toml, so no file is cut. "
        "Take that out if the mapper can work on a piece of a file."
    ),
    "unread split size": Advice(
        "{name} does not make the splits of this input smaller, in Hadoop Streaming. For more maps, use {fix}."
    ),
    "added tab": Advice(
        "The reducer {outcome}, and the mapper's lines have no tab. Hadoop takes such a line for a key, and adds a tab "
        "at its end, which a pipe does not. If the reducer expects the line as it was printed, add {fix}."
    ),
    "lone reducer": Advice(
        "One reducer of step {step} ran alone for {seconds} s. If it treats each group alone, `per_key = true` in "
        "job.toml lets it use all cores (`streamkit check` verifies it). If not, `per_key = false` ends this advice.",
        "lone reducer",
    ),
    "not per key": Advice(
        "Step {step} declares `per_key`, but in a trial its reducer's result for a group depended on the other groups. "
        "So it runs as on Hadoop, with no portions: write `per_key = false` in job.toml.",
        "not per key",
    ),
    "unsplittable": Advice(
        "{path} cannot be split, so only one core maps it: unpack it, or cut it into several.", "one core"
    ),
    "failed trial": Advice(
        "Step {step} cuts no file, since a trial did not show that its mapper gives the same result in pieces. Hadoop "
        "would cut a large file: in job.toml, write `split = false` to forbid that, or `split = true` if the mapper "
        "only filters or adds up as it goes (`streamkit check` verifies it)."
    ),
    "unreported carry": Advice(
        "Step {step} carries {counter} as {variable}, but no script has reported that counter.{similar}"
    ),
    "not converged": Advice(
        "Step {step} stopped at max_rounds = {rounds} with {counter} at {value}, not {bound}: "
        "the result has not converged."
    ),
} | {
    kind: Advice(text, INPUT, is_loss=True)
    for kind, text in {
        "skipped Avro": "Hadoop skips {path}, since its name does not end in .avro: rename it.",
        "size 0": "{path} reports a size of 0, so Hadoop reads only its first line: copy it with `cat` first.",
        "not bzip2": "{path} is not bzip2, so Hadoop finds no records in it: take .bz2 off its name.",
        "damaged bzip2": "{path} is not valid bzip2, and Hadoop would not notice: {fault}.",
        "wide text": "{path} is {content}, which Hadoop misreads: convert it with `iconv -f {content} -t UTF-8`.",
        "container": "{path} holds {content} data, which Hadoop reads as text under that name: name its input format.",
        "table": "{path} holds {content} data, which is not text: in a job folder's job.toml, write "
        '`input_format = "{input_format}"`.',
        "not text": "{path} holds {content} data, which Hadoop reads as text under that name: unpack it or convert it "
        "to text first.",
        "compressed XML": "{path} is compressed, and Hadoop's XML reader does not decompress: unpack it first.",
        "missed XML mark": "Hadoop misses a {mark} in {path} that follows a part of itself: use another mark.",
        "unfinished XML": "The record at byte {offset} of {path} has no end mark, so Hadoop would drop it.",
    }.items()
}


def observer(listener: Listener, refuses_loss: bool) -> Observe:
    def observe(kind: str, **facts: object) -> None:
        text, topic, is_loss = OBSERVATIONS[kind]
        if is_loss and refuses_loss:
            raise DataError(text.format(**facts))
        listener.warning(text.format(**facts), topic)

    return observe


refuse_loss = observer(Listener(), refuses_loss=True)
