"""The commands that take a job folder: `new`, `run`, `check`, `submit` and `jobs`."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from streamkit.check.findings import LIBERTIES
from streamkit.cli.options import (
    PATH,
    columns_option,
    define_option,
    dry_run_option,
    failing_as_json,
    format_option,
    inputs_argument,
    job_argument,
    job_as_given,
    json_option,
    overwrite_option,
    print_commands,
    quiet_option,
    reducers_option,
    resume_option,
)
from streamkit.errors import LaunchError
from streamkit.hadoop.pasted import retyped
from streamkit.hadoop.paths import without_markers
from streamkit.hadoop.wording import speak_for
from streamkit.tuning import tune_this_process

# These options of `run` are properties, and have the same names in `Conf`.
_SETTINGS = ("workers", "memory", "scratch", "report", "bisect", "trace", "trace_key", "keep_phases", "debug")


@click.command(short_help="Write a working job to start from.")
@click.argument("name", type=click.Path(path_type=Path))
def new(name: Path) -> None:
    """Write a working job, with sample input and a test, into the new folder NAME.

    \b
    Example:
      streamkit new myjob
    """
    from streamkit.job.folder import write_new_job

    write_new_job(name)
    folder = shlex.quote(str(name))
    click.echo(f"Wrote {folder}. Try it:\n  streamkit run {folder} {folder}/sample.txt\n  pytest {folder}")


@click.command(short_help="Run a job on this machine.")
@job_argument
@inputs_argument
@click.option("-o", "--output", type=PATH, metavar="FOLDER", help="Where the parts go.  [default: stdout]")
@reducers_option
@define_option
@click.option(
    "-j", "--workers", type=click.IntRange(min=1), metavar="N", help="Tasks to run at once.  [default: all cores]"
)
@click.option("--memory", metavar="SIZE", help="The sort's budget, such as 2G.  [default: a quarter of all]")
@click.option("--scratch", metavar="FOLDER", help="Where to work.  [default: $TMPDIR]")
@click.option("--python", metavar="COMMAND", help="The interpreter for Python scripts, such as pypy3.")
@overwrite_option
@resume_option
@click.option("--if-changed", is_flag=True, help="Do nothing if the output is up to date, and else replace it.")
@click.option(
    "--skip-bad", type=click.IntRange(min=0), metavar="N", help="Set aside up to N records that a mapper fails on."
)
@click.option("--trace", flag_value="true", help="Show the first records at each phase of each step.")
@click.option("--trace-key", metavar="KEY", help="Show what happened to one key, and which maps printed it.")
@click.option("--keep-phases", type=PATH, metavar="FOLDER", help="Write every phase's records as files.")
@click.option("--until", metavar="STEP", help="End the job with this step's output.")
@click.option("--expect", type=PATH, metavar="PATH", help="Compare the result with a file or an output folder.")
@click.option("--debug", flag_value="true", help="Open pdb at a breakpoint() or an exception; one task at a time.")
@click.option("--report", type=PATH, metavar="FILE", help="Write an HTML page about the run.")
@click.option("--no-bisect", "bisect", flag_value="false", help="Do not rerun a failed script to find the record.")
@dry_run_option
@json_option
@click.option("-v", "--verbose", is_flag=True, help="Show the scripts' stderr as they run.")
@quiet_option
@format_option
@columns_option
@failing_as_json
def run(job: str, inputs: tuple[str, ...], output: str | None, properties: dict[str, str], **given: Any) -> None:
    """Run a job on this machine.

    JOB is a folder with a mapper.* or a job.toml, a Python file that defines `mapper`, or the name of a bundled job.
    An INPUT is a file, a folder, a glob, a URI such as s3://bucket/logs, or - for stdin.

    \b
    Examples:
      streamkit run wordcount books/ -o counts -r 2
      cat access.log | streamkit run grep - -D PATTERN=404 | head
    """
    tune_this_process()
    from streamkit.hadoop.conf import Conf
    from streamkit.job.model import Options
    from streamkit.job.steps import job_wide_conf, up_to
    from streamkit.local.backend import commands_for, run_job
    from streamkit.report.terminal import reporting

    loaded = job_as_given(job, given)
    output = None if output == "-" else output
    options = Options(given["reducers"], properties, given["overwrite"], given["resume"], given["python"])
    options.if_changed = given["if_changed"]
    if output is None and (options.resume or options.overwrite):
        raise click.UsageError("--resume and --overwrite need -o.")
    properties |= {getattr(Conf, name): str(given[name]) for name in _SETTINGS if given[name]}
    if given["skip_bad"] is not None:
        properties[Conf.skip_bad] = str(given["skip_bad"])
    if given["until"]:
        loaded, options = up_to(loaded, options, given["until"])
    if given["dry_run"]:
        return print_commands(commands_for(loaded, inputs, output or "output", options))
    expectation = None
    if given["expect"]:
        from streamkit.check.expect import Expectation

        expectation = Expectation(given["expect"])
    with (
        reporting(loaded.name, given["verbose"], job_wide_conf(loaded, options), quiet=given["quiet"]) as reporter,
        open(sys.stdout.fileno(), "wb", closefd=False) as stdout,
    ):

        def print_result(chunk: bytes) -> None:
            stdout.write(chunk)
            if expectation:
                expectation.add([chunk])

        summary = run_job(loaded, inputs, print_result if output is None else output, options, reporter)
        stdout.flush()
        if expectation:
            reporter.note(expectation.verify(summary.output))
    reporter.summarise(summary, given["as_json"])


class JobOrArguments(click.Command):
    """Recognises a Hadoop Streaming argument list by its -input, and keeps it from click's parser."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not {"-input", "--input"} & set(map(retyped, args)):
            return super().parse_args(ctx, args)
        speak_for("streaming")
        own: list[str] = []
        hadoops: list[str] = []
        words = iter(without_markers(args))
        for word in words:
            if word.partition("=")[0] in ("--json", "--seed", "--only"):
                own += [word, next(words, "")] if word in ("--seed", "--only") else [word]
            elif hadoops or word not in ("--", "streaming", "mapred"):
                hadoops.append(word)
        return super().parse_args(ctx, [*own, "--", "", *hadoops])  # JOB is then empty.


