"""The entry point: finds the command, and turns errors into messages and exit codes.

Each command imports what it needs when it runs, so that --help is quick.
"""

import gc
import os
import signal
import sys
from typing import NoReturn

import click

from streamkit import __version__
from streamkit.cli import env, folders, streams
from streamkit.errors import StreamkitError, require_posix
from streamkit.hadoop.wording import speak_for

_ENDING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]

COMMANDS = [
    folders.new,
    folders.run,
    folders.check,
    folders.submit,
    folders.jobs,
    env.env,
    streams.streaming,
    streams.jar,
    streams.sort,
    streams.cat,
]


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # The reader has gone, as `head` does.
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            raise Terminated(signal.SIGPIPE) from None


@click.group(cls=Commands, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="streamkit %(version)s")
@click.pass_context
def cli(context: click.Context) -> None:
    """Run Hadoop Streaming jobs without Hadoop, with Hadoop's results.

    \b
    Example:
      streamkit run wordcount books/ -o counts
    """
    speak_for(context.invoked_subcommand or "")


class Terminated(BaseException):
    """A signal, raised so that everything is cleaned up on the way out."""


def main(arguments: list[str] | None = None, site: list[str] | None = None) -> NoReturn:
    """Run a command. `site` holds generic options that come before those of a Hadoop command line."""
    try:
        require_posix()
    except StreamkitError as error:
        sys.exit(str(error))
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    _open_closed_streams()
    # A parent may have left these in any state. If SIGCHLD were ignored, the scripts' exit codes would be lost.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDING_SIGNALS)
    for name in _ENDING_SIGNALS:
        if signal.getsignal(name) is not signal.SIG_IGN:
            signal.signal(name, _terminate)
    # Commands flush what they print and close what they open. Python's own shutdown would only add time.
    os._exit(_exit_code(arguments, site or []))


def _open_closed_streams() -> None:
    """Open /dev/null in place of a closed standard stream, or the next file would take its number.

    Stderr then discards what it is given. The other two are opened the wrong way round, so that using them fails.
    """
    for number, name, access in ((0, "stdin", os.O_WRONLY), (1, "stdout", os.O_RDONLY), (2, "stderr", os.O_WRONLY)):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, access), number)
            setattr(sys, name, os.fdopen(number, "w" if number else "r", closefd=False))


def _exit_code(arguments: list[str] | None, site: list[str]) -> int:
    try:
        cli(arguments, prog_name="streamkit", obj=site)
    except SystemExit as ended:
        return int(ended.code or 0)
    except Terminated as terminated:
        _die_of(terminated.args[0])
    except (StreamkitError, OSError, MemoryError, RuntimeError) as error:
        from streamkit.report.failure import explain

        if isinstance(error, RuntimeError) and "new thread" not in str(error):
            raise
        click.echo(f"streamkit: {explain(error)}", err=True)
        return getattr(error, "exit_code", 1)
    return 0


def _terminate(number: int, frame: object) -> None:
    for name in _ENDING_SIGNALS:
        signal.signal(name, signal.SIG_DFL)  # A second signal kills at once, and the watcher cleans up.
    raise Terminated(number)


def _die_of(number: int) -> NoReturn:
    """End by the signal itself, so that a calling shell stops too."""
    os.kill(os.getpid(), number)
    sys.exit(128 + number)
