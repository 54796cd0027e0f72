"""`streamkit run`."""

import sys

import click

from streamkit.cli import common
from streamkit.tuning import tune_this_process


@click.command()
@common.job_argument
@common.inputs_argument
@click.option("-o", "--output", type=common.PATH, metavar="FOLDER", help="Where the parts go.  [default: stdout]")
@common.reducers_option
@common.define_option
@click.option(
    "-j", "--workers", type=click.IntRange(min=1), metavar="N", help="Tasks to run at once.  [default: all cores]"
)
@click.option("--memory", metavar="SIZE", help="The sort's budget, such as 2G.  [default: a quarter of all]")
@click.option("--scratch", metavar="FOLDER", help="Where to work.  [default: $TMPDIR]")
@common.overwrite_option
@common.resume_option
@click.option("--report", type=common.PATH, metavar="FILE", help="Write an HTML page about the run.")
@click.option("--no-bisect", "bisect", flag_value="false", help="Do not rerun a failed mapper to find the record.")
@common.dry_run_option
@common.json_option
@common.verbose_option
def command(
    job: str,
    inputs: tuple[str, ...],
    output: str | None,
    reducers: int | None,
    properties: dict[str, str],
    overwrite: bool,
    resume: bool,
    dry_run: bool,
    as_json: bool,
    verbose: bool,
    **settings: str | int | None,
) -> None:
    """Run a job on this machine.

    JOB is a folder with a mapper.* or a job.toml, or the name of a bundled job. An INPUT is a file, a folder,
    a glob, or - for stdin.

    \b
    Examples:
      streamkit run wordcount books/ -o counts -r 2
      cat access.log | streamkit run grep - -D PATTERN=404 | head
    """
    from streamkit.job.arguments import Options
    from streamkit.job.folder import load_job
    from streamkit.report.session import reporting

    loaded = load_job(job)
    output = None if output == "-" else output
    if output is None and (resume or overwrite):
        raise click.UsageError("--resume and --overwrite need -o.")
    properties |= {f"streamkit.{name}": str(value) for name, value in settings.items() if value}
    options = Options(reducers, properties, overwrite, resume)
    tune_this_process()
    from streamkit.local.run import commands_for, run_job

    if dry_run:
        common.print_commands(commands_for(loaded, inputs, output or "output", options))
        return
    with (
        reporting(loaded.name, verbose, properties.get("streamkit.report")) as reporter,
        open(sys.stdout.fileno(), "wb", closefd=False) as stdout,
    ):
        summary = run_job(loaded, inputs, stdout.write if output is None else output, options, reporter)
    common.print_summary(summary, reporter, as_json)
