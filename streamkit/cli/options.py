"""The options and arguments that several commands share."""

import functools
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click
from click.shell_completion import CompletionItem

from streamkit.errors import StreamkitError

if TYPE_CHECKING:
    from streamkit.job.model import Job


def _definitions(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    for value in values:
        if not value.partition("=")[0] or "=" not in value:
            raise click.BadParameter(f"write NAME=VALUE, not {value!r}, with no space around the `=`.")
    return dict(value.split("=", 1) for value in values)


def _complete_job(context: click.Context, argument: click.Parameter, typed: str) -> list[CompletionItem]:
    from streamkit.job.folder import bundled_jobs

    bundled = [CompletionItem(name) for name in bundled_jobs() if typed and name.startswith(typed)]
    return bundled or [CompletionItem(typed, type="file")]


PATH = click.Path(readable=False)  # for the shell's completion; the commands do their own checking
job_argument = click.argument("job", shell_complete=_complete_job)
inputs_argument = click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="INPUT...")
reducers_option = click.option(
    "-r", "--reducers", type=click.IntRange(min=0), metavar="N", help="The number of reducers; 0 is map-only."
)
define_option = click.option(
    "-D",
    "properties",
    multiple=True,
    callback=_definitions,
    metavar="NAME=VALUE",
    help="Set one of the job's variables, or a Hadoop property.",
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Print each step's command line and stop.")
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace an earlier job's output, once this one has succeeded."
)
resume_option = click.option("--resume", is_flag=True, help="Go on from the steps that a failed run finished.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the summary, or the failure, as JSON.")
format_option = click.option(
    "--input-format", metavar="NAME", help="Read the input as csv, parquet, orc, files and so on."
)
columns_option = click.option(
    "--columns", metavar="A,B", help="Read these columns of a table: names, or numbers if a CSV has no header."
)
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Print only warnings and failures.")


def failing_as_json(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def wrapper(**given: Any) -> None:
        try:
            command(**given)
        except (StreamkitError, OSError) as error:
            if given["as_json"] and not isinstance(error, BrokenPipeError):
                from streamkit.report.terminal import failure_as_json, print_json

                print_json(failure_as_json(given["job"], error), given["output"] not in (None, "-"))
            raise

    return wrapper


def job_as_given(job: str, given: dict[str, Any]) -> "Job":
    """Load the job, and take the options that change how it reads out of `given`."""
    from streamkit.job.folder import load_job, reading_table

    return reading_table(load_job(job), given.pop("input_format"), given.pop("columns"))


def print_commands(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(os.fsencode(line))
