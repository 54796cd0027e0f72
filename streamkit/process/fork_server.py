"""Runs Python scripts in forks of this interpreter, so that each need not start its own.

    python fork_server.py SOCKET MODULE...

The scripts' own interpreter runs this file, so it keeps to the standard library and to Python 3.6. It imports the
modules, sends the names of all that it has loaded, and then serves until the socket closes.

A request is a marshalled (folder, argv, cold command, changed variables) with four descriptors: the script's stdin,
stdout and stderr, and a reply pipe. Two lines come down that pipe: the fork's process id, and later `end STATUS`.
"""

_FRESH_GLOBALS = dict(globals())  # This is what the interpreter gives to any script.

import _signal  # type: ignore[import-not-found]
import _socket
import _weakref
import atexit
import gc
import marshal
import os
import select
import sys

TYPE_CHECKING = False  # Importing typing would make every fork larger.
if TYPE_CHECKING:
    from types import CodeType, TracebackType
    from typing import Any, Dict, List, Optional, Tuple

    Request = Tuple[bytes, List[bytes], List[bytes], Dict[bytes, Optional[bytes]]]

LARGEST_REQUEST = 100_000
MARKER = b"STREAMKIT_ATTEMPT="
TIDYING_MODULES = ("_weakrefset", "importlib._bootstrap", "_frozen_importlib")  # Their callbacks only drop entries.


def main() -> None:
    channel = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET, 0, int(sys.argv[1]))
    for name in sys.argv[2:]:
        __import__(name)
    if _has_state_that_forks_would_share():
        return
    marker_address = _address_of_marker()
    _write_marker(os.environb[MARKER[:-1]], marker_address)  # If the system forbids this, no task is forked.
    sys.stdout.flush()
    sys.stderr.flush()
    channel.send(" ".join({name.partition(".")[0] for name in sys.modules}).encode())
    compile("", "", "exec")  # The first call builds the compiler's types, which takes a millisecond.
    if hasattr(gc, "freeze"):
        gc.freeze()  # A fork's collector then leaves these objects, and so their pages, alone.
    stderr, sys.stderr = sys.stderr, None  # A warning about forking must not wait in the buffer that forks inherit.
    request = _serve(channel)
    sys.stderr = stderr
    _become_task(request, marker_address)
    _run_script(request)


def _has_state_that_forks_would_share() -> bool:
    """Say whether something such as coverage or a sitecustomize.py has set up a thread, a tracer or a file."""
    has_threads = "threading" in sys.modules and sys.modules["threading"].active_count() > 1
    has_files = _open_files() > 4  # Ours are the three streams and the socket.
    return has_threads or has_files or bool(sys.gettrace() or sys.getprofile())


def _serve(channel: "Any") -> "Request":
    """Fork for each request, and report each fork's end. This returns in the fork only."""
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    _signal.set_wakeup_fd(wake)
    _signal.signal(_signal.SIGCHLD, lambda number, frame: None)
    replies: Dict[int, int] = {}  # by process id
    events = select.poll()
    events.register(channel, select.POLLIN)
    events.register(woken, select.POLLIN)
    while True:
        ready = dict(events.poll())
        if woken in ready:
            os.read(woken, 4096)
            _report_ends(replies)
        if channel.fileno() not in ready:
            continue
        message, attached, _, _ = channel.recvmsg(LARGEST_REQUEST, _socket.CMSG_SPACE(16))
        if not message:
            os._exit(0)
        *streams, reply = memoryview(attached[0][2]).cast("i")
        pid = os.fork()
        if not pid:
            break
        replies[pid] = reply
        for descriptor in streams:
            os.close(descriptor)

    os.setsid()
    os.write(reply, b"%d\n" % os.getpid())
    _signal.set_wakeup_fd(-1)
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
    for descriptor in (channel.detach(), woken, wake, reply, *streams, *replies.values()):
        os.close(descriptor)
    request: Request = marshal.loads(message)
    return request


def _report_ends(replies: "Dict[int, int]") -> None:
    while replies:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if not pid:
            return
        if pid not in replies:  # A shim that started this interpreter left it a child.
            continue
        try:
            os.write(replies[pid], b"end %d\n" % status)
        except BrokenPipeError:  # The runner has stopped waiting for this one.
            continue
        finally:
            os.close(replies.pop(pid))


def _address_of_marker() -> int:
    """Return where the marker's value lies among the variables that this process started with."""
    with open("/proc/self/stat", "rb") as status, open("/proc/self/environ", "rb") as variables:
        start = int(status.read().rpartition(b")")[2].split()[47])  # This is env_start in proc(5).
        return start + (b"\0" + variables.read()).index(b"\0" + MARKER) + len(MARKER)


def _write_marker(value: bytes, address: int) -> None:
    """Change the marker in /proc/PID/environ, where the runner looks for a task's stray children.

    Setting a variable leaves that file as it was. The server's marker was padded, so that a task's fits in its place.
    """
    memory = os.open("/proc/self/mem", os.O_WRONLY)
    os.pwrite(memory, value, address)
    os.close(memory)


def _become_task(request: "Request", marker_address: int) -> None:
    """Take on the folder, the variables and the random numbers that a new interpreter would have."""
    folder, _, _, variables = request
    own_folder = os.getcwd()
    os.chdir(folder)
    task_folder = os.getcwd()
    sys.path[:] = [entry.replace(own_folder, task_folder) for entry in sys.path]
    for name in ("PWD", "PYENV_DIR"):  # A shim that started this interpreter may have set them.
        if os.environ.get(name) == own_folder:
            os.environ[name] = task_folder
    for key, value in variables.items():
        if value is None:
            os.environb.pop(key, None)
        else:
            os.environb[key] = value
    _write_marker(os.environb[MARKER[:-1]], marker_address)
    for module in ("random", "numpy.random"):
        if module in sys.modules:
            sys.modules[module].seed()
    if "tempfile" in sys.modules:
        sys.modules["tempfile"].tempdir = None  # type: ignore[attr-defined]