@click.command(cls=JobOrArguments, short_help="Find the bugs that only a cluster would show.")
@job_argument
@inputs_argument
@define_option
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Chooses the sample and the shuffling."
)
@click.option("--only", multiple=True, type=click.Choice(list(LIBERTIES)), help="Try only this liberty.")
@click.option("--python", metavar="COMMAND", help="The interpreter for a job's Python scripts, such as pypy3.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@format_option
@columns_option
def check(
    job: str,
    inputs: tuple[str, ...],
    properties: dict[str, str],
    seed: int,
    only: tuple[str, ...],
    python: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Find the bugs that only a cluster would show.

    Runs the job on a sample of the input under each liberty that Hadoop may take, and compares the results.
    Exits with 0 if they agree, 1 for findings, 2 for a mistake in the command and 3 if a step had too little data.

    \b
    Examples:
      streamkit check myjob data/
      streamkit check -files m.py,r.py -input data -mapper m.py -reducer r.py
    """
    tune_this_process()
    from streamkit.check.job import check_command_line, check_folder
    from streamkit.job.model import Options

    try:
        if job:
            report = check_folder(
                job_as_given(job, given), inputs, Options(properties=properties, python=python), only, seed
            )
        else:
            report = check_command_line(inputs, only, seed)
    except LaunchError as error:
        error.exit_code = 2
        raise
    click.echo(json.dumps(report.as_json()) if as_json else str(report))
    sys.exit(report.exit_code)


@click.command(short_help="Run a job on a Hadoop cluster.")
@job_argument
@inputs_argument
@click.option("-o", "--output", type=PATH, required=True, metavar="FOLDER", help="Where the parts go.")
@reducers_option
@define_option
@click.option("--local-paths", is_flag=True, help="Upload the inputs from here, and download the result.")
@overwrite_option
@resume_option
@click.option("--python", metavar="COMMAND", help="The nodes' interpreter for Python scripts.")
@click.option("--archive", "archives", multiple=True, metavar="FILE[#NAME]", help="Unpack this in each task's folder.")
@click.option("--libjars", multiple=True, metavar="JAR[,JAR...]", help="Add these to the class path, as for Avro.")
@click.option("--skip-bad", type=int, hidden=True)
@click.option("--allow-large", is_flag=True, help="Ship more than 100 MB of the job's files.")
@click.option("--resource-manager", metavar="HOST:PORT", help="The YARN cluster.  [default: the client's]")
@click.option("--fs", metavar="URI", help="The file system.  [default: the client's]")
@click.option("--hadoop", metavar="PATH", help="The `hadoop` command, or its home.")
@click.option("--streaming-jar", metavar="PATH", help="hadoop-streaming.jar, if it is in no usual place.")
@click.option(
    "--temporary-cluster",
    type=click.IntRange(1, 16),
    metavar="N",
    help="Start HDFS and YARN here with N node managers, for this job alone. Implies --local-paths.",
)
@click.option("--keep", type=click.FloatRange(min=0), metavar="SECONDS", help="Keep the temporary cluster for a while.")
@dry_run_option
@json_option
@quiet_option
@format_option
@columns_option
@failing_as_json
def submit(
    job: str, inputs: tuple[str, ...], output: str, as_json: bool, dry_run: bool, quiet: bool, **given: Any
) -> None:
    """Run a job on Hadoop, through the client and the configuration that you already have.

    Paths are the cluster's, unless --local-paths is given.

    \b
    Examples:
      streamkit submit wordcount /data/books -o counts -r 8
      streamkit submit wordcount books/ -o counts --temporary-cluster 2
    """
    tune_this_process()
    from streamkit.cluster.submit import Submission
    from streamkit.hadoop.conf import Conf
    from streamkit.report.terminal import reporting

    with reporting(job, verbose=False, conf=Conf(), brief=False, quiet=quiet) as reporter:
        loaded = job_as_given(job, given)
        submission = Submission(loaded, inputs, output, reporter, **given)
        if dry_run:
            print_commands(submission.commands())
        else:
            submission.run(lambda summary: reporter.summarise(summary, as_json))


@click.command(short_help="List the bundled jobs.")
@click.option("--paths", is_flag=True, help="Show each job's folder, to read or copy it.")
def jobs(paths: bool) -> None:
    """List the bundled jobs, which run by name from any folder.

    \b
    Example:
      streamkit jobs --paths
    """
    from streamkit.job.folder import bundled_jobs, load_job

    for name, folder in bundled_jobs().items():
        click.echo(f"{name:16}{folder if paths else load_job(folder).description}")
