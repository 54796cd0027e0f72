"""`streamkit check`."""

import json
import sys

import click

from streamkit.check.findings import LIBERTIES
from streamkit.cli import common
from streamkit.errors import LaunchError
from streamkit.tuning import tune_this_process


class JobOrArguments(click.Command):
    """A Hadoop Streaming argument list, known by its -input, is kept from click's parser."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not {"-input", "--input"} & set(args):
            return super().parse_args(ctx, args)
        own: list[str] = []
        hadoops: list[str] = []
        words = iter(args)
        for word in words:
            if word.partition("=")[0] in ("--json", "--seed", "--only"):
                own += [word, next(words, "")] if word in ("--seed", "--only") else [word]
            elif hadoops or word not in ("--", "streaming", "mapred"):
                hadoops.append(word)
        return super().parse_args(ctx, [*own, "--", "", *hadoops])  # with an empty JOB


@click.command(cls=JobOrArguments)
@common.job_argument
@common.inputs_argument
@common.define_option
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Chooses the sample and the shuffling."
)
@click.option("--only", multiple=True, type=click.Choice(list(LIBERTIES)), help="Try only this liberty.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def command(
    job: str, inputs: tuple[str, ...], properties: dict[str, str], seed: int, only: tuple[str, ...], as_json: bool
) -> None:
    """Find the bugs that only a cluster would show.

    Runs the job on a sample of the input under each liberty that Hadoop may take, and compares the results.
    Exits with 0 if they agree, 1 for findings and 2 for a mistake in the command.

    \b
    Examples:
      streamkit check myjob data/
      streamkit check -files m.py,r.py -input data -mapper m.py -reducer r.py
    """
    tune_this_process()
    from streamkit.check.job import check_command_line, check_folder
    from streamkit.job.arguments import Options
    from streamkit.job.folder import load_job

    try:
        if job:
            report = check_folder(load_job(job), inputs, Options(properties=properties), only, seed)
        else:
            report = check_command_line(inputs, only, seed)
    except LaunchError as error:
        error.exit_code = 2
        raise
    click.echo(json.dumps(report.as_json()) if as_json else str(report))
    sys.exit(0 if report.sound else 1)
