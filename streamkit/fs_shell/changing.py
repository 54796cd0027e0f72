"""The verbs that change names and attributes: mkdir, touchz, rm, rmdir, chmod, chown and setrep."""

import re
import stat
import sys

from streamkit.errors import StreamkitError, UsageError
from streamkit.fs_shell.call import Call
from streamkit.fs_shell.items import MISSING, Item, PathError

_MODE_CLAUSE = re.compile(r"([ugoa]*)([-+=])([rwxXt]*)")


def make_folders(item: Item) -> None:
    nearest = item
    while not nearest.status and nearest.path != "/":
        nearest = nearest.folder()
    if nearest.status and not nearest.is_folder:
        if nearest is item:
            raise PathError(item, "Is not a directory")
        raise StreamkitError(f"{nearest.path} (is not a directory)")
    if not item.status:
        item.place.make_folder(item.path)


def remove(item: Item) -> None:
    if item.path == "/":
        raise PathError(item, "Input/output error")  # This is how Hadoop refuses.
    item.place.remove(item.path)


def mkdir(call: Call) -> None:
    def make(item: Item) -> None:
        # An earlier argument may have made this folder or its parent.
        item = Item(item.place, item.path, item.shown)
        if not call.has("p"):
            if item.is_folder:
                raise PathError(item, "File exists")
            if not item.folder().status:
                raise PathError(item.folder(), MISSING)
        make_folders(item)

    call.each(call.expand(call.operands), make)


def touchz(call: Call) -> None:
    def touch(item: Item) -> None:
        if item.status:
            item.require_file()
            if item.status.size:
                raise PathError(item, "Not a zero-length file")
        item.require_its_folder()
        item.place.write(item.path, [], replace=bool(item.status))

    call.each(call.expand(call.operands), touch)


def rm(call: Call) -> None:
    def delete(item: Item) -> None:
        if call.has("f") and not item.status:
            return
        if item.found.is_folder and not call.has("r", "R"):
            raise PathError(item, "Is a directory")
        remove(item)
        call.say(f"Deleted {item}")

    call.each(call.expand(call.operands, must_match=not call.has("f")), delete)


def rmr(call: Call) -> None:
    print("rmr: DEPRECATED: Please use '-rm -r' instead.", file=sys.stderr)
    call.flags["r"] = ""
    rm(call)


def rmdir(call: Call) -> None:
    def delete(item: Item) -> None:
        if not item.found.is_folder:
            raise PathError(item, "Is not a directory")
        if not item.children():
            remove(item)
        elif not call.has("-ignore-fail-on-non-empty"):
            raise PathError(item, "Directory is not empty")

    call.each(call.expand(call.operands), delete)


def chmod(call: Call) -> None:
    change, *paths = call.operands
    _changed_mode(change, 0)  # A wrong mode is refused before any path is looked at.

    def set_mode(item: Item) -> None:
        item.place.set_mode(item.path, _changed_mode(change, item.found.mode))

    call.each_below(call.expand(paths), set_mode, recursive=call.has("R"))


def _changed_mode(change: str, before: int) -> int:
    """Apply a mode such as `755` or `u+x,go-w`."""
    if re.fullmatch(r"\+?[01]?[0-7]{3}", change):
        return int(change, 8)
    mode = before & 0o1777
    can_run = stat.S_ISDIR(before) or before & 0o111
    bits_of = {"r": 0o444, "w": 0o222, "x": 0o111, "X": 0o111 if can_run else 0, "t": 0o1000}
    bits_for = {"u": 0o700, "g": 0o070, "o": 0o1007, "a": 0o1777}
    for clause in change.split(","):
        if not (match := _MODE_CLAUSE.fullmatch(clause)):
            raise UsageError(f"chmod : mode '{change}' does not match the expected pattern.")
        who, operator, letters = match.groups()
        mask = 0
        for letter in who or "a":
            mask |= bits_for[letter]
        bits = mask & sum({bits_of[letter] for letter in letters})
        mode = {"+": mode | bits, "-": mode & ~bits, "=": mode & ~mask | bits}[operator]
    return mode


def chown(call: Call) -> None:
    """Only look for the paths, since everything belongs to the one user."""
    call.each(call.expand(call.operands[1:]), lambda item: item.found)


def setrep(call: Call) -> None:
    """Print what Hadoop would. There is always one copy."""
    copies, *paths = call.operands
    if not copies.isdecimal() or int(copies) < 1:
        call.fail("Illegal replication, a positive integer expected")
        raise UsageError(f'For input string: "{copies}"')
    items: list[Item] = []
    call.each_below(call.expand(paths), items.append)
    files = [item for item in items if not item.is_folder]
    for file in files:
        call.say(f"Replication {copies} set: {file}")
    if call.has("w"):
        for file in files:
            call.say(f"Waiting for {file} ... done")
