"""Warm starts: a script that is forked from a waiting interpreter must behave as one that is started anew."""

import os
import re
import resource
import signal
import subprocess
import sys
import venv
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import pytest

from streamkit import reaper
from streamkit.hadoop.streaming import Shipped, StreamingJob
from streamkit.process.attempt import Attempt, Task
from streamkit.process.cache import Cache
from streamkit.process.python_scripts import IMPORTED_AHEAD
from streamkit.process.scratch import Scratch
from streamkit.process.starter import Launch, Starter
from tests.support import JOBS, parts, streaming, streamkit, wait_until, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux starts scripts warm")

PYTHON = "#!/usr/bin/env python3\n"
PYENV = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
IS_FORK = "(b'fork_server.py' in open('/proc/self/cmdline', 'rb').read())"


class Seen(NamedTuple):
    stdout: bytes
    stderr: bytes
    exit_code: int
    side_file: bytes | None  # what the script left in the file `side`


class Bench:
    """Starts scripts in one task folder, as a run does, and shows what the runner would hide: every byte and code."""

    def __init__(self, cleanup):
        self.scratch = cleanup.enter_context(closing(Scratch(None)))
        self.scratch.open()
        self.cold = Starter(self.scratch, "false")
        self.warm = cleanup.enter_context(closing(Starter(self.scratch, "always")))

    def run(self, starter, command, files, variables, stdin=b"b\xc3\xa9 a\n"):
        """Return what the script did, and whether it was a fork."""
        folder, copies = self.scratch.path / "task", self.scratch.path / "copies"
        for each in (folder, copies):
            reaper.remove_tree(str(each))
        (folder / "tmp").mkdir(parents=True)
        write(files)
        job = StreamingJob([], "", files=[Shipped(os.path.abspath(name), name) for name in files])
        cache = Cache(job, copies, None, lambda kind, **facts: None)
        cache.fill(str(folder))
        own = {"TMPDIR": f"{folder}/tmp", reaper.MARKER: self.scratch.marker("a:"), "mapred_task_id": "a"}
        basic = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "PYTHONHASHSEED": "1"}
        environment = {name: value for name, value in (basic | own | variables).items() if value is not None}
        launch = Launch(Attempt("a", Task("map", 0, 0), 0), str(folder), environment, cache)
        (its_in, feed), (out, its_out), (err, its_err) = os.pipe(), os.pipe(), os.pipe()
        os.write(feed, stdin)
        os.close(feed)
        process = starter.start(cache.program("mapper", command), launch, (its_in, its_out, its_err))
        for descriptor in (its_in, its_out, its_err):
            os.close(descriptor)
        with open(out, "rb") as stdout, open(err, "rb") as stderr:
            printed = stdout.read(), re.sub(rb" at 0x\w+", b"", stderr.read())
        is_fork = not is_our_child(process.pid)
        exit_code = process.wait()
        self.scratch.note("end", process.pid)
        return Seen(
            *printed, exit_code, (folder / "side").read_bytes() if (folder / "side").exists() else None
        ), is_fork

    def both_ways(self, source, command="m.py", files=None, forks=True, **variables):
        files = {"m.py": source if source.startswith("#!") else PYTHON + source} | (files or {})
        cold, is_fork = self.run(self.cold, command, files, variables)
        assert not is_fork
        warm, is_fork = self.run(self.warm, command, files, variables)
        assert is_fork == forks
        assert warm == cold
        return warm


def is_our_child(pid):
    try:
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


@pytest.fixture(scope="module")
def bench():
    with ExitStack() as cleanup:
        yield Bench(cleanup)


