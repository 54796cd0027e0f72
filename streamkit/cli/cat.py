"""`streamkit cat`."""

import sys

import click

from streamkit.cli.common import PATH
from streamkit.tuning import tune_this_process


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="PATH...")
def command(paths: tuple[str, ...]) -> None:
    """Print the records of files or output folders as text, like `hadoop fs -text`.

    Reads text in any of Hadoop's codecs, SequenceFiles and Avro files.

    \b
    Example:
      streamkit cat counts/ | head
    """
    tune_this_process()
    import os

    from streamkit.formats.as_text import text_of
    from streamkit.formats.listing import InputFile, list_inputs
    from streamkit.job.conf import Conf
    from streamkit.local.inputs import input_patterns

    with open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
        for path in paths:
            # Unlike a job, this reads a hidden file that is named outright.
            named = [InputFile.at(path)] if os.path.isfile(path) else []
            for file in named or list_inputs(input_patterns([path], None), Conf()):
                stdout.writelines(text_of(file))
