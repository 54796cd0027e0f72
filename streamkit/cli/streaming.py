"""`streamkit streaming`."""

import click
from click.shell_completion import CompletionItem

from streamkit.errors import UsageError
from streamkit.job.flags import GENERIC, STREAMING
from streamkit.tuning import tune_this_process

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
"""


class RawArguments(click.Command):
    """Keeps Hadoop's single-dash flags from click, which would read -input as -i -n -p -u -t."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.params["arguments"] = args
        return []

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        flags = [f"-{name}" for name in GENERIC + STREAMING if incomplete and f"-{name}".startswith(incomplete)]
        return list(map(CompletionItem, flags)) or [CompletionItem(incomplete, type="file")]


@click.command(cls=RawArguments)
def command(arguments: list[str]) -> None:
    if arguments[:1] == ["-h"] or {"-help", "--help", "-info", "--info"} & set(arguments):
        click.echo(USAGE, nl=False)
        return
    try:
        _run(arguments)
    except UsageError as error:
        error.exit_code = 1  # as Hadoop's
        raise


def _run(arguments: list[str]) -> None:
    from streamkit.job.streaming import parse_job

    job = parse_job(arguments)
    tune_this_process()
    from streamkit.local.resources import Resources
    from streamkit.local.settings import Settings
    from streamkit.local.step import run_step
    from streamkit.report.session import reporting
    from streamkit.report.summary import closing_remarks
    from streamkit.report.text import printable

    name = job.conf.get("mapreduce.job.name", "streaming")
    with (
        reporting(name, bool(job.flags["verbose"]), job.conf.get("streamkit.report"), brief=False) as reporter,
        Resources(Settings.read(job.conf)) as resources,
    ):
        result = run_step(name, job, resources, reporter)
    lines = [*closing_remarks([result]), result.counters.block(), f"Output directory: {job.output}"]
    click.echo(printable("\n".join(lines)), err=True)