SURROUNDINGS = """
import sys
print(list(globals()), __name__, __file__, __doc__, __spec__, __package__, __loader__.path, type(__builtins__))
import locale, os, signal, tempfile, threading
print(sys.argv, getattr(sys, "orig_argv", 0), sys.path, sys.executable, sys.prefix, sys.flags, os.getcwd())
print(sys.modules["__main__"].__dict__ is globals(), sorted(os.environ.items()), tempfile.gettempdir())
for each in sys.stdin, sys.stdout, sys.stderr:
    print(each.name, each.encoding, each.errors, each.line_buffering, type(each.buffer), each.seekable())
print(sys.getfilesystemencoding(), locale.getpreferredencoding(False), sys.stderr is sys.__stderr__)
print([line for line in open("/proc/self/status") if line.startswith(("SigBlk", "SigIgn", "SigCgt", "Umask"))])
print([signal.getsignal(number) for number in range(1, 32)], signal.set_wakeup_fd(-1))
print(os.listdir("/proc/self/fd"), [os.get_inheritable(n) for n in range(3)], os.getsid(0) == os.getpid())
print(threading.enumerate() == [threading.main_thread()], ascii(sys.stdin.read()))
"""
SIDE = "side = open('side', 'w'); side.write('kept')\n"
GOODBYE = "class Last:\n    def __del__(self): print('bye')\n"

# Each probe has something that must be among what it prints, leaves or exits with.
PROBES = {
    "buffering": ("import os\nprint('late'); os.write(1, b'early')", "earlylate"),
    "exit code": ("print('a'); raise SystemExit(3)", "exit_code=3"),
    "exit with 0": ("import sys\nprint('a'); sys.exit(0)", "exit_code=0"),
    "exit with 0.0": ("import sys\nsys.exit(0.0)", "exit_code=1"),
    "exit with text": ("import sys\nprint('a'); sys.exit('text')", "text"),
    "os._exit": ("import os\nprint('lost'); os._exit(0)", "stdout=b''"),
    "interrupt": ("import os, time\nprint('a'); os.kill(os.getpid(), 2); time.sleep(9)", "KeyboardInterrupt"),
    "signal": ("import os\nos.kill(os.getpid(), 15)", "exit_code=-15"),
    "broken pipe": ("import os\nr, w = os.pipe(); os.dup2(w, 1); os.close(r); print('a')", "BrokenPipeError"),
    "traceback": ("def f(): 1 / 0\ntry: f()\nexcept Exception as e: raise KeyError(1) from e", "direct cause"),
    "own excepthook": (
        "import sys, traceback\nsys.excepthook = lambda *e: print(traceback.format_tb(e[2]))\n1 / 0",
        "line 4",
    ),
    "error of the compiler": ("print('a')\nreturn", "SyntaxError"),
    "warnings": ("import warnings\nwarnings.warn('old', DeprecationWarning); assert (1, 2)", "SyntaxWarning"),
    "atexit": (
        "import atexit, os\natexit.register(lambda: os.write(1, b'%d' % ('__file__' in globals()))); print(end='a')",
        "a0",
    ),
    "atexit that fails": ("import atexit\natexit.register(print, 'b'); atexit.register(lambda: 1 / 0)", "ZeroDiv"),
    "atexit that opens a file": (f"import atexit\n@atexit.register\ndef f():\n global side; {SIDE}", "kept"),
    "thread": ("import threading\nthreading.Timer(0.05, print, ['later']).start()", "later"),
    "thread pool": ("from concurrent.futures import *\np = ThreadPoolExecutor(); p.submit(print, 'job')", "job"),
    "unclosed file": (SIDE, "kept"),
    "unclosed file and exit": (SIDE + "raise SystemExit", "kept"),
    "unclosed file and error": (SIDE + "1 / 0", "kept"),
    "unclosed file that a cache holds": (
        f"import os, typing\n{SIDE}class A:\n    def method(self): pass\ntyping.List[A]\n"
        "class B:\n    def __del__(self, write=os.write): write(1, b'bye')\nb = B()",
        "bye",
    ),
    "unclosed file on an imported class": (f"import json\n{SIDE}json.JSONEncoder.side = side", "exit_code=0"),
    "unclosed file that is frozen": (f"import gc\n{SIDE}getattr(gc, 'freeze', id.__repr__)()", "kept"),
    "unclosed gzip": ("import gzip\nside = gzip.GzipFile('side', 'w', mtime=0); side.write(b'a')", "x8b"),
    "second file on stdout": ("out = open(1, 'w', closefd=False); out.write('kept')", "kept"),
    "__del__": (GOODBYE + "last = Last()", "bye"),
    "__del__ with slots": (GOODBYE + "    __slots__ = ()\nlast = Last()", "bye"),
    "generator": ("def f():\n try: yield\n finally: print('bye')\ng = f(); next(g)", "bye"),
    "weakref.finalize": ("import weakref\nweakref.finalize(int, print, 'bye')", "bye"),
    "weak callback": (
        "import os, weakref\ns = {1}; os.r = weakref.ref(s, lambda _, w=os.write: w(1, b'bye'))",
        "code=0",
    ),
    "replaced stdout": (
        "import codecs, sys\nsys.stdout = codecs.getwriter('utf-8')(sys.stdout.detach()); print(7)",
        "7",
    ),
    "both names of stdout replaced": ("import io, sys\nprint(7); sys.stdout = sys.__stdout__ = io.StringIO()", "7"),
    "closed stdout": ("import sys\nprint(7); sys.stdout.close()", "7"),
    "C's stdout": ("import ctypes\nctypes.CDLL(None).puts(b'from C')", "from C"),
    "fork": ("import os\nif os.fork(): os.wait()\nprint('twice')", r"twice\ntwice"),
    "multiprocessing and pickle": (
        "import multiprocessing, pickle\nclass A: pass\ndef name(a): return type(a).__name__\n"
        "if __name__ == '__main__':\n for way in 'fork', 'spawn':\n"
        "  with multiprocessing.get_context(way).Pool(1) as pool: print(pool.map(name, [A()]), pickle.dumps(A()))",
        "['A']",
    ),
}


