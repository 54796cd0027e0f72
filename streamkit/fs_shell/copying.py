"""The verbs that take data from sources to a destination: put, get, cp, mv, getmerge and appendToFile."""

import os
import stat
from collections.abc import Iterator
from itertools import chain

from streamkit.errors import StreamkitError
from streamkit.fs_shell.call import Call
from streamkit.fs_shell.changing import make_folders, remove
from streamkit.fs_shell.items import LOCAL, MISSING, Item, PathError, literal, matches
from streamkit.units import MIB


def put(call: Call) -> None:
    texts, last = _sources_and_destination(call)
    destination = _one_match(call, last)
    if texts == ["-"]:
        _check_destination(call, 1, destination)
        target = _target("-", destination)
        _check_target(call, target)
        target.place.write(target.path, _stdin(), replace=call.has("f"))
    else:
        _copy_all(call, [_local_source(text) for text in texts], destination)


def get(call: Call) -> None:
    texts, last = _sources_and_destination(call)
    _copy_all(call, call.expand(texts), literal(last, LOCAL))


def cp(call: Call) -> None:
    texts, last = _sources_and_destination(call)
    destination = _one_match(call, last)
    _copy_all(call, call.expand(texts), destination)


def move_from_local(call: Call) -> None:
    texts, last = _sources_and_destination(call)
    sources, destination = [_local_source(text) for text in texts], _one_match(call, last)
    _check_destination(call, len(sources), destination)

    def move(source: Item) -> None:
        target, failures = _target(source.name, destination), call.failures
        if target.is_folder:
            raise PathError(target, "File exists")
        if source.status and source.identity == target.identity:
            raise PathError(f"{source}' to `{target}", "are identical")
        _copy(call, source, target)
        if call.failures == failures and (source.is_folder or stat.S_ISREG(source.found.mode)):
            remove(source)

    call.each(sources, move)


def mv(call: Call) -> None:
    texts, last = _sources_and_destination(call)
    destination, sources = _one_match(call, last), call.expand(texts)
    _check_destination(call, len(sources), destination)

    def move(source: Item) -> None:
        target = _target(source.name, destination)
        _refuse_nesting(source, target)
        if source.place.prefix != target.place.prefix:
            raise PathError(source, "Does not match target filesystem")
        _check_target(call, target)
        source.place.move(source.path, target.path)

    call.each(sources, move)


def getmerge(call: Call) -> None:
    texts, last = _sources_and_destination(call)
    target = literal(last, LOCAL)
    files: list[Item] = []

    def gather(item: Item) -> None:
        inside = item.children() if item.found.is_folder else [item]
        files.extend(file for file in inside if not file.is_folder)

    def merged() -> Iterator[bytes]:
        for file in files:
            yield from file.chunks()
            if call.has("nl") and (file.found.size or not call.has("skip-empty-file")):
                yield b"\n"

    call.each(call.expand(texts), gather)
    if target.status:
        target.require_file()
    if not call.failures:
        make_folders(target.folder())
        target.place.write(target.path, merged(), replace=True)


def append_to_file(call: Call) -> None:
    texts, last = _sources_and_destination(call)
    target = _one_match(call, last)
    if target.is_folder:
        raise StreamkitError(f"Cannot append to directory {target.path}; already exists as a directory.")
    sources = [] if texts == ["-"] else [_local_source(text) for text in texts]
    for source in sources:
        source.require_file()
        if source.identity == target.identity:
            raise PathError(f"{source}' to `{target}", "are identical")
    chunks = (chunk for source in sources for chunk in source.chunks()) if sources else _stdin()
    if target.status:
        target.place.append(target.path, chunks)
    else:
        make_folders(target.folder())
        target.place.write(target.path, chunks, replace=False)


def _local_source(text: str) -> Item:
    """Hadoop reads these as URIs, so scripts write a space as `%20`. A file that has the very name comes first."""
    item = literal(text, LOCAL)
    if "%" not in text or item.status:
        return item
    from urllib.parse import unquote

    decoded = literal(unquote(text.replace("%00", "%2500")), LOCAL)
    return decoded if decoded.status else item


def _stdin() -> Iterator[bytes]:
    while chunk := os.read(0, MIB):
        yield chunk


def _sources_and_destination(call: Call) -> tuple[list[str], str]:
    return (call.operands[:-1], call.operands[-1]) if len(call.operands) > 1 else (call.operands, ".")


def _one_match(call: Call, text: str) -> Item:
    found = matches(text, call.default)
    if len(found) != 1:
        raise PathError(text, "Too many matches" if found else MISSING)
    return found[0]


def _check_destination(call: Call, source_count: int, destination: Item) -> None:
    if source_count > 1:
        if not destination.found.is_folder:
            raise PathError(destination, "Is not a directory")
    elif destination.status:
        if not destination.is_folder:
            _check_target(call, destination)
    elif destination.shown.rpartition("/")[2] in ("", ".", ".."):
        raise PathError(destination, f"{MISSING}: `{destination.uri}'")
    else:
        destination.require_its_folder()


def _target(name: str, destination: Item) -> Item:
    """Return where a source of that name goes. The top of a file system has no name, so it gives only its content."""
    return destination.child(name) if name and destination.is_folder else destination


def _check_target(call: Call, target: Item) -> None:
    if target.status and not call.has("f"):
        raise PathError(target, "File exists")
    if target.is_folder:
        raise PathError(target, "Is a directory")


def _refuse_nesting(source: Item, target: Item) -> None:
    if source.found.is_folder and source.holds(target):
        problem = "are identical" if target.holds(source) else "is a subdirectory of itself"
        raise PathError(f"{source}' to `{target}", problem)


def _copy_all(call: Call, sources: list[Item], destination: Item) -> None:
    _check_destination(call, len(sources), destination)
    call.each(sources, lambda source: _copy(call, source, _target(source.name, destination)))


def _copy(call: Call, source: Item, target: Item) -> None:
    """Copy a file or a tree. Links are followed, so the copy has none."""
    status = source.found
    if status.is_folder:
        _refuse_nesting(source, target)
        children = source.children()
        make_folders(target)
        call.each(children, lambda child: _copy(call, child, target.child(child.name)))
    else:
        if source.parent and not stat.S_ISREG(status.mode):  # Reading a pipe that nobody named could wait for ever.
            raise PathError(source, "Is not a regular file")
        _check_target(call, target)
        if source.identity == target.identity:
            return
        chunks = source.chunks()
        first = next(chunks, b"")  # A source that cannot be read is found before the target is touched.
        target.place.write(target.path, chain([first], chunks), replace=call.has("f"))
    if call.has("p"):
        target.place.set_mode(target.path, status.mode & 0o1777)
        target.place.set_time(target.path, status.modified)
