"""Reading a command line of `hadoop fs`, and running its verb."""

import re
import signal
import sys
from collections.abc import Callable
from typing import NamedTuple

from streamkit.errors import UsageError
from streamkit.fs_shell import changing, copying, listing, reading
from streamkit.fs_shell.call import Call
from streamkit.fs_shell.items import LOCAL
from streamkit.report.text import printable
from streamkit.storage import stand_in

WRONG_USAGE = 255


class Verb(NamedTuple):
    act: Callable[[Call], None]
    usage: str  # The flags are read from this text. One that is written as `[-t <count>]` takes a value.
    fewest: int = 1
    most: int = sys.maxsize


_THREADS = "[-t <threads>] [-q <queue>]"
_PUT = Verb(copying.put, f"[-f] [-p] [-l] [-d] {_THREADS} <localsrc> ... <dst>")
_GET = Verb(copying.get, f"[-f] [-p] [-ignoreCrc] {_THREADS} <src> ... <localdst>")
VERBS = {
    "appendToFile": Verb(copying.append_to_file, "[-n] <localsrc> ... <dst>", 2),
    "cat": Verb(reading.cat, "[-ignoreCrc] <src> ..."),
    "chgrp": Verb(changing.chown, "[-R] GROUP PATH...", 2),
    "chmod": Verb(changing.chmod, "[-R] <MODE[,MODE]... | OCTALMODE> PATH...", 2),
    "chown": Verb(changing.chown, "[-R] [OWNER][:[GROUP]] PATH...", 2),
    "copyFromLocal": _PUT,
    "copyToLocal": _GET,
    "count": Verb(listing.count, "[-q] [-h] [-v] [-u] [-x] <path> ..."),
    "cp": Verb(copying.cp, f"[-f] [-p] [-d] {_THREADS} <src> ... <dst>", 2),
    "du": Verb(listing.du, "[-s] [-h] [-v] [-x] <path> ...", 0),
    "get": _GET,
    "getmerge": Verb(copying.getmerge, "[-nl] [-skip-empty-file] <src> <localdst>", 2),
    "head": Verb(reading.head, "<file>", 1, 1),
    "ls": Verb(listing.ls, "[-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [<path> ...]", 0),
    "mkdir": Verb(changing.mkdir, "[-p] <path> ..."),
    "moveFromLocal": Verb(copying.move_from_local, "[-f] [-p] [-l] [-d] <localsrc> ... <dst>"),
    "mv": Verb(copying.mv, "<src> ... <dst>", 2),
    "put": _PUT,
    "rm": Verb(changing.rm, "[-f] [-r] [-R] [-skipTrash] [-safely] <src> ..."),
    "rmdir": Verb(changing.rmdir, "[--ignore-fail-on-non-empty] <dir> ..."),
    "rmr": Verb(changing.rmr, "[-f] [-skipTrash] <src> ..."),
    "setrep": Verb(changing.setrep, "[-R] [-w] <rep> <path> ...", 2),
    "stat": Verb(listing.stat_, "[-R] [format] <path> ..."),
    "tail": Verb(reading.tail, "[-f] [-s <milliseconds>] <file>", 1, 1),
    "test": Verb(listing.test, "[-d] [-e] [-f] [-s] [-w] [-r] [-z] <path>", 1, 1),
    "text": Verb(reading.text, "[-ignoreCrc] <src> ..."),
    "touchz": Verb(changing.touchz, "<path> ..."),
}


def run(arguments: list[str]) -> int:
    """Run what follows `hadoop fs` or `hdfs dfs`, and return the exit code. This is meant to be a process's one job."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))  # Unwinding removes a partial file.
    try:
        default, words = _generic_options(arguments)
    except UsageError as error:
        return _refuse(str(error), "")
    if not words:
        return _refuse("A command is missing.", "")
    name = words[0].removeprefix("-")
    if words[0] in ("-help", "-usage"):
        print(_usage(words[1].removeprefix("-") if words[1:] else ""))
        return 0
    if name not in VERBS or name == words[0]:
        hint = f"\nDid you mean -{name}?  This command begins with a dash." if name in VERBS else ""
        if words[0][:1] in ("\u2013", "\u2014") and words[0][1:] in VERBS:
            hint = f"\nThat is a typographic dash. Type -{words[0][1:]} with a hyphen."
        return _refuse(f"{words[0]}: Unknown command{hint}", "")
    try:
        call = Call(name, *_flags_and_operands(VERBS[name], words[1:]), default)
        with call.reporting():
            VERBS[name].act(call)
    except UsageError as error:
        return _refuse(f"-{name}: {error}", name)
    except BrokenPipeError:
        return 1  # The reader has had enough, as in `-cat big | head`.
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 1 if call.failures else 0


def _generic_options(arguments: list[str]) -> tuple[str, list[str]]:
    """Return the URI of the default file system, and the words from the verb on."""
    default = stand_in.NAME_NODE if stand_in.is_default() else LOCAL
    words = list(arguments)
    while words and (words[0] == "-fs" or words[0].startswith("-D")):
        option = words.pop(0)
        if option in ("-fs", "-D") and not words:
            raise UsageError(f"{option}: Missing argument")
        setting = f"fs.defaultFS={words.pop(0)}" if option == "-fs" else option[2:] or words.pop(0)
        key, _, value = setting.partition("=")
        if key in ("fs.defaultFS", "fs.default.name"):
            default = LOCAL if value == "local" else value
        elif key.startswith("fs.") and setting != "fs.trash.interval=0":
            # To ignore an endpoint, a key or the trash would put data where it is not expected.
            raise UsageError(f"-D {key}: streamkit does not read this property.")
    return default, words


def _flags_and_operands(verb: Verb, arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """Flags come first. After the first operand or `--`, every word is an operand."""
    takes_value = dict(re.findall(r"\[-([\w-]+)( <)?", verb.usage))
    flags, words = {}, list(arguments)
    while words and words[0].startswith("-") and words[0] != "-":
        flag = words.pop(0)[1:]
        if flag == "-":
            break
        if flag not in takes_value:
            raise UsageError(f"Illegal option -{flag}")
        flags[flag] = words.pop(0) if takes_value[flag] and words else ""
    if len(words) < verb.fewest:
        raise UsageError(f"Not enough arguments: expected {verb.fewest} but got {len(words)}")
    if len(words) > verb.most:
        raise UsageError(f"Too many arguments: expected {verb.most} but got {len(words)}")
    return flags, words


def _usage(name: str) -> str:
    start = "Usage: hadoop fs [generic options]"
    if name in VERBS:
        return f"{start} -{name} {VERBS[name].usage}"
    verbs = "".join(f"\n\t[-{name} {verb.usage}]" for name, verb in VERBS.items())
    return f"{start}{verbs}\n\nThese are the commands that streamkit has. Its generic options are -D and -fs."


def _refuse(message: str, name: str) -> int:
    print(printable(message), _usage(name), sep="\n", file=sys.stderr)
    return WRONG_USAGE
