"""What the commands that take a job folder have in common."""

import json
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click
from click.shell_completion import CompletionItem

if TYPE_CHECKING:
    from streamkit.job.summary import Summary
    from streamkit.report.plain import PlainReporter

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _definitions(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    for value in values:
        if not value.partition("=")[0] or "=" not in value:
            raise click.BadParameter(f"write NAME=VALUE, not {value!r}.")
    return dict(value.split("=", 1) for value in values)


def _complete_job(context: click.Context, argument: click.Parameter, typed: str) -> list[CompletionItem]:
    from streamkit.job.folder import bundled_jobs

    bundled = [CompletionItem(name) for name in bundled_jobs() if typed and name.startswith(typed)]
    return bundled or [CompletionItem(typed, type="dir")]


PATH = click.Path(readable=False)  # for the shell's completion; the commands do their own checking
job_argument: Decorator = click.argument("job", shell_complete=_complete_job)
inputs_argument: Decorator = click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="INPUT...")
reducers_option: Decorator = click.option(
    "-r", "--reducers", type=click.IntRange(min=0), metavar="N", help="The number of reducers; 0 is map-only."
)
define_option: Decorator = click.option(
    "-D",
    "properties",
    multiple=True,
    callback=_definitions,
    metavar="NAME=VALUE",
    help="Set one of the job's variables, or a Hadoop property.",
)
dry_run_option: Decorator = click.option("--dry-run", is_flag=True, help="Print each step's command line and stop.")
overwrite_option: Decorator = click.option(
    "--overwrite", is_flag=True, help="Replace an earlier job's output, once this one has succeeded."
)
resume_option: Decorator = click.option(
    "--resume", is_flag=True, help="Go on from the steps that a failed run finished."
)
json_option: Decorator = click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
verbose_option: Decorator = click.option("-v", "--verbose", is_flag=True, help="Show the scripts' stderr as they run.")


def print_commands(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(os.fsencode(line))


def print_summary(summary: "Summary", reporter: "PlainReporter", as_json: bool) -> None:
    from streamkit.report.summary import summary_text

    if as_json:
        click.echo(json.dumps(summary.as_json()), err=summary.output is None)
    else:
        reporter.say(summary_text(summary))
