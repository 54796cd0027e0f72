"""The verbs that describe files: ls, du, count, stat and test."""

import re
import stat
import time

from streamkit.errors import UsageError
from streamkit.fs_shell.call import Call
from streamkit.fs_shell.items import Item
from streamkit.units import MIB


def ls(call: Call) -> None:
    # Like Hadoop's, the columns grow as wider values are met, and never shrink.
    widths = [0, 0, 10]

    def show(items: list[Item]) -> None:
        for item in items:
            values = item.found.owner, item.found.group, str(item.found.size)
            widths[:] = (max(width, len(value)) for width, value in zip(widths, values, strict=True))
        call.each(items, show_one)

    def show_one(item: Item) -> None:
        name = re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", item.shown) if call.has("q") else item.shown
        status = item.found
        kind, copies = ("d", "-") if status.is_folder else ("-", "1")
        details = (
            f"{kind}{_permissions(status.mode)} {copies:>3} {status.owner:{widths[0]}} {status.group:{widths[1]}} "
            f"{_size(call, status.size):>{widths[2]}} "
            f"{time.strftime('%Y-%m-%d %H:%M', time.localtime(status.modified // 10**9))} "
        )
        call.say(name if call.has("C") else details + name)
        if status.is_folder and call.has("R") and not call.has("d"):
            show(_in_order(call, item))

    def show_argument(item: Item) -> None:
        if not item.found.is_folder or call.has("d"):
            show([item])
            return
        items = _in_order(call, item)
        if items and not call.has("R", "C"):
            call.say(f"Found {len(items)} items")
        show(items)

    call.each(call.expand(call.operands or ["."]), show_argument)


def _in_order(call: Call, folder: Item) -> list[Item]:
    items = []
    for item in folder.children():
        with call.reporting(item):
            if item.status:  # A running job's files come and go.
                items.append(item)
    if call.has("t"):
        return sorted(items, key=lambda item: item.found.modified, reverse=not call.has("r"))
    if call.has("S"):
        return sorted(items, key=lambda item: item.found.size, reverse=not call.has("r"))
    return items[::-1] if call.has("r") else items


def _permissions(mode: int) -> str:
    return stat.filemode(mode & 0o1777)[1:]


def _size(call: Call, size: int) -> str:
    """With -h, write 1536 as `1.5 K` and 2048 as `2 K`."""
    if not call.has("h") or size < 1024:
        return str(size)
    power = (size.bit_length() - 1) // 10
    unit = 1024**power
    if size % unit == 0:
        return f"{size // unit} {' KMGTPE'[power]}"
    tenths = (size * 20 + unit) // (2 * unit)  # Java rounds a half up.
    if tenths == 10240:
        tenths, power = 10, power + 1
    return f"{tenths / 10} {' KMGTPE'[power]}"


def _totals(item: Item) -> tuple[int, int, int]:
    """Count the folders, the files and the bytes in a tree."""
    if not item.found.is_folder:
        return 0, 1, item.found.size
    folders, files, size = zip((1, 0, 0), *map(_totals, item.children()), strict=True)
    return sum(folders), sum(files), sum(size)


def du(call: Call) -> None:
    rows = [("SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME")] if call.has("v") else []

    def measure(item: Item) -> None:
        size = _size(call, _totals(item)[2])
        rows.append((size, size, item.shown))

    def measure_argument(item: Item) -> None:
        call.each(item.children() if item.is_folder and not call.has("s") else [item], measure)

    call.each(call.expand(call.operands or ["."]), measure_argument)
    first, second = (max((len(row[column]) for row in rows), default=0) for column in (0, 1))
    for size, consumed, name in rows:
        call.say(f"{size:{first}}  {consumed:{second}}  {name}")


def count(call: Call) -> None:
    def show(quotas: list[str], totals: list[str], name: str) -> None:
        line = "{:>12} {:>15} {:>15} {:>15} ".format(*quotas) if call.has("q", "u") else ""
        if call.has("q") or not call.has("u"):
            line += "{:>12} {:>12} {:>18} ".format(*totals)
        call.say(line + name)

    def show_item(item: Item) -> None:
        show(["none", "inf", "none", "inf"], [_size(call, total) for total in _totals(item)], item.shown)

    if call.has("v"):
        quotas = ["QUOTA", "REM_QUOTA", "SPACE_QUOTA", "REM_SPACE_QUOTA"]
        show(quotas, ["DIR_COUNT", "FILE_COUNT", "CONTENT_SIZE"], "PATHNAME")
    call.each(call.expand(call.operands), show_item)


def stat_(call: Call) -> None:
    form, *paths = call.operands if "%" in call.operands[0] else ["%y", *call.operands]
    if not paths:
        raise UsageError("Not enough arguments: expected 1 but got 0")

    def show(item: Item) -> None:
        status = item.found
        date = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(status.modified // 10**9))
        fields = {
            "a": f"{status.mode & 0o1777:o}",
            "A": _permissions(status.mode),
            "b": status.size,
            "F": "directory" if status.is_folder else "regular file",
            "g": status.group,
            "n": item.name,
            "o": 0 if status.is_folder else 128 * MIB,
            "r": 0 if status.is_folder else 1,
            "u": status.owner,
            **dict.fromkeys("xy", date),
            **dict.fromkeys("XY", status.modified // 10**6),
        }
        call.say(re.sub("%(.?)", lambda match: str(fields.get(match[1], match[1])), form))

    call.each_below(call.expand(paths), show, recursive=call.has("R"))


def test(call: Call) -> None:
    if len(call.flags) != 1:
        raise UsageError("Only one test flag is allowed" if call.flags else "No test flag given")
    (flag,) = call.flags

    def passes(item: Item) -> bool:
        if not (status := item.status):
            return False
        answers = {
            "e": True,
            "d": status.is_folder,
            "f": not status.is_folder,
            "s": status.size > 0,
            "z": status.size == 0,
            "r": status.mode & stat.S_IRUSR,
            "w": status.mode & stat.S_IWUSR,
        }
        return bool(answers[flag])

    if not all(map(passes, call.expand(call.operands))):
        call.failures += 1