@pytest.mark.parametrize("name", PROBES)
def test_a_script_cannot_tell(bench, name):
    source, expected = PROBES[name]
    assert expected in repr(bench.both_ways(source))


def pyenv_python(version):
    return str(next(PYENV.glob(f"versions/{version}.*/bin/python3"), None) or pytest.skip(f"pyenv has no {version}"))


@pytest.mark.parametrize("version", ["3.6", "3.8", "3.13"])
def test_a_script_cannot_tell_in_other_versions(bench, version):
    first_line = f"#!{pyenv_python(version)}\n"
    assert bench.both_ways(first_line + SURROUNDINGS, LANG="C").exit_code == 0
    for name in PROBES.keys() - {"multiprocessing and pickle", "thread pool"}:
        bench.both_ways(first_line + PROBES[name][0])


@pytest.mark.parametrize(
    ("command", "variables"),
    [
        ("m.py one 'two words'", {}),
        ("./m.py", {"LANG": "C"}),
        ("python3 m.py -u", {"LC_ALL": "C", "PYTHONUTF8": "0"}),
        ("python3 -u -O ./m.py", {"PYTHONIOENCODING": "latin-1"}),
        ("m.py", {"PYTHONPATH": ".:lib", "only_here": "\udcff"}),
    ],
)
def test_surroundings(bench, command, variables):
    assert bench.both_ways(SURROUNDINGS, command, **variables).exit_code == 0


def test_a_task_has_no_variable_of_an_earlier_one(bench):
    assert bench.both_ways(SURROUNDINGS, TZ="UTC", first="1").exit_code == 0
    assert b"'first'" not in bench.both_ways(SURROUNDINGS, TZ="UTC", second="2").stdout


def test_a_venv(bench):
    venv.create("env", symlinks=True)
    write({f"{next(Path('env').glob('lib/*/site-packages'))}/installed.py": "print('in the venv')"})
    source = f"#!{os.getcwd()}/env/bin/python\nimport installed{SURROUNDINGS}"
    assert bench.both_ways(source).stdout.startswith(b"in the venv")


