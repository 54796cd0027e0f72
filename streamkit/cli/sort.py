"""`streamkit sort`."""

import os
import sys

import click

from streamkit.tuning import tune_this_process


@click.command()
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
def command(
    specs: tuple[str, ...],
    numeric: bool,
    reverse: bool,
    separator: str,
    key_fields: int | None,
    memory: str,
    workers: str,
    scratch: str,
) -> None:
    """Sort stdin to stdout as Hadoop's shuffle does.

    Keys are compared as bytes, in any locale, and values not at all: equal keys come out last first.
    As on Hadoop, a line that is all key gains a separator. With -k alone, lines stay as they are.

    \b
    Example:
      ./mapper.py < clicks.tsv | streamkit sort -k1,1 -k2,2nr | ./reducer.py
    """
    tune_this_process()
    from streamkit.job.conf import Conf
    from streamkit.job.keyspec import parse_key_options
    from streamkit.local.pipe_sort import sort_stream
    from streamkit.local.pipes import PipeReader, widen
    from streamkit.local.resources import Resources
    from streamkit.local.settings import Settings
    from streamkit.report.plain import PlainReporter
    from streamkit.shuffle.batch import WHOLE_LINE, Cut
    from streamkit.shuffle.order import KeyFieldOrder

    if not separator or separator == "\\t":
        raise click.BadParameter("give the separator itself; a tab is the default.", param_hint="-t")
    options = " ".join([*(f"-k{spec}" for spec in specs), *["-n"] * numeric, *["-r"] * reverse])
    parsed = parse_key_options(options).specs
    order = KeyFieldOrder(parsed, os.fsencode(separator), PlainReporter().warning) if parsed else None
    cut = WHOLE_LINE if specs and not key_fields else Cut(os.fsencode(separator), key_fields or 1)
    conf = Conf({"streamkit.memory": memory, "streamkit.workers": workers, "streamkit.scratch": scratch})
    stdin, stdout = sys.stdin.fileno(), sys.stdout.fileno()
    widen(stdin)
    widen(stdout)
    with Resources(Settings.read(conf)) as resources, open(stdout, "wb", closefd=False) as output:
        sort_stream(PipeReader(stdin).read_into, output.write, cut, order, resources)
