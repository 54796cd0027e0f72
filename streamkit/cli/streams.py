"""The commands that take no job folder: `streaming`, `jar`, `sort` and `cat`."""

import os
import re
import sys
from typing import TYPE_CHECKING

import click
from click.shell_completion import CompletionItem

from streamkit.cli.options import PATH
from streamkit.errors import StreamkitError, UsageError
from streamkit.hadoop.flags import GENERIC, STREAMING, read_flags
from streamkit.hadoop.paths import without_markers
from streamkit.tuning import tune_this_process

if TYPE_CHECKING:
    from streamkit.hadoop.streaming import StreamingJob


@click.command(short_help="Sort stdin to stdout as Hadoop's shuffle does.")
@click.option("-k", "--key", "specs", multiple=True, metavar="SPEC", help="Order by fields, as in -k1,1 -k2,2nr.")
@click.option("-n", "--numeric", is_flag=True, help="Compare as numbers, where a spec has no flag of its own.")
@click.option("-r", "--reverse", is_flag=True, help="Reverse the order, where a spec has no flag of its own.")
@click.option("-t", "--separator", default="\t", metavar="TEXT", help="What separates fields.  [default: tab]")
@click.option(
    "--key-fields",
    type=click.IntRange(min=1, max=1 << 31),
    metavar="N",
    help="The fields that make the key.  [default: 1, or with -k the whole line]",
)
@click.option("-S", "--memory", default="", metavar="SIZE", help="The memory budget, such as 256M.")
@click.option("-j", "--workers", default="", metavar="N", help="Threads to sort on.  [default: all cores]")
@click.option("-T", "--scratch", default="", metavar="FOLDER", help="Where to keep what does not fit in memory.")
def sort(
    specs: tuple[str, ...], numeric: bool, reverse: bool, separator: str, key_fields: int | None, **settings: str
) -> None:
    """Sort stdin to stdout as Hadoop's shuffle does.

    Keys are compared as bytes, in any locale, and values not at all: equal keys come out last first.
    As on Hadoop, a line that is all key gains a separator. With -k alone, lines stay as they are.

    \b
    Example:
      ./mapper.py < clicks.tsv | streamkit sort -k1,1 -k2,2nr | ./reducer.py
    """
    tune_this_process()
    from streamkit.columns.records import WHOLE_LINE, KeySplit
    from streamkit.hadoop.conf import Conf
    from streamkit.local.pipe_sort import sort_stream
    from streamkit.process.pipes import widen
    from streamkit.report.terminal import PlainReporter

    if not separator or separator == "\\t":
        raise click.BadParameter("give the separator itself; a tab is the default.", param_hint="-t")
    options = " ".join([*(f"-k{spec}" for spec in specs), "-n" if numeric else "", "-r" if reverse else ""]).strip()
    key_split = WHOLE_LINE if specs and not key_fields else KeySplit(os.fsencode(separator), key_fields or 1)
    conf = Conf({f"streamkit.{name}": value for name, value in settings.items()} | {Conf.key_separator: separator})
    widen(sys.stdin.fileno())
    widen(sys.stdout.fileno())
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        sort_stream(sys.stdin.fileno(), output.write, options, key_split, conf, PlainReporter())


@click.command(short_help="Print compressed, SequenceFile or Avro output as text.")
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="PATH...")
def cat(paths: tuple[str, ...]) -> None:
    """Print the records of files or output folders as text, like `hadoop fs -text`.

    Reads text in any of Hadoop's codecs, SequenceFiles, Avro, Parquet, ORC and RCFile.

    \b
    Example:
      streamkit cat counts/ | head
    """
    tune_this_process()
    from streamkit.diagnose.observations import refuse_loss
    from streamkit.formats.as_text import text_of
    from streamkit.storage.inputs import files_named

    with open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
        for path in without_markers(paths):
            for file in files_named(path):
                stdout.writelines(text_of(file, refuse_loss))