def test_the_pyenv_shim(bench):
    version = Path(pyenv_python("3.6")).parts[-3]
    seen = bench.both_ways(SURROUNDINGS, PATH=f"{PYENV}/shims:/usr/bin:/bin", PYENV_VERSION=version)
    assert f"versions/{version}/bin".encode() in seen.stdout


@pytest.mark.parametrize("source", ["print(", "# \udcff\nprint(1)", "print(1)\0"])
def test_a_script_that_cannot_be_parsed_starts_cold(bench, source):
    bench.both_ways(source, forks=False)


@pytest.mark.parametrize(("name", "forks"), [("json", True), ("select", False), ("re", False)])
def test_a_shipped_module_shadows_a_standard_one(bench, name, forks):
    source = f"import {'csv' if name == 're' else 'sys'}\nimport {name}"
    assert b"mine" in bench.both_ways(source, files={f"{name}.py": "print('mine')"}, forks=forks, PYTHONPATH=".").stdout


def customised(source):
    """Return the variable with which every interpreter runs the source as it starts."""
    write({"site/sitecustomize.py": source})
    return {"PYTHONPATH": os.path.abspath("site")}


@pytest.mark.parametrize(
    ("source", "skips"),
    [
        ((JOBS / "wordcount/mapper.py").read_text(), True),
        ("import sys\nfor line in sys.stdin: print(line.split())\nsys.exit(0)", True),
        ("import collections, itertools, json, re, sys\nprint(collections.Counter(re.findall('a', input())))", True),
        (
            "from streamkit.task import *\ndef f(lines):\n count('a', 'b'); yield 1, len(list(lines))\nrun_mapper(f)",
            True,
        ),
        ("import numpy\nprint(numpy.arange(3))", True),
        (SIDE, False),
    ],
    ids=["word count", "plain", "standard modules", "streamkit.task", "numpy", "unclosed file"],
)
def test_usual_scripts_skip_the_interpreters_clean_up(bench, source, skips):
    hook = "lambda event, _, write=os.write: event.endswith('State_Clear') and write(2, b'cleared')"
    variables = customised(f"import os, sys\nsys.addaudithook({hook})")
    cold, _ = bench.run(bench.cold, "python3 m.py", {"m.py": source}, variables)
    warm, is_fork = bench.run(bench.warm, "python3 m.py", {"m.py": source}, variables)
    assert (is_fork, cold.exit_code, b"cleared" in cold.stderr) == (True, 0, True), cold
    assert warm == cold._replace(stderr=cold.stderr.replace(b"cleared", b"") if skips else cold.stderr)