def _run_script(request: "Request") -> None:
    """Run the script as `python SCRIPT` would."""
    sys.argv[:] = map(os.fsdecode, request[1])
    path = os.path.join(os.getcwd(), sys.argv[0]) if sys.version_info >= (3, 9) else sys.argv[0]
    try:
        code = _compiled(path)
    except Exception:  # A new interpreter words such an error in its own way.
        _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
        os.execv(request[2][0], request[2])
    if hasattr(sys, "orig_argv"):
        sys.orig_argv[sys.orig_argv.index("fork_server.py") :] = sys.argv
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    sys.modules["__main__"] = type(sys)("__main__")
    names = vars(sys.modules["__main__"])
    loader = type(_FRESH_GLOBALS["__loader__"])("__main__", path)
    names.update(_FRESH_GLOBALS, __doc__=None, __file__=path, __loader__=loader)
    shortcut = _QuickExit()
    try:
        try:
            exec(code, names)
            names.pop("__file__", None)  # The interpreter does this too.
            names.pop("__cached__", None)
        except SystemExit as leaving:
            if repr(leaving.code) not in ("None", "0"):
                raise
        except BaseException:
            _hide_own_frames()
            raise
        shortcut.take_if_safe()
    finally:
        if hasattr(gc, "unfreeze"):
            gc.unfreeze()  # A frozen object, such as a cache, could otherwise keep the script's files from closing.


def _compiled(path: str) -> "CodeType":
    with open(path, "rb") as source:
        return compile(source.read(), path, "exec", dont_inherit=True)


class _QuickExit:
    """Skips the interpreter's clean-up, which costs more than the fork itself, where it would only free memory.

    Make this just before the script runs.
    """

    def __init__(self) -> None:
        self._streams = id(sys.stdout), id(sys.stderr)
        self._modules = set(sys.modules)
        self._holders = _holders_of_the_streams()

    def take_if_safe(self) -> None:
        """Take the interpreter's first steps in its own order. If this returns, the interpreter takes the rest."""
        if not hasattr(gc, "freeze") or _has_other_threads() or not self._flush():
            return
        if "threading" in sys.modules:
            sys.modules["threading"]._shutdown()
        try:  # noqa: SIM105
            atexit._run_exitfuncs()
        except BaseException:  # Before Python 3.10, it raises the last error that it has printed.
            pass
        if self._has_nothing_to_finalise() and self._flush():
            if "ctypes" in sys.modules:  # numpy imports it, and the script may have used it to fill C's own buffers.
                sys.modules["ctypes"].PyDLL(None).exit(0)
            os._exit(0)

    def _flush(self) -> bool:
        """Return False if the streams were replaced or cannot be flushed. The interpreter deals with either."""
        try:
            if (id(sys.stdout), id(sys.stderr)) != self._streams:
                return False
            sys.stdout.flush()
            sys.stderr.flush()
        except Exception:
            return False
        return True

    def _has_nothing_to_finalise(self) -> bool:
        made = gc.get_objects()  # What the server had is frozen, and so not among these.
        kinds = set(map(type, made))
        if _QuickExit not in kinds:  # The script has frozen its objects too, so they cannot be seen.
            return False
        files = [str(getattr(sys.modules[name], "__file__", "")) for name in set(sys.modules) - self._modules]
        if any(name.endswith(".so") for name in files):  # Compiled code may have buffers and handlers of its own.
            return False
        # pandas loads pyarrow, whose writers flush as they are freed. Only their hold on a file gives them away.
        if _open_files() > 3 or ("pyarrow" in sys.modules and _holders_of_the_streams() != self._holders):
            return False
        suspects = {kind for kind in kinds if hasattr(kind, "__del__") or issubclass(kind, (type, _weakref.ref))}
        return not _has_other_threads() and not any(_acts_at_exit(each) for each in made if type(each) in suspects)


def _open_files() -> int:
    return len(os.listdir("/proc/self/fd")) - 1  # The listing itself is one.


def _holders_of_the_streams() -> "List[int]":
    return [sys.getrefcount(getattr(stream, "buffer", stream)) for stream in (sys.__stdout__, sys.__stderr__)]


def _has_other_threads() -> bool:
    return len(os.listdir("/proc/self/task")) > 1


def _acts_at_exit(thing: "Any") -> bool:
    """Say whether a class, a weak reference or an object with a finaliser may do something when it is cleaned up."""
    if issubclass(type(thing), type):
        return "__del__" in vars(thing)  # The collector does not list the instances of every class.
    if issubclass(type(thing), _weakref.ref):
        callback = thing.__callback__
        is_compiled = type(callback) is type(len) and callback.__name__ == "_destroy"  # It belongs to abc.
        return bool(callback) and not is_compiled and getattr(callback, "__module__", "") not in TIDYING_MODULES
    try:
        return type(thing).__module__ != "_io" or not thing.closed
    except ValueError:  # A wrapper has been detached from its file.
        return True


def _hide_own_frames() -> None:
    print_exception = sys.excepthook

    def from_the_script(kind: "Any", error: BaseException, trace: "Optional[TracebackType]") -> None:
        while trace and trace.tb_frame.f_globals is globals():
            trace = trace.tb_next
        sys.excepthook = print_exception
        print_exception(kind, error.with_traceback(trace), trace)

    sys.excepthook = from_the_script


if __name__ == "__main__":
    main()