USAGE = """\
Usage: streamkit streaming [GENERIC OPTIONS] [STREAMING OPTIONS]

  Run a `mapred streaming` command line on this machine, with Hadoop's results.

  Example:
    streamkit streaming -files mapper.py,reducer.py -input books -output counts \\
        -mapper mapper.py -reducer reducer.py -numReduceTasks 2

Generic options, which come first:
  -D NAME=VALUE        Set a property. Scripts see it as a variable.
  -conf FILE           Read properties from a Hadoop XML file.
  -files A,B#NAME      Put files or folders in each task's folder.
  -archives A.tgz#DIR  Unpack archives into each task's folder.
  -jt local            Run tasks in the current folder.

Streaming options:
  -input PATH...       Files, folders, globs or comma lists. Required.
  -output FOLDER       Must not exist. Required.
  -mapper COMMAND      No shell is used: write sh -c '...' for a pipe.
  -combiner COMMAND
  -reducer COMMAND     NONE for a map-only job.
  -numReduceTasks N
  -partitioner CLASS
  -inputformat CLASS, -outputformat CLASS, -inputreader SPEC, -io NAME
  -file PATH...        Like -files.
  -cmdenv NAME=VALUE   Set a variable for the scripts.
  -lazyOutput          Write no empty parts.
  -verbose             Show the scripts' stderr as they run.

The runner's own properties:
  -D streamkit.memory=256M    -D streamkit.workers=4    -D streamkit.scratch=FOLDER
  -D streamkit.overwrite=true -D streamkit.report=F.html -D streamkit.bisect=false
  -D streamkit.trace=true     -D streamkit.trace.key=KEY -D streamkit.keep.phases=FOLDER
  -D streamkit.debug=true
"""

JAR_USAGE = """\
Usage: streamkit jar JAR [ARGUMENTS]

  Run a `hadoop jar` command line on this machine. Only the jar's name is read, so it need not exist.

  Example:
    streamkit jar hadoop-streaming.jar -input books -output copy -mapper cat
    streamkit jar hadoop-mapreduce-examples.jar wordcount books counts
    streamkit jar hadoop-mapreduce-examples.jar grep books found 'wh[a-z]+'\
"""


class RawArguments(click.Command):
    """Keeps Hadoop's single-dash flags from click, which would read -input as -i -n -p -u -t."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.params["arguments"] = args
        return []

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        flags = [f"-{name}" for name in GENERIC + STREAMING if incomplete and f"-{name}".startswith(incomplete)]
        return list(map(CompletionItem, flags)) or [CompletionItem(incomplete, type="file")]


@click.command(cls=RawArguments, short_help="Run a `mapred streaming` command line on this machine.")
@click.pass_obj
def streaming(site: list[str], arguments: list[str]) -> None:
    if arguments and arguments[0].endswith(".jar") and not arguments[0].startswith("-"):
        _run_jar(site, *arguments)
    else:
        _run_streaming(site, arguments)


@click.command(cls=RawArguments, short_help="Run a `hadoop jar` command line on this machine.")
@click.pass_obj
def jar(site: list[str], arguments: list[str]) -> None:
    if not arguments:
        raise StreamkitError(f"Name a jar.\n\n{JAR_USAGE}")
    if arguments[0] in ("-h", "-help", "--help"):
        click.echo(JAR_USAGE)
    else:
        _run_jar(site, *arguments)


def _run_jar(site: list[str], path: str, *arguments: str) -> None:
    name = os.path.basename(path)
    if "streaming" in name.lower():
        _run_streaming(site, list(arguments))
    elif re.fullmatch(r"hadoop.*examples.*", name):
        tune_this_process()
        from streamkit.cli.examples import run_example

        run_example(list(arguments), site, lambda job: _run(job, []))
    else:
        raise StreamkitError(
            f"The jar {path} is not emulated, since streamkit runs no Java. It stands in for the streaming jar, "
            "and for wordcount and grep in the examples jar."
        )


def _run_streaming(site: list[str], arguments: list[str]) -> None:
    if arguments[:1] == ["-h"] or {"-help", "--help", "-info", "--info"} & set(arguments):
        click.echo(USAGE, nl=False)
        return
    tune_this_process()
    from streamkit.hadoop.streaming import StreamingJob

    try:
        _run(StreamingJob.from_argv(site + arguments), site + arguments)
    except UsageError as error:
        error.exit_code = 1  # Hadoop exits with 1 for a wrong command line.
        raise


def _run(job: "StreamingJob", arguments: list[str]) -> None:
    from streamkit.diagnose.pitfalls import warn_of_flags
    from streamkit.local.backend import run_streaming
    from streamkit.report.summary import streaming_text
    from streamkit.report.terminal import reporting

    with reporting(
        job.conf.name or "streaming", bool(read_flags(arguments)["verbose"]), job.conf, brief=False
    ) as reporter:
        warn_of_flags(arguments, reporter)
        result = run_streaming(job, reporter)
    click.echo(streaming_text(result, job.output), err=True)