USES = {
    "argparse": "argparse.ArgumentParser().format_usage()",
    "array": "array.array('i', [1])",
    "atexit": "atexit.register(print, 'last')",
    "base64": "base64.b64encode(b'a')",
    "bisect": "bisect.bisect([1], 2)",
    "calendar": "calendar.month_name[1]",
    "codecs": "codecs.encode('a', 'utf-16')",
    "collections": "collections.Counter('aa')",
    "collections.abc": "isinstance([], collections.abc.Sized)",
    "contextlib": "contextlib.ExitStack().close()",
    "copy": "copy.deepcopy([[]])",
    "csv": "csv.writer(sys.stdout).writerow('ab')",
    "dataclasses": "dataclasses.make_dataclass('A', 'a')(1)",
    "datetime": "datetime.datetime.fromtimestamp(0)",
    "decimal": "decimal.Decimal(1) / 3",
    "enum": "list(enum.Enum('A', 'a b'))",
    "fileinput": "list(fileinput.input())",
    "fnmatch": "fnmatch.fnmatch('a', '*')",
    "fractions": "fractions.Fraction(2, 4)",
    "functools": "functools.reduce(max, 'ab')",
    "glob": "glob.glob('*.py')",
    "gzip": "gzip.compress(b'a', mtime=0)",
    "hashlib": "hashlib.sha256(b'a').hexdigest()",
    "heapq": "heapq.nlargest(1, 'ab')",
    "io": "io.open('m.py').encoding",
    "itertools": "list(itertools.chain('ab'))",
    "json": "json.dumps([1])",
    "math": "math.sqrt(2)",
    "numbers": "isinstance(1, numbers.Real)",
    "operator": "operator.add(1, 2)",
    "os": "os.listdir('/proc/self/fd')",
    "os.path": "os.path.abspath('a')",
    "pathlib": "pathlib.Path.cwd()",
    "pickle": "pickle.dumps([1])",
    "random": "random.Random(1).random()",
    "re": "re.findall('a', 'aa')",
    "statistics": "statistics.mean([1, 2])",
    "string": "string.capwords('a b')",
    "struct": "struct.pack('i', 1)",
    "sys": "sys.argv",
    "textwrap": "textwrap.wrap('a b', 1)",
    "time": "time.localtime(0)",
    "typing": "typing.List[int]",
    "unicodedata": "unicodedata.name('a')",
    "urllib.parse": "urllib.parse.quote('a b')",
    "warnings": "warnings.warn('a')",
    "xml.etree.ElementTree": "xml.etree.ElementTree.fromstring('<a/>').tag",
    "zlib": "zlib.crc32(b'a')",
    "__future__": "__future__.annotations",
    "numpy": "(numpy.ones((400, 400)) @ numpy.ones((400, 400))).sum()",
    "numpy.linalg": "numpy.linalg.inv(numpy.eye(300)).sum()",
    "numpy.random": "numpy.random.default_rng(1).random()",
    "pandas": "[pandas.read_csv(io.StringIO('k,v\\na,1\\na,2'), engine=engine).groupby('k').v.sum().to_dict() "
    "for engine in ('c', 'pyarrow')]",
}


@pytest.mark.parametrize("library", ["standard", "numpy", "pandas"])
def test_every_module_that_is_imported_ahead_works_in_a_fork(bench, library):
    def library_of(name):
        return "standard" if (top := name.partition(".")[0]) in sys.stdlib_module_names else top

    assert USES.keys() == IMPORTED_AHEAD
    names = [name for name in USES if library_of(name) == library]
    source = f"import io, sys, {', '.join(names)}\n" + "".join(f"print({USES[name]})\n" for name in names)
    assert bench.both_ways(source).exit_code == 0
    # A module that was imported ahead is frozen, and so hidden from the collector.
    listed = f"import io, sys, {', '.join(names)}\nimport gc\nprint(sys.modules[{names[0]!r}] in "
    listed += "[each for each in gc.get_objects() if type(each) is type(sys)])"
    assert bench.run(bench.warm, "python3 m.py", {"m.py": listed}, {})[0].stdout == b"False\n"


def test_what_numpy_has_loaded_loses_no_output(bench):
    source = "import numpy\nimport ctypes, gc\nctypes.CDLL(None).puts(b'from C'); gc.collect()"
    assert bench.both_ways(source).stdout == b"from C\n"


@pytest.mark.parametrize("target", ["'side'", "sys.stdout.buffer"])
def test_what_pandas_has_loaded_loses_no_output(bench, target):
    source = (
        f"import pandas, sys\nimport pyarrow\nout = pyarrow.output_stream({target}, buffer_size=99); out.write(b'kept')"
    )
    assert "kept" in repr(bench.both_ways(source))


@pytest.mark.parametrize("imports", ["random, numpy", "random, numpy.random"])
def test_each_task_draws_its_own_random_numbers(bench, imports):
    files = {"m.py": f"import {imports}\nprint(random.random(), numpy.random.rand())"}
    runs = [bench.run(bench.warm, "python3 m.py", files, {}) for _ in range(3)]
    assert all(is_fork for _, is_fork in runs)
    assert len({number for seen, _ in runs for number in seen.stdout.split()}) == 6


