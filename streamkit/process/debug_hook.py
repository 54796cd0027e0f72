"""Makes pdb talk to the terminal, since a script's stdin and stdout carry its records.

Under --debug, the scripts' own interpreter imports a copy of this file as `sitecustomize`, so it keeps to the standard
library and to Python 3.6. `debugger.py` puts the file `session` beside that copy, and looks there for the file `quit`.
"""

import builtins
import marshal
import os
import pdb
import signal
import sys
import traceback
from types import FrameType, TracebackType
from typing import Any, Optional, Type

FOLDER = os.path.dirname(__file__)


class TerminalPdb(pdb.Pdb):
    has_greeted = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        with open(os.path.join(FOLDER, "session"), "rb") as session:
            terminal, self.title, self.originals = marshal.load(session)
        keyboard, screen = (
            open(os.open(terminal, os.O_RDWR | os.O_NOCTTY), mode, 1, "utf-8", "backslashreplace")  # noqa: SIM115
            for mode in "rw"
        )
        super().__init__(stdin=keyboard, stdout=screen, skip=[__name__], nosigint=True)
        if self.title and not TerminalPdb.has_greeted:
            TerminalPdb.has_greeted = True
            self.message(f"Debugging {self.title}. `p NAME` prints, `n` steps, `c` goes on and `q` ends the job.")

    def __del__(self) -> None:
        self.stdin.close()
        self.stdout.close()

    def set_trace(self, frame: Optional[FrameType] = None, **options: Any) -> None:
        if self.title:  # A trial run has none.
            super().set_trace(frame or sys._getframe(1), **options)

    def canonic(self, filename: str) -> str:
        """Name the user's own file in place of the task's copy."""
        if filename not in self.fncache:
            path = os.path.realpath(filename)
            for copy, original in self.originals.items():
                if (path + "/").startswith(copy + "/"):
                    self.fncache[filename] = original + path[len(copy) :]
        return self.fncache.get(filename) or super().canonic(filename)

    def interaction(self, *arguments: Any) -> None:
        """Whatever is run at the prompt reads and prints on the terminal too."""
        streams = sys.stdin, sys.stdout, sys.stderr
        sys.stdin, sys.stdout, sys.stderr = self.stdin, self.stdout, self.stdout
        try:
            super().interaction(*arguments)
        finally:
            sys.stdin, sys.stdout, sys.stderr = streams

    def do_quit(self, argument: str) -> None:
        """End the job."""
        open(os.path.join(FOLDER, "quit"), "w").close()
        try:
            os.killpg(os.getsid(0), signal.SIGKILL)  # A shell that started this script must not go on either.
        finally:
            os._exit(1)

    do_q = do_exit = do_EOF = do_quit  # type: ignore[assignment]

    def examine(self, error: BaseException, trace: TracebackType) -> None:
        """Show an uncaught exception, and open the prompt where it was raised."""
        if not self.title:
            return
        self.reset()
        text = "".join(traceback.format_exception(type(error), error, trace))
        for frame, _ in traceback.walk_tb(trace):
            name = frame.f_code.co_filename
            text = text.replace(f'File "{name}"', f'File "{self.canonic(name)}"')
        # The message may quote a record, which must not control the terminal.
        self.message("".join(each if each.isprintable() or each == "\n" else repr(each)[1:-1] for each in text.strip()))
        self.interaction(None, trace)


def _make_way_for_the_jobs_modules() -> None:
    """Importing pdb has loaded modules such as `code` and `token`, and a job may have its own of those names."""
    names = list(sys.modules)  # They are in the order of their loading.
    for name in names[names.index(__name__) + 1 :]:
        if os.path.isfile(f"{name}.py") or os.path.isfile(f"{name}/__init__.py"):
            del sys.modules[name]


def _import_the_users_sitecustomize() -> None:
    sys.path[:] = [entry for entry in sys.path if entry != FOLDER]
    this_module = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this_module)


def _install() -> None:
    print_exception = sys.excepthook

    def on_exception(kind: Type[BaseException], error: BaseException, trace: Optional[TracebackType]) -> None:
        sys.settrace(None)
        print_exception(kind, error, trace)
        if trace:  # A script that does not compile has no frame to look at.
            TerminalPdb().examine(error, trace)

    sys.excepthook = on_exception
    pdb.Pdb = TerminalPdb  # type: ignore[misc]
    # Python 3.6 has no breakpoint().
    vars(builtins).setdefault("breakpoint", lambda: TerminalPdb().set_trace(sys._getframe(1)))


if __name__ == "sitecustomize":
    _make_way_for_the_jobs_modules()
    try:
        _import_the_users_sitecustomize()
    finally:
        _install()
