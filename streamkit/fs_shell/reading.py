"""The verbs that print a file's content: cat, text, head and tail."""

import time

from streamkit.errors import UsageError
from streamkit.fs_shell.call import Call
from streamkit.fs_shell.items import Item, literal
from streamkit.units import KIB, MIB


def cat(call: Call) -> None:
    call.each(call.expand(call.operands), lambda item: call.write(item.chunks()))


def text(call: Call) -> None:
    from streamkit.tuning import tune_this_process

    tune_this_process()
    from streamkit.diagnose.observations import refuse_loss
    from streamkit.formats.as_text import text_of

    def show(item: Item) -> None:
        item.require_file()
        file = item.place.input_file(item.path)
        # Hadoop knows gzip by its first bytes too, and `text_of` chooses a codec by the name.
        if _read(item, 0, 2) == b"\x1f\x8b":
            file = file._replace(path=file.path.removesuffix(".gz") + ".gz")
        call.write(text_of(file, refuse_loss))

    call.each(call.expand(call.operands), show)


def _read(item: Item, start: int, size: int) -> bytes:
    item.require_file()
    with item.place.opened(item.path) as file:
        file.seek(start)
        return file.read(size)


def head(call: Call) -> None:
    call.write([_read(literal(call.operands[0], call.default), 0, KIB)])


def tail(call: Call) -> None:
    pause = call.flags.get("s", "5000")
    if not pause.isdecimal():
        raise UsageError(f'For input string: "{pause}"')
    item = literal(call.operands[0], call.default)
    position = max(0, item.found.size - KIB)
    while True:
        chunk = _read(item, position, MIB)
        call.write([chunk])
        position += len(chunk)
        if not call.has("f"):
            return
        if not chunk:
            time.sleep(int(pause) / 1000)