@pytest.mark.parametrize(("seed", "hashes"), [(None, 2), ("random", 2), ("7", 1)])
def test_tasks_share_a_hash_seed_only_if_it_is_set(bench, seed, hashes):
    runs = [bench.run(bench.warm, "python3 m.py", {"m.py": "print(hash('a'))"}, {"PYTHONHASHSEED": seed}) for _ in "ab"]
    assert all(is_fork for _, is_fork in runs)
    assert len({seen.stdout for seen, _ in runs}) == hashes


@pytest.mark.parametrize(
    "source",
    [
        f"import os\nif {IS_FORK}: os._exit(1)",
        "print('a banner')",
        "import os\nlog = os.open('/dev/null', os.O_WRONLY)",
        "import sys\nsys.settrace(lambda *_: None)",
        "import threading, time\nthreading.Thread(target=time.sleep, args=[60], daemon=True).start()",
        "import sys\ndef refuse(event, details):\n"
        " if event == 'open' and details[0] == '/proc/self/mem': raise PermissionError\nsys.addaudithook(refuse)",
    ],
    ids=["dies", "prints", "holds a file", "traces", "has a thread", "cannot write its memory"],
)
def test_a_doubtful_server_gives_a_cold_start(bench, source):
    assert bench.both_ways("print(7)", forks=False, **customised(source)).stdout.endswith(b"7\n")


def test_a_fork_that_dies_before_it_answers_gives_a_cold_start(bench):
    variables = customised("import os\nos.register_at_fork(after_in_child=lambda: os._exit(0))")
    assert bench.both_ways("print(7)", forks=False, **variables).stdout == b"7\n"


def test_a_servers_warning_about_forking_reaches_no_task(bench):
    variables = customised("import _thread, time\n_thread.start_new_thread(time.sleep, (60,))")
    for _ in range(2):
        assert bench.both_ways(f"#!{pyenv_python('3.13')}\nprint(7)", **variables).stderr == b""


def map_files(source, count, options="-D streamkit.warm=always", **more):
    write({"m.py": PYTHON + source} | {f"in/{n}": f"{n}\n" for n in range(count)})
    return streaming(f"-files m.py {options} -input in -output out -mapper m.py -numReduceTasks 0", **more)


@pytest.mark.parametrize(("setting", "forks"), [("true", 2), ("false", 0), ("always", 6)])
def test_the_setting(setting, forks):
    map_files(f"print({IS_FORK})", 6, f"-D streamkit.warm={setting}")
    assert sorted(parts()) == [b"False\t\n"] * (6 - forks) + [b"True\t\n"] * forks


@pytest.mark.parametrize("exit_code_counts", ["true", "false"])
def test_a_task_whose_server_dies_is_tried_again(exit_code_counts):
    source = f"import os\nif {IS_FORK}: os.kill(os.getppid(), 9); os._exit(0)\nprint(input())"
    log = map_files(source, 1, f"-D streamkit.warm=always -D stream.non.zero.exit.is.failure={exit_code_counts}").stderr
    assert parts() == [b"0\t\n"]
    assert "2 attempts failed" in log


def processes_of_the_test():
    """Return the processes that carry the marker of a run in this test's scratch space."""
    found = subprocess.run(
        ["grep", "-lsa", f"{reaper.MARKER}={os.environ['TMPDIR']}/", *Path("/proc").glob("[0-9]*/environ")],
        capture_output=True,
        text=True,
    )
    return found.stdout.split()


# The second fork leaves the task's process group without starting a program, so only its marker gives it away.
STRAY = f"""import os, time
assert {IS_FORK}
if not os.fork():
    os.setsid(); os.closerange(0, 3)
    with open(os.environ["PID"], "w") as file: print(os.getpid(), file=file)
time.sleep(60)
"""


