"""The `env` command."""

import os
import shlex
import signal

import click


@click.command(
    short_help="Run a script of `hadoop` and `hdfs` commands without Hadoop.",
    context_settings={"allow_interspersed_args": False},
)
@click.option("--local", is_flag=True, help="Make the real disk the default file system, as in standalone mode.")
@click.argument("command", nargs=-1, type=click.UNPROCESSED)
def env(local: bool, command: tuple[str, ...]) -> None:
    """Run a command with stand-ins for hadoop, hdfs, mapred and yarn on its PATH.

    Without a command, print the variables for a shell to take. The folder $STREAMKIT_HDFS, or else
    ~/.local/share/streamkit/hdfs, stands in for HDFS.

    \b
    Example:
      streamkit env bash run.sh
      eval "$(streamkit env)"
    """
    from streamkit.env.variables import stand_in_variables

    variables = stand_in_variables(local)
    if not command:
        lines = (f"export {name}={shlex.quote(value)};\n" for name, value in variables.items())
        click.echo(os.fsencode("".join(lines)), nl=False)
        return
    # Python ignores these signals, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # Unlike Python's exec, the shell's runs a script that has no #! line, and explains a missing command.
    shell = ["/bin/sh", "-c", 'exec "$@"', "streamkit env"]
    os.execve(shell[0], [*shell, *command], os.environ | variables)
