"""Runs Python scripts in forks of this interpreter, so that each need not start its own.

    python fork_server.py SOCKET MODULE...

The scripts' own interpreter runs this file, so it keeps to the standard library and to Python 3.6. It imports the
modules, sends the names of all that it has loaded, and then serves until the socket closes.

A request is a marshalled (folder, argv, cold command, changed variables) with four descriptors: the script's stdin,
stdout and stderr, and a reply pipe. Two lines come down that pipe: the fork's process id, and later its wait status.
"""

_FRESH_GLOBALS = dict(globals())  # This is what the interpreter gives to any script.

import _signal  # type: ignore[import-not-found]
import _socket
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


def main() -> None:
    channel = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET, 0, int(sys.argv[1]))
    for name in sys.argv[2:]:
        __import__(name)
    has_threads = "threading" in sys.modules and sys.modules["threading"].active_count() > 1
    if has_threads or sys.gettrace():  # A tool such as coverage has set itself up, and a fork would confuse it.
        return
    sys.stdout.flush()
    sys.stderr.flush()
    channel.send(" ".join({name.partition(".")[0] for name in sys.modules}).encode())
    marker_address = _address_of_marker()
    compile("", "", "exec")  # The first call builds the compiler's types, which takes a millisecond.
    if hasattr(gc, "freeze"):
        gc.freeze()  # A fork's collector then leaves these objects, and so their pages, alone.
    request = _serve(channel)
    _become_task(request, marker_address)
    _run_script(request)


def _serve(channel: "Any") -> "Request":
    """Fork for each request, and report each fork's end. This returns in the fork only."""
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    _signal.set_wakeup_fd(wake)
    _signal.signal(_signal.SIGCHLD, lambda number, frame: None)
    replies: Dict[int, int] = {}  # by process id
    while True:
        ready = select.select([channel, woken], [], [])[0]
        if woken in ready:
            os.read(woken, 4096)
            _report_ends(replies)
        if channel not in ready:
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
        try:
            os.write(replies[pid], b"%d\n" % status)
        except BrokenPipeError:  # The runner has stopped waiting for this one.
            continue
        finally:
            os.close(replies.pop(pid))


def _address_of_marker() -> int:
    """Return where the marker's value lies among the variables that this process started with."""
    with open("/proc/self/stat", "rb") as status, open("/proc/self/environ", "rb") as variables:
        start = int(status.read().rpartition(b")")[2].split()[47])  # This is env_start in proc(5).
        return start + (b"\0" + variables.read()).index(b"\0" + MARKER) + len(MARKER)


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
    # The runner finds a task's stray children by the marker in /proc/PID/environ, which setting a variable leaves as
    # it was. The server's marker was padded, so that the task's fits in its place.
    memory = os.open("/proc/self/mem", os.O_WRONLY)
    os.pwrite(memory, os.environb[MARKER[:-1]], marker_address)
    os.close(memory)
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
    script = sys.modules["__main__"] = type(sys)("__main__")
    loader = type(_FRESH_GLOBALS["__loader__"])("__main__", path)
    vars(script).update(_FRESH_GLOBALS, __doc__=None, __file__=path, __loader__=loader)
    before = atexit._ncallbacks(), len(sys.modules)
    try:
        exec(code, vars(script))
    except BaseException:
        _hide_own_frames()
        raise
    if _has_nothing_to_finalise(*before):
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        except Exception:  # The interpreter will try again, and report it.
            return
        os._exit(0)


def _compiled(path: str) -> "CodeType":
    with open(path, "rb") as source:
        return compile(source.read(), path, "exec", dont_inherit=True)


def _has_nothing_to_finalise(exit_handlers: int, modules: int) -> bool:
    """Say whether the interpreter's clean-up, which costs more than the fork itself, would only free memory."""
    if not hasattr(gc, "freeze") or atexit._ncallbacks() != exit_handlers or len(os.listdir("/proc/self/task")) > 1:
        return False
    if sys.stdout is not sys.__stdout__ or sys.stderr is not sys.__stderr__:
        return False
    new_files = [str(getattr(module, "__file__", "")) for module in list(sys.modules.values())[modules:]]
    if any(name.endswith(".so") for name in new_files):  # Compiled code may have buffers and handlers of its own.
        return False
    made = gc.get_objects()  # What the server had is frozen, and so not among these.
    kinds = {kind for kind in set(map(type, made)) if hasattr(kind, "__del__") or kind.__module__ == "ctypes"}
    if any(kind.__module__ != "_io" for kind in kinds):
        return False
    try:
        return all(each.closed for each in made if type(each) in kinds)
    except ValueError:  # A wrapper has been detached from its file.
        return False


def _hide_own_frames() -> None:
    print_exception = sys.excepthook

    def from_the_script(kind: "Any", error: BaseException, trace: "Optional[TracebackType]") -> None:
        while trace and trace.tb_frame.f_globals is globals():
            trace = trace.tb_next
        print_exception(kind, error.with_traceback(trace), trace)

    sys.excepthook = from_the_script


if __name__ == "__main__":
    main()