def test_a_timeout_kills_a_forks_stray_child_before_the_retry():
    retry = (
        "import os, time\nif os.environ['mapred_task_id'].endswith('_1'):\n"
        " status = '/proc/%d/status' % int(open(os.environ['PID']).read())\n"
        " try:\n  while 'zombie' not in open(status).read(): time.sleep(0.01)\n"
        " except OSError: pass\n print('gone'); exit()\n"
    )
    options = "-D streamkit.warm=always -D mapreduce.task.timeout=1000 -D mapreduce.map.maxattempts=2"
    map_files(retry + STRAY, 1, f"{options} -D PID={os.getcwd()}/pid")
    assert parts() == [b"gone\t\n"]
    assert not processes_of_the_test()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_runner_leaves_no_server_and_no_fork(number):
    write({"in": "a\n", "job/mapper.py": PYTHON + STRAY})
    command = ["streamkit", "run", "job", "in", "-D", "streamkit.warm=always", "-D", f"PID={os.getcwd()}/pid"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as runner:
        wait_until(Path("pid").exists)
        running = processes_of_the_test()
        runner.send_signal(number)
        assert b"Traceback" not in runner.communicate()[1]
    assert len(running) == 3
    wait_until(lambda: not processes_of_the_test() and not os.listdir(os.environ["TMPDIR"]))


# It adds to its input whether it is a fork, and how many servers the run has.
COUNTS_SERVERS = f"""import os
scratch = os.environ["{reaper.MARKER}"].partition(":")[0]
print(*open(0).read().split(), {IS_FORK}, sum(name.startswith("fork-server") for name in os.listdir(scratch)))
"""


def test_servers_do_not_pile_up_in_a_job_of_many_steps():
    steps = [f'[[step]]\nname = "s{n}"\nmapper = "m.py"\nreducers = 0\nenv = {{ TZ = "UTC{n}" }}\n' for n in range(12)]
    write({"job/job.toml": "".join(steps), "job/m.py": PYTHON + COUNTS_SERVERS})
    words = streamkit("run", "job", "-", "-D", "streamkit.warm=always", stdin=b"\n").stdout.split()
    assert words[::2] == [b"True"] * 12
    assert list(map(int, words[1::2])) == [1, 2, 3, 4, 5, 6, 7, 8, 8, 8, 8, 8]
    assert not processes_of_the_test()


def test_the_rounds_of_a_loop_share_their_servers():
    toml = 'mapper = "m.py"\nreducers = 0\nuntil = { counter = "a,left", at_most = 0, max_rounds = 20 }\n'
    count = "import sys\nprint('reporter:counter:a,left,%d' % (len(words) < 18), file=sys.stderr)"
    source = COUNTS_SERVERS.replace("*open(0).read().split()", "*(words := open(0).read().split())") + count
    write({"job/job.toml": toml, "job/m.py": PYTHON + source})
    assert (
        streamkit("run", "job", "-", stdin=b"\n").stdout.split()
        == (b"False 0 " * 4 + b"True 1 " + b"True 2 " * 5).split()
    )


def test_check_shares_its_servers():
    log = (
        f"import os\nif {IS_FORK}:\n with open({os.path.abspath('servers')!r}, 'a') as f: print(os.getppid(), file=f)\n"
    )
    write({"job/mapper.py": PYTHON + log + "print(end=open(0).read())", "in": "a\t1\nb\t2\nc\t3\n" * 9})
    streamkit("check", "job", "in")
    servers = Path("servers").read_text().split()
    assert len(set(servers)) < len(servers)
    assert not processes_of_the_test()


def test_a_variable_that_names_the_tasks_folder_starts_no_server():
    map_files(COUNTS_SERVERS, 2, "-D streamkit.warm=always -D mapreduce.map.env=PYTHONPATH=$PWD/lib")
    assert parts() == [b"0 False 0\t\n", b"1 False 0\t\n"]


@pytest.mark.parametrize(("limit", "is_fork"), [(28, False), (136, True)])
def test_few_descriptors_are_enough(limit, is_fork):
    map_files(
        f"import time\ntime.sleep(0.05); print({IS_FORK})",
        24 if is_fork else 2,
        "-D streamkit.warm=always -D streamkit.workers=64",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)),
    )
    assert set(parts()) == {b"%r\t\n" % is_fork}
